"""Complete and average linkage in few columns, without a matrix.

Under a norm, neither gap is less than the distance of the centres. So the kd-tree finds the few
clusters that could be nearest, and only their points are compared.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hcluster_cli.algorithms.agnes.moments import Centres, centres_at, pool_centres, total_between
from hcluster_cli.algorithms.merging.members import (
    Members,
    append_members,
    list_members,
    members_of_groups,
)
from hcluster_cli.algorithms.merging.slots import Slots, take
from hcluster_cli.geometry.compiled import with_methods
from hcluster_cli.geometry.farthest import Scratch, farthest_pair, scratch_for
from hcluster_cli.geometry.formulas import Formula, sweep
from hcluster_cli.geometry.space import Space
from hcluster_cli.geometry.vectors import dot, take_columns


class _Room(NamedTuple):
    """For the points of two clusters."""

    rows: np.ndarray
    columns: np.ndarray
    weights: np.ndarray
    scratch: Scratch


@with_methods
class MeanOfPairs(NamedTuple):
    """A `spatial.Model` for average linkage."""

    formula: Formula
    ordering: Formula
    is_euclidean: bool
    points: np.ndarray
    weights: np.ndarray
    centres: Centres
    members: Members
    room: _Room

    def extents(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.centres.centre, self.centres.centre, self.centres.spread

    def lower_bound(self, total: float, size: float, other_size: float, spreads: float) -> float:
        return self.formula.finish(total, 0.0) if total < np.inf else total

    def measure(self, slots: Slots, slot: int, other: int, limit: float, width: int) -> float:
        if other == slot or not slots.size[other]:
            return np.inf
        total = total_between(self.formula, self.centres, slot, other, width)
        spreads = self.centres.spread[slot] + self.centres.spread[other]
        bound = self.lower_bound(total, 0.0, 0.0, spreads)
        if bound > limit or self.members.length[slot] + self.members.length[other] == 2:
            return bound
        return self.compare_points(slots, min(slot, other), max(slot, other), limit)

    def compare_points(self, slots: Slots, one: int, other: int, limit: float) -> float:
        members, (rows, columns, weights, scratch) = self.members, self.room
        if members.length[one] > members.length[other]:
            one, other = other, one
        count = list_members(members, other, rows, 0)
        take_columns(self.points, rows[:count], columns)
        for i in range(count):
            weights[i] = self.weights[rows[i]]
        total, distances = 0.0, scratch.values[:count]
        for i in range(list_members(members, one, rows, 0)):
            sweep(self.formula, self.points[rows[i]], columns, 0, distances)
            total += self.weights[rows[i]] * dot(distances, weights)
        return total / (slots.size[one] * slots.size[other])

    def absorb(self, slots: Slots, kept: int, gone: int, width: int) -> None:
        share = slots.size[gone] / (slots.size[kept] + slots.size[gone])
        pool_centres(self.centres, kept, gone, share, width)
        append_members(self.members, kept, gone)

    def _reordered(self, order: np.ndarray) -> MeanOfPairs:
        centres, members = take(self.centres, order), self.members.reordered(order)
        return self._replace(centres=centres, members=members)

    def _for_thread(self) -> MeanOfPairs:
        return self._replace(room=_room_for(self.points))


class FarthestOfPairs(MeanOfPairs):
    """For complete linkage."""

    def lower_bound(self, total: float, size: float, other_size: float, spreads: float) -> float:
        # The greatest square is at least the mean square.
        least = total + spreads if self.is_euclidean else total
        return self.formula.finish(least, 0.0) if total < np.inf else total

    def compare_points(self, slots: Slots, one: int, other: int, limit: float) -> float:
        """Neither cluster is wider than their gap, so the gap is the diameter of their union."""
        members, (rows, columns, _, scratch) = self.members, self.room
        count = list_members(members, other, rows, list_members(members, one, rows, 0))
        take_columns(self.points, rows[:count], columns)
        enough = self.formula.unfinish(limit) * (1 + 1e-12) if self.is_euclidean else limit
        widest = farthest_pair(self.ordering, columns, 0, count, scratch, enough)[0]
        return self.formula.finish(widest, 0.0) if self.is_euclidean else widest


def pointwise_model(kind: type[MeanOfPairs], space: Space, weights: np.ndarray) -> MeanOfPairs:
    members = members_of_groups(np.arange(space.rows), np.arange(space.rows + 1), space.rows)
    formulas = space.formula, space.ordering, space.is_euclidean
    room = _room_for(space.points)
    return kind(*formulas, space.points, weights * 1.0, centres_at(space.points), members, room)


def _room_for(points: np.ndarray) -> _Room:
    count, width = points.shape
    rows, columns = np.empty(count, np.int64), np.empty((width, count))
    return _Room(rows, columns, np.empty(count), scratch_for(count, width))
