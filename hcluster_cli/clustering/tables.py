"""The tables that describe clusters instead of listing rows, each as named columns."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hcluster_cli.dendrogram.cutting import cluster_nodes, height_and_gap
from hcluster_cli.dendrogram.order import leaf_order, node_heights
from hcluster_cli.dendrogram.scores import adjusted_rand, calinski_harabasz, silhouettes
from hcluster_cli.metrics.precision import range_exponent
from hcluster_cli.metrics.transforms import from_globe, on_globe
from hcluster_cli.neighbors.medoids import medoids
from hcluster_cli.prepare.categories import Category
from hcluster_cli.prepare.info import TableInfo
from hcluster_cli.prepare.rows import Rows, widened
from hcluster_cli.runtime.sorting import Groups, cluster_members, group_rows
from hcluster_cli.runtime.work import Work

from .model import Model, coordinates_of, rows_at
from .results import Clustering, HeldClustering
from .settings import Cure

NamedColumns = Sequence[tuple[str, Any]]
"""Each column is an array of NumPy or of Arrow."""


def cluster_table(
    clustering: HeldClustering,
    merits: np.ndarray | None,
    cells_of: Callable[[np.ndarray], NamedColumns],
    work: Work,
) -> NamedColumns:
    """Describe each cluster of the first cut by its size, height, medoid and means.

    Only a cluster that is a subtree has a height and support. Outliers, cluster 0, have no medoid.
    With a number for each point as its `merits`, the member with the highest is the representative.
    `cells_of` gives further columns for the medoids, which it takes as points or as -1.
    """
    fit, rows, labels = clustering.fit, clustering.rows, clustering.ranks[0]
    partition = clustering.partitions[0]
    sizes = partition.sizes
    ranks, heights = np.flatnonzero(sizes), np.full(len(sizes), np.nan)
    support = np.full((2, len(sizes)), np.nan)
    if tree := fit.merges:
        nodes, owners = cluster_nodes(tree, leaf_order(tree), partition.leaf_ranks())
        heights[owners] = node_heights(tree)[nodes]
        if fit.support:  # A lone leaf is in every tree, and so has none.
            is_merge = nodes >= tree.leaves
            support[:, owners[is_merge]] = np.array(fit.support)[:, nodes[is_merge] - tree.leaves]
    members, medoid = cluster_members(labels), np.full(len(ranks), -1)
    if clustering.space:
        medoid[ranks > 0] = medoids(clustering.space, members, work)
    numbers = partition.numbers_of(ranks)
    columns = [("cluster", numbers), ("size", sizes[ranks]), ("height", heights[ranks])]
    if fit.support:
        columns += zip(fit.support._fields, support[:, ranks], strict=True)
    if clustering.stability is not None:
        columns.append(("stability", clustering.stability[ranks]))
    columns.append(("medoid", _ids_of(medoid, rows)))
    if merits is not None:
        best = np.full(len(ranks), -1)
        best[ranks > 0] = _highest(merits, members)
        columns.append(("representative", _ids_of(best, rows)))
    groups = group_rows(labels)
    groups, values = groups.without(groups.sizes == 0), fit.info.fitted.with_fills(rows.values)
    if fit.info.preparation.metric == "haversine":  # The globe has no edge to average across.
        means = from_globe(cluster_means(on_globe(widened(values)), rows.weights, groups))
    else:
        means = cluster_means(values, rows.weights, groups)
    return _with_features([*columns, *cells_of(medoid)], means, fit.info)


def _ids_of(points: np.ndarray, rows: Rows) -> np.ndarray:
    return np.ma.masked_array(rows.kept_ids[points], points < 0)


def _highest(merits: np.ndarray, groups: Groups) -> np.ndarray:
    """Return each group's first row of the highest merit, or -1 if all its merits are missing."""
    order = np.lexsort([-merits[groups.rows], groups.labels])
    best = groups.rows[order[groups.offsets[:-1]]]
    return np.where(np.isnan(merits[best]), -1, best)


def cluster_means(values: np.ndarray, weights: np.ndarray | None, groups: Groups) -> np.ndarray:
    """Average each group's cells that are there, in each column. No group may be empty."""
    values, starts = widened(values.take(groups.rows, axis=0)), groups.offsets[:-1]
    is_there, exponent = ~np.isnan(values), range_exponent(values, power=1)
    values = np.ldexp(np.where(is_there, values, 0.0), -exponent)
    if weights is None:
        counts = np.add.reduceat(is_there, starts, dtype=np.int64)
    else:  # As shares of the greatest, the weights make no sum overflow.
        shares = np.ldexp(weights[groups.rows, None], -np.frexp(weights.max())[1])
        values, counts = values * shares, np.add.reduceat(is_there * shares, starts)
    sums = np.add.reduceat(values, starts)
    return np.where(counts > 0, np.ldexp(sums / np.where(counts > 0, counts, 1), exponent), np.nan)


def _with_features(first: NamedColumns, values: np.ndarray, info: TableInfo) -> NamedColumns:
    """Return the `first` columns and then the numeric features, renamed where they would clash."""
    taken = {name for name, _ in first}
    named = [(f"{name}_mean" if name in taken else name) for name in info.feature_names]
    return [
        *first,
        *((named[at], values[:, at]) for at in np.flatnonzero(~info.fitted.is_category)),
    ]


def score_table(
    clustering: HeldClustering, answer: Category | None, seed: int, work: Work
) -> NamedColumns:
    """Score each cut, as far as the tree, the distances, the points and an `answer` are known."""
    fit, space, points = clustering.fit, clustering.space, clustering.rows.points
    silhouette, variance_ratio, height, gap = np.full((4, len(fit.cuts)), np.nan)
    if tree := fit.merges:
        height, gap = np.array([height_and_gap(tree, cut) for cut in fit.cuts]).T
    if space:
        silhouette = silhouettes(space, clustering.ranks, seed, work)
        if space.is_euclidean:
            variance_ratio = calinski_harabasz(space.points, clustering.ranks, space.weights)
        # Given distances, categories and missing cells have no variance.
        elif points.size and not fit.info.fitted.is_category.any() and not np.isnan(points).any():
            variance_ratio = calinski_harabasz(widened(points), clustering.ranks, space.weights)
    counts = np.array([np.count_nonzero(own.sizes[1:]) for own in clustering.partitions])
    names = "k", "height", "gap", "silhouette", "calinski_harabasz"
    columns = list(zip(names, (counts, height, gap, silhouette, variance_ratio), strict=True))
    if answer:
        weights = clustering.rows.weights
        indices = [adjusted_rand(labels, answer.codes, weights) for labels in clustering.ranks]
        columns.append(("adjusted_rand", np.array(indices)))
    return columns


def representatives(clustering: Clustering, method: Cure) -> Rows:
    """Return CURE's representatives under the first cut. Each one's id is its cluster."""
    from hcluster_cli.algorithms.cure import Shrinking, representatives_of

    fit, partition = clustering.fit, clustering.partitions[0]
    # A sample's representatives are those of its subtrees, since they are what labelled the rows.
    labels = partition.subtree_ranks() if isinstance(fit, Model) else partition.leaf_ranks()
    coordinates = coordinates_of(fit.leaves, fit.info.preparation.metric)
    shrinking = Shrinking(method.representatives, method.shrink)
    points, owners = representatives_of(coordinates, labels, shrinking, fit.leaves.weights)
    return rows_at(partition.numbers_of(owners), points, fit.info)


def representative_table(clustering: Clustering, method: Cure) -> NamedColumns:
    """List CURE's representatives under the first cut, in the input's units."""
    rows = representatives(clustering, method)
    return _with_features([("cluster", rows.ids)], rows.values, clustering.fit.info)
