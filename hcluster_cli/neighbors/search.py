"""The nearest of some fixed targets under any metric, for batch after batch of points, exactly.

A kd-tree, products and plain sweeps all take the first of equally near targets, and leave the last
word to the same differences. So the choice among them changes only the time.
"""

from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.distances import TERMS_PER_STEP, distance_block, pair_distances, sweep
from hcluster_cli.metrics.formulas import Formula
from hcluster_cli.metrics.space import Space
from hcluster_cli.runtime.jit import Kernel, worth_compiling
from hcluster_cli.runtime.lanes import LANES
from hcluster_cli.runtime.work import Work

from . import kdtree
from .bounds import product_bounds
from .leading_axes import LeadingAxes, leading_axes
from .nearest import BOUNDS_PER_STEP, nearest_targets
from .probe import visited_fraction

# Every leaf then has a whole vector of points.
_LEAF_SIZE = 2 * LANES
# A kd-tree is the quickest way up to this `visited_fraction`, beside products and beside sweeps.
_VISITED_FOR_PRODUCTS, _VISITED_FOR_SWEEPS = 0.1, 0.3
# The distances that one sweep holds. More would leave the cache before their least is found.
_DISTANCES_PER_BLOCK = 1 << 18
# Below these, leading axes save less than they cost.
_FEWEST_COLUMNS_PROJECTED, _FEWEST_QUERIES_PROJECTED = 128, 12_000


class _Tree(NamedTuple):
    tree: kdtree.KdTree
    columns: np.ndarray
    """The targets in leaf order, transposed."""
    target: np.ndarray
    """The number of each of those."""


class TargetSearch:
    """An index of the points of a space. Any number of threads may search it at once."""

    def __init__(self, space: Space, queries: int, work: Work) -> None:
        """Choose the quickest way for about so many `queries` in all, and set it up."""
        self._space, pairs = space.made(), queries * space.rows
        targets, steps = self._space.points, pairs / BOUNDS_PER_STEP
        if not space.is_euclidean:
            steps = pairs * space.width * space.formula.cost() / TERMS_PER_STEP
        self._is_compiled = worth_compiling(steps)
        most_visited = _VISITED_FOR_PRODUCTS if space.is_euclidean else _VISITED_FOR_SWEEPS
        self._tree = self._bounds = None
        self._axes: LeadingAxes | None = None
        if (
            self._is_compiled
            and space.formula.is_norm()
            and visited_fraction(targets) < most_visited
        ):
            self._tree = _tree_of(targets, work)
        elif space.is_euclidean:
            self._bounds = product_bounds(targets)
            is_blurred = self._bounds.rows.dtype != np.float32
            if _pays_for_axes(space, queries) and not is_blurred:
                self._axes = leading_axes(targets, work)
        self._columns = None if self._tree or self._bounds else self._space.columns()

    @property
    def description(self) -> str:
        """Say how the search is done."""
        if self._bounds:
            on_axes = f" on {self._axes.axes.shape[1]} principal axes" if self._axes else ""
            return f"matrix products{on_axes}"
        return "a kd-tree" if self._tree else "every distance"

    @property
    def terms_per_query(self) -> int:
        """Return about how many coordinates one search looks at."""
        return self._space.width * (32 * _LEAF_SIZE if self._tree else self._space.rows)

    def nearest(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each point's nearest target, and the value of the space's formula for the two.

        That value is not finite if a float cannot hold it, or if no target has a distance.
        """
        space, points = self._space, np.ascontiguousarray(points)
        found = np.zeros(len(points), np.int64)
        with np.errstate(all="ignore"):
            if self._tree:
                _search_tree.compiled(
                    self._tree, space.ordering, points, np.empty(_LEAF_SIZE), found
                )
            elif self._bounds and self._bounds.covers(points):
                if not self._axes:
                    nearest = nearest_targets(points, space.points, Work(), self._bounds)
                    return nearest.target, space.from_ordering(nearest.square)
                found = self._axes.nearest(points)
                hard = np.flatnonzero(found < 0)
                found[hard] = nearest_targets(
                    points[hard], space.points, Work(), self._bounds
                ).target
            else:
                self._sweep(points, found)
            ends = points, np.arange(len(points)), space.points, found
            return found, pair_distances(space.formula, *ends)

    def _sweep(self, points: np.ndarray, found: np.ndarray) -> None:
        columns = self._space.columns() if self._columns is None else self._columns
        step = max(_DISTANCES_PER_BLOCK // self._space.rows, 8)
        for start in range(0, len(points), step):
            rows = slice(start, start + step)
            block = distance_block(self._space.ordering, points[rows], columns, self._is_compiled)
            found[rows] = np.fmin(block, np.inf, out=block).argmin(axis=1)


def _pays_for_axes(space: Space, queries: int) -> bool:
    """Say if the products are long enough to repay fitting principal axes and projecting."""
    is_wide = _FEWEST_COLUMNS_PROJECTED <= space.width <= space.rows / 8
    return is_wide and queries >= max(16 * space.width, _FEWEST_QUERIES_PROJECTED)


def _tree_of(targets: np.ndarray, work: Work) -> _Tree:
    points = targets.copy()
    tree, order = kdtree.build(points, _LEAF_SIZE, work)
    kdtree.fit_to_points(tree, points)
    return _Tree(tree, points.T.copy(), order)


@Kernel
def _search_tree(
    index: _Tree, formula: Formula, points: np.ndarray, scratch: np.ndarray, found: np.ndarray
) -> None:
    """Go down to each point's own leaf, and then through every box that could hold a nearer."""
    tree, columns, target = index
    for row in range(len(points)):
        point, least, node, pending = points[row], np.inf, 1, 0
        while not kdtree.is_leaf(tree, node):
            node, pending = kdtree.descend(tree, node, pending, point)
        while node > 0:
            if formula.finish(kdtree.total_to_box(formula, tree, node, point, point), 0.0) <= least:
                if not kdtree.is_leaf(tree, node):
                    node, pending = kdtree.descend(tree, node, pending, point)
                    continue
                start, stop = kdtree.leaf_span(tree, node)
                distances = scratch[: stop - start]
                sweep(formula, point, columns, start, distances)
                for at in range(len(distances)):
                    if distances[at] <= least and (
                        distances[at] < least or target[start + at] < found[row]
                    ):
                        least, found[row] = distances[at], target[start + at]
            node, pending = kdtree.next_pending(node, pending)
