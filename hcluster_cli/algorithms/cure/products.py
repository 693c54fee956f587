"""CURE's back end for small jobs: matrix products over all the representatives.

It runs in NumPy. Products give lower bounds (`neighbors/bounds.py`), and differences decide.
"""

from typing import Any

import numpy as np

from hcluster_cli.metrics.distances import TERMS_PER_STEP, pair_distances
from hcluster_cli.neighbors.bounds import product_bounds
from hcluster_cli.runtime.jit import worth_compiling_by_now
from hcluster_cli.runtime.sorting import Groups
from hcluster_cli.runtime.work import Work

from ..merging.clusters import Clusters
from ..merging.slots import Slots, begin_search, larger_first, offer, offer_all, reordered
from . import representatives as cure

# With more candidates than this, one batched search is quicker than measuring them one by one.
_MOST_SINGLE_OFFERS = 8
# Up to this many members, calling the kernel takes longer than choosing in NumPy.
_FEW_MEMBERS = 100


class RepresentativeProducts(Clusters):
    """Clusters with a row of `ProductBounds` for each representative."""

    compaction_share = 0.75

    def __init__(
        self, geometry: cure.CureGeometry, groups: Groups, slots: Slots, work: Work
    ) -> None:
        self._geometry, self.slots, self._work = geometry, slots, work
        chosen = cure.representative_rows(groups, geometry.shrinking)
        # Each slot's rows in `representatives`, and each such row's slot.
        self._rows = np.split(chosen.rows, chosen.offsets[1:-1])
        self._owner = np.full(len(geometry.points), -1)
        self._owner[chosen.rows] = chosen.labels
        self._bounds = product_bounds(geometry.representatives, around=geometry.points)
        self._bounds.remove(self._owner < 0)

    def remaining(self) -> cure.CureGeometry:
        """Return the geometry of the active slots, in their order."""
        return self._geometry.reordered(np.flatnonzero(self.slots.is_active))

    def steps(self) -> "RepresentativeProducts":
        return self

    def search(self, stale: np.ndarray) -> None:
        formula, points = self._geometry.formula, self._geometry.representatives

        def search(start: int, stop: int) -> None:
            by_slot = [self._rows[slot] for slot in stale[start:stop]]
            rows, counts = np.concatenate(by_slot), [len(own) for own in by_slot]
            bounds = self._bounds.from_rows(rows)
            for own, end in zip(by_slot, np.cumsum(counts), strict=True):
                bounds[end - len(own) : end, own] = np.inf
            queries, others, squares, _ = self._bounds.candidates(
                bounds, lambda row, other: pair_distances(formula, points, rows[row], points, other)
            )
            searcher = np.repeat(np.arange(len(by_slot)), counts)[queries]
            offer_all(self.slots, stale[start:stop], searcher, self._owner[others], squares)

        self._work.spans(search, len(stale), self._bounds.queries_a_block)

    def find_nearest(self, slots: Slots, slot: int) -> None:
        own = self._rows[slot]
        bounds = self._bounds.from_rows(own).min(axis=0)
        bounds[own] = np.inf
        other = bounds.argmin()
        square, bounds[other] = self._square_to(own, other), np.inf
        begin_search(slots, slot)
        offer(slots, slot, self._owner[other], square)
        rivals = np.flatnonzero(bounds <= self._bounds.ceiling(square))
        if len(rivals) > _MOST_SINGLE_OFFERS:
            self.search(np.array([slot]))
        else:
            for rival in rivals:
                offer(slots, slot, self._owner[rival], self._square_to(own, rival))

    def merge_pair(self, slots: Slots, one: int, other: int) -> int:
        geometry, (kept, gone) = self._geometry, larger_first(slots, one, other)
        cure.unite(geometry, slots, kept, gone)
        members = geometry.members.length[kept]
        terms = geometry.points.shape[1] * geometry.shrinking.representatives
        steps = members * (1 + terms / TERMS_PER_STEP)
        if worth_compiling_by_now("choosing representatives", steps) and members > _FEW_MEMBERS:
            cure.choose_for_slots.compiled(geometry, np.array([kept]))
        else:
            cure.choose_representatives(geometry, kept)
        rows = geometry.rows[: cure.representative_count(geometry, kept)].copy()
        self._bounds.remove(self._rows[gone])
        self._bounds.place(rows, geometry.representatives[rows])
        self._rows[kept], self._owner[rows] = rows, kept
        return kept

    def compact(self, active: np.ndarray) -> None:
        self.slots, self._geometry = reordered(self.slots, active), self._geometry.reordered(active)
        self._rows = [self._rows[slot] for slot in active]
        self._owner = np.searchsorted(active, self._owner)

    def _square_to(self, own: np.ndarray, other: Any) -> Any:
        """Return the least squared distance from these representatives to one other."""
        points = self._geometry.representatives
        return np.square(points[own] - points[other]).sum(axis=1).min()
