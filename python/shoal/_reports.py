"""A regression's results as text and as a data frame."""

from __future__ import annotations

from math import prod
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from ._grouping import Keys
from ._optional import require
from ._status import Status
from ._types import Array, DataFrame

if TYPE_CHECKING:
    from ._regress_result import RegressResult

_TERM_FIELDS = {"estimate": "coef", "std_error": "stderr", "t": "t", "p": "p"}
_DIGITS = {"estimate": 6, "std_error": 6, "t": 4, "p": 3}


def frame(fit: RegressResult) -> DataFrame:
    """`RegressResult.to_frame`."""
    pandas = require("pandas", "to_frame", "pandas")
    download, n = fit._place.download, len(fit.terms)
    statuses = download(fit.status).ravel()
    status_names = np.array([status.name for status in Status], object)
    results = {
        "term": np.tile(np.array(fit.terms, object), statuses.size),
        **{name: download(getattr(fit, field)).ravel() for name, field in _TERM_FIELDS.items()},
        "nobs": download(fit.nobs).repeat(n),
        "r2": download(fit.r2).repeat(n),
        "status": status_names[statuses.repeat(n)],
    }
    labels: dict[str, Array] = {}
    for name, column in zip(*_problem_labels(fit), strict=True):
        while name in results or name in labels:
            name += "_"
        labels[name] = column.repeat(n)
    return pandas.DataFrame(labels | results)


def summary(fit: RegressResult, max_problems: object) -> str:
    """`RegressResult.summary`."""
    if not isinstance(max_problems, Integral):
        raise TypeError(f"max_problems is {max_problems!r}; expected an integer")
    if (limit := int(max_problems)) < 0:
        raise ValueError(f"max_problems is {limit}; expected at least 0")
    count = prod(fit.status.shape)
    names, labels = _problem_labels(fit)

    def section(i: int) -> str:
        title = ", ".join(f"{name} = {keys[i]}" for name, keys in zip(names, labels, strict=True))
        return "\n".join([title] * bool(title) + _problem_lines(fit, i))

    if count <= limit:
        sections = [section(i) for i in range(count)]
    else:
        sections = [
            *map(section, range(limit - limit // 2)),
            f"... {count - limit:,} more; to_frame() has them all ...",
            *map(section, range(count - limit // 2, count)),
        ]
    return "\n\n".join([_heading(fit), *sections])


def _problem_labels(fit: RegressResult) -> tuple[tuple[str, ...], Keys]:
    """The names and values of the columns that tell the problems apart."""
    if fit.key_names:
        return fit.key_names, fit._host_keys()
    batch = tuple(fit.status.shape)
    names = ("problem",) if len(batch) == 1 else tuple(f"axis{i}" for i in range(len(batch)))
    return names, tuple(indices.ravel() for indices in np.indices(batch))


def _heading(fit: RegressResult) -> str:
    statuses = fit._place.download(fit.status).ravel()
    parts = [f"{statuses.size:,} regression{'s' * (statuses.size != 1)}"]
    if fit.key_names:
        parts[0] += f" by {', '.join(fit.key_names)}"
    ridge = fit._options.ridge
    parts.append(f"ridge {ridge:g}" if ridge else f"{fit._options.cov} errors")
    if not fit._model.intercept:
        parts.append("uncentred r2 and f")
    for code, count in enumerate(np.bincount(statuses)):
        if code and count:
            parts.append(f"{count:,} {Status(code).name}")
    if fit.dropped:
        parts.append(f"{fit.dropped:,} row{'s' * (fit.dropped != 1)} with no key dropped")
    return "; ".join(parts)


def _problem_lines(fit: RegressResult, i: int) -> list[str]:
    at = tuple(map(int, np.unravel_index(i, tuple(fit.status.shape))))

    def read(field: str) -> Array:
        return fit._place.download(getattr(fit, field)[at]).tolist()

    if status := read("status"):
        return [f"{Status(status).name}, with nobs {read('nobs'):,}"]
    counts = [f"{field} {read(field):,}" for field in ("nobs", "df_resid")]
    measures = [f"{field} {read(field):.4g}" for field in ("r2", "adj_r2", "f", "rss")]
    columns = [_aligned(["term", *fit.terms], "<")]
    for name, field in _TERM_FIELDS.items():
        columns.append(_aligned([name, *(f"{v:.{_DIGITS[name]}g}" for v in read(field))], ">"))
    columns.append(["", *("dependent" if np.isnan(value) else "" for value in read("coef"))])
    table = ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
    return [*table, ", ".join(counts + measures)]


def _aligned(cells: list[str], side: str) -> list[str]:
    width = max(map(len, cells))
    return [f"{cell:{side}{width}}" for cell in cells]
