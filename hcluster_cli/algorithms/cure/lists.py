"""CURE's compiled back end for many columns: each cluster lists the representatives near it.

Müllner's generic algorithm needs each pair in the search of only one of its clusters. Here that is
the one which merged last, so a cluster never looks at what has changed since it did. Its list then
only loses entries, and serves until what is left is beyond the list's horizon: a lower bound of the
distance to all that is not listed. If a merge hardly moves a cluster's representatives, it keeps
its list too, with all distances lowered by as much as they moved.

Products give lower bounds (`neighbors/bounds.py`), and differences decide.
"""

from typing import NamedTuple

import numpy as np

from hcluster_cli.neighbors.bounds import (
    Frame,
    least_bound,
    place_one,
    product_bounds,
)
from hcluster_cli.runtime import vectors
from hcluster_cli.runtime.jit import Kernel, inlined, jitable, with_methods
from hcluster_cli.runtime.sorting import Groups
from hcluster_cli.runtime.vectors import insert, square_between

from ..merging.clusters import Clusters
from ..merging.members import list_members
from ..merging.slots import Slots, begin_search, larger_first, offer, postpone, reordered
from . import screening
from .growth import Growth, no_growth, pick_again
from .representatives import CureGeometry, representative_count, representative_rows, unite
from .screening import NearPoints, Screen

# A longer list lasts for more merges, and costs more at each.
_LENGTH = 32
# A larger cluster has too many near pairs to screen by, and gains more from a list of tight bounds.
_MOST_SCREENED = 400
# A bound is lowered by this factor, which covers its rounding and any tie with it.
_MARGIN = 1 - 1e-9
# A scan asks for a row's coordinates so many rows before it needs them.
_ROWS_AHEAD = 16
_NEVER = -1


class _Lists(NamedTuple):
    """A cluster's list has the row of its first member, which stays first as the cluster grows."""

    listed: np.ndarray
    distances: np.ndarray
    """Lower bounds, not squared, in ascending order. An empty place has infinity."""
    horizon: np.ndarray
    version: np.ndarray
    """The version that the cluster had at its last search. The list knows of no later one."""


@with_methods
class _ListSteps(NamedTuple):
    geometry: CureGeometry
    growth: Growth
    screen: Screen
    lists: _Lists
    frame: Frame
    rows: np.ndarray
    """The rows of the `ProductBounds`, one for each row of the geometry's representatives."""
    owner: np.ndarray
    version: np.ndarray
    """For each row, its slot and that slot's version, which is `_NEVER` if the row is unused."""
    own: np.ndarray
    bounds: np.ndarray
    spare: np.ndarray
    """Scratch space: the rows of the searching slot, a bound for each row, and two points."""

    def find_nearest(self, slots: Slots, slot: int) -> None:
        lists, first, before = self.lists, self.geometry.members.first[slot], slots.distance[slot]
        own, row = self.own[: representative_count(self.geometry, slot)], first
        for i in range(len(own)):
            own[i], self.version[row] = row, slots.version[slot]
            row = self.geometry.members.following[row]
        limit = _offer_listed(self, slots, slot, own)
        if lists.horizon[first] > 0 and lists.version[first] < slots.version[slot]:
            limit = _scan(self, slots, slot, own, limit)
        floor = max(lists.horizon[first], 0.0) ** 2 * _MARGIN
        if limit >= floor > before:  # The cluster may well be taken in before this is reached.
            postpone(slots, slot)
            slots.distance[slot] = floor
        elif limit >= floor:
            lists.distances[first], lists.horizon[first] = np.inf, np.inf
            lists.version[first] = _NEVER
            _scan(self, slots, slot, own, limit)

    def merge_pair(self, slots: Slots, one: int, other: int) -> int:
        geometry, screen, (kept, gone) = self.geometry, self.screen, larger_first(slots, one, other)
        members, means = geometry.members, geometry.clusters.mean
        first, old_members, row = members.first[kept], members.length[kept], members.first[gone]
        for _ in range(members.length[gone]):
            self.version[row], screen.first[row] = _NEVER, first
            row = members.following[row]
        share = slots.weight[gone] / (slots.weight[kept] + slots.weight[gone])
        apart = square_between(means[kept], means[gone])
        screening.pool(screen, first, members.first[gone], share, apart)
        unite(geometry, slots, kept, gone)
        _represent(self, kept, old_members, share * np.sqrt(apart))
        return kept


class RepresentativeLists(Clusters):
    """Clusters with a row of `ProductBounds` for each representative, and a list each."""

    compaction_share = 0.8  # Only so that the heap pauses often enough to report its progress.

    def __init__(
        self, geometry: CureGeometry, groups: Groups, slots: Slots, screen: Screen
    ) -> None:
        self.slots = slots
        count, width = geometry.points.shape
        chosen = representative_rows(groups, geometry.shrinking)
        owner, version = np.zeros(count, np.int64), np.full(count, _NEVER, np.int32)
        owner[chosen.rows], version[chosen.rows] = chosen.labels, 0
        bounds = product_bounds(geometry.points)
        listed, distances = np.zeros((count, _LENGTH), np.int32), np.full((count, _LENGTH), np.inf)
        lists = _Lists(listed, distances, np.zeros(count), np.zeros(count, np.int32))
        own = np.empty(min(geometry.shrinking.representatives, count), np.int64)
        by_row = bounds.frame, bounds.rows, owner, version
        self._steps = _ListSteps(
            geometry,
            no_growth(count),
            screen,
            lists,
            *by_row,
            own,
            np.empty(count),
            np.zeros((2, width)),
        )
        if groups.total == count:
            _list_near_pairs.compiled(screen.near, lists)
        else:
            _represent_all.compiled(self._steps, groups.total)

    def remaining(self) -> CureGeometry:
        """Return the geometry of the active slots, in their order."""
        return self._steps.geometry.reordered(np.flatnonzero(self.slots.is_active))

    def steps(self) -> _ListSteps:
        return self._steps

    def search(self, stale: np.ndarray) -> None:
        """Leave the slots stale, at a distance of 0. The heap then searches for each in turn."""

    def compact(self, active: np.ndarray) -> None:
        steps, self.slots = self._steps, reordered(self.slots, active)
        owner = np.searchsorted(active, steps.owner)
        self._steps = steps._replace(geometry=steps.geometry.reordered(active), owner=owner)


@Kernel
def _list_near_pairs(near: NearPoints, lists: _Lists) -> None:
    """Make the lists of clusters that are single points."""
    thresholds, (offsets, others, deficits), _ = near
    for row in range(len(thresholds)):
        listed, distances = lists.listed[row], lists.distances[row]
        for at in range(offsets[row], offsets[row + 1]):
            distance = np.sqrt(max(thresholds[row] - deficits[at], 0.0))
            if distance < distances[-1]:
                insert(distances, listed, distance, others[at])
        lists.horizon[row] = min(np.sqrt(thresholds[row]), distances[-1])


@Kernel
def _represent_all(steps: _ListSteps, slots: int) -> None:
    for slot in range(slots):
        _represent(steps, slot, 0, 0.0)


@jitable
def _represent(steps: _ListSteps, slot: int, old_members: int, step: float) -> None:
    """Give a slot new representatives. The last two arguments are those of `pick_again`."""
    geometry, screen, before, zeros = steps.geometry, steps.screen, steps.spare[0], steps.spare[1]
    pick_again(geometry, steps.growth, slot, old_members, step)
    mean, first, share = geometry.clusters.mean[slot], geometry.rows[0], geometry.shrinking.share
    count = representative_count(geometry, slot)
    moved = 0.0 if old_members >= count else np.inf
    for i in range(count):
        row, pick = geometry.rows[i], geometry.points[geometry.picks[i]]
        shrunk = geometry.representatives[row]
        vectors.update(vectors.overwrite, before, shrunk, 0.0)
        vectors.apply(vectors.towards, shrunk, pick, mean, share)
        moved = max(moved, np.sqrt(square_between(before, shrunk)) / _MARGIN)
        place_one(steps.frame, shrunk, zeros, 0.0, steps.rows[row])
        steps.owner[row] = slot
        screening.place(screen, row, geometry.picks[i], square_between(pick, mean))
    _lower(steps.lists, first, moved)


@inlined
def _lower(lists: _Lists, first: int, moved: float) -> None:
    """Keep a list true after its cluster's representatives have moved by at most so much."""
    distances = lists.distances[first]
    for i in range(len(distances)):
        if distances[i] < np.inf:
            distances[i] = max(distances[i] * _MARGIN - moved, 0.0)
    lists.horizon[first] = lists.horizon[first] * _MARGIN - moved if moved < np.inf else 0.0


@jitable
def _offer_listed(steps: _ListSteps, slots: Slots, slot: int, own: np.ndarray) -> float:
    """Start a search with its list, and return the limit. Entries that have changed drop out."""
    lists, first, limit = steps.lists, own[0], begin_search(slots, slot)
    listed, distances = lists.listed[first], lists.distances[first]
    for i in range(len(listed)):
        row, distance = listed[i], distances[i]
        distances[i] = np.inf
        is_unchanged = _NEVER < steps.version[row] <= lists.version[first]
        if distance < np.inf and is_unchanged:
            if distance * distance <= limit:
                square = _square_to(steps.geometry.representatives, own, row)
                limit = offer(slots, slot, steps.owner[row], square)
                distance = np.sqrt(square) * _MARGIN
            insert(distances[: i + 1], listed, distance, row)
    return limit


@jitable
def _scan(steps: _ListSteps, slots: Slots, slot: int, own: np.ndarray, limit: float) -> float:
    """Offer and list the rows that are later than the slot's list, but not later than the slot."""
    lists, first, per_unit = steps.lists, own[0], _MARGIN / steps.frame.scale**2
    listed, distances = lists.listed[first], lists.distances[first]
    since, until = lists.version[first], slots.version[slot]
    geometry, bounds = steps.geometry, steps.bounds
    if since == _NEVER and geometry.members.length[slot] <= _MOST_SCREENED:
        members = geometry.rows[: list_members(geometry.members, slot, geometry.rows, 0)]
        screening.bound_all(steps.screen, members, own, steps.growth.picked, bounds)
    else:
        bounds[:] = 0.0
    for row in range(len(bounds)):
        is_wanted = (since < steps.version[row]) & (steps.version[row] <= until)
        bounds[row] = bounds[row] if is_wanted & (steps.owner[row] != slot) else np.inf
    for row in range(len(bounds)):
        bound, ahead = bounds[row], min(row + _ROWS_AHEAD, len(bounds) - 1)
        if bounds[ahead] <= limit:
            vectors.prefetch_row(steps.rows[ahead])
        if bound <= limit:
            bound = max(least_bound(steps.rows, own, row) * per_unit, 0.0)
            if bound <= limit:
                square = _square_to(geometry.representatives, own, row)
                limit = offer(slots, slot, steps.owner[row], square)
        if bound < distances[-1] * distances[-1]:
            insert(distances, listed, np.sqrt(bound), row)
    lists.horizon[first], lists.version[first] = min(lists.horizon[first], distances[-1]), until
    return limit


@inlined
def _square_to(representatives: np.ndarray, own: np.ndarray, row: int) -> float:
    least = np.inf
    for i in range(len(own)):
        least = min(least, square_between(representatives[own[i]], representatives[row]))
    return least
