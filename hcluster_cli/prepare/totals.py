"""Finding a row of totals at the end of a file, which would pass for a far point."""

import re
from collections import deque
from collections.abc import Iterator

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.io.table.cells import shown
from hcluster_cli.io.table.grid import Table

from .reader import Parsed, Reader

_TOTAL = (
    r"(?i)((grand|sub|overall|column)[ -]?)?(totals?|sum|mean|average|avg)"
    r"( ?\(.*\)| result| all)?:?"
    r"|summe|gesamt|totale|totaal|合计|合計|итого"
)
# Totals are sought among so many last rows of each file, and their label among so many columns.
_CLOSING_ROWS, _LABEL_COLUMNS = 3, 10
# Among fewer rows, a sum could well be chance.
_FEWEST_SUMMED = 5


def is_total(label: str) -> bool:
    """Say if a label or a heading is that of totals or means."""
    return label[:1].isalpha() and bool(re.fullmatch(_TOTAL, label))


class Ending:
    """The last rows of a file, and enough of the others to tell if a closer look is needed."""

    def __init__(self, table: Table) -> None:
        self.table, self.rows, self.first_sum = table, 0, 0.0
        self.last: deque[Parsed] = deque(maxlen=_CLOSING_ROWS)

    def add(self, parsed: Parsed) -> None:
        """Take the file's next rows."""
        count = len(parsed.grid)
        self.rows += count
        with np.errstate(all="ignore"):
            self.first_sum += float(np.nansum(parsed.numbers[:, :1], dtype=float))
        self.last.extend(parsed.rows(row, row + 1) for row in range(count)[-_CLOSING_ROWS:])


def totals_error(reader: Reader, ending: Ending) -> DataError | None:
    """Return the error for a file that ends in a row of totals."""
    if ending.rows < 2:
        return None
    leading = range(min(ending.table.width, _LABEL_COLUMNS))
    columns = [column for column in leading if column not in reader.types.list_lengths]
    for row in list(ending.last)[ending.rows <= _CLOSING_ROWS :]:  # Never the file's first row.
        cells = zip(columns, row.grid.strings(columns)[0], strict=True)
        column, label = next(((at, cell) for at, cell in cells if cell), (0, ""))
        if is_total(label) and _is_labelled_total(reader, row, column, label):
            return _total_error(row, shown(label))
    last = ending.last[-1]
    if ending.rows > _FEWEST_SUMMED and last.numbers.shape[1] > 1:
        first = float(last.numbers[0, 0])
        if abs(ending.first_sum - 2 * first) <= 2e-6 * abs(first) and _is_sum(reader, last):
            return _total_error(last, "the sum of the rows above")
    return None


def _other_rows(reader: Reader, row: Parsed) -> Iterator[tuple[Parsed, np.ndarray]]:
    """Read a row's file again, and yield each chunk with the values of its rows but that one."""
    for chunk in row.table.chunks():
        parsed = reader.parse(row.file, chunk)
        yield parsed, parsed.numbers[parsed.grid.lines != row.grid.lines[0]].astype(float)


def _is_labelled_total(reader: Reader, row: Parsed, column: int, label: str) -> bool:
    """Say if no other row has the label, as a category would, and a mean is within their range."""
    count, low, high = 0, np.nan, np.nan
    for parsed, values in _other_rows(reader, row):
        count += int((parsed.grid.strings([column]) == label).sum())
        low = np.fmin(low, np.fmin.reduce(values, initial=np.nan))
        high = np.fmax(high, np.fmax.reduce(values, initial=np.nan))
    is_mean = label.lower() in ("mean", "average", "avg")
    return count == 1 and not (is_mean and ((row.numbers < low) | (row.numbers > high)).any())


def _is_sum(reader: Reader, row: Parsed) -> bool:
    sums, largest = np.zeros((2, row.numbers.shape[1]))
    with np.errstate(all="ignore"):
        for _, values in _other_rows(reader, row):
            sums += np.nansum(values, axis=0)
            largest = np.fmax(largest, np.fmax.reduce(np.abs(values), initial=0))
        is_sum = np.allclose(sums, row.numbers, rtol=1e-6, atol=0)
    return is_sum and bool((np.abs(row.numbers) > largest).all())


def _total_error(row: Parsed, sign: str) -> DataError:
    return DataError(
        f"{row.table.row_place(row.grid.lines[0])}: this looks like a row of totals ({sign}), not "
        "data. Remove it, or give --points to keep it."
    )
