"""BIRCH's micro-clusters (Zhang, Ramakrishnan and Livny 1996), in bounded memory.

A micro-cluster is a count, a mean and a spread, which cannot cancel as the paper's sums of squares
do (BETULA: Lang and Schubert 2020). Instead of growing a tree under a threshold, this divides the
rows from the top, always where they are most spread, until the budget is used. So there is no
threshold to choose, and the result does not depend on the units. A wide table is divided along its
leading principal axes, since no one of its columns holds much of the spread.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.distances import cached_rows
from hcluster_cli.metrics.precision import conditioned, exponent_for_differences
from hcluster_cli.runtime.blas import matmul
from hcluster_cli.runtime.hashing import row_hashes
from hcluster_cli.runtime.sorting import sums_by_label
from hcluster_cli.runtime.work import Work

# Batches are folded together once so many times the budget are waiting. A longer wait takes more
# memory, and fewer folds.
_BACKLOG = 4
# A round divides the cells whose squared error is at least this share of the greatest. A lower
# share takes fewer rounds, and strays further from always dividing the worst cell.
_WORTH_DIVIDING = 1 / 6
# A table of over twice so many columns is divided along so many axes. More would divide it a little
# better, and take longer in proportion.
_AXES, _POWER_STEPS = 24, 2


class MicroClusters(NamedTuple):
    """A row for each micro-cluster."""

    size: np.ndarray
    mean: np.ndarray
    spread: np.ndarray
    """The root of the mean squared distance from the mean."""


def summarise(points: np.ndarray, most: int, weights: np.ndarray | None = None) -> MicroClusters:
    """Fold one batch of points into at most `most` micro-clusters."""
    sizes = np.ones(len(points)) if weights is None else weights
    return _folded(MicroClusters(sizes, points, np.zeros(len(points))), most, Work())


def combine(batches: Iterable[MicroClusters], most: int, work: Work) -> MicroClusters:
    """Fold the micro-clusters of all batches into at most `most`. Their order matters."""
    waiting: list[MicroClusters] = []
    for batch in batches:
        waiting.append(batch)
        if sum(len(part.size) for part in waiting) > _BACKLOG * most:
            waiting = [_folded(_joined(waiting), most, work)]
    return _folded(_joined(waiting), most, work)


def _joined(parts: list[MicroClusters]) -> MicroClusters:
    joined = MicroClusters(*map(np.concatenate, zip(*parts, strict=True)))
    exponent_for_differences(joined.mean)  # One batch's far value must not fold the others to one.
    return joined


def _folded(parts: MicroClusters, most: int, work: Work) -> MicroClusters:
    if len(parts.size) <= most:
        return parts
    frame = conditioned(parts.mean)
    points, width = frame.points, parts.mean.shape[1]
    is_wide = width > 2 * _AXES
    cell, count = _divide(
        _on_leading_axes(points, parts.size, work) if is_wide else points, parts.size, most
    )

    def of_columns(start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        columns = np.ascontiguousarray(points[:, start:stop])
        _, mean, errors = _cell_moments(columns, parts.size, cell, count)
        return mean, errors.sum(axis=1)

    means, errors = zip(*work.spans(of_columns, width, 2 * _AXES), strict=True)
    size = np.bincount(cell, parts.size)
    within = np.bincount(cell, parts.size * np.square(np.ldexp(parts.spread, -frame.exponent)))
    spread = np.ldexp(np.sqrt((sum(errors) + within) / size), frame.exponent)
    return MicroClusters(size, frame.restored(np.hstack(means)), spread)


def _on_leading_axes(points: np.ndarray, weights: np.ndarray, work: Work) -> np.ndarray:
    """Return the leading principal components, by subspace iteration (Halko et al. 2011)."""
    (count, width), shares = points.shape, weights / weights.sum()
    mean, step = matmul(shares, points), 4 * cached_rows(width)
    axes = row_hashes(0, np.arange(width * _AXES)).reshape(width, _AXES) / 2.0**64 - 0.5

    def times_covariance(start: int, stop: int) -> np.ndarray:
        centred = points[start:stop] - mean
        return matmul(centred.T, matmul(centred, axes) * shares[start:stop, None])

    def projected(start: int, stop: int) -> np.ndarray:
        return matmul(points[start:stop] - mean, axes)

    for _ in range(_POWER_STEPS):
        product = np.sum(work.spans(times_covariance, count, step), axis=0)
        axes = np.linalg.svd(product, full_matrices=False)[0]
    return np.concatenate(work.spans(projected, count, step))


def _cell_moments(
    points: np.ndarray, weights: np.ndarray, cell: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each cell's size, its mean, and its squared error on each axis."""
    size = np.bincount(cell, weights, count)
    # Measured from one of its own points, a cell of equal points has an error of exactly 0.
    anchor = np.zeros(count, np.int64)
    anchor[cell] = np.arange(len(cell))
    origin = points.take(anchor, axis=0)
    offsets = points - origin.take(cell, axis=0)
    weighted = offsets * weights[:, None]
    sums = sums_by_label(weighted, cell, count)
    shift = sums / np.where(size > 0, size, 1)[:, None]
    weighted *= offsets
    return size, origin + shift, (sums_by_label(weighted, cell, count) - sums * shift).clip(0)


def _divide(points: np.ndarray, weights: np.ndarray, most: int) -> tuple[np.ndarray, int]:
    """Return each point's cell, and the number of cells.

    A cell is divided at its mean, on the axis of greatest error. Its upper side gets a new number.
    """
    cell, count = np.zeros(len(points), np.int64), 1
    error, axis, split = np.zeros(most), np.zeros(most, np.int64), np.zeros(most)
    # The cells that the last round changed, their points, and each point's place in `changed`.
    changed, rows, local = np.zeros(1, np.int64), np.arange(len(points)), cell.copy()
    while count < most:
        _, mean, errors = _cell_moments(points.take(rows, 0), weights[rows], local, len(changed))
        error[changed], axis[changed] = errors.sum(axis=1), errors.argmax(axis=1)
        split[changed] = mean[np.arange(len(changed)), axis[changed]]
        if not (greatest := error.max()):
            break
        chosen = np.flatnonzero(error >= greatest * _WORTH_DIVIDING)
        chosen = chosen[np.argsort(-error[chosen], kind="stable")[: most - count]]
        place = np.full(count, -1)
        place[chosen] = np.arange(len(chosen))
        rows = np.flatnonzero(place.take(cell) >= 0)
        old = cell[rows]
        is_upper = points.reshape(-1).take(rows * points.shape[1] + axis[old]) > split[old]
        local = place[old] + is_upper * len(chosen)
        changed = np.append(chosen, count + np.arange(len(chosen)))
        cell[rows], count = changed[local], count + len(chosen)
    # Rounding can leave one side empty, so the cells in use are numbered anew.
    number = np.cumsum(np.bincount(cell, minlength=count) > 0) - 1
    return number[cell], int(number[-1]) + 1
