"""Finds a column of host data that stands in for the intercept."""

import warnings
from dataclasses import dataclass
from math import prod

import numpy as np

from ._observations import Observations
from ._status import ConstantColumnWarning
from ._types import Array

_SAMPLE = 16


@dataclass(frozen=True, slots=True, eq=False)
class ColumnSpread:
    """Two values from each column of `x`, which are equal only if all are. NaN is ignored."""

    low: Array
    high: Array
    rows: int


def spread_of(data: Observations) -> ColumnSpread | None:
    """None where there is nothing to warn of, or looking would wait for a GPU."""
    if data.model.intercept or not data.place.can_read_results():
        return None
    x = data.place.download(data.x)
    # A few rows show that most columns vary, so only the others are read to the end.
    low, high = _extremes(x[(slice(_SAMPLE),) * (x.ndim - 1)])
    for j in np.flatnonzero(~(low < high)):
        low[j : j + 1], high[j : j + 1] = _extremes(x[..., j : j + 1])
    return ColumnSpread(low, high, prod(x.shape[:-1]))


def join_spreads(first: ColumnSpread | None, second: ColumnSpread | None) -> ColumnSpread | None:
    """The spread of the rows of both."""
    if first is None or second is None:
        return first or second
    low, high = np.fmin(first.low, second.low), np.fmax(first.high, second.high)
    return ColumnSpread(low, high, first.rows + second.rows)


def warn_of_constant_column(spread: ColumnSpread | None, terms: tuple[str, ...]) -> None:
    """Warns the caller of a public function."""
    if spread is None or spread.rows < 2:
        return
    constant = np.flatnonzero((spread.low == spread.high) & (spread.low != 0))
    if constant.size:
        warnings.warn(
            f"column {terms[constant[0]]!r} of x is constant, but with intercept=False r2 and f "
            "are uncentred; for the usual ones, drop the column and pass intercept=True",
            ConstantColumnWarning,
            stacklevel=3,
        )


def _extremes(x: Array) -> tuple[Array, Array]:
    rows = tuple(range(x.ndim - 1))
    return np.fmin.reduce(x, rows, initial=np.nan), np.fmax.reduce(x, rows, initial=np.nan)
