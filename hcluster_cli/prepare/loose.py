"""A few rows as rough numbers, whatever their cells hold. No cell is an error here."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from hcluster_cli.formats.table.cells import read_number
from hcluster_cli.prepare.reader import Reader

_MOST_COLUMNS = 2_000


def loose_values(reader: Reader, rows: np.ndarray) -> np.ndarray:
    """Return these input rows, so that alike cells are near numbers. The id is left out."""
    columns = np.array([at for at in range(len(reader.survey.names)) if at != reader.roles.id], int)
    columns = columns[:: len(columns) // _MOST_COLUMNS + 1]
    cells = np.empty((len(rows), len(columns)), object)
    start = 0
    for table, piece in reader.pieces():
        grid = table.grid(piece)
        for at in np.flatnonzero((start <= rows) & (rows < start + len(grid))):
            cells[at] = grid.rows(rows[at] - start, rows[at] - start + 1).strings(columns)[0]
        start += len(grid)
        if start > rows.max():
            break
    values = np.empty(cells.shape)
    for column, texts in enumerate(cells.T):
        values[:, column] = _as_numbers(texts)
    return values


def _as_numbers(texts: np.ndarray) -> np.ndarray:
    """Give a stray cell the median of its column, and number the words of a text column."""
    try:
        numbers = texts.astype(float)
    except ValueError:
        numbers = np.array(list(map(_number, texts)))
    is_number = np.isfinite(numbers)
    if is_number.mean() < 0.5:
        return np.unique(texts, return_inverse=True)[1]
    return (
        numbers if is_number.all() else np.where(is_number, numbers, np.median(numbers[is_number]))
    )


def _number(text: str) -> float:
    for decimal in ".,":
        with suppress(ValueError):
            return read_number(text, decimal)
    return np.nan
