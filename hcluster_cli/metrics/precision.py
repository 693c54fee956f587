"""Keeping powers of differences within a float's range, and refusing tables where none can."""

import math
from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import RowError
from hcluster_cli.runtime.sorting import sort_rows

# Numbers within 2**±this can be raised to the metric's power and summed as they are.
_SAFE_EXPONENT = 800
TOP_EXPONENT = 940
"""Others are scaled so that the greatest power is 2**this, which leaves room for the sums."""
# Below 2**this, a power starts to lose its digits.
_BOTTOM_EXPONENT = -1000
_MANTISSA_BITS = 53
# More rows would find a collapsed column no more surely.
_ROWS_COMPARED = 64
FAR_EXPONENT = 40
"""Only a value above 2**this is blamed for lost differences.

Beside smaller ones, what is lost is as good as 0, as it is between probabilities of 1e-300.
"""

FAR_VALUE_MEND = "If it stands for a missing value, empty the cell; else take logarithms."


def range_exponent(points: np.ndarray, power: float = 2) -> int:
    """Return the power of two to divide the points by, so that no `power` of them overflows."""
    return _exponent(*_bits_spanned(points), power)


def exponent_for_differences(points: np.ndarray, power: float = 2) -> int:
    """Return `range_exponent`, or raise a RowError if a far value would leave two rows 0 apart.

    Squares stay in range under any `power`, since searches and scores take them.
    """
    top, bottom = _bits_spanned(points)
    exponent = _exponent(top, bottom, max(power, 2))
    least = exponent + math.ceil(_BOTTOM_EXPONENT / power)
    if bottom < least and top > FAR_EXPONENT:
        # Only cells below this size can differ by so little.
        is_tiny = np.abs(points) < np.ldexp(1.0, least + _MANTISSA_BITS)
        if _distinct_rows(np.where(is_tiny, 0.0, points)) < _distinct_rows(points):
            raise far_value_error(points)
    return exponent


def powers_can_vanish(points: np.ndarray, power: float) -> bool:
    """Say if the least difference in a column underflows under a `power` that the greatest fits."""
    top, bottom = _bits_spanned(points)
    exponent = _exponent(top, bottom, power)
    if (bottom - exponent) * power >= _BOTTOM_EXPONENT:
        return False
    with np.errstate(over="ignore"):
        steps = np.diff(np.sort(points, axis=0), axis=0)
    least = np.min(steps, where=steps > 0, initial=math.inf)
    return (math.log2(least) - exponent) * power < _BOTTOM_EXPONENT


def collapsed_column(before: np.ndarray, after: np.ndarray, centre: np.ndarray) -> int | None:
    """Return a column in which scaling has made most of the distinct values equal, if there is one.

    That happens when one far value drags the centre so far that subtracting it rounds the rest.
    """
    step = len(before) // _ROWS_COMPARED + 1
    for column in np.flatnonzero(np.abs(centre) > 2.0**FAR_EXPONENT):
        were, are = (len(np.unique(values[::step, column])) for values in (before, after))
        if were >= max(2 * are, are + 2):
            return int(column)
    return None


def far_value_error(points: np.ndarray) -> RowError:
    """Make the error that names the cell of greatest size."""
    cell = int(np.nanargmax(np.abs(points)))
    return RowError(
        f"{{}} has the value {points.flat[cell]:.6g}, beside which a float cannot hold the "
        f"distances between other rows. {FAR_VALUE_MEND}",
        cell // points.shape[1],
    )


def _bits_spanned(points: np.ndarray) -> tuple[int, int]:
    """Return the binary exponents between which every nonzero difference of two cells lies."""
    largest, smallest = 0.0, math.inf
    for part in np.array_split(points.reshape(-1), points.size // 65536 + 1):
        sizes = np.abs(part)
        largest = max(largest, np.fmax.reduce(sizes, initial=0.0))
        sizes[sizes == 0] = math.inf
        smallest = min(smallest, np.fmin.reduce(sizes, initial=math.inf))
    return math.frexp(largest)[1] + 1, math.frexp(min(smallest, largest))[1] - _MANTISSA_BITS


def _exponent(top: int, bottom: int, power: float) -> int:
    if max(top, -bottom) * power < _SAFE_EXPONENT:
        return 0
    return top - int(TOP_EXPONENT / power)


def _distinct_rows(points: np.ndarray) -> int:
    return int(np.count_nonzero(sort_rows(points).differs))


class Conditioned(NamedTuple):
    """Points moved and scaled, exactly, so that their means and squares lose nothing."""

    points: np.ndarray
    offset: np.ndarray
    exponent: int

    def restored(self, points: np.ndarray) -> np.ndarray:
        """Bring points in these coordinates back to the original ones."""
        return np.ldexp(points, self.exponent) + self.offset


def conditioned(points: np.ndarray) -> Conditioned:
    """Move the points towards the origin and scale them, as far as that rounds nothing."""
    # Numbers within a factor of two of each other subtract exactly (Sterbenz's lemma).
    # NumPy reduces quickly only along rows that are long.
    columns = points.T if points.shape[1] > 32 else np.ascontiguousarray(points.T)
    low, high = columns.min(axis=1), columns.max(axis=1)
    offset = np.where((low > 0) & (high / 2 <= low), low, 0.0)
    offset = np.where((high < 0) & (low / 2 >= high), high, offset)
    moved = points - offset if offset.any() else points
    exponent = range_exponent(moved)
    return Conditioned(np.ldexp(moved, -exponent) if exponent else moved, offset, exponent)
