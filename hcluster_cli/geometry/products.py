"""Matrix products that nominate neighbours. They give lower bounds; exact differences decide."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.geometry.blas import matmul
from hcluster_cli.geometry.compiled import inlined
from hcluster_cli.geometry.space import cached_slices
from hcluster_cli.geometry.vectors import dot

# Scaled coordinates stay below 2**20, so this is farther than any pair and still a float32.
ABSENT = 2.0**90
_BOUNDS_A_BLOCK = 1 << 18
_PROBES = 48
_MOST_NOMINEES = 12

Exact = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""The true values at these rows and columns of a block of bounds."""


class Frame(NamedTuple):
    origin: np.ndarray
    scale: float
    shrink: float
    underflow: float
    """These two take from a squared length all that rounding could add to a bound."""


class Sketch:
    """Points, centred and scaled, each followed by its squared length and a 1.

    The product of a query and such a row is their squared distance, less all that rounding could
    have added, times `unit`.
    """

    def __init__(self, points: np.ndarray, precision: type, around: np.ndarray | None) -> None:
        """Queries must lie within the bounding box of `points` and `around`."""
        count, width = points.shape
        sample = points[:: count // 256 + 1]
        origin = np.partition(sample, len(sample) // 2, axis=0)[len(sample) // 2]
        covered = [points] if around is None else [points, around]
        extent = max(np.abs(x[part] - origin).max() for x in covered for part in _parts(x))
        scale = 2.0 ** min(19 - math.frexp(extent)[1], 500)
        limits: Any = np.finfo(precision)
        error, underflow = (width + 8) * float(limits.eps), width * float(limits.tiny) * 2.0**28
        self.frame = Frame(origin, scale, 1 - error, underflow)
        self.unit = scale**2
        self.rows: np.ndarray = np.ones((count, width + 2), precision)
        for part in _parts(points):
            self.place(part, points[part])

    def place(self, rows: Any, points: np.ndarray, residue: Any = 0.0) -> None:
        self.rows[rows, :-2], self.rows[rows, -2] = self._scaled(points, residue)

    def remove(self, rows: Any) -> None:
        self.rows[rows, -2] = ABSENT

    def queries(self, points: np.ndarray) -> np.ndarray:
        return _as_queries(*self._scaled(points, 0.0), self.rows.dtype)

    def own_queries(self, rows: Any) -> np.ndarray:
        chosen = self.rows[rows]
        return _as_queries(chosen[:, :-2], chosen[:, -2], self.rows.dtype)

    def pair_bounds(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """The product of each of these rows with its partner."""
        bounds = np.empty(len(one))
        for part in cached_slices(len(one), self.rows.shape[1]):
            first, second = self.rows.take(one[part], axis=0), self.rows.take(other[part], axis=0)
            products = np.einsum("ij,ij->i", first[:, :-2], second[:, :-2])
            bounds[part] = first[:, -2] + second[:, -2] - 2 * products
        return bounds

    def ceiling(self, values: np.ndarray) -> np.ndarray:
        """What no bound of these true values exceeds, even after a few more roundings."""
        margin = 1 + 2.0**-34 + 8 * float(np.finfo(self.rows.dtype).eps)
        return np.minimum(values * self.unit * margin, ABSENT / 2).astype(self.rows.dtype)

    def nominate(self, bounds: np.ndarray, exact: Exact) -> tuple[np.ndarray, ...]:
        """The rows, columns and true values of all that could be, or tie with, a row's least.

        The first `len(bounds)` are one for each row, and are struck out of `bounds`. The last
        array bounds the rest of each row from below.
        """
        rows, columns = np.arange(len(bounds)), bounds.argmin(axis=1)
        values = exact(rows, columns)
        bounds[rows, columns] = np.inf
        ceiling, rest = self.ceiling(values), bounds[rows, bounds.argmin(axis=1)]
        if len(unsure := np.flatnonzero(rest <= ceiling)):
            near = np.flatnonzero(bounds[unsure] <= ceiling[unsure, None])
            rivals = unsure[near // bounds.shape[1]], near % bounds.shape[1]
            rows, columns = np.append(rows, rivals[0]), np.append(columns, rivals[1])
            values = np.append(values, exact(*rivals))
        return rows, columns, values, rest.astype(np.float64) / self.unit

    @property
    def queries_a_block(self) -> int:
        # A wide product needs many queries to pay for reading the sketch once.
        return max(_BOUNDS_A_BLOCK // len(self.rows), min(self.rows.shape[1] + 8, 256))

    def _scaled(self, points: np.ndarray, residue: Any) -> tuple[np.ndarray, np.ndarray]:
        origin, scale, shrink, underflow = self.frame
        scaled = (points - origin + residue) * scale
        return scaled, np.einsum("ij,ij->i", scaled, scaled) * shrink - underflow


@inlined
def placed(frame: Frame, point: np.ndarray, residue: np.ndarray, row: np.ndarray) -> None:
    """`Sketch.place` for one point, in a kernel."""
    square = 0.0
    for axis in range(len(point)):
        row[axis] = scaled = (point[axis] - frame.origin[axis] + residue[axis]) * frame.scale
        square += scaled * scaled
    row[-2] = square * frame.shrink - frame.underflow


@inlined
def square_bound(rows: np.ndarray, frame: Frame, one: int, other: int) -> float:
    """One bound in a kernel, in the points' own units."""
    width = len(frame.origin)
    product = dot(rows[one, :width], rows[other, :width])
    return (rows[one, width] + rows[other, width] - 2.0 * product) * (1 / frame.scale**2)


def sketch_of(points: np.ndarray, around: np.ndarray | None = None) -> Sketch:
    """In single precision, unless a probe shows that this would blur near points together."""
    sketch = Sketch(points, np.float32, around)
    probes = np.arange(0, len(points), len(points) // _PROBES + 1)
    blurred = np.count_nonzero(matmul(sketch.own_queries(probes), sketch.rows.T) <= 0)
    return sketch if blurred <= _MOST_NOMINEES * len(probes) else Sketch(points, np.float64, around)


def least_of_each(rows: np.ndarray, count: int, *keys: np.ndarray) -> np.ndarray:
    """For nominees of `count` rows, the one of each row that is least by `keys` in turn."""
    chosen = np.arange(len(rows))
    for key in keys if len(rows) > count else ():
        least = np.full(count, key.max())
        np.minimum.at(least, rows[chosen], key[chosen])
        chosen = chosen[key[chosen] == least[rows[chosen]]]
    winners = np.empty(count, np.int64)
    winners[rows[chosen]] = chosen
    return winners


def _as_queries(scaled: np.ndarray, squares: np.ndarray, precision: np.dtype) -> np.ndarray:
    queries = np.ones((len(scaled), scaled.shape[1] + 2), precision)
    queries[:, :-2], queries[:, -1] = -2 * scaled, squares
    return queries


def _parts(points: np.ndarray) -> list[slice]:
    return cached_slices(*points.shape)
