"""Parses each chunk of delimited files into ids and features."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.io.source import Source
from hcluster_cli.io.table.cells import MISSING_CATEGORY, shown
from hcluster_cli.io.table.chunks import Chunk
from hcluster_cli.io.table.grid import Grid
from hcluster_cli.io.table.table import Table, open_tables

from .inference import ColumnType, ColumnTypes, infer_types
from .options import Preparation
from .roles import Roles, choose_roles
from .rows import TableInfo
from .sanity import refuse_totals


class Parsed(NamedTuple):
    """One chunk, parsed."""

    table: Table
    grid: Grid
    ids: np.ndarray | None
    numbers: np.ndarray
    """The numeric features, with NaN for a missing cell."""
    categories: np.ndarray
    """The other features as strings, with None for a missing cell."""


@dataclass(frozen=True)
class Reader:
    """Files with the same columns, whose roles have been chosen."""

    tables: list[Table]
    types: ColumnTypes
    roles: Roles
    options: Preparation
    numeric: np.ndarray
    textual: np.ndarray
    """The columns of the numeric features, and those of the others."""

    @property
    def name(self) -> str:
        """Return what messages call the table."""
        return self.tables[0].source.name

    def info(self) -> TableInfo:
        """Return what is known of the table before its rows are read."""
        roles, tab_separated = self.roles, self.tables[0].layout.delimiter == "\t"
        features = roles.feature_names, roles.left_out, np.array(roles.categorical, bool)
        return TableInfo(self.options, tab_separated, self.types.names, *features)

    def chunks(self) -> Iterator[tuple[Table, Chunk]]:
        """Yield each chunk of each file, in order."""
        return ((table, chunk) for table in self.tables for chunk in table.chunks())

    def count_rows(self, enough: float) -> int:
        """Return the number of rows, or stop counting at any number from `enough` up."""
        rows, chunks = 0, self.chunks()
        while rows < enough and (found := next(chunks, None)):
            rows += len(found[0].grid(found[1]))
        return rows

    def parse(self, table: Table, chunk: Chunk) -> Parsed:
        """Split a chunk into cells, and read its id and feature columns."""
        grid = table.grid(chunk)
        numbers = table.numbers(grid, self.numeric)
        if chunk.is_last and not self.options.points:
            refuse_totals(grid, numbers, table.source.name)
        categories = grid.strings(self.textual)
        is_missing = np.frompyfunc(MISSING_CATEGORY.__contains__, 1, 1)(categories)
        categories[is_missing.astype(bool)] = None
        ids = None if self.roles.id is None else grid.strings([self.roles.id])[:, 0]
        return Parsed(table, grid, ids, numbers, categories)

    def missing_error(self, parsed: Parsed) -> DataError | None:
        """Return the error for the first missing cell that the rule for them does not deal with."""
        rule, (table, grid, ids, numbers, categories) = self.options.missing, parsed
        if rule == "mean" and ids is not None:
            no_values = np.flatnonzero(np.isnan(numbers).all(axis=1))
            for row in no_values[ids[no_values] == ""]:
                return DataError(
                    f"{table.source.name}, line {grid.lines[row]}: a row with no id and no values, "
                    "such as a row of units. Remove it, or give --missing drop."
                )
        if rule == "error" and (is_missing := np.isnan(numbers)).any():
            columns, ways = self.numeric, "drop, mean or pairwise"
        elif rule in ("error", "mean") and (is_missing := categories == np.array(None)).any():
            columns, ways = self.textual, "drop or pairwise (a category has no mean)"
        else:
            return None
        row, index = divmod(int(is_missing.argmax()), len(columns))
        cell = grid.rows(row, row + 1).strings([columns[index]])[0, 0]
        return DataError(
            f"{table.place(grid.lines[row], columns[index])}: a missing value "
            f"({shown(cell) if cell else 'an empty cell'}). "
            f"Give --missing {ways}, or leave the column out with --exclude."
        )

    def without_id(self) -> "Reader":
        """Choose the roles again, since the guessed id has turned out to repeat further down."""
        numbered = enumerate(self.types.kinds)
        kinds = [ColumnType.TEXT if at == self.roles.id else kind for at, kind in numbered]
        return _with_roles(self.tables, replace(self.types, kinds=kinds), self.options)


def open_reader(sources: list[Source], options: Preparation) -> Reader:
    """Find the layout of the files, the types of their columns, and the id and the features."""
    tables = open_tables(sources, options.table)
    reader = _with_roles(tables, infer_types(tables), options)
    return replace(reader, tables=[table.with_decimal(reader.numeric) for table in tables])


def _with_roles(tables: list[Table], types: ColumnTypes, options: Preparation) -> Reader:
    roles = choose_roles(types, options, tables[0].source.name)
    features, categorical = np.array(roles.features, int), np.array(roles.categorical, bool)
    return Reader(tables, types, roles, options, features[~categorical], features[categorical])
