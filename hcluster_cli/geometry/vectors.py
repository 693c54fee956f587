"""Whole-array steps for code that runs both plain and compiled, where it may not allocate."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from hcluster_cli.geometry.compiled import inlined, loop_form_of, summing

Elementwise = Callable[[Any, Any, Any], Any]


def bits(value: Any) -> Any:
    """Floats of zero and above, as integers in the same order."""
    return np.asarray(value, np.float64).view(np.int64)[()]


@loop_form_of(bits)
def _bits(value: float) -> Any:
    return np.float64(value).view(np.int64)


def apply(step: Elementwise, out: np.ndarray, a: np.ndarray, b: np.ndarray, setting: Any) -> None:
    """`out[i] = step(a[i], b[i], setting)`."""
    out[...] = step(a, b, setting)


@loop_form_of(apply)
def _apply(step: Elementwise, out: np.ndarray, a: np.ndarray, b: np.ndarray, setting: Any) -> None:
    for i in range(len(out)):
        out[i] = step(a[i], b[i], setting)


def update(step: Elementwise, out: np.ndarray, b: np.ndarray, setting: Any) -> None:
    """`apply` in place. A loop that is not told of the overlap would give up SIMD."""
    out[...] = step(out, b, setting)


@loop_form_of(update)
def _update(step: Elementwise, out: np.ndarray, b: np.ndarray, setting: Any) -> None:
    for i in range(len(out)):
        out[i] = step(out[i], b[i], setting)


@inlined
def plus_times(a: Any, b: Any, factor: float) -> Any:
    return a + b * factor


@inlined
def lesser(a: Any, b: Any, _: float) -> Any:
    return np.minimum(a, b)


@inlined
def greater(a: Any, b: Any, _: float) -> Any:
    return np.maximum(a, b)


@inlined
def second(_: Any, b: Any, __: float) -> Any:
    return b


def largest(values: np.ndarray) -> int:
    """The position of the first greatest value. The compiled form is in `simd`."""
    return int(values.argmax())


@summing
def dot(a: np.ndarray, b: np.ndarray) -> float:
    """For kernels."""
    total = a.dtype.type(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


def total_of(values: np.ndarray) -> float:
    return values.sum()


@summing
def _sum(values: np.ndarray) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total


@loop_form_of(total_of)
def _total_of(values: np.ndarray) -> float:
    return _sum(values)


def take_columns(points: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
    """Lay these rows of `points` side by side at the start of `columns`."""
    columns[:, : len(rows)] = points[rows].T


@loop_form_of(take_columns)
def _take_columns(points: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
    for i in range(len(rows)):
        for axis in range(len(columns)):
            columns[axis, i] = points[rows[i], axis]


def partition(table: np.ndarray, start: int, side: np.ndarray, spare: np.ndarray) -> int:
    """From `start` on, put the columns whose `side` is negative first, each side in its order.

    Returns how many those are.
    """
    part = table[:, start : start + len(side)]
    part[...] = part[:, (side >= 0).argsort(kind="stable")]
    return int(np.count_nonzero(side < 0))


@loop_form_of(partition)
def _partition(table: np.ndarray, start: int, side: np.ndarray, spare: np.ndarray) -> int:
    firsts = 0
    for row in range(len(table)):
        values = table[row, start:]
        firsts = 0
        for i in range(len(side)):  # Writing to both sides spares a branch that no one can predict.
            values[firsts] = spare[i - firsts] = values[i]
            firsts += side[i] < 0
        update(second, values[firsts : len(side)], spare, 0.0)
    return firsts
