"""Every linkage's formulas, for numbers and arrays alike.

For centroid, median and Ward linkage, the linkage distance is kept as its square throughout, since
their updates hold for squares. The root is taken when the tree is made.
"""

from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.runtime.jit import with_methods


@with_methods
class Linkage(NamedTuple):
    """Average linkage (UPGMA), whose steps the other linkages override."""

    is_reducible: bool = True
    """Whether a union is never closer to a third cluster than both of its parts were."""
    is_squared: bool = False

    def share(self, weight: Any, other_weight: Any) -> Any:
        """Return how much a part of this weight counts in its union with another."""
        return weight / (weight + other_weight)

    def update(self, to_a: Any, to_b: Any, between: Any, a: Any, b: Any, third: Any) -> Any:
        """Return a third cluster's distance to the union of two (Lance and Williams 1967).

        The first three arguments are distances, and the last three are the clusters' weights.
        """
        return to_a * self.share(a, b) + to_b * self.share(b, a)

    def from_moments(self, square: Any, weight: Any, other_weight: Any, spreads: Any) -> Any:
        """Return the distance, from the squared distance of two centres and their summed spreads.

        For average linkage this holds only if the distance between points is a square too.
        """
        return square + spreads


class Weighted(Linkage):
    """WPGMA: both parts of a union count alike, whatever their sizes."""

    def share(self, weight: Any, other_weight: Any) -> Any:
        return 0.5


class Complete(Linkage):
    """The greatest distance between two clusters' points."""

    def update(self, to_a: Any, to_b: Any, between: Any, a: Any, b: Any, third: Any) -> Any:
        return np.maximum(to_a, to_b)


class Single(Linkage):
    """The least distance between two clusters' points. Only the bootstrap's batches need it."""

    def update(self, to_a: Any, to_b: Any, between: Any, a: Any, b: Any, third: Any) -> Any:
        return np.minimum(to_a, to_b)


class Centroid(Linkage):
    """UPGMC: the distance between two clusters' means."""

    def update(self, to_a: Any, to_b: Any, between: Any, a: Any, b: Any, third: Any) -> Any:
        of_a, of_b = self.share(a, b), self.share(b, a)
        return np.maximum(to_a * of_a + to_b * of_b - between * of_a * of_b, 0.0)

    def from_moments(self, square: Any, weight: Any, other_weight: Any, spreads: Any) -> Any:
        return square


class Median(Centroid):
    """WPGMC: a union's centre lies midway between those of its parts."""

    share = Weighted.share


class Ward(Linkage):
    """Twice what a merge adds to the sum of squares within clusters (Ward 1963)."""

    def update(self, to_a: Any, to_b: Any, between: Any, a: Any, b: Any, third: Any) -> Any:
        return (to_a * (third + a) + to_b * (third + b) - between * third) / (third + a + b)

    def from_moments(self, square: Any, weight: Any, other_weight: Any, spreads: Any) -> Any:
        return square * (2 * weight * other_weight / (weight + other_weight))


LINKAGES = {
    "complete": Complete(),
    "average": Linkage(),
    "weighted": Weighted(),
    "centroid": Centroid(is_reducible=False, is_squared=True),
    "median": Median(is_reducible=False, is_squared=True),
    "ward": Ward(is_squared=True),
}
