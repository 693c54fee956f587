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
from hcluster_cli.io.table.numbers import FaultyCell, Notation, sort_cells
from hcluster_cli.io.writing import as_arrow
from hcluster_cli.runtime.work import Work

from .inference import ColumnType, sample_rows
from .reader import Reader

Render = Callable[[int, Any], list[pa.Array]]
"""Takes the number of a file and some of its rows, and returns their columns."""

# A code such as 007, a whole number too long for a float, and a currency are lost in a number.
_NO_MERE_NUMBER = r"^-?0[0-9]|^-?[0-9]{16,}$|\p{Sc}|[A-DF-Za-df-z]"
_WHOLE = r"^-?[0-9]{1,15}$"


class Appending(NamedTuple):
    """Knows the types in which a reader's cells are stored."""

    reader: Reader

    @property
    def id_type(self) -> pa.DataType | None:
        """Return the type of the ids, if all files store them as the same kind of integer."""
        reader, column = self.reader, self.reader.roles.id
        if column is None or reader.options.transpose:
            return None
        kind, *others = {
            table.types[column] if table.types else arrow.TEXT for table in reader.tables
        }
        return kind if not others and pa.types.is_integer(kind) else None

    @property
    def id_name(self) -> str:
        """Return the heading of the ids, which is empty if they have none."""
        column = self.reader.roles.id
        return (
            ""
            if column is None or self.reader.options.transpose
            else self.reader.types.names[column]
        )

    def first_ids(self) -> np.ndarray:
        """Return the ids of the first rows."""
        grids, column = [grid for _, grid in sample_rows(self.reader.tables)], self.reader.roles.id
        if column is None:
            return np.arange(1, sum(map(len, grids)) + 1)
        return np.concatenate([grid.strings([column])[:, 0] for grid in grids])

    def renderer(self, form: str, work: Work) -> Render:
        """Return how rows become the columns of an output of this form."""
        tables = self.reader.tables
        if form not in TYPED_SUFFIXES:
            return partial(_whatever_file, methodcaller("written", form))
        if self.reader.options.transpose or all(
            own.types and own.types == tables[0].types for own in tables
        ):
            return partial(_whatever_file, methodcaller("arrays"))
        return partial(_typed_columns, self.reader.notations, self._numeric_types(work))

    def _numeric_types(self, work: Work) -> dict[int, pa.DataType]:
        """Read the table again, and find the columns that lose nothing as numbers."""
        reader = self.reader
        features, kinds = set(reader.roles.features), enumerate(reader.types.kinds)
        columns = [
            at
            for at, kind in kinds
            if kind is ColumnType.NUMBERS
            and at != reader.roles.id
            and at not in reader.types.list_lengths
        ]
        are_whole, are_numbers = np.ones((2, len(columns)), bool)
        for file, grid in reader.grids(work):
            cells = grid.texts(columns)
            is_number = sort_cells(cells, reader.options.table.na)[0]
            are_whole &= (
                (~is_number | arrow.matches(cells, _WHOLE))
                .reshape(len(grid), len(columns))
                .all(axis=0)
            )
            is_more = (
                (is_number & arrow.matches(cells, _NO_MERE_NUMBER))
                .reshape(len(grid), len(columns))
                .any(axis=0)
            )
            for index, column in enumerate(columns):
                if are_numbers[index] and column not in features:
                    are_numbers[index] = not is_more[index] and _reads(
                        grid, column, reader.notations[file]
                    )
        kept = zip(columns, are_whole, are_numbers, strict=True)
        return {
            at: pa.int64() if is_whole else pa.float64()
            for at, is_whole, is_kept in kept
            if is_kept
        }


def _whatever_file(columns: Callable[[Grid], list[pa.Array]], _: int, grid: Grid) -> list[pa.Array]:
    return columns(grid)


def _numbers(grid: Grid, column: int, notation: Notation) -> np.ndarray:
    return grid.numbers([column], notation._replace(currencies=None))[:, 0].astype(float)


def _reads(grid: Grid, column: int, notation: Notation) -> bool:
    try:
        _numbers(grid, column, notation)
    except FaultyCell:
        return False
    return True


def _typed_columns(
    notations: list[Notation], types: dict[int, pa.DataType], file: int, grid: Grid
) -> list[pa.Array]:
    return [
        arrow.cast(as_arrow(_numbers(grid, column, notations[file])), types[column])
        if column in types
        else grid.texts([column])
        for column in range(len(grid.arrays()))
    ]
