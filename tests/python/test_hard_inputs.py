"""Inputs of the kinds that other libraries got wrong."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import libraries
import reference as ref
import shoal
from shoal import Status


def test_rank_loss_is_noticed(lib):
    a = [[[1, 2], [2, 4], [3, 6]], np.zeros((3, 2))]
    result = shoal.lstsq(lib(a), lib([1.0, 2, 4]))
    assert lib.get(result.rank).tolist() == [1, 0]
    assert lib.get(result.status).tolist() == [0, 0]
    assert_allclose(lib.get(result.x), [[17 / 70, 17 / 35], [0, 0]], rtol=1e-14)
    assert_allclose(lib.get(result.rss), [5 / 14, 21], rtol=1e-14)


def numbered_problems(count):
    i = np.arange(count, dtype=float)
    return np.stack([4 * i + 1, i + 3], axis=-1), np.stack([i, np.ones(count)], axis=-1)


@pytest.mark.parametrize("count", [65_535, 65_537, 600_000])
def test_batches_past_grid_limits(lib, count):
    b, expected = numbered_problems(count)
    a = np.broadcast_to([[4.0, 1], [1, 3]], (count, 2, 2))
    assert_allclose(lib.get(shoal.solve(lib(a), lib(b))), expected, rtol=0, atol=1e-9)


def test_right_hand_sides_past_grid_limits(lib):
    b, expected = numbered_problems(600_000)
    x = shoal.solve(lib([[4.0, 1], [1, 3]]), lib(b.T))
    assert_allclose(lib.get(x), expected.T, rtol=0, atol=1e-9)


def test_offsets_past_32_bits():
    torch = libraries.load("torch-gpu").module
    if torch.cuda.get_device_properties(0).total_memory < 24 << 30:
        pytest.skip("the batch needs a GPU of 24 GiB")
    scales = (torch.arange(2**27 + 3, device="cuda") % 7 + 1).float()[:, None]
    x = shoal.solve(scales[..., None] * torch.eye(4, device="cuda"), torch.ones(4, device="cuda"))
    error = x.mul_(scales).sub_(1).abs_().max().item()
    del x, scales
    torch.cuda.empty_cache()
    assert error < 1e-6


def test_failures_are_in_the_status(lib):
    a = [[[4, 2], [2, 10]], [[1, 3], [3, 9]], [[4, np.nan], [np.nan, 10]]]
    factor, statuses = map(lib.get, shoal.cholesky(lib(a), return_status=True))
    assert statuses.tolist() == [Status.ok, Status.not_positive_definite, Status.not_finite]
    assert_allclose(factor[0], [[2, 0], [1, 3]], rtol=1e-15)
    assert np.isnan(factor[1:]).all()


def test_one_problem_does_not_spoil_the_batch(lib):
    a = lib([[[2.0, 1], [0, 4]], [[1, 2], [2, 4]], [[2, 1], [0, 4]]])
    b = lib([[4.0, 8], [1, 1], [5, 4]])
    x, statuses = map(lib.get, shoal.solve(a, b, return_status=True))
    assert statuses.tolist() == [Status.ok, Status.singular, Status.ok]
    assert_allclose(x, [[1, 2], [np.nan, np.nan], [2, 1]], rtol=1e-15)
    assert lib.get(shoal.lu_factor(a, return_status=True)[1]).tolist() == statuses.tolist()


def test_every_entry_that_is_not_finite_is_reported(lib):
    a = np.tile([[2.0, 0, 1], [1, 5, 0], [0, 1, 3]], (27, 1, 1))
    for i in range(27):
        a[i].flat[i // 3] = (np.inf, -np.inf, np.nan)[i % 3]
    bad = ~np.isfinite(a)
    a, b = lib(a), lib(np.ones((27, 3, ref.K)))
    fit = shoal.lstsq(a, b)
    (lu, _), lu_statuses = shoal.lu_factor(a, return_status=True)
    for (result, statuses), read in (
        (shoal.solve(a, b, return_status=True), bad),
        (shoal.solve(a, b, "spd", return_status=True), np.tril(bad)),
        (shoal.cholesky(a, return_status=True), np.tril(bad)),
        (shoal.solve_triangular(a, b, lower=True, return_status=True), np.tril(bad)),
        (shoal.solve_triangular(a, b, lower=False, return_status=True), np.triu(bad)),
        ((lu, lu_statuses), bad),
        ((fit.x, fit.status), bad),
    ):
        failed = read.any(axis=(1, 2))
        assert np.array_equal(lib.get(statuses), np.where(failed, Status.not_finite, Status.ok))
        assert np.isnan(lib.get(result)[failed]).all()
        assert np.isfinite(lib.get(result)[~failed]).all()


@pytest.mark.filterwarnings("ignore::shoal.FailedProblemWarning")
def test_pivots_out_of_range_fail_their_problem(lib):
    pivots = [[0, 1, 2], [3, 1, 2], [-1, 1, 2], [2**32, 1, 2], [0, 1, 2]]
    factors = lib(np.tile(np.eye(3), (5, 1, 1))), lib(pivots)
    x = lib.get(shoal.lu_solve(factors, lib(np.ones((5, 3, ref.K)))))
    assert (x[[0, 4]] == 1).all() and np.isnan(x[1:4]).all()


@pytest.mark.parametrize("batch", [(0,), (2, 0)])
def test_empty_batches(lib, batch):
    a, b = lib(np.zeros((*batch, 3, 3))), lib(np.zeros((*batch, 3)))
    for x in (
        shoal.solve(a, b),
        shoal.solve_triangular(a, b),
        shoal.cho_solve(shoal.cholesky(a), b),
        shoal.lu_solve(shoal.lu_factor(a), b),
        shoal.lstsq(a, b).x,
        shoal.qr(a, pivoting=True).P,
    ):
        assert lib.get(x).shape == (*batch, 3)


def test_empty_matrices(lib):
    fit = shoal.lstsq(lib(np.zeros((0, 2))), lib(np.zeros(0)))
    assert (lib.get(fit.x).tolist(), lib.get(fit.rank), lib.get(fit.rss)) == ([0, 0], 0, 0)
    fit = shoal.lstsq(lib(np.zeros((2, 0))), lib([3.0, 4]))
    assert (lib.get(fit.x).shape, lib.get(fit.rank), lib.get(fit.status)) == ((0,), 0, 0)
    assert_allclose(lib.get(fit.rss), 25, rtol=1e-15)
    x, status = shoal.solve(lib(np.zeros((0, 0))), lib(np.zeros(0)), return_status=True)
    assert (lib.get(x).shape, lib.get(status)) == ((0,), 0)


@pytest.mark.parametrize("label", ["numpy", "torch-gpu"])
def test_rounding_does_not_build_up_over_many_rows(label, rng):
    lib = libraries.load(label)
    a = np.ones((40_000_000, 2), "float32")
    a[:, 1] = rng.random(len(a), "float32")
    result = shoal.lstsq(lib(a), lib(1 + 2 * a[:, 1]))
    assert lib.get(result.rank) == 2
    assert_allclose(lib.get(result.x), [1, 2], rtol=0, atol=1e-4)
