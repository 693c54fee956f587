"""Any linkage on one triangle of gaps, compiled. A round goes through it row by row."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.algorithms.agnes.linkages import Linkage
from hcluster_cli.algorithms.merging.clusters import Clusters
from hcluster_cli.algorithms.merging.slots import Slots, begin_search, offer, reordered
from hcluster_cli.geometry.compiled import Kernel, inlined
from hcluster_cli.geometry.formulas import Formula, row_offset, sweep
from hcluster_cli.geometry.space import tile_size
from hcluster_cli.geometry.work import Work

_UNCHANGED, _EMPTY = -1, -2
_GAPS_A_TASK = 1 << 18


class _Round(NamedTuple):
    kept: np.ndarray
    """Ascending. Each is above its partner, so that their rows end alike."""
    partner: np.ndarray
    """For each slot, the slot that it takes in, or `_UNCHANGED` or `_EMPTY`."""
    between: np.ndarray
    """For each kept slot, the gap to its partner."""


class TriangleClusters(Clusters):
    def __init__(self, gaps: np.ndarray, linkage: Linkage, slots: Slots, work: Work) -> None:
        self._gaps, self._linkage, self._work = gaps, linkage, work
        self.slots, self.steps = slots, self

    def search(self, stale: np.ndarray) -> None:
        def search(start: int, stop: int) -> None:
            _search.compiled(self._gaps, self.slots, stale[start:stop], np.empty(stop - start))

        share = min(len(stale) // (4 * self._work.threads), 1024)
        self._work.spans(search, len(stale), max(share, _GAPS_A_TASK // len(self.slots.size), 8))

    def merge(self, kept: np.ndarray, gone: np.ndarray) -> None:
        count = len(self.slots.size)
        share = max(count // (8 * self._work.threads), _GAPS_A_TASK // (len(kept) + 1))
        self._work.spans(self._row_updater(kept, gone), count, share)

    def find_nearest(self, slots: Slots, slot: int) -> None:
        _search.compiled(self._gaps, slots, np.array([slot]), np.empty(1))

    def join_pair(self, slots: Slots, kept: int, gone: int) -> None:
        self._row_updater(np.array([kept]), np.array([gone]))(0, kept + 1)

    def survivor(self, slots: Slots, one: Any, other: Any) -> Any:
        return np.maximum(one, other)

    def compact(self, live: np.ndarray) -> None:
        self._work.call(_compact.compiled, self._gaps, len(self.slots.size), live)
        self.slots = reordered(self.slots, live)

    def _row_updater(self, kept: np.ndarray, gone: np.ndarray) -> partial[None]:
        size = self.slots.size
        partner, between = np.where(size > 0, _UNCHANGED, _EMPTY), np.empty(len(size))
        partner[kept], partner[gone] = gone, _EMPTY
        between[kept] = self._gaps[row_offset(gone, len(size)) + kept]
        merges = _Round(np.sort(kept), partner, between)
        return partial(_update_rows.compiled, self._gaps, self._linkage, size, merges)


def filled_triangle(formula: Formula, points: np.ndarray, work: Work) -> np.ndarray:
    count = len(points)
    gaps = np.empty(count * (count - 1) // 2)
    fill = partial(_fill.compiled, formula, points, points.T.copy(), gaps)
    work.spans(fill, count, 128, "Measuring distances")
    return gaps


@inlined
def row_of(count: int, row: int, start: int) -> slice:
    """Where the gaps are from `row` to the slots from `start` on, which lie above it."""
    return slice(row_offset(row, count) + start, row_offset(row, count) + count)


@Kernel
def _fill(
    formula: Formula, points: np.ndarray, columns: np.ndarray, gaps: np.ndarray, low: int, high: int
) -> None:
    count, tile = len(points), tile_size(len(columns))
    for first in range(low + 1, count, tile):
        for row in range(low, min(high, first + tile - 1)):
            start = max(first, row + 1)
            out = gaps[row_of(count, row, start)][: first + tile - start]
            sweep(formula, points[row], columns, start, out)


@Kernel
def _search(gaps: np.ndarray, slots: Slots, stale: np.ndarray, limits: np.ndarray) -> None:
    size, count = slots.size, len(slots.size)
    for i in range(len(stale)):
        slot = stale[i]
        row, limit = gaps[row_of(count, slot, slot + 1)], begin_search(slots, slot)
        for j in range(len(row)):
            if row[j] <= limit and size[slot + 1 + j]:
                limit = offer(slots, slot, slot + 1 + j, row[j])
        limits[i] = limit
    # The rest of each slot's gaps lie in a column. Reading all the columns together stays in rows.
    for other in range(stale[-1]):
        while stale[0] <= other:
            stale, limits = stale[1:], limits[1:]
        if size[other]:
            offset = row_offset(other, count)
            for i in range(len(stale)):
                gap = gaps[np.uint64(offset + stale[i])]
                if gap <= limits[i]:
                    limits[i] = offer(slots, stale[i], other, gap)


@Kernel
def _update_rows(
    gaps: np.ndarray, linkage: Linkage, size: np.ndarray, merges: _Round, low: int, high: int
) -> None:
    """A row reads only itself and rows that are gone, so that threads need no lock."""
    count = len(size)
    kept, partner, between = merges
    for row in range(low, high):
        mate = partner[row]
        if mate == _EMPTY:
            continue
        row_size, mate_size = size[row], size[mate] if mate >= 0 else 0.0
        if mate >= 0:
            own, its = gaps[row_of(count, row, row + 1)], gaps[row_of(count, mate, row + 1)]
            sizes, inner = size[row + 1 :], between[row]
            for j in range(len(own)):
                own[j] = linkage.combine(own[j], its[j], inner, row_size, mate_size, sizes[j])
        while len(kept) and kept[0] <= row:
            kept = kept[1:]
        for i in range(len(kept)):
            column = np.uint64(kept[i])
            gone = partner[column]
            to_gone = _gap(gaps, count, row, gone)
            gone_size = size[np.uint64(gone)]
            if mate >= 0 and gone < row:
                by_mate = _gap(gaps, count, mate, gone)
                to_gone = linkage.combine(
                    to_gone, by_mate, between[row], row_size, mate_size, gone_size
                )
            at = np.uint64(row_offset(row, count) + kept[i])
            gaps[at] = linkage.combine(
                gaps[at], to_gone, between[column], size[column], gone_size, row_size + mate_size
            )


@inlined
def _gap(gaps: np.ndarray, count: int, one: int, other: int) -> float:
    return gaps[np.uint64(row_offset(min(one, other), count) + max(one, other))]


@Kernel
def _compact(gaps: np.ndarray, count: int, live: np.ndarray) -> None:
    at = np.uint64(0)
    for i in range(len(live)):
        offset, later = row_offset(live[i], count), live[i + 1 :]
        for j in range(len(later)):
            gaps[at] = gaps[np.uint64(offset + later[j])]
            at += np.uint64(1)
