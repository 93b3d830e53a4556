"""`regress` by keys."""

import datetime
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import libraries
import regression_reference as ref
import shoal
from regression_reference import EXTRAS, M

# Three groups in no order. Row 0 is in the last.
CODES = np.resize([2, 0, 1, 1, 0, 2, 0], M)
WORDS = np.array(["007", "NA", "Zürich"])
DAYS = np.array(["1969-12-31", "2020-02-29", "2020-03-01"], "datetime64[D]")
quietly = pytest.mark.filterwarnings("ignore::shoal.FailedProblemWarning")


def assert_groups(found, codes, x, y, weights=None, **options):
    for i in range(codes.max() + 1):
        rows = codes == i
        part = None if weights is None else weights[rows]
        ref.assert_problem(
            found, i, ref.by_statsmodels(x[rows], y[rows], part, **options), rows=rows
        )


@pytest.mark.parametrize("codes", [CODES, np.sort(CODES)], ids=["shuffled", "sorted"])
@pytest.mark.parametrize("cov", ["classical", "HC1"])
def test_keys_in_the_library_of_the_data(lib, rng, codes, cov):
    x, y, weights = ref.sample(rng)
    y[4] = np.nan
    fit = shoal.regress(lib(x), lib(y), lib(5 * codes - 7), lib(weights), cov=cov, extras=EXTRAS)
    assert_array_equal(lib.get(fit.keys), [-7, -2, 3])
    assert_groups(ref.fields(fit, lib.get), codes, x, y, weights, cov=cov)


def test_rows_with_no_key_are_dropped(lib, rng):
    x, y, _ = ref.sample(rng)
    codes = np.where(np.arange(M) % 13 == 0, -1, CODES)
    keys = lib(np.where(codes < 0, np.nan, codes / 2))
    fit = shoal.regress(lib(x), lib(y), keys, extras=EXTRAS)
    found = ref.fields(fit, lib.get)
    assert (list(lib.get(fit.keys)), fit.dropped) == ([0, 0.5, 1], 4)
    assert all(np.isnan(found[name][codes < 0]).all() for name in ref.ROW_EXTRAS)
    assert_groups(found, codes, x, y)
    assert_allclose(lib.get(fit.predict(lib(x), keys)), found["fitted"], atol=1e-12)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint32", "float16"])
def test_keys_keep_their_dtype(lib, rng, dtype):
    x, y, _ = ref.sample(rng)
    fit = shoal.regress(lib(x), lib(y), lib(CODES % 2, dtype))
    keys = fit.keys if isinstance(fit.keys, np.ndarray) else lib.get(fit.keys)
    assert_array_equal(keys, np.array([0, 1], dtype), strict=True)
    assert_groups(ref.fields(fit, lib.get), CODES % 2, x, y)


@pytest.mark.parametrize(
    ("labels", "form"),
    [
        (WORDS, np.asarray),
        (WORDS.astype(object), np.asarray),
        (np.array([b"", b"a", b"b"]), np.asarray),
        (WORDS, np.ndarray.tolist),
        (WORDS, lambda keys: tuple(keys.tolist())),
        (WORDS, pd.Series),
        (WORDS, lambda keys: pd.DataFrame({"only": keys})),
        (WORDS, lambda keys: pd.Categorical(keys, ["unused", *WORDS[::-1]], ordered=True)),
        (np.array([-(2**63), 2**63 - 2, 2**63 - 1]), np.asarray),
        (np.array([0, 2**64 - 2, 2**64 - 1], "uint64"), np.asarray),
        (np.array([-128, 0, 127], "int8"), np.asarray),
        (np.array([1, 2, 300], ">i4"), np.asarray),
        (np.array([-np.inf, 0.5, np.inf]), np.asarray),
        (np.array([0.5, 2**60, 2**60 + 1], object), np.ndarray.tolist),
        (DAYS, np.asarray),
        (DAYS, np.ndarray.tolist),
        (DAYS - DAYS[0], pd.Series),
        (DAYS - DAYS[0], list),
        (pd.DatetimeIndex(DAYS, tz="Asia/Tokyo"), pd.Series),
        (pd.interval_range(0, 3), pd.Categorical),
    ],
)
def test_kinds_of_keys(rng, labels, form):
    x, y, _ = ref.sample(rng)
    fit = shoal.regress(x, y, form(labels[CODES]))
    assert type(fit.keys) is np.ndarray and list(fit.keys) == list(labels)
    assert_array_equal(fit.coef, shoal.regress(x, y, CODES).coef)
    assert_array_equal(fit.nobs, np.bincount(CODES))


@pytest.mark.parametrize(
    "groups",
    [
        [None, *WORDS[CODES[1:]]],
        [float("nan"), *WORDS[CODES[1:]].tolist()],
        [pd.NA, *CODES[1:]],
        [pd.NaT, *DAYS[CODES[1:]].tolist()],
        np.array(["NaT", *DAYS[CODES[1:]]], DAYS.dtype),
        np.ma.array(CODES, mask=np.arange(M) == 0),
        np.ma.array(WORDS[CODES], mask=np.arange(M) == 0),
        pd.Series([None, *CODES[1:] + 2**60], dtype="Int64"),
        pd.Series([None, *CODES[1:]], dtype="category"),
        pd.Series([None, *WORDS[CODES[1:]]], dtype="string[pyarrow]"),
        (CODES, [None] + ["a"] * (M - 1)),
    ],
)
def test_kinds_of_missing_keys(rng, groups):
    x, y, _ = ref.sample(rng)
    fit = shoal.regress(x, y, groups)
    assert fit.dropped == 1
    assert_allclose(fit.coef, shoal.regress(x[1:], y[1:], CODES[1:]).coef, rtol=1e-12)


@pytest.mark.parametrize(
    ("form", "names"),
    [
        (lambda a, b: (a, b), ("group1", "group2")),
        (lambda a, b: [pd.Series(a, name="a"), b.tolist()], ("a", "group2")),
        (lambda a, b: list(zip(a, b, strict=True)), ("group1", "group2")),
        (lambda a, b: np.column_stack([a.astype(object), b]), ("group1", "group2")),
        (lambda a, b: {"a": a, "b": b}, ("a", "b")),
        (lambda a, b: pd.DataFrame({"a": a, "b": b}), ("a", "b")),
        (lambda a, b: pd.MultiIndex.from_arrays([a, b], names=["a", "b"]), ("a", "b")),
        (lambda a, b: np.rec.fromarrays([a, b], names="a,b"), ("a", "b")),
    ],
)
def test_several_key_columns(rng, form, names):
    x, y, _ = ref.sample(rng)
    fit = shoal.regress(x, y, form(np.array(["u", "u", "v"])[CODES], np.array([4, 9, 4])[CODES]))
    assert [list(column) for column in fit.keys] == [["u", "u", "v"], [4, 9, 4]]
    assert type(fit.keys) is tuple and fit.key_names == names
    assert_array_equal(fit.coef, shoal.regress(x, y, CODES).coef)


def test_several_key_columns_of_a_library(lib, rng):
    x, y, _ = ref.sample(rng)
    pairs = np.array([[1, 4], [1, 9], [2, 4]])
    fit = shoal.regress(lib(x), lib(y), lib(pairs[CODES]))
    assert_array_equal([lib.get(column) for column in fit.keys], pairs.T)
    assert_groups(ref.fields(fit, lib.get), CODES, x, y)
    fit = shoal.regress(lib(x), lib(y), (lib(pairs[CODES, 0]), WORDS[CODES]))
    assert [list(column) for column in fit.keys] == [[1, 1, 2], list(WORDS)]
    assert_groups(ref.fields(fit, lib.get), CODES, x, y)


def test_large_arrow_integers_stay_apart(rng):
    keys = pytest.importorskip("pyarrow").array([None, *CODES[1:] + 2**60])
    fit = shoal.regress(*ref.sample(rng)[:2], keys)
    assert (list(fit.keys - 2**60), fit.dropped) == ([0, 1, 2], 1)


def test_the_order_of_groups_changes_no_bit(rng):
    x, y, _ = ref.sample(rng, rows=5000)
    keys = rng.integers(0, 7, 5000)
    order = np.argsort(keys, kind="stable")
    expected = shoal.regress(x[order], y[order], keys[order])
    for given in (keys, keys.astype(float)):
        ref.assert_same_fit(shoal.regress(x, y, given), expected, rtol=0)


@quietly
def test_one_huge_group_among_many_tiny_ones(lib, rng):
    sizes = rng.integers(1, 5, 70_000)
    sizes[1234] = 200_000
    keys = rng.permutation(np.arange(sizes.size).repeat(sizes))
    x = rng.permutation(keys.size) % 1009 + rng.random(keys.size)
    found = ref.fields(shoal.regress(lib(x), lib(keys + 2 * x), lib(keys)), lib.get)
    assert_array_equal(found["nobs"], sizes)
    assert_array_equal(found["status"], np.where(sizes < 2, shoal.Status.too_few_rows, 0))
    expected = np.column_stack([np.arange(sizes.size), np.full(sizes.size, 2)])
    assert_allclose(found["coef"][sizes > 1], expected[sizes > 1], rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("rows", [0, 3])
def test_no_groups_at_all(lib, rows):
    x = lib(np.ones(rows))
    for keys in (lib(np.full(rows, np.nan)), pd.Series([None] * rows, dtype="string")):
        fit = shoal.regress(x, x, keys, extras="resid")
        assert (lib.get(fit.coef).shape, len(fit.keys), fit.dropped) == ((0, 2), 0, rows)
        assert_array_equal(lib.get(fit.resid), np.full(rows, np.nan))
        assert_array_equal(lib.get(fit.predict(x, keys)), np.full(rows, np.nan))


@quietly
def test_prediction_by_key(lib):
    days = DAYS[[0, 0, 1, 1, 2]].astype("datetime64[ns]")
    fit = shoal.regress(lib([0, 1, 0, 1, 0]), lib([1, 3, 5, 4, 9]), days)
    asked = [*DAYS[[1, 0, 2]].tolist(), None, datetime.date(2000, 1, 1)]
    for result in (fit, lib.through_pickle(fit)):
        predicted = lib.get(result.predict(lib([10, 10, 0, 0, 0]), asked))
        assert_allclose(predicted, [-5, 21, np.nan, np.nan, np.nan])


def test_jax_without_x64(jax_lib, rng):
    x, y, _ = ref.sample(rng, dtype="float32")
    config = jax_lib.module.config
    config.update("jax_enable_x64", False)
    try:
        data = jax_lib(x), jax_lib(y), jax_lib(CODES)
        running = pickle.loads(pickle.dumps(shoal.RunningRegression().add(*data)))
        for fit in (shoal.regress(*data), running.solve()):
            found = ref.fields(fit, jax_lib.get)
            assert {array.dtype.name for array in found.values()} == {"float32", "int32"}
            assert jax_lib.get(fit.keys).dtype == "int32"
            assert_allclose(found["coef"], shoal.regress(x, y, CODES).coef, atol=1e-4)
            assert jax_lib.get(fit.predict(data[0], data[2])).dtype == "float32"
        assert not config.jax_enable_x64
    finally:
        config.update("jax_enable_x64", True)


def test_a_graph_capture_takes_batches_and_refuses_groups(rng):
    lib = libraries.load("torch-gpu")
    cuda = lib.module.cuda
    x, y = map(lib, ref.sample(rng)[:2])
    keys = lib(CODES)
    shoal.regress(x, y)
    graph = cuda.CUDAGraph()
    with cuda.graph(graph):
        with pytest.raises(ValueError, match="CUDA graph is being captured"):
            shoal.regress(x, y, keys)
        fit = shoal.regress(x, y)
    y.copy_(lib(ref.sample(rng)[1]))
    graph.replay()
    ref.assert_problem(ref.fields(fit, lib.get), (), ref.by_statsmodels(lib.get(x), lib.get(y)))
