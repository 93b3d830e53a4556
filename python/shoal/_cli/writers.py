"""Writes tables and matrices, with the shortest digits that read back as the same double."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._types import Array
from .output import Output
from .progress import progress

TABLE_FORMATS = (".csv", ".tsv", ".parquet")
MATRIX_FORMATS = (".npy", ".mtx", ".csv", ".tsv")

_CELLS_AT_ONCE = 1 << 18
_FORMULA = re.compile(r"\s*[=+\-@]|\t")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_table(table: Array, output: Output, file: IO[bytes]) -> None:
    """Writes an Arrow table whose text columns are dictionaries."""
    if output.format == ".parquet":
        import pyarrow.parquet

        plain = [(f.name, getattr(f.type, "value_type", f.type)) for f in table.schema]
        with pyarrow.parquet.ParquetWriter(file, pa.schema(plain)) as writer:
            for batch in table.to_batches(_CELLS_AT_ONCE):
                writer.write_table(pa.table(batch).cast(writer.schema))
        return

    columns = [_inert_column(column.combine_chunks()) for column in table.columns]
    step = _CELLS_AT_ONCE // len(columns)
    with _row_writer(output, file) as write:
        write([map(_inert, table.column_names)], 0)
        for start in range(0, len(table), step):
            cells = (_cells(column[start : start + step]) for column in columns)
            write(zip(*cells, strict=True), (start + step) / len(table))


def write_matrix(values: Array, output: Output, file: IO[bytes]) -> None:
    """In text a vector is a column, and the last axis of any other array runs along a row."""
    if output.format == ".npy":
        np.save(file, values, allow_pickle=False)
        return
    width = values.shape[-1] if values.ndim > 1 else 1
    rows = values.reshape(values.size // max(width, 1), width)
    rows = rows.astype(np.result_type(rows, np.float64), copy=False)
    if output.format == ".mtx":
        import scipy.io

        text = io.BytesIO()
        scipy.io.mmwrite(text, rows, symmetry="general")
        file.write(text.getbuffer())
        return

    step = max(_CELLS_AT_ONCE // max(width, 1), 1)
    with _row_writer(output, file) as write:
        for start in range(0, len(rows), step):
            part = rows[start : start + step].ravel()
            if np.iscomplexobj(part):
                cells = [f"({z.real}{z.imag:+}j)" for z in part.tolist()]
            else:
                cells = _cells(pa.array(part))
            lines = (cells[i : i + width] for i in range(0, len(cells), width))
            write(lines, (start + step) / len(rows))


@contextmanager
def _row_writer(
    output: Output, file: IO[bytes]
) -> Iterator[Callable[[Iterable[Iterable[str]], float], None]]:
    """Gives a function that takes rows of cells, and the fraction of all rows then written."""
    separator = "\t" if output.format == ".tsv" else ","
    with progress(f"writing {output.name}") as report:

        def write(rows: Iterable[Iterable[str]], done: float) -> None:
            text = io.StringIO()
            csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
            file.write(text.getvalue().encode())
            if not file.isatty():
                report(done)

        yield write


def _cells(column: Array) -> list[str]:
    text = column.cast(pa.string())
    if pa.types.is_floating(column.type):
        # The one spelling that Python, pandas and R all read.
        text = pc.if_else(pc.is_nan(column), "NaN", text)
    cells: list[str] = text.to_numpy(zero_copy_only=False).tolist()
    return cells


def _inert_column(column: Array) -> Array:
    if not pa.types.is_dictionary(column.type) or column.type.value_type != pa.string():
        return column
    labels = pa.array(map(_inert, column.dictionary.to_pylist()), pa.string())
    return pa.DictionaryArray.from_arrays(column.indices, labels)


def _inert(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if "\r" in text:  # The csv module would leave it unquoted, to end the row.
        text = re.sub("\r\n?", "\n", text)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
