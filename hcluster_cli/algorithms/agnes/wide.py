"""Clusters known by their moments, in many columns: products nominate their neighbours."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.algorithms.agnes.linkages import Linkage
from hcluster_cli.algorithms.agnes.moments import Moments, difference, move_centre, pool_spreads
from hcluster_cli.algorithms.merging.clusters import Clusters, larger
from hcluster_cli.algorithms.merging.slots import Slots, begin_search, offer, offer_all, reordered
from hcluster_cli.geometry.compiled import with_methods
from hcluster_cli.geometry.products import ABSENT, Frame, placed, sketch_of, square_bound
from hcluster_cli.geometry.space import cached_slices
from hcluster_cli.geometry.work import Work


@with_methods
class _Steps(NamedTuple):
    model: Moments
    rows: np.ndarray
    frame: Frame

    def find_nearest(self, slots: Slots, slot: int) -> None:
        model, size, spread = self.model, slots.size, self.model.centres.spread
        limit = begin_search(slots, slot)
        # Slots lie sorted by their first coordinate, so the next ones soon give a tight limit.
        for step in range(1, len(size)):
            other = slot + step - len(size) * (slot + step >= len(size))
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

    def survivor(self, slots: Slots, one: Any, other: Any) -> Any:
        return larger(slots, one, other)


class WideClusters(Clusters):
    steps: _Steps
    emptiest = 0.8
    patience = 10_000

    def __init__(self, model: Moments, slots: Slots, work: Work) -> None:
        self._work, self.slots = work, slots
        self._sketch = sketch_of(model.centres.centre)
        self.steps = _Steps(model, self._sketch.rows, self._sketch.frame)

    def search(self, stale: np.ndarray) -> None:
        sketch, (_, linkage, centres) = self._sketch, self.steps.model
        size = np.maximum(self.slots.size, 1).astype(sketch.rows.dtype)
        spread = (centres.spread * sketch.unit).astype(sketch.rows.dtype)
        has_spreads = type(linkage) is Linkage and spread.any()
        is_even = size.max() == 1

        def search(start: int, stop: int) -> None:
            searched = stale[start:stop]
            bounds = sketch.own_queries(searched) @ sketch.rows.T
            for part in [] if is_even else cached_slices(*bounds.shape):
                own = searched[part, None]
                spreads = spread[own] + spread if has_spreads else 0.0
                bounds[part] = linkage.from_moments(bounds[part], size[own], size, spreads)
            bounds[np.arange(len(searched)), searched] = np.inf
            nominees = sketch.nominate(bounds, lambda row, other: self._gaps(searched[row], other))
            offer_all(self.slots, searched, *nominees[:3])

        share = max(len(stale) // self._work.threads + 1, 16)
        self._work.spans(search, len(stale), min(sketch.queries_a_block, share))

    def merge(self, kept: np.ndarray, gone: np.ndarray) -> None:
        (_, linkage, centres), size = self.steps.model, self.slots.size
        for part in cached_slices(len(kept), centres.centre.shape[1]):
            into, taken = kept[part], gone[part]
            share = linkage.share(size[into], size[taken])
            apart = difference(centres, into, taken)
            move_centre(centres, into, apart * share[:, None])
            pool_spreads(centres, into, taken, share, np.einsum("ij,ij->i", apart, apart))
            self._sketch.place(into, centres.centre[into], centres.residue[into])
        self._sketch.remove(gone)

    def compact(self, live: np.ndarray) -> None:
        self.slots = reordered(self.slots, live)
        self._sketch.rows = self._sketch.rows[live]
        self.steps = _Steps(self.steps.model._reordered(live), self._sketch.rows, self.steps.frame)

    def _gaps(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        (_, linkage, centres), size = self.steps.model, self.slots.size
        squares = np.empty(len(one))
        for part in cached_slices(len(one), centres.centre.shape[1]):
            apart = difference(centres, one[part], other[part])
            squares[part] = np.square(apart, out=apart).sum(axis=1)
        spreads = centres.spread[one] + centres.spread[other]
        return linkage.from_moments(squares, size[one], size[other], spreads)
