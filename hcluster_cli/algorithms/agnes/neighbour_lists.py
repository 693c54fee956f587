"""For each cluster, the few that were nearest when it last looked at all of them.

A list comes with a lower bound of the distance to every cluster that is not on it. Under a
reducible linkage, no merge among those can come below that bound. So while something on the list
is below it, the list alone gives the nearest neighbour. All values are in the unit of the products.
"""

from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.runtime.sorting import roots_of

# Longer lists last for more rounds, and cost more to select and to keep up.
_LENGTH = 16
OUTDATED = -1
"""No cluster has this version, so an entry that has noted it is measured again."""


class NeighbourLists(NamedTuple):
    """A row for each slot, which is the list's owner."""

    listed: np.ndarray
    bounds: np.ndarray
    """A lower bound of the distance to each listed slot."""
    versions: np.ndarray
    """The version that each listed slot had when it was measured."""
    unlisted_bound: np.ndarray
    """The lower bound for all other slots, or 0 if the owner has no list."""
    parent: np.ndarray
    """The slot into which each one has merged, or itself: a union-find forest."""

    def fill(self, owners: np.ndarray, bounds: np.ndarray, first: int, version: np.ndarray) -> None:
        """Make new lists from each owner's bounds to the slots from `first` on."""
        columns = _least_columns(bounds, _LENGTH + 1)
        least, listed = np.take_along_axis(bounds, columns, axis=1), columns[:, :-1] + first
        self.listed[owners], self.bounds[owners] = listed, least[:, :-1]
        self.versions[owners], self.unlisted_bound[owners] = version[listed], least[:, -1]

    def nearer_half(self, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the nearer half of each list, and the lower bound for all other slots."""
        half = _LENGTH // 2
        order = np.argpartition(self.bounds[owners], half, axis=1)
        bound = np.minimum(self.unlisted_bound[owners], self.bounds[owners, order[:, half]])
        return self.listed[owners[:, None], order[:, :half]], bound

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
