"""Which points each cluster holds, as linked lists that join in one step."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hcluster_cli.geometry.compiled import Kernel, inlined
from hcluster_cli.geometry.sorting import Groups


class Members(NamedTuple):
    first: np.ndarray
    last: np.ndarray
    length: np.ndarray
    """These three have an entry for each slot."""
    following: np.ndarray
    """For each point, the next of its cluster."""

    def reordered(self, order: np.ndarray) -> Members:
        return Members(self.first[order], self.last[order], self.length[order], self.following)


def members_of_groups(rows: np.ndarray, edges: np.ndarray, points: int) -> Members:
    """Slot g holds `rows[edges[g]:edges[g + 1]]`."""
    following = np.zeros(points, np.int64)
    following[rows[:-1]] = rows[1:]
    return Members(rows[edges[:-1]], rows[edges[1:] - 1], np.diff(edges), following)


@inlined
def append_members(members: Members, kept: int, gone: int) -> None:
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


def groups_of(members: Members) -> Groups:
    edges = np.append(0, np.cumsum(members.length))
    rows = np.empty(edges[-1], np.int64)
    _list_all.for_steps(len(rows))(members, rows)
    return Groups(rows, edges)


@Kernel
def _list_all(members: Members, rows: np.ndarray) -> None:
    start = 0
    for slot in range(len(members.first)):
        start = list_members(members, slot, rows, start)
