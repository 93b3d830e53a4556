"""Wrong arguments of regressions."""

import re

import numpy as np
import pandas as pd
import pytest

import libraries
from shoal import RunningRegression, regress

X, Y, KEYS = np.arange(12.0).reshape(6, 2) ** 2, np.arange(6.0), np.arange(6) // 3
FRAME = pd.DataFrame(X, columns=["a", "b"])


def running(*data):
    return RunningRegression().add(*data)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: regress(1.0, Y), "x has shape (); expected (..., m, p)"),
        (lambda: regress(X, 1.0), "y has shape (); expected (..., m)"),
        (lambda: regress(X, Y[:5]), "y has shape (5,) and x has 6 rows; expected 6 entries"),
        (lambda: regress(X, Y[:, None]), "pass axis=0"),
        (lambda: regress(X, [Y, Y], axis=0), "expected 6 entries along axis 0 of y"),
        (lambda: regress(X, Y, axis=1), "axis is 1; expected an axis of y, whose shape is (6,)"),
        (lambda: regress([X, X], [Y] * 3), "y holds a batch of shape (3,); expected it to"),
        (lambda: regress(X, [Y] * 3, weights=[Y, Y]), "weights holds a batch of shape (2,)"),
        (lambda: regress(X, Y, weights=2.0), "weights has shape () and x has 6 rows"),
        (lambda: regress(X, X[..., None], weights=X, axis=0), "or as many axes as y has"),
        (lambda: regress(np.ones((6, 512)), Y), "513 coefficients; expected 1 to 512"),
        (lambda: regress(X[:, :0], Y, intercept=False), "0 coefficients; expected 1 to 512"),
        (lambda: regress(FRAME, pd.Series(Y)[::-1]), "y and x have different pandas indexes"),
        (lambda: regress(FRAME, FRAME[::-1], axis=0), "y and x have different pandas indexes"),
        (lambda: regress(FRAME, Y, pd.Series(KEYS)[::-1]), "groups and x have different"),
        (lambda: regress(X, Y, KEYS[:5]), "groups has a column of shape (5,); expected (6,)"),
        (lambda: regress(X, Y, KEYS.reshape(6, 1, 1)), "groups has a column of shape (6, 1, 1)"),
        (lambda: regress(X, Y, {"site": 3}), "groups has a column of shape ()"),
        (lambda: regress(X, Y, {}), "groups has no columns"),
        (lambda: regress(X, Y, [(1, 2)] * 5 + [(1,)]), "groups has tuples of different lengths"),
        (lambda: regress(X, [Y, Y], KEYS), "groups is given with a batch of shape (2,)"),
        (lambda: regress(X, Y, ridge=-1), "ridge is -1; expected a finite number"),
        (lambda: regress(X, Y, ridge=np.nan), "ridge is nan"),
        (lambda: regress(X, Y, ridge=np.inf), "ridge is inf"),
        (lambda: regress(X, Y, min_nobs=-1), "min_nobs is -1"),
        (lambda: regress(X, Y, cov="HC3"), "cov is 'HC3'; expected 'classical' or 'HC1'"),
        (lambda: regress(X, Y, extras=["hat"]), "extras holds 'hat'; expected any of"),
        (lambda: regress(X, Y, names=["a"]), "names has 1 entries; expected 2"),
        (lambda: regress(X, Y).predict(Y), "x has shape (6,); expected (..., m, 2)"),
        (lambda: regress(X, [Y, Y]).predict([X] * 3), "leading axes that broadcast with (2,)"),
        (lambda: regress(X, Y).predict(X, KEYS), "groups is given; expected None"),
        (lambda: regress(X, Y, KEYS).predict(X), "groups is None; expected a key for each row"),
        (lambda: regress(X, Y, KEYS).predict([X], KEYS), "expected (m, 2)"),
        (lambda: regress(X, Y, KEYS).predict(X, (KEYS, KEYS)), "groups has 2 columns; expected 1"),
        (lambda: regress(X, Y).conf_int(95), "level is 95; expected a number between 0 and 1"),
        (lambda: regress(X, Y).summary(-1), "max_problems is -1"),
        (lambda: RunningRegression().solve(), "no rows have been added"),
        (lambda: running(X, Y).solve(extras="resid"), "'resid', which needs the rows"),
        (lambda: running(X, Y).add(Y, Y), "the new data has 1 columns; expected 2"),
        (lambda: running(X, Y).add(X, Y, KEYS), "has 1 key columns; expected 0"),
        (lambda: running(X, Y).add(X, [Y, Y]), "a batch of shape (2,); expected ()"),
        (lambda: running(FRAME, Y).add(FRAME[["b", "a"]], Y), "('b', 'a'); expected ('a', 'b')"),
        (lambda: running(X, Y).merge(running(Y, Y)), "other has 1 columns; expected 2"),
        (lambda: running(X, Y).merge(RunningRegression(False)), "other has intercept=False"),
    ],
)
def test_wrong_values(call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: regress(X, Y * 1j), "y holds complex128; expected real numbers"),
        (lambda: regress(FRAME.assign(c="text"), Y), "x has a column of"),
        (lambda: regress(X, None), "y is a NoneType"),
        (lambda: regress(X, Y, "site"), "groups is 'site'; expected a key for each row"),
        (lambda: regress(X, Y, 3), "groups is 3"),
        (lambda: regress(X, Y, [1, "1"] * 3), "groups holds int and str values"),
        (lambda: regress(X, Y, KEYS * 1j), "groups holds complex128"),
        (lambda: regress(X, Y, intercept="no"), "intercept is 'no'"),
        (lambda: regress(X, Y, ridge="1"), "ridge is '1'"),
        (lambda: regress(X, Y, axis=0.0), "axis is 0.0"),
        (lambda: regress(X, Y, min_nobs=2.5), "min_nobs is 2.5"),
        (lambda: regress(X, Y, extras=True), "extras is True"),
        (lambda: regress(X, Y, KEYS).predict(X, ["a"] * 6), "groups holds int and str values"),
        (lambda: regress(X, Y).conf_int("95%"), "level is '95%'"),
        (lambda: RunningRegression(X), "intercept is array"),
        (lambda: running(X, Y).merge(regress(X, Y)), "other is a RegressResult"),
    ],
)
def test_wrong_types(call, message):
    with pytest.raises(TypeError, match=re.escape(message)):
        call()


def test_libraries_do_not_mix():
    lib = libraries.load("torch-cpu")
    for call, message in [
        (lambda: regress(X, Y, lib(KEYS)), "groups is a PyTorch tensor on cpu; expected a NumPy"),
        (lambda: regress(X, Y).predict(lib(X)), "expected a NumPy array, like the fit"),
        (lambda: running(X, Y).add(lib(X), lib(Y)), "expected a NumPy array, like the rows so far"),
    ]:
        with pytest.raises(TypeError, match=message):
            call()


def test_gradients_are_refused(torch_lib):
    x, y = torch_lib(X).requires_grad_(), torch_lib(Y)
    with pytest.raises(ValueError, match="x needs gradients"):
        regress(x, y)
    with torch_lib.module.no_grad():
        assert regress(x, y, intercept=False).nobs == 6
