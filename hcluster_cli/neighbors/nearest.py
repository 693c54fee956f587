"""For each of many points, the nearest of some targets by Euclidean distance, exactly."""

from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.distances import pair_distances
from hcluster_cli.metrics.formulas import SquaredEuclidean
from hcluster_cli.runtime.work import Work

from .bounds import least_of_each, product_bounds

# With few targets, this limits the copy of the points that a task makes.
_CELLS_PER_TASK = 1 << 20


class Nearest(NamedTuple):
    """An entry for each point."""

    target: np.ndarray
    """The first, if several are as near."""
    square: np.ndarray
    """The squared distance to it."""
    runner_up: np.ndarray
    """A lower bound of the squared distance to any other target."""


def nearest_targets(points: np.ndarray, targets: np.ndarray, work: Work) -> Nearest:
    """Find each point's nearest target. The squares of their differences must fit a float."""
    count = len(points)
    found = Nearest(np.empty(count, np.int64), np.empty(count), np.empty(count))
    bounds = product_bounds(targets, around=points)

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

    work.spans(search, count, min(bounds.queries_a_block, _CELLS_PER_TASK // points.shape[1] + 1))
    return found
