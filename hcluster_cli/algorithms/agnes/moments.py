"""Clusters known by size, centre and spread alone: enough wherever the gap follows from those."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.algorithms.agnes.linkages import Linkage
from hcluster_cli.algorithms.merging.slots import Slots, take
from hcluster_cli.geometry.compiled import inlined, with_methods
from hcluster_cli.geometry.formulas import Formula, add_term


class Centres(NamedTuple):
    centre: np.ndarray
    residue: np.ndarray
    """What rounding took from the centre. It keeps gaps exact far from the origin."""
    spread: np.ndarray
    """The mean squared distance of the members from the centre."""


def centres_at(points: np.ndarray) -> Centres:
    return Centres(points, np.zeros(points.shape), np.zeros(len(points)))


@inlined
def difference(centres: Centres, start: Any, end: Any) -> Any:
    """From one centre to another. Each index is a slot and an axis, or an array of slots."""
    centre, residue = centres.centre, centres.residue
    apart, lost = centre[end], residue[end]
    apart -= centre[start]
    lost -= residue[start]
    apart += lost
    return apart


@inlined
def move_centre(centres: Centres, at: Any, step: Any) -> None:
    old, step = centres.centre[at], step + centres.residue[at]
    new = old + step
    centres.centre[at], centres.residue[at] = new, step - (new - old)


@inlined
def pool_spreads(centres: Centres, kept: Any, gone: Any, share: Any, square: Any) -> None:
    spread = centres.spread
    spread[kept] = (1 - share) * (spread[kept] + share * square) + share * spread[gone]


@inlined
def total_between(formula: Formula, centres: Centres, slot: int, other: int, width: int) -> float:
    total = 0.0
    for axis in range(width):
        total = add_term(formula, total, difference(centres, (slot, axis), (other, axis)), 0.0)
    return total


@inlined
def pool_centres(centres: Centres, kept: int, gone: int, share: float, width: int) -> None:
    square = 0.0
    for axis in range(width):
        apart = difference(centres, (kept, axis), (gone, axis))
        move_centre(centres, (kept, axis), apart * share)
        square += apart * apart
    pool_spreads(centres, kept, gone, share, square)


@with_methods
class Moments(NamedTuple):
    """A `spatial.Model`."""

    formula: Formula
    linkage: Linkage
    centres: Centres

    def extents(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.centres.centre, self.centres.centre, self.centres.spread

    def lower_bound(self, total: float, size: float, other_size: float, spreads: float) -> float:
        return self.linkage.from_moments(total, size, other_size, spreads)

    def measure(self, slots: Slots, slot: int, other: int, limit: float, width: int) -> float:
        square = total_between(self.formula, self.centres, slot, other, width)
        spreads = self.centres.spread[slot] + self.centres.spread[other]
        gap = self.linkage.from_moments(square, slots.size[slot], slots.size[other], spreads)
        return gap if slots.size[other] else np.inf

    def absorb(self, slots: Slots, kept: int, gone: int, width: int) -> None:
        share = self.linkage.share(slots.size[kept], slots.size[gone])
        pool_centres(self.centres, kept, gone, share, width)

    def _reordered(self, order: np.ndarray) -> Moments:
        return self._replace(centres=take(self.centres, order))

    def _for_thread(self) -> Moments:
        return self
