"""The back end for many columns: matrix products over the clusters' centres, in linear memory.

It serves the linkages of `moments.py`. Products give lower bounds (`neighbors/bounds.py`), and the
few candidates that they leave are measured exactly. One pass over the pairs gives every point a
neighbour list, and a cluster looks at all others again only when its list proves nothing.

Such a search is the cheaper, and its list lasts the longer, the later it comes. Under a reducible
linkage a stale cluster's distance is still a lower bound, so a round searches only for the clusters
whose bounds are among the least, and postpones the rest.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from hcluster_cli.metrics.distances import cached_rows, cached_slices
from hcluster_cli.metrics.formulas import SquaredEuclidean
from hcluster_cli.neighbors.bounds import ABSENT, product_bounds
from hcluster_cli.neighbors.near_pairs import near_pairs, weigh
from hcluster_cli.runtime.work import Work

from ..linkages import Linkage
from ..merging.clusters import Clusters
from ..merging.slots import (
    TIE_MARGIN,
    Slots,
    is_stale,
    larger_first,
    offer_all,
    postpone,
    reordered,
)
from . import moments
from .neighbour_lists import empty_lists
from .product_steps import ProductSteps

# Larger tasks spend less in NumPy's calls and make better use of BLAS, but leave the cache. Their
# sizes must not depend on the threads, since a product's rounding depends on its shape.
_FEWEST_PER_TASK, _LISTS_PER_TASK = 32, 1024
# The share of the clusters, by least bound, that a round searches for: by list, and among all.
# Lower shares search less, in more rounds.
_SHARES_SEARCHED = np.array([0.4, 0.25])
# Among fewer clusters, sparing half of the products does not pay for a sample.
_FEWEST_FOR_PAIRS = 2048
# As long as so many terms of a product take: a round's NumPy calls, its work for each slot, the
# search of one list, and loading the kernel for single steps.
_TERMS_PER_ROUND, _TERMS_PER_SLOT, _TERMS_PER_LIST, _TERMS_TO_LOAD = 3e7, 1e3, 1e5, 1e10


class ProductClusters(Clusters):
    """Clusters with a row of `ProductBounds` and a neighbour list each."""

    compaction_share = 0.8

    def __init__(self, points: np.ndarray, linkage: Linkage, slots: Slots, work: Work) -> None:
        self._linkage, self.slots, self._work = linkage, slots, work
        self._centres, self._bounds = moments.centres_at(points), product_bounds(points)
        self._lists = empty_lists(len(points), self._bounds.rows.dtype)

    @property
    def heap_overhead(self) -> float:
        return _TERMS_TO_LOAD / self._terms_per_search

    def steps(self) -> ProductSteps:
        rows = self._bounds.rows
        geometry = moments.MomentGeometry(SquaredEuclidean(), self._linkage, self._centres)
        scratch = np.empty(len(rows), rows.dtype)
        return ProductSteps(geometry, self._bounds.frame, rows, rows.T.copy(), self._lists, scratch)

    def search(self, stale: np.ndarray) -> None:
        self._search_widely(self._search_by_lists(stale))

    def search_for_round(self, stale: np.ndarray) -> float:
        slots, terms, full_searches = self.slots, _TERMS_PER_ROUND, 0
        postpone(slots, stale)
        while True:
            distances = slots.distance[slots.is_active]
            terms += len(distances) * _TERMS_PER_SLOT
            # Searching less than a round's own calls cost would only make more rounds.
            fewest = _TERMS_PER_ROUND / self._terms_per_search
            ranks = np.maximum(_SHARES_SEARCHED * len(distances), fewest)
            ranks = np.minimum(ranks, len(distances) - 1).astype(int)
            list_level, full_level = np.partition(distances, ranks)[ranks] * TIE_MARGIN
            owners = stale[slots.distance[stale] <= list_level]
            unsolved = self._search_by_lists(owners)
            unsolved = unsolved[slots.distance[unsolved] <= full_level]
            # A product of a few rows takes as long as one of dozens, so those wait if they can.
            if len(unsolved) >= 2 * _FEWEST_PER_TASK or self._has_least(unsolved):
                self._search_widely(unsolved)
                full_searches += len(unsolved)
            terms += len(owners) * _TERMS_PER_LIST
            stale = stale[is_stale(slots, stale)]
            if not self._has_least(stale):
                return full_searches + terms / self._terms_per_search

    @property
    def _terms_per_search(self) -> int:
        return self._bounds.rows.size + 8 * len(self._bounds.rows)

    def _has_least(self, stale: np.ndarray) -> bool:
        """Say if one of these slots could be in the closest pair of all."""
        least = self.slots.distance[self.slots.is_active].min()
        return bool((self.slots.distance[stale] <= least * TIE_MARGIN).any())

    def _search_by_lists(self, owners: np.ndarray) -> np.ndarray:
        """Search the lists that are not used up, and return the owners left unsolved."""
        self._lists.compress_paths()
        floors = self._bounds.floor(self._lists.unlisted_bound[owners])
        is_used_up = self.slots.distance[owners] >= floors
        unsolved = self._run_stage(self._search_lists, owners[~is_used_up], _LISTS_PER_TASK)
        return np.append(owners[is_used_up], unsolved)

    def _search_widely(self, owners: np.ndarray) -> None:
        """Find the owners' neighbours among all clusters, and give them new lists."""
        count = len(self.slots.leaf)
        if count >= _FEWEST_FOR_PAIRS and len(owners) > 0.6 * count:
            pairs = near_pairs(self._bounds, self._scales, self._work)
            self._lists.fill_all(*pairs, self.slots.version)
            owners = self._run_stage(self._search_lists, owners, _LISTS_PER_TASK)
        self._run_stage(self._search_all, owners, self._bounds.queries_a_block)

    def _run_stage(
        self, stage: Callable[[np.ndarray], np.ndarray], owners: np.ndarray, most: int
    ) -> np.ndarray:
        """Run a stage on all threads. Like the stage, return the owners that are left unsolved."""
        step = _task_size(len(owners), most)
        parts = self._work.spans(lambda start, stop: stage(owners[start:stop]), len(owners), step)
        return np.concatenate([owners[:0], *parts])

    def _search_lists(self, owners: np.ndarray) -> np.ndarray:
        """Solve the owners whose lists prove their neighbours, and raise the others' bounds."""
        slots, products = self.slots, self._bounds
        pair_bounds = partial(self._pair_bounds, slots.weight)
        listed, bounds = self._lists.renewed(owners, slots.version, pair_bounds)
        least, unlisted = bounds.min(axis=1), self._lists.unlisted_bound[owners]
        floors = np.maximum(slots.distance[owners], products.floor(np.minimum(least, unlisted)))
        is_solved = least < np.minimum(unlisted, ABSENT / 2)
        hopeful, listed = owners[is_solved], listed[is_solved]
        if len(hopeful):
            rows, columns, distances, _ = products.candidates(
                bounds[is_solved], lambda row, at: self._distances(hopeful[row], listed[row, at])
            )
            offer_all(slots, hopeful, rows, listed[rows, columns], distances)
            is_solved[is_solved] = products.ceiling(slots.distance[hopeful]) < unlisted[is_solved]
        unsolved = owners[~is_solved]
        postpone(slots, unsolved)
        slots.distance[unsolved] = floors[~is_solved]
        return unsolved

    def _search_all(self, owners: np.ndarray) -> np.ndarray:
        scales = self._scales
        bounds = weigh(self._bounds.from_rows(owners), scales[owners], scales)
        bounds[np.arange(len(owners)), owners] = np.inf
        self._lists.fill(owners, bounds, np.arange(len(scales)), self.slots.version)
        if len(tied := self._search_lists(owners)):  # More clusters tie than a list holds.
            rows, others, distances, _ = self._bounds.candidates(
                bounds[np.isin(owners, tied)], lambda row, other: self._distances(tied[row], other)
            )
            offer_all(self.slots, tied, rows, others, distances)
        return owners[:0]

    @property
    def _scales(self) -> np.ndarray:
        """Return what `weigh` needs to turn bounds of squares into bounds of linkage distances."""
        weight = self.slots.weight
        return self._linkage.from_moments(np.ones(len(weight)), weight, weight, 0.0)

    def _pair_bounds(self, weight: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        squares = self._bounds.of_pairs(one, other)
        return self._linkage.from_moments(squares, weight[one], weight[other], 0.0)

    def merge_pairs(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        kept, gone = larger_first(self.slots, one, other)
        centres, weight = self._centres, self.slots.weight

        def pool(start: int, stop: int) -> None:
            into, taken = kept[start:stop], gone[start:stop]
            share = self._linkage.share(weight[taken], weight[into])
            apart = moments.difference(centres, into, taken)
            moments.move_centre(centres, into, apart * share[:, None])
            squares = np.einsum("ij,ij->i", apart, apart)
            moments.pool_spreads(centres.spread, into, taken, share, squares)
            added = moments.added_to_squares(self._linkage, centres.spread[into])
            self._bounds.place(into, centres.centre[into], centres.residue[into], added)

        self._work.spans(pool, len(kept), cached_rows(centres.centre.shape[1]))
        self._bounds.remove(gone)
        self._merge_lists(kept, gone)
        return kept

    def _merge_lists(self, kept: np.ndarray, gone: np.ndarray) -> None:
        """Give each union the nearest of what is on its parts' lists.

        A cluster on neither is beyond both parts' bounds, so the Lance-Williams update of those
        bounds its distance to the union. That update is least for the lightest third cluster.
        """
        lists, weight = self._lists, self.slots.weight.copy()
        own, its = lists.unlisted_bound[kept], lists.unlisted_bound[gone]
        between = self.slots.distance[kept] * self._bounds.unit
        bound = self._linkage.update(own, its, between, weight[kept], weight[gone], weight.min())
        weight[kept] += weight[gone]
        lists.parent[gone] = kept
        lists.compress_paths()
        pair_bounds = partial(self._pair_bounds, weight)

        def join(start: int, stop: int) -> None:
            lists.join(kept[start:stop], gone[start:stop], self.slots.version, pair_bounds)

        self._work.spans(join, len(kept), _task_size(len(kept), _LISTS_PER_TASK // 4))
        bound = np.where(np.minimum(own, its) > between, bound, 0)
        lists.unlisted_bound[kept] = np.minimum(lists.unlisted_bound[kept], bound)

    def compact(self, active: np.ndarray) -> None:
        self.slots, self._lists = reordered(self.slots, active), self._lists.compacted(active)
        self._centres = moments.Centres(*(_moved_up(array, active) for array in self._centres))
        self._bounds.rows = _moved_up(self._bounds.rows, active)

    def _distances(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Return the exact linkage distance from each of these slots to its partner."""
        squares = np.empty(len(one))
        for part in cached_slices(len(one), self._centres.centre.shape[1]):
            apart = moments.difference(self._centres, one[part], other[part])
            squares[part] = np.einsum("ij,ij->i", apart, apart)
        weight, spreads = self.slots.weight, self._centres.spread[one] + self._centres.spread[other]
        return self._linkage.from_moments(squares, weight[one], weight[other], spreads)


def _task_size(count: int, most: int) -> int:
    """Return the size that makes an even number of equal tasks, of at most `most` each."""
    tasks = 2 * (count // (2 * most) + 1)
    return max(count // tasks + 1, min(_FEWEST_PER_TASK, most))


def _moved_up(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return these rows, which ascend, in the table's own memory."""
    moved = table[: len(rows)]
    for part in cached_slices(len(rows), table[0].size):
        moved[part] = table.take(rows[part], axis=0)
    return moved
