"""Sanity checks, for tables that read without fault and still may not be the points meant."""

import re
from collections import deque
from collections.abc import Iterator

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.io.table.cells import has_fraction, list_names, shown
from hcluster_cli.io.table.grid import Table
from hcluster_cli.runtime.work import Work

from .inference import FEWEST_COUNTED
from .matrices import CORNER, refuse_matrix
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
# With a smaller share of numbers, a column of text is plainly text.
_MIXED_SHARE = 0.05


class _Ending:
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


class Suspicions:
    """Takes a table's rows in order, and then says what it seems to be if not a table of points."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._rows = reader, 0
        self._ending = _Ending(reader.tables[0])
        self._totals: DataError | None = None
        self._corner: list[np.ndarray] = []
        self._counters, self._origins = np.zeros(0, int), np.zeros(0)

    def add(self, parsed: Parsed) -> None:
        """Take the next rows."""
        if parsed.table is not self._ending.table:
            self._totals = self._totals or _totals_error(self._reader, self._ending)
            self._ending = _Ending(parsed.table)
        self._ending.add(parsed)
        values = parsed.numbers
        if self._rows < CORNER:
            self._corner.append(values[: CORNER - self._rows, :CORNER].astype(float))
        if not self._rows and len(values):
            self._counters = np.flatnonzero(values[0] == np.round(values[0]))
            self._origins = values[0, self._counters].astype(float)
        for rows in (values[:2], values):  # Two rows rule out nearly every column.
            steps = np.arange(self._rows, self._rows + len(rows))[:, None]
            counts = (rows[:, self._counters] - self._origins == steps).all(axis=0)
            self._counters, self._origins = self._counters[counts], self._origins[counts]
        self._rows += len(values)

    def refuse(self) -> None:
        """Refuse totals and a matrix of distances, unless the user calls them points."""
        reader, names = self._reader, self._reader.roles.feature_names
        if reader.options.points:
            return
        if error := self._totals or _totals_error(reader, self._ending):
            raise error
        if self._rows == len(names) and not len(reader.roles.textual):
            refuse_matrix(np.concatenate(self._corner), reader.name)
        if reader.options.transpose and re.fullmatch(_TOTAL, names[-1]):
            raise DataError(
                f"{reader.name}, column {shown(names[-1])}: this looks like totals, not a point. "
                "Leave it out with --exclude, or give --points to cluster it too."
            )

    def warn(self, work: Work) -> None:
        """Warn of each feature that only counts the rows."""
        roles = self._reader.roles
        if (
            self._rows < FEWEST_COUNTED
            or len(roles.feature_names) < 2
            or self._reader.options.transpose
        ):
            return
        for feature in np.flatnonzero(~roles.is_text)[self._counters]:
            work.warn(
                f"Column {shown(roles.feature_names[feature])} only counts the rows, yet it is a "
                "feature. Make it the id with --id, or leave it out with --exclude."
            )


def _totals_error(reader: Reader, ending: _Ending) -> DataError | None:
    """Return the error for a file that ends in a row of totals."""
    if reader.options.points or ending.rows < 2:
        return None
    columns = [
        at
        for at in range(min(ending.table.width, _LABEL_COLUMNS))
        if at not in reader.types.list_lengths
    ]
    for row in list(ending.last)[ending.rows <= _CLOSING_ROWS :]:
        cells = zip(columns, row.grid.strings(columns)[0], strict=True)
        column, label = next(((at, cell) for at, cell in cells if cell), (0, ""))
        if (
            label[:1].isalpha()
            and re.fullmatch(_TOTAL, label)
            and _is_labelled_total(reader, row, column, label)
        ):
            return _total_error(row, shown(label))
    last = ending.last[-1]
    if ending.rows > _FEWEST_SUMMED and last.numbers.shape[1] > 1:
        first = float(last.numbers[0, 0])
        if abs(ending.first_sum - 2 * first) <= 2e-6 * abs(first) and _is_sum(reader, last):
            return _total_error(last, "the sum of the rows above")
    return None


def _other_rows(reader: Reader, row: Parsed) -> Iterator[tuple[Parsed, np.ndarray]]:
    """Read a row's file again, and yield each chunk with the values of its rows but that one."""
    file = next(at for at, table in enumerate(reader.tables) if table is row.table)
    for chunk in row.table.chunks():
        parsed = reader.parse(file, chunk)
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
        return np.allclose(sums, row.numbers, rtol=1e-6, atol=0) and bool(
            (np.abs(row.numbers) > largest).all()
        )


def _total_error(row: Parsed, sign: str) -> DataError:
    return DataError(
        f"{row.table.row_place(row.grid.lines[0])}: this looks like a row of totals ({sign}), not "
        "data. Remove it, or give --points to keep it."
    )


def warn_of_mixed_columns(reader: Reader, tally: np.ndarray, work: Work) -> None:
    """Warn of the columns that are left out for being text, though they may have been meant."""
    roles, types, mixed = reader.roles, reader.types, []
    is_hamming = reader.options.metric == "hamming"
    for column, (numbers, words) in zip(roles.doubtful, tally.T.tolist(), strict=True):
        if roles.reasons.get(column) == "text":
            first = types.first_row[column]
            has_numbers = numbers >= _MIXED_SHARE * (numbers + words) or has_fraction(first)
            # Hamming's distance suits codes, so any digit is a sign that they were meant.
            has_codes = is_hamming and (numbers > 0 or any(map(str.isdigit, first)))
            mixed += [types.names[column]] if has_numbers or has_codes else []
    if mixed:
        work.warn(
            f"{list_names(mixed)} {'is' if len(mixed) == 1 else 'are'} left out, being mostly "
            "text. Name codes for missing numbers with --na, compare text with --metric gower, "
            "or confirm this with --exclude."
        )
