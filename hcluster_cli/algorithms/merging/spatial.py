"""Clusters in a kd-tree, for few columns. A model says how far apart two of them are."""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol

import numpy as np

from hcluster_cli.algorithms.merging.clusters import Clusters, larger
from hcluster_cli.algorithms.merging.slots import Slots, begin_search, offer, reordered
from hcluster_cli.geometry import kdtree
from hcluster_cli.geometry.compiled import Kernel, jitable, with_methods
from hcluster_cli.geometry.formulas import Formula
from hcluster_cli.geometry.kdtree import KdTree
from hcluster_cli.geometry.work import Work

_LEAF_SIZE = 16
_SEARCHES_A_TASK = 8192


class Model(Protocol):
    """A named tuple of arrays. `width` is passed in because the tree knows it when compiling."""

    @property
    def formula(self) -> Formula: ...

    def extents(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each slot, the low and high corner of a box, and a spread."""

    def lower_bound(self, total: float, size: float, other_size: float, spreads: float) -> float:
        """Of the gap, from the sum of terms between two boxes. It grows with each argument."""

    def measure(self, slots: Slots, slot: int, other: int, limit: float, width: int) -> float:
        """The gap, or anything beyond `limit` if the gap is."""

    def absorb(self, slots: Slots, kept: int, gone: int, width: int) -> None: ...

    def _reordered(self, order: np.ndarray) -> Model: ...

    def _for_thread(self) -> Model:
        """The same model with scratch space of its own."""


@with_methods
class _Steps(NamedTuple):
    tree: KdTree
    least: np.ndarray
    """For each node, the least size and the least spread in it."""
    model: Model

    def find_nearest(self, slots: Slots, slot: int) -> None:
        tree, least, model = self
        lows, highs, spreads = model.extents()
        low, high, size, spread = lows[slot], highs[slot], slots.size[slot], spreads[slot]
        limit = begin_search(slots, slot)
        node, pending = kdtree.start_walk(tree, kdtree.leaf_of(tree, slot))
        while node > 0:
            total = kdtree.total_to_box(model.formula, tree, node, low, high)
            if model.lower_bound(total, size, least[node, 0], spread + least[node, 1]) <= limit:
                if not kdtree.is_leaf(tree, node):
                    node, pending = kdtree.step_in(tree, node, pending, low)
                    continue
                start, stop = kdtree.leaf_span(tree, node)
                for other in range(start, stop):
                    gap = model.measure(slots, slot, other, limit, kdtree.width_of(tree))
                    if gap <= limit and other != slot and slots.size[other]:
                        limit = offer(slots, slot, other, gap)
            node, pending = kdtree.step_past(node, pending)

    def join_pair(self, slots: Slots, kept: int, gone: int) -> None:
        self.model.absorb(slots, kept, gone, kdtree.width_of(self.tree))
        sizes = slots.size[kept], slots.size[gone]
        slots.size[kept], slots.size[gone] = sizes[0] + sizes[1], 0
        for slot in (kept, gone):
            node = kdtree.leaf_of(self.tree, slot)
            while node:
                _fit(self, slots.size, node)
                node >>= 1
        slots.size[kept], slots.size[gone] = sizes

    def survivor(self, slots: Slots, one: Any, other: Any) -> Any:
        return larger(slots, one, other)


class SpatialClusters(Clusters):
    steps: _Steps
    overhead = 100
    patience = 50_000

    def __init__(self, model: Model, slots: Slots, work: Work) -> None:
        self._work, self.slots = work, slots
        self._plant(model, np.arange(len(slots.size)))

    def search(self, stale: np.ndarray) -> None:
        steps = self.steps

        def search(start: int, stop: int) -> None:
            own = steps._replace(model=steps.model._for_thread())
            _search_all.compiled(own, self.slots, stale[start:stop])

        share = len(stale) // (4 * self._work.threads)
        self._work.spans(search, len(stale), min(max(share, 8), _SEARCHES_A_TASK))

    def merge(self, kept: np.ndarray, gone: np.ndarray) -> None:
        size = self.slots.size.copy()
        _absorb_all.compiled(self.steps, self.slots, kept, gone, size)
        _fit_all.compiled(self.steps, size)

    def compact(self, live: np.ndarray) -> None:
        self._plant(self.steps.model, live)

    def _plant(self, model: Model, live: np.ndarray) -> None:
        tree, order = kdtree.build(model.extents()[0].take(live, axis=0), _LEAF_SIZE, self._work)
        order = live[order]
        self.slots = reordered(self.slots, order)
        self.steps = _Steps(tree, np.empty((2 * tree.leaves, 2)), model._reordered(order))
        _fit_all.compiled(self.steps, self.slots.size)


@jitable
def _fit(steps: _Steps, size: np.ndarray, node: int) -> None:
    tree, least, model = steps
    if kdtree.is_leaf(tree, node):
        low, high, spread = model.extents()
        kdtree.fit_leaf(tree, node, low, high, size)
        least_size = least_spread = np.inf
        start, stop = kdtree.leaf_span(tree, node)
        for slot in range(start, stop):
            least_size = min(least_size, size[slot] if size[slot] else np.inf)
            least_spread = min(least_spread, spread[slot] if size[slot] else np.inf)
        least[node, 0], least[node, 1] = least_size, least_spread
    else:
        kdtree.fit_node(tree, node)
        for column in range(2):
            least[node, column] = min(least[2 * node, column], least[2 * node + 1, column])


@Kernel
def _fit_all(steps: _Steps, size: np.ndarray) -> None:
    for node in range(len(steps.least) - 1, 0, -1):
        _fit(steps, size, node)


@Kernel
def _search_all(steps: _Steps, slots: Slots, stale: np.ndarray) -> None:
    for i in range(len(stale)):
        steps.find_nearest(slots, max(stale[i], 0))


@Kernel
def _absorb_all(
    steps: _Steps, slots: Slots, kept: np.ndarray, gone: np.ndarray, size: np.ndarray
) -> None:
    for i in range(len(kept)):
        steps.model.absorb(slots, kept[i], gone[i], kdtree.width_of(steps.tree))
        size[kept[i]] += size[gone[i]]
        size[gone[i]] = 0
