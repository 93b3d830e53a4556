"""Data for regressions, and comparisons with statsmodels."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

DATA = Path(__file__).resolve().parents[2] / ".." / "shared" / "data"
FLOATS = ("coef", "stderr", "t", "p", "r2", "adj_r2", "f", "rss")
COUNTS = ("nobs", "df_resid", "rank", "status")
ROW_EXTRAS = ("fitted", "resid", "leverage")
EXTRAS = ("cov", *ROW_EXTRAS)
# Few shapes, since each costs a GPU, and JAX, a compile.
M, P = 40, 3


def data_file(name):
    path = DATA / name
    if not path.exists():
        pytest.skip(f"../shared/data/{name} is absent")
    return path


def table(name):
    return pd.read_csv(data_file(f"csv/{name}.csv"))


def sample(rng, batch=(), rows=M, dtype="float64"):
    """x, y and weights, with an effect of each column and noise."""
    x = rng.normal(size=(*batch, rows, P))
    y = 1 + x @ [2, -1, 0.5] + rng.normal(size=(*batch, rows))
    return x.astype(dtype), y.astype(dtype), rng.uniform(0.5, 2, y.shape).astype(dtype)


def fields(fit, get=np.asarray):
    """The arrays that are there, by name, in NumPy."""
    found = {name: getattr(fit, name) for name in FLOATS + COUNTS + EXTRAS}
    return {name: get(array) for name, array in found.items() if array is not None}


def by_statsmodels(x, y, weights=None, intercept=True, cov="classical"):
    """Every field of one problem of full rank."""
    linear_model = pytest.importorskip("statsmodels.regression.linear_model")
    x, y = np.asarray(x, float).reshape(len(y), -1), np.asarray(y, float)
    weights = np.ones(len(y)) if weights is None else np.asarray(weights, float)
    design = np.column_stack([np.ones(len(y)), x]) if intercept else x
    used = ~np.isnan(design.sum(1) + y + weights) & (weights != 0)
    model = linear_model.WLS(y[used], design[used], weights[used], hasconst=intercept)
    classical = model.fit(method="qr")
    fit = classical if cov == "classical" else model.fit(method="qr", cov_type=cov, use_t=True)
    leverage = np.full(len(y), np.nan)
    leverage[used] = (np.linalg.qr(model.wexog)[0] ** 2).sum(1)
    return {
        "coef": fit.params,
        "stderr": fit.bse,
        "t": fit.tvalues,
        "p": fit.pvalues,
        "r2": fit.rsquared,
        "adj_r2": fit.rsquared_adj,
        "f": classical.fvalue,
        "rss": fit.ssr,
        "nobs": fit.nobs,
        "df_resid": fit.df_resid,
        "rank": design.shape[1],
        "status": 0,
        "cov": fit.cov_params(),
        "fitted": design @ fit.params,
        "resid": y - design @ fit.params,
        "leverage": leverage,
        "conf_int": fit.conf_int(0.1),
    }


def assert_problem(found, at, expected, rtol=1e-9, rows=None):
    """Problem `at` of `found` is `expected`. `rows` picks a group's from the fields by row."""
    for name, array in found.items():
        part = array[rows] if rows is not None and name in ROW_EXTRAS else array[at]
        # These are differences, which may be near zero.
        atol = rtol * np.nanmax(np.abs(expected[name])) if name in EXTRAS else 0
        assert_allclose(part, expected[name], rtol=rtol, atol=atol, err_msg=name)


def assert_same_fit(found, expected, rtol=1e-9):
    """Two results in NumPy agree, to the bit if `rtol` is 0."""
    assert (found.terms, found.dropped) == (expected.terms, expected.dropped)
    assert found.key_names == expected.key_names
    assert_array_equal(np.array(found.keys, object), np.array(expected.keys, object))
    for name, array in fields(found).items():
        assert_allclose(array, getattr(expected, name), rtol=rtol, err_msg=name, strict=True)
