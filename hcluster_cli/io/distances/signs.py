"""What the first rows of a distance file show, as cells of text."""

import math
from collections.abc import Sequence

from ..table.cells import is_missing
from .values import NOISE

Row = list[str]


def value(row: Row, column: int) -> float:
    """Return a cell's number, or NaN unless that cell is there and is a plain number."""
    try:
        return float(row[column].replace(",", "."))
    except (IndexError, ValueError):
        return math.nan


def is_zero(number: float) -> bool:
    """Say if a number is 0 but for rounding."""
    return abs(number) <= NOISE


def has_zero_diagonal(rows: Sequence[Row], first_column: int = 0) -> bool:
    """Say if the diagonal that starts in `first_column` of the first row is all 0."""
    return all(is_zero(value(row, column)) for column, row in enumerate(rows, first_column))


def trimmed(row: Row) -> Row:
    """Return the row without the empty cells at its end."""
    return row[: max((column + 1 for column, cell in enumerate(row) if cell), default=0)]


def extent(row: Row) -> int:
    """Return the number of cells up to the last that is not missing."""
    return next((end for end in range(len(row), 0, -1) if not is_missing(row[end - 1])), 0)
