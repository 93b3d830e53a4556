"""`device="cuda"` on batches that go in chunks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import reference as ref
import shoal
from omp_reference import ATOMS, coefficients, unit_atoms
from reference import K, M, N


def assert_close(found, expected):
    assert found.shape == expected.shape
    assert_allclose(found, expected, rtol=1e-9, atol=1e-11)


def test_solve_gives_host_arrays_of_the_same_library(pipe, host_lib, dtype, rng):
    a = ref.well_conditioned(rng, (pipe.count,), dtype=dtype)
    b = ref.normal(rng, (pipe.count, N, K), dtype)
    x = pipe.in_chunks(shoal.solve, host_lib(a), host_lib(b))
    ref.assert_solves(a, host_lib.get(x), b)


@pytest.mark.parametrize("assume", ["spd", "symmetric", "hermitian"])
def test_solve_from_the_lower_triangle(pipe, assume, rng):
    a, b = ref.positive_definite(rng, (pipe.count,)), ref.normal(rng, (pipe.count, N))
    x, conditions = pipe.in_chunks(
        shoal.solve, ref.only_triangle(a), b, assume, return_condition=True
    )
    ref.assert_solves(a, x, b, vector=True)
    # A GPU may take the unknowns from the last, which gives the estimate other probes.
    forward, backward = (
        shoal.solve(it, b, assume, return_condition=True)[1] for it in (a, a[:, ::-1, ::-1])
    )
    nearer = np.where(abs(conditions - forward) <= abs(conditions - backward), forward, backward)
    assert_close(conditions, nearer)


def test_failures_stay_with_their_problems(pipe, rng):
    a, b = ref.well_conditioned(rng, (pipe.count,)), ref.normal(rng, (pipe.count, N, K))
    a[7], a[-2, 0, 0] = 0, np.inf
    x, statuses = pipe.in_chunks(shoal.solve, a, b, return_status=True)
    assert np.flatnonzero(statuses).tolist() == [7, pipe.count - 2]
    assert statuses[[7, -2]].tolist() == [shoal.Status.singular, shoal.Status.not_finite]
    good = statuses == 0
    assert np.isnan(x[~good]).all()
    ref.assert_solves(a[good], x[good], b[good])
    with pytest.warns(shoal.FailedProblemWarning, match=r"at \[7\]"):
        pipe(shoal.solve, a, b)


def test_factors_and_their_solves(pipe, rng):
    a, b = ref.positive_definite(rng, (pipe.count,)), ref.normal(rng, (pipe.count, N, K))
    factor = pipe.in_chunks(shoal.cholesky, a)
    assert_close(factor, np.linalg.cholesky(a))
    ref.assert_solves(a, pipe.in_chunks(shoal.cho_solve, factor, b), b)
    ref.assert_solves(factor, pipe.in_chunks(shoal.solve_triangular, factor, b, lower=True), b)
    updated = pipe.in_chunks(shoal.cholesky_update, factor, b[..., 0])
    assert_close(updated, np.linalg.cholesky(a + b[..., :1] @ ref.adjoint(b[..., :1])))
    a = ref.well_conditioned(rng, (pipe.count,))
    lu, pivots = pipe.in_chunks(shoal.lu_factor, a)
    ref.assert_lu(lu[-50:], pivots[-50:], a[-50:])
    ref.assert_solves(a, pipe.in_chunks(shoal.lu_solve, (lu, pivots), b), b)


def test_qr_and_least_squares(pipe, rng):
    a, b = ref.normal(rng, (pipe.count, M, N)), ref.normal(rng, (pipe.count, M, K))
    ref.assert_product(*pipe.in_chunks(shoal.qr, a), a)
    q, r, order = pipe.in_chunks(shoal.qr, a, pivoting=True)
    ref.assert_product(q, r, np.take_along_axis(a, order[:, None], -1))
    inverse = np.linalg.pinv(a)
    assert_close(pipe.in_chunks(shoal.pinv, a), inverse)
    fit = pipe.in_chunks(shoal.lstsq, a, b)
    assert_close(fit.x, inverse @ b)
    assert_close(fit.rss, ((a @ inverse @ b - b) ** 2).sum(1))
    assert (fit.rank == N).all() and not fit.status.any()


def test_inverses_determinants_and_spectra(pipe, rng):
    a = ref.well_conditioned(rng, (pipe.count,))
    assert_close(pipe.in_chunks(shoal.inv, a), np.linalg.inv(a))
    assert_close(pipe.in_chunks(shoal.det, a), np.linalg.det(a))
    assert_close(np.array(pipe.in_chunks(shoal.slogdet, a)), np.array(np.linalg.slogdet(a)))
    u, s, vh = pipe.in_chunks(shoal.svd, a)
    assert_close(s, np.linalg.svd(a, compute_uv=False))
    ref.assert_product(u * s[:, None], vh, a)
    a = ref.positive_definite(rng, (pipe.count,))
    w, v = pipe.in_chunks(shoal.eigh, a)
    assert_close(w, np.linalg.eigvalsh(a))
    ref.assert_product(v * w[:, None], ref.adjoint(v), a)


def test_products_and_passes(pipe, rng):
    shapes = (M, N), (N, K), (M, M), (M,)
    a, b, c, v = (ref.normal(rng, (pipe.count, *shape), "complex128") for shape in shapes)
    assert_close(pipe.in_chunks(shoal.matmul, a, b, conjugate_a=True), a.conj() @ b)
    assert_close(pipe.in_chunks(shoal.matmul, v[0], a), v[0] @ a)
    assert_close(pipe.in_chunks(shoal.dot, v, c[:, 0]), (v.conj() * c[:, 0]).sum(1))
    assert_close(pipe.in_chunks(shoal.norm, v), np.linalg.norm(v, axis=1))
    assert_close(pipe.in_chunks(shoal.diag_product, a, b), np.einsum("pii->pi", (a @ b)[:, :K]))
    assert_array_equal(pipe.in_chunks(shoal.transpose, a), a.swapaxes(1, 2))
    c += ref.adjoint(c)
    updated = np.where(np.tri(M, dtype=bool), 2 * a @ ref.adjoint(a) - c, c)
    assert_close(pipe.in_chunks(shoal.rank_k_update, a, c, alpha=2, beta=-1), updated)
    expected = a - v[..., None]
    assert_array_equal(pipe.in_chunks(shoal.broadcast, "subtract", a, v), expected)
    assert pipe.in_chunks(shoal.broadcast, "subtract", a, v, out=a) is a
    assert_array_equal(a, expected)


@pytest.mark.parametrize("shape", [(-1,), (-1, M), (-1, K, N)])
def test_entrywise_updates_are_cut_along_the_first_axis(pipe, shape, rng):
    x = ref.normal(rng, pipe.count * M).reshape(shape)
    assert_close(pipe.in_chunks(shoal.scale, 3, x), 3 * x)
    assert_close(pipe.in_chunks(shoal.axpy, 3, x, x[0]), 3 * x + x[0])
    assert_close(pipe.in_chunks(shoal.axpy, 3, x[..., :1], x), 3 * x[..., :1] + x)


@pytest.mark.parametrize(
    "layout",
    [
        np.asfortranarray,
        lambda a: a[::-1, ::-1],
        lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
        lambda a: a[:1],
    ],
    ids=["by columns", "reversed", "spread", "shared"],
)
def test_any_strides(pipe, layout, rng):
    a = layout(ref.well_conditioned(rng, (pipe.count,)))
    b = np.asfortranarray(ref.normal(rng, (pipe.count, N, K)))
    ref.assert_solves(a, pipe.in_chunks(shoal.solve, a, b), b)


def test_a_broadcast_batch_runs_along_its_longest_axis(pipe, rng, monkeypatch):
    monkeypatch.setattr(shoal._launch, "_STREAMED_COPY_ENTRIES", 0)
    a, b = ref.well_conditioned(rng, (pipe.count, 1)), ref.normal(rng, (1, 3, N, K))
    a[5] = 0
    x, statuses = pipe.in_chunks(shoal.solve, a, b, return_status=True)
    assert pipe.last.chunks < pipe.count / 4
    assert np.argwhere(statuses).tolist() == [[5, 0], [5, 1], [5, 2]]
    ref.assert_solves(a[6:], x[6:], b)


@pytest.mark.parametrize("a, b", [((0, N, N), (0, N, K)), ((5, 0, 0), (5, 0, K)), ((N, N), (N, 0))])
def test_empty_sizes(pipe, a, b):
    a, b = np.zeros(a) + np.eye(a[-1]), np.ones(b)
    x, statuses = pipe(shoal.solve, a, b, return_status=True)
    assert x.shape == b.shape and not statuses.any()
    assert_array_equal(pipe(shoal.matmul, b.swapaxes(-1, -2), b), b.swapaxes(-1, -2) @ b)


@pytest.mark.parametrize("gram_bytes", [None, 0, 1 << 20], ids=["plain", "no Gram", "Gram"])
def test_omp(pipe, host_lib, gram_bytes, rng):
    d = unit_atoms(rng)
    y = ref.normal(rng, (pipe.count // 3, len(d)))
    given = host_lib(d)
    if gram_bytes is not None:
        given = shoal.Dictionary(given, max_gram_bytes=gram_bytes)
    budget = None if pipe.on_gpu else 80_000
    fit = pipe.in_chunks(shoal.omp, given, host_lib(y), 5, gpu_memory=budget)
    dense, some = host_lib.get(fit.dense()), slice(None, None, len(y) // 20)
    assert dense.shape == (len(y), ATOMS)
    assert_close(dense[some], coefficients(d, y[some], n_nonzero_coefs=5))
    assert_close(host_lib.get(fit.residual_norm), np.linalg.norm(y - dense @ d.T, axis=1))
    assert (host_lib.get(fit.count) == 5).all()
