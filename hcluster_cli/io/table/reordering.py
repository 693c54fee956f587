"""A table seen with its columns in another order, so that it can be read together with others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from .chunks import Chunk, Position
from .grid import Columns, Grid, Table
from .numbers import Notation
from .selection import same_names


class _ReorderedGrid(Grid):
    def __init__(self, grid: Grid, order: np.ndarray) -> None:
        self._grid, self._order, self.lines = grid, order, grid.lines

    def _own(self, columns: Columns) -> np.ndarray:
        return self._order[np.asarray(columns, int)]

    def rows(self, start: int, stop: int) -> Grid:
        return _ReorderedGrid(self._grid.rows(start, stop), self._order)

    def texts(self, columns: Columns) -> pa.Array:
        return self._grid.texts(self._own(columns))

    def arrays(self, columns: Columns | None = None) -> list[pa.Array]:
        return self._grid.arrays(self._order if columns is None else self._own(columns))

    def numbers(self, columns: Columns, notation: Notation) -> np.ndarray:
        return self._grid.numbers(self._own(columns), notation)

    def tally(self, columns: Columns, na: Sequence[str]) -> np.ndarray:
        return self._grid.tally(self._own(columns), na)


@dataclass(frozen=True, eq=False)
class ReorderedTable(Table):
    """A file whose column i is its `original`'s column `order[i]`."""

    original: Table
    order: list[int]

    def chunks(self, start: Position | None = None, is_glance: bool = False) -> Iterator[Chunk]:
        return self._own.chunks(start, is_glance)

    def grid(self, chunk: Chunk) -> Grid:
        return _ReorderedGrid(self._own.grid(chunk), np.array(self.order))

    def share(self, chunk: Chunk) -> float:
        return self.original.share(chunk)

    @cached_property
    def _own(self) -> Table:
        """Return the original with this table's source, which differs on another machine."""
        return replace(self.original, source=self.source)

    @property
    def delimiter(self) -> str | None:
        return self.original.delimiter

    @property
    def types(self) -> Sequence[pa.DataType] | None:
        types = self.original.types
        return types and [types[column] for column in self.order]

    @property
    def list_lengths(self) -> dict[int, int]:
        return {self.order.index(at): length for at, length in self.original.list_lengths.items()}


def in_order_of(first: Table, table: Table) -> Table:
    """Return the table with its columns as the `first` has them, if it has the same by name."""
    if not first.header or not table.header or table.header == first.header:
        return table
    order = same_names(first.header, table.header)
    if table.width != first.width or None in order:
        return table
    places = [place for place in order if place is not None]
    return ReorderedTable(table.source, first.header, table.width, table.start, table, places)
