"""What a distance file gives, and what counts as rounding in one."""

from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError

from .faults import both

NOISE = 1e-6
"""What single precision leaves of a 0, and its relative error elsewhere."""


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

    def absent_error(self) -> DataError:
        """Make the error that names the first absent pair, for a job that needs them all."""
        count = len(self.ids)
        later_partners = np.bincount(self.first, minlength=count)
        item = int(np.argmax(later_partners < np.arange(count)[::-1]))
        other = np.setdiff1d(np.arange(item + 1, count), self.second[self.first == item])[0]
        return DataError(
            f"No distance is given between {both(self.ids, item, other)}. Give every pair: only "
            "single linkage's assignments at a --height can do without some."
        )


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


def midpoint(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return the mean of those values that are not NaN, exactly where they are equal."""
    low, high = np.fmin(one, other), np.fmax(one, other)
    return low + (high - low) / 2
