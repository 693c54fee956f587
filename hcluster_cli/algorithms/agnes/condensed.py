"""The back end for any linkage and metric: Lance-Williams updates of a condensed matrix.

A slot's distances to later slots are one row of the matrix, but those to earlier slots are a
column, where each entry misses the cache. So a round does all its searches, and all its updates,
in one pass over the rows. A union takes the later of its two slots.

Indices are cast to unsigned integers, which spares Numba's test for negative ones.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.condensed import DISTANCES_PER_TASK, pair_index, row_offset, row_slice
from hcluster_cli.runtime.jit import Kernel, inlined, with_methods
from hcluster_cli.runtime.vectors import overwrite, update
from hcluster_cli.runtime.work import Work

from ..linkages import Linkage
from ..merging.clusters import Clusters
from ..merging.slots import Slots, begin_search, offer, reordered

# More searches in a task read more of each cache line, but leave threads idle at the end.
_FEWEST_SEARCHES_PER_TASK, _MOST_SEARCHES_PER_TASK = 8, 1024
_NO_PARTNER = -1
_IN_COLUMN, _FIRST_INACTIVE = 0, 1


class _Round(NamedTuple):
    kept: np.ndarray
    """The slots that are to hold the unions, in ascending order."""
    partner: np.ndarray
    """For each slot, the slot that it merges with, or `_NO_PARTNER`."""
    height: np.ndarray
    """For each kept slot, the distance to its partner."""


@with_methods
class MatrixSteps(NamedTuple):
    """The single steps on a condensed matrix."""

    matrix: np.ndarray
    linkage: Linkage
    offsets: np.ndarray
    """Each slot's `row_offset`. An inactive slot shares the row of the first inactive one.

    What is read or written there is never used. So a loop down a column needs no test for inactive
    slots, which would keep its cache misses from overlapping.
    """
    column: np.ndarray
    state: np.ndarray
    """Two numbers that change, as a tuple's fields cannot: the slot whose column is in `column`,
    and the first inactive slot."""

    def find_nearest(self, slots: Slots, slot: int) -> None:
        limit = _search_row(self.matrix, slots, slot)
        # The generic algorithm needs each pair in the search of only one of its two slots, so an
        # unmerged slot searches just the later ones. Rounds need the true nearest.
        if self.linkage.is_reducible or slots.version[slot] > 0:
            if self.state[_IN_COLUMN] != slot:
                _read_column(self, slot)
            for other in range(slot):
                if self.column[other] <= limit and slots.is_active[other]:
                    limit = offer(slots, slot, other, self.column[other])

    def merge_pair(self, slots: Slots, one: int, other: int) -> int:
        matrix, linkage, offsets, column, state = self
        kept, gone, weight, count = max(one, other), min(one, other), slots.weight, len(column)
        between, a, b = _entry(matrix, kept, gone, count), weight[kept], weight[gone]
        # With its row after its column, the buffer has all the distances of `gone`.
        _read_column(self, gone)
        update(overwrite, column[gone + 1 :], matrix[row_slice(gone, gone + 1, count)], 0.0)
        state[_IN_COLUMN], state[_FIRST_INACTIVE] = kept, min(state[_FIRST_INACTIVE], gone)
        offsets[gone] = row_offset(state[_FIRST_INACTIVE], count)
        for i in range(kept):
            at = np.uint64(offsets[i] + kept)
            matrix[at] = column[i] = linkage.update(matrix[at], column[i], between, a, b, weight[i])
        own, its = matrix[row_slice(kept, kept + 1, count)], column[kept + 1 :]
        _update_row(linkage, own, its, (between, a, b), weight[kept + 1 :])
        return kept


class CondensedClusters(Clusters):
    """Clusters with a condensed matrix of linkage distances, which is overwritten."""

    def __init__(self, matrix: np.ndarray, linkage: Linkage, slots: Slots, work: Work) -> None:
        self._matrix, self._linkage, self.slots, self._work = matrix, linkage, slots, work

    def steps(self) -> MatrixSteps:
        is_active, count = self.slots.is_active, len(self.slots.leaf)
        first_inactive = np.append(is_active, False).argmin()
        offsets = row_offset(np.where(is_active, np.arange(count), first_inactive), count)
        state = np.array([-1, first_inactive])
        return MatrixSteps(self._matrix, self._linkage, offsets, np.zeros(count), state)

    def search(self, stale: np.ndarray) -> None:
        def search(start: int, stop: int) -> None:
            _search.compiled(self._matrix, self.slots, stale[start:stop], np.empty(stop - start))

        share = min(len(stale) // (4 * self._work.threads), _MOST_SEARCHES_PER_TASK)
        fewest = max(DISTANCES_PER_TASK // len(self.slots.leaf), _FEWEST_SEARCHES_PER_TASK)
        self._work.spans(search, len(stale), max(share, fewest))

    def merge_pairs(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        count, kept = len(self.slots.leaf), np.maximum(one, other)
        merges = _Round(np.sort(kept), np.full(count, _NO_PARTNER), np.empty(count))
        merges.partner[one], merges.partner[other] = other, one
        merges.height[kept] = self._matrix[pair_index(one, other, count)]
        kernel = partial(_update_rows.compiled, self._matrix, self._linkage, self.slots, merges)
        share = max(count // (8 * self._work.threads), DISTANCES_PER_TASK // (len(kept) + 1))
        self._work.spans(kernel, count, share)
        return kept

    def compact(self, active: np.ndarray) -> None:
        _compact.compiled(self._matrix, len(self.slots.leaf), active)
        self.slots = reordered(self.slots, active)


@inlined
def rewind(steps: MatrixSteps) -> None:
    """Make the steps ready for a new matrix, in which all slots are active."""
    count = len(steps.column)
    steps.state[_IN_COLUMN], steps.state[_FIRST_INACTIVE] = -1, count
    for slot in range(count):
        steps.offsets[slot] = row_offset(slot, count)


@inlined
def _read_column(steps: MatrixSteps, slot: int) -> None:
    for other in range(slot):
        steps.column[other] = steps.matrix[np.uint64(steps.offsets[other] + slot)]
    steps.state[_IN_COLUMN] = slot


@inlined
def _update_row(
    linkage: Linkage, own: np.ndarray, its: np.ndarray, merge: tuple, weights: np.ndarray
) -> None:
    """Make a row that of a union. `merge` is the distance of its two parts, and their weights."""
    for j in range(len(own)):
        own[j] = linkage.update(own[j], its[j], merge[0], merge[1], merge[2], weights[j])


@inlined
def _search_row(matrix: np.ndarray, slots: Slots, slot: int) -> float:
    """Start a slot's search with the later slots, and return its limit."""
    row, limit = matrix[row_slice(slot, slot + 1, len(slots.leaf))], begin_search(slots, slot)
    for j in range(len(row)):
        if row[j] <= limit and slots.is_active[slot + 1 + j]:
            limit = offer(slots, slot, slot + 1 + j, row[j])
    return limit


@Kernel
def _search(matrix: np.ndarray, slots: Slots, stale: np.ndarray, limits: np.ndarray) -> None:
    """Find the neighbours of the `stale` slots, which ascend. `limits` is scratch space."""
    is_active, count = slots.is_active, len(slots.leaf)
    for i in range(len(stale)):
        limits[i] = _search_row(matrix, slots, stale[i])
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


@Kernel
def _update_rows(
    matrix: np.ndarray, linkage: Linkage, slots: Slots, merges: _Round, low: int, high: int
) -> None:
    """Apply a round's merges to the rows from `low` up to `high`.

    A row is written by one thread, and reads only itself and the rows of slots that are being
    emptied, which no one writes. So threads need no lock. Weights are those from before the round.
    """
    kept, partner, height = merges
    weight, count = slots.weight, len(slots.leaf)
    for row in range(low, high):
        row_gone = partner[row]
        if not slots.is_active[row] or row_gone > row:
            continue
        # First, if this row's own slot takes in a partner, the row becomes that of the union.
        row_merges = row_gone != _NO_PARTNER
        a, b = weight[row], weight[row_gone] if row_merges else 0.0
        if row_merges:
            own = matrix[row_slice(row, row + 1, count)]
            its = matrix[row_slice(row_gone, row + 1, count)]
            _update_row(linkage, own, its, (height[row], a, b), weight[row + 1 :])
        # Then each later slot that takes in a partner gets the distance to that union.
        while len(kept) and kept[0] <= row:
            kept = kept[1:]
        for i in range(len(kept)):
            column = np.uint64(kept[i])
            column_gone = partner[column]
            c, d = weight[column], weight[np.uint64(column_gone)]
            to_gone = _entry(matrix, row, column_gone, count)
            # An earlier slot's entry is not in this row, so the first step has missed it.
            if row_merges and column_gone < row:
                between_gone = _entry(matrix, row_gone, column_gone, count)
                to_gone = linkage.update(to_gone, between_gone, height[row], a, b, d)
            at = np.uint64(row_offset(row, count) + kept[i])
            matrix[at] = linkage.update(matrix[at], to_gone, height[column], c, d, a + b)


@inlined
def _entry(matrix: np.ndarray, one: int, other: int, count: int) -> float:
    return matrix[np.uint64(pair_index(one, other, count))]


@Kernel
def _compact(matrix: np.ndarray, count: int, active: np.ndarray) -> None:
    """Move the distances among the `active` slots to the start of the matrix."""
    at = np.uint64(0)
    for i in range(len(active)):
        offset, later = row_offset(active[i], count), active[i + 1 :]
        for j in range(len(later)):
            matrix[at] = matrix[np.uint64(offset + later[j])]
            at += np.uint64(1)
