"""Every routine in every dtype and library, by residuals and against SciPy."""

import numpy as np
import pytest
import scipy.linalg

import reference as ref
import shoal
from reference import COUNT, K, M, N


def test_solve(lib, dtype, rng):
    a, b = ref.normal(rng, (COUNT, N, N), dtype), ref.normal(rng, (COUNT, N, K), dtype)
    given = lib(a), lib(b)
    x, statuses = map(lib.get, shoal.solve(*given, return_status=True))
    assert x.dtype == dtype
    ref.assert_solves(a, x, b)
    assert statuses.dtype == np.int32
    assert statuses.tolist() == [shoal.Status.ok] * COUNT
    assert np.array_equal(lib.get(given[0]), a) and np.array_equal(lib.get(given[1]), b)


def test_solve_spd_reads_the_lower_triangle(lib, dtype, rng):
    a, b = ref.positive_definite(rng, (COUNT,), N, dtype), ref.normal(rng, (COUNT, N, K), dtype)
    ref.assert_solves(a, lib.get(shoal.solve(lib(ref.only_triangle(a)), lib(b), "spd")), b)


def test_cholesky_and_cho_solve(lib, dtype, rng):
    a, b = ref.positive_definite(rng, (COUNT,), N, dtype), ref.normal(rng, (COUNT, N, K), dtype)
    factor = lib.get(shoal.cholesky(lib(ref.only_triangle(a))))
    assert not np.triu(factor, 1).any()
    ref.assert_product(factor, ref.adjoint(factor), a)
    ref.assert_solves(a, lib.get(shoal.cho_solve(lib(ref.only_triangle(factor)), lib(b))), b)


def test_lu_factor_and_lu_solve(lib, dtype, rng):
    a, b = ref.normal(rng, (COUNT, N, N), dtype), ref.normal(rng, (COUNT, N, K), dtype)
    factors = shoal.lu_factor(lib(a))
    lu, pivots = map(lib.get, factors)
    assert pivots.dtype == np.int32
    ref.assert_lu(lu, pivots, a)
    ref.assert_solves(a, lib.get(shoal.lu_solve(factors, lib(b))), b)


@pytest.mark.parametrize("index_type", ["int32", "int64", "uint8"])
def test_lu_factors_are_interchangeable_with_scipys(lib, rng, index_type):
    a, b = ref.normal(rng, (COUNT, N, N)), ref.normal(rng, (COUNT, N, K))
    lu, pivots = zip(*map(scipy.linalg.lu_factor, a), strict=True)
    ref.assert_solves(a, lib.get(shoal.lu_solve((lib(lu), lib(pivots, index_type)), lib(b))), b)
    ours = zip(*map(lib.get, shoal.lu_factor(lib(a))), strict=True)
    ref.assert_solves(a, np.stack(list(map(scipy.linalg.lu_solve, ours, b))), b)


@pytest.mark.parametrize("lower", [True, False])
def test_solve_triangular(lib, dtype, rng, lower):
    a, b = ref.normal(rng, (COUNT, N, N), dtype), ref.normal(rng, (COUNT, N, K), dtype)
    options = {"lower": True} if lower else {}
    x = shoal.solve_triangular(lib(ref.only_triangle(a, lower)), lib(b), **options)
    ref.assert_solves(np.tril(a) if lower else np.triu(a), lib.get(x), b)


def check_qr(lib, a, pivoting):
    result = shoal.qr(lib(a), pivoting=pivoting)
    q, r = lib.get(result.Q), lib.get(result.R)
    assert len(result) == 2 + pivoting
    assert q.shape[-1] == r.shape[-2] == min(a.shape[-2:])
    assert not np.tril(r, -1).any()
    ref.assert_orthonormal(q)
    if pivoting:
        order = lib.get(result.P)
        assert order.tolist() == [scipy.linalg.qr(one, pivoting=True)[2].tolist() for one in a]
        a = np.take_along_axis(a, order[:, None, :], axis=-1)
    ref.assert_product(q, r, a)


@pytest.mark.parametrize("pivoting", [False, True])
def test_tall_qr(lib, dtype, rng, pivoting):
    check_qr(lib, ref.normal(rng, (COUNT, M, N), dtype), pivoting)


@pytest.mark.parametrize("pivoting", [False, True])
def test_wide_qr(lib, rng, pivoting):
    check_qr(lib, ref.normal(rng, (COUNT, N, M)), pivoting)


def check_lstsq(lib, a, b):
    result = shoal.lstsq(lib(a), lib(b))
    x, rss, rank = map(lib.get, (result.x, result.rss, result.rank))
    assert (x.dtype, rss.dtype, rank.dtype) == (a.dtype, a.real.dtype, np.int32)
    assert not lib.get(result.status).any()
    for problem in zip(a, b, x, rss, rank, strict=True):
        ref.assert_least_squares(*problem)


def test_tall_lstsq(lib, dtype, rng):
    a = ref.well_conditioned(rng, (COUNT,), M, dtype)[..., :N]
    check_lstsq(lib, a, ref.normal(rng, (COUNT, M, K), dtype))


def test_wide_lstsq_has_least_norm(lib, rng):
    a = ref.well_conditioned(rng, (COUNT,), M)[:, :N]
    check_lstsq(lib, a, ref.normal(rng, (COUNT, N, K)))


def test_rcond_sets_the_rank(lib, rng):
    a = np.broadcast_to(np.eye(M, N) * [1, 1e-3, 1e-6], (COUNT, M, N))
    b = lib(ref.normal(rng, (COUNT, M, K)))
    for rcond, rank in ((None, 3), (0, 3), (1e-4, 2), (np.float32(0.01), 1)):
        assert lib.get(shoal.lstsq(lib(a), b, rcond).rank).tolist() == [rank] * COUNT


@pytest.mark.parametrize(
    ("kind", "dtype"), [("general", "complex64"), ("spd", "float64"), ("upper", "float64")]
)
def test_condition_estimates(lib, rng, kind, dtype):
    a, b = ref.positive_definite(rng, (COUNT,), N, dtype), ref.normal(rng, (COUNT, N, K), dtype)
    if kind == "upper":
        a = np.triu(a)
        solver, options = shoal.solve_triangular, {"return_condition": True}
    else:
        solver, options = shoal.solve, {"return_condition": True, "assume": kind}
    x, estimate = map(lib.get, solver(lib(a), lib(b), **options))
    ref.assert_solves(a, x, b)
    assert estimate.dtype == a.real.dtype
    # The estimate is a lower bound, rarely low by more than a factor of 3.
    ratio = estimate / (ref.norm(a) * ref.norm(np.linalg.inv(ref.wide(a))))
    assert np.all((ratio > 1 / 3) & (ratio < 1.001)), ratio

    _, statuses, again = map(lib.get, solver(lib(a), lib(b), return_status=True, **options))
    assert statuses.tolist() == [0] * COUNT and np.array_equal(again, estimate)


def test_large_square_systems(lib, rng):
    n = 300
    a, spd = ref.normal(rng, (2, n, n)), ref.positive_definite(rng, (2,), n)
    b = ref.normal(rng, (2, n, K))
    ref.assert_solves(a, lib.get(shoal.solve(lib(a), lib(b))), b)
    ref.assert_solves(spd, lib.get(shoal.solve(lib(spd), lib(b), "spd")), b)
    factors = shoal.lu_factor(lib(a))
    ref.assert_lu(*map(lib.get, factors), a)
    ref.assert_solves(a, lib.get(shoal.lu_solve(factors, lib(b))), b)


def test_one_very_tall_lstsq(lib, rng):
    check_lstsq(lib, ref.normal(rng, (1, 200_000, 5)), ref.normal(rng, (1, 200_000, 1)))
