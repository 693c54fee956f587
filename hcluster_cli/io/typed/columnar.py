"""Parquet files, and Arrow's own two forms: the file (Feather) and the stream."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from hcluster_cli.errors import DataError
from hcluster_cli.runtime.work import current_work

from .. import arrow, kinds
from ..source import Source, reading
from ..stamps import require_unchanged
from ..table.chunks import Chunk, Position
from . import batches
from .batches import BatchGrid, BatchTable
from .frames import FrameNotes, frame_notes

_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"
# In a chunk of fewer rows, the calls on each column would not pay.
_FEWEST_ROWS, _MOST_ROWS = 64, 1 << 16
_BYTES_PER_CHUNK, _BYTES_READ_WHOLE = 8 << 20, 64 << 20
_MOST_JOINED = 1_000
_ROWS_GLANCED, _COLUMNS_GLANCED = 256, 32


@dataclass(frozen=True, eq=False)
class ColumnarTable(BatchTable):
    """A position's offset counts Parquet's row groups, or Arrow's stored batches."""

    rows: int
    """0 if only reading them would tell."""
    glance: pa.RecordBatch | None
    """The first rows. They are kept, since reading any of a Parquet column unpacks much of it."""
    notes: FrameNotes

    @property
    def index_columns(self) -> tuple[int, ...]:
        return self.notes.index_columns

    def chunks(self, start: Position | None = None, is_glance: bool = False) -> Iterator[Chunk]:
        first, row = start or self.start
        if is_glance and self.glance:
            yield Chunk(self.glance, self.start)
            return
        step = batches.CELLS_PER_CHUNK // (self.width + sum(self.lengths.values()))
        if self.rows:  # The cells may be long texts.
            step = min(step, _BYTES_PER_CHUNK * self.rows // self.source.size)
        step = min(max(step, _FEWEST_ROWS), _MOST_ROWS)
        with _opened(self.source) as (file, reader):
            for group, stored in _stored(reader, self.source.kind, first, step):
                can_resume = self.source.kind != kinds.ARROW_STREAM
                for batch in stored:
                    require_unchanged(file.fileno(), self.source.name, self.source.stamps)
                    batch.validate(full=True)
                    for at in range(0, len(batch), step):
                        part = batch[at : at + step]
                        yield Chunk(part, Position(group, row), can_resume)
                        row, can_resume = row + len(part), False

    def share(self, chunk: Chunk) -> float:
        size = max(self.source.size, 1)
        return (
            len(chunk.data) / self.rows if self.rows else chunk.data.get_total_buffer_size() / size
        )

    def grid(self, chunk: Chunk) -> BatchGrid:
        batch = self.notes.restored(chunk.data, chunk.start.line - 1)
        return BatchGrid(batch, chunk.start.line + np.arange(len(batch)), self.lengths)


def _stored(
    reader: Any, kind: str, first: int, step: int, columns: list[int] | None = None
) -> Iterator[tuple[int, Iterable[pa.RecordBatch]]]:
    """Yield the number and the batches of each stored group of rows, from the `first` on."""
    if kind == kinds.PARQUET:
        for group in range(first, reader.num_row_groups):
            threads = current_work().threads
            if columns is None and threads > 1 and _is_quicker_whole(reader, group):
                pa.set_cpu_count(threads)
                yield group, reader.read_row_group(group, use_threads=True).to_batches()
            else:
                yield group, reader.iter_batches(step, [group], columns, use_threads=False)
    elif kind == kinds.ARROW:
        for group in range(first, reader.num_record_batches):
            yield group, [reader.get_batch(group)]
    else:
        yield 0, reader


def _is_quicker_whole(reader: Any, group: int) -> bool:
    """Say if a row group is small, and has enough columns for Arrow to share among threads."""
    stored = reader.metadata.row_group(group)
    size = max(stored.total_byte_size, 8 * stored.num_rows * stored.num_columns)
    return stored.num_columns > _COLUMNS_GLANCED and size < _BYTES_READ_WHOLE


def _glance(reader: Any, kind: str, schema: pa.Schema) -> pa.RecordBatch | None:
    """Read the first rows. In a wide Parquet file, zeros stand in for the later numeric columns."""
    types, columns = list(map(batches.plain_type, schema.types)), None
    if kind == kinds.PARQUET and not any(map(pa.types.is_nested, types)):
        is_skipped = [
            at >= _COLUMNS_GLANCED and batches.is_numeric(own) for at, own in enumerate(types)
        ]
        columns = np.flatnonzero(np.logical_not(is_skipped)).tolist()
    groups = _stored(reader, kind, 0, _ROWS_GLANCED, columns)
    batch = next((own[:_ROWS_GLANCED] for _, stored in groups for own in stored if len(own)), None)
    if batch is None:
        return None
    batch.validate(full=True)
    arrays = [arrow.from_numpy(np.zeros(len(batch), np.int8))] * len(types)
    for column, array in zip(columns or range(len(types)), batch.columns, strict=True):
        arrays[column] = pa.concat_arrays([array])  # A copy holds on to no larger batch.
    return pa.RecordBatch.from_arrays(arrays, schema.names)


@contextmanager
def _opened(source: Source) -> Iterator[tuple[BinaryIO, Any]]:
    """Yield the file, to look at its stamp, and Arrow's reader, which has its own descriptor."""
    with reading(source.name), pa.OSFile(source.path) as native, source.open() as file:
        try:
            yield file, _reader(native, source)
        finally:  # A file that has changed is not to be called damaged.
            require_unchanged(file.fileno(), source.name, source.stamps)


def _reader(file: pa.NativeFile, source: Source) -> Any:
    if source.kind == kinds.PARQUET:
        # `pyarrow.parquet` would load the clients of three cloud stores, for 20 ms and 20 MB.
        from pyarrow._parquet import ParquetReader

        reader = ParquetReader()
        reader.open(file, buffer_size=1 << 16, pre_buffer=False, page_checksum_verification=True)
        return reader
    options = pa.ipc.IpcReadOptions(use_threads=False)
    if source.kind == kinds.ARROW:
        return pa.ipc.open_file(file, options=options)
    file.seek(max(file.size() - len(_END_OF_STREAM), 0))
    if file.read() != _END_OF_STREAM:  # Arrow would take a cut between two batches for the end.
        raise DataError(f"Cannot read {source.name}: it is cut short (the stream has no end).")
    file.seek(0)
    return _Stream(pa.ipc.open_stream(file, options=options), file, source)


class _Stream:
    """An Arrow stream that must reach to the end of its file."""

    def __init__(self, reader: Any, file: pa.NativeFile, source: Source) -> None:
        self.schema, self._parts = reader.schema, (reader, file, source)

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        reader, file, source = self._parts
        yield from reader
        if file.tell() < source.size:
            raise _joined_error(source)


def _is_several_files(file: BinaryIO, reader: Any, source: Source) -> bool:
    """Say if files were joined, as by `cat`. The last one's index may fit the first one's rows."""
    if source.kind == kinds.PARQUET and reader.num_row_groups:
        group = reader.metadata.row_group(reader.num_row_groups - 1)
        last = group.column(group.num_columns - 1)
        file.seek(
            (last.dictionary_page_offset or last.data_page_offset) + last.total_compressed_size
        )
        return b"PAR1PAR1" in file.read(_BYTES_PER_CHUNK)
    for count in range(2, _MOST_JOINED) if source.kind == kinds.ARROW else ():
        file.seek(max(source.size // count - len(b"ARROW1"), 0))  # Only equal sizes can fit.
        if source.size % count == 0 and file.read(12) == b"ARROW1ARROW1":
            return True
    return False


def _joined_error(source: Source) -> DataError:
    return DataError(f"{source.name} is several files joined. Name each as a FILE of its own.")


def open_columnar(source: Source) -> ColumnarTable:
    """Read the schema, and how long the lists are."""
    with _opened(source) as (file, reader):
        schema = reader.schema_arrow if source.kind == kinds.PARQUET else reader.schema
        rows = reader.metadata.num_rows if source.kind == kinds.PARQUET else 0
        if not schema.names:
            raise DataError(f"{source.name} has no columns.")
        if _is_several_files(file, reader, source):
            raise _joined_error(source)
        glance, notes = _glance(reader, source.kind, schema), frame_notes(schema)
    schema, start = notes.schema(schema), Position(0, 1)
    table = ColumnarTable(
        source, tuple(schema.names), len(schema), start, schema, {}, rows, glance, notes
    )
    return replace(table, lengths=batches.first_lengths(table))
