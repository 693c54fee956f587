"""What can vouch for a table without ids: a few rows as rough numbers, whatever their cells."""

from contextlib import suppress

import numpy as np

from hcluster_cli.io.table.cells import read_number
from hcluster_cli.io.table.numbers import FaultyCell, Notation

from .reader import Reader

# Each column is read on its own, and more would add nothing to the test.
_MOST_COLUMNS = 2_000


def has_row_numbers(reader: Reader, ids: np.ndarray) -> bool:
    """Say if the ids are only positions: our own, or the row numbers of R or pandas."""
    if ids.dtype != object:
        return True
    if reader.options.transpose or reader.options.id is not None or reader.roles.id is None:
        return False
    is_unnamed = reader.types.names[reader.roles.id].strip().lower() in ("", "unnamed: 0")
    is_unnamed = is_unnamed or reader.types.has_row_numbers
    first = int(ids[0] == "1")
    return is_unnamed and all(text == str(row) for row, text in enumerate(ids, first))


def loose_values(reader: Reader, rows: np.ndarray) -> np.ndarray:
    """Return these input rows, so that alike cells are near numbers. The id is left out."""
    others = [at for at in range(len(reader.types.names)) if at != reader.roles.id]
    lists = [at for at in others if at in reader.types.list_lengths]
    columns = np.array([at for at in others if at not in lists], int)
    columns = columns[:: len(columns) // _MOST_COLUMNS + 1]
    cells = np.empty((len(rows), len(columns)), object)
    items = np.zeros((len(rows), sum(reader.types.list_lengths[at] for at in lists)))
    start = 0
    for file, chunk in reader.chunks():
        grid = reader.tables[file].grid(chunk)
        for at in np.flatnonzero((start <= rows) & (rows < start + len(grid))):
            row = grid.rows(rows[at] - start, rows[at] - start + 1)
            cells[at] = row.strings(columns)[0]
            with suppress(FaultyCell):
                items[at] = np.nan_to_num(row.numbers(lists, Notation())[0])
        start += len(grid)
        if start > rows.max():
            break
    values = np.empty(cells.shape)
    for column, texts in enumerate(cells.T):
        values[:, column] = _as_numbers(texts)
    return np.hstack([values, items[:, :_MOST_COLUMNS]])


def _as_numbers(texts: np.ndarray) -> np.ndarray:
    """Give a stray cell the median of its column, and number the words of a text column."""
    try:
        numbers = texts.astype(float)
    except ValueError:
        numbers = np.array(list(map(_number, texts)))
    is_number = np.isfinite(numbers)
    if is_number.mean() < 0.5:
        return np.unique(texts, return_inverse=True)[1]
    return np.where(is_number, numbers, np.median(numbers[is_number]))


def _number(text: str) -> float:
    for decimal in ".,":
        with suppress(ValueError):
            return read_number(text, decimal)
    return np.nan
