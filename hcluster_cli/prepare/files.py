"""The batches of delimited files, in memory that does not grow with the rows.

Every pass reads the files again. A plain file is divided into tasks once, so that any thread or
machine can read any of them, and knows its row numbers.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

import numpy as np

from hcluster_cli.errors import UsageError
from hcluster_cli.io.source import Source
from hcluster_cli.io.table.chunks import Chunk, Position
from hcluster_cli.io.table.grid import Grid
from hcluster_cli.io.table.table import Table
from hcluster_cli.io.text import Cells
from hcluster_cli.runtime.memory import require_memory
from hcluster_cli.runtime.work import Work

from .loading import place_of_row, read_whole
from .reader import Reader
from .rows import Rows, TableInfo
from .sanity import refuse_matrix, warn_of_counters

Value = TypeVar("Value")
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""Works as `map` does, on other machines."""

# The memory that a job takes with all rows held, for each cell and for each row.
_BYTES_PER_CELL, _BYTES_PER_ROW = 40, 150


class _Extent(NamedTuple):
    """Where a chunk of a plain file is."""

    start: Position
    size: int
    is_last: bool


class _Task(NamedTuple):
    table: int
    extent: _Extent | None
    """None for the whole of a file that can only be read from its start."""
    first_row: int


@dataclass(frozen=True)
class FileBatches:
    """A batch for each chunk of the files."""

    info: TableInfo
    _reader: Reader
    _tasks: list[_Task]
    _work: Work
    _workers: Mapper | None = None

    def on_workers(self, workers: Mapper, sources: list[Source]) -> "FileBatches":
        """Return the same batches for other machines, which read the files as these sources."""
        pairs = zip(self._reader.tables, sources, strict=True)
        tables = [replace(table, source=source) for table, source in pairs]
        return replace(self, _reader=replace(self._reader, tables=tables), _workers=workers)

    def map(self, function: Callable[[Rows], Value]) -> Iterator[Value]:
        on_task = partial(_on_task, function, self._reader)
        for can_seek, tasks in groupby(self._tasks, lambda task: task.extent is not None):
            if self._workers or can_seek:
                for values in (self._workers or self._work.map)(on_task, tasks):
                    yield from values
            else:  # A compressed file is one task, so its results must not wait for its end.
                batches = (batch for task in tasks for batch in _batches(self._reader, task))
                yield from self._work.map(function, batches)

    def joined(self) -> Rows:
        count = self.info.rows or self.count_rows(np.inf)
        needed = count * (_BYTES_PER_CELL * len(self.info.feature_names) + _BYTES_PER_ROW)
        way_out = "Assignments from a random sample, or from birch, need no more than a block."
        require_memory(needed, f"Holding {count:,} rows", way_out)
        rows, _, missing_error = read_whole(self._reader, self._work)
        if missing_error:
            raise missing_error
        return rows

    def count_rows(self, enough: float) -> int:
        table, extent, rows = self._tasks[-1]
        chunks = _chunks(self._reader.tables[table], extent)
        while rows < enough and (chunk := next(chunks, None)):
            rows += len(self._reader.tables[table].grid(chunk))
        return rows


def open_batches(reader: Reader, work: Work) -> FileBatches:
    """Check the first chunk of the files, and divide them into tasks."""
    if reader.options.transpose:
        raise UsageError("--transpose needs the whole table in memory: use agnes or diana.")
    table, chunk = next(reader.chunks())
    values = reader.parse(table, chunk).numbers
    if chunk.is_last and len(reader.tables) == 1 and not reader.options.points:
        refuse_matrix(values, reader.name)
    warn_of_counters(values, reader.roles.feature_names, work)
    return FileBatches(reader.info(), reader, _plan_tasks(reader, work), work)


def _plan_tasks(reader: Reader, work: Work) -> list[_Task]:
    tasks, first_row = [], 0
    for index, table in enumerate(reader.tables):
        if not table.can_seek:
            tasks.append(_Task(index, None, first_row))
            if table is reader.tables[-1]:  # No later task needs the count of its rows.
                break
        for extent, rows in work.map(partial(_measure, table), table.chunks()):
            if table.can_seek:
                tasks.append(_Task(index, extent, first_row))
            first_row += rows
            work.progress("Counting rows", first_row, None)
    return tasks


def _measure(table: Table, chunk: Chunk) -> tuple[_Extent, int]:
    return _Extent(chunk.start, len(chunk.data), chunk.is_last), len(table.grid(chunk))


def _chunks(table: Table, extent: _Extent | None) -> Iterator[Chunk]:
    if extent is None:
        yield from table.chunks()
        return
    with table.source.open() as stream:
        stream.seek(extent.start.offset)
        yield Chunk(stream.read(extent.size), extent.start, extent.is_last)


def _on_task(function: Callable[[Rows], Value], reader: Reader, task: _Task) -> list[Value]:
    return [function(batch) for batch in _batches(reader, task)]


def _batches(reader: Reader, task: _Task) -> Iterator[Rows]:
    """Yield a batch for each chunk of the task that has any rows."""
    table, first = reader.tables[task.table], task.first_row
    for chunk in _chunks(table, task.extent):
        parsed = reader.parse(table, chunk)
        if error := reader.missing_error(parsed):
            raise error
        if count := len(parsed.grid):
            ids = np.arange(first + 1, first + count + 1) if parsed.ids is None else parsed.ids
            place = partial(place_of_row, [(table.source.name, parsed.grid.lines)], ids)
            typed = partial(_typed, parsed.grid)
            yield Rows(ids, parsed.numbers, parsed.numbers, first=first, place=place, typed=typed)
        first += count


def _typed(grid: Grid, delimiter: str) -> list[Cells]:
    return [grid.joined(delimiter)]
