"""The heatmap's cells: a table or distance matrix in leaf order, reduced to what can be seen."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hcluster_cli.display.picture import LeafDistances, z_scores

MOST_BANDS = 500


class Cells(NamedTuple):
    values: np.ndarray
    """NaN where everything is missing."""
    notes: list[str]


def table_cells(table: np.ndarray, rows: np.ndarray, columns: np.ndarray, noun: str) -> Cells:
    """Mean z-scores over bands of neighbouring rows and columns."""
    scores = z_scores(table)
    starts = _edges(len(columns))[:-1]
    bands = []
    for start, stop in pairwise(_edges(len(rows))):
        band = rows[start:stop]
        sums = np.add.reduceat(scores[band].sum(axis=0)[columns], starts)
        counts = np.add.reduceat((~np.isnan(table[band])).sum(axis=0)[columns], starts)
        bands.append(sums / np.where(counts, counts, np.nan))
    values = np.array(bands)
    notes = [_averaging(len(rows), noun), _averaging(len(columns), "column")]
    return Cells(values, [*notes, "Dark grey cells are missing" if np.isnan(values).any() else ""])


def distance_cells(distances: LeafDistances, order: np.ndarray) -> Cells:
    shown = band_middles(order)
    note = f"Cells show {len(shown)} of them, evenly spaced in leaf order"
    return Cells(distances(shown, shown), [note] if len(shown) < len(order) else [])


def band_middles(order: np.ndarray) -> np.ndarray:
    edges = _edges(len(order))
    return order[(edges[:-1] + edges[1:]) // 2]


def _edges(count: int) -> np.ndarray:
    bands = min(count, MOST_BANDS)
    return np.arange(bands + 1) * count // bands


def _averaging(count: int, noun: str) -> str:
    if count <= MOST_BANDS:
        return ""
    fewest, rest = divmod(count, MOST_BANDS)
    amount = f"{fewest:,} or {fewest + 1:,}" if rest else f"{fewest:,}"
    return f"Each cell is the mean of {amount} neighbouring {noun}s"
