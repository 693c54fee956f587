"""Fitting a model: CURE on a sample of the rows, or BIRCH on their micro-clusters."""

from functools import partial

import numpy as np

from hcluster_cli.algorithms import birch, cure
from hcluster_cli.algorithms.agnes import agnes
from hcluster_cli.algorithms.kmeans import kmeans
from hcluster_cli.dendrogram.cutting import Cut, root_labels
from hcluster_cli.dendrogram.scores import SILHOUETTE_ROWS, silhouettes
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.errors import UsageError
from hcluster_cli.metrics.measure import EARTH_RADIUS_KM, measure
from hcluster_cli.neighbors.farthest_first import farthest_sample
from hcluster_cli.prepare.dataset import Dataset
from hcluster_cli.prepare.rows import Rows
from hcluster_cli.runtime.sorting import sums_by_label
from hcluster_cli.runtime.work import Work

from .cuts import check_counts, make_cuts, silhouette_scorer
from .model import Model, coordinates_of, rows_at
from .prototypes import Prototypes
from .sampling import random_sample
from .settings import MOST_ROWS_UNSAMPLED, Birch, Cure, Cutting


def fit_cure(dataset: Dataset, method: Cure, cutting: Cutting, work: Work) -> Model:
    """Cluster a sample. The representatives of each cut's subtrees are its prototypes."""
    info, size = dataset.info, method.sample_size(dataset.count_rows)
    if info.preparation.weights is not None:
        raise UsageError(
            f"above {MOST_ROWS_UNSAMPLED:,} rows cure takes a sample, which cannot honour "
            "--weights. Give --sample all, or use hcluster birch."
        )
    if method.sampling == "random":
        sample = random_sample(dataset, size, cutting.seed)
    else:
        points = dataset.space(dataset.rows).points
        chosen = farthest_sample(points, min(size, len(points)), cutting.seed, work)
        sample = dataset.rows.sample(chosen)
    count, space = len(sample.ids), dataset.space(sample)
    check_counts(cutting, count, "sampled row" if count < info.points else "row")
    coordinates = coordinates_of(sample, info.preparation.metric)
    shrinking = cure.Shrinking(method.representatives, method.shrink)
    work.progress("Clustering", 0, None)

    if method.drop_outliers:
        (wanted,) = cutting.counts
        labels = cure.cure_without_outliers(space, shrinking, method.partitions, wanted, work)
        cuts = [Cut("cluster", labels, np.empty(0, np.int64), np.nan)]
        prototypes = [Prototypes(*cure.representatives_of(coordinates, labels, shrinking))]
        return Model(info, sample, None, cuts, "sampled row", prototypes, coordinates)

    tree = cure.cure(space, shrinking, method.partitions, work)
    weights = np.full(count, info.points / count)
    cuts = make_cuts(
        tree, cutting, silhouette_scorer(space, cutting, work), work, weights, is_model=True
    )
    prototypes = []
    for cut in cuts:
        # Subtrees under the least size keep representatives of their own, for cluster 0.
        subtree, group = root_labels(tree, cut)
        points, owners = cure.representatives_of(coordinates, subtree + 1, shrinking)
        prototypes.append(Prototypes(points, group[owners - 1]))
    return Model(info, sample, tree, cuts, "sampled row", prototypes, coordinates)


def fit_birch(dataset: Dataset, method: Birch, cutting: Cutting, work: Work) -> Model:
    """Cluster micro-clusters by Ward's linkage. K-means from each cut gives its prototypes."""
    info, metric, most = dataset.info, dataset.info.preparation.metric, method.micro_clusters
    summaries = dataset.map(partial(_summarise, most, metric), "Summarising")
    micro = birch.combine(summaries, most, work)
    count = len(micro.size)
    check_counts(cutting, count, "micro-cluster" if count < info.points else "row")
    radius = np.sum(micro.size / micro.size.sum() * micro.spread)
    work.explain(f"{count:,} micro-clusters, of mean radius {radius:.4g}")
    work.progress("Clustering", 0, None)
    tree = agnes(measure(micro.mean, "euclidean", weights=micro.size), "ward", work)
    # On a sphere the heights are chords, but two near rows are to merge at their distance.
    if metric != "euclidean":
        heights = tree.height * EARTH_RADIUS_KM if metric == "haversine" else tree.height**2 / 2
        tree = tree._replace(height=heights)
    means_of = partial(_corrected_means, tree, micro, info.preparation.is_on_sphere, work)

    def score_on_sample(candidates: list[Cut]) -> np.ndarray:
        sample = random_sample(dataset, SILHOUETTE_ROWS, cutting.seed)
        coordinates = coordinates_of(sample, metric)
        labelings = [means_of(cut).nearest(coordinates) for cut in candidates]
        return silhouettes(dataset.space(sample), labelings, cutting.seed, work)

    cuts = make_cuts(tree, cutting, score_on_sample, work, micro.size, is_model=True)
    leaves = rows_at(np.arange(1, count + 1), micro.mean, info)
    return Model(info, leaves, tree, cuts, "micro-cluster", list(map(means_of, cuts)), micro.mean)


def _summarise(most: int, metric: str, batch: Rows) -> birch.MicroClusters:
    return birch.summarise(coordinates_of(batch, metric), most, batch.weights)


def _corrected_means(
    tree: Dendrogram, micro: birch.MicroClusters, on_sphere: bool, work: Work, cut: Cut
) -> Prototypes:
    """Run k-means from the cut. Subtrees under the least size stay where they are, as cluster 0."""
    size, mean, is_inside = micro.size, micro.mean, cut.labels > 0
    points, groups = [], []
    if is_inside.any():
        start = cut.labels[is_inside] - 1
        points.append(kmeans(mean[is_inside], size[is_inside], start, on_sphere, work)[1])
        groups.append(np.arange(1, cut.clusters + 1))
    if not is_inside.all():
        roots, subtree = np.unique(root_labels(tree, cut)[0][~is_inside], return_inverse=True)
        shares = size[~is_inside] / np.bincount(subtree, size[~is_inside])[subtree]
        points.append(sums_by_label(mean[~is_inside] * shares[:, None], subtree, len(roots)))
        groups.append(np.zeros(len(roots), np.int64))
    return Prototypes(np.concatenate(points), np.concatenate(groups))
