"""Lower bounds from the targets' leading principal axes, for products at a part of their width.

A point becomes its coordinates on those axes, and the length of what is left. No two points are
then farther apart than they were, so the bounds of `bounds.py` still hold.
Real tables have most of their spread on such axes, and the bounds leave few candidates.
"""

from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.distances import pair_distances
from hcluster_cli.metrics.formulas import SquaredEuclidean
from hcluster_cli.runtime.blas import matmul
from hcluster_cli.runtime.work import Work

from .bounds import ProductBounds, least_of_each

# The shares of the axes that are tried. With more, too little is saved to pay for the candidates.
_SHARES = (0.125, 0.25, 0.375, 0.5, 0.625)
# Measuring a candidate takes as long as this many bounds at the full width.
_BOUNDS_PER_CANDIDATE = 200
# The axes are fitted to so many targets, and tried with so many more as queries.
_SAMPLE, _PROBES = 4096, 128
# Unless the trial takes at most this share of the time of full products, those are used.
_MOST_TIME = 0.85


class LeadingAxes(NamedTuple):
    """The targets, and their bounds on some axes."""

    targets: np.ndarray
    mean: np.ndarray
    axes: np.ndarray
    bounds: ProductBounds

    def nearest(self, points: np.ndarray) -> np.ndarray:
        """Return each point's first nearest target, or -1 where full products would be quicker."""
        found, step = np.full(len(points), -1), self.bounds.queries_a_block
        for start in range(0, len(points), step):
            found[start : start + step] = own = self._of_block(points[start : start + step])
            if np.mean(own < 0) > 0.5:  # These points are unlike the targets.
                break
        return found

    def _of_block(self, points: np.ndarray) -> np.ndarray:
        def squares(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
            return pair_distances(SquaredEuclidean(), points, rows, self.targets, columns)

        projected = _projected(points, self.mean, self.axes)
        bounds = self.bounds.from_points(projected)
        nearest = np.sqrt(squares(np.arange(len(points)), bounds.argmin(axis=1)))
        # What is left of a point is the root of a difference of squares, and has half their digits.
        error = 4 * np.sqrt(points.shape[1] * np.finfo(float).eps)
        nearest += error * (nearest + np.linalg.norm(projected, axis=1))
        ceilings = self.bounds.ceiling(nearest * nearest)
        is_candidate = bounds <= ceilings[:, None]
        most = len(self.targets) // _BOUNDS_PER_CANDIDATE
        easy = np.flatnonzero([np.count_nonzero(row) <= most for row in is_candidate])
        rows, columns = np.divmod(np.flatnonzero(is_candidate[easy]), len(self.targets))
        found = np.full(len(points), -1)
        found[easy] = columns[least_of_each(rows, len(easy), squares(easy[rows], columns), columns)]
        return found


def leading_axes(targets: np.ndarray, work: Work) -> LeadingAxes | None:
    """Find how many axes serve best, or return None if full products are about as quick."""
    (count, width), sample = targets.shape, targets[:: len(targets) // _SAMPLE + 1]
    mean = sample.mean(axis=0)
    sample = (sample - mean) / (np.abs(sample - mean).max() or 1)
    axes = np.linalg.eigh(matmul(sample.T, sample))[1][:, ::-1]
    kept = [int(width * share) for share in _SHARES]

    def rotated(start: int, stop: int) -> np.ndarray:
        return _projected(targets[start:stop], mean, np.ascontiguousarray(axes[:, : kept[-1]]))

    widest = np.concatenate(work.spans(rotated, count, _SAMPLE // 2))
    probes = np.arange(1, count, count // _PROBES + 1)
    squares = _rough_squares(targets - mean, probes).min(axis=1, keepdims=True)

    def time_with(axis_count: int) -> float:
        bounds = _rough_squares(_narrowed(widest, axis_count), probes)
        measuring = np.count_nonzero(bounds <= squares, axis=1) * _BOUNDS_PER_CANDIDATE / count
        return axis_count / width + float(np.minimum(measuring, 1).mean())

    time, best = min(zip(work.map(time_with, kept), kept, strict=True))
    if time > _MOST_TIME:
        return None
    bounds = ProductBounds(_narrowed(widest, best), np.float32, None)
    return LeadingAxes(targets, mean, np.ascontiguousarray(axes[:, :best]), bounds)


def _projected(points: np.ndarray, mean: np.ndarray, axes: np.ndarray) -> np.ndarray:
    centred = points - mean
    leading = matmul(centred, axes)
    rest = np.einsum("ij,ij->i", centred, centred) - np.einsum("ij,ij->i", leading, leading)
    return np.column_stack([leading, np.sqrt(rest.clip(0))])


def _narrowed(projected: np.ndarray, axis_count: int) -> np.ndarray:
    """Return projected points on fewer axes."""
    rest = projected[:, axis_count:]
    return np.column_stack([projected[:, :axis_count], np.sqrt(np.einsum("ij,ij->i", rest, rest))])


def _rough_squares(points: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """Return about the squared distance from each probe to each other point."""
    lengths = np.einsum("ij,ij->i", points, points)
    squares = lengths[probes, None] + lengths - 2 * matmul(points[probes], points.T)
    squares[np.arange(len(probes)), probes] = np.inf
    return squares
