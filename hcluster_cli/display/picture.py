"""What the figures show, free of matplotlib so that it costs nothing to import."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hcluster_cli.dendrogram.tree import Dendrogram

if TYPE_CHECKING:
    from hcluster_cli.dendrogram.cutting import Cut

# Takes two arrays of leaves and gives the distances between them, a row for each of the first.
LeafDistances = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass
class Picture:
    """With neither `points` nor `distances`, a plot is the dendrogram alone."""

    title: str
    tree: Dendrogram | None
    """Without one, a plot is the scatter alone."""
    leaf_ids: np.ndarray
    cut: Cut | None = None
    points: np.ndarray | None = None
    """The rows to scatter, in the input's units. There may be more of them than leaves."""
    labels: np.ndarray | None = None
    """The cluster of each of `points`, if that is not the cut's label of the same leaf."""
    feature_names: Sequence[str] = ()
    leaf_points: np.ndarray | None = None
    """A row for each leaf, for the heatmap."""
    distances: LeafDistances | None = None
    representatives: np.ndarray | None = None
    """In the units of `points`."""
    representative_labels: np.ndarray | None = None
    scaled: np.ndarray | None = None
    """`points` as they were clustered, if that differs, for principal components."""
    scaled_representatives: np.ndarray | None = None
    """In the units of `scaled`; needed whenever both it and `representatives` are given."""
    leaf_noun: str = "row"
    """What a leaf is, such as "micro-cluster"."""


def z_scores(values: np.ndarray) -> np.ndarray:
    """The heatmap's values, a column a feature. Missing cells and constant columns are 0."""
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
