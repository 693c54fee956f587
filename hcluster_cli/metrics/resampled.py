"""The distances of a few rows under many resamples of their columns, all at once.

A resample only counts each column so many times. Where a distance follows from sums over the
columns, the sums of all pairs under all resamples are one matrix product.
"""

from collections.abc import Callable

import numpy as np

from hcluster_cli.runtime.blas import matmul

from .formulas import Formula
from .pairwise import gapped_rows

ANGULAR_METRICS = ("cosine", "correlation", "abscorrelation")
_SUMS = ("euclidean", "sqeuclidean", "manhattan", "cityblock", "canberra", "braycurtis")
SUMMED_METRICS = (*ANGULAR_METRICS, *_SUMS, "hamming", "alleles", "jaccard", "gower")
# The terms that one product takes. More would leave the cache.
_TERMS_PER_PRODUCT = 1 << 17
# A variance below this share of its sum of squares is the rounding of a constant row.
_ROUNDING = 1e-13

_OfPairs = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Takes the two rows of some pairs, and gives their distances, with a row for each resample."""


def by_formula(formula: Formula, points: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return a condensed matrix for each row of `counts`, under a formula that adds its terms."""

    def of_pairs(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        a, b, denominator = points[one], points[other], 0.0
        if formula.has_denominator():
            denominator = matmul(counts, formula.denominator_term(a, b).T)
        return formula.finish(matmul(counts, formula.term(a, b).T), denominator)

    return _condensed(of_pairs, points, counts)


def by_angle(metric: str, points: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Do the same for a cosine or a correlation, over the columns that both rows have."""
    rows = gapped_rows(points, metric)
    cells, present = rows.cells if metric == "cosine" else rows.centred, rows.present
    powers = [present, cells, cells**2]
    by_row = [matmul(counts, power.T) for power in powers] if present.all() else None

    def of_pairs(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        def summed(own: np.ndarray, its: np.ndarray) -> np.ndarray:
            return matmul(counts, (own[one] * its[other]).T)

        if by_row:
            shared, sum_a, square_a = (sums[:, one] for sums in by_row)
            sum_b, square_b = (sums[:, other] for sums in by_row[1:])
        else:
            shared, sum_a, square_a = (summed(power, present) for power in powers)
            sum_b, square_b = (summed(present, power) for power in powers[1:])
        mean_a, mean_b = (0.0, 0.0) if metric == "cosine" else (sum_a / shared, sum_b / shared)
        spread_a, spread_b = square_a - sum_a * mean_a, square_b - sum_b * mean_b
        cosine = (summed(cells, cells) - sum_a * mean_b) / np.sqrt(spread_a * spread_b)
        cosine[(spread_a <= _ROUNDING * square_a) | (spread_b <= _ROUNDING * square_b)] = np.nan
        return np.maximum(1 - (np.abs(cosine) if metric == "abscorrelation" else cosine), 0.0)

    return _condensed(of_pairs, points, counts)


def _condensed(of_pairs: _OfPairs, points: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Gather the distances of all pairs. One that a resample leaves undefined is NaN."""
    one, other = np.triu_indices(len(points), 1)
    matrices = np.empty((len(counts), len(one)))
    step = max(_TERMS_PER_PRODUCT // max(counts.shape), 16)
    with np.errstate(all="ignore"):
        for part in (slice(start, start + step) for start in range(0, len(one), step)):
            matrices[:, part] = of_pairs(one[part], other[part])
    return matrices
