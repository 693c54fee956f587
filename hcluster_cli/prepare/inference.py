"""Type inference: what each column holds, judged by the first chunk of rows."""

from dataclasses import dataclass
from enum import Enum
from itertools import islice

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.io.table import chunks
from hcluster_cli.io.table.cells import is_missing, is_number, mostly_numbers
from hcluster_cli.io.table.grid import Grid
from hcluster_cli.io.table.table import Table

# A column that is numbers in so many spread rows is numeric. Others are judged by more cells.
_GLANCE_ROWS = 5
_CELLS_JUDGED = 2_000


class ColumnType(Enum):
    """What a column holds."""

    NUMBERS = "numbers"
    """At least half of the cells that are not missing."""
    TEXT = "text"
    DISTINCT_TEXT = "distinct text"
    EMPTY = "empty"

    @property
    def is_text(self) -> bool:
        """Say if the cells are text, whether distinct or not."""
        return self in (ColumnType.TEXT, ColumnType.DISTINCT_TEXT)


@dataclass(frozen=True)
class ColumnTypes:
    """The name, the type and the first cell of each column."""

    names: list[str]
    """As in the header, or made up from the positions if there is none."""
    kinds: list[ColumnType]
    first_row: list[str]


def infer_types(tables: list[Table]) -> ColumnTypes:
    """Judge every column of the files."""
    width = tables[0].layout.width
    grids = _first_rows(tables)
    if not grids:
        raise DataError(f"{tables[0].source.name} has no rows below its header.")
    kinds = _kinds(grids, np.arange(width))
    _settle_empty_columns(kinds, tables)
    header = tables[0].layout.header or [f"column_{column + 1}" for column in range(width)]
    first_row = grids[0].rows(0, 1).strings(np.arange(width))[0]
    return ColumnTypes(list(header), kinds, first_row.tolist())


def _first_rows(tables: list[Table]) -> list[Grid]:
    """Return the first chunk's rows. Small files count together as one chunk."""
    grids: list[Grid] = []
    size = 0
    for grid in (table.grid(chunk) for table in tables for chunk in table.chunks()):
        grids += [grid] if len(grid) else []
        size += len(grid.text)
        if size >= chunks.CHUNK_BYTES // 4:
            break
    return grids


def _kinds(grids: list[Grid], columns: np.ndarray) -> list[ColumnType]:
    # Rows spread over the block spare the numeric columns a look at every cell.
    grid = max(grids, key=len)
    rows = sorted(set(np.linspace(0, len(grid) - 1, _GLANCE_ROWS).astype(int).tolist()))
    glance = np.concatenate([grid.rows(row, row + 1).strings(columns) for row in rows])
    unsure = np.flatnonzero([not all(map(is_number, column)) for column in glance.T.tolist()])
    kinds = [ColumnType.NUMBERS] * len(columns)
    strings = np.concatenate([grid.strings(columns[unsure]) for grid in grids])
    for index, cells in zip(unsure, strings.T.tolist(), strict=True):
        kinds[index] = _kind(cells)
    return kinds


def _kind(cells: list[str]) -> ColumnType:
    distinct = set(cells)
    missing = set(filter(is_missing, distinct))
    filled = [cell for cell in cells if cell not in missing]
    if not filled:
        return ColumnType.EMPTY
    if mostly_numbers(filled[:: 1 + len(filled) // _CELLS_JUDGED]):
        return ColumnType.NUMBERS
    is_distinct = len(distinct) == len(cells) and "" not in distinct
    return ColumnType.DISTINCT_TEXT if is_distinct else ColumnType.TEXT


def _settle_empty_columns(kinds: list[ColumnType], tables: list[Table]) -> None:
    """Look further down the columns that start empty, since they may fill up later."""
    empty = np.flatnonzero([kind is ColumnType.EMPTY for kind in kinds])
    later = ((table, chunk) for table in tables for chunk in table.chunks())
    for table, chunk in islice(later, 1, None if len(empty) else 0):
        grid = table.grid(chunk)
        if (grid.sizes[:, empty] > 1).any():
            for column, kind in zip(empty, _kinds([grid], empty), strict=True):
                kinds[column] = ColumnType.TEXT if kind is ColumnType.DISTINCT_TEXT else kind
            empty = np.flatnonzero([kind is ColumnType.EMPTY for kind in kinds])
        if not len(empty):
            return
