"""An order that depends on the values alone, so that no result depends on the order of rows."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np


def sort_by(keys: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Sort by the first key, then the next; also say which positions differ from the one before.

    Unlike `np.lexsort`, this reads a later key only where the earlier ones tie. Entries that tie
    in every key keep their order.
    """
    remaining = iter(keys)
    first = next(remaining)
    order, leading = _by_leading_bits(first)
    differs = np.ones(len(order), bool)
    differs[1:] = leading[1:] != leading[:-1]
    tied, remaining = _tied(differs), chain([first], remaining)
    while len(tied) and (key := next(remaining, None)) is not None:
        _refine(order, differs, tied, key[order[tied]])
        tied = tied[_tied(differs[tied])]
    if len(tied):
        run = np.cumsum(differs[tied])
        order[tied] = np.sort(run * len(order) + order[tied]) % len(order)
    return order, differs


def _by_leading_bits(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sorting bits with the position packed behind them is several times quicker than argsort."""
    ranks = (values + 0.0).astype(np.float64, copy=False).view(np.int64)  # Adding ends -0.0.
    ranks ^= (ranks >> 63) & (2**63 - 1)
    low, high = (int(ranks.min()), int(ranks.max())) if len(ranks) else (0, 0)
    position_bits = len(ranks).bit_length()
    shift = max((high - low).bit_length() + position_bits - 62, 0)
    ranks >>= shift
    ranks -= low >> shift
    ranks <<= position_bits
    ranks |= np.arange(len(ranks))
    ranks.sort()
    return ranks & ((1 << position_bits) - 1), ranks >> position_bits


def _tied(differs: np.ndarray) -> np.ndarray:
    return np.flatnonzero(~(differs & np.append(differs[1:], True)))


def _refine(order: np.ndarray, differs: np.ndarray, tied: np.ndarray, values: np.ndarray) -> None:
    if not np.any((values[1:] != values[:-1]) & ~differs[tied[1:]]):
        return
    by_value = np.argsort(values)
    run = np.cumsum(differs[tied])[by_value]
    by_run = by_value[np.sort(run * len(tied) + np.arange(len(tied))) % len(tied)]
    order[tied], values = order[tied[by_run]], values[by_run]
    differs[tied[1:]] |= values[1:] != values[:-1]


class SortedRows(NamedTuple):
    order: np.ndarray
    """Every row, sorted by its coordinates."""
    differs: np.ndarray
    """For each position, whether its row is unlike the one before."""

    @property
    def distinct(self) -> np.ndarray:
        """The first row of each run of identical ones."""
        return self.order[self.differs]

    @property
    def starts(self) -> np.ndarray:
        return np.flatnonzero(self.differs)

    @property
    def counts(self) -> np.ndarray:
        return np.diff(self.starts, append=len(self.order))

    @property
    def inverse(self) -> np.ndarray:
        """For each row, its place among the distinct ones."""
        places = np.empty(len(self.order), np.int64)
        places[self.order] = np.cumsum(self.differs) - 1
        return places


def sort_rows(points: np.ndarray) -> SortedRows:
    """Sort the rows by their coordinates, missing ones last."""
    return SortedRows(*sort_by(np.fmin(column, np.inf) for column in points.T))


class Groups(NamedTuple):
    """Group g has `rows[edges[g]:edges[g + 1]]`."""

    rows: np.ndarray
    edges: np.ndarray

    @property
    def total(self) -> int:
        return len(self.edges) - 1

    @property
    def labels(self) -> np.ndarray:
        """The group of each of `rows`."""
        return np.repeat(np.arange(self.total), np.diff(self.edges))

    def without(self, is_dropped: np.ndarray) -> Groups:
        lengths = np.diff(self.edges)[~is_dropped]
        return Groups(self.rows[~is_dropped[self.labels]], np.append(0, np.cumsum(lengths)))


def group_rows(labels: np.ndarray, groups: int = 0) -> Groups:
    """Within a group, rows keep their order."""
    count = len(labels)
    rows = np.sort(labels.astype(np.int64) * count + np.arange(count)) % max(count, 1)
    return Groups(rows, np.append(0, np.cumsum(np.bincount(labels, minlength=groups))))


def sums_by_label(values: np.ndarray, labels: np.ndarray, groups: int) -> np.ndarray:
    """The sum of each group's rows."""
    width = values.shape[1]
    if width <= 4:
        return np.column_stack([np.bincount(labels, column, groups) for column in values.T])
    sums = np.zeros(groups * width)
    for part in np.array_split(np.arange(len(labels)), values.size // max(len(sums), 1 << 20) + 1):
        cells = labels[part, None].astype(np.int64) * width + np.arange(width)
        sums += np.bincount(cells.reshape(-1), values[part].reshape(-1), len(sums))
    return sums.reshape(groups, width)
