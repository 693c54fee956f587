"""For each of many points, the nearest of some targets by Euclidean distance."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from hcluster_cli.geometry.blas import matmul
from hcluster_cli.geometry.formulas import Squares
from hcluster_cli.geometry.precision import exponent_for_differences
from hcluster_cli.geometry.products import least_of_each, sketch_of
from hcluster_cli.geometry.space import pair_distances
from hcluster_cli.geometry.work import Work


class Nearest(NamedTuple):
    target: np.ndarray
    """The first, if several are as near."""
    square: np.ndarray
    """The squared distance to it."""
    runner_up: np.ndarray
    """No other target has a smaller squared distance than this."""


def nearest_targets(points: np.ndarray, targets: np.ndarray, work: Work | None = None) -> Nearest:
    """Exact. Without `work`, it keeps to the calling thread."""
    count = len(points)
    found = Nearest(np.empty(count, np.int64), np.empty(count), np.empty(count))
    if not count:
        return found
    sketch = sketch_of(targets, around=points)

    def search(start: int, stop: int) -> None:
        block = points[start:stop]
        exact = partial(_exact, block, targets)
        bounds = matmul(sketch.queries(block), sketch.rows.T)
        rows, columns, squares, rest = sketch.nominate(bounds, exact)
        best = least_of_each(rows, len(block), squares, columns)
        found.target[start:stop], found.square[start:stop] = columns[best], squares[best]
        found.runner_up[start:stop] = np.where(best < len(block), rest, squares[best]).clip(0)

    step = min(sketch.queries_a_block, (1 << 20) // points.shape[1] + 1)
    if work:
        work.spans(search, count, step)
    else:
        for start in range(0, count, step):
            search(start, min(start + step, count))
    return found


def _exact(
    points: np.ndarray, targets: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    return pair_distances(Squares(), points, rows, targets, columns)


def nearest_at_any_scale(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each point's nearest target, for coordinates whose squares may not fit a float."""
    if exponent := exponent_for_differences(np.concatenate([targets, points])):
        points, targets = np.ldexp(points, -exponent), np.ldexp(targets, -exponent)
    return nearest_targets(points, targets).target
