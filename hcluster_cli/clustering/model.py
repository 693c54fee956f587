"""A model labels any row by its nearest prototype: a representative of CURE, or a mean of BIRCH.

Prototypes lie in Euclidean coordinates, which for the other metrics are on the unit sphere.
"""

from dataclasses import dataclass

import numpy as np

from hcluster_cli.metrics.measure import measure
from hcluster_cli.metrics.precision import exponent_for_differences
from hcluster_cli.metrics.transforms import from_globe
from hcluster_cli.prepare.info import TableInfo
from hcluster_cli.prepare.rows import Rows, naming_rows, widened

from .prototypes import Prototypes
from .results import Fit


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
    """Return such coordinates as rows of the table. Under an angle they stay mere directions."""
    points = from_globe(coordinates) if info.preparation.metric == "haversine" else coordinates
    return Rows(ids, info.fitted.restored(points), points)
