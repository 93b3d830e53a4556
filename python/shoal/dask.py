"""Regression on Dask arrays and data frames. It needs the extra `shoal[dask]`.

Each chunk of rows becomes a `RunningRegression`, and those are merged in a tree that depends only
on the chunks' positions. No task changes its inputs, so Dask may repeat any of them, and the
results have the same bits whichever worker ran what.
"""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from functools import partial, reduce
from typing import Any, TypeAlias

from ._constant_columns import ColumnSpread, join_spreads, warn_of_constant_column
from ._dask_chunks import map_chunks
from ._optional import require
from ._regress_options import Options, check_factor_options, check_intercept
from ._regress_result import RegressResult
from ._running_regression import RunningRegression
from ._status import warn_of_failures
from ._types import Array, ArrayLike

__all__ = ["regress"]

_dask = require("dask", "shoal.dask", "'shoal[dask]'")
_Delayed: TypeAlias = Any
_FAN_IN = 4


def regress(
    x: ArrayLike,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    intercept: bool = True,
    ridge: float = 0,
    *,
    axis: int = -1,
    min_nobs: int | None = None,
    extras: Iterable[str] = (),
    names: Iterable[str] | None = None,
) -> RegressResult:
    """`shoal.regress` on Dask collections. It computes on the current scheduler, in one pass.

    The data are either Dask arrays, chunked in any way and perhaps beside NumPy arrays, or columns
    of one Dask data frame. A group may have rows in any partitions, and nothing is shuffled. The
    only extra is `"cov"`, and errors are classical. The result is in memory.
    """
    options = check_factor_options(ridge, min_nobs, extras, names)
    start = partial(_start, check_intercept(intercept))
    chunks, axis = map_chunks(start, x, y, groups, weights, axis)
    tasks = [
        _dask.delayed(partial(_solve, options))(_merge_tree(list(rows)))
        for rows in chunks.reshape(-1, chunks.shape[-1])
    ]
    fits, spreads = zip(*_dask.compute(*tasks), strict=True)
    fit = _assemble(fits, chunks.shape[:-1])
    warn_of_constant_column(reduce(join_spreads, spreads), fit.terms)
    warn_of_failures(fit._place, fit.status)
    return replace(fit, _model=replace(fit._model, axis=axis))


def _start(
    intercept: bool, x: Array, y: Array, groups: ArrayLike | None, weights: Array | None
) -> RunningRegression:
    return RunningRegression(intercept).add(x, y, groups, weights)


def _merge_tree(level: list[_Delayed]) -> _Delayed:
    merge = _dask.delayed(_merge)
    while len(level) > 1:
        level = [merge(*level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)]
    return level[0]


def _merge(*parts: RunningRegression) -> RunningRegression:
    return reduce(RunningRegression.merge, parts, RunningRegression(parts[0]._intercept))


def _solve(options: Options, rows: RunningRegression) -> tuple[RegressResult, ColumnSpread | None]:
    return rows._solve(options)


def _assemble(fits: Sequence[RegressResult], blocks: tuple[int, ...]) -> RegressResult:
    """One result from those of the batch's blocks, which are in row-major order."""
    first = fits[0]
    if len(fits) == 1:
        return first
    place = first._place
    joined = {}
    for field in fields(first):
        if isinstance(getattr(first, field.name), type(first.coef)):
            parts = [getattr(fit, field.name) for fit in fits]
            with place.scope():
                for axis, count in reversed(list(enumerate(blocks))):
                    starts = range(0, len(parts), count)
                    parts = [place.xp.concatenate(parts[i : i + count], axis) for i in starts]
            joined[field.name] = parts[0]
    return replace(first, **joined)
