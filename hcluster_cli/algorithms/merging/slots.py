"""The clusters under way, each with its nearest neighbour, and the order among pairs.

Pairs are ordered by linkage distance, then by joint size, then by a hash of the points. Distances
that differ only by rounding count as equal, so every way of computing them merges the same pairs.
A merge makes its pairs larger, and so never moves one forward among its ties: reducible linkages
stay so. The hash spreads the winners of a tie over a grid, so that many pairs can merge at once.

A function whose slots are typed `Any` takes one slot in a kernel, or an array of them in NumPy.
"""

import math
from typing import Any, NamedTuple, TypeVar

import numpy as np

from hcluster_cli.neighbors.bounds import least_of_each
from hcluster_cli.runtime.hashing import scrambled
from hcluster_cli.runtime.jit import inlined
from hcluster_cli.runtime.vectors import float_bits

TIE_MARGIN = 1 + 2.0**-35
"""A distance that is more than this many times another does not tie with it."""
# The bits of a float's mantissa that rounding may have changed, which leaves 37.
_NOISY_BITS = 15
# Above every distance, and below the infinity that stands for none.
_NO_LIMIT = 1e300
# No cluster has this version, so a slot that has noted it is stale.
_NEVER = -1
# The sizes add up to about 2**this, which fits the upper half of a `tie_key`.
_SIZE_BITS = 30

Arrays = TypeVar("Arrays", bound=tuple)


class Slots(NamedTuple):
    """A slot holds a cluster until that merges into another slot's."""

    is_active: np.ndarray
    leaf: np.ndarray
    """The cluster's first point, in an order that depends on the coordinates alone."""
    size: np.ndarray
    """Its weight as a whole number, which breaks ties."""
    weight: np.ndarray
    """What it counts for in the linkage's formulas."""
    version: np.ndarray
    """The last merge that it took part in, counted from 1."""
    neighbour: np.ndarray
    neighbour_version: np.ndarray
    """The neighbour's version when it was found. If that has changed, the slot is stale."""
    distance: np.ndarray
    tie: np.ndarray
    """The linkage distance to the neighbour, and the `tie_key` of the two."""


class MergeLog(NamedTuple):
    """The merges made, each between the clusters of two leaves."""

    first: np.ndarray
    second: np.ndarray
    distance: np.ndarray
    tie: np.ndarray


def new_slots(weight: np.ndarray, leaf: np.ndarray) -> Slots:
    """Return a stale slot for each cluster."""
    count = len(weight)
    # Whole weights keep their ratios exactly, and halving all of them changes no size.
    size = np.ceil(np.ldexp(weight, _SIZE_BITS - math.frexp(weight.sum())[1]))
    return Slots(
        is_active=np.ones(count, bool),
        leaf=leaf,
        size=size.astype(np.int64),
        weight=weight.astype(float),
        version=np.zeros(count, np.int32),
        neighbour=np.arange(count),
        neighbour_version=np.full(count, _NEVER, np.int32),
        distance=np.zeros(count),
        tie=np.zeros(count, np.int64),
    )


def take(arrays: Arrays, order: np.ndarray) -> Arrays:
    """Return these rows of each array in a named tuple."""
    return type(arrays)(*(array.take(order, axis=0) for array in arrays))


def reordered(slots: Slots, order: np.ndarray) -> Slots:
    """Return only the slots in `order`. One whose neighbour is left out becomes stale."""
    place = np.full(len(slots.leaf), -1)
    place[order] = np.arange(len(order))
    moved = take(slots, order)
    moved.neighbour[:] = place[moved.neighbour]
    postpone(moved, np.flatnonzero(moved.neighbour < 0))
    return moved


@inlined
def restore(slots: Slots, fresh: Slots) -> None:
    """Undo all merges, by making the slots as `new_slots` made the `fresh` ones."""
    for slot in range(len(slots.leaf)):
        slots.is_active[slot], slots.leaf[slot], slots.version[slot] = True, fresh.leaf[slot], 0
        slots.size[slot], slots.weight[slot] = fresh.size[slot], fresh.weight[slot]
        postpone(slots, slot)


@inlined
def is_stale(slots: Slots, slot: Any) -> Any:
    """Say if the slot or its neighbour has merged since the slot last searched."""
    return slots.version[slots.neighbour[slot]] != slots.neighbour_version[slot]


@inlined
def postpone(slots: Slots, stale: Any) -> None:
    """Keep stale slots out of a round's merges. Their distances remain as lower bounds."""
    slots.neighbour[stale], slots.neighbour_version[stale], slots.tie[stale] = stale, _NEVER, 0


@inlined
def rank(distance: Any) -> Any:
    """Return an integer that orders distances, and is equal for those that tie."""
    return (float_bits(distance) + (1 << (_NOISY_BITS - 1))) >> _NOISY_BITS


@inlined
def tie_key(slots: Slots, slot: Any, other: Any) -> Any:
    """Return an integer that orders pairs of equal rank: by joint size, and then by a hash."""
    joint_size = slots.size[slot] + slots.size[other]
    return joint_size << 32 | (scrambled(slots.leaf[slot]) ^ scrambled(slots.leaf[other]))


@inlined
def set_neighbour(slots: Slots, slot: Any, other: Any, distance: Any, tie: Any) -> None:
    """Make `other` the slot's nearest neighbour."""
    slots.neighbour[slot], slots.neighbour_version[slot] = other, slots.version[other]
    slots.distance[slot], slots.tie[slot] = distance, tie


@inlined
def begin_search(slots: Slots, slot: int) -> float:
    """Forget the slot's neighbour. Return the limit, beyond which nothing need be offered."""
    slots.distance[slot] = np.inf
    return _NO_LIMIT


@inlined
def offer(slots: Slots, slot: int, other: int, distance: float) -> float:
    """Make `other` the neighbour if it is the closest so far, and return the new limit."""
    new, old, tie = rank(distance), rank(slots.distance[slot]), tie_key(slots, slot, other)
    if new < old or (new == old and tie < slots.tie[slot]):
        set_neighbour(slots, slot, other, distance, tie)
    return slots.distance[slot] * TIE_MARGIN


def offer_all(
    slots: Slots, searched: np.ndarray, rows: np.ndarray, others: np.ndarray, distances: np.ndarray
) -> None:
    """Give each of `searched` its closest candidate. `others[i]` is one for `searched[rows[i]]`."""
    ties = tie_key(slots, searched[rows], others)
    best = least_of_each(rows, len(searched), rank(distances), ties)
    set_neighbour(slots, searched, others[best], distances[best], ties[best])


@inlined
def larger_first(slots: Slots, one: Any, other: Any) -> tuple[Any, Any]:
    """Return the two slots with the larger cluster's first; of equals, that of the first leaf."""
    is_larger = slots.size[other] > slots.size[one]
    is_earlier = (slots.size[other] == slots.size[one]) & (slots.leaf[other] < slots.leaf[one])
    swap = (other - one) * (is_larger | is_earlier)
    return one + swap, other - swap


@inlined
def record(slots: Slots, log: MergeLog, merge: Any, searched: Any, kept: Any, gone: Any) -> None:
    """Log the merge of `searched` with its neighbour, and move the union into the slot `kept`."""
    log.first[merge], log.second[merge] = slots.leaf[kept], slots.leaf[gone]
    log.distance[merge], log.tie[merge] = slots.distance[searched], slots.tie[searched]
    slots.leaf[kept] = np.minimum(slots.leaf[kept], slots.leaf[gone])
    slots.size[kept] += slots.size[gone]
    slots.weight[kept] += slots.weight[gone]
    slots.version[kept] = slots.version[gone] = merge + 1
    slots.neighbour_version[kept] = _NEVER
    slots.is_active[gone], slots.neighbour[gone] = False, gone
