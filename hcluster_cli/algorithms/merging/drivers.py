"""The two orders of merging: in rounds of mutual neighbours, and the closest pair each time."""

from __future__ import annotations

import heapq

import numpy as np

from hcluster_cli.algorithms.merging.clusters import Clusters, Steps
from hcluster_cli.algorithms.merging.slots import Log, Slots, rank, record
from hcluster_cli.geometry.compiled import ListKernel, inlined
from hcluster_cli.geometry.work import Work

# A round that needs more searches than this for each merge is slower than the heap.
_SEARCHES_A_MERGE = 12
# A round's own passes over this many slots take as long as one search.
_SLOTS_A_SEARCH = 32
# When rounds fail, the heap makes this share of the merges left, and more each further time.
_FIRST_HEAP_SHARE = 0.25


class Merger:
    """Merges clusters until so many are left, and logs it."""

    def __init__(self, clusters: Clusters, work: Work) -> None:
        self.clusters, self.work = clusters, work
        self.live = len(clusters.slots.size)
        first, second, tie = np.empty((3, self.live - 1), np.int64)
        self._log = Log(first, second, np.empty(self.live - 1), tie)
        self._done = 0

    @property
    def log(self) -> Log:
        return Log(*(column[: self._done] for column in self._log))

    def in_rounds(self, left: int = 1) -> None:
        """For a reducible linkage, where no merge brings a cluster closer to a third.

        Mutual neighbours then merge sooner or later, so all of them can at once. Fewer than
        `left` may remain.
        """
        wasted, patience, heap_share = 0.0, self.clusters.patience, _FIRST_HEAP_SHARE
        while self.live > left:
            searched = self._search_stale()
            merged = self._merge_mutual()
            cost = searched + len(self.clusters.slots.size) / _SLOTS_A_SEARCH
            wasted = max(wasted + cost + self.clusters.overhead - _SEARCHES_A_MERGE * merged, 0)
            if not merged or wasted > self.live / 2 + patience:
                # Growing gaps give one pair a round, and a hub leaves all its admirers stale.
                self._down_by_heap(max(int(self.live * (1 - heap_share)), left))
                wasted, patience, heap_share = 0, 0, (1 + heap_share) / 2
            self._tidy()

    def closest_first(self, left: int = 1) -> None:
        """For any linkage."""
        if self.live > left:
            self._search_stale()
        self._down_by_heap(left)

    def _down_by_heap(self, left: int) -> None:
        while self.live > left:
            spare = self.live - int(len(self.clusters.slots.size) * self.clusters.emptiest)
            self._merge_by_heap(min(max(spare, 1), self.live - left))
            self._tidy()

    def _search_stale(self) -> int:
        slots = self.clusters.slots
        stale = np.flatnonzero((slots.size[slots.neighbour] != slots.seen) & (slots.size > 0))
        self.clusters.search(stale)
        return len(stale)

    def _merge_mutual(self) -> int:
        slots = self.clusters.slots
        own = np.arange(len(slots.size))
        one = np.flatnonzero((slots.neighbour[slots.neighbour] == own) & (own < slots.neighbour))
        other = slots.neighbour[one]
        kept = self.clusters.steps.survivor(slots, one, other)
        gone = one + other - kept
        self.clusters.merge(kept, gone)
        record(slots, self._log, slice(self._done, self._done + len(one)), one, kept, gone)
        self._advance(len(one))
        return len(one)

    def _merge_by_heap(self, count: int) -> None:
        if count > 0:
            steps = self.clusters.steps
            merge = _merge_closest.when(isinstance(steps, tuple))
            self.work.call(merge, steps, self.clusters.slots, self._log, self._done, count)
            self._advance(count)

    def _advance(self, merges: int) -> None:
        self._done += merges
        self.live -= merges
        self.work.progress("Clustering", self._done, len(self._log.gap))

    def _tidy(self) -> None:
        size = self.clusters.slots.size
        if 1 < self.live <= len(size) * self.clusters.emptiest:
            self.clusters.compact(np.flatnonzero(size))


@inlined
def _entry(slots: Slots, slot: int) -> tuple[int, int, int]:
    return int(rank(slots.gap[slot])), int(slots.tie[slot]), int(slot)


@ListKernel
def _merge_closest(steps: Steps, slots: Slots, log: Log, done: int, count: int) -> None:
    """A heap with lazy repair.

    No pair is closer than the entry of whichever of the two searched last. So the top entry is
    the closest pair, unless it is stale, and only then does it need a new search.
    """
    heap = [_entry(slots, slot) for slot in range(len(slots.size)) if slots.size[slot]]
    heapq.heapify(heap)
    stop = done + count
    while done < stop:
        top = heapq.heappop(heap)
        slot, other = top[2], slots.neighbour[top[2]]
        if not slots.size[slot] or top != _entry(slots, slot):
            continue
        if slots.size[other] == slots.seen[slot]:
            kept = steps.survivor(slots, slot, other)
            steps.join_pair(slots, kept, slot + other - kept)
            record(slots, log, done, slot, kept, slot + other - kept)
            done, slot = done + 1, kept
        if done < len(log.gap):
            steps.find_nearest(slots, slot)
            heapq.heappush(heap, _entry(slots, slot))
