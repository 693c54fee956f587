"""Turns each piece of the input into ids and values. In-memory and streaming jobs share it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.formats.source import Source
from hcluster_cli.formats.table.cells import MISSING_CATEGORY, shown
from hcluster_cli.formats.table.grid import Grid
from hcluster_cli.formats.table.pieces import Piece
from hcluster_cli.formats.table.table import Table, open_tables
from hcluster_cli.prepare.options import InputOptions
from hcluster_cli.prepare.roles import Roles, choose_roles
from hcluster_cli.prepare.survey import Kind, Survey, survey_columns
from hcluster_cli.prepare.suspicions import refuse_totals


class Rows(NamedTuple):
    """One piece, read."""

    table: Table
    grid: Grid
    ids: np.ndarray | None
    numbers: np.ndarray
    """The numeric features, with NaN for a missing cell."""
    categories: np.ndarray
    """The other features as strings, with None for a missing cell."""


@dataclass(frozen=True)
class Reader:
    tables: list[Table]
    survey: Survey
    roles: Roles
    options: InputOptions
    numeric: np.ndarray
    """The columns of the numeric features."""
    textual: np.ndarray

    @property
    def name(self) -> str:
        return self.tables[0].source.name

    @property
    def tab_separated(self) -> bool:
        return self.tables[0].layout.delimiter == "\t"

    def pieces(self) -> Iterator[tuple[Table, Piece]]:
        return ((table, piece) for table in self.tables for piece in table.pieces())

    def read(self, table: Table, piece: Piece) -> Rows:
        grid = table.grid(piece)
        numbers = table.numbers(grid, self.numeric)
        if piece.is_last and not self.options.points:
            refuse_totals(grid, numbers, table.source.name)
        categories = grid.strings(self.textual)
        categories[np.frompyfunc(MISSING_CATEGORY.__contains__, 1, 1)(categories).astype(bool)] = (
            None
        )
        ids = None if self.roles.id is None else grid.strings([self.roles.id])[:, 0]
        return Rows(table, grid, ids, numbers, categories)

    def missing_error(self, rows: Rows) -> DataError | None:
        """For the first missing cell that `--missing` does not deal with."""
        rule = self.options.missing
        if rule == "mean" and rows.ids is not None:
            no_values = np.flatnonzero(np.isnan(rows.numbers).all(axis=1))
            for row in no_values[rows.ids[no_values] == ""]:
                return DataError(
                    f"{rows.table.source.name}, line {rows.grid.lines[row]}: a row with no id and "
                    "no values, such as a row of units. Remove it, or give --missing drop."
                )
        if rule == "error" and (gaps := np.isnan(rows.numbers)).any():
            columns, ways = self.numeric, "drop, mean or pairwise"
        elif (
            rule in ("error", "mean") and (gaps := np.equal(rows.categories, np.array(None))).any()
        ):
            columns, ways = self.textual, "drop or pairwise (a category has no mean)"
        else:
            return None
        row, index = divmod(int(gaps.argmax()), len(columns))
        cell = rows.grid.rows(row, row + 1).strings([columns[index]])[0, 0]
        place = rows.table.place(rows.grid.lines[row], columns[index])
        return DataError(
            f"{place}: a missing value ({shown(cell) if cell else 'an empty cell'}). "
            f"Give --missing {ways}, or leave the column out with --exclude."
        )

    def without_id(self) -> Reader:
        """For when the guessed id turns out to repeat below the first block."""
        kinds = [
            Kind.TEXT if i == self.roles.id else kind for i, kind in enumerate(self.survey.kinds)
        ]
        return _plan(self.tables, replace(self.survey, kinds=kinds), self.options)


def open_reader(sources: list[Source], options: InputOptions) -> Reader:
    tables = open_tables(sources, options.table)
    reader = _plan(tables, survey_columns(tables), options)
    return replace(reader, tables=[table.with_decimal(reader.numeric) for table in tables])


def _plan(tables: list[Table], survey: Survey, options: InputOptions) -> Reader:
    roles = choose_roles(survey, options, tables[0].source.name)
    features, categorical = np.array(roles.features, int), np.array(roles.categorical, bool)
    return Reader(tables, survey, roles, options, features[~categorical], features[categorical])


def describe_row(file_name: str, line: int, row_id: object) -> str:
    text = str(row_id)
    is_plain = text.isprintable() and len(text) <= 40
    return f"{file_name}, line {line} (id {text if is_plain else shown(text)})"
