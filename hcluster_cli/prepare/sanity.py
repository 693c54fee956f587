"""Sanity checks, for tables that read without fault and still may not be the points meant."""

import re

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.io.table.cells import shown
from hcluster_cli.io.table.grid import Grid
from hcluster_cli.runtime.work import Work

_TOTAL = re.compile(
    r"((grand|sub|overall|column)[ -]?)?(totals?|sum|mean|average|avg)( ?\(.*\)| result| all)?:?"
    r"|summe|gesamt|totale|totaal|合计|合計|итого",
    re.IGNORECASE,
)
# Totals are sought among so many last rows.
_CLOSING_ROWS = 3
# Among fewer rows, a sum or a counter could well be chance.
_FEWEST_SUMMED = 5
_FEWEST_COUNTED = 20
# A matrix is told by a corner of this size, so that a large one is not copied.
_CORNER = 300


def refuse_totals(grid: Grid, values: np.ndarray, file_name: str) -> None:
    """Refuse a file whose last chunk, given here, ends in a row of totals."""
    columns = np.arange(min(grid.sizes.shape[1], 10))
    start = max(1, len(grid) - _CLOSING_ROWS)
    for row, cells in enumerate(grid.rows(start, len(grid)).strings(columns), start):
        column = int(np.argmax(cells != ""))
        # A word that other rows have too is a category.
        if _TOTAL.fullmatch(cells[column]) and (grid.strings([column]) == cells[column]).sum() == 1:
            label = cells[column].lower()
            if label not in ("mean", "average", "avg") or _is_mean(values[row], values[:start]):
                raise _totals_error(file_name, grid.lines[row], shown(cells[column]))
    if _ends_in_sums(values):
        raise _totals_error(file_name, grid.lines[-1], "the sum of the rows above")


def refuse_totals_column(names: list[str], file_name: str) -> None:
    """Refuse a last column of totals, in a table whose columns are the points."""
    if _TOTAL.fullmatch(names[-1]):
        raise DataError(
            f"{file_name}, column {shown(names[-1])}: this looks like totals, not a point. "
            "Leave it out with --exclude, or give --points to cluster it too."
        )


def _is_mean(row: np.ndarray, above: np.ndarray) -> bool:
    return not ((row < np.fmin.reduce(above)) | (row > np.fmax.reduce(above))).any()


def _ends_in_sums(values: np.ndarray) -> bool:
    if len(values) <= _FEWEST_SUMMED or values.shape[1] < 2:
        return False
    with np.errstate(all="ignore"):
        is_sum = np.allclose(np.nansum(values[:-1], axis=0), values[-1], rtol=1e-6, atol=0)
    return bool(is_sum and (np.abs(values[-1]) > np.fmax.reduce(np.abs(values[:-1]))).all())


def _totals_error(file_name: str, line: int, sign: str) -> DataError:
    return DataError(
        f"{file_name}, line {line}: this looks like a row of totals ({sign}), not data. "
        "Remove it, or give --points to keep it."
    )


def matrix_kind(values: np.ndarray) -> str | None:
    """Return "distances" or "similarities" if the table looks like a matrix of those."""
    if len(values) < 3 or len(values) != values.shape[1]:
        return None
    corner, diagonal = np.nan_to_num(values[:_CORNER, :_CORNER]), np.nan_to_num(values.diagonal())
    size, has_gaps = np.abs(corner).max(), np.isnan(values[0, -1] + values[-1, 0])
    if not size or not _is_symmetric_or_triangle(corner / size, has_gaps):
        return None
    if (np.abs(diagonal) <= 1e-6 * size).all() and corner.min() >= -1e-6 * size:
        return "distances"
    tops = [np.allclose(diagonal, top) and size <= top * (1 + 1e-6) for top in (1, 100)]
    return "similarities" if any(tops) and np.ptp(corner) else None


def refuse_matrix(values: np.ndarray, file_name: str) -> None:
    """Refuse a table that looks like a matrix of distances or of similarities."""
    if (kind := matrix_kind(values)) == "distances":
        raise DataError(
            f"{file_name} looks like a distance matrix. Give --distances (agnes, diana) if it is "
            "one, or --points to cluster its rows as points."
        )
    if kind == "similarities":
        raise DataError(
            f"{file_name} looks like a matrix of similarities. Turn them into distances and give "
            "--distances, or give --points to cluster its rows as points."
        )


def _is_symmetric_or_triangle(corner: np.ndarray, has_gaps: bool) -> bool:
    """Say if it is either. A triangle filled up with zeros counts only where chance is unlikely."""
    if np.allclose(corner, corner.T, rtol=1e-2, atol=1e-4):
        return True
    is_triangle = not np.triu(corner, 1).any() or not np.tril(corner, -1).any()
    is_full = int(np.count_nonzero(corner)) >= len(corner) * (len(corner) - 1) // 2
    return is_triangle and (has_gaps or (is_full and len(corner) > 3))


def warn_of_counters(values: np.ndarray, names: list[str], work: Work) -> None:
    """Warn of each feature that only counts the rows."""
    if len(values) < _FEWEST_COUNTED or values.shape[1] < 2:
        return
    for column in np.flatnonzero(values[1] == values[0] + 1):
        counter = values[:, column]
        counts_rows = np.array_equal(counter, np.round(counter[0]) + np.arange(len(counter)))
        if counts_rows and np.ptp(counter):
            work.warn(
                f"Column {shown(names[column])} only counts the rows, yet it is a feature. "
                "Make it the id with --id, or leave it out with --exclude."
            )
