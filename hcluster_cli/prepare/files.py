"""The batches of a table's files, in memory that does not grow with the rows.

Every pass reads the files again. Each batch but the last has the same number of rows, wherever
chunks and files end, so that no result depends on how the table is stored.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from hcluster_cli.errors import UsageError
from hcluster_cli.io.source import Source
from hcluster_cli.io.table.chunks import Position
from hcluster_cli.io.table.files import chunks_of
from hcluster_cli.runtime.memory import require_memory
from hcluster_cli.runtime.work import Work

from .dataset import MOST_IDS_COMPARED, rows_per_batch
from .loading import joined_rows, place_of_row
from .reader import Parsed, Reader
from .rows import Rows, TableInfo
from .scanning import Scanned, scan

Value = TypeVar("Value")
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""Works as `map` does, on other machines."""

# The memory that a job takes with all rows held, for each cell and for each row.
_BYTES_PER_CELL, _BYTES_PER_ROW = 40, 150
# A task also reads parts of the batches on either side, which is waste unless it has several.
_BATCHES_PER_TASK = 3


class _Start(NamedTuple):
    """A place where reading can start, and the number of the rows before it."""

    file: int
    position: Position | None
    row: int


class _Batch(NamedTuple):
    first: int
    parts: list[Parsed]


@dataclass(frozen=True)
class FileBatches:
    """The batches of files that have been scanned."""

    info: TableInfo
    reader: Reader
    _starts: list[_Start]
    """The last is the end of the table."""
    _work: Work
    _workers: Mapper | None = None

    def on_workers(self, workers: Mapper, sources: list[Source]) -> "FileBatches":
        """Return the same batches for other machines, which read the files as these sources."""
        pairs = zip(self.reader.tables, sources, strict=True)
        tables = [replace(table, source=source) for table, source in pairs]
        return replace(self, reader=replace(self.reader, tables=tables), _workers=workers)

    def map(self, function: Callable[[Rows], Value]) -> Iterator[Value]:
        if self._workers:
            on_task = partial(_on_task, function, self.reader)
            for values in self._workers(on_task, pairwise(self._starts)):
                yield from values
        else:
            batches = _batches(self.reader, self._starts[0], self._starts[-1].row, self._work.map)
            yield from self._work.map(lambda batch: function(_rows_of(batch)), batches)

    def joined(self) -> Rows:
        count, reader = self._starts[-1].row, self.reader
        needed = count * (_BYTES_PER_CELL * len(self.info.feature_names) + _BYTES_PER_ROW)
        way_out = "Assignments from a random sample, or from birch, need no more than a block."
        require_memory(needed, f"Holding {count:,} rows", way_out)
        return joined_rows(
            reader, self._work.map(lambda task: reader.parse(*task), reader.chunks()), self._work
        )[0]

    def count_rows(self, enough: float) -> int:
        return self._starts[-1].row


def open_batches(reader: Reader, work: Work) -> FileBatches:
    """Check all the rows of the files, and note where other machines could start to read them."""
    if reader.options.transpose:
        raise UsageError("--transpose needs the whole table in memory: use agnes or diana.")
    reader, starts = scan(reader, _find_starts, MOST_IDS_COMPARED, work)
    return FileBatches(reader.info(), reader, starts, work)


def _find_starts(reader: Reader, chunks: Iterator[Scanned]) -> list[_Start]:
    least = _BATCHES_PER_TASK * rows_per_batch(len(reader.roles.feature_names))
    starts, rows, last_file = [_Start(0, None, 0)], 0, 0
    for position, parsed in chunks:
        if (position or parsed.file > last_file) and rows >= starts[-1].row + least:
            starts.append(_Start(parsed.file, position, rows))
        rows, last_file = rows + len(parsed.grid), parsed.file
    return [*starts, _Start(len(reader.tables), None, rows)]


def _on_task(
    function: Callable[[Rows], Value], reader: Reader, task: tuple[_Start, _Start]
) -> list[Value]:
    start, stop = task
    return [function(_rows_of(batch)) for batch in _batches(reader, start, stop.row, map)]


def _batches(reader: Reader, start: _Start, stop: int, mapper: Mapper) -> Iterator[_Batch]:
    """Yield the batches whose first row is from `start` up to the row `stop`."""
    size = rows_per_batch(len(reader.roles.feature_names))
    batch, row = _Batch(-(-start.row // size) * size, []), start.row
    chunks = chunks_of(reader.tables, start.file, start.position)
    for parsed in mapper(lambda task: reader.parse(*task), chunks):
        end = row + len(parsed.grid)
        while batch.first < min(stop, end) and row < end:
            batch.parts.append(parsed.rows(max(batch.first - row, 0), batch.first + size - row))
            if end < batch.first + size:
                break
            yield batch
            batch = _Batch(batch.first + size, [])
        if batch.first >= stop:
            return
        row = end
    if batch.parts:
        yield batch


def _rows_of(batch: _Batch) -> Rows:
    parts = batch.parts
    blocks = [parsed.numbers for parsed in parts]
    # The result must lie row by row, as the blocks may not.
    values = np.empty((sum(map(len, blocks)), blocks[0].shape[1]), blocks[0].dtype)
    np.concatenate(blocks, out=values)
    ids = np.arange(batch.first + 1, batch.first + len(values) + 1)
    if parts[0].id_column is not None:
        ids = np.concatenate([parsed.ids for parsed in parts if parsed.ids is not None])
    place = partial(place_of_row, [(parsed.table, parsed.grid.lines) for parsed in parts], ids)
    grids = [(parsed.file, parsed.grid) for parsed in parts]
    return Rows(ids, values, values, first=batch.first, place=place, grids=grids.copy)
