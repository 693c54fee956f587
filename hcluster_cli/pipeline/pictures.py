"""A result as the figures want it."""

from __future__ import annotations

import numpy as np

from hcluster_cli.algorithms.agnes import agnes
from hcluster_cli.display.figures import heatmap_bytes, plot_bytes
from hcluster_cli.display.picture import Picture, z_scores
from hcluster_cli.errors import DataError
from hcluster_cli.geometry.metrics import measure
from hcluster_cli.geometry.work import Work
from hcluster_cli.pipeline.checks import picture_kind
from hcluster_cli.pipeline.request import Request
from hcluster_cli.pipeline.result import Features, Result

# Columns are compared on at most about this many cells, from evenly spaced rows.
_MOST_CELLS_COMPARED = 20_000_000


def plot(result: Result, request: Request, path: str, work: Work) -> bytes:
    work.progress("Drawing", 0, None)
    picture, columns = _picture(result, request)
    rows = result.rows or result.leaves
    if rows.features and len(columns):
        picture.points, picture.scaled = _shown(rows.features, columns, request)
        if rows is not result.leaves and picture.cut:
            picture.labels = result.assignments[0].labels
    if result.representatives:
        features, picture.representative_labels = result.representatives
        picture.representatives, picture.scaled_representatives = _shown(features, columns, request)
    return plot_bytes(picture, picture_kind(path))


def heatmap(result: Result, request: Request, path: str, work: Work) -> bytes:
    work.progress("Drawing", 0, None)
    picture, columns = _picture(result, request)
    column_tree = None
    if result.leaves.features and len(columns):
        values = picture.leaf_points = _shown(result.leaves.features, columns, request)[0]
        profiles = z_scores(values[:: values.size // _MOST_CELLS_COMPARED + 1]).T.copy()
        linkage = "average" if len(profiles) <= 5_000 else "ward"  # Ward needs no matrix.
        column_tree = agnes(measure(profiles, "euclidean"), linkage, Work(work.threads))
    elif not picture.distances:
        raise DataError("--heatmap has no numbers to show.")
    return heatmap_bytes(picture, column_tree, picture_kind(path))


def _picture(result: Result, request: Request) -> tuple[Picture, np.ndarray]:
    """What both figures share, and the columns that they show."""
    leaves, cut = result.leaves, None
    if len(result.assignments) == 1:
        cut = result.assignments[0].shown_cut()
    picture = Picture(result.method, result.tree, leaves.kept_ids, cut, leaf_noun=result.leaf_noun)
    columns = np.flatnonzero(leaves.features.is_numeric if leaves.features else [])
    if request.input.metric == "haversine":
        columns = columns[::-1]  # Longitude runs across a map.
    picture.feature_names = [result.origin.feature_names[column] for column in columns.tolist()]
    if not len(columns) and leaves.space:
        picture.distances = leaves.space.between
    return picture, columns


def _shown(
    features: Features, columns: np.ndarray, request: Request
) -> tuple[np.ndarray, np.ndarray | None]:
    """In the input's units, and as they were clustered if that differs."""
    chosen = (
        slice(None) if np.array_equal(columns, np.arange(len(features.is_numeric))) else columns
    )
    is_scaled = request.input.scale != "none"
    return features.values[:, chosen], features.points[:, chosen] if is_scaled else None
