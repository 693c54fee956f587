"""Points that have been made ready for a metric."""

from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.runtime.jit import worth_compiling

from .distances import TERMS_PER_STEP, distance_block
from .formulas import Formula, SquaredEuclidean


class Space(NamedTuple):
    """The distance of two rows is `formula` of their points, times `factor` and 2**`exponent`."""

    points: np.ndarray
    formula: Formula
    factor: float = 1.0
    exponent: int = 0

    @property
    def rows(self) -> int:
        """Return the number of points."""
        return len(self.points)

    @property
    def width(self) -> int:
        """Return the number of coordinates."""
        return self.points.shape[1]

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

    def in_units(self, values: np.ndarray) -> np.ndarray:
        """Turn values of `formula` into distances in the user's units."""
        with np.errstate(over="ignore"):
            distances = np.ldexp(values * self.factor, self.exponent)
        if not np.isfinite(distances).all():
            raise DataError("a distance exceeds 1.8e308, the largest float. Use --scale minmax.")
        return distances

    def take(self, rows: np.ndarray) -> "Space":
        """Return the same space with a copy of these rows alone."""
        return self._replace(points=self.points.take(rows, axis=0))

    def columns(self) -> np.ndarray:
        """Return a transposed copy of the points, as `sweep` takes them."""
        return self.points.T.copy()

    def between(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return the distances, in the user's units, from each of `rows` to each of `others`."""
        compiled = worth_compiling(len(rows) * len(others) * self.width / TERMS_PER_STEP)
        columns = self.take(others).columns()
        return self.in_units(distance_block(self.formula, self.points[rows], columns, compiled))
