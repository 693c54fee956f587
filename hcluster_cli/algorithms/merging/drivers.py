"""The two orders of merging, which know a back end only as `Clusters`.

Reciprocal nearest neighbours (Murtagh 1983) need a reducible linkage: one under which a union is
never closer to a third cluster than both of its parts were. Two clusters that are each other's
nearest then stay so until they merge, so a round can merge all such pairs at once, and search on
all threads (ParChain: Yu et al. 2021).

Müllner's (2011) generic algorithm serves any linkage. It merges the closest pair each time, from a
heap of nearest neighbours that are searched again only when a stale one comes to the top.
"""

import heapq

import numpy as np

from hcluster_cli.runtime.jit import ListKernel, allocating, inlined
from hcluster_cli.runtime.work import Work

from .clusters import Clusters, Steps
from .slots import MergeLog, Slots, is_stale, rank, record

# A round that needs more searches than this for each merge is slower than the heap.
_SEARCHES_PER_MERGE = 12
# When rounds fail, the heap makes this share of the merges left, and more each further time. A
# higher share wastes fewer rounds, and returns later to data that would suit them again.
_FIRST_HEAP_SHARE = 0.25


class Merger:
    """Merges clusters until so many are left, and logs the merges."""

    def __init__(self, clusters: Clusters, work: Work) -> None:
        self.clusters, self._work = clusters, work
        self.remaining = len(clusters.slots.leaf)
        first, second, tie = np.empty((3, self.remaining - 1), np.int64)
        self._log = MergeLog(first, second, np.empty(self.remaining - 1), tie)
        self._done = 0

    @property
    def log(self) -> MergeLog:
        """Return the merges so far. Those of rounds are not in order of distance."""
        return MergeLog(*(column[: self._done] for column in self._log))

    def reciprocal_neighbours(self, left: int = 1) -> None:
        """Merge in rounds until at most `left` clusters remain.

        Rounds can stall: steadily growing distances give one pair a round, and a hub's merge
        makes all those stale that it was nearest to. Then the heap takes over for a while.
        """
        wasted_searches, heap_share = 0.0, _FIRST_HEAP_SHARE
        while self.remaining > left:
            cost = self.clusters.search_for_round(self._stale())
            merged = self._merge_reciprocal()
            wasted_searches = max(wasted_searches + cost - _SEARCHES_PER_MERGE * merged, 0)
            heap_overhead = self.clusters.heap_overhead * (heap_share == _FIRST_HEAP_SHARE)
            if not merged or wasted_searches > self.remaining / 2 + heap_overhead:
                self._merge_by_heap(max(int(self.remaining * (1 - heap_share)), left))
                wasted_searches, heap_share = 0, (1 + heap_share) / 2
            self._compact_if_sparse()

    def closest_first(self, left: int = 1) -> None:
        """Merge by the generic algorithm until `left` clusters remain."""
        self.clusters.search(self._stale())
        self._merge_by_heap(left)

    def _stale(self) -> np.ndarray:
        slots = self.clusters.slots
        return np.flatnonzero(is_stale(slots, slice(None)) & slots.is_active)

    def _merge_reciprocal(self) -> int:
        slots = self.clusters.slots
        own = np.arange(len(slots.leaf))
        one = np.flatnonzero((slots.neighbour[slots.neighbour] == own) & (own < slots.neighbour))
        other = slots.neighbour[one]
        kept = self.clusters.merge_pairs(one, other)
        record(slots, self._log, self._done + np.arange(len(one)), one, kept, one + other - kept)
        self._advance(len(one))
        return len(one)

    def _merge_by_heap(self, left: int) -> None:
        """Merge down to `left` clusters, with a pause whenever the slots are due for compacting."""
        while self.remaining > left:
            slots, steps = self.clusters.slots, self.clusters.steps()
            until_due = self.remaining - int(len(slots.leaf) * self.clusters.compaction_share)
            count = min(max(until_due, 1), self.remaining - left)
            merge = _merge_closest.when(isinstance(steps, tuple))
            merge(steps, slots, self._log, self._done, count)
            self._advance(count)
            self._compact_if_sparse()

    def _advance(self, merges: int) -> None:
        self._done += merges
        self.remaining -= merges
        self._work.progress("Clustering", self._done, len(self._log.distance))

    def _compact_if_sparse(self) -> None:
        is_active = self.clusters.slots.is_active
        if 1 < self.remaining <= len(is_active) * self.clusters.compaction_share:
            self.clusters.compact(np.flatnonzero(is_active))


@inlined
def _heap_entry(slots: Slots, slot: int) -> tuple[int, int, int]:
    return int(rank(slots.distance[slot])), int(slots.tie[slot]), int(slot)


@allocating
def merge_closest(steps: Steps, slots: Slots, log: MergeLog, done: int, count: int) -> None:
    """Make `count` more merges, each of the closest pair.

    No pair is closer than the entry of whichever of the two searched last. So the top entry is
    the closest pair, unless it is stale, and only then does it need a new search.
    """
    heap = [_heap_entry(slots, slot) for slot in range(len(slots.leaf)) if slots.is_active[slot]]
    heapq.heapify(heap)
    stop = done + count
    while done < stop:
        top = heapq.heappop(heap)
        slot = top[2]
        if not slots.is_active[slot] or top != _heap_entry(slots, slot):
            continue  # The slot has merged, or has a later entry.
        if not is_stale(slots, slot):
            other = slots.neighbour[slot]
            kept = steps.merge_pair(slots, slot, other)
            record(slots, log, done, slot, kept, slot + other - kept)
            done, slot = done + 1, kept
        if done < len(log.distance):  # The last cluster has no neighbour.
            steps.find_nearest(slots, slot)
            heapq.heappush(heap, _heap_entry(slots, slot))


_merge_closest = ListKernel(merge_closest)
