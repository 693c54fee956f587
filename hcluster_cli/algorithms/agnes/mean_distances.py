"""Average linkage's distances between all clusters, in one pass over the pairs of points.

Average linkage meets every pair of points in the end. Once the clusters are few enough for a
matrix, it is quickest to meet each pair exactly once here, and to go on by Lance-Williams updates.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.condensed import row_slice
from hcluster_cli.metrics.distances import add_term
from hcluster_cli.metrics.formulas import Formula
from hcluster_cli.runtime.jit import Kernel, inlined
from hcluster_cli.runtime.lanes import LANES, load, splat, store
from hcluster_cli.runtime.vectors import dot
from hcluster_cli.runtime.work import Work

from .pointwise import AverageGeometry

# The points whose sums are held at once. More would leave the cache before they are added up.
_POINTS_PER_TILE = 64 * LANES
# Early clusters meet the most points, so tasks must be small to share the work evenly.
_CLUSTERS_PER_TASK = 8


class _ByCluster(NamedTuple):
    columns: np.ndarray
    """The points, cluster after cluster, and then padding for the last vector."""
    weights: np.ndarray
    offsets: np.ndarray
    cluster_weights: np.ndarray


def mean_distances(geometry: AverageGeometry, weights: np.ndarray, work: Work) -> np.ndarray:
    """Return the condensed matrix of mean distances between clusters of these `weights`."""
    rows, offsets = geometry.members.as_groups()
    columns = geometry.points[np.pad(rows, (0, LANES))].T.copy()
    points = _ByCluster(columns, geometry.weights[rows], offsets, weights)
    matrix = np.zeros(len(weights) * (len(weights) - 1) // 2)
    kernel = partial(_fill_rows.compiled, geometry.formula, points, matrix)

    def fill(low: int, high: int) -> None:
        kernel(np.empty(_POINTS_PER_TILE), low, high)

    work.spans(fill, len(weights), _CLUSTERS_PER_TASK, "Measuring distances")
    return matrix


@Kernel
def _fill_rows(
    formula: Formula, points: _ByCluster, matrix: np.ndarray, sums: np.ndarray, low: int, high: int
) -> None:
    """Fill the rows of the clusters from `low` up to `high`, from the later points tile by tile."""
    _, weights, offsets, cluster_weights = points
    for cluster in range(low, high):
        other = cluster + 1
        row = matrix[row_slice(cluster, other, len(cluster_weights))]
        for start in range(offsets[other], offsets[-1], len(sums)):
            stop = min(start + len(sums), offsets[-1])
            for first in range(start, stop, LANES):
                store(sums, first - start, _summed_distances(formula, points, cluster, first))
            # The tile's points belong to `other` and the clusters after it.
            first = start
            while first < stop:
                last = min(offsets[other + 1], stop)
                total = dot(sums[first - start : last - start], weights[first:last])
                pairs = cluster_weights[cluster] * cluster_weights[other]
                row[other - cluster - 1] += total / pairs
                first = last
                other += last == offsets[other + 1]


@inlined
def _summed_distances(formula: Formula, points: _ByCluster, cluster: int, first: int) -> np.ndarray:
    """Return, for a vector of points from `first` on, their weighted distances to a cluster."""
    columns, weights, offsets, _ = points
    sums = splat(0.0)
    for member in range(max(offsets[cluster], 0), offsets[cluster + 1]):
        total = splat(0.0)
        for axis in range(len(columns)):
            total = add_term(formula, total, columns[axis, member], load(columns[axis], first))
        sums = sums + formula.finish(total, 0.0) * weights[member]
    return sums
