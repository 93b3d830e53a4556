"""Splits delimited text into columns of cells, a block at a time, keeping each row's number.

A row's number is the one that a spreadsheet shows: titles and blank rows count, from 1.
"""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.csv

from .._types import Array
from .messages import InputError, counted, note
from .text import LONGEST_LINE, Text

BLOCK_CHARACTERS = 1 << 23
SEPARATORS = (",", ";", "\t", "|", " ")

# Put after a block. It comes back as a row of its own unless the block ends inside quotes.
_END = "\x04"


@dataclass(frozen=True)
class Layout:
    """Where the cells are in a text: `width` to a row, after `skipped` rows."""

    separator: str
    skipped: int
    width: int


@dataclass(frozen=True)
class Block:
    """Some columns of some rows."""

    columns: Sequence[Array]
    rows: Array


def split(text: str, separator: str) -> Iterator[list[str]]:
    """The rows of a short text, or of one that pads its cells, which Arrow cannot read."""
    csv.field_size_limit(4 * LONGEST_LINE)
    lines = io.StringIO(text.replace("\0", ""))
    stripped = (f"{line.strip()}\n" for line in lines) if separator == " " else lines
    return csv.reader(stripped, delimiter=separator, skipinitialspace=True)


def filled_width(cells: Sequence[str]) -> int:
    """The number of cells, not counting empty ones at the end."""
    return max((i + 1 for i, cell in enumerate(cells) if cell.strip()), default=0)


def declared_separator(head: str) -> str | None:
    """The one in Excel's `sep=;` line."""
    declared = re.match(r'"?sep=([\t -~])"?\n', head, re.IGNORECASE)
    return declared[1] if declared else None


def read_blocks(name: str, text: Text, layout: Layout, wanted: Sequence[int]) -> Iterator[Block]:
    """The wanted columns as Arrow strings. A row of the wrong width is an error, unless blank."""
    # The reader takes no more lines than the skipped rows hold.
    lines = (line.replace("\0", "") for line in iter(text.read, ""))
    above = csv.reader(lines, delimiter=layout.separator, skipinitialspace=True)
    done = sum(1 for _ in itertools.islice(above, layout.skipped))
    while piece := text.read(BLOCK_CHARACTERS):
        while True:
            table, odd_rows = _parse(piece, layout, wanted)
            count = len(table) + len(odd_rows)
            closed = bool(odd_rows) and odd_rows[-1][1].startswith(_END)
            for number, row in odd_rows:
                if number < count:
                    _require_blank(f"{name}, row {done + number}", row, layout)
            if closed:
                break
            rest = _rest_of_quoted_cell(text)
            if not rest or len(piece) > BLOCK_CHARACTERS + 2 * LONGEST_LINE:
                raise InputError(f"{name}, row {done + count}: a quote opens and never closes")
            piece += rest
        if '"' in piece and piece.count("\n") >= count:
            _note_swallowed_rows(name, piece, layout, done)
        rows = np.delete(np.arange(1, count + 1), [number - 1 for number, _ in odd_rows])
        yield Block([column.combine_chunks() for column in table.columns], done + rows)
        done += count - 1


def _parse(
    piece: str, layout: Layout, wanted: Sequence[int]
) -> tuple[Array, list[tuple[int, str]]]:
    """The rows of the right width, and the number and text of each other one."""
    separator = layout.separator
    piece += f"{separator.join([_END] * (layout.width + 1))}\n"
    if separator == " " or _pads_a_quote(piece, separator):
        rewritten = io.StringIO()
        csv.writer(rewritten, delimiter=separator).writerows(split(piece, separator))
        piece = rewritten.getvalue()

    odd_rows = []

    def set_aside(row: Array) -> str:
        odd_rows.append((row.number, row.text))
        return "skip"

    data = piece.encode()
    names = [str(column) for column in range(layout.width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        # With threads, Arrow does not number the rows.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            include_columns=[names[column] for column in wanted],
            column_types={names[column]: pa.string() for column in wanted},
            check_utf8=False,
        ),
    )
    return table, odd_rows


def _pads_a_quote(piece: str, separator: str) -> bool:
    padded = f' "(?<=[ \n{re.escape(separator)}] ")'
    return '"' in piece and re.search(padded, f"\n{piece}") is not None


def _require_blank(where: str, row: str, layout: Layout) -> None:
    cells = next(split(row, layout.separator), [])
    filled = filled_width(cells)
    is_remark = filled == 1 and cells[0].startswith(("# ", "```"))
    if not is_remark and any(cell.strip().strip("\x1a") for cell in cells):
        column = min(len(cells), layout.width) + 1
        cause = "a cell that holds the separator needs quotes"
        if len(cells) < layout.width:
            cause = "is the row cut short, or a note?"
        raise InputError(
            f"{where}, column {column}: the row has {counted(len(cells), 'cell')} separated by "
            f"{layout.separator!r}; expected {layout.width} ({cause})"
        )


def _note_swallowed_rows(name: str, piece: str, layout: Layout, done: int) -> None:
    """Two stray quotes in one column, such as ditto marks, make one cell of the rows between."""
    for number, row in enumerate(split(piece, layout.separator), done + 1):
        for column, cell in enumerate(row, 1):
            breaks = cell.count("\n")
            if breaks and cell.count(layout.separator) == breaks * (layout.width - 1):
                note(
                    f"{name}, row {number}, column {column}: a quoted cell runs over "
                    f"{breaks + 1:,} lines that look like rows; if they are, remove the quotes"
                )
                return


def _rest_of_quoted_cell(text: Text) -> str:
    """The lines up to one that may close a quote; empty if there is none within reach."""
    rest = io.StringIO()
    while rest.tell() < LONGEST_LINE and (line := text.read()):
        rest.write(line)
        if line.count('"') % 2:
            return rest.getvalue()
    return ""
