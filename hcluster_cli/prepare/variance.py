"""How a table's variance is shared among its columns, in one cheap pass over its blocks."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.distances import cached_slices


class Variation(NamedTuple):
    """One entry a column, over the cells that are not missing."""

    cells: np.ndarray
    mean: np.ndarray
    squares: np.ndarray
    """The sum of squared deviations from the mean. It is infinite if that overflows."""

    def shares(self) -> np.ndarray:
        """Return each column's share of the summed variances, or zeros if nothing varies."""
        variances = np.fmin(self.squares / np.maximum(self.cells - 1, 1), 1e300)
        return variances / (variances.sum() or 1)


def variation_of(values: np.ndarray) -> Variation:
    """Measure the columns of a table that has at least one row."""
    return reduce(
        pooled,
        (_of_block(np.asarray(values[rows], float)) for rows in cached_slices(*values.shape)),
    )


def pooled(one: Variation, other: Variation) -> Variation:
    """Combine the measures of two blocks of rows (Chan, Golub and LeVeque 1979)."""
    cells = one.cells + other.cells
    share = other.cells / np.maximum(cells, 1)
    with np.errstate(over="ignore", invalid="ignore"):
        shift = other.mean - one.mean
        between = shift * shift * one.cells * share
        return Variation(cells, one.mean + shift * share, one.squares + other.squares + between)


def _of_block(values: np.ndarray) -> Variation:
    # NumPy sums quickly only along an axis that is long and contiguous.
    columns = values.T.copy() if len(values) > 8 * values.shape[1] else values.copy().T
    with np.errstate(over="ignore", invalid="ignore"):
        # Measured from one of its own cells, a constant column has a variance of exactly 0.
        origin = columns[:, 0].copy()
        cells = np.full(len(columns), columns.shape[1])
        if (is_missing := np.isnan(columns)).any():
            origin = np.nan_to_num(np.fmax.reduce(columns, axis=1))
            cells -= is_missing.sum(axis=1)
            np.copyto(columns, origin[:, None], where=is_missing)
        columns -= origin[:, None]
        sums = columns.sum(axis=1)
        shift = sums / np.maximum(cells, 1)
        squares = np.einsum("ij,ij->i", columns, columns) - sums * shift
        return Variation(cells, origin + shift, squares)
