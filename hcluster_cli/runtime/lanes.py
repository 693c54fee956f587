"""Explicit SIMD for kernels: a vector of floats that acts as one number, and stays in registers.

The compiler vectorises long, plain loops by itself, but not the steps of a tree search, nor a sum
whose order is fixed. On a vector, arithmetic, comparisons, `min`, `max` and the NumPy functions
that distance formulas use work lane by lane, and round as they do on floats. A plain number stands
for itself in every lane.

Each function's body here is its definition. Kernels run the forms in `lanes_llvm.py`.
"""

from typing import Any

import numpy as np

LANES = 16
"""Enough to fill two AVX-512 registers, or four of AVX2, so that their latencies overlap."""


def load(array: np.ndarray, start: int) -> Any:
    """Read a vector from position `start` of a contiguous array, with no check of its bounds."""
    return array[start : start + LANES]


def store(array: np.ndarray, start: int, vector: Any) -> None:
    """Write a vector to position `start` of a contiguous array."""
    array[start : start + LANES] = vector


def prefetch(array: np.ndarray, index: int) -> None:
    """Start to bring an entry of a contiguous array into the cache, and do not wait for it."""


def splat(number: float) -> Any:
    """Return a vector with this number in every lane."""
    return np.full(LANES, number)


def multiply_add(a: Any, b: Any, c: Any) -> Any:
    """Return a * b + c, with one rounding where the processor can, and else with two."""
    return a * b + c


def where(flags: Any, if_true: Any, if_false: Any) -> Any:
    """Choose between two vectors, lane by lane."""
    return np.where(flags, if_true, if_false)


def in_any(flags: Any) -> bool:
    """Say if a comparison holds in any lane."""
    return flags.any()


def first_true(flags: Any) -> int:
    """Return the first lane in which a comparison holds."""
    return flags.argmax()


def greatest(vector: Any) -> float:
    """Return the greatest value in any lane."""
    return vector.max()


def lane_sum(vector: Any) -> float:
    """Add up the lanes from first to last."""
    return sum(vector)
