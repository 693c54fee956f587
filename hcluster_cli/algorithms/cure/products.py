"""CURE's search in NumPy, for few rows or many columns: products over all the representatives."""

from __future__ import annotations

from typing import Any

import numpy as np

from hcluster_cli.algorithms.cure.scattered import Scattered, held_count, rescatter, unite
from hcluster_cli.algorithms.merging.clusters import Clusters, larger
from hcluster_cli.algorithms.merging.slots import Slots, begin_search, offer, offer_all, reordered
from hcluster_cli.geometry.blas import matmul
from hcluster_cli.geometry.compiled import worth_compiling
from hcluster_cli.geometry.products import sketch_of
from hcluster_cli.geometry.sorting import Groups
from hcluster_cli.geometry.space import TERMS_PER_STEP, pair_distances
from hcluster_cli.geometry.work import Work

_MOST_SINGLE_OFFERS = 8
_FEW_MEMBERS = 100


class ProductClusters(Clusters):
    emptiest = 0.75
    _steps_taken = 0.0
    """In picking representatives. It adds up where one large cluster grows point by point."""

    def __init__(self, model: Scattered, held: Groups, slots: Slots, work: Work) -> None:
        self.model, self.slots, self.steps, self._work = model, slots, self, work
        self._held = np.split(held.rows, held.edges[1:-1])
        self._owner = np.full(len(model.points), -1)
        self._owner[held.rows] = held.labels
        self._sketch = sketch_of(model.shrunk, around=model.points)
        self._sketch.remove(self._owner < 0)

    def search(self, stale: np.ndarray) -> None:
        def search(start: int, stop: int) -> None:
            held = [self._held[slot] for slot in stale[start:stop]]
            rows, lengths = np.concatenate(held), [len(own) for own in held]
            bounds = matmul(self._sketch.own_queries(rows), self._sketch.rows.T)
            for own, end in zip(held, np.cumsum(lengths), strict=True):
                bounds[end - len(own) : end, own] = np.inf
            near, others, squares, _ = self._sketch.nominate(
                bounds, lambda row, other: self._squares(rows[row], other)
            )
            searcher = np.repeat(np.arange(len(held)), lengths)[near]
            offer_all(self.slots, stale[start:stop], searcher, self._owner[others], squares)

        self._work.spans(search, len(stale), self._sketch.queries_a_block)

    def find_nearest(self, slots: Slots, slot: int) -> None:
        own, sketch = self._held[slot], self._sketch
        bounds = matmul(sketch.own_queries(own), sketch.rows.T).min(axis=0)
        bounds[own] = np.inf
        other = bounds.argmin()
        square, bounds[other] = self._square_to(own, other), np.inf
        begin_search(slots, slot)
        offer(slots, slot, self._owner[other], square)
        rivals = np.flatnonzero(bounds <= sketch.ceiling(square))
        if len(rivals) > _MOST_SINGLE_OFFERS:
            self.search(np.array([slot]))
        else:
            for rival in rivals:
                offer(slots, slot, self._owner[rival], self._square_to(own, rival))

    def join_pair(self, slots: Slots, kept: int, gone: int) -> None:
        unite(self.model, slots, kept, gone)
        members = self.model.members.length[kept]
        terms = self.model.points.shape[1] * self.model.settings.representatives
        self._steps_taken += members * (1 + terms / TERMS_PER_STEP)
        rescatter(
            self.model, kept, members > _FEW_MEMBERS and worth_compiling(self._steps_taken / 4)
        )
        held = self.model.room.rows[: held_count(self.model, kept)].copy()
        self._sketch.remove(self._held[gone])
        self._sketch.place(held, self.model.shrunk[held])
        self._held[kept], self._owner[held] = held, kept

    def survivor(self, slots: Slots, one: Any, other: Any) -> Any:
        return larger(slots, one, other)

    def compact(self, live: np.ndarray) -> None:
        self.slots, self.model = reordered(self.slots, live), self.model._reordered(live)
        self._held = [self._held[slot] for slot in live]
        self._owner = np.searchsorted(live, self._owner)

    def _square_to(self, own: np.ndarray, other: Any) -> Any:
        apart = self.model.shrunk[own] - self.model.shrunk[other]
        return self.model.formula.term(apart, 0.0).sum(axis=1).min()

    def _squares(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        shrunk = self.model.shrunk
        return pair_distances(self.model.formula, shrunk, rows, shrunk, others)
