"""Points that have been made ready for a metric."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.runtime.jit import worth_compiling

from .distances import TERMS_PER_STEP, cached_slices, distance_block
from .formulas import Formula, SquaredEuclidean


@dataclass(frozen=True, eq=False)
class Space:
    """The distance of two rows is `formula` of their points, times `factor` and 2**`exponent`.

    A point is a row of `source` as float64, after `transform`. Points are made when they are asked
    for, so that a job on a large table of float32 need never hold them all.
    """

    source: np.ndarray
    formula: Formula
    factor: float = 1.0
    exponent: int = 0
    transform: Callable[[np.ndarray], np.ndarray] | None = None
    """Treats each row on its own, and keeps its width."""
    embed: Callable[[np.ndarray], np.ndarray] = np.asarray
    """Makes points of further rows of float64, as these rows' points were made."""
    is_half_square: bool = False
    """Whether a distance is half the square of a chord, as 1 less a cosine is."""
    weights: np.ndarray | None = None
    """How many rows each point counts as, unless all count as 1."""

    @property
    def rows(self) -> int:
        """Return the number of points."""
        return len(self.source)

    @property
    def width(self) -> int:
        """Return the number of coordinates."""
        return self.source.shape[1]

    @cached_property
    def points(self) -> np.ndarray:
        """Return all the points, which are kept from now on."""
        return self.made().source

    def made(self) -> "Space":
        """Return the same space with its points as the source. This one does not keep them."""
        if self.transform is None and self.source.dtype == np.float64:
            return self
        return self.take(np.arange(self.rows))

    def points_at(self, rows: Any) -> np.ndarray:
        """Return a copy of the points of these rows."""
        if self.transform is None and self.source.dtype == np.float64:
            return self.source.take(rows, axis=0)
        points = np.empty((len(rows), self.width))
        for part in cached_slices(*points.shape):
            points[part] = self.source.take(rows[part], axis=0)
            if self.transform:
                points[part] = self.transform(points[part])
        return points

    @property
    def is_euclidean(self) -> bool:
        """Say if the distance grows with the Euclidean distance of the points."""
        return isinstance(self.formula, SquaredEuclidean)

    @property
    def ordering(self) -> Formula:
        """Return the cheapest formula that orders pairs as the metric does."""
        return SquaredEuclidean() if self.is_euclidean else self.formula

    def from_ordering(self, values: np.ndarray) -> np.ndarray:
        """Turn values of `ordering` into values of `formula`."""
        return self.formula.finish(values, 0.0) if self.is_euclidean else values

    @property
    def has_chords(self) -> bool:
        """Say if values of `ordering` are the squares that Ward's linkage is to work on."""
        is_squared = type(self.formula) is SquaredEuclidean
        return self.is_half_square or (self.is_euclidean and not is_squared)

    def from_squares(self, squares: np.ndarray) -> np.ndarray:
        """Turn the squares on which Ward's linkage works into heights in the user's units."""
        return self.in_units(squares if self.is_half_square else np.sqrt(squares))

    def in_units(self, values: np.ndarray) -> np.ndarray:
        """Turn values of `formula` into distances in the user's units."""
        with np.errstate(over="ignore"):
            distances = np.ldexp(values * self.factor, self.exponent)
        if not np.isfinite(distances).all():
            raise DataError("a distance exceeds 1.8e308, the largest float. Use --scale minmax.")
        return distances

    def take(self, rows: np.ndarray) -> "Space":
        """Return the same space with a copy of these rows alone."""
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, source=self.points_at(rows), transform=None, weights=weights)

    def columns(self) -> np.ndarray:
        """Return a transposed copy of the points, as `sweep` takes them."""
        return self.points.T.copy()

    def between(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return the distances, in the user's units, from each of `rows` to each of `others`."""
        return self.distances_to(others, len(rows))(rows)

    def distances_to(self, others: np.ndarray, total: int) -> Callable[[np.ndarray], np.ndarray]:
        """Return `between` for these `others`, to be called for a `total` of rows in parts."""
        compiled = worth_compiling(total * len(others) * self.width / TERMS_PER_STEP)
        columns = self.take(others).columns()

        def from_rows(rows: np.ndarray) -> np.ndarray:
            return self.in_units(
                distance_block(self.formula, self.points_at(rows), columns, compiled)
            )

        return from_rows
