"""The weights of rows. A row of weight w counts as w identical rows.

Whole weights must give what the repeated rows would, and halving all weights must change no
cluster. So weights are only ever scaled by powers of two, and where a formula has "less one row",
as a variance has, that row weighs one `unit`.
"""

import math
from typing import NamedTuple

import numpy as np

from hcluster_cli.runtime.sorting import SortedRows

LEAST_WEIGHT, GREATEST_WEIGHT = 1e-50, 1e50
"""Within these, no product of weights leaves a float's range."""
# Beyond this ratio of the total weight to the least, Ward's distances leave a float32's range.
_WIDEST_FOR_PRODUCTS = 2.0**36
# A common divisor that is this many times below the least weight is only the last bits of a float.
_FINEST_DIVISOR = 2.0**-40


class Grain(NamedTuple):
    """How fine some weights are. That of several batches is the least of each field."""

    least: float
    divisor: float
    """The greatest power of two of which every weight is a multiple."""

    @property
    def unit(self) -> float:
        """Return the weight of one row: 1 for whole weights, 1/2 for halves, or else the least."""
        is_dyadic = self.divisor >= self.least * _FINEST_DIVISOR
        return min(self.divisor, 1.0) if is_dyadic else self.least


def grain_of(weights: np.ndarray) -> Grain:
    """Measure some weights, of which there may be none."""
    mantissas, exponents = np.frexp(weights)
    bits = np.ldexp(mantissas, 53).astype(np.int64)
    lowest_bits = np.ldexp(bits & -bits, exponents - 53)
    return Grain(weights.min(initial=np.inf), lowest_bits.min(initial=np.inf))


def as_counts(weights: np.ndarray | None, rows: int) -> np.ndarray:
    """Return how many rows each one counts as, which is at least 1."""
    return np.ones(rows) if weights is None else weights / grain_of(weights).unit


def folded(rows: SortedRows, weights: np.ndarray | None) -> np.ndarray:
    """Return the weight of each distinct row, added up in an order that is not the input's."""
    if weights is None:
        return rows.counts * 1.0
    if rows.differs.all():
        return weights[rows.order]
    ascending = np.argsort(weights)
    return np.bincount(rows.inverse[ascending], weights[ascending])


def are_far_apart(weights: np.ndarray | None) -> bool:
    """Say if the weights differ too widely for an algorithm that works in float32."""
    return weights is not None and weights.sum() > weights.min() * _WIDEST_FOR_PRODUCTS


def working_scale(weights: np.ndarray) -> float:
    """Return the power of two by which an algorithm divides the weights.

    It brings the least to 1 or just above, as bounds by products need. If the weights are too far
    apart for those, it brings their total there, so that no distance overflows.
    """
    brought = weights.sum() if are_far_apart(weights) else weights.min()
    return 2.0 ** (math.frexp(brought)[1] - 1)
