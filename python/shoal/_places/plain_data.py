"""Data of no array library: nested lists, pandas objects, and whatever else NumPy can read."""

import sys

import numpy as np

from .._types import Array, ArrayLike


def to_double(name: str, value: ArrayLike, keep_integers: bool = False) -> Array:
    """A NumPy array of float64 or complex128, or of integers if they are to be kept."""
    refuse_masked(name, value)
    if is_pandas(value, "DataFrame", "Series") and not keep_integers:
        return _from_pandas(name, value)
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is ragged; expected rows of equal length") from error
    except (TypeError, RuntimeError) as error:
        raise TypeError(f"{name} cannot be read as host data: {error}") from error
    kind = array.dtype.kind
    if kind not in "biufc":
        raise TypeError(
            f"{name} is a {type(value).__name__} that NumPy reads as {array.dtype.name}; "
            "expected a dense array of numbers"
        )
    if keep_integers and kind in "iu":
        return array
    return array.astype("complex128" if kind == "c" else "float64", copy=False)


def is_pandas(value: object, *class_names: str) -> bool:
    """Whether the value is of one of those classes, without importing pandas."""
    pandas = sys.modules.get("pandas")
    return any(isinstance(value, getattr(pandas, name, ())) for name in class_names)


def has_masked_entries(value: object) -> bool:
    """Whether the value is a masked array that hides something."""
    masked = sys.modules.get("numpy.ma")
    return bool(masked and isinstance(value, masked.MaskedArray) and masked.is_masked(value))


def missing_as_nan(value: ArrayLike) -> ArrayLike:
    """The value with NaN for each masked entry, and for each None in a list."""
    if isinstance(value, list | tuple):
        return [
            item
            if isinstance(item, float | int)
            else np.nan
            if item is None
            else missing_as_nan(item)
            for item in value
        ]
    if has_masked_entries(value):
        return (
            np.where(value.mask, np.nan, value.data) if value.dtype.kind in "biufc" else value.data
        )
    return value


def refuse_masked(name: str, value: ArrayLike) -> None:
    """Raises for masked entries, which a conversion would silently uncover."""
    if "numpy.ma" not in sys.modules:
        return
    if has_masked_entries(value):
        raise ValueError(f"{name} has masked entries; expected a value in every entry")
    if isinstance(value, list | tuple):
        for item in value:
            if not isinstance(item, float | int):
                refuse_masked(name, item)


def _from_pandas(name: str, table: ArrayLike) -> Array:
    dtypes = list(table.dtypes) if table.ndim == 2 else [table.dtype]
    for dtype in dtypes:
        if dtype.kind not in "biufc":
            raise TypeError(f"{name} has a column of {dtype}; expected numbers")
    wanted = "complex128" if any(dtype.kind == "c" for dtype in dtypes) else "float64"
    return table.astype(wanted).to_numpy()
