"""The rows of greatest variance, for `--top-rows`, in one pass over a table's batches."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.distances import cached_slices
from hcluster_cli.runtime.hashing import row_hashes


class TopRows(NamedTuple):
    """Which rows are kept."""

    least_variance: float
    positions: np.ndarray | None = None
    """Those of the table itself. Of any other, the rows that vary as much are kept."""

    def chosen(self, cells: np.ndarray, first: int) -> np.ndarray:
        """Return the rows to keep of a batch that begins at the table's row `first`."""
        if self.positions is None:
            return np.flatnonzero(_variances(cells) >= self.least_variance * (1 - 1e-12))
        start, stop = np.searchsorted(self.positions, [first, first + len(cells)])
        return self.positions[start:stop] - first


def candidates(most: int, cells: np.ndarray, first: int) -> np.ndarray:
    """Return a column for each of a batch's best rows: its keys to sort by, the least first."""
    variances = _variances(cells)
    least = np.partition(variances, -most)[-most] if len(cells) > most else -np.inf
    rows = np.flatnonzero(variances >= least)
    # A sum of the cells with arbitrary factors breaks ties, so that the order of the rows does not.
    factors = row_hashes(0, np.arange(cells.shape[1])) / 2.0**64 / cells.shape[1]
    sums = np.nansum(cells[rows] * factors, axis=1)
    return _best(np.array([-variances[rows], sums, rows + first]), most)


def top_rows(batches: Iterable[np.ndarray], most: int) -> TopRows:
    """Return the best rows among the `candidates` of all batches."""
    best = np.empty((3, 0))
    for keys in batches:
        best = _best(np.hstack([best, keys]), most)
    least = -best[0].max() if best.shape[1] == most else -1.0
    return TopRows(float(least), np.sort(best[2].astype(np.int64)))


def _best(keys: np.ndarray, most: int) -> np.ndarray:
    return keys[:, np.lexsort(keys[::-1])[:most]] if keys.shape[1] > most else keys


def _variances(cells: np.ndarray) -> np.ndarray:
    """Return each row's variance over the cells that it has, or -1 if it has fewer than two."""
    variances = np.empty(len(cells))
    for rows in cached_slices(*cells.shape):
        # Sorted, the same values have the same variance in whichever columns they stand.
        part = np.sort(cells[rows].astype(np.float64), axis=1)
        present = np.count_nonzero(~np.isnan(part), axis=1)
        with np.errstate(all="ignore"):
            part -= (np.nansum(part, axis=1) / present)[:, None]
            squares = np.fmin(np.nansum(part * part, axis=1), 1e300)
            variances[rows] = np.where(present > 1, squares / (present - 1), -1)
    return variances
