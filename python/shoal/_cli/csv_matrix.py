"""Reads a matrix from delimited text."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._types import Array
from .messages import InputError, note, quoted
from .numbers import Locate, NumberReader, first
from .progress import progress
from .records import Block, Layout, declared_separator, filled_width, read_blocks, split
from .source import Source
from .text import TextOptions, open_text

_HEAD_CHARACTERS = 1 << 16
# The start of a number, or what a program writes in place of one.
_LIKE_A_NUMBER = re.compile(
    r"(?i)\s*[(+\u2212-]*([.,]?\d|(nan|inf|infinity|#?n/?a|#[a-z/0]+[!?])\s*$)"
)


@dataclass(frozen=True)
class TextMatrix:
    """`continental` says that the file has semicolons or decimal commas."""

    values: Array
    continental: bool


def read_csv_matrix(source: Source, options: TextOptions, continental: bool) -> TextMatrix:
    """Skips titles, a header and row labels. `continental` is that of a file read before."""
    with open_text(source, options.encoding) as text:
        head = "".join(text.read(size) for size in (_HEAD_CHARACTERS, 0, 0))
    layout, wanted = _find_layout(source.name, head, options, continental)
    usual_point = layout.separator in ", " and not continental
    numbers = NumberReader(options.decimal, (), usual_point)
    parts = []
    with open_text(source, options.encoding) as text, progress(f"reading {source.name}") as report:
        for block in read_blocks(source.name, text, layout, range(layout.width)):
            parts.append(_read_block(source.name, block, wanted, numbers))
            report(source.fraction_read())
    numbers.finish()
    return TextMatrix(np.concatenate(parts), layout.separator == ";" or numbers.mark == ",")


def _find_layout(
    name: str, head: str, options: TextOptions, continental: bool
) -> tuple[Layout, range]:
    """The layout, and the columns that hold the matrix."""
    given = options.separator or declared_separator(head)
    separator = given or _find_separator(head, options.decimal)
    rows = list(split(head, separator))
    start = next((i for i, row in enumerate(rows) if _holds_numbers(row, separator)), None)
    if start is None:
        raise InputError(f"{name} has no row of numbers")
    body = [row for row in rows[start:] if filled_width(row)]
    top, width = body[0], len(body[0])
    where = f"{name}, row {start + 1}"

    # pandas and R leave the name of a column of row labels empty.
    above = next(filter(filled_width, reversed(rows[:start])), [])
    labelled = len(above) == width and not above[0].strip()
    labelled |= len(above) == width - 1 and _is_from_write_table(above, head, separator)
    if len(body) > 1 and not top[0].strip() and _numbers_the_columns(top[1:]):
        start, labelled = start + 1, True
    elif len(body) > 1 and _may_be_a_header(top, body[1]):
        note(f"{where} was read as data; delete it if it only numbers the columns")

    # A single column has no separator to tell its decimal commas from.
    commas_are_open = separator == "," and not (given or options.decimal)
    if commas_are_open and continental and width == 1:
        separator = ";"
    elif commas_are_open and width == 2 and _could_be_one_column(body, continental):
        raise InputError(
            f"{where}: {quoted(','.join(top))} could be one number or two; "
            "pass --decimal comma or --decimal point"
        )
    filled = max(filled_width(row) for row in (above, *body) if len(row) == width)
    return Layout(separator, start, width), range(1 if labelled else 0, filled)


def _is_from_write_table(header: list[str], head: str, separator: str) -> bool:
    """R's `write.table` gives the row labels no cell in the header. A title can be as short."""
    has_quoted_labels = re.search(rf'(?m)^"\d+"{re.escape(separator)}[^"]', head) is not None
    return bool(header) and (has_quoted_labels or all(re.fullmatch(r"V\d+", c) for c in header))


def _could_be_one_column(rows: list[list[str]], continental: bool) -> bool:
    """Pairs of whole numbers are two columns unless there is a hint, such as `1,05`."""
    hinted = continental or any(re.match(r"0\d", row[-1]) for row in rows)
    return hinted and all(re.fullmatch(r"\s*[+-]?\d+(,\d\S*)?\s*", ",".join(row)) for row in rows)


def _find_separator(head: str, decimal: str | None) -> str:
    """The first that occurs in the first row of numbers. A comma may be a decimal mark."""
    for line in head.split("\n"):
        outside_quotes = re.sub('"[^"]*"', "x", line).strip(" ")
        candidates = ";\t| " if decimal == "," and '"' not in line else ";\t|, "
        separator = next((c for c in candidates if c in outside_quotes), None)
        separator = separator or (";" if decimal == "," else ",")
        if _holds_numbers(next(split(line, separator), []), separator):
            return separator
    return ","


def _holds_numbers(row: list[str], separator: str) -> bool:
    """A row with a mistake in it must not pass for a header, so one number is enough."""
    if row and row[0].startswith(("# ", "%")):
        return False
    return any(_LIKE_A_NUMBER.match(cell) for cell in (row[:1] if separator == " " else row))


def _numbers_the_columns(cells: list[str]) -> bool:
    """Whether this is the header that pandas gives to unnamed columns."""
    return bool(cells) and cells == [str(column) for column in range(len(cells))]


def _may_be_a_header(top: list[str], below: list[str]) -> bool:
    """`0,1` is also a likely first row of whole numbers."""
    stands_out = len(top) > 2 or (len(top) == 2 and all("." in cell for cell in below))
    return stands_out and _numbers_the_columns(top)


def _read_block(name: str, block: Block, wanted: range, numbers: NumberReader) -> Array:
    # One array, a column after another, as a matrix may have thousands of columns.
    cells = pc.utf8_trim_whitespace(pa.concat_arrays(block.columns))
    filled = pc.not_equal(cells, "").to_numpy(zero_copy_only=False).reshape(len(block.columns), -1)
    kept = filled.any(axis=0)
    expected = np.zeros_like(filled)
    expected[wanted.start : wanted.stop] = kept
    wrong = (filled != expected)[wanted.start :]
    if wrong.any():
        row, column = np.argwhere(wrong.T)[0] + (0, wanted.start)
        problem = "is empty; expected a number" if column in wanted else "is empty in other rows"
        raise InputError(f"{name}, row {block.rows[row]}, column {column + 1}: the cell {problem}")

    rows = block.rows[kept]
    cells = cells.filter(pa.array(expected.ravel()))
    locate = partial(_locate, name, rows, wanted)
    if first(pc.or_(pc.ends_with(cells, "j"), pc.ends_with(cells, "j)"))) is None:
        (values,) = numbers.read([(cells, locate)])
    else:
        values = _complex_numbers(cells.to_pylist(), locate)
    return values.reshape(len(wanted), len(rows)).T


def _locate(name: str, rows: Array, columns: range, index: int) -> str:
    return f"{name}, row {rows[index % len(rows)]}, column {columns[index // len(rows)] + 1}"


def _complex_numbers(cells: list[str], locate: Locate) -> Array:
    values = np.empty(len(cells), complex)
    for index, cell in enumerate(cells):
        try:
            values[index] = complex(cell)
        except ValueError:
            raise InputError(f"{locate(index)}: {quoted(cell)} is not a number") from None
    return values
