"""Lines up the chunks of a regression's Dask collections."""

import sys
from collections.abc import Callable, Mapping
from functools import partial
from math import isnan
from operator import methodcaller
from typing import Any, TypeAlias

import numpy as np

from ._key_columns import split_columns
from ._observations import design, observation_axis
from ._optional import require
from ._types import Array, ArrayLike

# Takes one chunk's x, y, groups and weights.
_Task: TypeAlias = Callable[[Array, Array, Any, Any], object]
_Named: TypeAlias = list[tuple[str, ArrayLike]]


def map_chunks(
    task: _Task,
    x: ArrayLike,
    y: ArrayLike,
    groups: ArrayLike | None,
    weights: ArrayLike | None,
    axis: int,
) -> tuple[Array, int]:
    """The task on each chunk, as delayed values, and y's observation axis from the end.

    The delayed values have an axis for each of the batch's, and a last one along the rows.
    """
    key_names, key_columns = _split_keys(groups)
    named = [("x", x), ("y", y), *(("groups", column) for column in key_columns)]
    if weights is not None:
        named.append(("weights", weights))
    on_chunks = partial(_call, task, key_names)
    if any(_is_frame(value) for _, value in named):
        return _map_partitions(on_chunks, named), observation_axis(axis, (0,))
    if not any(_is_dask(value, "dask.array", "Array") for _, value in named):
        raise TypeError(
            f"x is a {type(x).__name__} and y is a {type(y).__name__}; expected Dask arrays or "
            "data frames, or a call of shoal.regress"
        )
    return _map_blocks(on_chunks, named, axis)


def _call(task: _Task, key_names: tuple[str, ...], x: Array, y: Array, *others: Array) -> object:
    keys, weights = others[: len(key_names)], others[len(key_names) :]
    groups = dict(zip(key_names, keys, strict=True)) or None
    return task(x, y, groups, weights[0] if weights else None)


def _split_keys(groups: ArrayLike | None) -> tuple[tuple[str, ...], list[ArrayLike]]:
    if groups is None:
        return (), []
    if _is_dask(groups, "dask.dataframe", "DataFrame"):
        groups = [groups[name] for name in groups.columns]
    elif _is_frame(groups):
        groups = [groups]
    names, columns = split_columns(groups)
    if not isinstance(groups, Mapping):
        names = tuple(
            str(column.name) if _is_named_series(column) else name
            for name, column in zip(names, columns, strict=True)
        )
    if len(set(names)) < len(names):
        raise ValueError(f"groups has the columns {list(names)}; expected different names")
    return names, columns


def _is_dask(value: object, module: str, class_name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def _is_frame(value: object) -> bool:
    return any(_is_dask(value, "dask.dataframe", name) for name in ("DataFrame", "Series"))


def _is_named_series(value: ArrayLike) -> bool:
    return _is_dask(value, "dask.dataframe", "Series") and value.name is not None


def _map_partitions(task: Callable[..., object], named: _Named) -> Array:
    for name, value in named:
        if not _is_frame(value):
            raise TypeError(
                f"{name} is a {type(value).__name__}; expected columns of a Dask data frame, like "
                "the other arguments"
            )
        if name != "x" and value.ndim != 1:
            raise ValueError(f"{name} is a data frame; expected one column, as a series")
        if value.npartitions != named[0][1].npartitions:
            raise ValueError(
                f"{name} has {value.npartitions} partitions; expected {named[0][1].npartitions}, "
                "like x"
            )
    # As one expression the columns are read together, and Dask's optimiser keeps them in step.
    x, *others = (value for _, value in named)
    boxes = x.map_partitions(
        partial(_boxed, task), *others, meta=(None, object), enforce_metadata=False
    )
    unbox = require("dask", "shoal.dask", "'shoal[dask]'").delayed(methodcaller("item"))
    return np.fromiter(map(unbox, boxes.to_delayed()), object)


def _boxed(task: Callable[..., object], *partitions: ArrayLike) -> ArrayLike:
    """A partition of a data frame has to be a pandas object."""
    return require("pandas", "shoal.dask", "'shoal[dask]'").Series(
        [task(*partitions)], dtype=object
    )


def _map_blocks(task: Callable[..., object], named: _Named, axis: int) -> tuple[Array, int]:
    da = require("dask.array", "shoal.dask", "'shoal[dask]'")
    for name, value in named:
        if not isinstance(value, da.Array | np.ndarray):
            raise TypeError(f"{name} is a {type(value).__name__}; expected a Dask or NumPy array")
    x, y, *others = (v if isinstance(v, da.Array) else da.from_array(v, -1) for _, v in named)
    x = design(x).rechunk({-1: -1})
    axis = observation_axis(axis, y.shape)
    rows = x.shape[-2]
    # Axes are numbered from the rows, 0, leftwards; -1 is the columns of x.
    arguments = [x, range(x.ndim - 2, -2, -1)]
    batch = x.shape[:-2]
    for (name, _), array in zip(named[1:], (y, *others), strict=True):
        shape = array.shape
        if array.ndim > 1 and axis != -1:
            if array.ndim != y.ndim:
                raise ValueError(f"{name} has shape {shape}; expected 1 axis, or as many as y has")
            array = da.moveaxis(array, axis, -1)
        if not shape or not (array.shape[-1] == rows or isnan(array.shape[-1]) or isnan(rows)):
            raise ValueError(f"{name} has shape {shape}; expected {rows} rows, like x")
        try:
            batch = da.core.broadcast_shapes(batch, array.shape[:-1])
        except ValueError:
            raise ValueError(
                f"{name} has shape {shape}; expected a batch that broadcasts with {batch}"
            ) from None
        arguments += [array, range(array.ndim - 1, -1, -1)]
    if batch and any(name == "groups" for name, _ in named):
        raise ValueError(
            f"groups is given with a batch of shape {batch}; expected x to be (m, p), and y and "
            "weights to be (m,)"
        )
    arguments[1::2] = map(tuple, arguments[1::2])
    axes = tuple(range(len(batch), -1, -1))
    meta = np.empty((0,) * len(axes), object)
    blocks = da.blockwise(task, axes, *arguments, concatenate=True, meta=meta, token="regress")
    return blocks.to_delayed(), axis
