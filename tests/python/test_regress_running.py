"""`RunningRegression`."""

import copy
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import regression_reference as ref
import shoal
from regression_reference import M, P
from shoal import RunningRegression, _native

HALVES = slice(0, M), slice(M, 2 * M)


def line(keys, slope=2.0):
    """Two rows for each key, on a line through the origin."""
    x = np.tile([1.0, 2.0], len(keys))
    return x, slope * x, np.repeat(keys, 2)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("batch", [(), (2, 3)])
def test_pieces_of_a_batch(lib, rng, batch, intercept):
    x, y, weights = ref.sample(rng, batch, 3 * M)
    y[..., 5] = np.nan
    first, second = RunningRegression(intercept), RunningRegression(intercept)
    for running, rows in zip((first, first, second), np.split(np.arange(3 * M), 3), strict=True):
        running.add(lib(x[..., rows, :]), lib(y[..., rows]), weights=lib(weights[..., rows]))
    found = ref.fields(first.merge(second).solve(extras="cov"), lib.get)
    for at in np.ndindex(batch):
        ref.assert_problem(found, at, ref.by_statsmodels(x[at], y[at], weights[at], intercept))


def test_keys_are_united(lib, rng):
    x, y, _ = ref.sample(rng, rows=2 * M)
    keys = np.concatenate([np.resize([5.0, 1, np.nan], M), np.resize([3.0, 5, np.nan], M)])
    running = RunningRegression()
    for rows in HALVES:
        running.add(lib(x[rows]), lib(y[rows]), lib(keys[rows]))
    fit = running.solve()
    assert (list(lib.get(fit.keys)), fit.dropped) == ([1, 3, 5], np.isnan(keys).sum())
    for i, key in enumerate([1, 3, 5]):
        expected = ref.by_statsmodels(x[keys == key], y[keys == key])
        ref.assert_problem(ref.fields(fit, lib.get), i, expected)


@pytest.mark.parametrize("order", ["shuffled", "sorted"])
def test_many_uneven_pieces_with_two_key_columns(rng, order):
    x, y, weights = ref.sample(rng, rows=6000)
    keys = pd.DataFrame({"site": rng.choice(list("abcdefgh"), 6000), "day": rng.choice(20, 6000)})
    if order == "sorted":
        keys = keys.sort_values(["site", "day"])
    parts = [RunningRegression() for _ in range(3)]
    cuts = np.sort([0, 0, 3000, 3000, *rng.integers(0, 6000, 60)])
    for i, rows in enumerate(np.split(np.arange(6000), cuts)):
        parts[i % 3].add(x[rows], y[rows], keys.iloc[rows], weights[rows])
    fit = parts[0].merge(parts[1]).merge(RunningRegression()).merge(parts[2]).solve(extras="cov")
    ref.assert_same_fit(fit, shoal.regress(x, y, keys, weights, extras="cov"))


@pytest.mark.parametrize(
    ("first", "second", "union"),
    [
        (np.array([1, 2]), np.array([1.5, 2.0]), [1, 1.5, 2]),
        (np.array([2**60, 2**60 + 1]), np.array([0.5]), [0.5, 2**60, 2**60 + 1]),
        (np.array([-1, 2**60 + 1]), np.array([2**60], "uint64"), [-1, 2**60, 2**60 + 1]),
        (np.array(["b"]), np.array(["bb", "a"]), ["a", "b", "bb"]),
        (np.array(["b", "c"]), np.array(["b"], object), ["b", "c"]),
        (np.array([1], "m8[D]"), np.array([24, 1], "m8[h]"), list(np.array([1, 24], "m8[h]"))),
        (np.array([None]), np.array([3]), [3]),
    ],
)
def test_keys_of_different_dtypes_are_united_exactly(first, second, union):
    fit = RunningRegression().add(*line(first)).add(*line(second)).solve()
    assert list(fit.keys) == union
    assert fit.nobs.sum() + fit.dropped == 2 * (len(first) + len(second))


def test_small_pieces_do_not_touch_all_known_keys(monkeypatch):
    running = RunningRegression().add(*line(np.arange(100_000)))
    size = sys.getsizeof(running)
    merged, merge = [], _native.merge_factors

    def counting_merge(device, stream, factors, others):
        merged.append(len(factors))
        merge(device, stream, factors, others)

    monkeypatch.setattr(_native, "merge_factors", counting_merge)
    for i in range(64):
        running.add(*line(np.arange(10) * 9973 + i))
    assert 0 < sum(merged) < 5000
    assert 100_000 * 8 * _native.factor_size(2) < size < sys.getsizeof(running) < 1.1 * size
    assert running.solve().nobs.sum() == 2 * (100_000 + 640)


@pytest.mark.parametrize("grouped", [False, True])
def test_copies_and_merges_share_nothing(lib, grouped):
    def add(running, slope):
        x, y, keys = line(["a"], slope)
        return running.add(lib(x), lib(y), keys if grouped else None)

    def slope(running):
        return lib.get(running.solve().coef).item()

    original = add(RunningRegression(intercept=False), 2)
    copies = [
        pickle.loads(pickle.dumps(original)),
        copy.copy(original),
        copy.deepcopy(original),
        RunningRegression(intercept=False).merge(original),
    ]
    assert_allclose([slope(add(running, 4)) for running in copies], 3)
    assert_allclose(slope(original), 2)
    assert_allclose(slope(add(original, 8)), 5)
    assert_allclose(slope(pickle.loads(pickle.dumps(original))), 5)
    assert_allclose([slope(running) for running in copies], 3)
    assert lib.get(original.merge(original).solve().nobs) == 8


def test_unpickling_from_read_only_buffers():
    buffers = []
    running = RunningRegression().add([1, 2], [2, 4])
    data = pickle.dumps(running, 5, buffer_callback=buffers.append)
    restored = pickle.loads(data, buffers=[bytes(buffer) for buffer in buffers])
    assert restored.add([3], [6]).solve().nobs == 3


def test_options_of_solve(rng):
    x, y, _ = ref.sample(rng)
    running = RunningRegression().add(pd.DataFrame(x, columns=list("abc")), y)
    ref.assert_same_fit(
        running.solve(2.5, names=["p", "r", "s"]),
        shoal.regress(x, y, ridge=2.5, names=["p", "r", "s"]),
    )
    assert running.solve().terms == ("intercept", "a", "b", "c")
    with pytest.warns(shoal.FailedProblemWarning, match="too_few_rows") as caught:
        running.solve(min_nobs=M + 1)
    assert caught[0].filename == __file__


def test_rank_is_judged_at_the_lowest_precision(rng):
    x, y, _ = ref.sample(rng, dtype="float32")
    x[:, 2] = x[:, 0] / 3 + x[:, 1]
    running = RunningRegression().add(x.astype(float), y)
    assert running.solve().rank == P + 1
    fit = running.add(x, y).solve()
    assert (fit.rank, fit.coef.dtype) == (P, "float32")


def test_a_column_warns_only_if_constant_in_every_piece():
    running = RunningRegression(intercept=False).add([1, 1], [1, 2]).add([1], [3])
    with pytest.warns(shoal.ConstantColumnWarning):
        running.solve()
    assert running.add([2, 2], [1, 2]).solve().nobs == 5


def test_a_refused_piece_changes_nothing():
    running = RunningRegression().add(*line(np.arange(50)))
    before = running.solve()
    for keys in (["a"], np.array([1], "datetime64[ns]")):
        with pytest.raises(TypeError, match="of one kind in each column"):
            running.add(*line(keys))
    before.keys[:] = 0
    assert_array_equal(running.solve().keys, np.arange(50))
    assert_array_equal(running.solve().coef, before.coef)


def test_key_columns_in_another_order_are_refused():
    x, y, keys = line([0, 1])
    running = RunningRegression().add(x, y, {"g": keys, "h": 1 - keys})
    with pytest.raises(ValueError, match=r"key columns \('h', 'g'\); expected \('g', 'h'\)"):
        running.add(x, y, {"h": 1 - keys, "g": keys})


def test_responses_in_another_order_are_refused():
    y = pd.DataFrame({"a": [1, 2], "b": [5, 3]})
    running = RunningRegression().add([1, 2], y, axis=0)
    with pytest.raises(ValueError, match=r"responses \('b', 'a'\); expected \('a', 'b'\)"):
        running.add([3, 4], y[["b", "a"]], axis=0)
