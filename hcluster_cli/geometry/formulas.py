"""Each distance formula, once, and the sweep that applies one to many points.

A distance is `finish(sum of term(a, b), sum of weight(a, b))` over the coordinates. Every method
takes numbers or arrays alike, and sums run in column order, so NumPy and compiled code agree.
"""

from __future__ import annotations

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.geometry.compiled import inlined, with_methods

# Divides where 0/0 is defined as 0.
_TINY = 5e-324


@with_methods
class Formula(NamedTuple):
    """The Manhattan distance, which other formulas vary."""

    parameter: Any = 0.0

    def term(self, a: Any, b: Any) -> Any:
        return np.abs(a - b)

    def add(self, total: Any, term: Any) -> Any:
        """Take one more term into the total, which starts at 0."""
        return total + term

    def add_up(self, terms: np.ndarray) -> np.ndarray:
        """Apply `add` along the first axis, in NumPy."""
        return np.add.reduce(terms)

    def repeated(self, total: Any, times: Any) -> Any:
        """Return the total that the same terms would give if each came so many times."""
        return total * times

    def takes_root(self) -> bool:
        """Whether `finish` is the square root."""
        return False

    def has_weight(self) -> bool:
        return False

    def weight(self, a: Any, b: Any) -> Any:
        return 0.0

    def finish(self, total: Any, weight: Any) -> Any:
        return total

    def unfinish(self, distance: Any) -> Any:
        """The sum that gives this distance, for the Euclidean formulas."""
        return distance

    def cost(self) -> float:
        """About how long NumPy takes for a term, against a squared difference."""
        return 4.0 if self.has_weight() else 2.0

    def is_norm(self) -> bool:
        """Whether `to_length` of this is a norm of a - b, so that boxes and balls bound it."""
        return False

    def slope(self, differences: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """For a norm, its gradient at each column of `differences`."""
        return np.sign(differences)

    def to_length(self, distance: Any) -> Any:
        return distance

    def from_length(self, length: Any) -> Any:
        return length


class Manhattan(Formula):
    def cost(self) -> float:
        return 1.0

    def is_norm(self) -> bool:
        return True


class Chebyshev(Manhattan):
    def add(self, total: Any, term: Any) -> Any:
        return max(total, term)

    def add_up(self, terms: np.ndarray) -> np.ndarray:
        return np.maximum.reduce(terms)

    def repeated(self, total: Any, times: Any) -> Any:
        return total

    def slope(self, differences: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        greatest = np.abs(differences).argmax(axis=0)
        return np.sign(differences) * (np.arange(len(differences))[:, None] == greatest)


class Minkowski(Formula):
    """The parameter is p."""

    def term(self, a: Any, b: Any) -> Any:
        return np.abs(a - b) ** self.parameter

    def finish(self, total: Any, weight: Any) -> Any:
        return total ** (1 / self.parameter)

    def cost(self) -> float:
        return 6.0

    def is_norm(self) -> bool:
        return self.parameter >= 1

    def slope(self, differences: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        return np.sign(differences) * (np.abs(differences) / lengths) ** (self.parameter - 1)


class RunningMinkowski(Formula):
    """Minkowski's distance where p, the parameter, is so high that the terms would underflow.

    The total is the distance over the columns so far, and grows as `hypot` does, by a ratio. It
    does not round monotonically, so it does not claim to be a norm that boxes can bound.
    """

    def add(self, total: Any, term: Any) -> Any:
        lesser, greater = np.minimum(total, term), np.maximum(total, term)
        ratio = lesser / np.maximum(greater, _TINY)
        return greater * (1 + ratio**self.parameter) ** (1 / self.parameter)

    def add_up(self, terms: np.ndarray) -> np.ndarray:
        return reduce(self.add, terms)

    def repeated(self, total: Any, times: Any) -> Any:
        return total * times ** (1 / self.parameter)

    def cost(self) -> float:
        return 14.0


class Squares(Manhattan):
    """The squared Euclidean distance. Its subclasses order pairs as it does."""

    def term(self, a: Any, b: Any) -> Any:
        difference = a - b
        return difference * difference

    def to_length(self, distance: Any) -> Any:
        return np.sqrt(distance)

    def from_length(self, length: Any) -> Any:
        return length * length


class Euclidean(Squares):
    def takes_root(self) -> bool:
        return True

    def finish(self, total: Any, weight: Any) -> Any:
        return np.sqrt(total)

    def unfinish(self, distance: Any) -> Any:
        return distance * distance

    def slope(self, differences: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        return differences / lengths


class Arc(Squares):
    """The angle between points of the unit sphere."""

    def finish(self, total: Any, weight: Any) -> Any:
        return 2 * np.arcsin(np.minimum(np.sqrt(total) / 2, 1.0))

    def unfinish(self, distance: Any) -> Any:
        return (2 * np.sin(distance / 2)) ** 2 if distance < np.pi else np.inf


class Canberra(Formula):
    def term(self, a: Any, b: Any) -> Any:
        return np.abs(a - b) / np.maximum(np.abs(a) + np.abs(b), _TINY)


class Hamming(Formula):
    """The number of coordinates that differ."""

    def term(self, a: Any, b: Any) -> Any:
        return (np.abs(a - b) > 0) * 1.0


class Gower(Formula):
    """For numbers scaled to a range of 1, and for categories as whole numbers."""

    def term(self, a: Any, b: Any) -> Any:
        return np.minimum(np.abs(a - b), 1.0)


class GowerWithLogicals(Gower):
    """The same, with FALSE as -1 and TRUE as 0. As in R's `daisy`, two FALSEs do not count.

    Nor does a missing cell. Rows with no column that counts are 0 apart.
    """

    def term(self, a: Any, b: Any) -> Any:
        return np.fmax(np.minimum(np.abs(a - b), 1.0), 0.0)

    def has_weight(self) -> bool:
        return True

    def weight(self, a: Any, b: Any) -> Any:
        return (a + b > -2.0) * 1.0

    def finish(self, total: Any, weight: Any) -> Any:
        return total / np.maximum(weight, 1.0)


class BrayCurtis(Formula):
    def has_weight(self) -> bool:
        return True

    def weight(self, a: Any, b: Any) -> Any:
        return np.abs(a + b)

    def finish(self, total: Any, weight: Any) -> Any:
        return total / np.maximum(weight, _TINY)


class Jaccard(BrayCurtis):
    """For coordinates of 0 and 1."""

    def weight(self, a: Any, b: Any) -> Any:
        return np.maximum(a, b)


class Pairwise(Formula):
    """R's `daisy` rule: sum over the columns that both points have, and scale up to all of them.

    The parameter is the formula for whole rows and the number of columns.
    """

    def term(self, a: Any, b: Any) -> Any:
        return np.fmax(self.parameter[0].term(a, b), 0.0)

    def add(self, total: Any, term: Any) -> Any:
        return self.parameter[0].add(total, term)

    def add_up(self, terms: np.ndarray) -> np.ndarray:
        return self.parameter[0].add_up(terms)

    def has_weight(self) -> bool:
        return True

    def weight(self, a: Any, b: Any) -> Any:
        return ((a == a) & (b == b)) * 1.0

    def finish(self, total: Any, weight: Any) -> Any:
        whole, columns = self.parameter
        return whole.finish(whole.repeated(total, columns / weight), weight)


class Lookup(Formula):
    """Given distances: a point's one coordinate is its item's position in the matrix.

    The parameter is the condensed matrix, the number of rows and a factor.
    """

    def term(self, a: Any, b: Any) -> Any:
        condensed, rows, factor = self.parameter
        low, high = np.int64(np.minimum(a, b)), np.int64(np.maximum(a, b))
        return condensed[row_offset(low, rows) + high] * ((low != high) * factor)

    def cost(self) -> float:
        return 20.0


@inlined
def row_offset(row: Any, rows: int) -> Any:
    """In a condensed matrix, the distance of row < other is at `row_offset(row) + other`."""
    return (row * (2 * rows - row - 3) >> 1) - 1


@inlined
def add_term(formula: Formula, total: float, a: float, b: float) -> float:
    return formula.add(total, formula.term(a, b))


@inlined
def distance(formula: Formula, first: np.ndarray, second: np.ndarray) -> float:
    """One distance, for kernels."""
    total = weight = 0.0
    for axis in range(len(first)):
        total = add_term(formula, total, first[axis], second[axis])
        weight += formula.weight(first[axis], second[axis])
    return formula.finish(total, weight)


def sweep(
    formula: Formula, point: np.ndarray, columns: np.ndarray, start: int, out: np.ndarray
) -> None:
    """Fill `out` with the distances from `point` to `columns[:, start]` and those after it.

    In this form, a `point` of shape (d, m) and `columns` of shape (d, 1, n) give m rows at once.
    The compiled form is in `simd`.
    """
    a, b = point[..., None], columns[..., start : start + out.shape[-1]]
    total = formula.add_up(formula.term(a, b))
    weight = np.add.reduce(formula.weight(a, b)) if formula.has_weight() else 0.0
    out[...] = formula.finish(total, weight)
