"""`regress` on batches: its statistics, layouts, missing rows and failures."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import regression_reference as ref
import shoal
from regression_reference import EXTRAS, M, P

COUNT = 5
quietly = pytest.mark.filterwarnings("ignore::shoal.FailedProblemWarning")


@pytest.mark.parametrize("cov", ["classical", "HC1"])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("shared", [False, True])
def test_every_field_agrees_with_statsmodels(lib, rng, shared, weighted, intercept, cov):
    x, y, weights = ref.sample(rng, (COUNT,))
    x[0, 3, 1] = y[1, 5] = y[1, 20] = weights[0, 7] = np.nan
    weights[0, 9] = 0
    if shared:
        x[:], weights[:] = x[0], weights[0]
    part = 0 if shared else slice(None)
    options = {"intercept": intercept, "cov": cov}
    given = lib(weights[part]) if weighted else None
    fit = shoal.regress(lib(x[part]), lib(y), weights=given, extras=EXTRAS, **options)
    found = ref.fields(fit, lib.get) | {"conf_int": lib.get(fit.conf_int(0.9))}
    for i in range(COUNT):
        expected = ref.by_statsmodels(x[i], y[i], weights[i] if weighted else None, **options)
        ref.assert_problem(found, i, expected)


@pytest.mark.parametrize(("given", "dtype"), [("f4", "f4"), ("f2", "f4"), ("i4", "f8")])
def test_dtypes(lib, rng, given, dtype):
    x, y = ((10 * array).astype(given) for array in ref.sample(rng)[:2])
    fit = shoal.regress(lib(x), lib(y), extras=EXTRAS)
    found = ref.fields(fit, lib.get)
    ref.assert_problem(found, (), ref.by_statsmodels(x, y), rtol=1e-3)
    assert {found[name].dtype for name in ref.FLOATS + EXTRAS} == {np.dtype(dtype)}
    assert [found[name].dtype for name in ref.COUNTS] == ["int64", "int64", "int32", "int32"]
    assert lib.get(fit.conf_int()).dtype == lib.get(fit.predict(lib(x))).dtype == dtype


def test_extras_are_absent_unless_asked_for(rng):
    fit = shoal.regress(*ref.sample(rng)[:2], extras="resid")
    assert fit.resid.shape == (M,)
    assert [fit.cov, fit.fitted, fit.leverage, fit.keys, fit.dropped] == [None] * 4 + [0]


@pytest.mark.parametrize("intercept", [True, False])
def test_ridge_leaves_the_intercept_alone(lib, rng, intercept):
    x, y, weights = ref.sample(rng)
    fit = shoal.regress(lib(x), lib(y), None, lib(weights), intercept, 7.5, extras=EXTRAS)
    found = ref.fields(fit, lib.get)
    design = np.column_stack([np.ones(M)] * intercept + [x])
    penalty = np.diag([0] * intercept + [7.5] * P)
    inverse = np.linalg.inv(design.T * weights @ design + penalty)
    coef = inverse @ (design.T * weights) @ y
    assert_allclose(found["coef"], coef, rtol=1e-11)
    assert_allclose(found["rss"], weights @ (y - design @ coef) ** 2, rtol=1e-11)
    assert_allclose(found["fitted"], design @ coef, atol=1e-11)
    assert_allclose(found["leverage"], weights * ((design @ inverse) * design).sum(1), rtol=1e-10)
    for name in ("stderr", "t", "p", "f", "adj_r2", "cov"):
        assert np.isnan(found[name]).all(), name


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("dtype", "power", "rtol"), [("f4", 80, 2e-3), ("f8", 600, 1e-10)])
@pytest.mark.parametrize("layout", ["batch", "shared", "groups", "running"])
def test_units_of_a_column_do_not_matter(lib, rng, layout, dtype, power, rtol, sign):
    x, y, _ = ref.sample(rng, dtype=dtype)
    scales = np.ldexp(1.0, [0, sign * power, 0, -sign * power])

    def fit(x):
        if layout == "running":
            return shoal.RunningRegression().add(lib(x), lib(y)).add(lib(x), lib(y)).solve()
        if layout == "groups":
            return shoal.regress(lib(x), lib(y), np.arange(M) % 2, extras=ref.ROW_EXTRAS)
        design = lib(x if layout == "shared" else [x] * COUNT)
        return shoal.regress(design, lib([y] * COUNT), cov="HC1", extras=ref.ROW_EXTRAS)

    plain, scaled = (ref.fields(fit(a), lib.get) for a in (x, (x * scales[1:]).astype(dtype)))
    assert np.all(plain["rank"] == P + 1)
    for name, array in scaled.items():
        unscaled = array * scales if name in ("coef", "stderr") else array
        atol = rtol if name in ref.ROW_EXTRAS else 0
        assert_allclose(unscaled, plain[name], rtol=rtol, atol=atol, err_msg=name)


@pytest.mark.parametrize("power", [600, -600])
def test_units_of_the_response_do_not_matter(lib, rng, power):
    x, y, _ = ref.sample(rng)
    found = ref.fields(shoal.regress(lib(x), lib(np.ldexp(y, power))), lib.get)
    del found["rss"]  # Its true value is not representable.
    for name in ("coef", "stderr"):
        found[name] = np.ldexp(found[name], -power)
    ref.assert_problem(found, (), ref.by_statsmodels(x, y))


def test_a_dependent_column_gets_nan(lib, rng):
    x, y, _ = ref.sample(rng)
    x[:, 1] = 3 * x[:, 0] - 2
    fit = shoal.regress(lib(x), lib(y), extras=EXTRAS)
    found, kept = ref.fields(fit, lib.get), [0, 1, 3]
    assert np.isnan(found["cov"][2]).all() and np.isnan(found["cov"][:, 2]).all()
    found["cov"] = found["cov"][np.ix_(kept, kept)]
    for name in ("coef", "stderr", "t", "p"):
        assert np.isnan(found[name][2])
        found[name] = found[name][kept]
    expected = ref.by_statsmodels(x[:, [0, 2]], y)
    ref.assert_problem(found, (), expected)
    assert_allclose(lib.get(fit.predict(lib(x))), expected["fitted"], atol=1e-12)


def test_rank_loss_is_noticed(lib):
    x, y = np.array([[1.0, 2], [2, 4], [3, 6]]), lib([1.0, 2, 4])
    found = ref.fields(shoal.regress(lib([x, 0 * x]), y, intercept=False), lib.get)
    assert_allclose(found["coef"], [[17 / 14, np.nan], [np.nan, np.nan]])
    assert_allclose(found["rss"], [5 / 14, 21])
    assert [list(found[name]) for name in ref.COUNTS] == [[3, 3], [2, 3], [1, 0], [0, 0]]


def test_no_degrees_of_freedom_and_constant_response(lib):
    found = ref.fields(shoal.regress(lib([0, 1, 2]), lib([[1, np.nan, 5], [4, 4, 4]])), lib.get)
    assert_allclose(found["coef"], [[1, 2], [4, 0]], atol=1e-14)
    assert_allclose(found["r2"], [1, np.nan])
    assert np.isnan(found["f"]).all()
    assert all(np.isnan(found[name][0]).all() for name in ("stderr", "t", "p", "adj_r2"))


def test_an_intercept_alone_is_the_mean(lib, rng):
    y = rng.normal(size=M)
    fit = shoal.regress(lib(np.empty((M, 0))), lib(y))
    assert_allclose(lib.get(fit.coef), [y.mean()])
    assert_allclose(lib.get(fit.stderr), [y.std(ddof=1) / M**0.5])
    assert np.isnan(lib.get(fit.f))


@quietly
@pytest.mark.parametrize(
    ("argument", "value"),
    [(0, np.inf), (0, -np.inf), (1, np.inf), (1, -np.inf), (2, np.inf), (2, -1)],
)
def test_a_failure_leaves_its_neighbours_alone(lib, rng, argument, value):
    def fit():
        x, y, weights = map(lib, data)
        return ref.fields(shoal.regress(x, y, weights=weights, extras=EXTRAS), lib.get)

    data = ref.sample(rng, (COUNT,))
    clean = fit()
    data[argument][2, 11] = value
    spoiled = fit()
    assert [spoiled[name][2] for name in ref.COUNTS] == [M, 0, 0, shoal.Status.not_finite]
    for name, array in spoiled.items():
        assert_array_equal(np.delete(array, 2, 0), np.delete(clean[name], 2, 0), name)
        assert name in ref.COUNTS or np.isnan(array[2]).all(), name


def test_an_infinity_in_a_row_that_is_left_out_is_harmless(lib, rng):
    x, y, weights = ref.sample(rng)
    x[:2, 0], y[0], weights[1] = np.inf, np.nan, 0
    found = ref.fields(shoal.regress(lib(x), lib(y), weights=lib(weights)), lib.get)
    ref.assert_problem(found, (), ref.by_statsmodels(x[2:], y[2:], weights[2:]))


@quietly
@pytest.mark.parametrize(("min_nobs", "enough"), [(None, P + 1), (10, 10), (1, 1)])
def test_too_few_rows(lib, rng, min_nobs, enough):
    x, y, _ = ref.sample(rng, (2,))
    y[0, enough - 1 :] = y[1, enough:] = np.nan
    found = ref.fields(shoal.regress(lib(x), lib(y), min_nobs=min_nobs), lib.get)
    assert list(found["status"]) == [shoal.Status.too_few_rows, shoal.Status.ok]
    assert list(found["nobs"]) == [enough - 1, enough]
    assert np.isnan(found["coef"][0]).all() and np.isfinite(found["coef"][1, 0])


@quietly
def test_empty_sizes(lib):
    fit = shoal.regress(lib(np.ones((0, M, P))), lib(np.ones(M)), extras=EXTRAS)
    assert (lib.get(fit.coef).shape, lib.get(fit.resid).shape) == ((0, P + 1), (0, M))
    assert (len(fit.to_frame()), fit.summary()) == (0, "0 regressions; classical errors")
    fit = shoal.regress(lib(np.ones((0, P))), lib(np.ones(0)), extras=EXTRAS)
    assert (lib.get(fit.status), lib.get(fit.nobs)) == (shoal.Status.too_few_rows, 0)


@pytest.mark.parametrize("count", [65_535, 65_537, 600_000])
def test_batches_past_the_limits_of_a_grid(lib, count):
    x, levels = np.arange(3.0), np.arange(float(count))
    y = lib(levels[:, None] + x)
    for design in (x, np.tile(x[:, None], (count, 1, 1))):
        coef = lib.get(shoal.regress(lib(design), y).coef)
        assert np.abs(coef - np.column_stack([levels, np.ones(count)])).max() < 1e-8


def test_rounding_does_not_build_up_over_many_rows(rng):
    x = rng.random(40_000_000, "float32")
    fit = shoal.regress(x, 1 + 2 * x)
    assert_allclose(fit.coef, [1, 2], atol=1e-4)
    assert (fit.rank, fit.nobs) == (2, x.size)


@pytest.mark.parametrize("axis", [0, 1, -3])
def test_observations_on_another_axis(lib, rng, axis):
    x = ref.sample(rng)[0]
    _, y, weights = ref.sample(rng, (2, 3))
    cubes = [lib(np.moveaxis(array, -1, axis)) for array in (y, weights)]
    fit = shoal.regress(lib(x), cubes[0], weights=cubes[1], axis=axis, extras=EXTRAS)
    found = ref.fields(fit, lib.get)
    assert_allclose(lib.get(fit.predict(lib(x))), found["fitted"], atol=1e-12)
    found |= {name: np.moveaxis(found[name], axis, -1) for name in ref.ROW_EXTRAS}
    for at in np.ndindex(2, 3):
        ref.assert_problem(found, at, ref.by_statsmodels(x, y[at], weights[at]))


def test_leading_axes_broadcast_and_strides_are_free(rng):
    x = np.asfortranarray(ref.sample(rng, (12, 1))[0])[::-1]
    y = ref.sample(rng, (3,), 2 * M)[1][:, ::-2]
    weights = ref.sample(rng, (2, 1, 1))[2]
    found = ref.fields(shoal.regress(x, y, weights=weights, extras=EXTRAS))
    assert found["coef"].shape == (2, 12, 3, P + 1)
    for i, j, k in [(0, 0, 0), (1, 5, 1), (1, 11, 2)]:
        ref.assert_problem(found, (i, j, k), ref.by_statsmodels(x[j, 0], y[k], weights[i, 0, 0]))


@pytest.mark.parametrize(
    "with_holes",
    [
        lambda values: np.ma.masked_equal(np.nan_to_num(values, nan=99).astype(int), 99),
        lambda values: list(np.ma.masked_equal(np.nan_to_num(values, nan=99), 99)),
        lambda values: np.where(np.isnan(values), None, values).tolist(),
        lambda values: pd.DataFrame(values).astype("Int64").squeeze(),
        lambda values: pd.DataFrame(values).astype("Float32").squeeze(),
        lambda values: pd.DataFrame(values).astype("int16[pyarrow]").squeeze(),
    ],
)
def test_every_kind_of_hole_is_missing(rng, with_holes):
    x, y, weights = (np.round(4 * array) for array in ref.sample(rng))
    x[1, 2] = y[2] = weights[3] = np.nan
    fit = shoal.regress(with_holes(x), with_holes(y), weights=with_holes(weights))
    assert fit.nobs == M - 3
    ref.assert_problem(ref.fields(fit), (), ref.by_statsmodels(x, y, weights))


def test_inputs_are_not_changed(lib, rng):
    data = ref.sample(rng)
    x, y, weights = arrays = [lib(values) for values in data]
    shoal.regress(x, y, lib(np.arange(M) % 2), weights, extras=EXTRAS)
    for array, values in zip(arrays, data, strict=True):
        assert_array_equal(lib.get(array), values)


def test_failures_warn_only_in_host_data(lib):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        shoal.regress(lib([0.0, 1, 2]), lib([[1, 2, 4], [1, np.nan, np.nan]]))
    message = "1 of 2 problems failed and gave NaN; the first, at [1], is too_few_rows"
    expected = [] if lib.on_gpu else [(shoal.FailedProblemWarning, message, __file__)]
    assert [(w.category, str(w.message), w.filename) for w in caught] == expected


def test_a_constant_column_warns_without_an_intercept(host_lib, rng):
    x, y, _ = ref.sample(rng)
    x[:, 1], x[0, 1], x[:, 2] = 2, np.nan, 0
    with pytest.warns(shoal.ConstantColumnWarning, match="'x2' of x is constant") as caught:
        shoal.regress(host_lib(x), host_lib(y), intercept=False)
    assert caught[0].filename == __file__
    assert host_lib.get(shoal.regress(host_lib(x), host_lib(y)).rank) == 2
    x[-1, 1] = 3
    assert host_lib.get(shoal.regress(host_lib(x), host_lib(y), intercept=False).rank) == 2
