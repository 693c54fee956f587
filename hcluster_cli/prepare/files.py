"""The batches of a table's files, in memory that does not grow with the rows.

Every pass reads the files again. Each batch but the last has the same number of rows, wherever
chunks and files end, so that no result depends on how the table is stored.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

from hcluster_cli.errors import UsageError
from hcluster_cli.io.source import Source
from hcluster_cli.io.table.chunks import Position
from hcluster_cli.io.table.files import chunks_of
from hcluster_cli.runtime.memory import require_memory
from hcluster_cli.runtime.work import Work

from .categories import Vocabulary
from .dataset import MOST_IDS_COMPARED, rows_per_batch
from .info import TableInfo
from .loading import joined_chunks
from .reader import Parsed, Reader
from .rows import Rows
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
    most_rows: float = math.inf
    """A further limit on a batch, for work whose result does not depend on the batches."""

    def on_workers(self, workers: Mapper, sources: list[Source]) -> "FileBatches":
        """Return the same batches for other machines, which read the files as these sources."""
        pairs = zip(self.reader.tables, sources, strict=True)
        tables = [replace(table, source=source) for table, source in pairs]
        return replace(self, reader=replace(self.reader, tables=tables), _workers=workers)

    def map(self, function: Callable[[Rows], Value]) -> Iterator[Value]:
        size = int(min(rows_per_batch(len(self.info.fitted.point_features)), self.most_rows))
        if self._workers:
            on_task = partial(_on_task, function, self.reader, size)
            for values in self._workers(on_task, pairwise(self._starts)):
                yield from values
        else:
            reader, stop = self.reader, self._starts[-1].row
            batches = _batches(reader, size, self._starts[0], stop, self._work.map)
            yield from self._work.map(lambda batch: function(_rows_of(reader, batch)), batches)

    def joined(self) -> Rows:
        count, reader = self._starts[-1].row, self.reader
        needed = count * (_BYTES_PER_CELL * len(self.info.feature_names) + _BYTES_PER_ROW)
        way_out = "Assignments from a random sample, or from birch, need no more than a block."
        require_memory(needed, f"Holding {count:,} rows", way_out)
        chunks = self._work.map(lambda task: reader.parse(*task), reader.chunks())
        rows = joined_chunks(reader, chunks, count).rows(reader)
        return replace(rows, grids=partial(reader.grids, self._work))

    def count_rows(self, enough: float) -> int:
        return self._starts[-1].row


def open_batches(reader: Reader, work: Work) -> FileBatches:
    """Check all the rows of the files, and note where other machines could start to read them."""
    if reader.options.transpose:
        raise UsageError("--transpose needs the whole table in memory: use agnes or diana.")
    reader, (starts, vocabulary) = scan(reader, _survey_chunks, MOST_IDS_COMPARED, work)
    reader = replace(reader, codings=vocabulary.codings(work.warn))
    return FileBatches(reader.info(), reader, starts, work)


def _survey_chunks(reader: Reader, chunks: Iterator[Scanned]) -> tuple[list[_Start], Vocabulary]:
    vocabulary = Vocabulary(reader.roles.text_features)
    least = _BATCHES_PER_TASK * rows_per_batch(len(reader.roles.feature_names))
    starts, rows, last_file = [_Start(0, None, 0)], 0, 0
    for position, parsed in chunks:
        if (position or parsed.file > last_file) and rows >= starts[-1].row + least:
            starts.append(_Start(parsed.file, position, rows))
        rows, last_file = rows + len(parsed.grid), parsed.file
        vocabulary.add(parsed.texts)
    return [*starts, _Start(len(reader.tables), None, rows)], vocabulary


def _on_task(
    function: Callable[[Rows], Value], reader: Reader, size: int, task: tuple[_Start, _Start]
) -> list[Value]:
    start, stop = task
    batches = _batches(reader, size, start, stop.row, map)
    return [function(_rows_of(reader, batch)) for batch in batches]


def _batches(
    reader: Reader, size: int, start: _Start, stop: int, mapper: Mapper
) -> Iterator[_Batch]:
    """Yield the batches of `size` rows whose first is from `start` up to the row `stop`."""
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


def _rows_of(reader: Reader, batch: _Batch) -> Rows:
    count = sum(len(parsed.grid) for parsed in batch.parts)
    rows = joined_chunks(reader, batch.parts, count, batch.first).rows(reader)
    grids = [(parsed.file, parsed.grid) for parsed in batch.parts]
    return replace(rows, first=batch.first, grids=grids.copy)
