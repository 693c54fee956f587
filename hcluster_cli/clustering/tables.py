"""The tables that describe clusters instead of listing rows, each as named columns."""

import numpy as np

from hcluster_cli.dendrogram.cutting import cluster_nodes, height_and_gap
from hcluster_cli.dendrogram.order import leaf_order, node_heights
from hcluster_cli.dendrogram.scores import calinski_harabasz, silhouettes
from hcluster_cli.metrics.precision import range_exponent
from hcluster_cli.metrics.transforms import from_globe, on_globe
from hcluster_cli.neighbors.medoids import medoids
from hcluster_cli.prepare.rows import Rows, TableInfo, widened
from hcluster_cli.runtime.sorting import Groups, cluster_members, group_rows
from hcluster_cli.runtime.work import Work

from .model import Model, coordinates_of, rows_at
from .results import Clustering, HeldClustering
from .settings import Cure

NamedColumns = list[tuple[str, np.ndarray]]


def cluster_table(clustering: HeldClustering, work: Work) -> NamedColumns:
    """Describe each cluster of the first cut by its size, height, medoid and means.

    Only a cluster that is a subtree has a height. Outliers, cluster 0, have no medoid either.
    """
    fit, rows, labels = clustering.fit, clustering.rows, clustering.labels[0]
    sizes = clustering.partitions[0].sizes
    numbers, heights = np.flatnonzero(sizes), np.full(len(sizes), np.nan)
    if tree := fit.merges:
        leaf_labels = clustering.partitions[0].shown_cut().labels
        nodes, owners = cluster_nodes(tree, leaf_order(tree), leaf_labels)
        heights[owners] = node_heights(tree)[nodes]
    medoid = np.ma.masked_all(len(numbers), rows.ids.dtype)
    if clustering.space:
        central = medoids(clustering.space, cluster_members(labels), work)
        medoid[numbers > 0] = rows.kept_ids[central]
    groups = group_rows(labels)
    means = _means(rows, groups.without(groups.sizes == 0), fit.info.preparation.metric)
    columns = {"cluster": numbers, "size": sizes[numbers], "height": heights[numbers]}
    return _with_features({**columns, "medoid": medoid}, means, fit.info)


def _means(rows: Rows, groups: Groups, metric: str) -> np.ndarray:
    """Average the cells that are there. Places are averaged on the globe, which has no edge."""
    values, starts = widened(rows.values.take(groups.rows, axis=0)), groups.offsets[:-1]
    if metric == "haversine":
        return from_globe(np.add.reduceat(on_globe(values), starts))
    is_there = ~np.isnan(values)
    exponent = range_exponent(values, power=1)
    sums = np.add.reduceat(np.ldexp(np.where(is_there, values, 0.0), -exponent), starts)
    counts = np.add.reduceat(is_there, starts, dtype=np.int64)
    return np.where(counts > 0, np.ldexp(sums / np.maximum(counts, 1), exponent), np.nan)


def _with_features(
    first: dict[str, np.ndarray], values: np.ndarray, info: TableInfo
) -> NamedColumns:
    """Return the `first` columns and then the numeric features, renamed where they would clash."""
    named = [(f"{name}_mean" if name in first else name) for name in info.feature_names]
    return [*first.items(), *((named[at], values[:, at]) for at in np.flatnonzero(~info.is_text))]


def score_table(clustering: HeldClustering, seed: int, work: Work) -> NamedColumns:
    """Score each cut, as far as the tree, the distances and the coordinates are known."""
    fit, space, points = clustering.fit, clustering.space, clustering.rows.points
    silhouette, variance_ratio, height, gap = np.full((4, len(fit.cuts)), np.nan)
    if tree := fit.merges:
        height, gap = np.array([height_and_gap(tree, cut) for cut in fit.cuts]).T
    if space:
        silhouette = silhouettes(space, clustering.labels, seed, work)
        if space.is_euclidean:
            variance_ratio = calinski_harabasz(space.points, clustering.labels)
        # Given distances, categories and missing cells have no variance.
        elif points.size and not fit.info.is_text.any() and not np.isnan(points).any():
            variance_ratio = calinski_harabasz(widened(points), clustering.labels)
    counts = np.array([np.count_nonzero(own.sizes[1:]) for own in clustering.partitions])
    names = "k", "height", "gap", "silhouette", "calinski_harabasz"
    return list(zip(names, (counts, height, gap, silhouette, variance_ratio), strict=True))


def representatives(clustering: Clustering, method: Cure) -> Rows:
    """Return CURE's representatives under the first cut. Each one's id is its cluster."""
    from hcluster_cli.algorithms.cure import Shrinking, representatives_of

    fit, partition = clustering.fit, clustering.partitions[0]
    # A sample's representatives are those of its subtrees, since they are what labelled the rows.
    labels = partition.subtree_labels() if isinstance(fit, Model) else partition.shown_cut().labels
    coordinates = coordinates_of(fit.leaves, fit.info.preparation.metric)
    shrinking = Shrinking(method.representatives, method.shrink)
    points, owners = representatives_of(coordinates, labels, shrinking)
    return rows_at(owners, points, fit.info)


def representative_table(clustering: Clustering, method: Cure) -> NamedColumns:
    """List CURE's representatives under the first cut, in the input's units."""
    rows = representatives(clustering, method)
    return _with_features({"cluster": rows.ids}, rows.values, clustering.fit.info)
