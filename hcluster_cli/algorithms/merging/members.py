"""Which points each cluster holds, as linked lists that join in one step."""

from typing import NamedTuple

import numpy as np

from hcluster_cli.runtime.jit import Kernel, inlined
from hcluster_cli.runtime.sorting import Groups, groups_of_sizes


class Members(NamedTuple):
    """The `first` and `last` point and the `length` of each slot's list."""

    first: np.ndarray
    last: np.ndarray
    length: np.ndarray
    following: np.ndarray
    """For each point, the next of its cluster."""

    def reordered(self, order: np.ndarray) -> "Members":
        """Return the lists of only these slots."""
        return Members(self.first[order], self.last[order], self.length[order], self.following)

    def as_groups(self) -> Groups:
        """Return the lists one after another."""
        rows = np.empty(self.length.sum(), np.int64)
        _list_all.for_steps(len(rows))(self, rows)
        return groups_of_sizes(rows, self.length)


def members_of(groups: Groups, points: int) -> Members:
    """Return a list for each group. Not all of the `points` need be in one."""
    rows, offsets = groups
    following = np.zeros(points, np.int64)
    following[rows[:-1]] = rows[1:]
    return Members(rows[offsets[:-1]], rows[offsets[1:] - 1], groups.sizes, following)


@inlined
def append_members(members: Members, kept: int, gone: int) -> None:
    """Put the list of the slot `gone` at the end of that of `kept`."""
    members.following[members.last[kept]] = members.first[gone]
    members.last[kept] = members.last[gone]
    members.length[kept] += members.length[gone]


@inlined
def list_members(members: Members, slot: int, out: np.ndarray, start: int) -> int:
    """Write the slot's points into `out` from `start`, and return where they end."""
    point, following, stop = members.first[slot], members.following, start + members.length[slot]
    for i in range(start, stop):
        out[i] = point
        point = following[point]
    return stop


@Kernel
def _list_all(members: Members, rows: np.ndarray) -> None:
    start = 0
    for slot in range(len(members.first)):
        start = list_members(members, slot, rows, start)
