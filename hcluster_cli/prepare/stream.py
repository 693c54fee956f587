"""A table in blocks, in memory that does not grow with the rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.errors import UsageError
from hcluster_cli.formats.source import Source
from hcluster_cli.formats.table.pieces import Piece, Position
from hcluster_cli.formats.table.table import Table
from hcluster_cli.formats.text import Cells
from hcluster_cli.geometry.work import Work
from hcluster_cli.prepare.options import InputOptions
from hcluster_cli.prepare.reader import Reader, Rows, describe_row, open_reader
from hcluster_cli.prepare.scaling import Scaling, drop_incomplete, fit_scaling
from hcluster_cli.prepare.suspicions import refuse_matrix, warn_of_counters

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""Like `map`, on threads or on other machines."""


class Span(NamedTuple):
    """Where a piece of a plain file is."""

    start: Position
    size: int
    is_last: bool


class Task(NamedTuple):
    table: int
    span: Span | None
    """None for the whole of a file that can only be read from its start."""
    first_row: int


@dataclass(frozen=True)
class Block:
    first_row: int
    """Counted from 0 over all the files, dropped rows included."""
    ids: np.ndarray
    kept: np.ndarray | None
    """The block's rows that are in `points`, or None for all."""
    points: np.ndarray
    values: np.ndarray
    _rows: Rows

    def place(self, point_row: int) -> str:
        row = point_row if self.kept is None else int(self.kept[point_row])
        return describe_row(self._rows.table.source.name, self._rows.grid.lines[row], self.ids[row])

    def typed(self, delimiter: str) -> Cells:
        return self._rows.grid.joined(delimiter)


@dataclass(frozen=True)
class Stream:
    tasks: list[Task]
    _reader: Reader
    _scaling: Scaling = field(default_factory=Scaling)

    @property
    def column_names(self) -> list[str]:
        """The heading of `Block.typed`."""
        return self._reader.survey.names

    @property
    def feature_names(self) -> list[str]:
        return self._reader.roles.feature_names

    @property
    def left_out(self) -> dict[str, str]:
        return self._reader.roles.left_out

    @property
    def tab_separated(self) -> bool:
        return self._reader.tab_separated

    def with_sources(self, sources: list[Source]) -> Stream:
        """Return the same stream, reading its files through these sources."""
        pairs = zip(self._reader.tables, sources, strict=True)
        tables = [replace(table, source=source) for table, source in pairs]
        return replace(self, _reader=replace(self._reader, tables=tables))

    def without_tasks(self) -> Stream:
        """For sending with each task."""
        return replace(self, tasks=[])

    def count_rows(self, enough: float = np.inf) -> int:
        """All the rows, or any number of them above `enough`."""
        rows, table = self.tasks[-1].first_row, self._reader.tables[self.tasks[-1].table]
        for piece in _pieces(table, self.tasks[-1].span):
            if (rows := rows + len(table.grid(piece))) > enough:
                break
        return rows

    def blocks(self, task: Task) -> Iterator[Block]:
        """Each has at least one row, though `--missing drop` may leave it no points."""
        table = self._reader.tables[task.table]
        first_row = task.first_row
        for piece in _pieces(table, task.span):
            rows = self._reader.read(table, piece)
            if error := self._reader.missing_error(rows):
                raise error
            if len(rows.grid):
                yield self._block(rows, first_row)
            first_row += len(rows.grid)

    def fitted(self, mapper: Mapper) -> Stream:
        """The same stream with missing cells filled and columns scaled."""

        def summarise(summary: Callable[[np.ndarray], np.ndarray]) -> Iterator[np.ndarray]:
            for results in mapper(partial(self.without_tasks()._summarise, summary), self.tasks):
                yield from results

        names = self.feature_names
        scaling = fit_scaling(summarise, self._reader.options, names, np.zeros(len(names), bool))
        return replace(self, _scaling=scaling)

    def unscale(self, points: np.ndarray) -> np.ndarray:
        return self._scaling.unscaled(points)

    def _summarise(
        self, summary: Callable[[np.ndarray], np.ndarray], task: Task
    ) -> list[np.ndarray]:
        return [summary(block.values) for block in self.blocks(task)]

    def _block(self, rows: Rows, first_row: int) -> Block:
        ids = np.arange(len(rows.grid)) + first_row + 1 if rows.ids is None else rows.ids
        kept, values = drop_incomplete(rows.numbers, self._reader.options.missing)
        points = self._scaling.scaled(self._scaling.filled(values))
        return Block(first_row, ids, kept, points, values, rows)


def open_stream(sources: list[Source], options: InputOptions, work: Work) -> Stream:
    if options.transpose:
        raise UsageError("--transpose needs the whole table in memory: use agnes or diana.")
    reader = open_reader(sources, options)
    table, piece = next(reader.pieces())
    values = reader.read(table, piece).numbers
    if piece.is_last and len(sources) == 1 and not options.points:
        refuse_matrix(values, reader.name)
    warn_of_counters(values, reader.roles.feature_names, work)
    return Stream(_plan_tasks(reader, work), reader)


def _plan_tasks(reader: Reader, work: Work) -> list[Task]:
    """Counts the rows, so that each task knows its row numbers wherever it runs."""
    tasks = []
    first_row = 0
    for index, table in enumerate(reader.tables):
        if not table.can_seek:
            tasks.append(Task(index, None, first_row))
            if table is reader.tables[-1]:
                break
        for span, rows in work.map(partial(_measure, table), table.pieces()):
            if table.can_seek:
                tasks.append(Task(index, span, first_row))
            first_row += rows
            work.progress("Counting rows", first_row, None)
    return tasks


def _measure(table: Table, piece: Piece) -> tuple[Span, int]:
    return Span(piece.start, len(piece.data), piece.is_last), len(table.grid(piece))


def _pieces(table: Table, span: Span | None) -> Iterable[Piece]:
    if span is None:
        return table.pieces()
    with table.source.open() as stream:
        stream.seek(span.start.offset)
        return [Piece(stream.read(span.size), span.start, span.is_last)]
