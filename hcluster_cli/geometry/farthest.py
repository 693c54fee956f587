"""The two most distant of some points, exactly."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hcluster_cli.geometry.compiled import inlined, jitable, loop_form_of
from hcluster_cli.geometry.formulas import Formula, add_term, distance, sweep
from hcluster_cli.geometry.space import distance_block
from hcluster_cli.geometry.vectors import largest

# Among this few points, comparing all pairs is quicker than ruling some out.
_FEW = 12
_LARGEST_CHUNK = 512
WIDEST_BOXED = 12

Pair = tuple[float, int, int]
"""A distance, and the positions of its two points."""


class Scratch(NamedTuple):
    """Room for one search at a time, among at most as many points as it was made for."""

    columns: np.ndarray
    """The points that could belong to the pair."""
    positions: np.ndarray
    values: np.ndarray
    boxes: np.ndarray
    """The low and high corner of each chunk of `columns`."""


def scratch_for(count: int, width: int) -> Scratch:
    chunks = max(count // _LARGEST_CHUNK, int(count**0.5)) + 16
    return Scratch(
        np.empty((width, count)),
        np.empty(count, np.int64),
        np.empty(count),
        np.empty((2 * chunks, 2, width)),
    )


def farthest_pair(
    formula: Formula, columns: np.ndarray, start: int, stop: int, scratch: Scratch, enough: float
) -> Pair:
    """Among `columns[:, start:stop]`. Any pair farther apart than `enough` may be returned."""
    best = (0.0, start, start)
    for first in range(start, stop, 128):
        points = columns[:, first : min(first + 128, stop)].T
        block = distance_block(formula, points, columns[:, :stop], first, compiled=False)
        row, column = divmod(int(block.argmax()), block.shape[1])
        if block[row, column] > best[0]:
            best = (block[row, column], first + row, first + column)
    return best


@loop_form_of(farthest_pair)
def _farthest_pair(
    formula: Formula, columns: np.ndarray, start: int, stop: int, scratch: Scratch, enough: float
) -> Pair:
    best, count = shortlist(formula, columns, start, stop, scratch, enough)
    return search_shortlist(formula, scratch, count, best, 0, 1)


@jitable
def shortlist(
    formula: Formula, columns: np.ndarray, start: int, stop: int, scratch: Scratch, enough: float
) -> tuple[Pair, int]:
    """A distant pair, and how many points could beat it. Those are put in `scratch`."""
    if stop - start <= _FEW:
        return _compare_all(formula, columns, start, stop), 0
    values = scratch.values[: stop - start]
    best = (0.0, start, start)
    for _ in range(3):
        sweep(formula, columns[:, best[2]], columns, start, values)
        far = largest(values)
        if values[far] <= best[0]:
            break
        best = (values[far], best[2], start + far)
        if best[0] > enough:
            return best, 0
    least = -np.inf
    if formula.is_norm():
        # Two points are no farther apart than the sum of their distances from the pair's middle.
        middle = scratch.columns[:, 0]
        for axis in range(len(columns)):
            middle[axis] = (columns[axis, best[1]] + columns[axis, best[2]]) / 2
        sweep(formula, middle, columns, start, values)
        radius = formula.to_length(values[largest(values)])
        least = formula.from_length(max(formula.to_length(best[0]) * (1 - 1e-12) - radius, 0.0))
    count = 0
    for i in range(len(values)):
        scratch.positions[count] = start + i
        count += values[i] >= least
    for axis in range(len(columns)):
        for i in range(count):
            scratch.columns[axis, i] = columns[axis, scratch.positions[i]]
    _box_chunks(scratch, count)
    return best, count


@jitable
def search_shortlist(
    formula: Formula, scratch: Scratch, count: int, best: Pair, part: int, parts: int
) -> Pair:
    """Improve on `best`, with one of `parts` shares of the pairs. Writes only `scratch.values`."""
    if not count:
        return best
    columns, boxes, size = scratch.columns, scratch.boxes, _chunk_size(count)
    chunks = (count + size - 1) // size
    boxed = formula.is_norm() and len(columns) <= WIDEST_BOXED
    for one in range(part, chunks, parts):
        for other in range(one, chunks):
            if boxed and _reach(formula, boxes[one, 0], boxes[one, 1], boxes[other]) <= best[0]:
                continue
            values = scratch.values[: min(size, count - other * size)]
            for i in range(one * size, min((one + 1) * size, count)):
                if boxed and _reach(formula, columns[:, i], columns[:, i], boxes[other]) <= best[0]:
                    continue
                sweep(formula, columns[:, i], columns, other * size, values)
                far = largest(values)
                if values[far] > best[0]:
                    ends = scratch.positions[i], scratch.positions[other * size + far]
                    best = (values[far], ends[0], ends[1])
    return best


@inlined
def _compare_all(formula: Formula, columns: np.ndarray, start: int, stop: int) -> Pair:
    best = (0.0, start, start)
    for i in range(start, stop):
        for j in range(i + 1, stop):
            apart = distance(formula, columns[:, i], columns[:, j])
            if apart > best[0]:
                best = (apart, i, j)
    return best


@inlined
def _chunk_size(count: int) -> int:
    return min((int(np.sqrt(count)) // 16 + 1) * 16, _LARGEST_CHUNK)


@inlined
def _box_chunks(scratch: Scratch, count: int) -> None:
    size = _chunk_size(count)
    for axis in range(len(scratch.columns)):
        for first in range(0, count, size):
            low = high = scratch.columns[axis, first]
            for i in range(first, min(first + size, count)):
                low, high = min(low, scratch.columns[axis, i]), max(high, scratch.columns[axis, i])
            scratch.boxes[first // size, 0, axis], scratch.boxes[first // size, 1, axis] = low, high


@inlined
def _reach(formula: Formula, low: np.ndarray, high: np.ndarray, box: np.ndarray) -> float:
    """The greatest distance between two boxes."""
    total = 0.0
    for axis in range(len(low)):
        apart = max(high[axis] - box[0, axis], box[1, axis] - low[axis])
        total = add_term(formula, total, apart, 0.0)
    return formula.finish(total, 0.0)
