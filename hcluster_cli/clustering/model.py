"""A model labels any row by its nearest prototype: a representative of CURE, or a mean of BIRCH.

Prototypes lie in Euclidean coordinates, which for two metrics are on the unit sphere.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.measure import measure
from hcluster_cli.metrics.precision import exponent_for_differences
from hcluster_cli.metrics.transforms import from_globe
from hcluster_cli.neighbors.nearest import nearest_targets
from hcluster_cli.prepare.rows import Rows, TableInfo, naming_rows, widened
from hcluster_cli.runtime.work import Work

from .results import Fit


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
        return Prototypes(self.points, self.groups * (sizes[self.groups] >= least))


@dataclass
class Model(Fit):
    """A fit over a sample or micro-clusters, with prototypes for each of its cuts."""

    prototypes: list[Prototypes]
    coordinates: np.ndarray
    """The leaves, in the prototypes' coordinates."""


def coordinates_of(rows: Rows, metric: str) -> np.ndarray:
    """Return the rows in the prototypes' coordinates, or an error that names a row without any."""
    points = widened(rows.points)
    with naming_rows(rows.place_of_point):
        if metric == "euclidean":
            exponent_for_differences(points)  # A value too far to measure is best named here.
            return points
        return measure(points, metric).points


def rows_at(ids: np.ndarray, coordinates: np.ndarray, info: TableInfo) -> Rows:
    """Return such coordinates as rows of the table. Under cosine they stay mere directions."""
    points = from_globe(coordinates) if info.preparation.metric == "haversine" else coordinates
    return Rows(ids, info.scaling.unscaled(points), points)
