"""The clusters under way, each with its nearest neighbour, and the order among pairs.

Pairs are ordered by gap, then by joint size, then by a hash of the points. Gaps that differ only
by rounding count as equal, so every way of computing them merges the same pairs. A merge makes
its pairs larger, and so never moves one forward among its ties: reducible linkages stay so. The
hash spreads the winners of a tie over a grid, so that many pairs can merge at once.
"""

from __future__ import annotations

from typing import Any, NamedTuple, TypeVar

import numpy as np

from hcluster_cli.geometry.compiled import inlined
from hcluster_cli.geometry.products import least_of_each
from hcluster_cli.geometry.vectors import bits

FAR = 1e300
TIE_MARGIN = 1 + 2.0**-35
"""A gap more than this many times another does not tie with it."""

Columns = TypeVar("Columns", bound=tuple)


class Slots(NamedTuple):
    """A slot holds a cluster until that merges into another slot's."""

    leaf: np.ndarray
    """The cluster's first point, in an order that depends on the coordinates alone."""
    size: np.ndarray
    """Its rows, or 0 for an empty slot."""
    neighbour: np.ndarray
    seen: np.ndarray
    """The neighbour's size when it was found. If that has changed, the slot is stale."""
    gap: np.ndarray
    tie: np.ndarray


class Log(NamedTuple):
    """The merges made, each between the clusters of two leaves."""

    first: np.ndarray
    second: np.ndarray
    gap: np.ndarray
    tie: np.ndarray


def new_slots(size: np.ndarray, leaf: np.ndarray | None = None) -> Slots:
    count = len(size)
    leaf = np.arange(count) if leaf is None else leaf
    stale, tie = np.full(count, -1.0), np.zeros(count, np.int64)
    return Slots(leaf, size.astype(float), np.arange(count), stale, np.zeros(count), tie)


def take(columns: Columns, order: np.ndarray) -> Columns:
    """These rows of each array in a named tuple."""
    return type(columns)(*(column.take(order, axis=0) for column in columns))


def reordered(slots: Slots, order: np.ndarray) -> Slots:
    """Only the slots in `order`. One whose neighbour is left out is stale."""
    place = np.full(len(slots.size), -1)
    place[order] = np.arange(len(order))
    moved = take(slots, order)
    moved.neighbour[:] = place[moved.neighbour]
    orphans = np.flatnonzero(moved.neighbour < 0)
    moved.neighbour[orphans], moved.seen[orphans] = orphans, -1
    return moved


@inlined
def rank(gap: Any) -> Any:
    """A gap without its last 15 bits."""
    return (bits(gap) + (1 << 14)) >> 15


@inlined
def scrambled(leaf: Any) -> Any:
    """A one-to-one hash of 32 bits."""
    mixed = (leaf * 0x45D9F3B) & 0xFFFFFFFF
    return ((mixed ^ (mixed >> 15)) * 0x2C1B3C6D) & 0xFFFFFFFF


@inlined
def tie_key(slots: Slots, slot: Any, other: Any) -> Any:
    joint_size = np.int64(slots.size[slot] + slots.size[other])
    return joint_size << 32 | (scrambled(slots.leaf[slot]) ^ scrambled(slots.leaf[other]))


@inlined
def set_neighbour(slots: Slots, slot: Any, other: Any, gap: Any, tie: Any) -> None:
    slots.neighbour[slot], slots.seen[slot] = other, slots.size[other]
    slots.gap[slot], slots.tie[slot] = gap, tie


@inlined
def begin_search(slots: Slots, slot: int) -> float:
    """Returns the limit: a gap beyond it need not be offered."""
    slots.gap[slot] = np.inf
    return FAR


@inlined
def offer(slots: Slots, slot: int, other: int, gap: float) -> float:
    """Make `other` the neighbour if it is the closest so far. Returns the new limit."""
    new, old, tie = rank(gap), rank(slots.gap[slot]), tie_key(slots, slot, other)
    if new < old or (new == old and tie < slots.tie[slot]):
        set_neighbour(slots, slot, other, gap, tie)
    return slots.gap[slot] * TIE_MARGIN


def offer_all(
    slots: Slots, searched: np.ndarray, rows: np.ndarray, others: np.ndarray, gaps: np.ndarray
) -> None:
    """Give each of `searched` the closest of its nominees: `others[i]` is one for `rows[i]`."""
    ties = tie_key(slots, searched[rows], others)
    best = least_of_each(rows, len(searched), rank(gaps), ties)
    set_neighbour(slots, searched, others[best], gaps[best], ties[best])


@inlined
def record(slots: Slots, log: Log, at: Any, searched: Any, kept: Any, gone: Any) -> None:
    """Log the merge of `searched` with its neighbour, and empty the slot that is gone."""
    log.first[at], log.second[at] = slots.leaf[kept], slots.leaf[gone]
    log.gap[at], log.tie[at] = slots.gap[searched], slots.tie[searched]
    slots.leaf[kept] = np.minimum(slots.leaf[kept], slots.leaf[gone])
    slots.size[kept] += slots.size[gone]
    slots.size[gone], slots.neighbour[gone], slots.seen[kept] = 0, gone, -1
