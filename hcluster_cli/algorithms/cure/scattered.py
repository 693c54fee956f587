"""Clusters that are known by a few scattered points, each moved part of the way to the mean."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.algorithms.merging.members import (
    Members,
    append_members,
    list_members,
    members_of_groups,
)
from hcluster_cli.algorithms.merging.slots import Slots, take
from hcluster_cli.geometry.compiled import Kernel, inlined, jitable, with_methods
from hcluster_cli.geometry.formulas import Formula, Squares, add_term, sweep
from hcluster_cli.geometry.sorting import Groups
from hcluster_cli.geometry.vectors import apply, greater, largest, lesser, take_columns, update


class Cure(NamedTuple):
    representatives: int = 10
    shrink: float = 0.3
    partitions: int = 1


class _Shapes(NamedTuple):
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    """The box around the representatives, which only the kd-tree keeps up."""
    spread: np.ndarray
    """Zeros: nothing adds to the distance of two representatives."""


class _Room(NamedTuple):
    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray


@with_methods
class Scattered(NamedTuple):
    """A `spatial.Model`, whose gaps are squared distances."""

    formula: Formula
    settings: Cure
    points: np.ndarray
    shrunk: np.ndarray
    """A cluster's representatives stand in the rows of its first members."""
    members: Members
    shapes: _Shapes
    room: _Room

    def extents(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.shapes.low, self.shapes.high, self.shapes.spread

    def lower_bound(self, total: float, size: float, other_size: float, spreads: float) -> float:
        return total

    def measure(self, slots: Slots, slot: int, other: int, limit: float, width: int) -> float:
        low, high, _ = self.extents()
        total = 0.0
        for axis in range(width):
            apart = max(low[other, axis] - high[slot, axis], low[slot, axis] - high[other, axis])
            total = add_term(self.formula, total, max(apart, 0.0), 0.0)
        if total > limit or other == slot or not slots.size[other]:
            return np.inf
        least, one = np.inf, self.members.first[slot]
        for _ in range(held_count(self, slot)):
            two = self.members.first[other]
            for _ in range(held_count(self, other)):
                total = 0.0
                for axis in range(width):
                    ends = self.shrunk[one, axis], self.shrunk[two, axis]
                    total = add_term(self.formula, total, ends[0], ends[1])
                least, two = min(least, total), self.members.following[two]
            one = self.members.following[one]
        return least

    def absorb(self, slots: Slots, kept: int, gone: int, width: int) -> None:
        unite(self, slots, kept, gone)
        _scatter(self, kept)
        _fit_box(self, kept)

    def _reordered(self, order: np.ndarray) -> Scattered:
        return self._replace(members=self.members.reordered(order), shapes=take(self.shapes, order))

    def _for_thread(self) -> Scattered:
        return self


def scattered(
    points: np.ndarray, weights: np.ndarray, groups: Groups, settings: Cure, compiled: bool
) -> tuple[Scattered, np.ndarray]:
    """A model with a slot for each group, and the groups' sizes."""
    rows, edges = groups
    size = np.add.reduceat(weights[rows], edges[:-1])
    first = points[rows[edges[:-1]]]
    offsets = (points[rows] - np.repeat(first, np.diff(edges), axis=0)) * weights[rows, None]
    mean = first + np.add.reduceat(offsets, edges[:-1]) / size[:, None]
    count, width = points.shape
    model = Scattered(
        Squares(),
        settings,
        points,
        points.copy(),
        members_of_groups(rows, edges, count),
        _Shapes(mean, first, first.copy(), np.zeros(len(size))),
        _Room(np.empty(count, np.int64), np.empty((width, count)), np.empty((2, count))),
    )
    if len(several := np.flatnonzero(np.diff(edges) > 1)):
        _scatter_all.when(compiled)(model, several)
    return model, size


def held_rows(model: Scattered, groups: Groups) -> Groups:
    """Where in `shrunk` the representatives of the groups are that a new model was made of."""
    rows, edges = groups
    place = np.arange(len(rows)) - np.repeat(edges[:-1], np.diff(edges))
    counts = np.minimum(np.diff(edges), model.settings.representatives)
    return Groups(rows[place < model.settings.representatives], np.append(0, np.cumsum(counts)))


def rescatter(model: Scattered, slot: int, compiled: bool) -> None:
    if compiled:
        _scatter_all.compiled(model, np.array([slot]))
    else:
        _scatter(model, slot)


@inlined
def held_count(model: Scattered, slot: int) -> int:
    return min(model.members.length[slot], model.settings.representatives)


@jitable
def unite(model: Scattered, slots: Slots, kept: int, gone: int) -> None:
    share = slots.size[gone] / (slots.size[kept] + slots.size[gone])
    update(_toward, model.shapes.mean[kept], model.shapes.mean[gone], share)
    append_members(model.members, kept, gone)


@jitable
def _scatter(model: Scattered, slot: int) -> None:
    """Pick the farthest from the mean, then each time the farthest from those picked."""
    rows, columns, values = model.room
    count, mean = list_members(model.members, slot, rows, 0), model.shapes.mean[slot]
    apart, to_pick = values[0, :count], values[1, :count]
    has_choice = count > model.settings.representatives
    if has_choice:
        take_columns(model.points, rows[:count], columns)
        sweep(model.formula, mean, columns, 0, apart)
    for held in range(held_count(model, slot)):
        pick = model.points[rows[largest(apart) if has_choice else held]]
        apply(_toward, model.shrunk[rows[held]], pick, mean, model.settings.shrink)
        if has_choice:
            sweep(model.formula, pick, columns, 0, to_pick if held else apart)
            if held:
                update(lesser, apart, to_pick, 0.0)


@inlined
def _toward(start: Any, end: Any, share: float) -> Any:
    return start + (end - start) * share


@jitable
def _fit_box(model: Scattered, slot: int) -> None:
    """Follows `_scatter`, which leaves the members listed."""
    low, high = model.shapes.low[slot], model.shapes.high[slot]
    low[:], high[:] = np.inf, -np.inf
    for held in range(held_count(model, slot)):
        update(lesser, low, model.shrunk[model.room.rows[held]], 0.0)
        update(greater, high, model.shrunk[model.room.rows[held]], 0.0)


@Kernel
def _scatter_all(model: Scattered, slots: np.ndarray) -> None:
    for i in range(len(slots)):
        _scatter(model, slots[i])
        _fit_box(model, slots[i])
