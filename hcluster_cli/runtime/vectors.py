"""Whole-array steps that allocate nothing, for code that runs both plain and compiled.

Each is a NumPy function, followed by the loop that kernels run in its place.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .jit import inlined, jitable, loop_form_of
from .lanes import LANES, first_true, greatest, in_any, lane_sum, load, prefetch, splat

_CACHE_LINE_BYTES = 64

Elementwise = Callable[[Any, Any, Any], Any]
"""A function of two numbers, or of two arrays, and of one setting."""


def float_bits(value: Any) -> Any:
    """Return the bits of floats as integers. From zero up, both have the same order."""
    return np.asarray(value, np.float64).view(np.int64)[()]


@loop_form_of(float_bits)
def _float_bits(value: float) -> Any:
    return np.float64(value).view(np.int64)


def bits_float(bits: Any) -> Any:
    """Invert `float_bits`."""
    return np.asarray(bits, np.int64).view(np.float64)[()]


@loop_form_of(bits_float)
def _bits_float(bits: int) -> Any:
    return np.int64(bits).view(np.float64)


def bit_count(bits: Any) -> Any:
    """Count the bits that are set in integers from 0 up, by sums within ever wider fields."""
    bits = (bits & 0x5555555555555555) + ((bits >> 1) & 0x5555555555555555)
    bits = (bits & 0x3333333333333333) + ((bits >> 2) & 0x3333333333333333)
    bits = (bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F
    for shift in (8, 16, 32):
        bits = bits + (bits >> shift)
    return bits & 0x7F


def apply(step: Elementwise, out: np.ndarray, a: np.ndarray, b: np.ndarray, setting: Any) -> None:
    """Set each `out[i]` to `step(a[i], b[i], setting)`."""
    out[...] = step(a, b, setting)


@loop_form_of(apply)
def _apply(step: Elementwise, out: np.ndarray, a: np.ndarray, b: np.ndarray, setting: Any) -> None:
    for i in range(len(out)):
        out[i] = step(a[i], b[i], setting)


def update(step: Elementwise, out: np.ndarray, b: np.ndarray, setting: Any) -> None:
    """Set each `out[i]` to `step(out[i], b[i], setting)`.

    `apply` could do this, but its loop gives up SIMD when it finds that its arrays overlap.
    """
    out[...] = step(out, b, setting)


@loop_form_of(update)
def _update(step: Elementwise, out: np.ndarray, b: np.ndarray, setting: Any) -> None:
    for i in range(len(out)):
        out[i] = step(out[i], b[i], setting)


@inlined
def add_scaled(a: Any, b: Any, factor: Any) -> Any:
    """Add `factor` times `b` to `a`, as a step for `update`."""
    return a + b * factor


@inlined
def towards(start: Any, end: Any, share: float) -> Any:
    """Go this share of the way from `start` to `end`, as a step for `update`."""
    return start + (end - start) * share


@inlined
def keep_least(a: Any, b: Any, _: float) -> Any:
    """Keep the lesser value, as a step for `update`."""
    return np.minimum(a, b)


@inlined
def keep_greatest(a: Any, b: Any, _: float) -> Any:
    """Keep the greater value, as a step for `update`."""
    return np.maximum(a, b)


@inlined
def overwrite(_: Any, b: Any, __: float) -> Any:
    """Keep the second value, as a step for `update` that copies an array."""
    return b


def argmax(values: np.ndarray) -> int:
    """Return the position of the first greatest value."""
    return int(values.argmax())


@loop_form_of(argmax)
def _argmax(values: np.ndarray) -> int:
    """Find the greatest value, and then its position. The last vector may overlap the others."""
    last, position = len(values) - LANES, 0
    if last < 0:
        for i in range(1, len(values)):
            position = i if values[i] > values[position] else position
        return position
    maxima = load(values, last)
    for start in range(0, last, LANES):
        maxima = max(maxima, load(values, start))
    maximum = greatest(maxima)
    while position < last and not in_any(load(values, position) == maximum):
        position += LANES
    position = min(position, last)
    return position + first_true(load(values, position) == maximum)


@inlined
def _ordered_sum(term: Callable[[Any, Any], Any], a: np.ndarray, b: np.ndarray) -> float:
    """Add up each `term(a[i], b[i])` in one order on every processor, whatever its registers."""
    total, vectorised = 0.0, len(a) - len(a) % LANES
    if vectorised:
        sums = splat(0.0)
        for start in range(0, vectorised, LANES):
            sums = sums + term(load(a, start), load(b, start))
        total = lane_sum(sums)
    for i in range(vectorised, len(a)):
        total += term(a[i], b[i])
    return total


@inlined
def _product(a: Any, b: Any) -> Any:
    return a * b


@inlined
def _squared_difference(a: Any, b: Any) -> Any:
    return (a - b) * (a - b)


@inlined
def dot(a: np.ndarray, b: np.ndarray) -> float:
    """Return a dot product that is the same on every processor."""
    return _ordered_sum(_product, a, b)


@jitable
def square_between(a: np.ndarray, b: np.ndarray) -> float:
    """Return a sum of squared differences that is the same on every processor."""
    return _ordered_sum(_squared_difference, a, b)


def total_of(values: np.ndarray) -> float:
    """Return the sum of the values, added in any order."""
    return values.sum()


@loop_form_of(total_of, fastmath={"reassoc"})
def _total_of(values: np.ndarray) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total


@inlined
def prefetch_row(row: np.ndarray) -> None:
    """Ask for a row that will be read soon, so that the waits for several rows overlap."""
    for index in range(0, len(row), _CACHE_LINE_BYTES // row.itemsize):
        prefetch(row, index)


def squared_distance(a: np.ndarray, b: np.ndarray) -> float:
    """Return the sum of squared differences, added in any order and in the arrays' own type."""
    return np.square(a - b).sum()


@loop_form_of(squared_distance, fastmath={"reassoc", "contract"})
def _squared_distance(a: np.ndarray, b: np.ndarray) -> float:
    total = a.dtype.type(0)
    for i in range(len(a)):
        total += (a[i] - b[i]) * (a[i] - b[i])
    return total


@inlined
def insert(values: np.ndarray, items: np.ndarray, value: float, item: int) -> None:
    """Put an item into a list that ascends by value. The last of the list drops out."""
    place = len(values) - 1
    while place > 0 and values[place - 1] > value:
        values[place], items[place] = values[place - 1], items[place - 1]
        place -= 1
    values[place], items[place] = value, item


def take_columns(points: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
    """Copy these rows of `points` into the first columns of `columns`."""
    columns[:, : len(rows)] = points[rows].T


@loop_form_of(take_columns)
def _take_columns(points: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
    for i in range(len(rows)):
        for axis in range(len(columns)):
            columns[axis, i] = points[rows[i], axis]


def partition(table: np.ndarray, start: int, side: np.ndarray, scratch: np.ndarray) -> int:
    """Move the columns whose `side` is negative to the front, stably, and return their number.

    `side` has an entry for each of the table's columns from `start` on that takes part.
    """
    part = table[:, start : start + len(side)]
    part[...] = part[:, (side >= 0).argsort(kind="stable")]
    return int(np.count_nonzero(side < 0))


@loop_form_of(partition)
def _partition(table: np.ndarray, start: int, side: np.ndarray, scratch: np.ndarray) -> int:
    # The columns at both ends that are on their own side already stay where they are.
    first, stop, negatives = 0, len(side), 0
    while first < stop and side[first] < 0:
        first += 1
    while first < stop and side[stop - 1] >= 0:
        stop -= 1
    side = side[first:stop]
    for row in range(len(table)):
        values = table[row, start + first :]
        negatives = 0
        for i in range(len(side)):  # Writing to both sides spares a branch that no one can predict.
            values[negatives] = scratch[i - negatives] = values[i]
            negatives += side[i] < 0
        update(overwrite, values[negatives : len(side)], scratch, 0.0)
    return first + negatives
