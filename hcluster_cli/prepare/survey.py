"""What each column holds, judged by the first block of rows."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from itertools import islice

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.formats.table import pieces
from hcluster_cli.formats.table.cells import is_missing, is_number, mostly_numbers
from hcluster_cli.formats.table.grid import Grid
from hcluster_cli.formats.table.table import Table

_GLANCE_ROWS = 5
_CELLS_JUDGED = 2_000


class Kind(Enum):
    NUMBERS = "numbers"
    """At least half of the cells that are not missing."""
    TEXT = "text"
    DISTINCT_TEXT = "distinct text"
    EMPTY = "empty"


@dataclass(frozen=True)
class Survey:
    names: list[str]
    """As in the header, or made up from the positions if there is none."""
    kinds: list[Kind]
    first_row: list[str]


def survey_columns(tables: list[Table]) -> Survey:
    width = tables[0].layout.width
    grids = _first_rows(tables)
    if not grids:
        raise DataError(f"{tables[0].source.name} has no rows below its header.")
    kinds = _kinds(grids, np.arange(width))
    _settle_empty_columns(kinds, tables)
    header = tables[0].layout.header or [f"column_{column + 1}" for column in range(width)]
    first_row = grids[0].rows(0, 1).strings(np.arange(width))[0]
    return Survey(list(header), kinds, first_row.tolist())


def _first_rows(tables: list[Table]) -> list[Grid]:
    """Small files count as one block."""
    grids: list[Grid] = []
    size = 0
    for grid in (table.grid(piece) for table in tables for piece in table.pieces()):
        grids += [grid] if len(grid) else []
        size += len(grid.text)
        if size >= pieces.PIECE_BYTES // 4:
            break
    return grids


def _kinds(grids: list[Grid], columns: np.ndarray) -> list[Kind]:
    # Rows spread over the block spare the numeric columns a look at every cell.
    grid = max(grids, key=len)
    rows = sorted(set(np.linspace(0, len(grid) - 1, _GLANCE_ROWS).astype(int).tolist()))
    glance = np.concatenate([grid.rows(row, row + 1).strings(columns) for row in rows])
    unsure = np.flatnonzero([not all(map(is_number, column)) for column in glance.T.tolist()])
    kinds = [Kind.NUMBERS] * len(columns)
    strings = np.concatenate([grid.strings(columns[unsure]) for grid in grids])
    for index, cells in zip(unsure, strings.T.tolist(), strict=True):
        kinds[index] = _kind(cells)
    return kinds


def _kind(cells: list[str]) -> Kind:
    distinct = set(cells)
    missing = set(filter(is_missing, distinct))
    filled = [cell for cell in cells if cell not in missing]
    if not filled:
        return Kind.EMPTY
    if mostly_numbers(filled[:: 1 + len(filled) // _CELLS_JUDGED]):
        return Kind.NUMBERS
    return Kind.DISTINCT_TEXT if len(distinct) == len(cells) and "" not in distinct else Kind.TEXT


def _settle_empty_columns(kinds: list[Kind], tables: list[Table]) -> None:
    """A column that starts empty may fill up later, and must not be dropped for that."""
    empty = np.flatnonzero([kind is Kind.EMPTY for kind in kinds])
    later = ((table, piece) for table in tables for piece in table.pieces())
    for table, piece in islice(later, 1, None if len(empty) else 0):
        grid = table.grid(piece)
        if (grid.sizes[:, empty] > 1).any():
            for column, kind in zip(empty, _kinds([grid], empty), strict=True):
                kinds[column] = Kind.TEXT if kind is Kind.DISTINCT_TEXT else kind
            empty = np.flatnonzero([kind is Kind.EMPTY for kind in kinds])
        if not len(empty):
            return
