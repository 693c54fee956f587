"""The heatmap's cells: a table or distance matrix in leaf order, reduced to what can be seen."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .picture import LeafDistances, z_scores

# About the pixels of the heatmap. More bins could not be seen.
MOST_BINS = 500


class Binned(NamedTuple):
    """A heatmap's cells, and notes on how they were reduced."""

    values: np.ndarray
    """NaN where everything is missing."""
    notes: list[str]


def table_cells(table: np.ndarray, rows: np.ndarray, columns: np.ndarray, noun: str) -> Binned:
    """Return the mean z-scores over bins of neighbouring rows and columns."""
    scores = z_scores(table)
    starts = _edges(len(columns))[:-1]
    bins = []
    for start, stop in pairwise(_edges(len(rows))):
        members = rows[start:stop]
        sums = np.add.reduceat(scores[members].sum(axis=0)[columns], starts)
        counts = np.add.reduceat((~np.isnan(table[members])).sum(axis=0)[columns], starts)
        bins.append(sums / np.where(counts, counts, np.nan))
    values = np.array(bins)
    notes = [_averaging(len(rows), noun), _averaging(len(columns), "column")]
    return Binned(values, [*notes, "Dark grey cells are missing" if np.isnan(values).any() else ""])


def distance_cells(distances: LeafDistances, order: np.ndarray) -> Binned:
    """Return the distances between the middle leaves of the bins."""
    shown = bin_middles(order)
    note = f"Binned show {len(shown)} of them, evenly spaced in leaf order"
    return Binned(distances(shown, shown), [note] if len(shown) < len(order) else [])


def bin_middles(order: np.ndarray) -> np.ndarray:
    """Return the leaf in the middle of each bin of this leaf order."""
    edges = _edges(len(order))
    return order[(edges[:-1] + edges[1:]) // 2]


def _edges(count: int) -> np.ndarray:
    bins = min(count, MOST_BINS)
    return np.arange(bins + 1) * count // bins


def _averaging(count: int, noun: str) -> str:
    if count <= MOST_BINS:
        return ""
    fewest, rest = divmod(count, MOST_BINS)
    amount = f"{fewest:,} or {fewest + 1:,}" if rest else f"{fewest:,}"
    return f"Each cell is the mean of {amount} neighbouring {noun}s"
