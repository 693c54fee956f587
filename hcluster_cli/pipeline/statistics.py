"""The tables that describe clusters instead of listing rows."""

from __future__ import annotations

import numpy as np

from hcluster_cli.dendrogram import scores
from hcluster_cli.dendrogram.cutting import cluster_nodes
from hcluster_cli.dendrogram.order import layout, node_heights
from hcluster_cli.geometry.medoids import medoids
from hcluster_cli.geometry.metrics import from_globe, on_globe
from hcluster_cli.geometry.precision import range_exponent
from hcluster_cli.geometry.sorting import Groups, group_rows
from hcluster_cli.geometry.work import Work
from hcluster_cli.pipeline.cuts import height_and_gap
from hcluster_cli.pipeline.request import Request
from hcluster_cli.pipeline.result import Features, Result, Rows

Columns = list[tuple[str, np.ndarray]]


def _clusters(result: Result, request: Request, work: Work) -> Columns:
    """Only a cluster that is a subtree has a height. Outliers, cluster 0, have no medoid either."""
    (cut, labels, sizes, label_leaves), rows = result.assignments[0], result.rows
    assert rows
    assert labels is not None
    numbers, groups = np.flatnonzero(sizes), group_rows(labels)
    heights = np.full(max(len(sizes), cut.clusters + 1), np.nan)
    if result.tree:
        nodes, owners = cluster_nodes(result.tree, layout(result.tree), label_leaves())
        heights[owners] = node_heights(result.tree)[nodes]
    medoid = np.ma.masked_all(len(numbers), rows.ids.dtype)
    if rows.space:
        clusters = groups.without((sizes == 0) | (np.arange(len(sizes)) == 0))
        medoid[numbers > 0] = rows.kept_ids[medoids(rows.space, clusters, work)]
    columns = [("cluster", numbers), ("size", sizes[numbers]), ("height", heights[numbers])]
    columns.append(("medoid", medoid))
    if rows.features:
        means = _means(rows.features, groups.without(sizes == 0), request.input.metric)
        columns += _feature_columns(result, means, rows.features.is_numeric, columns)
    return columns


def _means(features: Features, groups: Groups, metric: str) -> np.ndarray:
    """Of the cells that are there. Places are averaged on the globe, which has no edge."""
    values, starts = features.values.take(groups.rows, axis=0), groups.edges[:-1]
    if metric == "haversine":
        return from_globe(np.add.reduceat(on_globe(values), starts))
    is_there = ~np.isnan(values)
    exponent = range_exponent(values, power=1)
    sums = np.add.reduceat(np.ldexp(np.where(is_there, values, 0.0), -exponent), starts)
    counts = np.add.reduceat(is_there, starts, dtype=np.int64)
    return np.where(counts > 0, np.ldexp(sums / np.maximum(counts, 1), exponent), np.nan)


def _feature_columns(
    result: Result, values: np.ndarray, is_numeric: np.ndarray, before: Columns
) -> Columns:
    taken = {name for name, _ in before}
    return [
        (f"{name}_mean" if name in taken else name, values[:, column])
        for column, name in enumerate(result.origin.feature_names)
        if is_numeric[column]
    ]


def _scores(result: Result, request: Request, work: Work) -> Columns:
    assignments, tree, rows = result.assignments, result.tree, result.rows
    assert rows
    silhouette, variance_ratio, height, gap = np.full((4, len(assignments)), np.nan)
    if tree:
        height, gap = np.array([height_and_gap(tree, own.cut) for own in assignments]).T
    if rows.space:
        labelings = [own.labels for own in assignments if own.labels is not None]
        partitions = scores.partitions_of(labelings)
        silhouette = scores.silhouettes(rows.space, partitions, request.seed, work)
        if (points := _coordinates(rows)) is not None:
            variance_ratio = scores.calinski_harabasz(points, partitions)
    counts = np.array([np.count_nonzero(own.sizes[1:]) for own in assignments])
    return [
        ("k", counts),
        ("height", height),
        ("gap", gap),
        ("silhouette", silhouette),
        ("calinski_harabasz", variance_ratio),
    ]


def _coordinates(rows: Rows) -> np.ndarray | None:
    """In which to measure variance. Distances, categories and missing cells have none."""
    if rows.space and rows.space.is_euclidean:
        return rows.space.points
    if rows.features and rows.features.is_numeric.all():
        return None if np.isnan(rows.features.points).any() else rows.features.points
    return None


def _representatives(result: Result, request: Request, work: Work) -> Columns:
    assert result.representatives
    features, labels = result.representatives
    columns = [("cluster", labels)]
    return columns + _feature_columns(result, features.values, features.is_numeric, columns)


TABLES = {"clusters": _clusters, "scores": _scores, "representatives": _representatives}
