"""Clusters known by their moments, in many columns: products nominate their neighbours."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.algorithms.agnes.moments import (
    Moments,
    centres_at,
    difference,
    move_centre,
    pool_spreads,
)
from hcluster_cli.algorithms.agnes.shortlists import Shortlists, empty_shortlists
from hcluster_cli.algorithms.merging.clusters import Clusters, larger
from hcluster_cli.algorithms.merging.slots import Slots, begin_search, offer, offer_all, reordered
from hcluster_cli.geometry.blas import matmul
from hcluster_cli.geometry.compiled import with_methods
from hcluster_cli.geometry.islands import islands_of
from hcluster_cli.geometry.products import ABSENT, Frame, placed, sketch_of, square_bound
from hcluster_cli.geometry.space import cached_slices
from hcluster_cli.geometry.work import Work

_LISTS_A_TASK = 1024


@with_methods
class _Steps(NamedTuple):
    model: Moments
    rows: np.ndarray
    frame: Frame
    lists: Shortlists
    island: np.ndarray
    shores: np.ndarray
    """Island i has the slots from `shores[i]` up to `shores[i + 1]`."""
    moat: np.ndarray
    """A floor under the gaps to other islands. Merging a closest pair leaves it standing."""

    def find_nearest(self, slots: Slots, slot: int) -> None:
        model, size, spread = self.model, slots.size, self.model.centres.spread
        limit = begin_search(slots, slot)
        island = self.island[slot]
        start, at_home = self.shores[island], self.shores[island + 1] - self.shores[island]
        # An island's slots are sorted by a coordinate, so the next ones soon give a tight limit.
        for step in range(1, len(size)):
            if step == at_home and model.linkage.reducible and limit < self.moat[island]:
                break
            other = slot + step if step < at_home else start + step
            if step < at_home and other >= start + at_home:
                other -= at_home
            other -= len(size) * (other >= len(size))
            if size[other]:
                square = square_bound(self.rows, self.frame, slot, other)
                spreads = spread[slot] + spread[other]
                if model.lower_bound(square, size[slot], size[other], spreads) <= limit:
                    gap = model.measure(slots, slot, other, limit, len(self.frame.origin))
                    limit = offer(slots, slot, other, gap)

    def join_pair(self, slots: Slots, kept: int, gone: int) -> None:
        centres = self.model.centres
        self.model.absorb(slots, kept, gone, len(self.frame.origin))
        placed(self.frame, centres.centre[kept], centres.residue[kept], self.rows[kept])
        self.rows[gone, -2] = ABSENT
        self.lists.heir[gone], self.lists.floor[kept] = kept, 0.0

    def survivor(self, slots: Slots, one: Any, other: Any) -> Any:
        return larger(slots, one, other)


class WideClusters(Clusters):
    steps: _Steps
    emptiest = 0.8
    overhead = 100
    patience = 50_000

    def __init__(self, model: Moments, slots: Slots, work: Work) -> None:
        island, moat = islands_of(model.centres.centre, work)
        order = np.argsort(island, kind="stable")
        if len(moat) > 1:
            centres = centres_at(model.centres.centre.take(order, axis=0))
            model, slots = model._replace(centres=centres), reordered(slots, order)
        self._work, self.slots = work, slots
        self._sketch = sketch = sketch_of(model.centres.centre)
        lists = empty_shortlists(len(slots.size), sketch.rows.dtype)
        shores = np.searchsorted(island[order], np.arange(len(moat) + 1))
        self.steps = _Steps(model, sketch.rows, sketch.frame, lists, island[order], shores, moat)

    def search(self, stale: np.ndarray) -> None:
        """In the shortlists; failing that, on the islands; and failing that, everywhere."""
        self.steps.lists.follow_merges()
        is_listed = self.steps.lists.floor[stale] > 0
        failed = self._failures(self._search_lists, stale[is_listed], _LISTS_A_TASK)
        stale, step = np.sort(np.append(stale[~is_listed], failed)), self._sketch.queries_a_block
        if len(moat := self.steps.moat) > 1:
            at_home = self.slots.gap[stale] < moat[self.steps.island[stale]]
            share = min(max(len(stale) // len(moat), 64), 256)
            failed = self._failures(self._search_islands, stale[at_home], share)
            stale = np.append(stale[~at_home], failed)
        stale = stale[np.argsort(self.slots.size[stale], kind="stable")]
        self._failures(self._search_everywhere, stale, step)

    def _failures(
        self, search: Callable[[np.ndarray], np.ndarray], owners: np.ndarray, most: int
    ) -> np.ndarray:
        """`search` returns those of its owners that still have no neighbour."""
        step = min(most, max(len(owners) // self._work.threads + 1, 32))
        parts = self._work.spans(lambda start, stop: search(owners[start:stop]), len(owners), step)
        return np.concatenate([owners[:0], *parts])

    def _search_lists(self, owners: np.ndarray) -> np.ndarray:
        sketch, lists, size = self._sketch, self.steps.lists, self.slots.size
        listed, bounds = lists.heir[lists.slot[owners]], lists.bound[owners]
        row, column = np.nonzero(size[listed] != lists.seen[owners])
        if len(row):
            one, other = owners[row], listed[row, column]
            gaps = self._from_squares(sketch.pair_bounds(one, other) / sketch.unit, one, other)
            bounds[row, column] = np.where(one == other, np.inf, gaps * sketch.unit)
            lists.slot[owners], lists.bound[owners] = listed, bounds
            lists.seen[owners] = size[listed]
        found = bounds.min(axis=1) < np.minimum(lists.floor[owners], ABSENT / 2)
        near, listed = owners[found], listed[found]
        if len(near):
            rows, columns, gaps, _ = sketch.nominate(
                bounds[found], lambda row, column: self._gaps(near[row], listed[row, column])
            )
            offer_all(self.slots, near, rows, listed[rows, columns], gaps)
            found[found] = sketch.ceiling(self.slots.gap[near]) < lists.floor[near]
        return owners[~found]

    def _search_islands(self, owners: np.ndarray) -> np.ndarray:
        lists, island, shores, moat = self.steps[3:]
        start, stop = shores[island[owners[0]]], shores[island[owners[-1]] + 1]
        owners = owners[np.argsort(self.slots.size[owners], kind="stable")]
        lists.fill(owners, self._bounds(owners, slice(start, stop)), start, self.slots.size)
        lists.floor[owners] = np.minimum(
            lists.floor[owners], moat[island[owners]] * self._sketch.unit
        )
        return self._search_lists(owners)

    def _search_everywhere(self, owners: np.ndarray) -> np.ndarray:
        bounds = self._bounds(owners, slice(0, None))
        self.steps.lists.fill(owners, bounds, 0, self.slots.size)
        if len(tied := self._search_lists(owners)):  # More tie than a list holds.
            nominees = self._sketch.nominate(
                bounds[np.isin(owners, tied)], lambda row, other: self._gaps(tied[row], other)
            )
            offer_all(self.slots, tied, *nominees[:3])
        return owners[:0]

    def _bounds(self, owners: np.ndarray, others: slice) -> np.ndarray:
        """A gap is the square plus the spreads, or the square times a factor of the sizes."""
        sketch, (_, linkage, centres), size = self._sketch, self.steps.model, self.slots.size
        bounds = matmul(sketch.own_queries(owners), sketch.rows[others].T)
        if linkage.from_moments(0.0, 1.0, 1.0, centres.spread.max()):
            spread = (centres.spread * sketch.unit).astype(bounds.dtype)
            bounds += spread[others]
            bounds += spread[owners, None]
        elif size.max() > 1:
            sizes = np.maximum(size, 1).astype(bounds.dtype)
            for start, stop in pairwise(np.flatnonzero(np.diff(size[owners], prepend=0, append=0))):
                own = sizes[owners[start]]
                bounds[start:stop] *= linkage.from_moments(1.0, own, sizes[others], 0.0)
        bounds[np.arange(len(owners)), owners - others.start] = np.inf
        return bounds

    def merge(self, kept: np.ndarray, gone: np.ndarray) -> None:
        (_, linkage, centres), size = self.steps.model, self.slots.size

        def pool(part: slice) -> None:
            into, taken = kept[part], gone[part]
            share = linkage.share(size[into], size[taken])
            apart = difference(centres, into, taken)
            move_centre(centres, into, apart * share[:, None])
            pool_spreads(centres, into, taken, share, np.einsum("ij,ij->i", apart, apart))
            self._sketch.place(into, centres.centre[into], centres.residue[into])

        list(self._work.map(pool, cached_slices(len(kept), centres.centre.shape[1])))
        self._sketch.remove(gone)
        self._merge_lists(kept, gone)

    def _merge_lists(self, kept: np.ndarray, gone: np.ndarray) -> None:
        """What neither part listed is no nearer than the floors combine to, whatever its size."""
        lists, size = self.steps.lists, self.slots.size
        (own, own_floor), (its, its_floor) = lists.best_half(kept), lists.best_half(gone)
        between = self.slots.gap[kept] * self._sketch.unit
        combine = self.steps.model.linkage.combine
        floor = combine(own_floor, its_floor, between, size[kept], size[gone], 0.0)
        lists.floor[kept] = np.where(np.minimum(own_floor, its_floor) > between, floor, 0.0)
        lists.slot[kept], lists.seen[kept], lists.heir[gone] = np.hstack([own, its]), 0, kept

    def compact(self, live: np.ndarray) -> None:
        self.slots = reordered(self.slots, live)
        self._sketch.rows = self._sketch.rows[live]
        self.steps = self.steps._replace(
            model=self.steps.model._reordered(live),
            rows=self._sketch.rows,
            lists=self.steps.lists.compacted(live),
            island=self.steps.island[live],
            shores=np.searchsorted(live, self.steps.shores),
        )

    def _gaps(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        centres = self.steps.model.centres
        squares = np.empty(len(one))
        for part in cached_slices(len(one), centres.centre.shape[1]):
            apart = difference(centres, one[part], other[part])
            squares[part] = np.einsum("ij,ij->i", apart, apart)
        return self._from_squares(squares, one, other)

    def _from_squares(self, squares: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        (_, linkage, centres), size = self.steps.model, self.slots.size
        spreads = centres.spread[one] + centres.spread[other]
        return linkage.from_moments(squares, size[one], size[other], spreads)
