"""CURE's picks for a cluster that has just grown, with few of its members measured again.

In many columns one cluster tends to take in the others point by point, so picking from all its
members each time would cost ten passes over the table for every merge. The picks here are those of
`choose_representatives`. This code runs compiled.
"""

from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.distances import distance
from hcluster_cli.neighbors.farthest_first import traverse_lazily
from hcluster_cli.runtime.jit import inlined, jitable
from hcluster_cli.runtime.vectors import overwrite, square_between, update

from ..merging.members import list_members
from .representatives import CureGeometry, representative_count

# A bound is raised by this factor, which covers the rounding of all steps that went into it.
_MARGIN = 1 + 1e-9


class Growth(NamedTuple):
    """What one pick leaves for the next, with an entry for each point."""

    to_mean: np.ndarray
    """An upper bound of the distance to its cluster's mean (as in Hamerly 2010)."""
    picked: np.ndarray
    """For the row of a representative, the point that it was shrunk from."""
    candidates: np.ndarray
    picks_seen: np.ndarray
    """These two are scratch space."""


def no_growth(count: int) -> Growth:
    """Return the state in which nothing is known of any of so many points."""
    return Growth(np.full(count, np.inf), np.arange(count), *np.empty((2, count), np.int64))


@jitable
def pick_again(
    geometry: CureGeometry, growth: Growth, slot: int, old_members: int, step: float
) -> None:
    """Fill `geometry.picks` with the points that a slot picks, whose mean has moved by `step`.

    Its members are left listed in `geometry.rows`, where the first `old_members` are not new.
    """
    members = geometry.rows[: list_members(geometry.members, slot, geometry.rows, 0)]
    picks = geometry.picks[: representative_count(geometry, slot)]
    if len(members) == len(picks):
        for i in range(len(picks)):
            picks[i] = growth.picked[members[i]] = members[i]
        return
    for i in range(len(members)):
        growth.to_mean[members[i]] += step if i < old_members else np.inf
    picks[0] = _farthest_from_mean(geometry, growth, slot, members)
    scratch = geometry.traversal.to_picks, growth.picks_seen
    if old_members > len(picks) and picks[0] == growth.picked[members[0]]:
        # The old picks have beaten all old members, so they stand if they beat the new ones too.
        candidates = growth.candidates[: len(picks) + len(members) - old_members]
        for i in range(len(picks)):
            candidates[i] = growth.picked[members[i]]
        update(overwrite, candidates[len(picks) :], members[old_members:], 0.0)
        traverse_lazily(geometry.points, candidates, picks, *scratch)
        if _starts_with(candidates, picks):
            return
    traverse_lazily(geometry.points, members, picks, *scratch)
    for i in range(len(picks)):
        growth.picked[members[i]] = picks[i]


@inlined
def _farthest_from_mean(
    geometry: CureGeometry, growth: Growth, slot: int, members: np.ndarray
) -> int:
    """Return the first member that is farthest. The last one to be so sets the bar for the rest."""
    points, mean = geometry.points, geometry.clusters.mean[slot]
    farthest, greatest = members[0], -1.0
    bar = np.sqrt(square_between(points[growth.picked[members[0]]], mean))
    for i in range(len(members)):
        if growth.to_mean[members[i]] * _MARGIN >= bar:
            # Two members tie but for rounding, so this must round as `sweep` does.
            square = distance(geometry.formula, mean, points[members[i]])
            growth.to_mean[members[i]] = np.sqrt(square)
            if square > greatest:
                farthest, greatest, bar = members[i], square, max(bar, np.sqrt(square))
    return farthest


@inlined
def _starts_with(values: np.ndarray, start: np.ndarray) -> bool:
    is_same = True
    for i in range(len(start)):
        is_same &= values[i] == start[i]
    return is_same
