"""Merging by Müllner's generic algorithm, where a cluster sees only its list of candidates.

A union takes the nearest of both its parts' candidates. A list's horizon is the distance beyond
which it knows nothing. A merge far beyond the horizon of either cluster would probably pass over a
nearer one, so it waits until the lists are made anew, which they are whenever the clusters have
become few enough (compare TeraHAC: Dhulipala et al. 2023).
"""

import heapq
from typing import NamedTuple

import numpy as np

from hcluster_cli.dendrogram.build import Links
from hcluster_cli.neighbors.cells import QUICK, THOROUGH
from hcluster_cli.runtime.jit import Kernel, ListKernel, inlined, jitable
from hcluster_cli.runtime.lanes import prefetch
from hcluster_cli.runtime.sorting import SortedRows, root_of
from hcluster_cli.runtime.vectors import insert, prefetch_row, squared_distance, towards, update
from hcluster_cli.runtime.work import Work

from ..agnes.moments import pool_spreads
from ..linkages import Linkage
from .candidates import Candidates, Moments, add_likely_nearest, empty_lists, is_listed

# Longer lists give a better tree, and cost more at each merge.
_LENGTH = 10
# A merge waits if it is this many times beyond a horizon.
_SLACK = 1.4
# Lists serve until this share of the clusters is left. A higher share gives a better tree.
_SHARE_LEFT = 0.4
# While more than this share is left, the slack is raised, so that the time stays n log n.
_MOST_LEFT = 0.75
# Near duplicates get at most so many more lists for each row of the table, for the same reason.
_STRICT_LISTS_PER_ROW = 1
_SLOTS_PER_TASK = 1 << 14


class _Rule(NamedTuple):
    """Which merges a set of lists may make."""

    slack: float
    near: float
    """A horizon up to this distance has no slack."""
    ceiling: float
    most: int
    """The greatest distance of a merge, and the most merges, counted from the very first."""


class _Clusters(NamedTuple):
    """A row for each point. A cluster has the row of one of its points."""

    linkage: Linkage
    centres: np.ndarray
    weight: np.ndarray
    spread: np.ndarray
    height: np.ndarray
    parent: np.ndarray
    """The row into which each one has merged, or itself: a union-find forest."""
    merged_at: np.ndarray
    """The number of merges after the cluster's last one."""
    measured_at: np.ndarray
    """The number of merges when its list was last brought up to date."""
    horizon: np.ndarray


def merge_likely_neighbours(
    points: np.ndarray,
    rows: SortedRows,
    weights: np.ndarray,
    linkage: Linkage,
    near: float,
    work: Work,
) -> Links:
    """Return the merges of the distinct rows, which have these weights, in order.

    `points` is overwritten. Clusters up to the distance `near` are near duplicates, whose merges
    get no slack.
    """
    merging = _Merging(points, rows, weights, linkage, work)
    merging.merge_all(rows.distinct.astype(np.int32), near)
    links = merging.links.renamed(rows.inverse)
    return links.take(np.argsort(links.height, kind="stable"))


class _Merging:
    """Every list of slots here is in the rows' sorted order, so the input's order never counts."""

    def __init__(
        self,
        points: np.ndarray,
        rows: SortedRows,
        weights: np.ndarray,
        linkage: Linkage,
        work: Work,
    ) -> None:
        count, merges = len(points), len(rows.distinct) - 1
        weight, spread, height, horizon = np.zeros((4, count))
        weight[rows.distinct] = weights
        merged_at, measured_at = np.zeros((2, count), np.int32)
        state = height, np.arange(count, dtype=np.int32), merged_at, measured_at, horizon
        self._clusters = _Clusters(linkage, points, weight, spread, *state)
        self._lists, self._work, self._done = empty_lists(count, _LENGTH), work, 0
        self.links = Links(np.empty(merges, np.int32), np.empty(merges, np.int32), np.empty(merges))

    def merge_all(self, active: np.ndarray, near: float) -> None:
        self._fill(active, THOROUGH)
        self._settle(self._merge_while_lists_serve(active, near), near)
        while len(active := self._still_active(active)) > 1:
            self._fill(active, QUICK)
            self._merge_while_lists_serve(active, -np.inf)

    def _merge_while_lists_serve(self, active: np.ndarray, near: float) -> np.ndarray:
        """Return the clusters that may still have near duplicates."""
        before = len(active)
        most = self._done + before - max(int(before * _SHARE_LEFT), 1)
        rule = _Rule(_SLACK, near, np.finfo(float).max, most)
        while True:
            active = self._merge(active, rule)
            unsettled = self._within(near, active)
            if len(active) - len(unsettled) <= before * _MOST_LEFT or rule.slack == np.inf:
                return unsettled
            rule = rule._replace(slack=rule.slack * rule.slack)

    def _settle(self, unsettled: np.ndarray, near: float) -> None:
        """Merge near duplicates. No other cluster can come that near, so lists leave those out."""
        allowance = _STRICT_LISTS_PER_ROW * len(self._clusters.parent)
        while 1 < len(unsettled) <= allowance:
            before = len(unsettled)
            self._fill(unsettled, THOROUGH)
            left = self._merge(unsettled, _Rule(1.0, near, near, len(self.links.height)))
            unsettled = self._within(near, left)
            allowance = allowance - before if len(unsettled) < before else 0

    def _fill(self, slots: np.ndarray, overlaps: tuple[int, ...]) -> None:
        self._measure(slots, are_rough=False)  # What is left of a list spares much of the search.
        add_likely_nearest(self._lists, slots, Moments(*self._clusters[:4]), overlaps, self._work)
        self._measure(slots, are_rough=True)

    def _measure(self, slots: np.ndarray, are_rough: bool) -> None:
        def measure(start: int, stop: int) -> None:
            _measure_lists.compiled(
                self._clusters, self._lists, slots[start:stop], self._done, are_rough
            )

        self._work.spans(measure, len(slots), _SLOTS_PER_TASK)

    def _merge(self, slots: np.ndarray, rule: _Rule) -> np.ndarray:
        self._work.progress("Clustering", self._done, len(self.links.height))
        state = self._clusters, self._lists, self.links, self._done
        self._done = _merge_closest.compiled(*state, slots, rule)
        return self._still_active(slots)

    def _still_active(self, slots: np.ndarray) -> np.ndarray:
        return slots[self._clusters.parent[slots] == slots]

    def _within(self, near: float, slots: np.ndarray) -> np.ndarray:
        return slots[
            np.minimum(self._lists.distances[slots, 0], self._clusters.horizon[slots]) <= near
        ]


@Kernel
def _measure_lists(
    clusters: _Clusters, lists: Candidates, slots: np.ndarray, done: int, are_rough: bool
) -> None:
    """Bring lists up to date, and set their horizons. Rough ones are measured again whole."""
    for at in range(len(slots)):
        slot = slots[at]
        clusters.measured_at[slot] = -1 if are_rough else clusters.measured_at[slot]
        _update_list(clusters, lists, slot, done)
        clusters.horizon[slot] = lists.distances[slot, -1]


@ListKernel
def _merge_closest(
    clusters: _Clusters, lists: Candidates, links: Links, done: int, slots: np.ndarray, rule: _Rule
) -> int:
    """Merge the closest listed pair each time. Return the number of merges, from the very first."""
    heap = [(lists.distances[slots[i], 0], i) for i in range(len(slots))]
    heapq.heapify(heap)
    while heap and done < rule.most and heap[0][0] <= rule.ceiling:
        key, position = heapq.heappop(heap)
        slot = slots[position]
        if clusters.parent[slot] != slot:
            continue
        other = lists.listed[slot, 0]
        horizon = min(clusters.horizon[slot], clusters.horizon[other])
        if clusters.merged_at[other] > clusters.measured_at[slot]:
            _update_list(clusters, lists, slot, done)
        elif key > (horizon if horizon <= rule.near else horizon * rule.slack):
            clusters.horizon[slot] = min(clusters.horizon[slot], key)
            continue
        else:
            links.first[done], links.second[done] = slot, other
            links.height[done] = _merge_pair(clusters, lists, slot, other, done + 1)
            done += 1
        heapq.heappush(heap, (lists.distances[slot, 0], position))
    return done


@jitable
def _merge_pair(clusters: _Clusters, lists: Candidates, kept: int, gone: int, done: int) -> float:
    """Put the union into the row `kept`. Return its height, which is at least its parts'."""
    linkage, centres, weight, spread, height, parent, merged_at, measured_at, horizon = clusters
    square, a, b = squared_distance(centres[kept], centres[gone]), weight[kept], weight[gone]
    distance = linkage.from_moments(square, a, b, spread[kept] + spread[gone])
    share = linkage.share(b, a)
    update(towards, centres[kept], centres[gone], share)
    pool_spreads(spread, kept, gone, share, square)
    weight[kept], parent[gone] = a + b, kept
    height[kept] = max(distance, height[kept], height[gone])
    merged_at[kept] = merged_at[gone] = done
    nearer = min(horizon[kept], horizon[gone])
    horizon[kept] = linkage.update(horizon[kept], horizon[gone], min(distance, nearer), a, b, 1.0)
    measured_at[kept] = -1
    _update_list(clusters, lists, kept, done)
    listed, distances = lists.listed[kept], lists.distances[kept]
    _follow_merges(clusters, lists.listed[gone], -1)
    for i in range(len(listed)):
        other = lists.listed[gone, i]
        is_new = other != kept and not is_listed(listed, distances, other)
        if is_new and lists.distances[gone, i] < np.inf:
            to_other = _distance(clusters, kept, other)
            horizon[kept] = min(horizon[kept], max(to_other, distances[-1]))
            if to_other < distances[-1]:
                insert(distances, listed, to_other, other)
    return height[kept]


@jitable
def _update_list(clusters: _Clusters, lists: Candidates, slot: int, done: int) -> None:
    """Measure again each entry that has merged, drop the repeats, and sort the list."""
    listed, distances = lists.listed[slot], lists.distances[slot]
    _follow_merges(clusters, listed, clusters.measured_at[slot])
    for i in range(len(listed)):
        other, distance = listed[i], distances[i]
        distances[i] = np.inf
        if distance < np.inf and other != slot and not is_listed(listed[:i], distances, other):
            if clusters.merged_at[other] > clusters.measured_at[slot]:
                distance = _distance(clusters, slot, other)
            insert(distances[: i + 1], listed, distance, other)
    clusters.measured_at[slot] = done


@jitable
def _follow_merges(clusters: _Clusters, listed: np.ndarray, since: int) -> None:
    """Make each entry the cluster that now holds it, and prefetch those that have changed."""
    for i in range(len(listed)):
        listed[i] = root_of(clusters.parent, listed[i])
    for i in range(len(listed)):
        if clusters.merged_at[listed[i]] > since:
            prefetch(clusters.weight, listed[i])
            prefetch_row(clusters.centres[listed[i]])


@inlined
def _distance(clusters: _Clusters, one: int, other: int) -> float:
    linkage, centres, weight, spread = clusters[:4]
    square = squared_distance(centres[one], centres[other])
    return linkage.from_moments(square, weight[one], weight[other], spread[one] + spread[other])
