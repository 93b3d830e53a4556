"""Reads cells as numbers, with correct rounding, and works out a file's decimal mark.

`12,5` and `1.234,5` show the mark. `1,234` and `1.234` do not, so they are doubtful: each is read
in the light of the cells so far, and that reading must be borne out by the end of the file.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._types import Array
from .messages import InputError, quoted

# Names the file, row and column of the cell at an index.
Locate = Callable[[int], str]

MISSING = (
    *("NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN"),
    *("NULL", "null", "None", "\\N", "."),
)

_NAME = {".": "point", ",": "comma"}
_OTHER = {".": ",", ",": "."}
_GAPS = "'\u2019\u00a0\u2009\u202f"  # Apostrophes and no-break spaces only ever part thousands.
_DOUBTFUL = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_PLAIN = {
    mark: rf"(?i)^[+-]?((\d+[{mark}]?\d*|[{mark}]\d+)(e[+-]?\d+)?|inf|infinity|nan)$"
    for mark in ".,"
}
_GROUPED = {
    mark: rf"^[+-]?[1-9]\d{{0,2}}(([{other}]\d{{3}})+|([{_GAPS}]\d{{3}})+)([{mark}]\d*)?$"
    for mark, other in _OTHER.items()
}


def first(mask: Array) -> int | None:
    """The index of the first true entry of an Arrow array."""
    index: int = pc.index(mask, True).as_py()
    return None if index < 0 else index


class NumberReader:
    """Reads the cells of one file. Call `finish` after the last."""

    def __init__(self, decimal: str | None, missing: Sequence[str], usual_point: bool) -> None:
        """`usual_point` is for files such as comma-separated ones, where 1.234 needs no proof."""
        self.mark = decimal
        self._given = decimal is not None
        self._missing = pa.array(["", *missing], pa.string())
        self._missing_values = [float(text.replace(",", ".")) for text in missing if _is_code(text)]
        self._usual_point = usual_point
        self._proof = ""
        self._has_thousands = self._given
        # The first doubtful cell that was read with each decimal mark, and as thousands.
        self._doubts: dict[str, str] = {}

    def read(self, columns: Sequence[tuple[Array, Locate]], advice: str = "") -> list[Array]:
        """Arrow strings as float64 arrays, NaN where missing. `advice` is for other text."""
        values = [self._read_plain(cells) for cells, _ in columns]
        others = [
            (i, self._tidied(cells), locate)
            for i, (cells, locate) in enumerate(columns)
            if values[i] is None
        ]
        # All the columns give their evidence before a doubtful cell is read.
        for _, cells, locate in others:
            self._learn(cells, locate, advice)
        for i, cells, locate in others:
            values[i] = self._convert(cells, locate)
        return list(map(self.without_missing, values))

    def without_missing(self, values: Array) -> Array:
        """A code such as -999 matches by value, so also as -999.0."""
        codes = [code for code in self._missing_values if not np.isnan(code)]
        return np.where(np.isin(values, codes), np.nan, values) if codes else values

    def finish(self) -> None:
        """Fails if nothing in the file bore out the reading of a doubtful cell."""
        for reading, cell in self._doubts.items():
            if reading == "thousands":
                settled = self._has_thousands
            else:
                settled = reading == (self.mark or ("." if self._usual_point else None))
            if not settled:
                raise _ambiguity(cell)

    def _read_plain(self, cells: Array) -> Array | None:
        """The short way, for cells that hold nothing but a number in the form seen so far."""
        cells = self._nulled(cells)
        if self.mark != "." and first(pc.match_substring(cells, ".")) is not None:
            return None
        try:
            return _floats(pc.replace_substring(cells, ",", ".") if self.mark == "," else cells)
        except pa.ArrowInvalid:
            return None

    def _nulled(self, cells: Array) -> Array:
        missing = pc.is_in(cells, self._missing)
        return (
            pc.if_else(missing, pa.scalar(None, cells.type), cells) if missing.true_count else cells
        )

    def _tidied(self, cells: Array) -> Array:
        trimmed = pc.utf8_trim_whitespace(cells)
        return self._nulled(pc.replace_substring(trimmed, "\u2212", "-"))

    def _learn(self, cells: Array, locate: Locate, advice: str) -> None:
        """Checks that each cell is a number, and that all agree on the mark."""

        def cell(index: int) -> str:
            return f"{locate(index)}: {quoted(cells[index].as_py())}"

        grouped = {mark: pc.match_substring_regex(cells, _GROUPED[mark]) for mark in ".,"}
        fits = {m: pc.or_(grouped[m], pc.match_substring_regex(cells, _PLAIN[m])) for m in ".,"}
        if (index := first(pc.invert(pc.or_(*fits.values())))) is not None:
            raise InputError(f"{cell(index)} is not a number{advice}")

        proofs = [(first(pc.and_not(fits[mark], fits[_OTHER[mark]])), mark) for mark in ".,"]
        for index, mark in sorted((i, mark) for i, mark in proofs if i is not None):
            if self.mark is None:
                self.mark = mark
                self._proof = f"{quoted(cells[index].as_py())} ({locate(index)}) has"
                if _OTHER[mark] in self._doubts:
                    raise _ambiguity(self._doubts[_OTHER[mark]])
            elif mark != self.mark:
                other = "--decimal asks for" if self._given else self._proof
                raise InputError(
                    f"{cell(index)} implies a decimal {_NAME[mark]}, "
                    f"but {other} a decimal {_NAME[self.mark]}"
                )
        if self.mark:
            certain = pc.and_not(grouped[self.mark], fits[_OTHER[self.mark]])
            self._has_thousands |= first(certain) is not None

    def _convert(self, cells: Array, locate: Locate) -> Array:
        doubtful = pc.match_substring_regex(cells, _DOUBTFUL)
        for sign in ".,":
            index = first(pc.and_(doubtful, pc.match_substring(cells, sign)))
            if index is not None:
                reading = sign if self.mark in (None, sign) else "thousands"
                self._doubts.setdefault(reading, f"{locate(index)}: {quoted(cells[index].as_py())}")
        thousands = _GAPS + (_OTHER[self.mark] if self.mark else "")
        cells = pc.replace_substring_regex(cells, f"[{thousands}]", "")
        return _floats(pc.replace_substring(cells, ",", "."))


def _is_code(text: str) -> bool:
    """Whether a mark of missing values is a number, with either decimal mark."""
    with_comma = re.match(_PLAIN[","], text) and not re.match(_DOUBTFUL, text)
    return bool(with_comma or re.match(_PLAIN["."], text))


def _ambiguity(cell: str) -> InputError:
    return InputError(
        f"{cell} could have a decimal mark or a thousands separator; "
        "pass --decimal point or --decimal comma"
    )


def _floats(cells: Array) -> Array:
    return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
