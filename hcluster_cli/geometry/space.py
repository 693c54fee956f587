"""Points made ready for a metric, and blocks of the distances between them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.geometry.compiled import Kernel, inlined, worth_compiling
from hcluster_cli.geometry.formulas import Formula, Squares, sweep
from hcluster_cli.geometry.work import Work

# NumPy computes about this many terms in the time of one plain loop step.
TERMS_PER_STEP = 400
# Terms in a NumPy temporary, and coordinates in a compiled tile, that stay in the cache.
_CACHED_TERMS = 1 << 16


class Space(NamedTuple):
    """The distance of two rows is `formula` of their points, times `factor` and 2**`exponent`."""

    points: np.ndarray
    formula: Formula
    factor: float = 1.0
    exponent: int = 0

    @property
    def rows(self) -> int:
        return len(self.points)

    @property
    def width(self) -> int:
        return self.points.shape[1]

    @property
    def is_euclidean(self) -> bool:
        """Whether the distance grows with the Euclidean distance of the points."""
        return isinstance(self.formula, Squares)

    @property
    def ordering(self) -> Formula:
        """The cheapest formula that orders pairs as the metric does."""
        return Squares() if self.is_euclidean else self.formula

    def from_ordering(self, values: np.ndarray) -> np.ndarray:
        """Values of `ordering` as values of `formula`."""
        return self.formula.finish(values, 0.0) if self.is_euclidean else values

    def in_units(self, values: np.ndarray) -> np.ndarray:
        """Values of `formula` as distances in the user's units."""
        with np.errstate(over="ignore"):
            distances = np.ldexp(values * self.factor, self.exponent)
        if not np.isfinite(distances).all():
            raise DataError("a distance exceeds 1.8e308, the largest float. Use --scale minmax.")
        return distances

    def take(self, rows: np.ndarray) -> Space:
        return Space(self.points.take(rows, axis=0), *self[1:])

    def columns(self) -> np.ndarray:
        """A copy of the points with each coordinate in a row of its own, as sweeps want them."""
        return self.points.T.copy()

    def between(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The distances, in the user's units, from each of `rows` to each of `others`."""
        compiled = worth_compiling(len(rows) * len(others) * self.width / TERMS_PER_STEP)
        columns = self.take(others).columns()
        return self.in_units(distance_block(self.formula, self.points[rows], columns, 0, compiled))


@Kernel
def _fill_block(
    formula: Formula, points: np.ndarray, columns: np.ndarray, start: int, out: np.ndarray
) -> None:
    tile = tile_size(len(columns))
    for first in range(0, out.shape[1], tile):
        for row in range(len(points)):
            sweep(formula, points[row], columns, start + first, out[row, first : first + tile])


@inlined
def tile_size(width: int) -> int:
    """How many points to sweep at a time, so that they stay in the cache from row to row."""
    return min(max(_CACHED_TERMS // width, 64), 1024)


def distance_block(
    formula: Formula, points: np.ndarray, columns: np.ndarray, start: int, compiled: bool
) -> np.ndarray:
    """The formula from each of `points` to each of `columns[:, start:]`."""
    out = np.empty((len(points), columns.shape[1] - start))
    if compiled:
        _fill_block.compiled(formula, points, columns, start, out)
        return out
    step = max(_CACHED_TERMS // max(out.shape[1] * len(columns), 1), 1)
    for row in range(0, len(points), step):
        batch = np.ascontiguousarray(points[row : row + step].T)
        sweep(formula, batch, columns[:, None, :], start, out[row : row + step])
    return out


def pair_distances(
    formula: Formula, points: np.ndarray, rows: np.ndarray, targets: np.ndarray, others: np.ndarray
) -> np.ndarray:
    """The formula from each of `points[rows]` to its partner in `targets[others]`."""
    out = np.empty((len(rows), 1))
    for part in cached_slices(len(rows), points.shape[1]):
        first = np.ascontiguousarray(points.take(rows[part], axis=0).T)
        second = np.ascontiguousarray(targets.take(others[part], axis=0).T)
        sweep(formula, first, second[..., None], 0, out[part])
    return out[:, 0]


def cached_slices(rows: int, width: int) -> list[slice]:
    """Runs of rows that are small enough for NumPy's temporaries to stay in the cache."""
    step = max(_CACHED_TERMS // width, 2)
    return [slice(start, start + step) for start in range(0, rows, step)]


def square_matrix(formula: Formula, points: np.ndarray, work: Work) -> np.ndarray:
    """The formula between all pairs, by NumPy."""
    columns = points.T.copy()
    matrix = np.empty((len(points), len(points)))

    def fill(start: int, stop: int) -> None:
        block = distance_block(formula, points[start:stop], columns, start, compiled=False)
        matrix[start:, start:stop] = block.T
        matrix[start:stop, start:] = block

    work.spans(fill, len(points), 128)
    return matrix
