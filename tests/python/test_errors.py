"""Wrong arguments, and warnings."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.lib.stride_tricks import as_strided

import libraries
import shoal

A, B = np.eye(3), np.ones(3)
PIVOTS = np.arange(3)
MASKED = np.ma.array(B, mask=[0, 1, 0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: shoal.solve(B, B), "a has shape (3,); expected square matrices"),
        (lambda: shoal.cholesky(A[:2]), "a has shape (2, 3); expected square matrices"),
        (lambda: shoal.lu_factor(A[:2]), "a has shape (2, 3); expected square matrices"),
        (lambda: shoal.cho_solve(A[:2], B), "l has shape (2, 3)"),
        (lambda: shoal.qr(2.0), "a has shape (); expected matrices"),
        (lambda: shoal.solve(A, B[:2]), "expected b to be vectors, (..., 3)"),
        (lambda: shoal.solve(A, 1.0), "b has shape ()"),
        (lambda: shoal.solve(A, B, vector=False), "expected b to be matrices, (..., 3, k)"),
        (lambda: shoal.lstsq(A, np.ones((5, 3))), "pass vector=True"),
        (lambda: shoal.solve([A, A], [A, A, A]), "leading axes broadcast with (2,)"),
        (lambda: shoal.solve(A, B, "pos"), "assume is 'pos'"),
        (lambda: shoal.solve([[1, 2], [3]], B), "a is ragged"),
        (lambda: shoal.solve(A, MASKED), "b has masked entries"),
        (lambda: shoal.qr([B, MASKED]), "a has masked entries"),
        (lambda: shoal.lstsq(A, B, -1), "rcond is -1"),
        (lambda: shoal.lstsq(A, B, np.nan), "rcond is nan"),
        (lambda: shoal.lu_solve((A, PIVOTS[:2]), B), "pivots has shape (2,); expected (3,)"),
        (lambda: shoal.solve(as_strided(A, strides=(1 << 61, 8)), B), "fit an address space"),
    ],
)
def test_wrong_values(call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: shoal.solve(A, None), "b is a NoneType"),
        (lambda: shoal.solve(A, ["1", "2", "3"]), "b is a list that NumPy reads as str"),
        (lambda: shoal.solve(A.astype(object), B), "a holds object"),
        (lambda: shoal.solve(A, PIVOTS.astype("m8[s]")), "b holds timedelta64"),
        (lambda: shoal.solve(A, B.astype(np.longdouble)), "at most double precision"),
        (lambda: shoal.solve(scipy.sparse.eye(3), B), "expected a dense array"),
        (lambda: shoal.solve(A, pd.Series(["1", "2", "3"])), "b has a column of"),
        (lambda: shoal.solve(A, B, vector="yes"), "vector is 'yes'"),
        (lambda: shoal.solve_triangular(A, B, lower="U"), "lower is 'U'"),
        (lambda: shoal.qr(A, "complete"), "pivoting is 'complete'"),
        (lambda: shoal.lstsq(A, B, "0.1"), "rcond is '0.1'"),
        (lambda: shoal.lu_solve(A, B), "expected the pair (lu, pivots)"),
        (lambda: shoal.lu_solve((A, B), B), "pivots holds float64; expected integers"),
    ],
)
def test_wrong_types(call, message):
    with pytest.raises(TypeError, match=re.escape(message)):
        call()


@pytest.mark.parametrize(
    "labels", list(itertools.combinations(libraries.HOSTS + libraries.GPUS, 2))
)
def test_libraries_and_devices_do_not_mix(labels):
    first, second = map(libraries.load, labels)
    kind = ValueError if first.module is second.module else TypeError
    with pytest.raises(kind, match="b is a .*; expected a .*, like a"):
        shoal.solve(first(A), second(B))
    with pytest.raises(kind, match="pivots is a .*; expected a .*, like lu"):
        shoal.lu_solve((first(A), second(PIVOTS)), first(B))


@pytest.mark.parametrize(
    ("call", "status"),
    [
        (shoal.solve, "singular"),
        (shoal.solve_triangular, "singular"),
        (shoal.cho_solve, "singular"),
        (lambda a, _: shoal.cholesky(a), "not_positive_definite"),
        (lambda a, _: shoal.lu_factor(a), "singular"),
        (lambda a, b: shoal.lu_solve((a, [0, 1, 2]), b), "singular"),
    ],
)
def test_failures_in_host_data_warn(host_lib, call, status):
    expected = rf"2 of 4 problems failed .* at \[1\], is {status}"
    with pytest.warns(shoal.FailedProblemWarning, match=expected) as caught:
        call(host_lib([A, 0 * A, A, 0 * A]), host_lib(B))
    assert [warning.filename for warning in caught] == [__file__]


def test_a_single_failure_warns():
    with pytest.warns(shoal.FailedProblemWarning, match="its status is not_finite"):
        q, r = shoal.qr(A * np.nan)
    assert np.isnan(q).all() and np.isnan(r).all()


def test_rank_loss_warns_in_single_precision_only(host_lib):
    a = [A, np.ones((3, 3)), A * np.nan]
    with pytest.warns(shoal.RankWarning, match="1 of 3 problems .* float64") as caught:
        shoal.lstsq(host_lib(a, "float32"), host_lib(B, "float32"))
    assert [warning.filename for warning in caught] == [__file__]
    assert host_lib.get(shoal.lstsq(host_lib(a), host_lib(B)).rank).tolist() == [3, 1, 0]
