"""Turns a table's columns into the arrays that a regression takes."""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .. import _native
from .._types import Array
from .labels import ABSENT, Labels
from .messages import InputError, counted, note, quoted
from .table import Chunk, Table

_CELLS_AT_ONCE = 1 << 22
# Fewer than for numbers: "None" and "null" make good levels.
_MISSING_LEVELS = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan")


@dataclass(frozen=True)
class Rows:
    """Rows that have a key. One with a missing value has a NaN in `y`. `keys` index `Labels`."""

    x: Array
    y: Array
    weights: Array | None
    keys: tuple[Array, ...]


def columns_named(options: argparse.Namespace) -> list[str]:
    """Every column that the command line names."""
    weights = [] if options.weights is None else [options.weights]
    return [options.y, *options.x, *options.categorical, *options.by, *weights]


class Design:
    """The model on the command line, over one table. Making it finds the levels."""

    def __init__(self, table: Table, options: argparse.Namespace) -> None:
        self._table = table
        self._intercept: bool = options.intercept
        self._weighted = options.weights is not None
        self.response: str = options.y
        self.by: list[str] = options.by
        self.keys = [Labels() for _ in self.by]

        index = {column: table.index(column) for column in columns_named(options)}
        categorical = [index[column] for column in options.categorical]
        in_x = [index[column] for column in options.x]
        self._predictors = options.x + [c for c in options.categorical if index[c] not in in_x]
        self._require_distinct([options.y, *self._predictors], "--y, --x and --categorical")
        self._require_distinct(self.by, "--by")

        missing = _MISSING_LEVELS if options.missing is None else options.missing
        self._levels = {c: Labels(missing) for c in self._predictors if index[c] in categorical}
        self._numeric = [options.y, *(c for c in self._predictors if c not in self._levels)]
        self._numeric += [options.weights] if self._weighted else []
        self._dummies = self._find_dummies()

        self.terms = ["intercept"] if self._intercept else []
        for column in self._predictors:
            if column in self._levels:
                levels = self._levels[column]
                self.terms += [f"{column}[{levels[code]}]" for code in self._dummies[column]]
            else:
                self.terms.append(column)
        self._check_terms()

    def rows(self) -> Iterator[Rows]:
        """One pass. It ends by noting what was left out."""
        total = usable = 0
        gaps: Counter[str] = Counter()
        for chunk in self._table.chunks(
            self._numeric, self._texts(), f"fitting {self._table.name}"
        ):
            keys, levels = self._encode(chunk)
            absent = self._absent(chunk, keys, levels)
            complete = ~np.any(list(absent.values()), axis=0)
            total += len(complete)
            usable += int(np.count_nonzero(complete))
            gaps.update({column: int(np.count_nonzero(mask)) for column, mask in absent.items()})
            yield from self._assemble(chunk, keys, levels, complete)

        self._require_rows(total, usable, gaps)
        if usable < total:
            where = ", ".join(f"{count:,} in {quoted(column)}" for column, count in (+gaps).items())
            note(f"left out {total - usable:,} of {counted(total, 'row')} as incomplete: {where}")
        for column, labels in (*zip(self.by, self.keys, strict=True), *self._levels.items()):
            if twins := labels.near_twins():
                both = " and ".join(map(quoted, twins))
                note(f"{self._table.name}, column {quoted(column)}: {both} were kept apart")

    def _texts(self) -> list[str]:
        return [*self.by, *self._levels]

    def _encode(self, chunk: Chunk) -> tuple[list[Array], dict[str, Array]]:
        """The codes of the keys, and of each categorical column's levels."""
        labels = (*self.keys, *self._levels.values())
        codes = [each.encode(cells) for each, cells in zip(labels, chunk.texts, strict=True)]
        return codes[: len(self.by)], dict(zip(self._levels, codes[len(self.by) :], strict=True))

    def _absent(
        self, chunk: Chunk, keys: list[Array], levels: dict[str, Array]
    ) -> dict[str, Array]:
        """Which rows lack a value in each column."""
        coded = (*zip(self.by, keys, strict=True), *levels.items())
        numbers = zip(self._numeric, chunk.numbers, strict=True)
        return {c: codes == ABSENT for c, codes in coded} | {c: np.isnan(v) for c, v in numbers}

    def _assemble(
        self, chunk: Chunk, keys: list[Array], levels: dict[str, Array], complete: Array
    ) -> Iterator[Rows]:
        """Incomplete rows go on with their keys, so that a group with no others is reported."""
        numbers = dict(zip(self._numeric, chunk.numbers, strict=True))
        y = np.where(complete, numbers[self.response], np.nan)
        keyed = np.flatnonzero(
            np.all([np.full(len(y), True), *(k != ABSENT for k in keys)], axis=0)
        )
        step = _CELLS_AT_ONCE // len(self.terms)
        for start in range(0, len(keyed), step):
            part = keyed[start : start + step]
            columns = [
                levels[c][part, None] == self._dummies[c] if c in levels else numbers[c][part, None]
                for c in self._predictors
            ]
            x = np.concatenate(columns, axis=1, dtype=np.float64)
            weights = chunk.numbers[-1][part] if self._weighted else None
            yield Rows(x, y[part], weights, tuple(codes[part] for codes in keys))

    def _find_dummies(self) -> dict[str, Array]:
        """The levels that get a term: those of the rows that will be used, less the first."""
        if not self._levels:
            return {}
        used: dict[str, set[int]] = {column: set() for column in self._levels}
        label = f"finding the levels in {self._table.name}"
        for chunk in self._table.chunks(self._numeric, self._texts(), label):
            keys, levels = self._encode(chunk)
            counts = ~np.any(list(self._absent(chunk, keys, levels).values()), axis=0)
            if self._weighted:
                counts &= chunk.numbers[-1] != 0
            for column, codes in levels.items():
                used[column].update(np.unique(codes[counts]).tolist())
                if len(used[column]) > _native.max_coefficients:
                    raise InputError(
                        f"{self._table.name}, column {quoted(column)}: there are more than "
                        f"{_native.max_coefficients} levels by row {chunk.rows[-1]}, and so too "
                        "many terms; use the column with --by, or with --x if it holds numbers"
                    )

        dummies: dict[str, Array] = {}
        for column, labels in self._levels.items():
            ordered = np.array(sorted(used[column], key=labels.ranks().__getitem__), np.int64)
            # With no intercept, the first such column stands in for it.
            dummies[column] = ordered[1:] if self._intercept or dummies else ordered
            if len(ordered) == 1 and not len(dummies[column]):
                raise InputError(
                    f"{self._table.name}, column {quoted(column)}: the only level is "
                    f"{quoted(labels[ordered[0]])}; expected at least two"
                )
        return dummies

    def _check_terms(self) -> None:
        if not self.terms:
            raise InputError(f"{self._table.name} has no row with a value in each column used")
        if len(self.terms) > _native.max_coefficients:
            raise InputError(
                f"the model has {len(self.terms):,} terms; "
                f"expected at most {_native.max_coefficients}"
            )
        if self.terms.count("intercept") > 1:
            raise InputError("--x names a column 'intercept'; leave it out, or pass --no-intercept")

    def _require_distinct(self, columns: list[str], options: str) -> None:
        indices = [self._table.index(column) for column in columns]
        for place, column in enumerate(columns):
            if indices[place] in indices[:place]:
                raise InputError(f"the column {quoted(column)} is named twice in {options}")

    def _require_rows(self, total: int, usable: int, gaps: Counter[str]) -> None:
        name = self._table.name
        if not total:
            raise InputError(f"{name} has a header but no rows")
        for column, count in gaps.items():
            if count == total:
                raise InputError(f"{name}, column {quoted(column)}: every cell is empty or missing")
        if not usable:
            raise InputError(f"{name} has no row with a value in each column used")
