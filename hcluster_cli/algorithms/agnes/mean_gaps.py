"""Average linkage's gaps between all clusters, in one pass over the pairs of points.

Importing this module imports Numba.
"""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.algorithms.agnes.pointwise import MeanOfPairs
from hcluster_cli.algorithms.agnes.triangle import row_of
from hcluster_cli.algorithms.merging.members import groups_of
from hcluster_cli.geometry.compiled import Kernel, inlined
from hcluster_cli.geometry.formulas import Formula, add_term
from hcluster_cli.geometry.lanes import LANES, load, rough_inverse_root, splat, store, times_plus
from hcluster_cli.geometry.vectors import dot
from hcluster_cli.geometry.work import Work

_POINTS_A_STEP = 2 * LANES
_POINTS_A_TILE = 32 * _POINTS_A_STEP


class _Groups(NamedTuple):
    columns: np.ndarray
    """The points, cluster after cluster, and then room for a last step to overshoot."""
    weights: np.ndarray
    edges: np.ndarray
    size: np.ndarray


def mean_gaps(model: MeanOfPairs, size: np.ndarray, work: Work) -> np.ndarray:
    """The triangle of gaps between the model's clusters."""
    rows, edges = groups_of(model.members)
    columns = model.points[np.pad(rows, (0, _POINTS_A_STEP))].T.copy()
    groups = _Groups(columns, model.weights[rows], edges, size)
    gaps = np.zeros(len(size) * (len(size) - 1) // 2)
    fill = partial(_fill_means.compiled, model.formula, groups, gaps)
    stage = "Measuring distances"
    work.spans(lambda low, high: fill(np.empty(_POINTS_A_TILE), low, high), len(size), 8, stage)
    return gaps


@Kernel
def _fill_means(
    formula: Formula, groups: _Groups, gaps: np.ndarray, sums: np.ndarray, low: int, high: int
) -> None:
    _, weights, edges, size = groups
    for group in range(low, high):
        row, other = gaps[row_of(len(size), group, group + 1)], group + 1
        for start in range(edges[group + 1], edges[-1], len(sums)):
            stop = min(start + len(sums), edges[-1])
            for first in range(start, stop, _POINTS_A_STEP):
                _sum_distances(formula, groups, group, first, sums[first - start :])
            first = start
            while first < stop:
                last = min(edges[other + 1], stop)
                part = dot(sums[first - start : last - start], weights[first:last])
                row[other - group - 1] += part / (size[group] * size[other])
                first, other = last, other + (last == edges[other + 1])


@inlined
def _sum_distances(
    formula: Formula, groups: _Groups, group: int, first: int, out: np.ndarray
) -> None:
    """For a step's points from `first` on, their weighted distances to all of the group's."""
    columns, weights, edges, _ = groups
    front_sum = back_sum = splat(0.0)
    for point in range(max(edges[group], 0), edges[group + 1]):
        front = back = splat(0.0)
        for axis in range(len(columns)):
            column = columns[axis]
            front = add_term(formula, front, column[point], load(column, first))
            back = add_term(formula, back, column[point], load(column, first + LANES))
        # Square roots are the bottleneck, so the multipliers take half of them off the divider.
        back = _root_by_products(back) if formula.takes_root() else formula.finish(back, 0.0)
        front_sum = times_plus(formula.finish(front, 0.0), weights[point], front_sum)
        back_sum = times_plus(back, weights[point], back_sum)
    store(out, 0, front_sum)
    store(out, LANES, back_sum)


@inlined
def _root_by_products(square: Any) -> Any:
    """Goldschmidt's iteration, for 0 and normal floats. Like a sum, it errs in the last bits."""
    inverse = rough_inverse_root(square)
    root, half_inverse = square * inverse, inverse * -0.5
    for _ in range(4):  # Each doubles the right bits, from five.
        error = times_plus(root, half_inverse, 0.5)
        root = times_plus(root, error, root)
        half_inverse = times_plus(half_inverse, error, half_inverse)
    return root
