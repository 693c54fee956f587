"""The back end for few columns: clusters in a kd-tree, searched by branch and bound.

The tree holds a box for each cluster, and is rebuilt whenever the slots are compacted. In between,
a union stays in its larger part's slot, and the nodes above it are refitted. Each node also knows
the least weight and spread below it, from which a `Geometry` bounds the linkage distance to all of
its clusters (as ParChain does: Yu et al. 2021).
"""

from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from hcluster_cli.metrics.formulas import Formula
from hcluster_cli.neighbors import kdtree
from hcluster_cli.runtime.jit import Kernel, jitable, with_methods
from hcluster_cli.runtime.work import Work

from .clusters import Clusters
from .slots import Slots, begin_search, larger_first, offer, reordered

# Larger leaves mean fewer boxes to test, and more clusters to measure.
_LEAF_SIZE = 16
# A task pays for its scratch space and its call, but large ones leave threads idle at the end.
_FEWEST_SEARCHES_PER_TASK, _MOST_SEARCHES_PER_TASK = 8, 8192

G = TypeVar("G", bound="Geometry")


class Geometry(Protocol):
    """What a linkage knows of its clusters, as a named tuple of arrays with a row for each slot.

    `width` is the number of axes. It is passed in since the tree has it as a constant.
    """

    @property
    def formula(self) -> Formula:
        """Return the formula whose terms bound the distance between boxes."""

    def extents(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each slot's low corner, high corner and spread."""

    def lower_bound(
        self, total: float, weight: float, other_weight: float, spreads: float
    ) -> float:
        """Bound the linkage distance by the total of terms between two boxes.

        The bound must not fall as any argument grows.
        """

    def measure(self, slots: Slots, slot: int, other: int, limit: float, width: int) -> float:
        """Return the linkage distance, or any value beyond `limit` if it is beyond."""

    def absorb(self, slots: Slots, kept: int, gone: int, width: int) -> None:
        """Make the slot `kept` describe the union of the two clusters."""

    def reordered(self: G, order: np.ndarray) -> G:
        """Return the same for only these slots."""

    def for_thread(self: G) -> G:
        """Return the same with scratch space of its own."""


@with_methods
class _TreeSteps(NamedTuple):
    tree: kdtree.KdTree
    least_weight: np.ndarray
    least_spread: np.ndarray
    geometry: Geometry

    def find_nearest(self, slots: Slots, slot: int) -> None:
        tree, least_weight, least_spread, geometry = self
        lows, highs, spreads = geometry.extents()
        low, high, weight, spread = lows[slot], highs[slot], slots.weight[slot], spreads[slot]
        limit = begin_search(slots, slot)
        node, pending = kdtree.start_search(tree, slot)
        while node > 0:
            total = kdtree.total_to_box(geometry.formula, tree, node, low, high)
            least_spreads = spread + least_spread[node]
            if geometry.lower_bound(total, weight, least_weight[node], least_spreads) <= limit:
                if not kdtree.is_leaf(tree, node):
                    node, pending = kdtree.descend(tree, node, pending, low)
                    continue
                start, stop = kdtree.leaf_span(tree, node)
                for other in range(start, stop):
                    distance = geometry.measure(slots, slot, other, limit, kdtree.width_of(tree))
                    if distance <= limit and other != slot and slots.is_active[other]:
                        limit = offer(slots, slot, other, distance)
            node, pending = kdtree.next_pending(node, pending)

    def merge_pair(self, slots: Slots, one: int, other: int) -> int:
        kept, gone = larger_first(slots, one, other)
        self.geometry.absorb(slots, kept, gone, kdtree.width_of(self.tree))
        # The union's weight is not in `slots` yet. That of its part is less, and so still a bound.
        slots.is_active[gone] = False
        for slot in (kept, gone):
            node = kdtree.leaf_of(self.tree, slot)
            while node:
                _refit(self, slots, node)
                node >>= 1
        return kept


class KdTreeClusters(Clusters, Generic[G]):
    """Clusters whose slots are in the leaf order of a kd-tree."""

    round_overhead = 100
    heap_overhead = 50_000

    def __init__(self, geometry: G, slots: Slots, work: Work) -> None:
        self._geometry, self.slots, self._work = geometry, slots, work
        self.compact(np.arange(len(slots.leaf)))

    def remaining(self) -> G:
        """Return the geometry of the active slots, in their order."""
        return self._geometry.reordered(np.flatnonzero(self.slots.is_active))

    def steps(self) -> _TreeSteps:
        least_weight, least_spread = np.empty((2, 2 * self._tree.leaves))
        steps = _TreeSteps(self._tree, least_weight, least_spread, self._geometry)
        _refit_all.compiled(steps, self.slots)
        return steps

    def search(self, stale: np.ndarray) -> None:
        steps = self.steps()

        def search(start: int, stop: int) -> None:
            own = steps._replace(geometry=self._geometry.for_thread())
            _search_all.compiled(own, self.slots, stale[start:stop])

        share = len(stale) // (4 * self._work.threads)
        step = min(max(share, _FEWEST_SEARCHES_PER_TASK), _MOST_SEARCHES_PER_TASK)
        self._work.spans(search, len(stale), step)

    def merge_pairs(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        kept, gone = larger_first(self.slots, one, other)
        _absorb_all.compiled(self._geometry, self._tree, self.slots, kept, gone)
        return kept

    def compact(self, active: np.ndarray) -> None:
        low_corners = self._geometry.extents()[0].take(active, axis=0)
        self._tree, order = kdtree.build(low_corners, _LEAF_SIZE, self._work)
        order = active[order]
        self.slots, self._geometry = reordered(self.slots, order), self._geometry.reordered(order)


@jitable
def _refit(steps: _TreeSteps, slots: Slots, node: int) -> None:
    """Bring a node up to date with its active slots, or with its two children."""
    tree, least_weight, least_spread, geometry = steps
    if kdtree.is_leaf(tree, node):
        lows, highs, spreads = geometry.extents()
        kdtree.fit_leaf(tree, node, lows, highs, slots.is_active)
        weight = spread = np.inf
        start, stop = kdtree.leaf_span(tree, node)
        for slot in range(start, stop):
            weight = min(weight, slots.weight[slot] if slots.is_active[slot] else np.inf)
            spread = min(spread, spreads[slot] if slots.is_active[slot] else np.inf)
        least_weight[node], least_spread[node] = weight, spread
    else:
        kdtree.fit_node(tree, node)
        least_weight[node] = min(least_weight[2 * node], least_weight[2 * node + 1])
        least_spread[node] = min(least_spread[2 * node], least_spread[2 * node + 1])


@Kernel
def _refit_all(steps: _TreeSteps, slots: Slots) -> None:
    for node in range(len(steps.least_weight) - 1, 0, -1):
        _refit(steps, slots, node)


@Kernel
def _search_all(steps: _TreeSteps, slots: Slots, stale: np.ndarray) -> None:
    for i in range(len(stale)):
        steps.find_nearest(slots, max(stale[i], 0))


@Kernel
def _absorb_all(
    geometry: Geometry, tree: kdtree.KdTree, slots: Slots, kept: np.ndarray, gone: np.ndarray
) -> None:
    for i in range(len(kept)):
        geometry.absorb(slots, kept[i], gone[i], kdtree.width_of(tree))
