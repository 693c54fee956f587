"""The heatmap's cells: a table or distance matrix in leaf order, reduced to what can be seen."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .picture import MOST_NAMED_LEAVES, LeafDistances

# About the pixels of the heatmap. More bins could not be seen.
USUAL_BINS = 500


class Bins(NamedTuple):
    """Runs of neighbouring leaves, each of which is drawn as one row or column of cells."""

    order: np.ndarray
    edges: np.ndarray
    """Where in `order` each bin starts, and then where the last one stops."""
    breaks: np.ndarray
    """The bins that have a gap before them."""

    @property
    def members(self) -> list[np.ndarray]:
        """Return the leaves of each bin."""
        return np.split(self.order, self.edges[1:-1])

    @property
    def are_leaves(self) -> bool:
        """Say if each bin is one leaf."""
        return len(self.edges) > len(self.order)

    @property
    def middles(self) -> np.ndarray:
        """Return the leaf in the middle of each bin."""
        return self.order[(self.edges[:-1] + self.edges[1:]) // 2]

    def averaging(self, noun: str) -> str:
        """Say how many leaves a cell stands for, unless it is one."""
        if self.are_leaves:
            return ""
        sizes = np.diff(self.edges)
        amount = f"{'up to ' * bool(np.ptp(sizes))}{sizes.max():,}"
        return f"Each cell is the mean of {amount} neighbouring {noun}s"


def bins_of(order: np.ndarray, gaps: np.ndarray) -> Bins:
    """Divide the leaves into bins, none of which spans any of the `gaps`, which are places."""
    count = len(order)
    if count <= MOST_NAMED_LEAVES:
        return Bins(order, np.arange(count + 1), gaps)
    starts = []
    for start, stop in pairwise([0, *gaps.tolist(), count]):
        bins = max(round((stop - start) * USUAL_BINS / count), 1)
        starts.append(start + np.arange(bins) * (stop - start) // bins)
    edges = np.concatenate([*starts, [count]])
    return Bins(order, edges, np.searchsorted(edges, gaps))


def table_cells(table: np.ndarray, rows: Bins, columns: Bins) -> np.ndarray:
    """Return the mean of each bin of rows over each bin of columns, or NaN if all are missing."""
    cells = []
    for members in rows.members:
        block = table[members]
        sums = np.add.reduceat(np.nansum(block, axis=0)[columns.order], columns.edges[:-1])
        counts = np.add.reduceat((~np.isnan(block)).sum(axis=0)[columns.order], columns.edges[:-1])
        cells.append(sums / np.where(counts, counts, np.nan))
    return np.array(cells)


def distance_cells(distances: LeafDistances, bins: Bins) -> np.ndarray:
    """Return the distances between the middle leaves of the bins."""
    return distances(bins.middles, bins.middles)


def quantile_cells(values: np.ndarray, groups: list[np.ndarray], count: int) -> np.ndarray:
    """Return `count` evenly spaced quantiles of each group's values, with missing ones last.

    Side by side, they show each level's share of the group. Single leaves need one cell only.
    """
    if all(len(group) == 1 for group in groups):
        return values[np.concatenate(groups)][:, None]
    shares = (np.arange(count) + 0.5) / count
    return np.array([np.sort(values[own])[(shares * len(own)).astype(int)] for own in groups])
