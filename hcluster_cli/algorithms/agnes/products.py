"""The back end for many columns: matrix products over the clusters' centres, in linear memory.

It serves the linkages of `moments.py`. Products give lower bounds (`neighbors/bounds.py`), and the
few candidates that they leave are measured exactly. A search has three stages, and stops at the
first whose bound proves the answer: the cluster's neighbour list, then its own well-separated
component of the data, then all clusters.

Merging a closest pair under a reducible linkage brings no cluster closer, so the separation of the
components, which is found once for the points, holds for the clusters to the end.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.distances import cached_slices
from hcluster_cli.metrics.formulas import SquaredEuclidean
from hcluster_cli.neighbors.bounds import ABSENT, Frame, place_one, product_bounds
from hcluster_cli.neighbors.separation import Components, separated_components
from hcluster_cli.runtime.jit import jitable, with_methods
from hcluster_cli.runtime.vectors import add_scaled, overwrite, update
from hcluster_cli.runtime.work import Work

from ..linkages import Linkage
from ..merging.clusters import Clusters
from ..merging.slots import Slots, begin_search, larger_first, offer, offer_all, reordered, take
from . import moments
from .neighbour_lists import OUTDATED, NeighbourLists, empty_lists

# Larger tasks spend less in NumPy's calls and make better use of BLAS, but leave the cache. One in
# components that is too large spans several of them, and multiplies with all those.
_FEWEST_PER_TASK, _LISTS_PER_TASK = 32, 1024
_FEWEST_IN_COMPONENTS, _MOST_IN_COMPONENTS = 64, 256


@with_methods
class _ProductSteps(NamedTuple):
    geometry: moments.MomentGeometry
    frame: Frame
    rows: np.ndarray
    columns: np.ndarray
    """The rows of the `ProductBounds` and their transpose, which single steps keep equal."""
    lists: NeighbourLists
    components: Components
    offsets: np.ndarray
    """Component i has the slots from `offsets[i]` up to `offsets[i + 1]`."""
    products: np.ndarray
    """Scratch space."""

    def find_nearest(self, slots: Slots, slot: int) -> None:
        component = self.components.label[slot]
        start, stop = self.offsets[component], self.offsets[component + 1]
        # A component's slots are sorted by a coordinate, so the next ones soon give a tight limit.
        limit = _scan(self, slots, slot, slot + 1, stop, begin_search(slots, slot))
        limit = _scan(self, slots, slot, start, slot, limit)
        if limit >= self.components.separation[component] or not self.geometry.linkage.is_reducible:
            limit = _scan(self, slots, slot, stop, len(slots.leaf), limit)
            _scan(self, slots, slot, self.offsets[0], start, limit)

    def merge_pair(self, slots: Slots, one: int, other: int) -> int:
        kept, gone = larger_first(slots, one, other)
        centres = self.geometry.centres
        self.geometry.absorb(slots, kept, gone, len(self.frame.origin))
        place_one(self.frame, centres.centre[kept], centres.residue[kept], self.rows[kept])
        update(overwrite, self.columns[:, kept], self.rows[kept], 0.0)
        self.rows[gone, -2] = self.columns[-2, gone] = ABSENT
        self.lists.parent[gone], self.lists.unlisted_bound[kept] = kept, 0.0
        return kept


@jitable
def _scan(
    steps: _ProductSteps, slots: Slots, slot: int, start: int, stop: int, limit: float
) -> float:
    """Offer the slots from `start` up to `stop` whose bounds are within the limit; return that."""
    geometry, query, width = steps.geometry, steps.rows[slot], len(steps.frame.origin)
    products, squares = steps.products[: stop - start], steps.columns[width, start:stop]
    products[:] = 0
    for axis in range(width):
        update(add_scaled, products, steps.columns[axis, start:stop], query[axis])
    weights, spreads = slots.weight[start:stop], geometry.centres.spread[start:stop]
    weight, spread = slots.weight[slot], geometry.centres.spread[slot]
    own_square, per_unit = query[width], 1 / steps.frame.scale**2
    for i in range(len(products)):
        square = (own_square + squares[i] - 2.0 * products[i]) * per_unit
        bound = geometry.lower_bound(square, weight, weights[i], spread + spreads[i])
        if bound <= limit and slots.is_active[start + i]:
            distance = geometry.measure(slots, slot, start + i, limit, width)
            limit = offer(slots, slot, start + i, distance)
    return limit


class ProductClusters(Clusters):
    """Clusters whose slots are sorted by their well-separated component."""

    compaction_share = 0.8
    round_overhead = 100
    heap_overhead = 50_000

    def __init__(self, points: np.ndarray, linkage: Linkage, slots: Slots, work: Work) -> None:
        label, self._separation = separated_components(points, work)
        order = np.argsort(label, kind="stable")
        if len(self._separation) > 1:
            points, slots = points.take(order, axis=0), reordered(slots, order)
        self._linkage, self.slots, self._work = linkage, slots, work
        self._component, self._centres = label[order], moments.centres_at(points)
        self._bounds = product_bounds(points)
        self._lists = empty_lists(len(points), self._bounds.rows.dtype)

    def steps(self) -> _ProductSteps:
        rows, components = self._bounds.rows, Components(self._component, self._separation)
        geometry = moments.MomentGeometry(SquaredEuclidean(), self._linkage, self._centres)
        bounds = self._bounds.frame, rows, rows.T.copy()
        offsets = np.searchsorted(self._component, np.arange(len(self._separation) + 1))
        scratch = np.empty(len(rows), rows.dtype)
        return _ProductSteps(geometry, *bounds, self._lists, components, offsets, scratch)

    def search(self, stale: np.ndarray) -> None:
        self._lists.compress_paths()
        has_list = self._lists.unlisted_bound[stale] > 0
        unsolved = self._run_stage(self._search_lists, stale[has_list], _LISTS_PER_TASK)
        stale = np.sort(np.append(stale[~has_list], unsolved))
        if len(self._separation) > 1:
            # A cluster whose last neighbour was already beyond the separation would look in vain.
            is_inside = self.slots.distance[stale] < self._separation[self._component[stale]]
            share = len(stale) // len(self._separation)
            step = min(max(share, _FEWEST_IN_COMPONENTS), _MOST_IN_COMPONENTS)
            unsolved = self._run_stage(self._search_components, stale[is_inside], step)
            stale = np.append(stale[~is_inside], unsolved)
        self._run_stage(self._search_all, self._by_weight(stale), self._bounds.queries_a_block)

    def _run_stage(
        self, stage: Callable[[np.ndarray], np.ndarray], owners: np.ndarray, most: int
    ) -> np.ndarray:
        """Run a stage on all threads. Like the stage, return the owners that are left unsolved."""
        step = min(most, max(len(owners) // self._work.threads + 1, _FEWEST_PER_TASK))
        parts = self._work.spans(lambda start, stop: stage(owners[start:stop]), len(owners), step)
        return np.concatenate([owners[:0], *parts])

    def _search_lists(self, owners: np.ndarray) -> np.ndarray:
        lists, version, unit = self._lists, self.slots.version, self._bounds.unit
        listed, bounds = lists.parent[lists.listed[owners]], lists.bounds[owners]
        row, column = np.nonzero(version[listed] != lists.versions[owners])
        if len(row):  # These entries have merged since they were measured.
            one, other = owners[row], listed[row, column]
            renewed = self._from_squares(self._bounds.of_pairs(one, other) / unit, one, other)
            bounds[row, column] = np.where(one == other, np.inf, renewed * unit)
            lists.listed[owners], lists.bounds[owners] = listed, bounds
            lists.versions[owners] = version[listed]
        is_solved = bounds.min(axis=1) < np.minimum(lists.unlisted_bound[owners], ABSENT / 2)
        hopeful, listed = owners[is_solved], listed[is_solved]
        if len(hopeful):
            rows, columns, distances, _ = self._bounds.candidates(
                bounds[is_solved], lambda row, at: self._distances(hopeful[row], listed[row, at])
            )
            offer_all(self.slots, hopeful, rows, listed[rows, columns], distances)
            ceilings = self._bounds.ceiling(self.slots.distance[hopeful])
            is_solved[is_solved] = ceilings < lists.unlisted_bound[hopeful]
        return owners[~is_solved]

    def _search_components(self, owners: np.ndarray) -> np.ndarray:
        lists, component = self._lists, self._component
        start, stop = np.searchsorted(component, [component[owners[0]], component[owners[-1]] + 1])
        owners = self._by_weight(owners)
        bounds = self._lower_bounds(owners, slice(start, stop))
        lists.fill(owners, bounds, start, self.slots.version)
        outside = self._separation[component[owners]] * self._bounds.unit
        lists.unlisted_bound[owners] = np.minimum(lists.unlisted_bound[owners], outside)
        return self._search_lists(owners)

    def _search_all(self, owners: np.ndarray) -> np.ndarray:
        bounds = self._lower_bounds(owners, slice(0, None))
        self._lists.fill(owners, bounds, 0, self.slots.version)
        if len(tied := self._search_lists(owners)):  # More clusters tie than a list holds.
            rows, others, distances, _ = self._bounds.candidates(
                bounds[np.isin(owners, tied)], lambda row, other: self._distances(tied[row], other)
            )
            offer_all(self.slots, tied, rows, others, distances)
        return owners[:0]

    def _by_weight(self, owners: np.ndarray) -> np.ndarray:
        return owners[np.argsort(self.slots.weight[owners], kind="stable")]

    def _lower_bounds(self, owners: np.ndarray, others: slice) -> np.ndarray:
        """Bound the linkage distances from the owners, sorted by weight, to a run of slots.

        This is `Linkage.from_moments` in place, which either adds the spreads to the square, or
        multiplies it by a factor of the weights. Owners of one weight share their factors.
        """
        linkage, weight, spread = self._linkage, self.slots.weight, self._centres.spread
        bounds = self._bounds.from_rows(owners, others)
        if linkage.from_moments(0.0, 1.0, 1.0, spread.max()) > 0:
            spread = (spread * self._bounds.unit).astype(bounds.dtype)
            bounds += spread[others]
            bounds += spread[owners, None]
        elif weight.max() > 1:
            weight = weight.astype(bounds.dtype)
            changes = np.flatnonzero(np.diff(weight[owners], prepend=0, append=0))
            for start, stop in pairwise(changes):
                own = weight[owners[start]]
                bounds[start:stop] *= linkage.from_moments(1.0, own, weight[others], 0.0)
        bounds[np.arange(len(owners)), owners - others.start] = np.inf
        return bounds

    def merge_pairs(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        kept, gone = larger_first(self.slots, one, other)
        centres, weight = self._centres, self.slots.weight

        def pool(part: slice) -> None:
            into, taken = kept[part], gone[part]
            share = self._linkage.share(weight[taken], weight[into])
            apart = moments.difference(centres, into, taken)
            moments.move_centre(centres, into, apart * share[:, None])
            moments.pool_spreads(centres, into, taken, share, np.einsum("ij,ij->i", apart, apart))
            self._bounds.place(into, centres.centre[into], centres.residue[into])

        list(self._work.map(pool, cached_slices(len(kept), centres.centre.shape[1])))
        self._bounds.remove(gone)
        self._merge_lists(kept, gone)
        return kept

    def _merge_lists(self, kept: np.ndarray, gone: np.ndarray) -> None:
        """Give each union the nearer half of both its parts' lists.

        A cluster on neither is beyond both parts' bounds, so the Lance-Williams update of those
        bounds its distance to the union. That update is least for a third weight of 0.
        """
        lists, weight = self._lists, self.slots.weight
        (own, own_bound), (its, its_bound) = lists.nearer_half(kept), lists.nearer_half(gone)
        between = self.slots.distance[kept] * self._bounds.unit
        bound = self._linkage.update(own_bound, its_bound, between, weight[kept], weight[gone], 0.0)
        lists.unlisted_bound[kept] = np.where(np.minimum(own_bound, its_bound) > between, bound, 0)
        lists.listed[kept], lists.versions[kept] = np.hstack([own, its]), OUTDATED
        lists.parent[gone] = kept

    def compact(self, active: np.ndarray) -> None:
        self.slots, self._centres = reordered(self.slots, active), take(self._centres, active)
        self._bounds.rows, self._component = self._bounds.rows[active], self._component[active]
        self._lists = self._lists.compacted(active)

    def _distances(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Return the exact linkage distance from each of these slots to its partner."""
        squares = np.empty(len(one))
        for part in cached_slices(len(one), self._centres.centre.shape[1]):
            apart = moments.difference(self._centres, one[part], other[part])
            squares[part] = np.einsum("ij,ij->i", apart, apart)
        return self._from_squares(squares, one, other)

    def _from_squares(self, squares: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        weight, spreads = self.slots.weight, self._centres.spread[one] + self._centres.spread[other]
        return self._linkage.from_moments(squares, weight[one], weight[other], spreads)
