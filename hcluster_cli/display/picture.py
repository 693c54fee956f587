"""What the figures show, free of matplotlib so that it costs nothing to import."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hcluster_cli.dendrogram.cutting import Cut
from hcluster_cli.dendrogram.tree import Dendrogram

LeafDistances = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Takes two arrays of leaves and gives the distances between them, a row for each of the first."""


class Scattered(NamedTuple):
    """Points for a scatter plot."""

    values: np.ndarray
    """In the input's units."""
    scaled: np.ndarray
    """As they were clustered, for principal components."""
    labels: np.ndarray | None = None
    """Each one's cluster, unless they are the leaves and have the cut's."""


class HeatmapTable(NamedTuple):
    """A row of values for each leaf, and the tree of the columns of their `z_scores`."""

    values: np.ndarray
    column_tree: Dendrogram


@dataclass
class Picture:
    """What the figures show. With neither `rows` nor `distances`, a plot is the tree alone."""

    title: str
    tree: Dendrogram | None
    """Without one, a plot is the scatter alone."""
    leaf_ids: np.ndarray
    cut: Cut | None = None
    feature_names: Sequence[str] = ()
    leaf_noun: str = "row"
    """What a leaf is, such as "micro-cluster"."""
    rows: Scattered | None = None
    """There may be more of them than leaves."""
    representatives: Scattered | None = None
    distances: LeafDistances | None = None


def z_scores(values: np.ndarray) -> np.ndarray:
    """Standardise each column for the heatmap. Missing cells and constant columns become 0."""
    missing = np.isnan(values)
    counts = len(values) - missing.sum(axis=0)
    # Going through 0..1 makes a constant column exactly 0 and keeps squares within a float.
    scores = values - np.fmin.reduce(values, axis=0)
    scores[missing] = 0
    largest = scores.max(axis=0)
    scores /= np.where(largest > 0, largest, 1)
    scores -= scores.sum(axis=0) / np.maximum(counts, 1)
    scores[missing] = 0
    deviation = np.sqrt(np.einsum("ij,ij->j", scores, scores) / np.maximum(counts - 1, 1))
    scores /= np.where(deviation > 0, deviation, 1)
    return scores
