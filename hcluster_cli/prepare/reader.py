"""Parses each chunk of a table's files into ids and features.

Types, roles and notation are first guessed from a sample. If the rest of the table contradicts
the guess, they are settled by a survey of all rows, so that a row's place never decides anything.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.io import arrow
from hcluster_cli.io.source import Source
from hcluster_cli.io.table.cells import MISSING_CATEGORY, is_number, is_word, shown
from hcluster_cli.io.table.chunks import Chunk
from hcluster_cli.io.table.files import chunks_of, map_grids, open_tables
from hcluster_cli.io.table.grid import Grid, Table
from hcluster_cli.io.table.numbers import CellError, FaultyCell, Notation
from hcluster_cli.runtime.work import Work

from .alleles import calls_in
from .categories import Coding, Texts, coded
from .fitted import FittedPreparation
from .inference import ColumnType, ColumnTypes
from .info import TableInfo
from .matching import Expected
from .options import Layout, Preparation
from .roles import Roles, choose_roles
from .rows import check_weights
from .survey import Survey


@dataclass
class Parsed:
    """Some rows of one file, parsed."""

    file: int
    """The number of the `table` among the reader's."""
    table: Table
    grid: Grid
    id_column: int | None
    numbers: np.ndarray
    """The numeric features, with NaN for a missing cell."""
    texts: Texts
    """The other features."""
    weights: np.ndarray | None
    share: float
    """About what share of their file the rows are."""

    @cached_property
    def ids(self) -> np.ndarray | None:
        """Return the rows' ids, if the table has any."""
        return None if self.id_column is None else self.grid.strings([self.id_column])[:, 0]

    def rows(self, start: int, stop: int) -> "Parsed":
        """Return the rows from `start` up to `stop`."""
        return replace(
            self,
            grid=self.grid.rows(start, stop),
            numbers=self.numbers[start:stop],
            texts=self.texts._replace(codes=self.texts.codes[start:stop]),
            weights=None if self.weights is None else self.weights[start:stop],
        )


@dataclass(frozen=True, eq=False)
class Reader:
    """Files with the same columns, whose roles have been chosen."""

    tables: list[Table]
    options: Preparation
    types: ColumnTypes
    roles: Roles
    notations: list[Notation]
    is_surveyed: bool
    expected: Expected | None
    codings: Sequence[Coding] = ()
    """Of the features that are text, once all rows have been read."""

    @property
    def name(self) -> str:
        """Return what messages call the table."""
        return self.tables[0].source.name

    @cached_property
    def dtype(self) -> type[np.floating]:
        """Return float32 if that holds the features of all files exactly, and else float64.

        Allele calls are taken to fit until some do not.
        """
        if self.options.metric == "alleles":
            return np.float32
        stored = [table.types for table in self.tables if table.types]
        if len(stored) < len(self.tables) or len(self.roles.textual):
            return np.float64
        from hcluster_cli.io.typed.batches import float_type

        kinds = {types[column] for types in stored for column in self.roles.numeric.tolist()}
        return np.float32 if set(map(float_type, kinds)) == {np.float32} else np.float64

    def info(self) -> TableInfo:
        """Return what is known of the table before it is prepared."""
        from .appending import Appending

        roles, types = self.roles, self.types
        codings = dict(zip(np.flatnonzero(roles.is_text).tolist(), self.codings, strict=True))
        fitted = FittedPreparation(self.options, roles.feature_names, codings)
        if self.expected and not self.options.transpose:
            fitted = replace(self.expected.fitted, options=self.options, codings=codings)
        return TableInfo(
            fitted,
            tab_separated=self.tables[0].delimiter == "\t",
            column_names=types.names,
            feature_columns=roles.feature_columns,
            left_out=roles.left_out,
            layout=Layout(
                types.names, types.has_header, roles.id, roles.features, types.list_lengths
            ),
            appending=Appending(self),
        )

    def chunks(self) -> Iterator[tuple[int, Chunk]]:
        """Yield each chunk of each file, in order, with the file's number."""
        return chunks_of(self.tables)

    def grids(self, work: Work) -> Iterator[tuple[int, Grid]]:
        """Yield the rows of each chunk, split on all threads, with the number of their file."""
        return map_grids(self.tables, lambda file, grid: (file, grid), work)

    def count_rows(self, enough: float) -> int:
        """Return the number of rows, or stop counting at any number from `enough` up."""
        rows, chunks = 0, self.chunks()
        while rows < enough and (found := next(chunks, None)):
            rows += len(self.tables[found[0]].grid(found[1]))
        return rows

    def parse(self, file: int, chunk: Chunk) -> Parsed:
        """Split a chunk into cells, and read its features and weights."""
        table, columns = self.tables[file], self.roles.numeric
        grid = table.grid(chunk)
        try:
            numbers = self._numbers(file, grid)
        except FaultyCell as fault:
            line, column = grid.lines[fault.row], columns[fault.index]
            mends = "".join(
                self._further_mends(table, grid, fault.row) if is_word(fault.cell) else ()
            )
            place = table.place(line, column)
            raise CellError(
                f"{place}: {fault}, or leave the column out with --exclude.{mends}"
            ) from None
        texts, weights = self._texts(grid), self._weights(file, grid)
        return Parsed(file, table, grid, self.roles.id, numbers, texts, weights, table.share(chunk))

    def _numbers(self, file: int, grid: Grid) -> np.ndarray:
        columns = self.roles.numeric
        if self.options.metric != "alleles":
            return grid.numbers(columns, self.notations[file]).astype(self.dtype, copy=False)
        return calls_in(grid, columns, self.options.table.na, self._is_text, self.is_surveyed)

    @cached_property
    def _is_text(self) -> np.ndarray:
        return np.array(
            [self.types.kinds[at] is ColumnType.TEXT for at in self.roles.numeric], bool
        )

    def _weights(self, file: int, grid: Grid) -> np.ndarray | None:
        if (column := self.roles.weights) is None:
            return None
        notation = self.notations[file]
        currency = (notation.currencies or {}).get(len(self.roles.numeric), "")
        try:
            numbers = grid.numbers([column], notation._replace(currencies={0: currency}))
        except FaultyCell as fault:
            place = self.tables[file].place(grid.lines[fault.row], column)
            raise CellError(f"{place}: {fault}.") from None
        weights = numbers[:, 0].astype(float)
        check_weights(
            weights, self.options, lambda row: self.tables[file].place(grid.lines[row], column)
        )
        return weights

    def _further_mends(self, table: Table, grid: Grid, row: int) -> Iterator[str]:
        """Yield what else a word among the numbers of a text file may call for."""
        if not table.delimiter:
            return
        yield " If it means a missing value, give it to --na."
        if self.roles.id is None or self.roles.id_is_guess:
            yield " If the column holds ids, give it to --id."
        cells = grid.rows(row, row + 1).strings(np.arange(table.width))[0]
        if table.width > 1 and not any(map(is_number, cells)):
            yield f" If this line is the header, give --skip-rows {grid.lines[row] - 1}."
        elif grid.lines[row] == table.start.line:
            yield " If the header is not the line above, give --skip-rows."

    def _texts(self, grid: Grid) -> Texts:
        columns = self.roles.textual
        if not len(columns):
            return Texts(np.empty((len(grid), 0), np.int32), [])
        codes, words = arrow.distinct(grid.texts(columns))
        missing = {*self.options.table.na, *([""] if self.tables[0].types else MISSING_CATEGORY)}
        is_missing = np.array([word in missing for word in words], bool)
        return Texts(np.where(is_missing[codes], -1, codes).reshape(len(grid), len(columns)), words)

    def values(self, numbers: np.ndarray, texts: Texts, place: Callable[[int], str]) -> np.ndarray:
        """Return the numeric and the text features together. `place` names a row's line."""
        if not len(self.roles.textual):
            return numbers

        def place_of_cell(column: int, row: int) -> str:
            return f"{place(row)}, column {shown(self.roles.text_features[column].name)}"

        values = np.empty((len(numbers), len(self.roles.is_text)))
        values[:, ~self.roles.is_text] = numbers
        values[:, self.roles.is_text] = coded(texts, self.codings, place_of_cell)
        return values


def open_reader(
    sources: list[Source], options: Preparation, work: Work, expected: Expected | None = None
) -> Reader:
    """Find the layout of the files, and guess the types of the columns, the id and the features."""
    tables = open_tables(sources, options.table, in_any_order=expected is not None)
    return reader_of(tables, options, work, expected)


def reader_of(
    tables: list[Table], options: Preparation, work: Work, expected: Expected | None = None
) -> Reader:
    """Do what `open_reader` does, for files whose layout has been found."""
    try:
        return judged_reader(Survey(tables, work, is_whole=False), options, expected)
    except DataError:  # A column may lack numbers only at first.
        if expected and not options.transpose:
            raise
        return judged_reader(Survey(tables, work, is_whole=True), options, expected)


def judged_reader(
    survey: Survey,
    options: Preparation,
    expected: Expected | None,
    types: ColumnTypes | None = None,
) -> Reader:
    """Make a reader by what a survey shows, of the types too unless they are given."""
    types = types or survey.column_types(options)
    roles = choose_roles(types, options, survey.tables[0].source.name, expected)
    # The weights come last, where `Reader._weights` looks for their currency.
    numeric = roles.numeric if roles.weights is None else np.append(roles.numeric, roles.weights)
    notations = survey.notations(numeric, options.table)
    return Reader(survey.tables, options, types, roles, notations, survey.is_whole, expected)
