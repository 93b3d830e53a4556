"""`device="cuda"` on sparse systems and on lists of mixed sizes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import reference as ref
import shoal
from shoal import Status
from sparse_support import M, N, assert_near, csr, definite, dense_answer, laplacian, tall


def test_lsmr_on_a_batch_of_values(pipe, host_lib, rng):
    a, count = tall(rng), pipe.count // 10
    scales, b = rng.uniform(1, 2, (count, 1)), rng.standard_normal((count, M))
    b[-2, 0] = np.nan
    with pytest.warns(shoal.FailedProblemWarning):
        fit = pipe.in_chunks(
            shoal.lsmr,
            csr(host_lib, a, scales * a.data),
            host_lib(b),
            gpu_memory=None if pipe.on_gpu else "64KiB",
        )
    x, statuses = host_lib.get(fit.x), host_lib.get(fit.status)
    assert np.flatnonzero(statuses).tolist() == [count - 2] and statuses[-2] == Status.not_finite
    good = statuses == 0
    assert_near(x[good], (dense_answer(a, b) / scales)[good])
    norms = np.linalg.norm(b - scales * (x @ a.T), axis=1)
    assert_allclose(host_lib.get(fit.residual_norm), norms, rtol=1e-9)
    assert (host_lib.get(fit.iterations)[good] > 0).all()


def test_cg_on_a_list_starts_where_it_is_told(pipe, rng):
    a, count = [definite(rng, n) for n in (N, 5)], pipe.count // 5
    expected = [rng.standard_normal((count, it.shape[0])) for it in a]
    b = [x @ it for x, it in zip(expected, a, strict=True)]
    fit = pipe.in_chunks(shoal.cg, a, b, [np.zeros(N), expected[1]])
    assert_near(np.hstack(fit.x), np.hstack(expected))
    assert_array_equal(fit.iterations > 0, [[True, False]] * count)
    assert fit.status.shape == (count, 2) and not fit.status.any()


def test_one_large_system_and_its_pattern_count_in_the_budget(pipe, rng):
    # On a GPU, cuSPARSE takes it.
    a = laplacian(1100 if pipe.on_gpu else 30)
    a.setdiag(8)
    expected = rng.standard_normal(a.shape[0])
    matrix, b = shoal.Csr(a.indptr, a.indices, a.data, a.shape), a @ expected
    assert pipe.least(shoal.cg, matrix, b) > (20 + 8) * a.nnz
    assert_near(pipe(shoal.cg, matrix, b, gpu_memory="1GiB").x, expected)


def uneven(pipe):
    """Orders whose matrices pass the budget together."""
    return [0, 1, *range(60, 90)] * 36 if pipe.on_gpu else [0, 1, *range(5, 20)] * 2


def test_solves_of_mixed_sizes(pipe, rng):
    orders = uneven(pipe)
    a = [ref.normal(rng, (n, n)) + 3 * n * np.eye(n) for n in orders]
    a[3], a[4] = a[3][::-1].T, np.zeros_like(a[4])
    b = [ref.normal(rng, (n, 2) if n % 2 else (n,)) for n in orders]
    x, statuses = pipe.in_chunks(shoal.solve_mixed, a, b, return_status=True)
    assert np.flatnonzero(statuses).tolist() == [4] and np.isnan(x[4]).all()
    for i in np.flatnonzero(statuses == 0):
        assert x[i].shape == b[i].shape
        assert_allclose(a[i] @ x[i], b[i], atol=1e-12)
    x = pipe.in_chunks(shoal.solve_triangular_mixed, a[5:], b[5:], lower=True)
    for matrix, solution, sides in zip(a[5:], x, b[5:], strict=True):
        assert_allclose(np.tril(matrix) @ solution, sides, atol=1e-12)


def test_least_squares_of_mixed_sizes(pipe, host_lib, rng):
    shapes = [(9 * n, 3) if pipe.on_gpu else (n, 3) for n in uneven(pipe)[2:]] + [(2, 4)]
    a = [ref.normal(rng, shape, "complex128") for shape in shapes]
    b = [ref.normal(rng, (m, 1 + m % 2), "complex128") for m, _ in shapes]
    fit = pipe.in_chunks(shoal.lstsq_mixed, [*map(host_lib, a)], [*map(host_lib, b)])
    assert host_lib.get(fit.rank).tolist() == [min(shape) for shape in shapes]
    for matrix, sides, x, rss in zip(a, b, fit.x, fit.rss, strict=True):
        expected = np.linalg.pinv(matrix) @ sides
        assert_allclose(host_lib.get(x), expected, atol=1e-11)
        squares = (abs(matrix @ expected - sides) ** 2).sum(0)
        assert_allclose(host_lib.get(rss), squares, atol=1e-11)


@pytest.mark.parametrize(
    "shapes",
    [[(2, 1), (512, 1), (3, 1)], [(13, 2), (12, 3), (2, 7), (4, 8)], [(0, 1)] * 2000 + [(2, 1)]],
    ids=["one large", "nearly equal", "many empty"],
)
def test_a_refusal_names_the_budget_of_the_largest_problem(pipe, shapes, rng):
    a, b = [np.eye(n) for n, _ in shapes], [ref.normal(rng, shape) for shape in shapes]
    least = pipe.least(shoal.solve_mixed, a, b)
    assert least > max(it.nbytes for it in a)
    for x, sides in zip(pipe(shoal.solve_mixed, a, b, gpu_memory=least), b, strict=True):
        assert_array_equal(x, sides)
