"""A grid's columns as floats: in bulk if they are plain, else cell by cell."""

import csv
import io
from collections import Counter

import numpy as np

from ..plain_numbers import json_numbers
from . import cells
from .grid import Columns, Grid

# Each cell that votes on the decimal mark costs a regular expression.
_CELLS_OF_EVIDENCE = 5_000


class CellError(Exception):
    """A bad cell, found by code that knows neither the file nor the column's name."""

    def __init__(self, line: int, column: int, cell: str, cause: str) -> None:
        super().__init__(f"{cells.shown(cell)} {cause}")
        self.line, self.column = line, column


def read_numbers(grid: Grid, columns: Columns, decimal: str | None) -> np.ndarray:
    """Read these columns as floats, with NaN for a missing cell."""
    values = _plain_numbers(grid.select(columns), decimal)
    if values is None or len(values) != len(grid) * len(columns):
        return _cell_by_cell(grid, columns, decimal)
    return grid.arrange(values, columns)


def find_decimal(grid: Grid, columns: Columns, delimiter: str) -> str | None:
    """Return the decimal mark that the numbers show, or None if they do not."""
    text = grid.select(columns).tobytes()
    if b"," not in text and delimiter != ";":
        return None
    marked = [cell for cell in text.decode().split("\0") if "," in cell or "." in cell]
    step = 1 + len(marked) // _CELLS_OF_EVIDENCE
    votes = Counter(map(cells.decimal_marks, marked[::step]))
    if votes["."] or votes[","]:
        return "," if votes[","] > votes["."] else "."
    if delimiter == ";" and marked:  # Where semicolons are used, 1.234 often means 1234.
        for (row, column), cell in np.ndenumerate(grid.strings(columns)):
            if cells.is_ambiguous(cell, "."):
                raise CellError(
                    grid.lines[row], int(columns[column]), cell, cells.ambiguity(cell, ".")
                )
    return None


def _plain_numbers(text: np.ndarray, decimal: str | None) -> np.ndarray | None:
    """Read the cells as one long list, so that a wide table costs no more than a narrow one."""
    column = text.tobytes()
    if decimal == ",":
        if b"." in column:
            return None
        text = np.frombuffer(column.replace(b",", b"."), np.uint8)
    elif b"," in column:
        return None
    values = json_numbers(_ended_by(text, ",")[:-1])
    return _by_pandas(_ended_by(text, "\n")) if values is None else values


def _ended_by(text: np.ndarray, separator: str) -> bytes:
    return (text + (text == 0) * np.uint8(ord(separator))).tobytes()


def _by_pandas(column: bytes) -> np.ndarray | None:
    """Read by pandas, which knows more spellings but takes longer to import than most jobs run."""
    import pandas as pd

    # Before pandas 3.1 the default converter can be wrong in the last digit.
    is_exact = tuple(int(part) for part in pd.__version__.split(".")[:2]) >= (3, 1)
    try:
        # The leading number keeps pandas from reading a column of True and False as 1 and 0.
        frame = pd.read_csv(
            io.BytesIO(b"0.5\n" + column),
            header=None,
            dtype=np.float64,
            na_values=cells.MISSING,
            keep_default_na=False,
            skip_blank_lines=False,
            quoting=csv.QUOTE_NONE,
            low_memory=False,
            **({} if is_exact else {"float_precision": "round_trip"}),
        )
    except ValueError:
        return None
    values = frame.to_numpy(copy=True)[1:, 0]
    return None if np.isinf(values).any() else values


def _cell_by_cell(grid: Grid, columns: Columns, decimal: str | None) -> np.ndarray:
    strings = grid.strings(columns)
    values = []
    currencies: dict[int, str] = {}
    for position, cell in enumerate(strings.flat):
        row, index = divmod(position, len(columns))
        try:
            values.append(cells.read_number(cell, decimal))
            if (sign := cells.currency(cell)) and currencies.setdefault(index, sign) != sign:
                raise ValueError(
                    f"is not in {currencies[index]}, as the cells above are. Convert it"
                )
        except ValueError as error:
            raise CellError(grid.lines[row], int(columns[index]), cell, str(error)) from None
    return np.array(values).reshape(strings.shape)
