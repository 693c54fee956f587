"""BIRCH's summaries: any number of rows folded into a bounded number of micro-clusters.

Instead of growing a tree under a threshold, this divides the rows from the top, always where
they are most spread, until the budget is used. So there is no threshold to choose, and the
result does not depend on the units.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hcluster_cli.geometry.precision import conditioned, exponent_for_differences
from hcluster_cli.geometry.sorting import sums_by_label

# Summaries are folded together once this many times the budget are waiting.
_BACKLOG = 4
# A round divides the cells whose squared error is at least this share of the greatest.
_WORTH_DIVIDING = 1 / 6


class Summaries(NamedTuple):
    size: np.ndarray
    mean: np.ndarray
    spread: np.ndarray
    """The root of the mean squared distance from the mean. Sums of squares would cancel."""


def summarise(points: np.ndarray, most: int) -> Summaries:
    return _folded(Summaries(np.ones(len(points)), points, np.zeros(len(points))), most)


def combine(blocks: Iterable[Summaries], most: int) -> Summaries:
    """The result depends on the blocks and their order, and not on who made them."""
    waiting: list[Summaries] = []
    for block in blocks:
        waiting.append(block)
        if sum(len(part.size) for part in waiting) > _BACKLOG * most:
            waiting = [_folded(_joined(waiting), most)]
    return _folded(_joined(waiting), most)


def _joined(parts: list[Summaries]) -> Summaries:
    joined = Summaries(*map(np.concatenate, zip(*parts, strict=True)))
    exponent_for_differences(joined.mean)  # One block's far value must not fold the others to one.
    return joined


def _folded(parts: Summaries, most: int) -> Summaries:
    if len(parts.size) <= most:
        return parts
    frame = conditioned(parts.mean)
    cell, count = _cells(frame.points, parts.size, most)
    size, mean, errors = _moments(frame.points, parts.size, cell, count)
    within = np.bincount(cell, parts.size * np.square(np.ldexp(parts.spread, -frame.exponent)))
    spread = np.ldexp(np.sqrt((errors.sum(axis=1) + within) / size), frame.exponent)
    return Summaries(size, frame.restored(mean), spread)


def _moments(
    points: np.ndarray, weights: np.ndarray, cell: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's size, its mean, and its squared error on each axis."""
    size = np.bincount(cell, weights, count)
    # Measured from one of its own points, a cell of equal points has an error of exactly 0.
    anchor = np.zeros(count, np.int64)
    anchor[cell] = np.arange(len(cell))
    origin = points.take(anchor, axis=0)
    offsets = points - origin.take(cell, axis=0)
    weighted = offsets * weights[:, None]
    sums = sums_by_label(weighted, cell, count)
    shift = sums / np.maximum(size, 1)[:, None]
    weighted *= offsets
    return size, origin + shift, (sums_by_label(weighted, cell, count) - sums * shift).clip(0)


def _cells(points: np.ndarray, weights: np.ndarray, most: int) -> tuple[np.ndarray, int]:
    """Each point's cell. A cell is divided at its mean, on the axis of greatest error."""
    cell, count = np.zeros(len(points), np.int64), 1
    error, axis, divide = np.zeros(most), np.zeros(most, np.int64), np.zeros(most)
    rows, local, changed = np.arange(len(points)), cell.copy(), np.zeros(1, np.int64)
    while count < most:
        _, mean, errors = _moments(points.take(rows, axis=0), weights[rows], local, len(changed))
        error[changed], axis[changed] = errors.sum(axis=1), errors.argmax(axis=1)
        divide[changed] = mean[np.arange(len(changed)), axis[changed]]
        if not (greatest := error.max()):
            break
        chosen = np.flatnonzero(error >= greatest * _WORTH_DIVIDING)
        chosen = chosen[np.argsort(-error[chosen], kind="stable")[: most - count]]
        place = np.full(count, -1)
        place[chosen] = np.arange(len(chosen))
        rows = np.flatnonzero(place.take(cell) >= 0)
        old = cell[rows]
        is_high = points.reshape(-1).take(rows * points.shape[1] + axis[old]) > divide[old]
        local = place[old] + is_high * len(chosen)
        changed = np.append(chosen, count + np.arange(len(chosen)))
        cell[rows], count = changed[local], count + len(chosen)
    used = np.cumsum(np.bincount(cell, minlength=count) > 0) - 1
    return used[cell], int(used[-1]) + 1
