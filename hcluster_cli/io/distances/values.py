"""What a distance file gives, and what counts as rounding in one."""

from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.metrics.condensed import DISTANCES_PER_TASK, pair_index
from hcluster_cli.runtime.memory import require_memory

from .faults import both
from .options import DistanceOptions

NOISE = 1e-6
"""What single precision leaves of a 0, and its relative error elsewhere."""
SPARSE_WAY_OUT = "List only the close pairs, and cut by single linkage at a --height."


class Distances(NamedTuple):
    """The distances between all pairs of some items."""

    ids: np.ndarray
    condensed: np.ndarray
    """As SciPy's pdist has it, for the items sorted by id. So the file's order breaks no tie."""
    position: np.ndarray
    """For each of `ids`, its place in that sort."""
    tab_separated: bool


class Pairs(NamedTuple):
    """Some of the pairs, each once, with `first` below `second`."""

    ids: np.ndarray
    first: np.ndarray
    second: np.ndarray
    distance: np.ndarray
    tab_separated: bool
    absent: float | None = None
    """The distance of every other pair, if they have one."""

    def completed(self) -> Distances:
        """Return all the distances, or raise a DataError if absent pairs have none."""
        count, position = len(self.ids), positions_by_id(self.ids)
        if self.absent is None and len(self.distance) < count * (count - 1) // 2:
            raise self._absent_error()
        require_room(count)
        condensed = np.full(count * (count - 1) // 2, self.absent or 0.0)
        for start in range(0, len(self.distance), DISTANCES_PER_TASK):
            part = slice(start, start + DISTANCES_PER_TASK)
            ends = position[self.first[part]], position[self.second[part]]
            condensed[pair_index(*ends, count)] = self.distance[part]
        return Distances(self.ids, condensed, position, self.tab_separated)

    def _absent_error(self) -> DataError:
        count = len(self.ids)
        later_partners = np.bincount(self.first, minlength=count)
        item = int(np.argmax(later_partners < np.arange(count)[::-1]))
        other = np.setdiff1d(np.arange(item + 1, count), self.second[self.first == item])[0]
        return DataError(
            f"No distance is given between {both(self.ids, item, other)}. Give every pair, or "
            "--absent D for the distance of the others. Only single linkage's assignments at a "
            "--height need neither."
        )


def require_room(count: int) -> None:
    """Raise a DataError unless the condensed matrix of so many items fits in memory."""
    require_memory(4 * count * count, f"A matrix of {count:,} items", SPARSE_WAY_OUT)


def positions_by_id(ids: np.ndarray) -> np.ndarray:
    """Return each id's place when they are sorted. Equal ids keep their order."""
    return np.argsort(np.argsort(ids, kind="stable"))


def differ(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Say where two values of one distance are farther apart than rounding explains."""
    gap, size = np.abs(one - other), np.maximum(one, other)
    differs = gap > NOISE * size
    for decimals in range(1, 10):
        doubtful = np.flatnonzero(differs & (gap <= 1.001 * 10.0**-decimals))
        if not len(doubtful):
            break
        a, b = one[doubtful], other[doubtful]
        is_rounded = (a.round(decimals) == a) | (b.round(decimals) == b)
        is_slight = (decimals >= 3) | (gap[doubtful] < size[doubtful] / 100)
        differs[doubtful[is_rounded & is_slight]] = False
    return differs


def joined(one: np.ndarray, other: np.ndarray, given: DistanceOptions) -> np.ndarray:
    """Join a file's two values for each pair. One stands alone where the other is NaN."""
    low, high = np.fmin(one, other), np.fmax(one, other)
    if given.symmetrize in ("min", "max"):  # The greater similarity is the lesser distance.
        return low if (given.symmetrize == "min") != given.similarities else high
    return low + (high - low) / 2
