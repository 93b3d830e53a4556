"""Writes tables and matrices, with the shortest digits that read back as the same double."""

import io
from collections.abc import Callable, Iterator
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
_FORMULA = r"^([\s\pZ]*[=+\-@]|\t)"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def write_table(table: Array, output: Output, file: IO[bytes]) -> None:
    """Writes an Arrow table whose text columns are dictionaries."""
    if output.format == ".parquet":
        import pyarrow.parquet

        plain = [(f.name, getattr(f.type, "value_type", f.type)) for f in table.schema]
        with pyarrow.parquet.ParquetWriter(file, pa.schema(plain)) as writer:
            for batch in table.to_batches(_CELLS_AT_ONCE):
                writer.write_table(pa.table(batch).cast(writer.schema))
        return

    separator = _separator(output)
    columns = [_escaped_column(column.combine_chunks(), separator) for column in table.columns]
    step = _CELLS_AT_ONCE // len(columns)
    with _line_writer(output, file) as write:
        write(
            _joined(_escaped(pa.array(table.column_names), separator), len(columns), separator), 0
        )
        for start in range(0, len(table), step):
            cells = (_cells(column[start : start + step]) for column in columns)
            write(pc.binary_join_element_wise(*cells, separator), (start + step) / len(table))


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

    if not rows.size:
        return
    step = max(_CELLS_AT_ONCE // width, 1)
    with _line_writer(output, file) as write:
        for start in range(0, len(rows), step):
            part = rows[start : start + step].ravel()
            if np.iscomplexobj(part):
                cells = pa.array(f"({z.real}{z.imag:+}j)" for z in part.tolist())
            else:
                cells = _cells(pa.array(part))
            write(_joined(cells, width, _separator(output)), (start + step) / len(rows))


def _separator(output: Output) -> str:
    return "\t" if output.format == ".tsv" else ","


@contextmanager
def _line_writer(output: Output, file: IO[bytes]) -> Iterator[Callable[[Array, float], None]]:
    """Gives a function that takes lines, and the fraction of all lines then written."""
    with progress(f"writing {output.name}") as report:

        def write(lines: Array, done: float) -> None:
            file.write(_joined(lines, len(lines), "\n")[0].as_buffer().to_pybytes() + b"\n")
            if not file.isatty():
                report(done)

        yield write


def _joined(texts: Array, count: int, separator: str) -> Array:
    """A text for each `count` of them."""
    offsets = pa.array(np.arange(0, len(texts) + 1, count), pa.int32())
    return pc.binary_join(pa.ListArray.from_arrays(offsets, texts), separator)


def _cells(column: Array) -> Array:
    text = column.cast(pa.string())
    # The one spelling that Python, pandas and R all read.
    return pc.if_else(pc.is_nan(column), "NaN", text) if pa.types.is_floating(column.type) else text


def _escaped_column(column: Array, separator: str) -> Array:
    if not pa.types.is_dictionary(column.type):
        return column
    labels = _escaped(column.dictionary.cast(pa.string()), separator)
    return pa.DictionaryArray.from_arrays(column.indices, labels)


def _escaped(texts: Array, separator: str) -> Array:
    """Quotes the texts that need it, where Arrow's own writer would quote them all.

    An apostrophe keeps a spreadsheet from running a text as a formula.
    """
    texts = pc.replace_substring(pc.replace_substring(texts, "\r\n", "\n"), "\r", "\n")
    runs = pc.and_not(*(pc.match_substring_regex(texts, form) for form in (_FORMULA, _NUMBER)))
    texts = pc.if_else(runs, pc.binary_join_element_wise("'", texts, ""), texts)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, f'["\n{separator}]'), quoted, texts)
