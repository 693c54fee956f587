"""Choosing some of the rows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hcluster_cli.geometry.compiled import Kernel, worth_compiling
from hcluster_cli.geometry.formulas import Formula, Squares, sweep
from hcluster_cli.geometry.hashing import row_hashes
from hcluster_cli.geometry.kdtree import build
from hcluster_cli.geometry.precision import conditioned
from hcluster_cli.geometry.space import TERMS_PER_STEP
from hcluster_cli.geometry.vectors import largest, lesser, update
from hcluster_cli.geometry.work import Work

_CELL = 512
_PICKS_A_TASK = 256


class _Cells(NamedTuple):
    """Runs of points, each in a ball. A pick changes only the runs that it comes near."""

    size: int
    centres: np.ndarray
    radius: np.ndarray
    top: np.ndarray
    """The greatest squared distance from one of its points to the picks."""


def farthest_sample(points: np.ndarray, size: int, seed: int, work: Work) -> np.ndarray:
    """After a random row, each time the row farthest from those picked. In ascending order."""
    count = len(points)
    compiled = worth_compiling(size * (20 + points.size / TERMS_PER_STEP))
    points, order = conditioned(points).points.copy(), np.arange(count)
    if compiled:
        order = build(points, _CELL // 4, work)[1]
    columns = points.T.copy()
    cells = _cells(columns, _CELL if compiled else count)
    picks = np.empty(size, np.int64)
    picks[0] = row_hashes(seed, order).argmin()
    apart, values = np.full(count, np.inf), np.empty((2, max(cells.size, len(cells.top))))
    for start in range(1, size, _PICKS_A_TASK):
        batch = picks[start - 1 : start + _PICKS_A_TASK]
        work.call(_pick.when(compiled), Squares(), columns, cells, apart, values, batch)
        work.progress("Sampling", start, size)
    return np.sort(order[picks])


def _cells(columns: np.ndarray, size: int) -> _Cells:
    starts = np.arange(0, columns.shape[1], size)
    low, high = (end.reduceat(columns, starts, axis=1) for end in (np.minimum, np.maximum))
    lengths = np.diff(starts, append=columns.shape[1])
    centres = low + (high - low) / 2
    squares = sum(
        np.square(column - np.repeat(centre, lengths))
        for column, centre in zip(columns, centres, strict=True)
    )
    radius = np.sqrt(np.maximum.reduceat(squares, starts))
    return _Cells(size, centres, radius, np.full(len(starts), np.inf))


@Kernel
def _pick(
    formula: Formula,
    columns: np.ndarray,
    cells: _Cells,
    apart: np.ndarray,
    values: np.ndarray,
    picks: np.ndarray,
) -> None:
    """Fill `picks`, whose first is given."""
    to_centres = values[0, : len(cells.top)]
    for i in range(1, len(picks)):
        last = picks[i - 1]
        apart[last] = -1.0  # Not again, even when only its twins are left.
        sweep(formula, columns[:, last], cells.centres, 0, to_centres)
        for cell in range(len(cells.top)):
            outside = max(np.sqrt(to_centres[cell]) * (1 - 1e-9) - cells.radius[cell], 0.0)
            if outside * outside <= cells.top[cell]:
                own = apart[cell * cells.size : (cell + 1) * cells.size]
                sweep(formula, columns[:, last], columns, cell * cells.size, values[1, : len(own)])
                update(lesser, own, values[1, : len(own)], 0.0)
                cells.top[cell] = own[largest(own)]
        first = largest(cells.top) * cells.size
        picks[i] = first + largest(apart[first : first + cells.size])
