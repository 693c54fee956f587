"""The batches of a table's files, in memory that does not grow with the rows.

Every pass reads the files again. Each batch but the last has the same number of rows, wherever
chunks and files end, so that no result depends on how the table is stored.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise, starmap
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
from .loading import expected_rows, joined_chunks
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
        size = _batch_size(self.info, self.most_rows)
        if self._workers:
            on_task = partial(_on_task, function, self.reader, size)
            for values in self._workers(on_task, pairwise(self._starts)):
                yield from values
        else:
            reader, stop = self.reader, self._starts[-1].row
            chunks = self._work.map(lambda task: reader.parse(*task), reader.chunks())
            batches = _batches(chunks, size, 0, stop)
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


@dataclass(frozen=True)
class ScannedBatches:
    """The batches of files while they are being scanned. They can be mapped only once."""

    info: TableInfo
    reader: Reader
    _chunks: Iterator[Parsed]
    _expected_rows: int
    _work: Work
    most_rows: float = math.inf

    def map(self, function: Callable[[Rows], Value]) -> Iterator[Value]:
        batches = _batches(self._chunks, _batch_size(self.info, self.most_rows), 0, math.inf)
        return self._work.map(lambda batch: function(_rows_of(self.reader, batch)), batches)

    def joined(self) -> Rows:
        return joined_chunks(self.reader, self._chunks).rows(self.reader)

    def count_rows(self, enough: float) -> int:
        """Return an estimate, from the first chunk."""
        return self._expected_rows


def in_one_pass(reader: Reader, consume: Callable[[ScannedBatches], Value], work: Work) -> Value:
    """Hand the batches to `consume` as their rows are checked, which spares parsing them twice.

    All codings must be known. `consume` starts again if the reader turns out to be mistaken.
    """

    warn, warnings = work.warn, list[str]()

    def collect(reader: Reader, chunks: Iterator[Scanned]) -> Value:
        warnings.clear()  # What a mistaken reader led to is not to be said.
        features = reader.roles.text_features
        reader = replace(reader, codings=[own.known for own in features if own.known])

        def sound_chunks() -> Iterator[Parsed]:
            vocabulary = Vocabulary(features)
            for scanned in chunks:
                vocabulary.add(scanned.parsed.texts)
                if scanned.is_sound:
                    yield scanned.parsed
            vocabulary.codings(work.warn)

        parsed = sound_chunks()
        first = next(own for own in parsed if len(own.grid))
        rows = max(expected_rows(reader, first), len(first.grid))
        return consume(ScannedBatches(reader.info(), reader, chain([first], parsed), rows, work))

    work.warn = warnings.append
    try:
        _, value = scan(reader, collect, MOST_IDS_COMPARED, work)
    finally:
        work.warn = warn
    for warning in warnings:
        warn(warning)
    return value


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
    for position, parsed, _ in chunks:
        if (position or parsed.file > last_file) and rows >= starts[-1].row + least:
            starts.append(_Start(parsed.file, position, rows))
        rows, last_file = rows + len(parsed.grid), parsed.file
        vocabulary.add(parsed.texts)
    return [*starts, _Start(len(reader.tables), None, rows)], vocabulary


def _on_task(
    function: Callable[[Rows], Value], reader: Reader, size: int, task: tuple[_Start, _Start]
) -> list[Value]:
    start, stop = task
    chunks = starmap(reader.parse, chunks_of(reader.tables, start.file, start.position))
    batches = _batches(chunks, size, start.row, stop.row)
    return [function(_rows_of(reader, batch)) for batch in batches]


def _batch_size(info: TableInfo, most_rows: float) -> int:
    return int(min(rows_per_batch(len(info.fitted.point_features)), most_rows))


def _batches(chunks: Iterable[Parsed], size: int, row: int, stop: float) -> Iterator[_Batch]:
    """Yield the batches of `size` rows that begin from `row`, where the chunks do, up to `stop`."""
    batch = _Batch(-(-row // size) * size, [])
    for parsed in chunks:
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
