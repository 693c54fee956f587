"""From a metric's name to a Space: the transform of the points, their checks, and the formula."""

import math
from collections.abc import Callable
from dataclasses import replace
from enum import IntEnum
from functools import partial

import numpy as np

from hcluster_cli.choices import CORRELATIONS, COUNTS
from hcluster_cli.errors import DataError, RowError
from hcluster_cli.runtime.blas import matmul
from hcluster_cli.runtime.memory import require_memory
from hcluster_cli.runtime.sorting import sort_rows
from hcluster_cli.runtime.work import Work, current_work

from . import formulas, transforms
from .condensed import DISTANCES_PER_TASK, pairs_at, row_offset, row_slice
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
    points: np.ndarray,
    metric: str,
    p: float = 2.0,
    levels: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    may_pack: bool = True,
) -> Space:
    """Return the space in which `metric` measures these rows. NaN is a cell to skip pairwise.

    Unless it `may_pack` them, the space has a coordinate for each column.
    """
    has_gaps = metric != "alleles" and np.isnan(points.min(initial=0))
    if may_pack and metric in COUNTS and not has_gaps:
        from .packing import packed

        if (words := packed(points, current_work())) is not None:
            factor = _counting(points, metric).factor
            return Space(words, formulas.PackedHamming(), factor, weights=weights)
    if has_gaps:
        _require_shared_columns(np.isnan(points))
    if metric == "braycurtis":
        _require_no_opposites(np.asarray(points, np.float64))
    if has_gaps and metric in CORRELATIONS:
        space = _correlated_pairwise(np.asarray(points, np.float64), metric)
    else:
        space = whole_rows(points, metric, p, levels, weights)
        space = skipping_gaps(space) if has_gaps else space
    return replace(space, weights=weights)


def whole_rows(
    points: np.ndarray,
    metric: str,
    p: float = 2.0,
    levels: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> Space:
    """Do what `measure` does, but check no pair of rows and skip no missing cell."""
    if metric == "minkowski":
        metric = {1: "manhattan", 2: "euclidean", math.inf: "chebyshev"}.get(p, metric)
    if metric in ("cosine", *CORRELATIONS):
        return _angular(points, metric)
    if metric in COUNTS:
        return _counting(points, metric)
    if metric == "euclidean" and points.dtype == np.float32:  # Its squares always fit a float64.
        return Space(points, formulas.Euclidean())
    points = np.asarray(points, np.float64)
    if metric == "mahalanobis":
        return _embedded(points, transforms.fit_whitening(points, weights), formulas.Euclidean())
    return _gower(points, levels) if metric == "gower" else _by_formula(points, metric, p)


def skipping_gaps(space: Space) -> Space:
    """Return the same space with a formula that skips missing cells."""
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


def subspace(space: Space, rows: np.ndarray) -> Space:
    """Return a space of these rows alone. Given distances get a matrix of their own."""
    taken = space.take(rows)
    if not isinstance(space.formula, formulas.Precomputed):
        return taken
    (given, items, factor), count = space.formula.parameter, len(rows)
    order = np.argsort(taken.points[:, 0])
    positions = taken.points[order, 0].astype(np.int64)
    require_memory(4 * count**2, f"A matrix of {count:,} rows", "Choose fewer rows.")
    matrix = np.zeros(max(count * (count - 1) // 2, 1))
    for row, offset in enumerate(row_offset(positions, items).tolist()):
        matrix[row_slice(row, row + 1, count)] = given[offset + positions[row + 1 :]]
    formula = formulas.Precomputed((matrix, count, factor))
    return replace(taken, source=np.argsort(order)[:, None] * 1.0, formula=formula)


def _embedded(
    points: np.ndarray,
    embed: Callable[[np.ndarray], np.ndarray],
    formula: formulas.Formula,
    factor: float = 1.0,
) -> Space:
    return Space(embed(points), formula, factor, embed=embed)


def _angular(points: np.ndarray, metric: str) -> Space:
    """Return the space of a metric that is half the squared distance of two unit vectors."""
    transforms.require_directions(points, metric)
    is_absolute = metric == "abscorrelation"
    return Space(
        points,
        formulas.AbsoluteCorrelation() if is_absolute else formulas.SquaredEuclidean(),
        0.5,
        transform=partial(transforms.unit_vectors, metric=metric),
        embed=partial(_directions, metric),
        is_half_square=True,
    )


def _directions(metric: str, points: np.ndarray) -> np.ndarray:
    transforms.require_directions(points, metric)
    return transforms.unit_vectors(points, metric)


def _correlated_pairwise(points: np.ndarray, metric: str) -> Space:
    from .pairwise import pairwise_matrix

    order, work = sort_rows(points).order, current_work()  # Then the input's order breaks no tie.
    try:
        matrix = pairwise_matrix(points[order], metric, work)
    except RowError as error:
        raise RowError(error.cause, *sorted(order[list(error.rows)].tolist())) from None
    return replace(given_distances(matrix, np.argsort(order), work), is_half_square=True)


def _counting(points: np.ndarray, metric: str) -> Space:
    """Return the space of the number of cells that differ, or for Hamming of their share."""
    return Space(points, formulas.Hamming(), 1 / points.shape[1] if metric == "hamming" else 1.0)


def _by_formula(points: np.ndarray, metric: str, p: float) -> Space:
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
            return _in_range(points, formulas.BrayCurtis(), degree=0)
        case "haversine":
            return _embedded(points, transforms.on_globe, formulas.Arc(), EARTH_RADIUS_KM)
        case "jaccard":
            return _embedded(points, _presences, formulas.Jaccard())
    raise ValueError(f"unknown metric {metric}")


def _presences(points: np.ndarray) -> np.ndarray:
    return (points != 0) * 1.0


def _in_range(
    points: np.ndarray, formula: formulas.Formula, degree: int, power: float = 1
) -> Space:
    """Scale the points so that no difference, raised to `power`, overflows or vanishes."""
    return _scaled(points, formula, degree, exponent_for_differences(points, power))


def _scaled(points: np.ndarray, formula: formulas.Formula, degree: int, exponent: int) -> Space:
    """Divide the points by 2**`exponent`. Doubling them multiplies a distance by 2**`degree`."""
    if degree == 2 and exponent * degree + TOP_EXPONENT < -1000:
        raise DataError("the squared distances are too small for a float. Use --scale minmax.")
    space = _embedded(points, partial(_shifted, exponent), formula)
    return replace(space, exponent=exponent * degree)


def _shifted(exponent: int, points: np.ndarray) -> np.ndarray:
    return np.ldexp(points, -exponent) if exponent else points


def _gower(points: np.ndarray, levels: np.ndarray | None) -> Space:
    levels = np.full(points.shape[1], Level.INTERVAL) if levels is None else levels
    embed = partial(_gower_points, transforms.fit_ranges(points), levels)
    if (levels == Level.LOGICAL).any():
        return _embedded(points, embed, formulas.GowerWithLogicals())
    return _embedded(points, embed, formulas.Gower(), 1 / len(levels))


def _gower_points(
    ranges: transforms.UnitRanges, levels: np.ndarray, points: np.ndarray
) -> np.ndarray:
    return np.where(levels == Level.INTERVAL, ranges(points), points) - (levels == Level.LOGICAL)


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
