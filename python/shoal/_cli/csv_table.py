"""A table in delimited text."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from .._types import Array
from .column_names import find_column, loose
from .messages import InputError, note, quoted
from .numbers import MISSING, NumberReader
from .progress import progress
from .records import (
    SEPARATORS,
    Block,
    Layout,
    declared_separator,
    filled_width,
    read_blocks,
    split,
)
from .source import Source
from .table import Chunk, Table
from .text import TextOptions, open_text

_HEAD_CHARACTERS = 1 << 18
_HEAD_ROWS = 1000
_TOTAL = re.compile(r"(?i)\s*((grand )?totals?|sum|average|mean)\W*")
_ADVICE = "; correct it, or see --missing and --categorical"


class CsvTable(Table):
    """The header is the row near the top that has the most of the names wanted."""

    def __init__(self, source: Source, options: TextOptions, wanted: Sequence[str]) -> None:
        self.name = source.name
        self._source = source
        self._options = options
        with open_text(source, options.encoding) as text:
            head = "".join(text.read(size) for size in (_HEAD_CHARACTERS, 0))
        if not head.strip():
            raise InputError(f"{self.name} is empty")
        given = options.separator or declared_separator(head)
        self._header, self._layout = _find_header(head, [given] if given else SEPARATORS, wanted)

    def index(self, column: str) -> int:
        return find_column(f"{self.name}, row {self._layout.skipped}", self._header, column)

    def chunks(self, numbers: Sequence[str], texts: Sequence[str], label: str) -> Iterator[Chunk]:
        options, layout = self._options, self._layout
        missing = MISSING if options.missing is None else options.missing
        reader = NumberReader(options.decimal, missing, usual_point=layout.separator in ", ")
        position = {column: self.index(column) for column in (*numbers, *texts)}
        unnamed = range(len(self._header), layout.width)
        wanted = sorted({0, *position.values(), *unnamed})
        last_rows: list[tuple[int, str]] = []
        with open_text(self._source, options.encoding) as text, progress(label) as report:
            for block in map(_without_blank_rows, read_blocks(self.name, text, layout, wanted)):
                cells = dict(zip(wanted, block.columns, strict=True))
                for index in unnamed:
                    self._require_empty(cells[index], block.rows, index)
                located = [
                    (cells[position[column]], partial(self._locate, block.rows, position[column]))
                    for column in numbers
                ]
                values = reader.read(located, _ADVICE)
                yield Chunk(values, [cells[position[column]] for column in texts], block.rows)
                last_rows += zip(block.rows[-2:], cells[0][-2:].to_pylist(), strict=True)
                del last_rows[:-2]
                report(self._source.fraction_read())
        reader.finish()
        if [bool(_TOTAL.fullmatch(cell)) for _, cell in last_rows] == [False, True]:
            row, cell = last_rows[-1]
            note(f"{self.name}, row {row}: {quoted(cell)} was read as data; delete it if it is not")

    def _locate(self, rows: Array, column: int, index: int) -> str:
        return f"{self.name}, row {rows[index]}, column {quoted(self._header[column].strip())}"

    def _require_empty(self, cells: Array, rows: Array, column: int) -> None:
        """A cell beyond the header means that the row's cells have shifted."""
        filled = rows[_is_filled(cells)]
        if len(filled):
            raise InputError(
                f"{self.name}, row {filled[0]}, column {column + 1}: the row has more cells than "
                "the header has names (a cell that holds the separator needs quotes)"
            )


def _find_header(
    head: str, separators: Sequence[str], wanted: Sequence[str]
) -> tuple[list[str], Layout]:
    """Of rows that tie, it takes one as wide as most rows, which a title is not; then the first."""
    names = set(map(loose, wanted))
    candidates = []
    for separator in separators:
        rows = list(itertools.islice(split(head, separator), _HEAD_ROWS))
        widths = Counter(len(row) for row in rows if filled_width(row)).most_common(1)
        usual = widths[0][0] if widths else 0
        scores = [
            (len(names.intersection(map(loose, row))), filled_width(row) == usual > 1)
            for row in rows[: _HEAD_ROWS * 16 // max(usual, 16) + 1]
        ]
        if not any(found for found, _ in scores) and separator == " ":
            scores = [(0, False)]
        best = scores.index(max(scores))
        candidates.append((scores[best], separator, rows, best))
        if scores[best] == (len(names), True):
            break

    # Spaces part the words of a title too, so they must do better than any other separator.
    _, separator, rows, best = max(candidates, key=lambda c: (c[0][0] - (c[1] == " ") / 2, c[0][1]))
    header = rows[best]
    below = next((row for row in rows[best + 1 :] if filled_width(row) > 1), header)
    # Some programs end the rows with a separator but not the header, or the other way round.
    fits = max(filled_width(header), filled_width(below)) <= min(len(header), len(below))
    width = len(below) if fits else len(header)
    return header[:width], Layout(separator, best + 1, width)


def _is_filled(cells: Array) -> Array:
    return pc.not_equal(pc.utf8_trim_whitespace(cells), "").to_numpy(zero_copy_only=False)


def _without_blank_rows(block: Block) -> Block:
    filled = _is_filled(block.columns[0])
    for cells in block.columns[1:]:
        if filled.all():
            break
        filled |= _is_filled(cells)
    if filled.all():
        return block
    return Block([cells.filter(pa.array(filled)) for cells in block.columns], block.rows[filled])
