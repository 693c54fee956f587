"""What the first rows of a distance file show, as cells of text."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..table.cells import is_missing
from .values import NOISE

Row = list[str]


def value(row: Row, column: int) -> float:
    """Return a cell's number, or NaN unless that cell is there and is a plain number."""
    try:
        return float(row[column].replace(",", "."))
    except (IndexError, ValueError):
        return math.nan


class Diagonal(NamedTuple):
    """The values that an item may have with itself: 0 for distances, 1 or 100 for similarities."""

    values: Sequence[int]

    def matches(self, numbers: Sequence[float]) -> bool:
        """Say if the numbers are all one of these values, but for rounding."""
        return any(
            all(abs(number - own) <= NOISE * max(own, 1) for number in numbers)
            for own in self.values
        )

    def is_in(self, rows: Sequence[Row], first_column: int = 0) -> bool:
        """Say if such a diagonal starts in `first_column` of the first row."""
        return self.matches([value(row, column) for column, row in enumerate(rows, first_column)])


def trimmed(row: Row) -> Row:
    """Return the row without the empty cells at its end."""
    return row[: max((column + 1 for column, cell in enumerate(row) if cell), default=0)]


def extent(row: Row) -> int:
    """Return the number of cells up to the last that is not missing."""
    return next((end for end in range(len(row), 0, -1) if not is_missing(row[end - 1])), 0)
