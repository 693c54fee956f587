"""CURE's view of a cluster: a few well-scattered points, each moved part of the way to the mean.

Two clusters are as far apart as their closest representatives. After a merge these are picked anew
from all the members, by a farthest-first traversal that starts farthest from the mean.
"""

from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.distances import add_term, sweep
from hcluster_cli.metrics.formulas import Formula, SquaredEuclidean
from hcluster_cli.neighbors.farthest_first import Traversal, traversal_of, traverse
from hcluster_cli.runtime import vectors
from hcluster_cli.runtime.jit import Kernel, inlined, jitable, with_methods
from hcluster_cli.runtime.sorting import Groups, groups_of_sizes

from ..merging.members import Members, append_members, list_members, members_of
from ..merging.slots import Slots, take


class Shrinking(NamedTuple):
    """How many representatives a cluster has at most, and how far they move towards its mean."""

    representatives: int
    share: float


class _Extents(NamedTuple):
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    """The corners of the box around the representatives, which only the kd-tree keeps up."""
    spread: np.ndarray
    """Zeros, since nothing adds to the distance of two representatives."""


@with_methods
class CureGeometry(NamedTuple):
    """The `Geometry` of CURE. Its linkage distances are squared."""

    formula: Formula
    shrinking: Shrinking
    points: np.ndarray
    representatives: np.ndarray
    """A row for each point. A cluster's representatives take the rows of its first members."""
    members: Members
    clusters: _Extents
    rows: np.ndarray
    picks: np.ndarray
    traversal: Traversal
    """These three are scratch space for `choose_representatives`."""

    def extents(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.clusters.low, self.clusters.high, self.clusters.spread

    def lower_bound(
        self, total: float, weight: float, other_weight: float, spreads: float
    ) -> float:
        return total

    def measure(self, slots: Slots, slot: int, other: int, limit: float, width: int) -> float:
        low, high, _ = self.extents()
        between_boxes = 0.0
        for axis in range(width):
            apart = max(low[other, axis] - high[slot, axis], low[slot, axis] - high[other, axis])
            between_boxes = add_term(self.formula, between_boxes, max(apart, 0.0), 0.0)
        if between_boxes > limit or other == slot or not slots.is_active[other]:
            return np.inf
        least, own = np.inf, self.members.first[slot]
        for _ in range(representative_count(self, slot)):
            its = self.members.first[other]
            for _ in range(representative_count(self, other)):
                total = 0.0
                for axis in range(width):
                    a, b = self.representatives[own, axis], self.representatives[its, axis]
                    total = add_term(self.formula, total, a, b)
                least, its = min(least, total), self.members.following[its]
            own = self.members.following[own]
        return least

    def absorb(self, slots: Slots, kept: int, gone: int, width: int) -> None:
        unite(self, slots, kept, gone)
        _choose_and_fit_box(self, kept)

    def reordered(self, order: np.ndarray) -> "CureGeometry":
        members, clusters = self.members.reordered(order), take(self.clusters, order)
        return self._replace(members=members, clusters=clusters)

    def for_thread(self) -> "CureGeometry":
        return self


def cure_geometry(
    points: np.ndarray, weights: np.ndarray, groups: Groups, shrinking: Shrinking
) -> CureGeometry:
    """Return the geometry with a slot for each group of points, and no representatives yet."""
    rows, starts = groups.rows, groups.offsets[:-1]
    mean = first = points[rows[starts]]
    if groups.total < len(rows):
        # Measured from one of its own points, a mean keeps its digits far from the origin.
        weighted = (points[rows] - np.repeat(first, groups.sizes, axis=0)) * weights[rows, None]
        totals = np.add.reduceat(weights[rows], starts)
        mean = first + np.add.reduceat(weighted, starts) / totals[:, None]
    no_box = np.empty((groups.total, 0))
    return CureGeometry(
        SquaredEuclidean(),
        shrinking,
        points,
        points.copy(),
        members_of(groups, len(points)),
        _Extents(mean, no_box, no_box, np.zeros(groups.total)),
        np.empty(len(points), np.int64),
        np.empty(len(points), np.int64),
        traversal_of(np.empty(points.shape[::-1])),
    )


def with_representatives(geometry: CureGeometry, compiled: bool) -> CureGeometry:
    """Choose the representatives of a new geometry, and give it the boxes around them."""
    low = geometry.points[geometry.members.first]
    geometry = geometry._replace(clusters=geometry.clusters._replace(low=low, high=low.copy()))
    if len(several := np.flatnonzero(geometry.members.length > 1)):
        choose_for_slots.when(compiled)(geometry, several)
    return geometry


def representative_rows(groups: Groups, shrinking: Shrinking) -> Groups:
    """Return where in `representatives` a new geometry has those of each of its groups."""
    place = np.arange(len(groups.rows)) - np.repeat(groups.offsets[:-1], groups.sizes)
    counts = np.minimum(groups.sizes, shrinking.representatives)
    return groups_of_sizes(groups.rows[place < shrinking.representatives], counts)


@inlined
def representative_count(geometry: CureGeometry, slot: int) -> int:
    """Return how many representatives a slot has."""
    return min(geometry.members.length[slot], geometry.shrinking.representatives)


@jitable
def unite(geometry: CureGeometry, slots: Slots, kept: int, gone: int) -> None:
    """Give the slot `kept` the mean and the members of the union, but not its representatives."""
    share = slots.weight[gone] / (slots.weight[kept] + slots.weight[gone])
    vectors.update(
        vectors.towards, geometry.clusters.mean[kept], geometry.clusters.mean[gone], share
    )
    append_members(geometry.members, kept, gone)


@jitable
def choose_representatives(geometry: CureGeometry, slot: int) -> None:
    """Pick and shrink a slot's representatives. Its members are left listed in `geometry.rows`."""
    rows, traversal, mean = geometry.rows, geometry.traversal, geometry.clusters.mean[slot]
    members = list_members(geometry.members, slot, rows, 0)
    picks = geometry.picks[: representative_count(geometry, slot)]
    has_choice = members > len(picks)
    if has_choice:
        vectors.take_columns(geometry.points, rows[:members], traversal.columns)
        distances = traversal.to_picks[:members]
        sweep(geometry.formula, mean, traversal.columns, 0, distances)
        picks[0] = vectors.argmax(distances)
        distances[:] = np.inf
        traverse(traversal, members, picks)
    for i in range(len(picks)):
        pick = geometry.points[rows[picks[i] if has_choice else i]]
        vectors.apply(
            vectors.towards, geometry.representatives[rows[i]], pick, mean, geometry.shrinking.share
        )


@jitable
def _choose_and_fit_box(geometry: CureGeometry, slot: int) -> None:
    choose_representatives(geometry, slot)
    low, high = geometry.clusters.low[slot], geometry.clusters.high[slot]
    low[:], high[:] = np.inf, -np.inf
    for i in range(representative_count(geometry, slot)):
        vectors.update(vectors.keep_least, low, geometry.representatives[geometry.rows[i]], 0.0)
        vectors.update(vectors.keep_greatest, high, geometry.representatives[geometry.rows[i]], 0.0)


@Kernel
def choose_for_slots(geometry: CureGeometry, slots: np.ndarray) -> None:
    """Choose the representatives of each of these slots, and fit its box to them."""
    for i in range(len(slots)):
        _choose_and_fit_box(geometry, slots[i])
