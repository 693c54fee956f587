"""Clusters known by weight, centre and spread alone: Anderberg's (1973) stored data approach.

That is enough for Ward, centroid and median linkage, and for average linkage of squared distances.
A centre is the sum of two floats (as in Kahan's summation), so that the differences of centres keep
their digits however far from the origin the data lies.
"""

from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.metrics.distances import add_term
from hcluster_cli.metrics.formulas import Formula
from hcluster_cli.runtime.jit import inlined, with_methods

from ..linkages import Linkage
from ..merging.slots import Slots, take


class Centres(NamedTuple):
    """A row for each slot."""

    centre: np.ndarray
    residue: np.ndarray
    """What rounding took from the centre."""
    spread: np.ndarray
    """The mean squared distance of the members from the centre."""


def centres_at(points: np.ndarray) -> Centres:
    """Return the centres of clusters of one point each. They use `points` itself, not a copy."""
    return Centres(points, np.zeros(points.shape), np.zeros(len(points)))


@inlined
def added_to_squares(linkage: Linkage, spread: Any) -> Any:
    """Return what a cluster of this spread adds to its centre's squared distance from any other."""
    return linkage.from_moments(0.0 * spread, 1.0, 1.0, spread)


@inlined
def difference(centres: Centres, start: Any, end: Any) -> Any:
    """Return one centre less another. Each index is a slot and an axis, or an array of slots."""
    apart, residues = centres.centre[end], centres.residue[end]
    apart -= centres.centre[start]
    residues -= centres.residue[start]
    apart += residues
    return apart


@inlined
def move_centre(centres: Centres, at: Any, step: Any) -> None:
    """Add `step` to a centre, and keep what that sum rounds off as its residue."""
    old, step = centres.centre[at], step + centres.residue[at]
    new = old + step
    centres.centre[at], centres.residue[at] = new, step - (new - old)


@inlined
def pool_spreads(spread: np.ndarray, kept: Any, gone: Any, share: Any, square: Any) -> None:
    """Give `kept` the union's spread. `gone` has `share` of it, and its centre is `square` away."""
    spread[kept] = (1 - share) * (spread[kept] + share * square) + share * spread[gone]


@inlined
def pool_centres(centres: Centres, kept: int, gone: int, share: float, width: int) -> None:
    """Give `kept` the centre and spread of the union, in which `gone` has this `share`."""
    square = 0.0
    for axis in range(width):
        apart = difference(centres, (kept, axis), (gone, axis))
        move_centre(centres, (kept, axis), apart * share)
        square += apart * apart
    pool_spreads(centres.spread, kept, gone, share, square)


@inlined
def total_between(formula: Formula, centres: Centres, slot: int, other: int, width: int) -> float:
    """Return the total of the formula's terms between two centres."""
    total = 0.0
    for axis in range(width):
        total = add_term(formula, total, difference(centres, (slot, axis), (other, axis)), 0.0)
    return total


@with_methods
class MomentGeometry(NamedTuple):
    """The `Geometry` of a linkage whose distance follows from the moments. Boxes are points."""

    formula: Formula
    linkage: Linkage
    centres: Centres

    def extents(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.centres.centre, self.centres.centre, self.centres.spread

    def lower_bound(
        self, total: float, weight: float, other_weight: float, spreads: float
    ) -> float:
        return self.linkage.from_moments(total, weight, other_weight, spreads)

    def measure(self, slots: Slots, slot: int, other: int, limit: float, width: int) -> float:
        square = total_between(self.formula, self.centres, slot, other, width)
        spreads = self.centres.spread[slot] + self.centres.spread[other]
        distance = self.lower_bound(square, slots.weight[slot], slots.weight[other], spreads)
        return distance if slots.is_active[other] else np.inf

    def absorb(self, slots: Slots, kept: int, gone: int, width: int) -> None:
        share = self.linkage.share(slots.weight[gone], slots.weight[kept])
        pool_centres(self.centres, kept, gone, share, width)

    def reordered(self, order: np.ndarray) -> "MomentGeometry":
        return self._replace(centres=take(self.centres, order))

    def for_thread(self) -> "MomentGeometry":
        return self
