"""Points that stand for clusters: the representatives of CURE, or the means of k-means."""

from typing import NamedTuple

import numpy as np

from hcluster_cli.dendrogram.cutting import reaches
from hcluster_cli.metrics.precision import exponent_for_differences
from hcluster_cli.neighbors.nearest import nearest_targets
from hcluster_cli.runtime.work import Work


class Prototypes(NamedTuple):
    """Points that stand for the groups of one cut."""

    points: np.ndarray
    groups: np.ndarray

    def nearest(self, coordinates: np.ndarray) -> np.ndarray:
        """Return the group of each row's nearest prototype, on the calling thread alone."""
        targets = self.points
        if exponent := exponent_for_differences(np.concatenate([targets, coordinates])):
            coordinates, targets = np.ldexp(coordinates, -exponent), np.ldexp(targets, -exponent)
        return self.groups[nearest_targets(coordinates, targets, Work()).target]

    def without_small(self, sizes: np.ndarray, least: int) -> "Prototypes":
        """Give group 0 to the prototypes of each group whose size is under `least`."""
        return Prototypes(self.points, self.groups * reaches(sizes[self.groups], least))
