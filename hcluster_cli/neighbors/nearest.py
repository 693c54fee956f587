"""For each of many points, the nearest of some targets by Euclidean distance, exactly."""

from functools import partial
from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.distances import pair_distances
from hcluster_cli.metrics.formulas import SquaredEuclidean
from hcluster_cli.runtime.jit import Kernel, worth_compiling_by_now
from hcluster_cli.runtime.lanes import LANES, load, splat, store, where
from hcluster_cli.runtime.work import Work

from .bounds import ProductBounds, least_of_each, product_bounds

# With few targets, this limits the copy of the points that a task makes.
_CELLS_PER_TASK = 1 << 20
# With more columns, products are quicker than compiled differences.
_MOST_COLUMNS_IN_LANES = 12
BOUNDS_PER_STEP = 100
"""The bounds that NumPy goes through in one plain loop step."""
# The steps of setting those up.
_STEPS_PER_CALL = 1000


class Nearest(NamedTuple):
    """An entry for each point."""

    target: np.ndarray
    """The first, if several are as near."""
    square: np.ndarray
    """The squared distance to it."""
    runner_up: np.ndarray
    """A lower bound of the squared distance to any other target."""


def nearest_targets(
    points: np.ndarray, targets: np.ndarray, work: Work, prepared: ProductBounds | None = None
) -> Nearest:
    """Find each point's nearest target. The squares of their differences must fit a float.

    Bounds of the targets that have been `prepared` must cover the points.
    """
    count = len(points)
    found = Nearest(np.empty(count, np.int64), np.empty(count), np.empty(count))
    width, steps = points.shape[1], count * len(targets) / BOUNDS_PER_STEP + _STEPS_PER_CALL
    if width <= _MOST_COLUMNS_IN_LANES and worth_compiling_by_now("finding the nearest", steps):
        kernel = partial(
            _search_in_lanes.compiled, *map(np.ascontiguousarray, (points, targets)), found
        )
        work.spans(
            lambda *span: kernel(np.empty((width + 3, LANES)), *span), count, _CELLS_PER_TASK // 32
        )
        return found
    bounds = prepared or product_bounds(targets, around=points)

    def search(start: int, stop: int) -> None:
        block = points[start:stop]
        rows, columns, squares, rest = bounds.candidates(
            bounds.from_points(block),
            lambda rows, columns: pair_distances(SquaredEuclidean(), block, rows, targets, columns),
        )
        best = least_of_each(rows, len(block), squares, columns)
        found.target[start:stop], found.square[start:stop] = columns[best], squares[best]
        # `rest` leaves out the target of least bound, and so holds only where that one has won.
        found.runner_up[start:stop] = np.where(best < len(block), rest, squares[best]).clip(0)

    work.spans(search, count, min(bounds.queries_a_block, _CELLS_PER_TASK // width + 1))
    return found


@Kernel
def _search_in_lanes(
    points: np.ndarray,
    targets: np.ndarray,
    found: Nearest,
    lanes: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Measure from a vector of points at a time to every target. `lanes` is scratch space."""
    width = points.shape[1]
    for first in range(start, stop, LANES):
        count = min(LANES, stop - first)
        for lane in range(LANES):
            for axis in range(width):
                lanes[axis, lane] = points[first + min(lane, count - 1), axis]
        nearest, least, second = splat(0.0), splat(np.inf), splat(np.inf)
        for target in range(len(targets)):
            square = splat(0.0)
            for axis in range(width):
                difference = load(lanes[axis], 0) - targets[target, axis]
                square = square + difference * difference
            nearest = where(square < least, float(target), nearest)
            least, second = min(least, square), min(second, max(least, square))
        for row, vector in enumerate((nearest, least, second)):
            store(lanes[width + row], 0, vector)
        for lane in range(count):
            found.target[first + lane], found.square[first + lane] = (
                lanes[-3, lane],
                lanes[-2, lane],
            )
            found.runner_up[first + lane] = lanes[-1, lane]
