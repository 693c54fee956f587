"""A balanced kd-tree without pointers, and the walk that searches it from a leaf outward.

The root is node 1, and the children of node i are 2i and 2i + 1. The nodes of one level share
the points out evenly, in order.
"""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.geometry.compiled import Kernel, inlined
from hcluster_cli.geometry.formulas import Formula, add_term
from hcluster_cli.geometry.work import Work

# Kernels are compiled for each width up to this, with their loops unrolled, and once for the rest.
_WIDEST_UNROLLED = 5
_POINTS_A_TASK = 1 << 15
_SAMPLES_A_NODE = 24


class KdTree(NamedTuple):
    points: int
    depth: int
    axis: np.ndarray
    divide: np.ndarray
    """For each inner node, the coordinate on its `axis` that parts its children."""
    box: np.ndarray
    """For each node, its low and its high corner. `fit_leaf` and `fit_node` fill them in."""
    unrolled: tuple[int, ...]
    """An entry for each axis, or none: a tuple's length is known when a kernel is compiled."""

    @property
    def leaves(self) -> int:
        return 1 << self.depth


@inlined
def width_of(tree: KdTree) -> int:
    return len(tree.unrolled) or tree.box.shape[2]


@inlined
def is_leaf(tree: KdTree, node: int) -> bool:
    return node >> tree.depth != 0


@inlined
def leaf_span(tree: KdTree, node: int) -> tuple[int, int]:
    index = node - (1 << tree.depth)
    start, stop = index * tree.points >> tree.depth, (index + 1) * tree.points >> tree.depth
    return max(start, 0), stop  # Told that it is not negative, the compiler indexes faster.


@inlined
def leaf_of(tree: KdTree, point: int) -> int:
    return (1 << tree.depth) + (((point + 1) << tree.depth) - 1) // tree.points


@inlined
def start_walk(tree: KdTree, leaf: int) -> tuple[int, int]:
    """A walk is its node, and a bit for each level above that still has a sibling to visit."""
    return leaf, (1 << tree.depth) - 1


@inlined
def step_in(tree: KdTree, node: int, pending: int, point: np.ndarray) -> tuple[int, int]:
    """To the child on the point's side."""
    return 2 * node + (point[tree.axis[node]] > tree.divide[node]), 2 * pending + 1


@inlined
def step_past(node: int, pending: int) -> tuple[int, int]:
    """To the next node outside this one, or to node 0 at the end."""
    if not pending:
        return 0, 0
    while not pending & 1:
        node, pending = node >> 1, pending >> 1
    return node ^ 1, pending ^ 1


@inlined
def total_to_box(
    formula: Formula, tree: KdTree, node: int, low: np.ndarray, high: np.ndarray
) -> float:
    """The least sum of terms between a point of the node and one of the box `low`..`high`."""
    total = 0.0
    for axis in range(width_of(tree)):
        total = add_term(formula, total, outside_box(tree, node, axis, low[axis], high[axis]), 0.0)
    return total


@inlined
def outside_box(tree: KdTree, node: int, axis: int, low: Any, high: Any) -> Any:
    return max(max(tree.box[node, 0, axis] - high, low - tree.box[node, 1, axis]), 0.0)


@inlined
def fit_leaf(tree: KdTree, node: int, low: np.ndarray, high: np.ndarray, size: np.ndarray) -> None:
    """Cover the boxes `low`..`high` of the leaf's entries whose `size` is not 0."""
    start, stop = leaf_span(tree, node)
    for axis in range(width_of(tree)):
        least, most = np.inf, -np.inf
        for entry in range(start, stop):
            least = min(least, low[entry, axis] if size[entry] else np.inf)
            most = max(most, high[entry, axis] if size[entry] else -np.inf)
        # The margin covers a mean's rounding.
        tree.box[node, 0, axis] = least * (1 - np.copysign(2.0**-50, least))
        tree.box[node, 1, axis] = most * (1 + np.copysign(2.0**-50, most))


@inlined
def fit_node(tree: KdTree, node: int) -> None:
    box = tree.box
    for axis in range(width_of(tree)):
        box[node, 0, axis] = min(box[2 * node, 0, axis], box[2 * node + 1, 0, axis])
        box[node, 1, axis] = max(box[2 * node, 1, axis], box[2 * node + 1, 1, axis])


def build(points: np.ndarray, leaf_size: int, work: Work) -> tuple[KdTree, np.ndarray]:
    """Sorts `points` in place into the tree's order, and returns where each came from."""
    count, width = points.shape
    depth = ((count - 1) // leaf_size).bit_length()
    tree = KdTree(
        count,
        depth,
        np.zeros(1 << depth, np.uint32),
        np.zeros(1 << depth),
        np.empty((2 << depth, 2, width)),
        (0,) * (width if width <= _WIDEST_UNROLLED else 0),
    )
    order = np.arange(count)
    top = min((count // _POINTS_A_TASK).bit_length(), depth)
    for level in range(top + 1):
        levels = 1 if level < top else depth - top
        divide = partial(_divide_nodes.compiled, tree, points, order, level, levels)
        work.spans(divide, 1 << level, 1)
    return tree, order


@Kernel
def _divide_nodes(
    tree: KdTree, points: np.ndarray, order: np.ndarray, top: int, levels: int, low: int, high: int
) -> None:
    """Divide nodes `low`..`high` of level `top`, and those below them for so many levels."""
    for level in range(top, top + levels):
        for index in range(low << (level - top), high << (level - top)):
            start, stop = index * tree.points >> level, (index + 1) * tree.points >> level
            middle = (2 * index + 1) * tree.points >> (level + 1)
            axis = _widest_axis(tree, points, max(start, 0), stop)
            _select(tree, points, order, axis, start, middle, stop)
            tree.axis[(1 << level) + index] = axis
            tree.divide[(1 << level) + index] = points[middle, axis]


@inlined
def _widest_axis(tree: KdTree, points: np.ndarray, start: int, stop: int) -> int:
    widest, widest_range = 0, 0.0
    for axis in range(width_of(tree)):
        least = most = points[stop - 1, axis]
        for row in range(start, stop, (stop - start) // _SAMPLES_A_NODE | 1):
            least, most = min(least, points[row, axis]), max(most, points[row, axis])
        if most - least > widest_range:
            widest, widest_range = axis, most - least
    return widest


@inlined
def _select(
    tree: KdTree,
    points: np.ndarray,
    order: np.ndarray,
    axis: int,
    start: int,
    middle: int,
    stop: int,
) -> None:
    """Quickselect: no row before `middle` is greater on `axis` than a row from there on."""
    keys = points[:, axis]
    seed = middle
    while start < middle < stop:
        seed = (seed * 1103515245 + 12345) & 0x7FFFFFFF
        third = (stop - start + 1) // 3
        at = start + seed % third
        a, b, c = keys[at], keys[at + third], keys[min(at + 2 * third, stop - 1)]
        pivot = max(min(a, b), min(max(a, b), c))
        below = _move_forward(tree, points, order, axis, start, stop, pivot, False)
        if below == start:  # The pivot is the least, so its equals are in place once they lead.
            start = _move_forward(tree, points, order, axis, start, stop, pivot, True)
        elif below <= middle:
            start = below
        else:
            stop = below


@inlined
def _move_forward(
    tree: KdTree,
    points: np.ndarray,
    order: np.ndarray,
    axis: int,
    start: int,
    stop: int,
    pivot: float,
    takes_equal: bool,
) -> int:
    """Lomuto's partition. Swapping every row spares a branch that no one can predict."""
    front = np.uint64(start)
    for row in range(np.uint64(start), np.uint64(stop)):
        key = points[row, np.uint64(axis)]
        for column in range(width_of(tree)):
            points[row, column], points[front, column] = points[front, column], points[row, column]
        order[row], order[front] = order[front], order[row]
        front += np.uint64(key <= pivot if takes_equal else key < pivot)
    return int(np.int64(front))
