"""For each cluster, the few that were nearest when it last looked at all of them.

Under a reducible linkage, no merge among the others can come below the floor under their gaps. So
while something on the list is below that floor, the list alone gives the nearest neighbour.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

LENGTH = 16


class Shortlists(NamedTuple):
    slot: np.ndarray
    bound: np.ndarray
    """A lower bound of the gap to each listed slot."""
    seen: np.ndarray
    """The size that it had then, or 0 if the list's owner has grown since."""
    floor: np.ndarray
    heir: np.ndarray
    """The slot into which each one has merged, or itself."""

    def fill(self, owners: np.ndarray, bounds: np.ndarray, first: int, size: np.ndarray) -> None:
        """From each owner's bounds to the slots from `first` on."""
        columns = _least_columns(bounds, LENGTH + 1)
        least, listed = np.take_along_axis(bounds, columns, axis=1), columns[:, :-1] + first
        self.slot[owners], self.bound[owners] = listed, least[:, :-1]
        self.seen[owners], self.floor[owners] = size[listed], least[:, -1]

    def best_half(self, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nearer half of each list, and the floor under everything else."""
        order = np.argpartition(self.bound[owners], LENGTH // 2, axis=1)
        floor = np.minimum(self.floor[owners], self.bound[owners, order[:, LENGTH // 2]])
        return self.slot[owners[:, None], order[:, : LENGTH // 2]], floor

    def follow_merges(self) -> None:
        while not np.array_equal(later := self.heir[self.heir], self.heir):
            self.heir[:] = later

    def compacted(self, live: np.ndarray) -> Shortlists:
        self.follow_merges()
        place = np.zeros(len(self.heir), np.int32)
        place[live] = np.arange(len(live))
        slot = place[self.heir][self.slot[live]]
        return Shortlists(slot, self.bound[live], self.seen[live], self.floor[live], place[live])


def empty_shortlists(count: int, precision: Any) -> Shortlists:
    slot, bound = np.zeros((count, LENGTH), np.int32), np.zeros((count, LENGTH), precision)
    return Shortlists(slot, bound, slot.copy(), np.zeros(count), np.arange(count, dtype=np.int32))


def _least_columns(values: np.ndarray, count: int) -> np.ndarray:
    """The columns of each row's least values, the greatest of them last. Short rows repeat one."""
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
    return np.take_along_axis(
        columns, np.argpartition(chosen, count - 1, axis=1)[:, :count], axis=1
    )
