"""From a metric's name to a Space: the transform of the points, their checks, and the formula."""

import math
from dataclasses import replace
from enum import IntEnum
from functools import partial

import numpy as np

from hcluster_cli.errors import DataError, RowError
from hcluster_cli.runtime.blas import matmul
from hcluster_cli.runtime.sorting import sort_rows
from hcluster_cli.runtime.work import Work

from . import formulas, transforms
from .condensed import DISTANCES_PER_TASK, pairs_at
from .precision import TOP_EXPONENT, exponent_for_differences, powers_can_vanish, range_exponent
from .space import Space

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
    """Return the space in which `metric` measures these rows. NaN is a cell to skip pairwise."""
    if metric == "minkowski":
        metric = {1: "manhattan", 2: "euclidean", math.inf: "chebyshev"}.get(p, metric)
    if metric in ("cosine", "correlation", "spearman"):
        return _angular(points, metric)
    if metric == "euclidean" and points.dtype == np.float32:  # Its squares always fit a float64.
        space = Space(points, formulas.Euclidean())
    else:
        points = np.asarray(points, np.float64)
        space = _gower(points, levels) if metric == "gower" else _whole_rows(points, metric, p)
    if not np.isnan(points.min(initial=0)):
        return space
    missing = np.isnan(points)
    _require_shared_columns(missing)
    if isinstance(space.formula, formulas.GowerWithLogicals):  # It counts its columns already.
        return space
    return replace(space, formula=formulas.PairwiseComplete((space.formula, space.width)))


def given_distances(condensed: np.ndarray, position: np.ndarray, work: Work) -> Space:
    """Return the space of a condensed matrix, in which each row's item is at its `position`."""
    condensed = condensed if len(position) > 1 else np.zeros(1)

    def greatest(start: int, stop: int) -> float:
        part = condensed[start:stop]
        if not (part.min() >= 0 and (top := part.max()) < np.inf):
            wrong = start + np.argmin(np.isfinite(part) & (part >= 0))
            cause = f"{{}} and {{}}: {condensed[wrong]} is not a distance."
            raise RowError(cause, *map(int, pairs_at(wrong, len(position))))
        return top

    top = max(work.spans(greatest, len(condensed), DISTANCES_PER_TASK))
    # The greatest distance goes to the top of the range, which leaves the most room for squares.
    exponent = max(math.frexp(top)[1] - TOP_EXPONENT // 2, -1000)
    formula = formulas.Precomputed((condensed, len(position), 2.0**-exponent))
    return Space(position[:, None] * 1.0, formula, 1.0, exponent)


def _angular(points: np.ndarray, metric: str) -> Space:
    """Return the space of a metric that is half the squared distance of two unit vectors."""
    transforms.require_directions(points, metric)
    to_sphere = partial(transforms.unit_vectors, metric=metric)
    return Space(points, formulas.SquaredEuclidean(), 0.5, transform=to_sphere)


def _whole_rows(points: np.ndarray, metric: str, p: float) -> Space:
    width = points.shape[1]
    match metric:
        case "euclidean":
            return _in_range(points, formulas.Euclidean(), degree=1, power=2)
        case "sqeuclidean":
            return _in_range(points, formulas.SquaredEuclidean(), degree=2, power=2)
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
        case "mahalanobis":
            return Space(transforms.whitened(points), formulas.Euclidean())
        case "haversine":
            return Space(transforms.on_globe(points), formulas.Arc(), EARTH_RADIUS_KM)
        case "hamming":
            return Space(points, formulas.Hamming(), 1 / width)
        case "jaccard":
            return Space((points != 0) * 1.0, formulas.Jaccard())
    raise ValueError(f"unknown metric {metric}")


def _in_range(
    points: np.ndarray, formula: formulas.Formula, degree: int, power: float = 1
) -> Space:
    """Scale the points so that no difference, raised to `power`, overflows or vanishes."""
    return _scaled(points, formula, degree, exponent_for_differences(points, power))


def _scaled(points: np.ndarray, formula: formulas.Formula, degree: int, exponent: int) -> Space:
    """Divide the points by 2**`exponent`. Doubling them multiplies a distance by 2**`degree`."""
    if degree == 2 and exponent * degree + TOP_EXPONENT < -1000:
        raise DataError("the squared distances are too small for a float. Use --scale minmax.")
    scaled = np.ldexp(points, -exponent) if exponent else points
    return Space(scaled, formula, exponent=exponent * degree)


def _gower(points: np.ndarray, levels: np.ndarray | None) -> Space:
    levels = np.full(points.shape[1], Level.INTERVAL) if levels is None else levels
    scaled = np.where(levels == Level.INTERVAL, transforms.unit_ranges(points), points)
    is_logical = levels == Level.LOGICAL
    if not is_logical.any():
        return Space(scaled, formulas.Gower(), 1 / len(levels))
    return Space(scaled - is_logical, formulas.GowerWithLogicals())


def _require_no_opposites(points: np.ndarray) -> None:
    """Refuse two rows that sum to 0 in every column, for which Bray-Curtis divides by 0."""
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
    """Refuse two rows that have no column in common, comparing each pattern of gaps once."""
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
