"""Lower bounds of squared distances by matrix products, most often in float32.

|x - y|² is the product of (-2x, 1, |x|²) and (y, |y|², 1), so BLAS gives a whole block at once.
That form cancels badly, so each squared length is first lowered by all that rounding could add to
the product (Higham 2002). A product is then a true lower bound. It only names candidates:
float64 differences decide among them.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.metrics.distances import cached_slices
from hcluster_cli.runtime.blas import matmul
from hcluster_cli.runtime.jit import inlined, jitable

ABSENT = 2.0**90
"""The squared length of a removed point: beyond any true bound, and still a float32."""
# Scaled coordinates stay below 2**this, far from both ends of a float32's range.
_SCALED_BITS = 19
# Up to 2**this, the squares of any number of columns stay below `ABSENT`.
_COVERED_BITS = 33
# The bounds in one product. Fewer cost more calls, and more leave the cache before they are read.
_BOUNDS_PER_BLOCK = 1 << 20
# float32 is used unless it leaves these probes with more than so many candidates each.
_PROBES, _MOST_CANDIDATES = 48, 12

Exact = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Gives the true values at these rows and columns of a block of bounds."""


class Frame(NamedTuple):
    """How a point becomes a row of `ProductBounds`."""

    origin: np.ndarray
    scale: float
    relative_error: float
    absolute_error: float
    """These two are taken off a squared length."""


def relative_error(width: int, precision: Any) -> float:
    """Return the most that rounding adds to a product, as a share of its two squared lengths."""
    return (width + 8) * float(np.finfo(precision).eps)


class ProductBounds:
    """Points, centred and scaled, as `rows` of the form (y, |y|², 1).

    The product of a query and a row is at most their squared distance times `unit`.
    """

    def __init__(self, points: np.ndarray, precision: type, around: np.ndarray | None) -> None:
        """Take the points. Later ones must lie in the bounding box of these and of `around`."""
        count, width = points.shape
        sample = points[:: count // 256 + 1]
        median = np.partition(sample, len(sample) // 2, axis=0)[len(sample) // 2]
        extent = 0.0
        for table in [points] if around is None else [points, around]:
            for part in cached_slices(*table.shape):
                extent = max(extent, np.abs(table[part] - median).max())
        scale = 2.0 ** min(_SCALED_BITS - math.frexp(extent)[1], 500)
        limits: Any = np.finfo(precision)
        underflow = width * float(limits.tiny) * 2.0**28
        self.frame = Frame(median, scale, relative_error(width, precision), underflow)
        self.unit, self._margin = scale**2, 1 + 2.0**-34 + 8 * float(limits.eps)
        self.rows: np.ndarray = np.ones((count, width + 2), precision)
        for part in cached_slices(count, width):
            self.place(part, points[part])

    def place(self, rows: Any, points: np.ndarray, residue: Any = 0.0, added: Any = 0.0) -> None:
        """Put points into these rows. Each may have a `residue`, a low part to add to it.

        Every squared distance of a point counts as greater by what it has `added`.
        """
        self.rows[rows, :-2], self.rows[rows, -2] = self._scaled(points, residue, added)

    def covers(self, points: np.ndarray) -> bool:
        """Say if other points, even outside the bounding box, will do for `from_points`."""
        origin, scale, _, _ = self.frame
        farthest = np.abs(origin).max() + max(points.max(initial=0), -points.min(initial=0))
        if farthest * scale > 2.0**_COVERED_BITS:  # That was cheap, and is mostly enough.
            farthest = np.abs(points - origin).max(initial=0)
        return bool(farthest * scale <= 2.0**_COVERED_BITS)

    def remove(self, rows: Any) -> None:
        """Keep these rows from ever being candidates."""
        self.rows[rows, -2] = ABSENT

    def from_points(self, points: np.ndarray) -> np.ndarray:
        """Return the bounds from each of these other points to every row."""
        return matmul(self._queries(*self._scaled(points, 0.0, 0.0)), self.rows.T)

    def from_rows(self, rows: Any, others: Any = slice(None)) -> np.ndarray:
        """Return the bounds from each of these rows to each of the `others`."""
        return matmul(self.queries(rows), self.rows[others].T)

    def queries(self, rows: Any) -> np.ndarray:
        """Return these rows in the form whose product with a row is a bound."""
        chosen = self.rows[rows]
        return self._queries(chosen[:, :-2], chosen[:, -2])

    def of_pairs(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Return the bound from each of these rows to its partner."""
        bounds = np.empty(len(one))
        for part in cached_slices(len(one), self.rows.shape[1]):
            first, second = self.rows.take(one[part], axis=0), self.rows.take(other[part], axis=0)
            products = matmul(first[:, None, :-2], second[:, :-2, None])[:, 0, 0]
            bounds[part] = first[:, -2] + second[:, -2] - 2 * products
        return bounds

    def ceiling(self, values: np.ndarray) -> np.ndarray:
        """Return what no bound of these true values, or of any that tie with them, can exceed."""
        scaled = values * self.unit * self._margin
        return np.minimum(scaled, ABSENT / 2).astype(self.rows.dtype)

    def floor(self, bounds: np.ndarray) -> np.ndarray:
        """Return values that are below, and do not tie with, any true values of these bounds."""
        return bounds.astype(np.float64) / self.unit / self._margin

    def candidates(self, bounds: np.ndarray, exact: Exact) -> tuple[np.ndarray, ...]:
        """Find all entries of a block that could be the least of their row, or tie with it.

        Return their rows, columns and true values. The first `len(bounds)` of them are each row's
        least bound, and are struck out of `bounds`. A fourth array bounds the rest of each row.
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
    def greatest_shortfall(self) -> float:
        """Return the most by which a product of two rows can be under the true value."""
        _, _, relative_error, absolute_error = self.frame
        return 5 * (relative_error * abs(float(self.rows[:, -2].max())) + absolute_error)

    @property
    def queries_a_block(self) -> int:
        """Return the best size of a block. A wide product needs many to pay for reading `rows`."""
        return max(_BOUNDS_PER_BLOCK // len(self.rows), min(self.rows.shape[1] + 8, 256))

    def _scaled(self, points: np.ndarray, residue: Any, added: Any) -> tuple[np.ndarray, Any]:
        origin, scale, relative_error, absolute_error = self.frame
        scaled = (points - origin + residue) * scale
        squares = np.einsum("ij,ij->i", scaled, scaled) + added * self.unit
        return scaled, squares * (1 - relative_error) - absolute_error

    def _queries(self, scaled: np.ndarray, squares: np.ndarray) -> np.ndarray:
        queries = np.ones((len(scaled), self.rows.shape[1]), self.rows.dtype)
        queries[:, :-2], queries[:, -1] = -2 * scaled, squares
        return queries


@inlined
def place_one(
    frame: Frame, point: np.ndarray, residue: np.ndarray, added: float, row: np.ndarray
) -> None:
    """Do what `ProductBounds.place` does, for one point in a kernel."""
    square = added * frame.scale**2
    for axis in range(len(point)):
        row[axis] = scaled = (point[axis] - frame.origin[axis] + residue[axis]) * frame.scale
        square += scaled * scaled
    row[-2] = square * (1 - frame.relative_error) - frame.absolute_error


@partial(jitable, fastmath={"reassoc", "contract"})
def least_bound(rows: np.ndarray, own: np.ndarray, other: int) -> float:
    """Return the least bound from some rows to another, in a kernel. Four share each load."""
    its, last, least = rows[other], len(own) - 1, np.inf
    for first in range(0, len(own), 4):
        a, b = rows[own[first]], rows[own[min(first + 1, last)]]
        c, d = rows[own[min(first + 2, last)]], rows[own[min(first + 3, last)]]
        with_a = with_b = with_c = with_d = rows.dtype.type(0)
        for axis in range(len(its) - 2):
            with_a, with_b = with_a + a[axis] * its[axis], with_b + b[axis] * its[axis]
            with_c, with_d = with_c + c[axis] * its[axis], with_d + d[axis] * its[axis]
        least = min(least, a[-2] - 2.0 * with_a, b[-2] - 2.0 * with_b)
        least = min(least, c[-2] - 2.0 * with_c, d[-2] - 2.0 * with_d)
    return least + its[-2]


def product_bounds(points: np.ndarray, around: np.ndarray | None = None) -> ProductBounds:
    """Return bounds in float32, or in float64 if a probe shows that near points would blur."""
    bounds = ProductBounds(points, np.float32, around)
    probes = np.arange(0, len(points), len(points) // _PROBES + 1)
    if np.count_nonzero(bounds.from_rows(probes) <= 0) <= _MOST_CANDIDATES * len(probes):
        return bounds
    return ProductBounds(points, np.float64, around)


def least_of_each(rows: np.ndarray, count: int, *keys: np.ndarray) -> np.ndarray:
    """Return, for each of `count` rows, which of its candidates is least by the `keys` in turn."""
    chosen = np.arange(len(rows))
    if len(rows) > count:
        for key in keys:
            least = np.full(count, key.max())
            np.minimum.at(least, rows[chosen], key[chosen])
            chosen = chosen[key[chosen] == least[rows[chosen]]]
    winners = np.empty(count, np.int64)
    winners[rows[chosen]] = chosen
    return winners
