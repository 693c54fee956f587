"""The input's own cells, as columns to write beside the clusters."""

from collections.abc import Callable
from functools import partial
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from hcluster_cli.io import arrow
from hcluster_cli.io.names import TYPED_SUFFIXES
from hcluster_cli.io.table.grid import Grid
from hcluster_cli.io.table.numbers import FaultyCell, Notation
from hcluster_cli.io.text import joined_cells
from hcluster_cli.io.writing import as_arrow
from hcluster_cli.runtime.work import Work

from .inference import ColumnType, sample_rows
from .reader import Reader

Render = Callable[[int, Any], list[pa.Array]]
"""Takes the number of a file and some of its rows, and returns their columns."""

# A code such as 007, a whole number too long for a float, and a currency are lost in a number.
_NO_MERE_NUMBER = r"^-?0[0-9]|^-?[0-9]{16,}$|\p{Sc}|[A-DF-Za-df-z]"


class Appending(NamedTuple):
    """Knows the types in which a reader's cells are stored."""

    reader: Reader

    @property
    def id_type(self) -> pa.DataType | None:
        """Return the type of the ids, if all files store them as the same kind of integer."""
        reader, column = self.reader, self.reader.roles.id
        if column is None or reader.options.transpose:
            return None
        kinds = {table.types[column] if table.types else arrow.TEXT for table in reader.tables}
        return kinds.pop() if len(kinds) == 1 and all(map(pa.types.is_integer, kinds)) else None

    @property
    def id_name(self) -> str:
        """Return the heading of the ids, which is empty if they have none."""
        if self.reader.roles.id is None or self.reader.options.transpose:
            return ""
        return self.reader.types.names[self.reader.roles.id]

    def first_ids(self) -> np.ndarray:
        """Return the ids of the first rows."""
        grids, column = [grid for _, grid in sample_rows(self.reader.tables)], self.reader.roles.id
        if column is None:
            return np.arange(1, sum(map(len, grids)) + 1)
        return np.concatenate([grid.strings([column])[:, 0] for grid in grids])

    def renderer(self, form: str, work: Work, columns: list[int] | None = None) -> Render:
        """Return how these columns of some rows, or all, are written in an output of this form."""
        tables = self.reader.tables
        have_one_schema = all(table.types and table.types == tables[0].types for table in tables)
        are_alike = have_one_schema or self.reader.options.transpose
        if form not in TYPED_SUFFIXES and columns is None:
            as_text = partial(_joined_texts, tables[0].width, form)
            return partial(_whatever_file, methodcaller("written", form) if are_alike else as_text)
        if are_alike:
            return partial(_whatever_file, methodcaller("arrays", columns))
        columns = list(range(tables[0].width)) if columns is None else columns
        types = self._numeric_types(columns, work) if form in TYPED_SUFFIXES else {}
        return partial(_typed_columns, self.reader, columns, types)

    def _numeric_types(self, columns: list[int], work: Work) -> dict[int, pa.DataType]:
        """Read the table again, and find those of the columns that lose nothing as numbers."""
        reader = self.reader
        numeric = {column for column in columns if reader.types.kinds[column] is ColumnType.NUMBERS}
        types = dict.fromkeys(numeric - {reader.roles.id, *reader.types.list_lengths}, pa.int64())
        for file, grid in reader.grids(work):
            for column in list(types):
                try:
                    is_given = ~np.isnan(_numbers(grid, column, reader.notations[file]))
                except FaultyCell:
                    del types[column]
                    continue
                cells = arrow.call("filter", grid.texts([column]), is_given)
                if arrow.matches(cells, _NO_MERE_NUMBER).any():
                    del types[column]
                elif not arrow.matches(cells, "^-?[0-9]+$").all():
                    types[column] = pa.float64()
        return types


def _whatever_file(columns: Callable[[Grid], list[pa.Array]], _: int, grid: Grid) -> list[pa.Array]:
    return columns(grid)


def _joined_texts(width: int, delimiter: str, grid: Grid) -> list[pa.Array]:
    """Return each row as one piece of delimited text, which files of any kind give alike."""
    return [joined_cells(grid.texts(np.arange(width)), width, delimiter)]


def _numbers(grid: Grid, column: int, notation: Notation) -> np.ndarray:
    return grid.numbers([column], notation._replace(currencies=None))[:, 0].astype(float)


def _typed_columns(
    reader: Reader, columns: list[int], types: dict[int, pa.DataType], file: int, grid: Grid
) -> list[pa.Array]:
    def typed(column: int) -> pa.Array:
        return arrow.cast(as_arrow(_numbers(grid, column, reader.notations[file])), types[column])

    return [typed(column) if column in types else grid.texts([column]) for column in columns]
