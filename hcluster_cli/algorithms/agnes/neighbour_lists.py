"""For each cluster, the few that were nearest when it last looked at all of them.

A list comes with a lower bound of the distance to every cluster that is not on it. Under a
reducible linkage, no merge among those can come below that bound. So while something on the list
is below it, the list alone gives the nearest neighbour. All values are in the unit of the products.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.neighbors.bounds import ABSENT
from hcluster_cli.neighbors.near_pairs import Entries
from hcluster_cli.runtime.sorting import roots_of
from hcluster_cli.runtime.vectors import float_bits

# Longer lists last for more rounds, and cost more to select and to keep up.
_LENGTH = 24

PairBounds = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Gives a lower bound of the distance from each of some slots to its partner."""


class NeighbourLists(NamedTuple):
    """A row for each slot, which is the list's owner."""

    listed: np.ndarray
    bounds: np.ndarray
    """A lower bound of the distance to each listed slot, or infinity in an empty place."""
    versions: np.ndarray
    """The version that each listed slot had when it was measured."""
    unlisted_bound: np.ndarray
    """The lower bound for all other slots, or 0 if the owner has no list."""
    parent: np.ndarray
    """The slot into which each one has merged, or itself: a union-find forest."""

    def fill(
        self, owners: np.ndarray, bounds: np.ndarray, others: np.ndarray, version: np.ndarray
    ) -> None:
        """Make new lists from a row of bounds to `others` for each owner."""
        columns = _least_columns(bounds, _LENGTH + 1)
        least = np.take_along_axis(bounds, columns, axis=1)
        listed = np.take_along_axis(np.broadcast_to(others, bounds.shape), columns[:, :-1], axis=1)
        self.listed[owners], self.bounds[owners] = listed, least[:, :-1]
        self.versions[owners], self.unlisted_bound[owners] = version[listed], least[:, -1]

    def fill_all(self, thresholds: np.ndarray, entries: Entries, version: np.ndarray) -> None:
        """Make every list anew, from all the entries that are under their owners' thresholds."""
        # A float's leading bits are enough to sort by, and without the rest it is still a bound.
        leading = float_bits(np.maximum(entries.bound, 0) + 0.0) >> 28
        keys = entries.owner.astype(np.int64) << 35 | leading
        order = np.argsort(keys)
        sizes = np.bincount(entries.owner, minlength=len(thresholds))
        starts = np.cumsum(sizes) - sizes
        self.bounds[:], self.unlisted_bound[:] = np.inf, thresholds
        for place in range(_LENGTH + 1):
            owners = np.flatnonzero(sizes > place)
            chosen = order[starts[owners] + place]
            bounds = (leading[chosen] << 28).view(np.float64)
            if place < _LENGTH:
                self.listed[owners, place] = entries.other[chosen]
                self.bounds[owners, place] = bounds
            else:
                self.unlisted_bound[owners] = bounds
        self.versions[:] = version[self.listed]

    def renewed(
        self, owners: np.ndarray, version: np.ndarray, measure: PairBounds
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the owners' entries and bounds, with the least bound of each list up to date.

        An entry that has merged stands for the union. A union is no nearer than both its parts, so
        the old bounds still hold between them, and only one that could be least is measured again.
        """
        listed, bounds = self.parent.take(self.listed[owners]), self.bounds[owners]
        has_merged = version.take(listed) != self.versions[owners]
        limits = np.minimum(self.unlisted_bound[owners], ABSENT / 2)
        limits = np.minimum(np.where(has_merged, np.inf, bounds).min(axis=1), limits)
        row, column = np.nonzero(has_merged & (bounds < limits[:, None]))
        if len(row):
            one, other = owners[row], listed[row, column]
            self.bounds[one, column] = bounds[row, column] = measure(one, other)
            self.listed[one, column], self.versions[one, column] = other, version[other]
        return listed, bounds

    def join(
        self, kept: np.ndarray, gone: np.ndarray, version: np.ndarray, measure: PairBounds
    ) -> None:
        """`fill` the list of each union, which is in `kept`, from what its two parts had listed."""
        both = self.parent.take(np.hstack([self.listed[kept], self.listed[gone]]))
        is_used = np.hstack([self.bounds[kept], self.bounds[gone]]) < ABSENT / 2
        both = np.sort(np.where(is_used, both, kept[:, None]), axis=1)
        is_new = np.diff(both, axis=1, prepend=-1) > 0
        row, column = np.nonzero(is_new & (both != kept[:, None]))
        bounds = np.full(both.shape, np.inf, self.bounds.dtype)
        bounds[row, column] = measure(kept[row], both[row, column])
        self.fill(kept, bounds, both, version)

    def compress_paths(self) -> None:
        """Make each slot's parent the active slot that now holds its points."""
        self.parent[:] = roots_of(self.parent)

    def compacted(self, active: np.ndarray) -> "NeighbourLists":
        """Return the lists of the `active` slots, with all slots numbered as they will be."""
        self.compress_paths()
        place = np.zeros(len(self.parent), np.int32)
        place[active] = np.arange(len(active))
        listed = place[self.parent][self.listed[active]]
        kept = self.bounds[active], self.versions[active], self.unlisted_bound[active]
        return NeighbourLists(listed, *kept, place[active])


def empty_lists(count: int, precision: Any) -> NeighbourLists:
    """Return lists for `count` slots that have not searched yet."""
    listed, versions = np.zeros((2, count, _LENGTH), np.int32)
    bounds, parent = np.zeros((count, _LENGTH), precision), np.arange(count, dtype=np.int32)
    return NeighbourLists(listed, bounds, versions, np.zeros(count), parent)


def _least_columns(values: np.ndarray, count: int) -> np.ndarray:
    """Return the columns of each row's `count` least values, the greatest of them last.

    A shorter row repeats one. On long rows this takes a fifth of the time of `argpartition`.
    """
    rows, width = values.shape
    depth = int((width / count / 2) ** 0.5)
    if depth < 4:
        order = np.argpartition(values, min(count, width) - 1, axis=1)
        return order[:, np.arange(count).clip(max=width - 1)]
    # Minima over strided groups take one quick pass, and the least values lie in the least groups.
    groups = width // depth
    minima = values[:, : depth * groups].reshape(rows, depth, groups).min(axis=1)
    best = np.argpartition(minima, count - 1, axis=1)[:, :count]
    members = (best[:, :, None] + np.arange(depth) * groups).reshape(rows, -1)
    columns = np.hstack([members, np.tile(np.arange(depth * groups, width), (rows, 1))])
    chosen = values.reshape(-1).take(columns + np.arange(rows)[:, None] * width)
    least = np.argpartition(chosen, count - 1, axis=1)[:, :count]
    return np.take_along_axis(columns, least, axis=1)
