"""Transforms of the points, after which a metric is a simpler one, most often the Euclidean."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError, RowError
from hcluster_cli.runtime.blas import matmul
from hcluster_cli.runtime.sorting import sort_rows

from .distances import cached_slices
from .precision import collapsed_column, far_value_error
from .weights import as_counts, folded


def require_directions(points: np.ndarray, metric: str) -> None:
    """Refuse a row to which the cosine or a correlation gives no direction."""
    # Most rows are cleared by their first two cells.
    level = np.zeros(len(points)) if metric == "cosine" else points[:, 0]
    suspects = np.flatnonzero((points[:, :2] == level[:, None]).all(axis=1))
    for part in cached_slices(len(suspects), points.shape[1]):
        rows = suspects[part]
        if (is_flat := (points[rows] == level[rows, None]).all(axis=1)).any():
            fault = "is all zeros" if metric == "cosine" else "has the same value in every column"
            raise RowError(
                f"{{}} {fault}, so its {metric} distance is undefined. "
                "Remove it, or use another --metric.",
                int(rows[is_flat.argmax()]),
            )


def unit_vectors(points: np.ndarray, metric: str) -> np.ndarray:
    """Return rows of length 1, whose squared distance is twice that of the metric."""
    if metric == "spearman":
        points = ranked_rows(points)
    if metric != "cosine":
        points = _centred_rows(points)
    largest = np.maximum(points.max(axis=1), -points.min(axis=1))
    unit = points / largest[:, None]  # Exact multiples become identical, and nothing overflows.
    for rows in cached_slices(*unit.shape):
        unit[rows] /= np.sqrt(np.sum(np.square(unit[rows]), axis=1, keepdims=True))
    return unit


def _centred_rows(points: np.ndarray) -> np.ndarray:
    """Subtract each row's mean, in a unit in which no sum overflows."""
    low, high = points.min(axis=1, keepdims=True), points.max(axis=1, keepdims=True)
    exponent = np.frexp(np.maximum(high, -low))[1]
    centred = np.ldexp(points, -exponent)
    centred -= np.ldexp(low, -exponent)
    centred -= centred.mean(axis=1, keepdims=True)
    return centred


def ranked_rows(points: np.ndarray) -> np.ndarray:
    """Return each value's rank in its row. Equal values share the mean of their ranks."""
    order = np.argsort(points, axis=1)
    ascending = np.take_along_axis(points, order, axis=1)
    differs = np.ones(points.shape, bool)
    differs[:, 1:] = ascending[:, 1:] != ascending[:, :-1]
    starts = np.flatnonzero(differs)
    lengths = np.diff(starts, append=points.size)
    shared = np.repeat(starts % points.shape[1] + (lengths - 1) / 2, lengths)
    np.put_along_axis(ascending, order, shared.reshape(points.shape), axis=1)
    return ascending


class UnitRanges(NamedTuple):
    """Scales each column so that the rows it was fitted to run from 0 to 1."""

    low: np.ndarray
    span: np.ndarray
    """These are of half the values, so that no range overflows."""

    def __call__(self, points: np.ndarray) -> np.ndarray:
        scaled = (points / 2 - self.low) / self.span
        if (column := collapsed_column(points, scaled, self.low)) is not None:
            raise far_value_error(points[:, column : column + 1])
        return scaled


def fit_ranges(points: np.ndarray) -> UnitRanges:
    """Measure the range of each column."""
    low, high = np.fmin.reduce(points) / 2, np.fmax.reduce(points) / 2
    return UnitRanges(low, np.where(high > low, high - low, 1))


@dataclass(frozen=True, eq=False)
class Whitening:
    """Turns rows to the axes on which those it was fitted to have variance 1 and no covariance."""

    ranges: UnitRanges
    axes: np.ndarray

    def __call__(self, points: np.ndarray) -> np.ndarray:
        # One product for each row, so that a row rounds alike wherever it stands.
        return matmul(self.ranges(points)[:, None, :], self.axes)[:, 0]


def fit_whitening(points: np.ndarray, weights: np.ndarray | None) -> Whitening:
    """Find the axes of the rows' covariance, whatever order they come in."""
    (rows, width), ranges = points.shape, fit_ranges(points)
    if rows == 1:
        return Whitening(ranges, np.zeros((width, width)))
    ranked = sort_rows(points)
    counts = folded(ranked, as_counts(weights, rows))
    centred = ranges(points)[ranked.distinct]
    centred -= matmul(counts / counts.sum(), centred)
    centred *= np.sqrt(counts / (counts.sum() - 1))[:, None]
    _, spreads, axes = np.linalg.svd(centred, full_matrices=False)
    if len(centred) <= width or spreads[-1] <= spreads[0] * 1e-10:
        cause = (
            f"{rows} rows are too few for {width} columns"
            if rows <= width
            else "a column is constant or a combination of others"
        )
        raise DataError(
            f"the covariance is singular, so the mahalanobis distance is undefined: {cause}. "
            "Leave columns out with --exclude, or use another --metric."
        )
    return Whitening(ranges, np.ascontiguousarray(axes.T / spreads))


def on_globe(degrees: np.ndarray) -> np.ndarray:
    """Turn latitudes and longitudes into points of the unit sphere."""
    if degrees.shape[1] != 2:
        raise DataError(
            f"haversine needs two columns, latitude and longitude, and {degrees.shape[1]} are "
            "in use. Name them with --columns."
        )
    for name, values, low, high in zip(
        ("latitude", "longitude"), degrees.T, (-90, -180), (90, 360), strict=True
    ):
        outside = np.flatnonzero((values < low) | (values > high))
        if len(outside):
            raise RowError(
                f"{{}} has {name} {values[outside[0]]:g}, outside {low}..{high}. "
                "Give latitude, then longitude, in degrees, with --columns.",
                int(outside[0]),
            )
    # One place is one point: at a pole, and on both sides of the date line.
    latitude = np.radians(degrees[:, 0])
    longitude = np.radians(degrees[:, 1] - 360 * (degrees[:, 1] >= 180))
    ring = np.cos(latitude) * (np.abs(degrees[:, 0]) < 90)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


def from_globe(points: np.ndarray) -> np.ndarray:
    """Return the latitudes and longitudes in whose direction the points lie."""
    x, y, z = points.T
    return np.degrees(np.column_stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]))
