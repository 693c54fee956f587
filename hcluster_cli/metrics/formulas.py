"""Each distance formula, written once for numbers, arrays and SIMD vectors alike.

A distance is `finish(total, denominator)`. The total is made of one `term` for each coordinate by
`add`, and the denominator is the sum of each coordinate's `denominator_term`. Both run in column
order, so that NumPy and compiled code round alike.
"""

from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.runtime.jit import with_methods
from hcluster_cli.runtime.lanes import multiply_add
from hcluster_cli.runtime.vectors import bit_count, bits_float, float_bits

from .condensed import pair_index

# The least float above 0. As a floor under a divisor, it makes 0/0 equal 0.
_TINY = 5e-324
# A whole number that is added to the bits of this float is added to its value.
_WHOLE, _WHOLE_BITS = 2.0**52, 0x433 << 52


@with_methods
class Formula(NamedTuple):
    """The base of all formulas. It sums absolute differences, and subclasses override steps."""

    parameter: Any = 0.0

    def term(self, a: Any, b: Any) -> Any:
        """Return what one coordinate of two points gives to the total."""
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

    def has_denominator(self) -> bool:
        """Say if `finish` uses its denominator."""
        return False

    def denominator_term(self, a: Any, b: Any) -> Any:
        """Return what one coordinate of two points gives to the denominator."""
        return 0.0

    def accumulate(self, sums: tuple[Any, Any], a: Any, b: Any) -> tuple[Any, Any]:
        """Take one more coordinate into a total and its denominator, in a kernel."""
        return self.add(sums[0], self.term(a, b)), sums[1] + self.denominator_term(a, b)

    def finish(self, total: Any, denominator: Any) -> Any:
        """Turn the total over all coordinates into the distance."""
        return total

    def total_for(self, distance: Any) -> Any:
        """Invert `finish`. Only the subclasses of `SquaredEuclidean` are asked to."""
        return distance

    def cost(self) -> float:
        """Return about how long NumPy takes for a term, with a squared difference as 1."""
        return 4.0 if self.has_denominator() else 2.0

    def rounds_alike(self) -> bool:
        """Say if NumPy and compiled code give the same bits, as they do not for powers and arcs."""
        whole = self.parameter[0] if isinstance(self, PairwiseComplete) else self
        return not isinstance(whole, Minkowski | RunningMinkowski | Arc)

    def is_norm(self) -> bool:
        """Say if `to_norm` of the distance is a norm of a - b, so that boxes and balls bound it."""
        return False

    def gradient(self, differences: np.ndarray, norms: np.ndarray) -> np.ndarray:
        """Return a norm's gradient at each column of `differences`, whose norms are given."""
        return np.sign(differences)

    def to_norm(self, distance: Any) -> Any:
        """Turn a distance into one that obeys the triangle inequality."""
        return distance

    def from_norm(self, norm: Any) -> Any:
        """Invert `to_norm`."""
        return norm


class Manhattan(Formula):
    """The sum of absolute differences."""

    def cost(self) -> float:
        return 1.0

    def is_norm(self) -> bool:
        return True


class Chebyshev(Manhattan):
    """The greatest absolute difference."""

    def add(self, total: Any, term: Any) -> Any:
        return max(total, term)

    def add_up(self, terms: np.ndarray) -> np.ndarray:
        return np.maximum.reduce(terms)

    def repeated(self, total: Any, times: Any) -> Any:
        return total

    def gradient(self, differences: np.ndarray, norms: np.ndarray) -> np.ndarray:
        greatest = np.abs(differences).argmax(axis=0)
        return np.sign(differences) * (np.arange(len(differences))[:, None] == greatest)


class Minkowski(Formula):
    """The p-th root of the sum of p-th powers. The parameter is p."""

    def term(self, a: Any, b: Any) -> Any:
        return np.abs(a - b) ** self.parameter

    def finish(self, total: Any, denominator: Any) -> Any:
        return total ** (1 / self.parameter)

    def cost(self) -> float:
        return 6.0

    def is_norm(self) -> bool:
        return self.parameter >= 1

    def gradient(self, differences: np.ndarray, norms: np.ndarray) -> np.ndarray:
        return np.sign(differences) * (np.abs(differences) / norms) ** (self.parameter - 1)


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


class SquaredEuclidean(Manhattan):
    """The sum of squared differences. Its subclasses order pairs as it does."""

    def term(self, a: Any, b: Any) -> Any:
        difference = a - b
        return difference * difference

    def to_norm(self, distance: Any) -> Any:
        return np.sqrt(distance)

    def from_norm(self, norm: Any) -> Any:
        return norm * norm


class Euclidean(SquaredEuclidean):
    """The straight-line distance."""

    def finish(self, total: Any, denominator: Any) -> Any:
        return np.sqrt(total)

    def total_for(self, distance: Any) -> Any:
        return distance * distance

    def gradient(self, differences: np.ndarray, norms: np.ndarray) -> np.ndarray:
        return differences / norms


class FusedSquares(Formula):
    """`SquaredEuclidean`, or `Euclidean` if the parameter is true, for vectors in a kernel alone.

    It takes two instructions a term in place of three, and so rounds unlike the other two.
    """

    def term(self, a: Any, b: Any) -> Any:
        return a - b

    def add(self, total: Any, term: Any) -> Any:
        return multiply_add(term, term, total)

    def finish(self, total: Any, denominator: Any) -> Any:
        return np.sqrt(total) if self.parameter else total


class Arc(SquaredEuclidean):
    """The angle between points of the unit sphere, from the chord between them."""

    def finish(self, total: Any, denominator: Any) -> Any:
        return 2 * np.arcsin(np.minimum(np.sqrt(total) / 2, 1.0))

    def total_for(self, distance: Any) -> Any:
        return (2 * np.sin(distance / 2)) ** 2 if distance < np.pi else np.inf


class AbsoluteCorrelation(Formula):
    """The squared distance of a unit vector from the nearer of another and its opposite."""

    term = SquaredEuclidean.term

    def finish(self, total: Any, denominator: Any) -> Any:
        return np.maximum(np.minimum(total, 4.0 - total), 0.0)

    def cost(self) -> float:
        return 1.0


class Canberra(Formula):
    """The sum of absolute differences, each relative to the sizes of its two values."""

    def term(self, a: Any, b: Any) -> Any:
        return np.abs(a - b) / np.maximum(np.abs(a) + np.abs(b), _TINY)


class Hamming(Formula):
    """The number of coordinates that differ. NaN differs from nothing."""

    def term(self, a: Any, b: Any) -> Any:
        return (np.abs(a - b) > 0) * 1.0


class PackedHamming(Formula):
    """The same for the bit planes of `packing.py`, where a negative coordinate ends a group.

    Cells differ if any of their bits do. In a kernel, the denominator's place holds those of the
    group so far, and the total's holds an integer's bits.
    """

    def term(self, a: Any, b: Any) -> Any:
        lasts = np.flatnonzero(a.reshape(len(a), -1)[:, 0] < 0)
        one, other = float_bits(a), float_bits(b)
        groups = pairwise([0, *lasts + 1])
        differs = [np.bitwise_or.reduce(one[i : j - 1] ^ other[i : j - 1]) for i, j in groups]
        return bit_count(np.array(differs) & one[lasts] & other[lasts])

    def add_up(self, terms: np.ndarray) -> np.ndarray:
        return bits_float(np.add.reduce(terms))

    def accumulate(self, sums: tuple[Any, Any], a: Any, b: Any) -> tuple[Any, Any]:
        total, differs = float_bits(sums[0]), float_bits(sums[1])
        if a > 0:
            return sums[0], bits_float(differs | (float_bits(a) ^ float_bits(b)))
        total = total + bit_count(differs & float_bits(a) & float_bits(b))
        return bits_float(total), bits_float(differs & 0)

    def finish(self, total: Any, denominator: Any) -> Any:
        return bits_float(float_bits(total) + _WHOLE_BITS) - _WHOLE

    def cost(self) -> float:
        return 1.0


class Gower(Formula):
    """Gower's (1971) sum, for numbers scaled to a range of 1 and categories as whole numbers."""

    def term(self, a: Any, b: Any) -> Any:
        return np.minimum(np.abs(a - b), 1.0)


class GowerWithLogicals(Gower):
    """Gower's mean, with FALSE as -1 and TRUE as 0. As in R's `daisy`, two FALSEs do not count.

    Nor does a missing cell. Rows with no column that counts are 0 apart.
    """

    def term(self, a: Any, b: Any) -> Any:
        return np.fmax(np.minimum(np.abs(a - b), 1.0), 0.0)

    def has_denominator(self) -> bool:
        return True

    def denominator_term(self, a: Any, b: Any) -> Any:
        return (a + b > -2.0) * 1.0

    def finish(self, total: Any, denominator: Any) -> Any:
        return total / np.maximum(denominator, 1.0)


class BrayCurtis(Formula):
    """The sum of absolute differences, over the sum of absolute sums."""

    def has_denominator(self) -> bool:
        return True

    def denominator_term(self, a: Any, b: Any) -> Any:
        return np.abs(a + b)

    def finish(self, total: Any, denominator: Any) -> Any:
        return total / np.maximum(denominator, _TINY)


class Jaccard(BrayCurtis):
    """For coordinates of 0 and 1, the share that differ among those where either is 1."""

    def denominator_term(self, a: Any, b: Any) -> Any:
        return np.maximum(a, b)


class PairwiseComplete(Formula):
    """R's `daisy` rule: sum over the columns that both points have, and scale up to all of them.

    The parameter is the formula for whole rows and the number of columns. A missing cell is NaN.
    """

    def term(self, a: Any, b: Any) -> Any:
        return np.fmax(self.parameter[0].term(a, b), 0.0)

    def add(self, total: Any, term: Any) -> Any:
        return self.parameter[0].add(total, term)

    def add_up(self, terms: np.ndarray) -> np.ndarray:
        return self.parameter[0].add_up(terms)

    def has_denominator(self) -> bool:
        return True

    def denominator_term(self, a: Any, b: Any) -> Any:
        return ((a == a) & (b == b)) * 1.0

    def finish(self, total: Any, denominator: Any) -> Any:
        whole, columns = self.parameter
        return whole.finish(whole.repeated(total, columns / denominator), denominator)


class Precomputed(Formula):
    """Given distances. A point's one coordinate is its item's position in the matrix.

    The parameter is the condensed matrix, the number of items, and a factor for all distances.
    """

    def term(self, a: Any, b: Any) -> Any:
        condensed, count, factor = self.parameter
        return condensed[pair_index(np.int64(a), np.int64(b), count)] * ((a != b) * factor)

    def cost(self) -> float:
        return 20.0
