"""Parquet files, and Arrow's own two forms: the file (Feather) and the stream."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from hcluster_cli.errors import DataError

from .. import kinds
from ..source import Source, reading
from ..stamps import require_unchanged
from ..table.chunks import Chunk, Position
from . import batches
from .batches import BatchGrid, BatchTable

_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"
_ROWS_GLANCED = 64


@dataclass(frozen=True)
class ColumnarTable(BatchTable):
    """A position's offset counts Parquet's row groups, or Arrow's stored batches."""

    rows_per_chunk: int = 1

    def chunks(self, start: Position | None = None, is_glance: bool = False) -> Iterator[Chunk]:
        first, row = start or self.start
        step = (
            min(self.rows_per_chunk, max(self.rows_per_chunk // 8, _ROWS_GLANCED))
            if is_glance
            else self.rows_per_chunk
        )
        with _opened(self.source) as (file, reader):
            for group, stored in self._stored(reader, first, step):
                can_resume = self.source.kind != kinds.ARROW_STREAM
                for batch in stored:
                    require_unchanged(file.fileno(), self.source.name, self.source.stamps)
                    batch.validate(full=True)
                    for at in range(0, len(batch), step):
                        part = batch[at : at + step]
                        yield Chunk(part, Position(group, row), can_resume)
                        row, can_resume = row + len(part), False

    def _stored(
        self, reader: Any, first: int, step: int
    ) -> Iterator[tuple[int, Iterator[pa.RecordBatch]]]:
        if self.source.kind == kinds.PARQUET:
            for group in range(first, reader.num_row_groups):
                yield group, reader.iter_batches(step, [group], use_threads=False)
        elif self.source.kind == kinds.ARROW:
            for group in range(first, reader.num_record_batches):
                yield group, iter([reader.get_batch(group)])
        else:
            yield 0, reader

    def grid(self, chunk: Chunk) -> BatchGrid:
        return BatchGrid(chunk.data, chunk.start.line + np.arange(len(chunk.data)), self.lengths)


@contextmanager
def _opened(source: Source) -> Iterator[tuple[pa.NativeFile, Any]]:
    with reading(source.name), pa.OSFile(source.path) as file:
        try:
            yield file, _reader(file, source)
        finally:  # A file that has changed is not to be called damaged.
            require_unchanged(file.fileno(), source.name, source.stamps)


def _reader(file: pa.NativeFile, source: Source) -> Any:
    if source.kind == kinds.PARQUET:
        # `pyarrow.parquet` would load the clients of three cloud stores, for 20 ms and 20 MB.
        from pyarrow._parquet import ParquetReader

        reader = ParquetReader()
        reader.open(file, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True)
        return reader
    options = pa.ipc.IpcReadOptions(use_threads=False)
    if source.kind == kinds.ARROW:
        return pa.ipc.open_file(file, options=options)
    if (
        file.read_at(len(_END_OF_STREAM), max(file.size() - len(_END_OF_STREAM), 0))
        != _END_OF_STREAM
    ):
        raise DataError(
            f"Cannot read {source.name}: it is cut short (the Arrow stream has no end)."
        )
    file.seek(0)
    return pa.ipc.open_stream(file, options=options)


def open_columnar(source: Source) -> ColumnarTable:
    """Read the schema, and how long the lists are."""
    with _opened(source) as (_, reader):
        schema = reader.schema_arrow if source.kind == kinds.PARQUET else reader.schema
        names = tuple(schema.names)
        count = reader.metadata.num_rows if source.kind == kinds.PARQUET else 0
    if not names:
        raise DataError(f"{source.name} has no columns.")
    table = ColumnarTable(
        source, names, len(names), Position(0, 1), count, schema, {}, _ROWS_GLANCED
    )
    lengths = batches.first_lengths(schema, map(table.grid, table.chunks()))
    rows = batches.CELLS_PER_CHUNK // (len(names) + sum(lengths.values())) + 1
    # Narrow tables may have long texts. In wide ones, each call on a column must pay.
    return replace(table, lengths=lengths, rows_per_chunk=max(min(rows, 1 << 16), _ROWS_GLANCED))
