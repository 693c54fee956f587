"""The forms that a file of distances can have, and which of its cells hold the values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hcluster_cli.errors import DataError

from ..table.numbers import sort_cells
from ..table.records import Records
from .body import Body
from .signs import Row

Cells = tuple[pa.Array, np.ndarray]
"""Some cells, and the line of each."""


class PairList(NamedTuple):
    """A file whose rows are two ids and their distance."""

    body: Body
    columns: Sequence[int]
    """Of those three."""
    width: int
    """Of a usual row."""
    heading: str

    def values(self, rows: Records) -> Cells:
        """Return the distances. A further number means that a delimiter has split some cell."""
        width = max(self.width, max(self.columns) + 1)
        is_wrong = rows.widths <= max(self.columns)
        if len(longer := np.flatnonzero(rows.widths > width)):
            is_wrong[longer] = sort_cells(rows.select(longer).columns([width]), ())[0]
        for row in np.flatnonzero(is_wrong)[:1]:
            raise DataError(
                f"{self.body.place(rows.lines[row])}: expected two ids and a distance in "
                f"{width} cells, not {rows.widths[row]}. Mend or remove the row."
            )
        return rows.columns(self.columns[2:]), rows.lines


class Matrix(NamedTuple):
    """A file that is a square or a triangle."""

    body: Body
    head: list[Row]
    """Its first rows, without their names."""
    named: bool
    header: Row | None = None
    declared: int | None = None
    """PHYLIP's number of items."""

    def values(self, rows: Records) -> Cells:
        """Return all cells but the names."""
        return rows.cells_from(self.named), np.repeat(rows.lines, rows.widths - self.named)


class Condensed(NamedTuple):
    """A file of one column: the upper triangle row by row, as SciPy's `pdist` gives it."""

    body: Body
    heading: str

    def values(self, rows: Records) -> Cells:
        """Return the one cell of each row."""
        for line in rows.lines[rows.filled_from(1)][:1]:
            raise DataError(
                f"{self.body.place(line)}: several cells, where the lines above have one."
            )
        return rows.columns([0]), rows.lines


Form = PairList | Matrix | Condensed
