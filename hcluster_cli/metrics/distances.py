"""A formula applied to many pairs of points.

The inner loop of most jobs is the `sweep`, which measures from one point to a run of others. Those
are held as `columns`, the transpose of `points`, so that one SIMD load takes a coordinate of many.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from hcluster_cli.runtime.jit import Kernel, inlined, overload_by_type
from hcluster_cli.runtime.lanes import LANES, load, splat, store
from hcluster_cli.runtime.work import Work

from .condensed import row_slice
from .formulas import Formula, Precomputed

TERMS_PER_STEP = 400
"""NumPy computes about this many terms of a distance in the time of one plain loop step."""
# The terms in a NumPy temporary, or coordinates in a compiled tile. More would leave the cache.
_CACHED_TERMS = 1 << 16
# Rows of a matrix in one task: enough to reuse a tile, and few enough to share the work evenly.
_ROWS_PER_TASK = 128


@inlined
def add_term(formula: Formula, total: Any, a: Any, b: Any) -> Any:
    """Take one more coordinate of two points into the total of their distance."""
    return formula.add(total, formula.term(a, b))


@inlined
def distance(formula: Formula, one: np.ndarray, other: np.ndarray) -> float:
    """Return the distance between two points, in a kernel."""
    total = denominator = 0.0
    for axis in range(len(one)):
        total = add_term(formula, total, one[axis], other[axis])
        denominator += formula.denominator_term(one[axis], other[axis])
    return formula.finish(total, denominator)


def sweep(
    formula: Formula, point: np.ndarray, columns: np.ndarray, start: int, out: np.ndarray
) -> None:
    """Fill `out` with the distances from `point` to `columns[:, start]` and those after it.

    In NumPy, a `point` of shape (d, m) and `columns` of shape (d, 1, n) give m rows at once.
    """
    a, b = point[..., None], columns[..., start : start + out.shape[-1]]
    total = formula.add_up(formula.term(a, b))
    denominator = np.add.reduce(formula.denominator_term(a, b)) if formula.has_denominator() else 0
    out[...] = formula.finish(total, denominator)


@inlined
def _sweep_singly(
    formula: Formula, point: np.ndarray, columns: np.ndarray, start: int, out: np.ndarray
) -> None:
    for j in range(len(out)):
        out[j] = distance(formula, point, columns[:, start + j])


def _sweep_in_lanes(
    formula: Formula, point: np.ndarray, columns: np.ndarray, start: int, out: np.ndarray
) -> None:
    """Measure to one point in each lane. The last step overlaps the one before."""
    if len(out) < LANES:
        _sweep_singly(formula, point, columns, start, out)
        return
    for step in range(0, len(out), LANES):
        first = min(step, len(out) - LANES)
        total = denominator = splat(0.0)
        for axis in range(len(point)):
            others = load(columns[axis], start + first)
            total = add_term(formula, total, point[axis], others)
            denominator = denominator + formula.denominator_term(point[axis], others)
        store(out, first, formula.finish(total, denominator))


def _sweep_for(formula: Any, point: Any, columns: Any, start: Any, out: Any) -> Callable[..., None]:
    """Pick the compiled sweep by the formula's Numba type. Lanes cannot index a matrix."""
    return _sweep_singly if formula.instance_class is Precomputed else _sweep_in_lanes


overload_by_type(sweep, _sweep_for)


def cached_slices(rows: int, width: int) -> list[slice]:
    """Divide a table into runs of rows for which NumPy's temporaries stay in the cache."""
    step = max(_CACHED_TERMS // width, 2)
    return [slice(start, start + step) for start in range(0, rows, step)]


@inlined
def _tile_size(width: int) -> int:
    """Return how many points to sweep at a time, so that they stay in the cache from row to row."""
    return min(max(_CACHED_TERMS // width, 64), 1024)


def distance_block(
    formula: Formula, points: np.ndarray, columns: np.ndarray, compiled: bool = False
) -> np.ndarray:
    """Return the distances from each of `points` to each of `columns`, with a row for a point."""
    out = np.empty((len(points), columns.shape[1]))
    if compiled:
        _fill_block.compiled(formula, points, columns, out)
        return out
    step = max(_CACHED_TERMS // max(columns.size, 1), 1)
    for row in range(0, len(points), step):
        batch = np.ascontiguousarray(points[row : row + step].T)
        sweep(formula, batch, columns[:, None, :], 0, out[row : row + step])
    return out


@Kernel
def _fill_block(formula: Formula, points: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    tile = _tile_size(len(columns))
    for first in range(0, out.shape[1], tile):
        for row in range(len(points)):
            sweep(formula, points[row], columns, first, out[row, first : first + tile])


def pair_distances(
    formula: Formula, points: np.ndarray, rows: np.ndarray, targets: np.ndarray, others: np.ndarray
) -> np.ndarray:
    """Return the distance from each of `points[rows]` to its partner in `targets[others]`."""
    out = np.empty((len(rows), 1))
    for part in cached_slices(len(rows), points.shape[1]):
        first = np.ascontiguousarray(points.take(rows[part], axis=0).T)
        second = np.ascontiguousarray(targets.take(others[part], axis=0).T)
        sweep(formula, first, second[..., None], 0, out[part])
    return out[:, 0]


def square_matrix(formula: Formula, points: np.ndarray, work: Work) -> np.ndarray:
    """Return the distances between all pairs as a full matrix, by NumPy."""
    columns = points.T.copy()
    matrix = np.empty((len(points), len(points)))

    def fill(start: int, stop: int) -> None:
        block = distance_block(formula, points[start:stop], columns[:, start:])
        matrix[start:, start:stop] = block.T
        matrix[start:stop, start:] = block

    work.spans(fill, len(points), _ROWS_PER_TASK)
    return matrix


def condensed_matrix(formula: Formula, points: np.ndarray, work: Work) -> np.ndarray:
    """Return the distances between all pairs as a condensed matrix, by compiled code."""
    count = len(points)
    matrix = np.empty(count * (count - 1) // 2)
    fill = partial(_fill_condensed.compiled, formula, points, points.T.copy(), matrix)
    work.spans(fill, count, _ROWS_PER_TASK, "Measuring distances")
    return matrix


@Kernel
def _fill_condensed(
    formula: Formula, points: np.ndarray, columns: np.ndarray, out: np.ndarray, low: int, high: int
) -> None:
    """Fill the matrix's rows from `low` up to `high`, one tile of columns after another."""
    count, tile = len(points), _tile_size(len(columns))
    for first in range(low + 1, count, tile):
        for row in range(low, min(high, first + tile - 1)):
            start = max(first, row + 1)
            in_tile = out[row_slice(row, start, count)][: first + tile - start]
            sweep(formula, points[row], columns, start, in_tile)
