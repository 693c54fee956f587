"""Farthest-first traversal (Gonzalez 1985): each next pick is the point farthest from all so far.

It picks CURE's representatives, its well-spread samples, and the seeds of `separation.py`. Every
point keeps its squared distance to the nearest pick. Among many points, runs of near ones form
cells, and a pick that is far from a cell's bounding ball cannot lower any distance in that cell.
"""

from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.distances import TERMS_PER_STEP, sweep
from hcluster_cli.metrics.formulas import Formula, SquaredEuclidean
from hcluster_cli.metrics.precision import conditioned
from hcluster_cli.runtime.hashing import row_hashes
from hcluster_cli.runtime.jit import Kernel, jitable, worth_compiling
from hcluster_cli.runtime.vectors import argmax, keep_least, update
from hcluster_cli.runtime.work import Work

from . import kdtree

# Smaller cells are skipped more often, but each pick has to test them all.
_CELL_SIZE = 512
# The kernel returns after so many picks, for the progress bar.
_PICKS_A_REPORT = 256
# The plain loop steps that one pick takes, besides its sweep.
_STEPS_A_PICK = 20


class Traversal(NamedTuple):
    """The state of a traversal. One without cells can serve any first few of its columns."""

    formula: Formula
    columns: np.ndarray
    to_picks: np.ndarray
    """Each point's squared distance to the nearest pick. The caller starts it at infinity."""
    scratch: np.ndarray
    cell_size: int
    centres: np.ndarray
    radii: np.ndarray
    cell_distance: np.ndarray
    cell_farthest: np.ndarray
    """For each cell, the greatest of `to_picks`, and the point that has it."""


def traversal_of(columns: np.ndarray, in_cells: bool = False) -> Traversal:
    """Prepare to traverse these points. Cells help only if near points are in near columns."""
    width, count = columns.shape
    size, centres, radii = count, np.zeros((width, 1)), np.zeros(1)
    if in_cells:
        size, starts = _CELL_SIZE, np.arange(0, count, _CELL_SIZE)
        low, high = (end.reduceat(columns, starts, axis=1) for end in (np.minimum, np.maximum))
        centres = low + (high - low) / 2
        cell = np.arange(count) // size
        squares = sum(np.square(columns[axis] - centres[axis, cell]) for axis in range(width))
        radii = np.sqrt(np.maximum.reduceat(squares, starts))
    by_point = np.full(count, np.inf), np.empty((2, count))
    by_cell = centres, radii, np.full(len(radii), np.inf), np.zeros(len(radii), np.int64)
    return Traversal(SquaredEuclidean(), columns, *by_point, size, *by_cell)


@jitable
def traverse(state: Traversal, count: int, picks: np.ndarray) -> None:
    """Fill `picks`, whose first entry is given, from the first `count` points."""
    cells = len(state.radii)
    to_centres = state.scratch[0, :cells]
    for i in range(1, len(picks)):
        pick = state.columns[:, picks[i - 1]]
        state.to_picks[picks[i - 1]] = -1.0  # Never again, even when only its duplicates are left.
        if cells > 1:
            sweep(state.formula, pick, state.centres, 0, to_centres)
        for cell in range(cells):
            if cells > 1:
                to_ball = max(np.sqrt(to_centres[cell]) * (1 - 1e-9) - state.radii[cell], 0.0)
                if to_ball * to_ball > state.cell_distance[cell]:
                    continue
            start = cell * state.cell_size
            to_picks = state.to_picks[start : min(start + state.cell_size, count)]
            to_pick = state.scratch[1, : len(to_picks)]
            sweep(state.formula, pick, state.columns, start, to_pick)
            update(keep_least, to_picks, to_pick, 0.0)
            farthest = start + argmax(to_picks)
            state.cell_farthest[cell] = farthest
            state.cell_distance[cell] = state.to_picks[farthest]
        picks[i] = state.cell_farthest[argmax(state.cell_distance)]


_traverse = Kernel(traverse)


def farthest_sample(points: np.ndarray, size: int, seed: int, work: Work) -> np.ndarray:
    """Return the first `size` rows of a traversal from a random row, in ascending order."""
    compiled = worth_compiling(size * (_STEPS_A_PICK + points.size / TERMS_PER_STEP))
    points, order = conditioned(points).points.copy(), np.arange(len(points))
    if compiled:
        _, order = kdtree.build(points, _CELL_SIZE // 4, work)
    state = traversal_of(points.T.copy(), in_cells=compiled)
    picks = np.empty(size, np.int64)
    picks[0] = row_hashes(seed, order).argmin()
    for start in range(1, size, _PICKS_A_REPORT):
        _traverse.when(compiled)(state, len(points), picks[start - 1 : start + _PICKS_A_REPORT])
        work.progress("Sampling", start, size)
    return np.sort(order[picks])
