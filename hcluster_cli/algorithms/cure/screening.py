"""Lower bounds between representatives from the points' near pairs alone, at no cost per column.

A representative is a weighted mean of its cluster's points: the pick weighs 1 - share, and all
members together weigh the share. By the parallel axis theorem, the squared distance of two such
means is the mean squared distance of their points, less the spread of each.

The squared distance of two points is at least the threshold of either, less a deficit if they are
one of its near pairs. So there are two bounds, by the thresholds of the searching cluster and by
those of the other, and each is a mean threshold less a few deficits. This code runs compiled.
"""

from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.distances import pair_distances
from hcluster_cli.neighbors.bounds import product_bounds
from hcluster_cli.neighbors.near_pairs import near_pairs
from hcluster_cli.runtime.jit import inlined, jitable
from hcluster_cli.runtime.sorting import Groups
from hcluster_cli.runtime.vectors import towards
from hcluster_cli.runtime.work import Work

from ..agnes.moments import pool_spreads
from .representatives import CureGeometry

# A higher rank in the sample gives more near pairs, and so higher thresholds.
_RANK = 3
# The bounds are differences, so their positive part is lowered by far more than rounding.
_MARGIN = 1 - 1e-6


class _Deficits(NamedTuple):
    """For each point, a run of others, and by how much each pair may be under a threshold."""

    offsets: np.ndarray
    others: np.ndarray
    amounts: np.ndarray


class NearPoints(NamedTuple):
    """The near pairs, by the point whose threshold they are under and by the other one."""

    thresholds: np.ndarray
    under_own: _Deficits
    under_others: _Deficits


class Screen(NamedTuple):
    """An entry for each point. A cluster's entry is that of its first member."""

    near: NearPoints
    share: float
    weight: np.ndarray
    first: np.ndarray
    """The first member of the point's cluster."""
    cluster_weight: np.ndarray
    cluster_threshold: np.ndarray
    cluster_spread: np.ndarray
    """The last two are means over its points: of the threshold, and of the square to their mean."""
    threshold: np.ndarray
    spread: np.ndarray
    """The same for the row of a representative, with its own weights."""
    deficits: np.ndarray
    cluster_deficits: np.ndarray
    """Scratch space, with a row for each of the two bounds."""


def near_points(points: np.ndarray, work: Work) -> NearPoints:
    """Find the near pairs, with one product for each pair of points."""
    count = len(points)
    thresholds, one, other, bounds = np.zeros(count), *np.empty((2, 0), np.int32), np.empty(0)
    if count > _RANK:
        products = product_bounds(points)
        thresholds, (one, other, bounds) = near_pairs(products, np.ones(count), work, _RANK)
        thresholds, bounds = products.floor(thresholds).clip(0), products.floor(bounds).clip(0)
    amounts = thresholds[one] - bounds

    def listed(owners: np.ndarray, others: np.ndarray) -> _Deficits:
        order, sizes = np.argsort(owners), np.bincount(owners, minlength=count)
        return _Deficits(np.append(0, np.cumsum(sizes)), others[order], amounts[order])

    under_own, under_others = work.map(lambda ends: listed(*ends), [(one, other), (other, one)])
    return NearPoints(thresholds * _MARGIN, under_own, under_others)


def screen_of(
    near: NearPoints, geometry: CureGeometry, weights: np.ndarray, groups: Groups
) -> Screen:
    """Return the screen of a new geometry. Each representative is yet to be `place`d."""
    rows, starts, count = groups.rows, groups.offsets[:-1], len(weights)
    first, of_clusters, squares = np.arange(count), np.ones((3, count)), np.zeros(len(rows))
    first[rows] = np.repeat(rows[starts], groups.sizes)
    if groups.total < len(rows):
        means = geometry.clusters.mean
        squares = pair_distances(geometry.formula, geometry.points, rows, means, groups.labels)
    terms = np.array([np.ones(len(rows)), near.thresholds[rows], squares]) * weights[rows]
    of_clusters[:, rows[starts]] = np.add.reduceat(terms, starts, axis=1)
    of_clusters[1:] /= of_clusters[0]
    weight, threshold, spread = of_clusters
    by_row = near.thresholds.copy(), np.zeros(count)
    scratch = np.zeros((2, count)), np.zeros((2, count))
    return Screen(
        near, geometry.shrinking.share, weights, first, weight, threshold, spread, *by_row, *scratch
    )


@inlined
def pool(screen: Screen, kept: int, gone: int, share: float, square: float) -> None:
    """Join two clusters, by their first members. `square` is the squared distance of the means."""
    thresholds = screen.cluster_threshold
    thresholds[kept] = towards(thresholds[kept], thresholds[gone], share)
    screen.cluster_weight[kept] += screen.cluster_weight[gone]
    pool_spreads(screen.cluster_spread, kept, gone, share, square)


@inlined
def place(screen: Screen, row: int, pick: int, square: float) -> None:
    """Note that a row's representative is shrunk from a pick at this `square` from the mean."""
    first, share = screen.first[row], screen.share
    of_pick, of_cluster = screen.near.thresholds[pick], screen.cluster_threshold[first]
    screen.threshold[row] = towards(of_pick, of_cluster, share)
    screen.spread[row] = share * (screen.cluster_spread[first] + (1 - share) * square)


@jitable
def bound_all(
    screen: Screen, members: np.ndarray, own: np.ndarray, picked: np.ndarray, out: np.ndarray
) -> None:
    """Bound the square from a cluster's representatives, in the rows `own`, to every row's."""
    least_threshold, widest = np.inf, 0.0
    for i in range(len(own)):
        least_threshold = min(least_threshold, screen.threshold[own[i]] - screen.spread[own[i]])
        widest = max(widest, screen.spread[own[i]])
    for side, near in enumerate((screen.near.under_own, screen.near.under_others)):
        _add_deficits(screen, near, side, members, own, picked)
    for row in range(len(out)):
        by_own = least_threshold - _deficit(screen, 0, row, picked[row])
        by_its = screen.threshold[row] - widest - _deficit(screen, 1, row, picked[row])
        out[row] = max(by_own, by_its) - screen.spread[row]


@jitable
def _add_deficits(
    screen: Screen,
    near: _Deficits,
    side: int,
    members: np.ndarray,
    own: np.ndarray,
    picked: np.ndarray,
) -> None:
    """Find each point's deficit to the worst of some representatives, and each cluster's mean."""
    of_points, of_clusters = screen.deficits[side], screen.cluster_deficits[side]
    (offsets, others, amounts), share = near, screen.share
    of_points[:], of_clusters[:] = 0.0, 0.0
    for i in range(len(own)):
        for at in range(offsets[picked[own[i]]], offsets[picked[own[i]] + 1]):
            _raise(screen, side, others[at], (1 - share) * amounts[at] - of_points[others[at]])
    for i in range(len(members)):
        part = share * screen.weight[members[i]] / screen.cluster_weight[members[0]]
        for at in range(offsets[members[i]], offsets[members[i] + 1]):
            _raise(screen, side, others[at], part * amounts[at])


@inlined
def _raise(screen: Screen, side: int, point: int, amount: float) -> None:
    amount, first = max(amount, 0.0), screen.first[point]
    screen.deficits[side, point] += amount
    screen.cluster_deficits[side, first] += (
        amount * screen.weight[point] / screen.cluster_weight[first]
    )


@inlined
def _deficit(screen: Screen, side: int, row: int, pick: int) -> float:
    of_cluster = screen.cluster_deficits[side, np.uint64(screen.first[row])]
    return towards(screen.deficits[side, np.uint64(pick)], of_cluster, screen.share)
