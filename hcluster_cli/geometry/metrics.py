"""From a metric's name to a Space: the transform of the points, their checks, and the formula."""

from __future__ import annotations

import math
from enum import IntEnum

import numpy as np

from hcluster_cli.errors import DataError, RowError
from hcluster_cli.geometry import formulas
from hcluster_cli.geometry.blas import matmul
from hcluster_cli.geometry.precision import (
    TOP_EXPONENT,
    collapsed_column,
    exponent_for_differences,
    far_value_error,
    powers_can_vanish,
    range_exponent,
)
from hcluster_cli.geometry.sorting import sort_rows
from hcluster_cli.geometry.space import Space

EARTH_RADIUS_KM = 6371.0088


class Level(IntEnum):
    """A column's level of measurement, which only Gower's distance heeds."""

    INTERVAL = 0
    NOMINAL = 1
    LOGICAL = 2
    """0 and 1, where two rows that both have 0 are not thereby alike."""


def measure(
    points: np.ndarray, metric: str, p: float = 2.0, levels: np.ndarray | None = None
) -> Space:
    """The space in which `metric` measures these rows. NaN marks a cell to skip pairwise."""
    if metric == "minkowski":
        metric = {1: "manhattan", 2: "euclidean", math.inf: "chebyshev"}.get(p, metric)
    space = _gower(points, levels) if metric == "gower" else _whole_rows(points, metric, p)
    missing = np.isnan(points)
    if not missing.any():
        return space
    _require_shared_columns(missing)
    if isinstance(space.formula, formulas.GowerWithLogicals):  # It counts its columns already.
        return space
    return space._replace(formula=formulas.Pairwise((space.formula, space.width)))


def given_distances(condensed: np.ndarray, position: np.ndarray) -> Space:
    """Return the space of a condensed matrix, in which each row's item is at its `position`."""
    condensed = condensed if len(position) > 1 else np.zeros(1)
    # The greatest distance goes to the top of the range, which leaves the most room for squares.
    exponent = max(math.frexp(condensed.max())[1] - TOP_EXPONENT // 2, -1000)
    formula = formulas.Lookup((condensed, len(position), 2.0**-exponent))
    return Space(position[:, None] * 1.0, formula, 1.0, exponent)


def _whole_rows(points: np.ndarray, metric: str, p: float) -> Space:
    width = points.shape[1]
    match metric:
        case "euclidean":
            return _in_range(points, formulas.Euclidean(), degree=1, power=2)
        case "sqeuclidean":
            return _in_range(points, formulas.Squares(), degree=2, power=2)
        case "manhattan" | "cityblock":
            return _in_range(points, formulas.Manhattan(), degree=1)
        case "chebyshev":
            return _in_range(points, formulas.Chebyshev(), degree=1)
        case "minkowski":
            if p > 2 and powers_can_vanish(points, p):
                return _in_range(points, formulas.RunningMinkowski(float(p)), degree=1)
            if p > 2:
                return _scaled(points, formulas.Minkowski(float(p)), 1, range_exponent(points, p))
            return _in_range(points, formulas.Minkowski(float(p)), degree=1, power=max(p, 1))
        case "canberra":
            return _in_range(points, formulas.Canberra(), degree=0)
        case "braycurtis":
            _require_no_opposites(points)
            return _in_range(points, formulas.BrayCurtis(), degree=0)
        case "cosine":
            return Space(directions(points), formulas.Squares(), 0.5)
        case "correlation":
            return Space(directions(_centred_rows(points, metric)), formulas.Squares(), 0.5)
        case "spearman":
            ranks = _centred_rows(ranked_rows(points), metric)
            return Space(directions(ranks), formulas.Squares(), 0.5)
        case "mahalanobis":
            return Space(_whitened(points), formulas.Euclidean())
        case "haversine":
            return Space(on_globe(points), formulas.Arc(), EARTH_RADIUS_KM)
        case "hamming":
            return Space(points, formulas.Hamming(), 1 / width)
        case "jaccard":
            return Space((points != 0) * 1.0, formulas.Jaccard())
    raise ValueError(f"unknown metric {metric}")


def _in_range(
    points: np.ndarray, formula: formulas.Formula, degree: int, power: float = 1
) -> Space:
    """`power` is that to which the formula raises a difference."""
    return _scaled(points, formula, degree, exponent_for_differences(points, power))


def _scaled(points: np.ndarray, formula: formulas.Formula, degree: int, exponent: int) -> Space:
    """`degree` is the power of a common factor of the points by which the distance grows."""
    if degree == 2 and exponent * degree + TOP_EXPONENT < -1000:
        raise DataError("the squared distances are too small for a float. Use --scale minmax.")
    return Space(
        np.ldexp(points, -exponent) if exponent else points, formula, 1.0, exponent * degree
    )


def _gower(points: np.ndarray, levels: np.ndarray | None) -> Space:
    levels = np.full(points.shape[1], Level.INTERVAL) if levels is None else levels
    scaled = np.where(levels == Level.INTERVAL, _unit_ranges(points), points)
    is_logical = levels == Level.LOGICAL
    if not is_logical.any():
        return Space(scaled, formulas.Gower(), 1 / len(levels))
    return Space(scaled - is_logical, formulas.GowerWithLogicals())


def directions(points: np.ndarray) -> np.ndarray:
    """The rows at length 1, where the squared distance is twice the cosine distance."""
    largest = np.maximum(points.max(axis=1), -points.min(axis=1))
    if not largest.all():
        raise RowError(
            "{} is all zeros, so its cosine distance is undefined. "
            "Remove it, or use another --metric.",
            int(np.argmin(largest)),
        )
    unit = points / largest[:, None]  # Exact multiples become identical, and nothing overflows.
    for block in np.array_split(unit, unit.size // 65536 + 1):
        block /= np.sqrt(np.sum(block * block, axis=1, keepdims=True))
    return unit


def _centred_rows(points: np.ndarray, metric: str) -> np.ndarray:
    low, high = points.min(axis=1, keepdims=True), points.max(axis=1, keepdims=True)
    if (low == high).any():
        raise RowError(
            f"{{}} has the same value in every column, so its {metric} distance is undefined. "
            "Remove it, or use another --metric.",
            int(np.argmax(low == high)),
        )
    exponent = np.frexp(np.maximum(high, -low))[1]
    centred = np.ldexp(points, -exponent)
    centred -= np.ldexp(low, -exponent)
    centred -= centred.mean(axis=1, keepdims=True)
    return centred


def ranked_rows(points: np.ndarray) -> np.ndarray:
    """Each value's rank in its row; equal values share the mean of their ranks."""
    order = np.argsort(points, axis=1)
    ascending = np.take_along_axis(points, order, axis=1)
    differs = np.ones(points.shape, bool)
    differs[:, 1:] = ascending[:, 1:] != ascending[:, :-1]
    starts = np.flatnonzero(differs)
    lengths = np.diff(starts, append=points.size)
    shared = np.repeat(starts % points.shape[1] + (lengths - 1) / 2, lengths)
    np.put_along_axis(ascending, order, shared.reshape(points.shape), axis=1)
    return ascending


def _whitened(points: np.ndarray) -> np.ndarray:
    """The rows in axes of unit variance and no covariance, whatever order they come in."""
    rows, width = points.shape
    if rows == 1:
        return np.zeros_like(points)
    ranked = sort_rows(points)
    centred = _unit_ranges(points)[ranked.order]
    centred -= centred.mean(axis=0)
    axes, spreads, _ = np.linalg.svd(centred, full_matrices=False)
    if rows <= width or spreads[-1] <= spreads[0] * 1e-10:
        cause = (
            f"{rows} rows are too few for {width} columns"
            if rows <= width
            else "a column is constant or a combination of others"
        )
        raise DataError(
            f"the covariance is singular, so the mahalanobis distance is undefined: {cause}. "
            "Leave columns out with --exclude, or use another --metric."
        )
    return axes[ranked.starts][ranked.inverse] * math.sqrt(rows - 1)


def _unit_ranges(points: np.ndarray) -> np.ndarray:
    halves = points / 2  # So that no range overflows.
    low, high = np.fmin.reduce(halves), np.fmax.reduce(halves)
    scaled = (halves - low) / np.where(high > low, high - low, 1)
    if (column := collapsed_column(points, scaled, low)) is not None:
        raise far_value_error(points[:, column : column + 1])
    return scaled


def on_globe(degrees: np.ndarray) -> np.ndarray:
    """Latitudes and longitudes as points of the unit sphere."""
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
    """The latitudes and longitudes in whose direction the points lie."""
    x, y, z = points.T
    return np.degrees(np.column_stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]))


def _require_no_opposites(points: np.ndarray) -> None:
    rows = len(points)
    suspects = np.arange(rows) if (points < 0).any() else np.flatnonzero(~points.any(axis=1))
    if len(suspects) < 2:
        return
    own, negated = np.split(sort_rows(np.vstack([points[suspects], -points[suspects]])).inverse, 2)
    holder = np.full(2 * len(suspects), -1)
    holder[own] = suspects
    clashes = np.flatnonzero((holder[negated] >= 0) & (holder[negated] != suspects))
    if len(clashes):
        raise RowError(
            "{} and {} add up to zero in every column, so their braycurtis distance is "
            "undefined. Remove one, or use another --metric.",
            int(suspects[clashes[0]]),
            int(holder[negated[clashes[0]]]),
        )


def _require_shared_columns(missing: np.ndarray) -> None:
    mend = "Use --missing drop or --missing mean."
    if missing.all(axis=1).any():
        raise RowError(f"{{}} has no values. {mend}", int(np.argmax(missing.all(axis=1))))
    rows = sort_rows(np.packbits(missing, axis=1)).distinct
    present = (~missing[rows]).astype(np.float32)
    # Two rows with nothing in common cannot both have more than half of the columns.
    sparse = np.flatnonzero(present.sum(axis=1) <= missing.shape[1] / 2)
    for block in np.array_split(sparse, len(sparse) // 256 + 1):
        apart = np.argwhere(matmul(present[block], present.T) == 0)
        if len(apart):
            raise RowError(
                f"{{}} and {{}} have no column in common, so their distance is undefined. {mend}",
                *sorted((int(rows[block[apart[0, 0]]]), int(rows[apart[0, 1]]))),
            )
