"""Correlations over the columns that both rows have, as pandas' `corr` and R's `cor` take them.

Each pair has its own means, so no transform of the points serves, and the result is a matrix.
Products give the pair's sums. Where those would cancel, or the pair needs ranks of its own, it is
measured from its differences.
"""

from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import RowError
from hcluster_cli.runtime.blas import matmul
from hcluster_cli.runtime.memory import require_memory
from hcluster_cli.runtime.work import Work

from .condensed import row_slice
from .distances import cached_slices

# A difference of sums that keeps less than this share of them has lost too many digits.
_LEAST_SHARE_KEPT = 1e-3
# A block of this many distances is a good matrix product, and its temporaries stay small.
_DISTANCES_PER_TASK, _FEWEST_ROWS_PER_TASK = 1 << 18, 32


class GappedRows(NamedTuple):
    """Rows with missing cells, made ready to be correlated."""

    cells: np.ndarray
    """The values or their ranks, within -1 to 1, with 0 for a missing cell."""
    present: np.ndarray
    centred: np.ndarray
    """The `cells` less their row's mean, with 0 for a missing cell."""
    order: np.ndarray
    below: np.ndarray
    up_to: np.ndarray
    """For Spearman's: a row's columns by value, and how many of them are below and up to each."""

    def take(self, rows: slice) -> "GappedRows":
        """Return a run of the rows."""
        return GappedRows(*(table[rows] for table in self))


def gapped_rows(points: np.ndarray, metric: str) -> GappedRows:
    """Make rows ready, in which NaN is a missing cell."""
    present = ~np.isnan(points)
    cells, order, below, up_to = points, *np.empty((3, len(points), 0), np.int32)
    if metric == "spearman":
        order = np.argsort(points, axis=1).astype(np.int32)
        below, up_to = np.empty((2, *points.shape), np.int32)
        for row, ascending in enumerate(np.take_along_axis(points, order, axis=1)):
            below[row] = np.searchsorted(ascending, points[row], "left")
            up_to[row] = np.searchsorted(ascending, points[row], "right")
        cells = below + up_to * 1.0  # Twice the mean rank, but for a constant.
    cells = np.where(present, cells, 0.0)
    cells = np.ldexp(cells, -np.frexp(np.abs(cells).max(axis=1, keepdims=True))[1])
    return GappedRows(cells, present * 1.0, _centred(cells, present), order, below, up_to)


def pairwise_matrix(points: np.ndarray, metric: str, work: Work) -> np.ndarray:
    """Return the condensed matrix, or raise a RowError for a pair that has no correlation."""
    count, rows = len(points), gapped_rows(points, metric)
    job = f"Correlating {count:,} rows pairwise"
    require_memory(4 * count**2, job, "With --missing drop or mean, it needs no matrix.")
    matrix = np.empty(count * (count - 1) // 2)

    def fill(start: int, stop: int) -> None:
        block = pairwise_block(rows.take(slice(start, stop)), rows.take(slice(start, None)), metric)
        for row in range(start, stop):
            later = block[row - start, row - start + 1 :]
            if np.isnan(later).any():
                raise RowError(
                    "{} and {} do not both vary over the columns that they share, so their "
                    f"{metric} distance is undefined. Remove one, or use --missing drop or mean.",
                    row,
                    row + 1 + int(np.isnan(later).argmax()),
                )
            matrix[row_slice(row, row + 1, count)] = later

    step = max(_DISTANCES_PER_TASK // count, _FEWEST_ROWS_PER_TASK)
    list(work.triangle(fill, count, step, "Measuring distances"))
    return matrix


def pairwise_block(rows: GappedRows, others: GappedRows, metric: str) -> np.ndarray:
    """Return the distance from each of `rows` to each of `others`, or NaN where there is none."""
    shared = matmul(rows.present, others.present.T)
    sums = matmul(rows.centred, others.present.T), matmul(rows.present, others.centred.T)
    squares = matmul(rows.centred**2, others.present.T), matmul(rows.present, others.centred.T**2)
    with np.errstate(all="ignore"):
        own, its = (square - total**2 / shared for square, total in zip(squares, sums, strict=True))
        covariance = matmul(rows.centred, others.centred.T) - sums[0] * sums[1] / shared
        correlation = covariance / np.sqrt(own * its)
        kept = np.minimum(own / squares[0], its / squares[1]) * (1 - np.abs(correlation))
    is_sure = (kept > _LEAST_SHARE_KEPT) & (np.minimum(own, its) > 0)
    if metric == "spearman":  # A row's ranks hold only while the other has all its columns.
        is_sure &= shared == np.maximum.outer(rows.present.sum(axis=1), others.present.sum(axis=1))
    distances = 1 - (np.abs(correlation) if metric == "abscorrelation" else correlation)
    one, other = np.nonzero(~is_sure)
    has = rows.present > 0, others.present > 0
    for part in cached_slices(len(one), rows.cells.shape[1]):
        pairs = one[part], other[part]
        is_shared = has[0][pairs[0]] & has[1][pairs[1]]
        first = _unit_vectors(rows, pairs[0], is_shared, metric)
        second = _unit_vectors(others, pairs[1], is_shared, metric)
        halved = np.square(first - second).sum(axis=1) / 2
        if metric == "abscorrelation":
            halved = np.minimum(halved, np.square(first + second).sum(axis=1) / 2)
        distances[pairs] = halved
    return distances


def _unit_vectors(
    table: GappedRows, rows: np.ndarray, is_shared: np.ndarray, metric: str
) -> np.ndarray:
    """Centre each row's shared cells and bring them to length 1. A constant row becomes NaN."""
    if metric == "spearman":
        centred = _centred_ranks(table, rows, is_shared)
    else:
        centred = _centred(table.cells[rows], is_shared)
    with np.errstate(all="ignore"):
        centred /= np.sqrt(np.einsum("ij,ij->i", centred, centred))[:, None]
    return centred


def _centred_ranks(table: GappedRows, rows: np.ndarray, is_shared: np.ndarray) -> np.ndarray:
    """Rank the shared cells without sorting again, by counting them along each row's order."""
    count, width = is_shared.shape
    each = np.arange(count, dtype=np.int32)[:, None]
    counted = np.zeros((count, width + 1), np.int32)
    np.cumsum(is_shared.take(table.order[rows] + each * width), axis=1, out=counted[:, 1:])
    below, up_to = (
        counted.take(own[rows] + each * (width + 1)) for own in (table.below, table.up_to)
    )
    return ((below + up_to - counted[:, -1:]) * is_shared).astype(float)


def _centred(cells: np.ndarray, present: np.ndarray) -> np.ndarray:
    # Measured from one of its own cells, a constant row is exactly 0.
    origin = np.take_along_axis(cells, present.argmax(axis=1)[:, None], axis=1)
    moved = (cells - origin) * present
    moved -= moved.sum(axis=1, keepdims=True) / np.maximum(present.sum(axis=1, keepdims=True), 1)
    return moved * present
