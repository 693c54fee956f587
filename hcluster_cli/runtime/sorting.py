"""Sorting rows by their values, so that no result depends on their order, and grouping them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .jit import inlined

# Whole rows are compared after so many keys, and again each time that number has doubled.
_KEYS_BEFORE_ROWS, _CELLS_COMPARED = 8, 1 << 16


def sort_by(
    keys: Iterable[np.ndarray], table: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Sort stably by the first key, then the next, and so on.

    Return the order, and for each position in it whether its keys differ from those before it.
    Unlike `np.lexsort`, this reads a later key only where the earlier ones tie, which is several
    times quicker on most data. NaN is greatest. If the keys are the columns of a `table`, giving
    that spares reading all of them for rows that are identical.
    """
    remaining = iter(keys)
    values = _without_nan(next(remaining))
    order = np.argsort(values)
    values = values.take(order)
    differs = np.ones(len(order), bool)
    differs[1:] = values[1:] != values[:-1]
    tied = _tied_positions(differs)
    for read, key in enumerate(remaining, 1):
        if table is not None and read >= _KEYS_BEFORE_ROWS and read.bit_count() == 1:
            tied = tied[_in_mixed_runs(table, order[tied], differs[tied])]
        if not len(tied):
            break
        values = _without_nan(key[order[tied]])
        if np.any((values[1:] != values[:-1]) & ~differs[tied[1:]]):
            by_value = np.argsort(values)
            by_run = by_value[stable_order(np.cumsum(differs[tied])[by_value])]
            order[tied], values = order[tied[by_run]], values[by_run]
            differs[tied[1:]] |= values[1:] != values[:-1]
            tied = tied[_tied_positions(differs[tied])]
    # Entries that tie in every key go back into the order in which they came.
    tied = _tied_positions(differs)
    run = np.cumsum(differs[tied])
    order[tied] = np.sort(run * len(order) + order[tied]) % len(order)
    return order, differs


def _without_nan(values: np.ndarray) -> np.ndarray:
    return np.fmin(values, np.inf) if values.dtype.kind == "f" else values


def _in_mixed_runs(table: np.ndarray, rows: np.ndarray, begins: np.ndarray) -> np.ndarray:
    """Say for each of these rows, which form runs, if any two rows of its run differ."""
    changes, step = np.zeros(len(rows), bool), _CELLS_COMPARED // table.shape[1] + 1
    for start in range(1, len(rows), step):
        block = table[rows[start - 1 : start + step]]
        changes[start : start + step] = (block[1:] != block[:-1]).any(axis=1)
    run = np.cumsum(begins) - 1
    return np.bincount(run, changes & ~begins)[run] > 0


def _tied_positions(differs: np.ndarray) -> np.ndarray:
    """Return the positions that are in a run of two or more equal entries."""
    is_alone = differs & np.append(differs[1:], True)
    return np.flatnonzero(~is_alone)


def stable_order(labels: np.ndarray) -> np.ndarray:
    """Return the stable argsort of small whole numbers, in a third of the time that NumPy takes."""
    count = max(len(labels), 1)
    return np.sort(labels.astype(np.int64) * count + np.arange(len(labels))) % count


class SortedRows(NamedTuple):
    """Rows sorted by their coordinates, so that identical rows form runs."""

    order: np.ndarray
    differs: np.ndarray
    """For each position in `order`, whether a new run begins there."""

    @property
    def distinct(self) -> np.ndarray:
        """Return the first row of each run."""
        return self.order[self.differs]

    @property
    def counts(self) -> np.ndarray:
        """Return the length of each run."""
        return np.diff(np.flatnonzero(self.differs), append=len(self.order))

    @property
    def inverse(self) -> np.ndarray:
        """Return the number of each row's run."""
        runs = np.empty(len(self.order), np.int64)
        runs[self.order] = np.cumsum(self.differs) - 1
        return runs


def sort_rows(points: np.ndarray) -> SortedRows:
    """Sort the rows by their coordinates, missing ones last."""
    return SortedRows(*sort_by(points.T, points))


class Groups(NamedTuple):
    """Rows listed by group: group g has `rows[offsets[g]:offsets[g + 1]]`."""

    rows: np.ndarray
    offsets: np.ndarray

    @property
    def total(self) -> int:
        """Return the number of groups."""
        return len(self.offsets) - 1

    @property
    def sizes(self) -> np.ndarray:
        """Return the number of rows in each group."""
        return np.diff(self.offsets)

    @property
    def labels(self) -> np.ndarray:
        """Return the group of each entry of `rows`."""
        return np.repeat(np.arange(self.total), self.sizes)

    def without(self, is_dropped: np.ndarray) -> "Groups":
        """Return the groups that are not marked in `is_dropped`."""
        return groups_of_sizes(self.rows[~is_dropped[self.labels]], self.sizes[~is_dropped])


def groups_of_sizes(rows: np.ndarray, sizes: np.ndarray) -> Groups:
    """Divide a list of rows into consecutive groups of these sizes."""
    return Groups(rows, np.append(0, np.cumsum(sizes)))


def group_rows(labels: np.ndarray) -> Groups:
    """Group the rows by their labels, from 0 up. Within a group, rows keep their order."""
    return groups_of_sizes(stable_order(labels), np.bincount(labels))


def cluster_members(labels: np.ndarray) -> Groups:
    """Group the rows by cluster, leaving out cluster 0 and any number that no row has."""
    groups = group_rows(labels)
    return groups.without((groups.sizes == 0) | (np.arange(groups.total) == 0))


@inlined
def root_of(parent: np.ndarray, item: int) -> int:
    """Return the root of an item's set, which is its own parent, and halve the path to it."""
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item


def roots_of(parent: np.ndarray) -> np.ndarray:
    """Return each node's root by pointer jumping. A root is its own parent."""
    while not np.array_equal(grandparent := parent.take(parent), parent):
        parent = grandparent
    return parent


def sums_by_label(values: np.ndarray, labels: np.ndarray, groups: int) -> np.ndarray:
    """Return the sum of the rows of `values` that have each label below `groups`."""
    width = values.shape[1]
    if width <= 4:  # Up to here, reading the table once for each column is the quicker way.
        return np.column_stack([np.bincount(labels, column, groups) for column in values.T])
    sums = np.zeros(groups * width)
    parts = values.size // max(len(sums), 1 << 20) + 1
    for part in np.array_split(np.arange(len(labels)), parts):
        cells = labels[part, None].astype(np.int64) * width + np.arange(width)
        sums += np.bincount(cells.reshape(-1), values[part].reshape(-1), len(sums))
    return sums.reshape(groups, width)
