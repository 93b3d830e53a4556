"""A table in a Parquet file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from .._types import Array
from .column_names import find_column
from .messages import InputError, quoted
from .numbers import MISSING, NumberReader
from .progress import progress
from .source import Source
from .table import Chunk, Table
from .text import TextOptions

CELLS_AT_ONCE = 1 << 21


class ParquetTable(Table):
    """Rows count from 1. Numbers that are stored as text are read as those of a CSV file."""

    def __init__(self, source: Source, options: TextOptions) -> None:
        self.name = source.name
        self._options = options
        if source.gzipped:
            raise InputError(f"{self.name} is a gzipped Parquet file; unpack it first")
        with self._reading():
            # With no read-ahead, memory does not grow with the size of a row group.
            self._file = pyarrow.parquet.ParquetFile(
                source.rewound(), pre_buffer=False, buffer_size=1 << 20
            )
            self._schema = self._file.schema_arrow

    def index(self, column: str) -> int:
        return find_column(self.name, self._schema.names, column)

    def chunks(self, numbers: Sequence[str], texts: Sequence[str], label: str) -> Iterator[Chunk]:
        options = self._options
        missing = MISSING if options.missing is None else options.missing
        reader = NumberReader(options.decimal, missing, usual_point=True)
        stored = {column: self._schema.names[self.index(column)] for column in (*numbers, *texts)}
        wanted = list(set(stored.values()))
        done = 0
        with self._reading(), progress(label) as report:
            size = max(CELLS_AT_ONCE // len(wanted), 1)
            for batch in self._file.iter_batches(size, columns=wanted, use_threads=False):
                rows = np.arange(done + 1, done + 1 + len(batch))
                yield Chunk(
                    [self._numbers(batch, stored[column], rows, reader) for column in numbers],
                    [self._texts(batch, stored[column]) for column in texts],
                    rows,
                )
                done += len(batch)
                report(done / max(self._file.metadata.num_rows, 1))
        reader.finish()

    def typed(self, column: str, keys: Array) -> Array:
        kind = self._schema.field(self.index(column)).type
        if pa.types.is_primitive(kind):
            with suppress(pa.ArrowNotImplementedError):
                return keys.cast(kind)
        return keys

    def _numbers(self, batch: Array, column: str, rows: Array, reader: NumberReader) -> Array:
        cells = batch[column]
        kind = cells.type
        if pa.types.is_decimal(kind):
            cells = cells.cast(pa.string())  # Arrow's direct cast does not round correctly.
        elif pa.types.is_temporal(kind):
            raise InputError(f"{self.name}, column {quoted(column)} holds {kind}; expected numbers")
        elif not pa.types.is_primitive(kind):
            locate = partial(self._locate, rows, column)
            advice = "; see --missing and --categorical"
            return reader.read([(self._texts(batch, column), locate)], advice)[0]
        values = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        return reader.without_missing(values)

    def _texts(self, batch: Array, column: str) -> Array:
        cells = batch[column]
        if pa.types.is_floating(cells.type):
            texts = pc.if_else(pc.is_nan(cells), "", cells.cast(pa.string()))
            cells = pc.if_else(pc.equal(texts, "-0"), "0", texts)
        try:
            return cells.cast(pa.string()).fill_null("")
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
            where = f"{self.name}, column {quoted(column)}"
            raise InputError(f"{where} holds {cells.type}; expected numbers or text") from None

    def _locate(self, rows: Array, column: str, index: int) -> str:
        return f"{self.name}, row {rows[index]}, column {quoted(column)}"

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{self.name} is not a valid Parquet file: {error}") from None
