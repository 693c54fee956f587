"""What a distance file gives, and what counts as rounding in one."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.formats.table.cells import shown

NOISE = 1e-6
"""What single precision leaves of a 0, and its relative error elsewhere."""


class Distances(NamedTuple):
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


def both(ids: np.ndarray, item: int, other: int) -> str:
    return f"{shown(str(ids[item]))} and {shown(str(ids[other]))}"


def differ(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Where two values of one distance are farther apart than rounding explains."""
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
    """The mean of those that are not NaN, and exact where they are equal."""
    low, high = np.fmin(one, other), np.fmax(one, other)
    return low + (high - low) / 2


def conflict_error(place: str, pair: str, here: float, earlier: float) -> DataError:
    return DataError(
        f"{place}: the distance between {pair} is {here:.15g} here but {earlier:.15g} earlier. "
        "Make the two agree, or keep only one."
    )


def negative_error(place: str, pair: str, distance: float) -> DataError:
    return DataError(f"{place}: the distance between {pair} is negative ({distance:.15g}).")


def similarity_error(place: str, own_value: float) -> DataError:
    return DataError(
        f"{place}: an item has {own_value:g} with itself, so these look like similarities. "
        f"Convert them to distances first, for instance as {own_value:g} minus each."
    )
