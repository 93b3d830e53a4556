"""Reads a `groups` argument as columns that an array library can sort."""

import datetime
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from ._dtypes import INTEGERS
from ._operands import mismatch
from ._places import HOST, Place, place_of
from ._places.plain_data import has_masked_entries, is_pandas
from ._types import Array, ArrayLike

# What PyTorch, CuPy and JAX can all sort and compare.
_SORTABLE = {"bool", "uint8", "int8", "int16", "int32", "int64", "float32", "float64"}
_EXPECTED = "expected numbers, strings or dates, of one kind in each column"


class KeyColumn(NamedTuple):
    """One key a row. With `labels`, which are sorted, the values are indices into them."""

    values: Array
    missing: Array | None = None
    labels: Array | None = None


def split_columns(groups: ArrayLike) -> tuple[tuple[str, ...], list[ArrayLike]]:
    """The names of the key columns, and the columns as they were given."""
    named = _named_columns(groups)
    if not named:
        raise ValueError("groups has no columns; expected at least one column of keys")
    defaults = ["group"] if len(named) == 1 else [f"group{i + 1}" for i in range(len(named))]
    names = tuple(
        default if name is None else str(name)
        for (name, _), default in zip(named, defaults, strict=True)
    )
    return names, [column for _, column in named]


def are_reordered(names: tuple[str, ...], expected: tuple[str, ...]) -> bool:
    """Whether key columns have the expected names, but in another order."""
    return names != expected and sorted(names) == sorted(set(expected))


def read_columns(place: Place, given: list[ArrayLike], rows: int) -> tuple[Place, list[KeyColumn]]:
    """Where the keys are to be sorted, which is the data's place or the host, and the keys."""
    for column in given:
        shape = tuple(getattr(column, "shape", (len(column),) if _is_column(column) else ()))
        if shape != (rows,):
            raise ValueError(
                f"groups has a column of shape {shape}; expected ({rows},), a key for each row of x"
            )
    homes = [place_of("groups", column) or HOST for column in given]
    for home in homes:
        if home is not HOST and home is not place:
            raise mismatch("groups", home, "x", place)
    given = [c if h is HOST else h.accept("groups", c) for h, c in zip(homes, given, strict=True)]
    if HOST not in homes and all(place.dtype_of(column) in _SORTABLE for column in given):
        columns = [_library_column(place, column) for column in given]
    else:
        place = HOST
        columns = [host_column(_on_host(h, c)) for h, c in zip(homes, given, strict=True)]
    return place, columns


def host_column(column: ArrayLike) -> KeyColumn:
    """A list, a NumPy array, or a pandas or PyArrow column."""
    if hasattr(column, "factorize") and not isinstance(column.dtype, np.dtype):
        return _extension_column(column)
    if isinstance(column, list | tuple):
        return _object_column(column)
    array = np.asarray(column)
    if array.dtype.kind == "f" and hasattr(column, "to_pylist") and column.null_count:
        # PyArrow gives integers with nulls as floats, which would confuse large keys.
        return _object_column(column.to_pylist())
    if has_masked_entries(column):
        present = ~column.mask
        return _expanded(host_column(array[present]), np.where(present, present.cumsum() - 1, -1))
    kind = array.dtype.kind
    if kind in "biu":
        return KeyColumn(array)
    if kind in "fmM":
        return KeyColumn(array, np.isnan(array))
    if kind in "OSTU":
        return _object_column(array.tolist(), None if kind == "O" else array.dtype)
    raise TypeError(f"groups holds {array.dtype.name}; {_EXPECTED}")


def join_columns(first: Array, second: Array) -> Array:
    """Two NumPy arrays of keys end to end, in a dtype that changes none of them."""
    if not (first.size and second.size):
        return first if first.size else second
    kinds = {first.dtype.kind, second.dtype.kind}
    if len(kinds) == 1 or (kinds <= set("biuf") and _fits_double(first) and _fits_double(second)):
        return np.concatenate([first, second])
    if kinds & set("mM"):
        raise TypeError(f"groups mixes {first.dtype.name} with {second.dtype.name}; {_EXPECTED}")
    return np.concatenate([first.astype(object), second.astype(object)])


def _named_columns(groups: ArrayLike) -> list[tuple[object, ArrayLike]]:
    if isinstance(groups, Mapping) or is_pandas(groups, "DataFrame"):
        return list(groups.items())
    if is_pandas(groups, "MultiIndex"):
        return [(name, groups.get_level_values(i)) for i, name in enumerate(groups.names)]
    if isinstance(groups, list | tuple):
        return _listed_columns(groups)
    if not _is_column(groups):
        raise TypeError(
            f"groups is {groups!r:.40}; expected a key for each row, or several columns of keys"
        )
    if isinstance(groups, np.ndarray) and groups.dtype.names:
        return [(name, groups[name]) for name in groups.dtype.names]
    if getattr(groups, "ndim", 1) == 2:
        return [(None, groups[:, j]) for j in range(groups.shape[1])]
    return [(_name_of(groups), groups)]


def _listed_columns(items: Sequence[Any]) -> list[tuple[object, ArrayLike]]:
    if isinstance(items, list) and items and all(isinstance(item, tuple) for item in items):
        if len(set(map(len, items))) > 1:
            raise ValueError("groups has tuples of different lengths; expected one length")
        return [(None, column) for column in zip(*items, strict=True)]
    if items and all(map(_is_column, items)):
        return [(_name_of(column), column) for column in items]
    return [(None, items)]


def _is_column(value: object) -> bool:
    if isinstance(value, str | bytes | set | frozenset):
        return False
    return hasattr(value, "__len__") and getattr(value, "ndim", 1) > 0


def _name_of(column: ArrayLike) -> object:
    return column.name if is_pandas(column, "Series", "Index") else None


def _library_column(place: Place, column: Array) -> KeyColumn:
    is_float = place.dtype_of(column).startswith("float")
    return KeyColumn(column, place.xp.isnan(column) if is_float else None)


def _on_host(home: Place, column: ArrayLike) -> ArrayLike:
    if home is HOST:
        return column
    if (dtype := home.dtype_of(column)) not in _SORTABLE | INTEGERS | {"float16"}:
        raise TypeError(f"groups holds {dtype}; {_EXPECTED}")
    return home.download(column)


def _extension_column(column: ArrayLike) -> KeyColumn:
    """Categorical, nullable and Arrow columns, which pandas hashes without making objects."""
    codes, distinct = column.factorize()
    return _expanded(host_column(np.asarray(distinct)), codes)


def _expanded(distinct: KeyColumn, codes: Array) -> KeyColumn:
    """The column whose row i is row `codes[i]` of `distinct`, or is missing if that is -1."""
    missing = codes < 0
    if not distinct.values.size:
        return KeyColumn(np.zeros(codes.shape, distinct.values.dtype), missing, distinct.labels)
    if distinct.missing is not None:
        missing |= distinct.missing[codes]
    return KeyColumn(distinct.values[codes], missing, distinct.labels)


def _object_column(items: Sequence[Any], dtype: "np.dtype[Any] | None" = None) -> KeyColumn:
    """Hashes the rows, so that only the distinct keys are compared."""
    code_of: defaultdict[Any, int] = defaultdict(count().__next__)
    try:
        codes = np.fromiter(map(code_of.__getitem__, items), "int64", len(items))
        distinct = list(code_of)
        order = [i for i, key in enumerate(distinct) if type(key) is str or not _is_missing(key)]
        order.sort(key=distinct.__getitem__)
    except TypeError as error:
        kinds = sorted({type(item).__name__ for item in items if item is not None})
        raise TypeError(
            f"groups holds {' and '.join(kinds)} values, which cannot be sorted; {_EXPECTED}"
        ) from error
    ranks = np.full(len(distinct), -1)
    ranks[order] = np.arange(len(order))
    values, labels = ranks[codes], [distinct[i] for i in order]
    return KeyColumn(
        values, values < 0, _typed(labels) if dtype is None else np.array(labels, dtype)
    )


def _is_missing(key: object) -> bool:
    return key is None or key is getattr(sys.modules.get("pandas"), "NA", None) or bool(key != key)


def _typed(labels: list[Any]) -> Array:
    """Numbers and dates get NumPy's dtypes, so that keys match however they were given."""
    if not labels:
        return np.empty(0, object)
    # pandas' dates and durations hold their nanoseconds in `asm8`.
    if all(map(_is_naive_date, labels)):
        return np.array([np.datetime64(getattr(key, "asm8", key)) for key in labels])
    if all(isinstance(key, datetime.timedelta | np.timedelta64) for key in labels):
        return np.array([np.timedelta64(getattr(key, "asm8", key)) for key in labels])
    if all(isinstance(key, Real | np.bool_) for key in labels):
        numbers = np.array(labels)
        exact = [int(key) if isinstance(key, Integral) else key for key in labels]
        if numbers.tolist() == exact:
            return numbers
    return np.fromiter(labels, object, len(labels))


def _is_naive_date(key: object) -> bool:
    return isinstance(key, datetime.date | np.datetime64) and getattr(key, "tzinfo", None) is None


def _fits_double(keys: Array) -> bool:
    return keys.dtype.kind not in "iu" or max(int(keys.max()), -int(keys.min())) <= 2**53
