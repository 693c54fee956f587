"""Complete and average linkage in few columns, from the points themselves and with no matrix.

Under a norm, neither linkage distance is less than the distance of the clusters' means. So the
kd-tree finds the few clusters that could be nearest, and only their points are compared (as in
ParChain: Yu et al. 2021).
"""

from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.distances import sweep
from hcluster_cli.metrics.formulas import Formula
from hcluster_cli.metrics.space import Space
from hcluster_cli.neighbors.diameter import Scratch, farthest_pair, scratch_for
from hcluster_cli.runtime.jit import with_methods
from hcluster_cli.runtime.sorting import Groups
from hcluster_cli.runtime.vectors import dot, take_columns

from ..merging.members import Members, append_members, list_members, members_of
from ..merging.slots import Slots, take
from .moments import Centres, centres_at, pool_centres, total_between


class _Gathered(NamedTuple):
    """Scratch space for the points of the two clusters that are being compared."""

    rows: np.ndarray
    columns: np.ndarray
    weights: np.ndarray
    scratch: Scratch


@with_methods
class AverageGeometry(NamedTuple):
    """The `Geometry` of average linkage. A cluster's box is its mean."""

    formula: Formula
    ordering: Formula
    is_euclidean: bool
    points: np.ndarray
    weights: np.ndarray
    centres: Centres
    members: Members
    gathered: _Gathered

    def extents(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.centres.centre, self.centres.centre, self.centres.spread

    def lower_bound(
        self, total: float, weight: float, other_weight: float, spreads: float
    ) -> float:
        # An empty node is infinitely far, which `finish` of an arc would turn into a half circle.
        return self.formula.finish(total, 0.0) if total < np.inf else total

    def measure(self, slots: Slots, slot: int, other: int, limit: float, width: int) -> float:
        if other == slot or not slots.is_active[other]:
            return np.inf
        total = total_between(self.formula, self.centres, slot, other, width)
        spreads = self.centres.spread[slot] + self.centres.spread[other]
        bound = self.lower_bound(total, 0.0, 0.0, spreads)
        is_exact = self.members.length[slot] + self.members.length[other] == 2
        if bound > limit or is_exact:
            return bound
        # In a fixed order, the two get the same bits whichever of them searches.
        return self.compare_points(slots, min(slot, other), max(slot, other), limit)

    def compare_points(self, slots: Slots, one: int, other: int, limit: float) -> float:
        """Return the mean distance, by a sweep of the larger cluster from each of the smaller."""
        members, (rows, columns, weights, scratch) = self.members, self.gathered
        if members.length[one] > members.length[other]:
            one, other = other, one
        count = list_members(members, other, rows, 0)
        take_columns(self.points, rows[:count], columns)
        for i in range(count):
            weights[i] = self.weights[rows[i]]
        total, distances = 0.0, scratch.distances[:count]
        for i in range(list_members(members, one, rows, 0)):
            sweep(self.formula, self.points[rows[i]], columns, 0, distances)
            total += self.weights[rows[i]] * dot(distances, weights)
        return total / (slots.weight[one] * slots.weight[other])

    def absorb(self, slots: Slots, kept: int, gone: int, width: int) -> None:
        share = slots.weight[gone] / (slots.weight[kept] + slots.weight[gone])
        pool_centres(self.centres, kept, gone, share, width)
        append_members(self.members, kept, gone)

    def reordered(self, order: np.ndarray) -> "AverageGeometry":
        centres, members = take(self.centres, order), self.members.reordered(order)
        return self._replace(centres=centres, members=members)

    def for_thread(self) -> "AverageGeometry":
        return self._replace(gathered=_gathered_for(*self.points.shape))


class CompleteGeometry(AverageGeometry):
    """The `Geometry` of complete linkage."""

    def lower_bound(
        self, total: float, weight: float, other_weight: float, spreads: float
    ) -> float:
        # The greatest squared distance is at least the mean one.
        least = total + spreads if self.is_euclidean else total
        return self.formula.finish(least, 0.0) if total < np.inf else total

    def compare_points(self, slots: Slots, one: int, other: int, limit: float) -> float:
        """Return the union's diameter. Neither part is wider than the distance between them."""
        members, (rows, columns, _, scratch) = self.members, self.gathered
        count = list_members(members, other, rows, list_members(members, one, rows, 0))
        take_columns(self.points, rows[:count], columns)
        enough = self.formula.total_for(limit) * (1 + 1e-12) if self.is_euclidean else limit
        diameter = farthest_pair(self.ordering, columns, 0, count, scratch, enough)[0]
        return self.formula.finish(diameter, 0.0) if self.is_euclidean else diameter


def pointwise_geometry(space: Space, linkage: str, weights: np.ndarray) -> AverageGeometry:
    """Return the geometry of average or complete linkage, with each point in a slot of its own."""
    kind = CompleteGeometry if linkage == "complete" else AverageGeometry
    members = members_of(Groups(np.arange(space.rows), np.arange(space.rows + 1)), space.rows)
    metric = space.formula, space.ordering, space.is_euclidean
    gathered = _gathered_for(space.rows, space.width)
    return kind(*metric, space.points, weights * 1.0, centres_at(space.points), members, gathered)


def _gathered_for(count: int, width: int) -> _Gathered:
    rows, columns = np.empty(count, np.int64), np.empty((width, count))
    return _Gathered(rows, columns, np.empty(count), scratch_for(count, width))
