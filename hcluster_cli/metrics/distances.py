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
from hcluster_cli.runtime.vectors import overwrite, update
from hcluster_cli.runtime.work import Work

from .condensed import row_slice
from .formulas import Formula, Precomputed

TERMS_PER_STEP = 400
"""NumPy computes about this many terms of a distance in the time of one plain loop step."""
# The terms in a NumPy temporary, or coordinates in a compiled tile. More would leave the cache.
_CACHED_TERMS = 1 << 16
# Rows of a matrix in one task: enough to reuse a tile, and few enough to share the work evenly.
_ROWS_PER_TASK = 128
_ROWS_AT_ONCE = 4
# With so many, the coordinates of a vector of points lie too far apart to stay in the cache.
_FEWEST_COLUMNS_IN_PANELS = 64


@inlined
def add_term(formula: Formula, total: Any, a: Any, b: Any) -> Any:
    """Take one more coordinate of two points into the total of their distance."""
    return formula.add(total, formula.term(a, b))


@inlined
def distance(formula: Formula, one: np.ndarray, other: np.ndarray) -> float:
    """Return the distance between two points, in a kernel."""
    sums = 0.0, 0.0
    for axis in range(len(one)):
        sums = formula.accumulate(sums, one[axis], other[axis])
    return formula.finish(sums[0], sums[1])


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
        sums = splat(0.0), splat(0.0)
        for axis in range(len(point)):
            sums = formula.accumulate(sums, point[axis], load(columns[axis], start + first))
        store(out, first, formula.finish(sums[0], sums[1]))


def _sweep_for(formula: Any, point: Any, columns: Any, start: Any, out: Any) -> Callable[..., None]:
    """Pick the compiled sweep by the formula's Numba type. Lanes cannot index a matrix."""
    return _sweep_singly if formula.instance_class is Precomputed else _sweep_in_lanes


overload_by_type(sweep, _sweep_for)


def cached_rows(width: int) -> int:
    """Return the number of a table's rows for which NumPy's temporaries stay in the cache."""
    return max(_CACHED_TERMS // width, 2)


def cached_slices(rows: int, width: int) -> list[slice]:
    """Divide a table into runs of `cached_rows`."""
    step = cached_rows(width)
    return [slice(start, start + step) for start in range(0, rows, step)]


@inlined
def _tile_size(width: int) -> int:
    """Return how many points to sweep at a time, so that they stay in the cache from row to row."""
    return min(max(_CACHED_TERMS // width // LANES * LANES, 64), 1024)


def distance_block(
    formula: Formula, points: np.ndarray, columns: np.ndarray, compiled: bool = False
) -> np.ndarray:
    """Return the distances from each of `points` to each of `columns`, with a row for a point."""
    out = np.empty((len(points), columns.shape[1]))
    if compiled:
        is_wide = len(columns) >= _FEWEST_COLUMNS_IN_PANELS and len(points) >= 2 * _ROWS_AT_ONCE
        if is_wide:
            scratch = np.zeros((len(columns), LANES)), np.empty((_ROWS_AT_ONCE, LANES))
            _fill_by_panels.compiled(formula, points, columns, out, *scratch)
        else:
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


@Kernel
def _fill_by_panels(
    formula: Formula,
    points: np.ndarray,
    columns: np.ndarray,
    out: np.ndarray,
    panel: np.ndarray,
    tile: np.ndarray,
) -> None:
    """Do the same by way of a `panel`, into which each vector's worth of `columns` is copied."""
    for first in range(0, out.shape[1], LANES):
        lanes = min(LANES, out.shape[1] - first)
        for axis in range(len(columns)):
            for lane in range(lanes):
                panel[axis, lane] = columns[axis, first + lane]
        for top in range(0, len(points), _ROWS_AT_ONCE):
            _sweep_four(formula, points, top, panel, tile, 0)
            for row in range(min(_ROWS_AT_ONCE, len(points) - top)):
                for lane in range(lanes):
                    out[top + row, first + lane] = tile[row, lane]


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
    count, width = points.shape
    matrix = np.empty(count * (count - 1) // 2)
    # Each panel is the transpose of a vector's worth of points. The last repeats the last point.
    padded = np.minimum(np.arange(count + -count % LANES), count - 1).reshape(-1, LANES)
    panels = np.empty((len(padded), width, LANES))
    for part in cached_slices(len(panels), width * LANES):
        panels[part] = points[padded[part]].transpose(0, 2, 1)
    kernel = partial(_fill_condensed.compiled, formula, points, panels, matrix)

    def fill(low: int, high: int) -> None:
        kernel(np.empty((_ROWS_AT_ONCE, _tile_size(width))), low, high)

    list(work.triangle(fill, count, _ROWS_PER_TASK, "Measuring distances"))
    return matrix


@Kernel
def _fill_condensed(
    formula: Formula,
    points: np.ndarray,
    panels: np.ndarray,
    out: np.ndarray,
    tile: np.ndarray,
    low: int,
    high: int,
) -> None:
    """Fill the matrix's rows from `low` up to `high`, by way of one `tile` after another."""
    count, size = len(points), tile.shape[1]
    for first in range(low - low % LANES, count, size):
        stop = min(first + size, count)
        for top in range(low, min(high, stop - 1), _ROWS_AT_ONCE):
            for column in range(first, stop, LANES):
                _sweep_four(formula, points, top, panels[column // LANES], tile, column - first)
            for row in range(top, min(top + _ROWS_AT_ONCE, high)):
                start = max(first, row + 1)
                own = out[row_slice(row, start, count)][: max(stop - start, 0)]
                update(overwrite, own, tile[row - top, start - first :], 0.0)


@inlined
def _sweep_four(
    formula: Formula, points: np.ndarray, top: int, panel: np.ndarray, out: np.ndarray, column: int
) -> None:
    """Measure from four points to a panel. They share each load, and their sums overlap in time."""
    last = len(points) - 1
    a, b = points[top], points[min(top + 1, last)]
    c, d = points[min(top + 2, last)], points[min(top + 3, last)]
    to_a = to_b = to_c = to_d = (splat(0.0), splat(0.0))
    for axis in range(len(panel)):
        others = load(panel[axis], 0)
        to_a = formula.accumulate(to_a, a[axis], others)
        to_b = formula.accumulate(to_b, b[axis], others)
        to_c = formula.accumulate(to_c, c[axis], others)
        to_d = formula.accumulate(to_d, d[axis], others)
    for row, (total, denominator) in enumerate((to_a, to_b, to_c, to_d)):
        store(out[row], column, formula.finish(total, denominator))
