"""Farthest-first traversal (Gonzalez 1985): each next pick is the point farthest from all so far.

It picks CURE's representatives and its well-spread samples. Every point keeps its squared distance
to the nearest pick. Among many points, runs of near ones form cells, and a pick that is far from a
cell's bounding ball cannot lower any distance in that cell.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.distances import TERMS_PER_STEP, sweep
from hcluster_cli.metrics.formulas import Formula, SquaredEuclidean
from hcluster_cli.metrics.precision import conditioned
from hcluster_cli.runtime.hashing import row_hashes
from hcluster_cli.runtime.jit import Kernel, inlined, jitable, worth_compiling
from hcluster_cli.runtime.vectors import argmax, keep_least, square_between, update
from hcluster_cli.runtime.work import Work

from . import kdtree

# Smaller cells are skipped more often, but each pick has to test them all.
_CELL_SIZE = 512
# The kernel returns after so many picks, for the progress bar.
_PICKS_PER_REPORT = 256
# The plain loop steps that one pick takes, besides its sweep.
_STEPS_PER_PICK = 20


class Traversal(NamedTuple):
    """The state of a traversal."""

    formula: Formula
    columns: np.ndarray
    to_picks: np.ndarray
    """Each point's squared distance to the nearest pick. The caller starts it at infinity."""
    to_last_pick: np.ndarray


class _Cells(NamedTuple):
    centres: np.ndarray
    radii: np.ndarray
    to_centres: np.ndarray
    distance: np.ndarray
    farthest: np.ndarray
    """For each cell, the greatest of `to_picks`, and the point that has it."""


def traversal_of(columns: np.ndarray) -> Traversal:
    """Prepare to traverse the points in these columns."""
    return Traversal(SquaredEuclidean(), columns, *np.full((2, columns.shape[1]), np.inf))


@jitable
def traverse(state: Traversal, count: int, picks: np.ndarray) -> None:
    """Fill `picks`, whose first entry is given, from the first `count` points."""
    for i in range(1, len(picks)):
        picks[i] = _farthest_after(state, picks[i - 1], 0, count)


@jitable
def traverse_lazily(
    points: np.ndarray, rows: np.ndarray, picks: np.ndarray, to_picks: np.ndarray, seen: np.ndarray
) -> None:
    """Fill `picks`, whose first entry is given, from these rows of a wide table, in a kernel.

    A row is measured against later picks only while it could still be the farthest (Minoux 1978).
    The last two arguments are scratch space.
    """
    for i in range(len(rows)):
        to_picks[i], seen[i] = -1.0 if rows[i] == picks[0] else np.inf, 0
    for made in range(1, len(picks)):
        farthest, greatest = 0, -1.0
        for i in range(len(rows)):
            while to_picks[i] > greatest and seen[i] < made:
                square = square_between(points[rows[i]], points[picks[seen[i]]])
                to_picks[i], seen[i] = min(to_picks[i], square), seen[i] + 1
            if to_picks[i] > greatest:
                farthest, greatest = i, to_picks[i]
        picks[made], to_picks[farthest] = rows[farthest], -1.0


@inlined
def _farthest_after(state: Traversal, pick: int, start: int, stop: int) -> int:
    """Lower the distances of a run of points for a new pick, and return the run's farthest."""
    state.to_picks[pick] = -1.0  # Never again, even when only its duplicates are left.
    to_picks, to_pick = state.to_picks[start:stop], state.to_last_pick[: stop - start]
    sweep(state.formula, state.columns[:, pick], state.columns, start, to_pick)
    update(keep_least, to_picks, to_pick, 0.0)
    return start + argmax(to_picks)


@Kernel
def _traverse_cells(state: Traversal, cells: _Cells, picks: np.ndarray) -> None:
    """Do as `traverse` does, but pass over the cells that a pick is too far from."""
    for i in range(1, len(picks)):
        sweep(state.formula, state.columns[:, picks[i - 1]], cells.centres, 0, cells.to_centres)
        for cell in range(len(cells.radii)):
            to_ball = max(np.sqrt(cells.to_centres[cell]) * (1 - 1e-9) - cells.radii[cell], 0.0)
            if to_ball * to_ball <= cells.distance[cell]:
                stop = min((cell + 1) * _CELL_SIZE, len(state.to_picks))
                cells.farthest[cell] = _farthest_after(state, picks[i - 1], cell * _CELL_SIZE, stop)
                cells.distance[cell] = state.to_picks[cells.farthest[cell]]
        picks[i] = cells.farthest[argmax(cells.distance)]


def _cells_of(columns: np.ndarray) -> _Cells:
    count = columns.shape[1]
    starts, cell = np.arange(0, count, _CELL_SIZE), np.arange(count) // _CELL_SIZE
    low, high = (end.reduceat(columns, starts, axis=1) for end in (np.minimum, np.maximum))
    centres = low + (high - low) / 2
    squares = sum(np.square(columns[axis] - centres[axis, cell]) for axis in range(len(columns)))
    radii = np.sqrt(np.maximum.reduceat(squares, starts))
    return _Cells(centres, radii, np.empty(len(radii)), np.full(len(radii), np.inf), starts)


def farthest_sample(points: np.ndarray, size: int, seed: int, work: Work) -> np.ndarray:
    """Return the first `size` rows of a traversal from a random row, in ascending order."""
    compiled = worth_compiling(size * (_STEPS_PER_PICK + points.size / TERMS_PER_STEP))
    points, order = conditioned(points).points.copy(), np.arange(len(points))
    if compiled:
        _, order = kdtree.build(points, _CELL_SIZE // 4, work)
    state = traversal_of(points.T.copy())
    extend = partial(traverse, state, len(points))
    if compiled:
        extend = partial(_traverse_cells.compiled, state, _cells_of(state.columns))
    picks = np.empty(size, np.int64)
    picks[0] = row_hashes(seed, order).argmin()
    for start in range(1, size, _PICKS_PER_REPORT):
        extend(picks[start - 1 : start + _PICKS_PER_REPORT])
        work.progress("Sampling", start, size)
    return np.sort(order[picks])
