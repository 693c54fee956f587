"""A balanced kd-tree (Friedman, Bentley and Finkel 1977) without pointers or recursion.

The root is node 1, and the children of node i are 2i and 2i + 1. The points are stored in leaf
order, and the nodes of one level share them out evenly, so a node's number gives its points.

A search starts at the query's own leaf and works outward, which finds a tight bound early. Its
whole state is the current node and a bit mask, `pending`. Bit j of that is set while the sibling of
the node's j-th ancestor is still to be visited, where the 0th ancestor is the node itself.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.metrics.distances import add_term
from hcluster_cli.metrics.formulas import Formula
from hcluster_cli.runtime.jit import Kernel, inlined
from hcluster_cli.runtime.work import Work

# Each width up to this has kernels of its own with unrolled loops, which costs a compilation each.
MOST_COLUMNS_UNROLLED = 5
# Subtrees of this many points are built by one thread each. Smaller ones gain nothing by sharing.
_POINTS_PER_TASK = 1 << 15
# A node's widest axis is judged from this many points. More hardly improve the boxes.
_SAMPLES_PER_NODE = 24


class KdTree(NamedTuple):
    """The splits and boxes of a tree. The points themselves stay with the caller."""

    points: int
    depth: int
    axis: np.ndarray
    split: np.ndarray
    """For each inner node, the coordinate on its `axis` that parts its children."""
    box: np.ndarray
    """For each node, its low and its high corner. `fit_leaf` and `fit_node` fill them in."""
    unrolled: tuple[int, ...]
    """An entry for each axis, or none: a tuple's length is known when a kernel is compiled."""

    @property
    def leaves(self) -> int:
        """Return the number of leaves, which is also the number of the first one."""
        return 1 << self.depth


@inlined
def width_of(tree: KdTree) -> int:
    """Return the number of axes, as a constant for the compiler if they are few."""
    return len(tree.unrolled) or tree.box.shape[2]


@inlined
def is_leaf(tree: KdTree, node: int) -> bool:
    """Say if a node is on the last level."""
    return node >> tree.depth != 0


@inlined
def leaf_span(tree: KdTree, node: int) -> tuple[int, int]:
    """Return where a leaf's points start and stop."""
    index = node - (1 << tree.depth)
    start, stop = index * tree.points >> tree.depth, (index + 1) * tree.points >> tree.depth
    return max(start, 0), stop  # Told that it is not negative, the compiler indexes faster.


@inlined
def leaf_of(tree: KdTree, point: int) -> int:
    """Return the leaf that holds a point. This inverts `leaf_span`."""
    return (1 << tree.depth) + (((point + 1) << tree.depth) - 1) // tree.points


@inlined
def start_search(tree: KdTree, point: int) -> tuple[int, int]:
    """Return the first node and mask of a search from this point's leaf: all else is pending."""
    return leaf_of(tree, point), (1 << tree.depth) - 1


@inlined
def descend(tree: KdTree, node: int, pending: int, point: np.ndarray) -> tuple[int, int]:
    """Move to the child on the point's side, and leave the other child pending."""
    return 2 * node + (point[tree.axis[node]] > tree.split[node]), 2 * pending + 1


@inlined
def next_pending(node: int, pending: int) -> tuple[int, int]:
    """Leave a node for the nearest pending one, or for node 0 when the search is over."""
    if not pending:
        return 0, 0
    while not pending & 1:
        node, pending = node >> 1, pending >> 1
    return node ^ 1, pending ^ 1


@inlined
def total_to_box(
    formula: Formula, tree: KdTree, node: int, low: np.ndarray, high: np.ndarray
) -> float:
    """Return the least total of terms between a point of the node and one of `low`..`high`."""
    total = 0.0
    for axis in range(width_of(tree)):
        total = add_term(formula, total, outside_box(tree, node, axis, low[axis], high[axis]), 0.0)
    return total


@inlined
def outside_box(tree: KdTree, node: int, axis: int, low: Any, high: Any) -> Any:
    """Return how far the interval `low`..`high` lies outside the node's box on one axis."""
    return max(max(tree.box[node, 0, axis] - high, low - tree.box[node, 1, axis]), 0.0)


@inlined
def fit_leaf(
    tree: KdTree, node: int, low: np.ndarray, high: np.ndarray, is_active: np.ndarray
) -> None:
    """Make a leaf's box cover the boxes `low`..`high` of its active entries."""
    start, stop = leaf_span(tree, node)
    for axis in range(width_of(tree)):
        least, most = np.inf, -np.inf
        for entry in range(start, stop):
            least = min(least, low[entry, axis] if is_active[entry] else np.inf)
            most = max(most, high[entry, axis] if is_active[entry] else -np.inf)
        # The margin covers the rounding of an entry that is a mean.
        tree.box[node, 0, axis] = least * (1 - np.copysign(2.0**-50, least))
        tree.box[node, 1, axis] = most * (1 + np.copysign(2.0**-50, most))


@inlined
def fit_node(tree: KdTree, node: int) -> None:
    """Make an inner node's box cover those of its children."""
    box = tree.box
    for axis in range(width_of(tree)):
        box[node, 0, axis] = min(box[2 * node, 0, axis], box[2 * node + 1, 0, axis])
        box[node, 1, axis] = max(box[2 * node, 1, axis], box[2 * node + 1, 1, axis])


def fit_to_points(tree: KdTree, points: np.ndarray) -> None:
    """Make every box cover its points, which are in leaf order."""
    _fit_boxes.compiled(tree, points, np.ones(len(points), bool))


@Kernel
def _fit_boxes(tree: KdTree, points: np.ndarray, is_active: np.ndarray) -> None:
    for node in range(len(tree.box) - 1, 0, -1):
        if is_leaf(tree, node):
            fit_leaf(tree, node, points, points, is_active)
        else:
            fit_node(tree, node)


class _Building(NamedTuple):
    tree: KdTree
    points: np.ndarray
    order: np.ndarray


def build(points: np.ndarray, leaf_size: int, work: Work) -> tuple[KdTree, np.ndarray]:
    """Sort `points` in place into leaf order. Return the tree, and where each point came from."""
    count, width = points.shape
    depth = ((count - 1) // leaf_size).bit_length()
    axis, split = np.zeros(1 << depth, np.uint32), np.zeros(1 << depth)
    unrolled = (0,) * (width if width <= MOST_COLUMNS_UNROLLED else 0)
    tree = KdTree(count, depth, axis, split, np.empty((2 << depth, 2, width)), unrolled)
    building = _Building(tree, points, np.arange(count))
    # Down to this level each node is a task, and from there each whole subtree is.
    last_shared = min((count // _POINTS_PER_TASK).bit_length(), depth)
    for level in range(last_shared + 1):
        levels = 1 if level < last_shared else depth - level
        work.spans(partial(_split_nodes.compiled, building, level, levels), 1 << level, 1)
    return tree, building.order


@Kernel
def _split_nodes(building: _Building, top: int, levels: int, low: int, high: int) -> None:
    """Split nodes `low`..`high` of level `top` at their medians, and so on for so many levels."""
    tree, points, _ = building
    for level in range(top, top + levels):
        for index in range(low << (level - top), high << (level - top)):
            start, stop = index * tree.points >> level, (index + 1) * tree.points >> level
            middle = (2 * index + 1) * tree.points >> (level + 1)
            axis = _widest_axis(tree, points, max(start, 0), stop)
            _select(building, axis, start, middle, stop)
            tree.axis[(1 << level) + index] = axis
            tree.split[(1 << level) + index] = points[middle, axis]


@inlined
def _widest_axis(tree: KdTree, points: np.ndarray, start: int, stop: int) -> int:
    widest, widest_range = 0, 0.0
    for axis in range(width_of(tree)):
        least = most = points[stop - 1, axis]
        for row in range(start, stop, (stop - start) // _SAMPLES_PER_NODE | 1):
            least, most = min(least, points[row, axis]), max(most, points[row, axis])
        if most - least > widest_range:
            widest, widest_range = axis, most - least
    return widest


@inlined
def _select(building: _Building, axis: int, start: int, middle: int, stop: int) -> None:
    """Quickselect, until no row before `middle` is greater on `axis` than a row from there on."""
    keys = building.points[:, axis]
    random = middle
    while start < middle < stop:
        # The pivot is the median of three keys, at a pseudo-random place in each third.
        random = (random * 1103515245 + 12345) & 0x7FFFFFFF
        third = (stop - start + 1) // 3
        at = start + random % third
        a, b, c = keys[at], keys[at + third], keys[min(at + 2 * third, stop - 1)]
        pivot = max(min(a, b), min(max(a, b), c))
        below = _partition(building, axis, start, stop, pivot, False)
        if below == start:  # The pivot is the least, so its equals are in place once they lead.
            start = _partition(building, axis, start, stop, pivot, True)
        elif below <= middle:
            start = below
        else:
            stop = below


@inlined
def _partition(
    building: _Building, axis: int, start: int, stop: int, pivot: float, takes_equal: bool
) -> int:
    """Move the rows below the pivot to the front, by Lomuto's scheme, and return where they end.

    Swapping every row spares a branch that no one can predict. Unsigned indices spare Numba's
    test for negative ones.
    """
    tree, points, order = building
    front = np.uint64(start)
    for row in range(np.uint64(start), np.uint64(stop)):
        key = points[row, np.uint64(axis)]
        for column in range(width_of(tree)):
            points[row, column], points[front, column] = points[front, column], points[row, column]
        order[row], order[front] = order[front], order[row]
        front += np.uint64(key <= pivot if takes_equal else key < pivot)
    return int(np.int64(front))
