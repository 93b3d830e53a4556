"""What a regression's result can do: names, predictions, text and data frames."""

import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import regression_reference as ref
import shoal
from regression_reference import P

pytestmark = pytest.mark.filterwarnings("ignore::shoal.FailedProblemWarning")
TABLE = pd.DataFrame(
    {
        "site": ["b", "b", "b", "b", "a", None],
        "dose": [1, 2, 3, 4, 1, 1],
        "twice": [2, 4, 6, 8, 2, 2],
        "gain": [2, 3, 7, 8, 1, 1],
    }
)


def test_terms():
    x, y = TABLE[["dose", "twice"]], TABLE["gain"]
    assert shoal.regress(x, y).terms == ("intercept", "dose", "twice")
    assert shoal.regress(x["dose"], y, intercept=False).terms == ("dose",)
    assert shoal.regress(x.to_numpy(), y).terms == ("intercept", "x1", "x2")
    assert shoal.regress(x, y, names=["a", "b"]).terms == ("intercept", "a", "b")


@pytest.mark.parametrize("intercept", [True, False])
def test_prediction_broadcasts(lib, rng, intercept):
    x, y, _ = ref.sample(rng, (2,))
    y[1, 0] = np.inf
    fit = shoal.regress(lib(x), lib(y), intercept=intercept)
    coef = ref.by_statsmodels(x[0], y[0], intercept=intercept)["coef"]
    new = rng.normal(size=(4, 1, 5, P))
    new[0, 0, 0, 0] = np.nan
    predicted = lib.get(fit.predict(lib(new)))
    assert predicted.shape == (4, 2, 5) and np.isnan(predicted[:, 1]).all()
    assert_allclose(predicted[:, 0], new[:, 0] @ coef[-P:] + intercept * coef[0])


def test_prediction_picks_columns_by_label(rng):
    x, y, _ = ref.sample(rng)
    table = pd.DataFrame(x, columns=list("abc"))
    fit = shoal.regress(table, y, extras="fitted")
    assert_allclose(fit.predict(table.assign(note="text").iloc[:, ::-1]), fit.fitted, atol=1e-12)
    with pytest.raises(ValueError, match="x has no column 'b'"):
        fit.predict(table.rename(columns={"b": "d"}))


def test_summary_of_groups(lib):
    x, y = lib(TABLE[["dose", "twice"]]), lib(TABLE["gain"])
    fit = shoal.regress(x, y, TABLE["site"], names=["dose", "twice"])
    assert fit.summary().splitlines() == [
        "2 regressions by site; classical errors; 1 too_few_rows; 1 row with no key dropped",
        "",
        "site = a",
        "too_few_rows, with nobs 1",
        "",
        "site = b",
        "term       estimate  std_error        t       p",
        "intercept      -0.5     1.1619  -0.4303   0.709",
        "dose            2.2   0.424264    5.185  0.0352",
        "twice           nan        nan      nan     nan  dependent",
        "nobs 4, df_resid 2, r2 0.9308, adj_r2 0.8962, f 26.89, rss 1.8",
    ]


def test_summary_is_abridged(rng):
    fit = shoal.regress(*ref.sample(rng, (40, 30))[:2], intercept=False, cov="HC1")
    titles = [section.splitlines()[0] for section in fit.summary(3).split("\n\n")]
    assert titles == [
        "1,200 regressions; HC1 errors; uncentred r2 and f",
        "axis0 = 0, axis1 = 0",
        "axis0 = 0, axis1 = 1",
        "... 1,197 more; to_frame() has them all ...",
        "axis0 = 39, axis1 = 29",
    ]
    single = shoal.regress(TABLE["dose"], TABLE["gain"], ridge=0.5).summary()
    assert single.startswith("1 regression; ridge 0.5\n\nterm ")


def test_frame_of_groups(lib):
    groups = {"site": TABLE["site"], "t": np.full(6, 7)}
    frame = shoal.regress(lib(TABLE["dose"]), lib(TABLE["gain"]), groups).to_frame()
    assert " ".join(frame) == "site t_ term estimate std_error t p nobs r2 status"
    assert frame[["site", "t_", "term", "nobs", "status"]].to_numpy().tolist() == [
        ["a", 7, "intercept", 1, "too_few_rows"],
        ["a", 7, "x1", 1, "too_few_rows"],
        ["b", 7, "intercept", 4, "ok"],
        ["b", 7, "x1", 4, "ok"],
    ]
    expected = ref.by_statsmodels(TABLE["dose"][:4], TABLE["gain"][:4])
    for column, field in {"estimate": "coef", "std_error": "stderr", "p": "p", "r2": "r2"}.items():
        assert_allclose(frame[column][2:], expected[field])


@pytest.mark.parametrize(
    ("batch", "labels"), [((), []), ((2,), ["problem"]), ((2, 3), ["axis0", "axis1"])]
)
def test_frame_of_a_batch(rng, batch, labels):
    fit = shoal.regress(*ref.sample(rng, batch)[:2])
    frame = fit.to_frame()
    assert list(frame)[: len(labels) + 1] == [*labels, "term"]
    at = (*(frame[label] for label in labels), frame["term"].map(fit.terms.index))
    assert_array_equal(frame["estimate"], fit.coef[at])


def test_intervals_of_failed_problems_are_nan():
    limits = shoal.regress(TABLE["dose"], TABLE["gain"], TABLE["site"]).conf_int()
    assert np.isnan(limits[0]).all()
    assert_allclose(limits[1, 1], 2.2 + np.array([-1, 1]) * 4.30265273 * 0.18**0.5)


@pytest.mark.parametrize(
    ("module", "method"), [("scipy.stats", "conf_int"), ("pandas", "to_frame")]
)
def test_a_missing_library_is_named(monkeypatch, module, method):
    fit = shoal.regress([1, 2, 3], [2, 3, 7])
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=f"{method} needs {module}.*pip install"):
        getattr(fit, method)()


def test_prediction_pairs_keys_by_name_and_rows_by_index():
    table = pd.DataFrame({"g": [0, 0, 1, 1], "h": [1, 1, 0, 0], "x": [1, 2, 1, 2]})
    y = [1, 2, 10, 20]
    fit = shoal.regress(table[["x"]], y, table[["g", "h"]])
    assert_allclose(fit.predict(table, table[["h", "g"]]), y)
    with pytest.raises(ValueError, match="groups and x have different pandas indexes"):
        fit.predict(table, table[["g", "h"]][::-1])
