"""The exact diameter of some points: the pair that is farthest apart.

A few steps of "go to the farthest point" give a distant pair. Under a norm, a point near that
pair's middle cannot belong to a more distant one (after Malandain and Boissonnat 2002). The other
points, the candidates, are compared in chunks, and two chunks are skipped if their boxes are near.
In many columns neither rules out much, and matrix products do.
"""

from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.distances import distance, distance_block, sweep
from hcluster_cli.metrics.formulas import Formula
from hcluster_cli.runtime.blas import matmul
from hcluster_cli.runtime.jit import inlined, jitable, loop_form_of
from hcluster_cli.runtime.lanes import LANES
from hcluster_cli.runtime.vectors import argmax
from hcluster_cli.runtime.work import Work

from .bounds import ProductBounds

MOST_COLUMNS_BOXED = 12
"""With more columns, boxes rule out too little to pay for their test."""
# Among this few points, comparing all pairs is quicker than ruling some out.
_FEW_POINTS = 12
# Further steps to the farthest point seldom lengthen the pair.
_STEPS = 3
# Longer chunks sweep faster, and have looser boxes.
_LONGEST_CHUNK = 512
# In NumPy, larger blocks cost fewer calls, and measure more pairs twice.
_ROWS_PER_BLOCK = 128
# A tile this large is a good matrix product, and still fits the cache.
_TILE_ROWS, _TILE_COLUMNS = 256, 1024

Pair = tuple[float, int, int]
"""A distance, and the positions of its two points."""


class Scratch(NamedTuple):
    """Space for one search at a time, among at most as many points as it was made for."""

    columns: np.ndarray
    """The candidates' coordinates."""
    positions: np.ndarray
    """The candidates' positions among all the points."""
    is_hopeful: np.ndarray
    """Whether a candidate could be the first point of the farthest pair."""
    distances: np.ndarray
    boxes: np.ndarray
    """The low and the high corner of each chunk of candidates."""


def scratch_for(count: int, width: int) -> Scratch:
    """Allocate the space for a search among up to `count` points."""
    chunks = max(count // _LONGEST_CHUNK, int(count**0.5)) + LANES
    boxes = np.empty((2 * chunks, 2, width))
    by_candidate = np.empty(count, np.int64), np.ones(count, bool), np.empty(count)
    return Scratch(np.empty((width, count)), *by_candidate, boxes)


def farthest_pair(
    formula: Formula, columns: np.ndarray, start: int, stop: int, scratch: Scratch, enough: float
) -> Pair:
    """Return the farthest pair of `columns[:, start:stop]`, or any that is beyond `enough`."""
    best = (0.0, start, start)
    for first in range(start, stop, _ROWS_PER_BLOCK):
        later = columns[:, first:stop]
        block = distance_block(formula, later[:, :_ROWS_PER_BLOCK].T, later)
        row, column = divmod(int(block.argmax()), block.shape[1])
        if block[row, column] > best[0]:
            best = (block[row, column], first + row, first + column)
    return best


@loop_form_of(farthest_pair)
def _farthest_pair(
    formula: Formula, columns: np.ndarray, start: int, stop: int, scratch: Scratch, enough: float
) -> Pair:
    best, count = find_candidates(formula, columns, start, stop, scratch, enough)
    return compare_candidates(formula, scratch, count, best, 0, 1)


@jitable
def find_candidates(
    formula: Formula, columns: np.ndarray, start: int, stop: int, scratch: Scratch, enough: float
) -> tuple[Pair, int]:
    """Return a distant pair and the number of points that could beat it, which go to `scratch`."""
    if stop - start <= _FEW_POINTS:
        return _compare_all(formula, columns, start, stop), 0
    distances = scratch.distances[: stop - start]
    best = (0.0, start, start)
    for _ in range(_STEPS):
        sweep(formula, columns[:, best[2]], columns, start, distances)
        farthest = argmax(distances)
        if distances[farthest] <= best[0]:
            break
        best = (distances[farthest], best[2], start + farthest)
        if best[0] > enough:
            return best, 0
    threshold = -np.inf
    if formula.is_norm():
        # Two points are no farther apart than the sum of their distances from the pair's middle.
        middle = scratch.columns[:, 0]
        for axis in range(len(columns)):
            middle[axis] = (columns[axis, best[1]] + columns[axis, best[2]]) / 2
        sweep(formula, middle, columns, start, distances)
        radius = formula.to_norm(distances[argmax(distances)])
        threshold = formula.from_norm(max(formula.to_norm(best[0]) * (1 - 1e-12) - radius, 0.0))
    count = 0
    for i in range(len(distances)):
        scratch.positions[count] = start + i
        count += distances[i] >= threshold
    for axis in range(len(columns)):
        for i in range(count):
            scratch.columns[axis, i] = columns[axis, scratch.positions[i]]
    if len(columns) <= MOST_COLUMNS_BOXED:
        _fit_boxes(scratch, count)
    return best, count


def rule_out_by_products(scratch: Scratch, count: int, work: Work) -> None:
    """Leave hopeful only the candidates whose Euclidean distance to a later one may be greatest."""
    bounds = ProductBounds(scratch.columns[:, :count].T, np.float32, None)

    def greatest(start: int, stop: int) -> np.ndarray:
        queries, firsts = bounds.queries(slice(start, stop)), range(start, count, _TILE_COLUMNS)
        tiles = (matmul(bounds.rows[at : at + _TILE_COLUMNS], queries.T) for at in firsts)
        return np.max([tile.max(axis=0) for tile in tiles], axis=0)

    farthest = np.concatenate(work.spans(greatest, count, _TILE_ROWS))
    scratch.is_hopeful[:count] = farthest >= farthest.max() - bounds.greatest_shortfall


@jitable
def compare_candidates(
    formula: Formula, scratch: Scratch, count: int, best: Pair, part: int, parts: int
) -> Pair:
    """Improve on `best` with one of `parts` shares of the candidates' pairs.

    Of the scratch space, only `distances` is written, so threads can share the rest.
    """
    columns, boxes, size = scratch.columns, scratch.boxes, _chunk_size(count)
    chunks = (count + size - 1) // size
    prunes = formula.is_norm() and len(columns) <= MOST_COLUMNS_BOXED
    for one in range(part, chunks, parts):
        for other in range(one, chunks):
            box = boxes[other]
            if prunes and _upper_bound(formula, boxes[one, 0], boxes[one, 1], box) <= best[0]:
                continue
            distances = scratch.distances[: min(size, count - other * size)]
            for i in range(one * size, min((one + 1) * size, count)):
                point = columns[:, i]
                if not scratch.is_hopeful[i]:
                    continue
                if prunes and _upper_bound(formula, point, point, box) <= best[0]:
                    continue
                sweep(formula, point, columns, other * size, distances)
                farthest = argmax(distances)
                if distances[farthest] > best[0]:
                    partner = scratch.positions[other * size + farthest]
                    best = (distances[farthest], scratch.positions[i], partner)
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
    """Return about the root of `count`, in whole vectors, which balances box tests and sweeps."""
    return min((int(np.sqrt(count)) // LANES + 1) * LANES, _LONGEST_CHUNK)


@inlined
def _fit_boxes(scratch: Scratch, count: int) -> None:
    size = _chunk_size(count)
    for axis in range(len(scratch.columns)):
        for first in range(0, count, size):
            low = high = scratch.columns[axis, first]
            for i in range(first, min(first + size, count)):
                low, high = min(low, scratch.columns[axis, i]), max(high, scratch.columns[axis, i])
            scratch.boxes[first // size, 0, axis], scratch.boxes[first // size, 1, axis] = low, high


@inlined
def _upper_bound(formula: Formula, low: np.ndarray, high: np.ndarray, box: np.ndarray) -> float:
    """Return the greatest distance between a point of the box `low`..`high` and one of `box`."""
    sums = 0.0, 0.0
    for axis in range(len(low)):
        apart = max(high[axis] - box[0, axis], box[1, axis] - low[axis])
        sums = formula.accumulate(sums, apart, 0.0)
    return formula.finish(sums[0], sums[1])
