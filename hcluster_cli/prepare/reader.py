"""Parses each chunk of a table's files into ids and features.

Types, roles and notation are first guessed from a sample. If the rest of the table contradicts
the guess, they are settled by a survey of all rows, so that a row's place never decides anything.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.io import arrow
from hcluster_cli.io.source import Source
from hcluster_cli.io.table.cells import MISSING_CATEGORY, PLAIN, is_word, shown
from hcluster_cli.io.table.chunks import Chunk
from hcluster_cli.io.table.files import open_tables
from hcluster_cli.io.table.grid import Grid, Table
from hcluster_cli.io.table.numbers import (
    CellError,
    Evidence,
    FaultyCell,
    Notation,
    decimal_mark,
    evidence_of,
    notation_of,
    usual_currencies,
)
from hcluster_cli.runtime.work import Work

from .inference import ColumnTypes, infer_types, sample_rows
from .options import Preparation
from .roles import Roles, choose_roles
from .rows import TableInfo

Value = TypeVar("Value")


@dataclass
class Parsed:
    """Some rows of one file, parsed."""

    table: Table
    grid: Grid
    id_column: int | None
    numbers: np.ndarray
    """The numeric features, with NaN for a missing cell."""
    share: float
    """About what share of their file the rows are."""

    @cached_property
    def ids(self) -> np.ndarray | None:
        """Return the rows' ids, if the table has any."""
        return None if self.id_column is None else self.grid.strings([self.id_column])[:, 0]

    def rows(self, start: int, stop: int) -> "Parsed":
        """Return the rows from `start` up to `stop`."""
        return replace(self, grid=self.grid.rows(start, stop), numbers=self.numbers[start:stop])


@dataclass(frozen=True, eq=False)
class Reader:
    """Files with the same columns, whose roles have been chosen."""

    tables: list[Table]
    options: Preparation
    types: ColumnTypes
    roles: Roles
    notations: list[Notation]
    is_surveyed: bool

    @property
    def name(self) -> str:
        """Return what messages call the table."""
        return self.tables[0].source.name

    @cached_property
    def dtype(self) -> type[np.floating]:
        """Return float32 if that holds the features of all files exactly, and else float64."""
        stored = [table.types for table in self.tables if table.types]
        if len(stored) < len(self.tables) or len(self.roles.textual):
            return np.float64
        from hcluster_cli.io.typed.batches import float_type

        kinds = {types[column] for types in stored for column in self.roles.numeric.tolist()}
        return np.float32 if set(map(float_type, kinds)) == {np.float32} else np.float64

    def info(self) -> TableInfo:
        """Return what is known of the table before its rows are read."""
        from .appending import Appending

        roles, first = self.roles, self.tables[0]
        features = roles.feature_names, roles.left_out, roles.is_text
        return TableInfo(
            self.options,
            first.delimiter == "\t",
            self.types.names,
            *features,
            appending=Appending(self),
        )

    def chunks(self) -> Iterator[tuple[int, Chunk]]:
        """Yield each chunk of each file, in order, with the file's number."""
        return _chunks(self.tables)

    def grids(self, work: Work) -> Iterator[tuple[int, Grid]]:
        """Yield the rows of each chunk, split on all threads, with the number of their file."""
        return _on_all_rows(self.tables, lambda file, grid: (file, grid), work)

    def count_rows(self, enough: float) -> int:
        """Return the number of rows, or stop counting at any number from `enough` up."""
        rows, chunks = 0, self.chunks()
        while rows < enough and (found := next(chunks, None)):
            rows += len(self.tables[found[0]].grid(found[1]))
        return rows

    def parse(self, file: int, chunk: Chunk) -> Parsed:
        """Split a chunk into cells, and read its numeric features."""
        table, columns = self.tables[file], self.roles.numeric
        grid = table.grid(chunk)
        try:
            numbers = grid.numbers(columns, self.notations[file]).astype(self.dtype, copy=False)
        except FaultyCell as fault:
            raise self._cell_error(
                table, grid.lines[fault.row], columns[fault.index], fault
            ) from None
        return Parsed(table, grid, self.roles.id, numbers, table.share(chunk))

    def _cell_error(self, table: Table, line: int, column: int, fault: FaultyCell) -> CellError:
        message = f"{table.place(line, column)}: {fault}, or leave the column out with --exclude."
        if table.delimiter and is_word(fault.cell):
            message += " If it means a missing value, give it to --na"
            message += (
                "; if the column holds ids, to --id."
                if self.roles.id is None or self.roles.id_is_guess
                else "."
            )
            if line == table.start.line:
                message += " If the header is not the line above, give --skip-rows."
        return CellError(message)

    def categories(self, grid: Grid) -> np.ndarray:
        """Return the features that are text, with None for a missing cell."""
        cells = grid.strings(self.roles.textual)
        missing = {*self.options.table.na, *([""] if self.tables[0].types else MISSING_CATEGORY)}
        cells[np.frompyfunc(missing.__contains__, 1, 1)(cells).astype(bool)] = None
        return cells

    def missing_error(self, parsed: Parsed) -> DataError | None:
        """Return the error for the first missing cell that the rule for them does not deal with."""
        rule, table, grid, roles = self.options.missing, parsed.table, parsed.grid, self.roles
        if rule == "mean" and roles.id is not None:
            for row in np.flatnonzero(np.isnan(parsed.numbers).all(axis=1)).tolist():
                if not grid.rows(row, row + 1).strings([roles.id])[0, 0]:
                    return DataError(
                        f"{table.row_place(grid.lines[row])}: a row with no id and no values, "
                        "such as a row of units. Remove it, or give --missing drop."
                    )
        if rule == "error" and (is_missing := np.isnan(parsed.numbers)).any():
            lengths = [self.types.list_lengths.get(column, 1) for column in roles.numeric.tolist()]
            columns, ways = np.repeat(roles.numeric, lengths), "drop, mean or pairwise"
        elif rule in ("error", "mean") and len(roles.textual):
            is_missing = self.categories(grid) == np.array(None)
            columns, ways = roles.textual, "drop or pairwise (a category has no mean)"
        else:
            return None
        if not is_missing.any():
            return None
        row, index = divmod(int(is_missing.argmax()), len(columns))
        cell = grid.rows(row, row + 1).strings([columns[index]])[0, 0]
        return DataError(
            f"{table.place(grid.lines[row], columns[index])}: a missing value "
            f"({shown(cell) if cell else 'an empty cell'}). "
            f"Give --missing {ways}, or leave the column out with --exclude."
        )

    def surveyed(self, work: Work) -> "Reader":
        """Settle the types, the roles and the notation by all the rows."""
        return _judged(self.tables, self.options, work, is_survey=True)

    def with_types(self, types: ColumnTypes, work: Work) -> "Reader":
        """Choose the roles again, since the id has turned out to be none."""
        return _judged(self.tables, self.options, work, self.is_surveyed, types)


def open_reader(sources: list[Source], options: Preparation, work: Work) -> Reader:
    """Find the layout of the files, and guess the types of the columns, the id and the features."""
    tables = open_tables(sources, options.table)
    try:
        return _judged(tables, options, work, is_survey=False)
    except DataError:
        return _judged(tables, options, work, is_survey=True)


def _chunks(tables: list[Table]) -> Iterator[tuple[int, Chunk]]:
    return ((file, chunk) for file, table in enumerate(tables) for chunk in table.chunks())


def _on_all_rows(
    tables: list[Table], function: Callable[[int, Grid], Value], work: Work
) -> Iterator[Value]:
    return work.map(lambda task: function(task[0], tables[task[0]].grid(task[1])), _chunks(tables))


def _judged(
    tables: list[Table],
    options: Preparation,
    work: Work,
    is_survey: bool,
    types: ColumnTypes | None = None,
) -> Reader:
    """Make a reader by the evidence of all rows, or else of the first few."""
    sample, first = sample_rows(tables), tables[0]

    def over_rows(function: Callable[[int, Grid], Value]) -> Iterable[Value]:
        return (
            _on_all_rows(tables, function, work)
            if is_survey
            else [function(*own) for own in sample]
        )

    if types is None:
        tallies = over_rows(lambda _, grid: grid.tally(np.arange(first.width), options.table.na))
        types = infer_types(
            first, [grid for _, grid in sample], sum(tallies, np.zeros((2, 1), int))
        )
    roles = choose_roles(types, options, first.source.name)

    def gather(file: int, grid: Grid) -> tuple[str | None, int, Evidence]:
        delimiter = tables[file].delimiter
        cells = grid.texts(roles.numeric if delimiter else [])
        # Plain numbers are read alike whatever they show, so a guess need not look.
        if not is_survey and delimiter != ";" and arrow.matches(cells, f"^({PLAIN})?$").all():
            cells = cells[:0]
        return delimiter, file, evidence_of(cells, len(roles.numeric))

    evidence = list(over_rows(gather)) if any(table.delimiter for table in tables) else []
    currencies, notations = usual_currencies(own for *_, own in evidence), []
    for at, table in enumerate(tables):
        decimal = options.table.decimal or ("." if table.source.as_text else None)
        decimal = decimal or decimal_mark(own for _, file, own in evidence if file == at)
        # A file that shows no mark of its own goes by those with its delimiter.
        if not decimal and is_survey:
            decimal = decimal_mark(own for mark, _, own in evidence if mark == table.delimiter)
        notation = notation_of(options.table, table.delimiter)
        notations.append(notation._replace(decimal=decimal, currencies=currencies))
    return Reader(tables, options, types, roles, notations, is_survey)
