"""Every linkage's formulas, for numbers and arrays alike. Single linkage needs none.

A gap is a distance between clusters; for centroid, median and Ward it is the square of one.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.geometry.compiled import with_methods


@with_methods
class Linkage(NamedTuple):
    """Average linkage, which the others vary."""

    reducible: bool = True
    """Whether a merge never brings a cluster closer to a third than both of its parts were."""
    squared: bool = False

    def share(self, size: Any, other_size: Any) -> Any:
        """How much the other part counts in a union."""
        return other_size / (size + other_size)

    def combine(self, a: Any, b: Any, between: Any, size_a: Any, size_b: Any, size: Any) -> Any:
        """Lance and Williams: the gap to a union, from the gaps `a` and `b` to the parts."""
        return a * self.share(size_b, size_a) + b * self.share(size_a, size_b)

    def from_moments(self, square: Any, size: Any, other_size: Any, spreads: Any) -> Any:
        """The gap, from the squared distance of the centres and the sum of the mean squared radii.

        For average linkage this holds only if the distance between points is a square too.
        """
        return square + spreads


class Weighted(Linkage):
    def share(self, size: Any, other_size: Any) -> Any:
        return 0.5


class Complete(Linkage):
    def combine(self, a: Any, b: Any, between: Any, size_a: Any, size_b: Any, size: Any) -> Any:
        return np.maximum(a, b)


class Centroid(Linkage):
    def combine(self, a: Any, b: Any, between: Any, size_a: Any, size_b: Any, size: Any) -> Any:
        of_a, of_b = self.share(size_b, size_a), self.share(size_a, size_b)
        return np.maximum(a * of_a + b * of_b - between * of_a * of_b, 0.0)

    def from_moments(self, square: Any, size: Any, other_size: Any, spreads: Any) -> Any:
        return square


class Median(Centroid):
    share = Weighted.share


class Ward(Linkage):
    def combine(self, a: Any, b: Any, between: Any, size_a: Any, size_b: Any, size: Any) -> Any:
        return (a * (size + size_a) + b * (size + size_b) - between * size) / (
            size + size_a + size_b
        )

    def from_moments(self, square: Any, size: Any, other_size: Any, spreads: Any) -> Any:
        return square * (2 * size * other_size / (size + other_size))


LINKAGES = {
    "complete": Complete(),
    "average": Linkage(),
    "weighted": Weighted(),
    "centroid": Centroid(reducible=False, squared=True),
    "median": Median(reducible=False, squared=True),
    "ward": Ward(squared=True),
}
