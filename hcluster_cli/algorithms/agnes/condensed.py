"""The back end for any linkage and metric: Lance-Williams updates of a condensed matrix.

A slot's distances to later slots are one row of the matrix, but those to earlier slots are a
column, where each entry misses the cache. So a round does all its searches, and all its updates,
in one pass over the rows. A union takes the later of its two slots.

Indices are cast to unsigned integers, which spares Numba's test for negative ones.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.condensed import pair_index, row_offset, row_slice
from hcluster_cli.runtime.jit import Kernel, inlined, jitable, with_methods
from hcluster_cli.runtime.work import Work

from ..linkages import Linkage
from ..merging.clusters import Clusters
from ..merging.slots import Slots, begin_search, offer, reordered

# With fewer distances, a task does not pay for its start.
_DISTANCES_A_TASK = 1 << 18
# More searches in a task read more of each cache line, but leave threads idle at the end.
_FEWEST_SEARCHES_A_TASK, _MOST_SEARCHES_A_TASK = 8, 1024
_NO_PARTNER = -1


@with_methods
class _MatrixSteps(NamedTuple):
    matrix: np.ndarray
    linkage: Linkage
    partner: np.ndarray
    """For each slot in a merge under way, the slot that it merges with."""
    between: np.ndarray
    """For each slot that is to hold a union, the distance between the two parts."""
    only_slot: np.ndarray
    only_limit: np.ndarray
    """Scratch space, in which a single step is a batch of one."""

    def find_nearest(self, slots: Slots, slot: int) -> None:
        self.only_slot[0] = slot
        _search(self.matrix, slots, self.only_slot, self.only_limit)

    def merge_pair(self, slots: Slots, one: int, other: int) -> int:
        kept = self.only_slot[0] = max(one, other)
        self.partner[one], self.partner[other] = other, one
        self.between[kept] = self.matrix[pair_index(one, other, len(slots.leaf))]
        _update_rows(self, slots, self.only_slot, 0, kept + 1)
        self.partner[kept] = _NO_PARTNER
        return kept


class CondensedClusters(Clusters):
    """Clusters with a condensed matrix of linkage distances, which is overwritten."""

    def __init__(self, matrix: np.ndarray, linkage: Linkage, slots: Slots, work: Work) -> None:
        self._matrix, self._linkage, self.slots, self._work = matrix, linkage, slots, work

    def steps(self) -> _MatrixSteps:
        count = len(self.slots.leaf)
        by_slot = np.full(count, _NO_PARTNER), np.empty(count)
        return _MatrixSteps(self._matrix, self._linkage, *by_slot, np.zeros(1, int), np.zeros(1))

    def search(self, stale: np.ndarray) -> None:
        def search(start: int, stop: int) -> None:
            limits = np.empty(stop - start)
            _search_kernel.compiled(self._matrix, self.slots, stale[start:stop], limits)

        share = min(len(stale) // (4 * self._work.threads), _MOST_SEARCHES_A_TASK)
        fewest = max(_DISTANCES_A_TASK // len(self.slots.leaf), _FEWEST_SEARCHES_A_TASK)
        self._work.spans(search, len(stale), max(share, fewest))

    def merge_pairs(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        steps, count, kept = self.steps(), len(self.slots.leaf), np.maximum(one, other)
        steps.partner[one], steps.partner[other] = other, one
        steps.between[kept] = self._matrix[pair_index(one, other, count)]
        update = partial(_update_kernel.compiled, steps, self.slots, np.sort(kept))
        share = max(count // (8 * self._work.threads), _DISTANCES_A_TASK // (len(kept) + 1))
        self._work.spans(update, count, share)
        return kept

    def compact(self, active: np.ndarray) -> None:
        _compact.compiled(self._matrix, len(self.slots.leaf), active)
        self.slots = reordered(self.slots, active)


@jitable
def _search(matrix: np.ndarray, slots: Slots, stale: np.ndarray, limits: np.ndarray) -> None:
    """Find the neighbours of the `stale` slots, which ascend. `limits` is scratch space."""
    is_active, count = slots.is_active, len(slots.leaf)
    for i in range(len(stale)):
        slot = stale[i]
        row, limit = matrix[row_slice(slot, slot + 1, count)], begin_search(slots, slot)
        for j in range(len(row)):
            if row[j] <= limit and is_active[slot + 1 + j]:
                limit = offer(slots, slot, slot + 1 + j, row[j])
        limits[i] = limit
    # Each earlier slot's row has one more distance for every stale slot after it.
    for other in range(stale[-1]):
        while stale[0] <= other:
            stale, limits = stale[1:], limits[1:]
        if is_active[other]:
            offset = row_offset(other, count)
            for i in range(len(stale)):
                distance = matrix[np.uint64(offset + stale[i])]
                if distance <= limits[i]:
                    limits[i] = offer(slots, stale[i], other, distance)


@jitable
def _update_rows(steps: _MatrixSteps, slots: Slots, kept: np.ndarray, low: int, high: int) -> None:
    """Apply the merges into the ascending slots `kept` to the rows from `low` up to `high`.

    A row is written by one thread, and reads only itself and the rows of slots that are being
    emptied, which no one writes. So threads need no lock.
    """
    matrix, linkage, partner, between, _, _ = steps
    weight, count = slots.weight, len(slots.leaf)
    for row in range(low, high):
        mate = partner[row]
        if not slots.is_active[row] or mate > row:
            continue
        # First, if this row's own slot takes in a mate, the row becomes that of the union.
        has_mate, inner = mate != _NO_PARTNER, between[row]
        weight_a, weight_b = weight[row], weight[mate] if has_mate else 0.0
        if has_mate:
            own = matrix[row_slice(row, row + 1, count)]
            its = matrix[row_slice(mate, row + 1, count)]
            thirds = weight[row + 1 :]
            for j in range(len(own)):
                own[j] = linkage.update(own[j], its[j], inner, weight_a, weight_b, thirds[j])
        # Then each later slot that takes in a partner gets the distance to that union.
        while len(kept) and kept[0] <= row:
            kept = kept[1:]
        for i in range(len(kept)):
            column = np.uint64(kept[i])
            gone = partner[column]
            to_gone, gone_weight = _entry(matrix, row, gone, count), weight[np.uint64(gone)]
            if (
                has_mate and gone < row
            ):  # This entry is not in the row, so the first step missed it.
                via_mate = _entry(matrix, mate, gone, count)
                to_gone = linkage.update(to_gone, via_mate, inner, weight_a, weight_b, gone_weight)
            at, third = np.uint64(row_offset(row, count) + kept[i]), weight_a + weight_b
            parts, kept_weight = between[column], weight[column]
            matrix[at] = linkage.update(matrix[at], to_gone, parts, kept_weight, gone_weight, third)


@inlined
def _entry(matrix: np.ndarray, one: int, other: int, count: int) -> float:
    return matrix[np.uint64(pair_index(one, other, count))]


_search_kernel, _update_kernel = Kernel(_search), Kernel(_update_rows)


@Kernel
def _compact(matrix: np.ndarray, count: int, active: np.ndarray) -> None:
    """Move the distances among the `active` slots to the start of the matrix."""
    at = np.uint64(0)
    for i in range(len(active)):
        offset, later = row_offset(active[i], count), active[i + 1 :]
        for j in range(len(later)):
            matrix[at] = matrix[np.uint64(offset + later[j])]
            at += np.uint64(1)
