"""Dtypes, and data that needs converting."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import reference as ref
import shoal
from reference import COUNT, K, N

A = np.array([[2.0, 1], [0, 4]])
B = np.array([4.0, 8])
X = [1, 2]


@pytest.mark.parametrize(
    ("a_type", "b_type", "expected"),
    [
        ("float32", "float64", "float64"),
        ("float32", "complex64", "complex64"),
        ("complex64", "float64", "complex128"),
        ("complex128", "float32", "complex128"),
        ("int32", "int64", "float64"),
        ("bool", "uint8", "float64"),
        ("float32", "int8", "float64"),
        ("float16", "float16", "float32"),
        ("float64", "float16", "float64"),
    ],
)
def test_promotion(lib, rng, a_type, b_type, expected):
    a = np.tile([[0, 1, 1], [1, 0, 1], [1, 1, 0]], (COUNT, 1, 1))
    b = rng.integers(1, 100, (COUNT, N, K))
    x = lib.get(shoal.solve(lib(a, a_type), lib(b, b_type)))
    assert x.dtype == expected
    ref.assert_solves(a, x, b)


def test_lists_become_double_precision():
    x = shoal.solve([[2, 1], [False, 4]], (4, 8))
    assert type(x) is np.ndarray and x.dtype == np.float64
    assert_allclose(x, X)
    assert_allclose(shoal.solve(A, [4j, 8j]), [1j, 2j])
    assert shoal.cholesky(list(np.eye(2, dtype="float32"))).dtype == np.float64
    assert_allclose(shoal.lu_solve((A.tolist(), [0, 1]), B), X)


def test_lists_join_host_arrays_and_are_not_uploaded(lib):
    if lib.on_gpu:
        with pytest.raises(TypeError, match="b is a list in host memory"):
            shoal.solve(lib(A), [4, 8])
    else:
        assert_allclose(lib.get(shoal.solve(lib(A), [4, 8])), X)


@pytest.mark.parametrize("column_type", ["float32", "int64", "Int64", "Float64"])
def test_pandas_objects_become_float64(column_type):
    x = shoal.solve(pd.DataFrame(A).astype(column_type), pd.Series(B).astype(column_type))
    assert type(x) is np.ndarray and x.dtype == np.float64
    assert_allclose(x, X)


def test_missing_pandas_values_are_nan():
    _, status = shoal.solve(A, pd.Series([4, None], dtype="Int64"), return_status=True)
    assert status == shoal.Status.not_finite


def read_only(a):
    a = a.copy()
    a.flags.writeable = False
    return a


def field_after(padding):
    def view(a):
        records = np.zeros(a.shape, [("padding", padding), ("value", a.dtype)])
        records["value"] = a
        return records["value"]

    return view


def unaligned(a):
    return np.frombuffer(b"\0" + a.tobytes(), a.dtype, offset=1).reshape(a.shape)


@pytest.mark.parametrize(
    "form",
    [
        read_only,
        unaligned,
        field_after("u1"),
        field_after("f8"),
        np.ma.array,
        lambda a: a.astype(a.dtype.newbyteorder()),
        lambda a: read_only(a[::-1, ::-1])[::-1, ::-1],
        lambda a: np.broadcast_to(a, (4, *a.shape)),
    ],
)
def test_unusual_numpy_arrays(form, dtype, rng):
    a, b = ref.normal(rng, (N, N), dtype), ref.normal(rng, (N, K), dtype)
    x = shoal.solve(form(a), form(b))
    assert type(x) is np.ndarray and x.dtype == dtype
    ref.assert_solves(np.asarray(form(a)), x, b)


def test_memory_mapped_file(tmp_path):
    np.save(tmp_path / "a.npy", A)
    assert_allclose(shoal.solve(np.load(tmp_path / "a.npy", mmap_mode="r"), B), X)
