"""The first stage of CURE and BIRCH: a small tree, and for each cut a way to label any row."""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import NamedTuple

import numpy as np

from hcluster_cli.algorithms import cure
from hcluster_cli.algorithms.agnes import agnes
from hcluster_cli.algorithms.kmeans import kmeans
from hcluster_cli.algorithms.sampling import farthest_sample
from hcluster_cli.dendrogram.cutting import Cut, root_labels
from hcluster_cli.dendrogram.scores import SILHOUETTE_ROWS, partitions_of, silhouettes
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.geometry.metrics import EARTH_RADIUS_KM, measure
from hcluster_cli.geometry.sorting import sums_by_label
from hcluster_cli.geometry.work import Work
from hcluster_cli.pipeline import cuts
from hcluster_cli.pipeline.embedding import as_features, embedded
from hcluster_cli.pipeline.passes import Labeller, Passes
from hcluster_cli.pipeline.request import Birch, Cure, Request
from hcluster_cli.pipeline.result import Features, Result, Rows
from hcluster_cli.pipeline.scattering import settings_of
from hcluster_cli.pipeline.whole import describe


class Model(NamedTuple):
    result: Result
    """As yet without assignments."""
    cuts: list[Cut]
    labellers: list[Labeller]
    leaves: np.ndarray
    """The coordinates of the sample or the micro-clusters, as a labeller takes them."""


def cure_model(request: Request, size: int | Decimal, passes: Passes, work: Work) -> Model:
    method, settings = request.method, settings_of(request)
    assert isinstance(method, Cure)
    sample, rows = _sample(request, method, size, passes, work)
    assert sample.space
    assert sample.features
    count = len(sample.ids)
    cuts.check_counts(request, count, "sampled row" if count < passes.points else "row")
    detail = f"a sample of {count:,}" * (count < passes.points)
    result = Result(describe(request, detail), passes.origin, None, sample, rows)
    result.leaf_noun = "sampled row"
    points = embedded(sample.features.points, passes.metric)
    work.progress("Clustering", 0, None)

    if method.drop_outliers:
        wanted = request.cutting.counts[0]
        labels = cure.cure_without_outliers(sample.space, settings, wanted, work)
        treeless = Cut("cluster", labels, np.empty(0, np.int64), np.nan)
        labeller = Labeller(*cure.representatives_of(points, labels, settings))
        return Model(result, [treeless], [labeller], points)

    tree = result.tree = cure.cure(sample.space, settings, work)
    judge = cuts.judge_by(sample.space, request, work)
    made = cuts.make_cuts(tree, request, judge, work, np.full(count, passes.points / count))

    def labeller_of(cut: Cut) -> Labeller:
        subtree, label = root_labels(tree, cut)
        targets, owners = cure.representatives_of(points, subtree + 1, settings)
        return Labeller(targets, label[owners - 1])

    return Model(result, made, [labeller_of(cut) for cut in made], points)


def _sample(
    request: Request, method: Cure, size: int | Decimal, passes: Passes, work: Work
) -> tuple[Rows, Rows | None]:
    """The sample, and all the rows if choosing it had to hold them."""
    if isinstance(size, Decimal):
        size = math.ceil(passes.stream.count_rows() * size / 100)
    if method.sampling == "random":
        return passes.random_sample(size, request.seed), None
    rows = passes.gathered()
    assert rows.space
    assert rows.features
    chosen = farthest_sample(rows.space.points, min(size, passes.points), request.seed, work)
    values, points, is_numeric = rows.features
    features = Features(values[chosen], points[chosen], is_numeric)
    return Rows(rows.kept_ids[chosen], None, features, partial(rows.space.take, chosen)), rows


def birch_model(request: Request, passes: Passes, work: Work) -> Model:
    assert isinstance(request.method, Birch)
    size, means, spread = passes.summaries(request.method.micro_clusters)
    count, metric = len(size), passes.metric
    cuts.check_counts(request, count, "micro-cluster" if count < passes.points else "row")
    radius = np.sum(size / size.sum() * spread)
    work.explain(f"{count:,} micro-clusters, of mean radius {radius:.4g}")
    work.progress("Clustering", 0, None)
    tree = agnes(measure(means, "euclidean"), "ward", work, weights=size)
    tree = tree._replace(height=_in_units(tree.height, metric))
    corrected = partial(_corrected, tree, means, size, metric != "euclidean", work)
    judge = _judge_on_sample(request, passes, corrected, work)
    made = cuts.make_cuts(tree, request, judge, work, size)

    leaves = Rows(np.arange(1, count + 1), None, as_features(means, metric, passes.stream.unscale))
    result = Result(
        describe(request, f"{count:,} micro-clusters"), passes.origin, tree, leaves, None
    )
    result.leaf_noun = "micro-cluster"
    return Model(result, made, [corrected(cut) for cut in made], means)


def _in_units(chords: np.ndarray, metric: str) -> np.ndarray:
    """Ward's heights on a sphere, so that two near rows merge at their distance."""
    if metric == "euclidean":
        return chords
    return chords**2 / 2 if metric == "cosine" else chords * EARTH_RADIUS_KM


def _corrected(
    tree: Dendrogram, means: np.ndarray, size: np.ndarray, on_sphere: bool, work: Work, cut: Cut
) -> Labeller:
    """K-means from the cut. Groups under --min-size stay where they are, as cluster 0."""
    inside, targets, labels = cut.labels > 0, [], []
    if inside.any():
        start = cut.labels[inside] - 1
        targets.append(kmeans(means[inside], size[inside], start, on_sphere, work)[1])
        labels.append(np.arange(1, cut.clusters + 1))
    if not inside.all():
        _, group = np.unique(root_labels(tree, cut)[0][~inside], return_inverse=True)
        shares = size[~inside] / np.bincount(group, size[~inside])[group]
        targets.append(sums_by_label(means[~inside] * shares[:, None], group, group.max() + 1))
        labels.append(np.zeros(group.max() + 1, np.int64))
    return Labeller(np.concatenate(targets), np.concatenate(labels))


def _judge_on_sample(
    request: Request, passes: Passes, corrected: Callable[[Cut], Labeller], work: Work
) -> cuts.Judge:
    def judge(candidates: list[Cut]) -> np.ndarray:
        sample = passes.random_sample(SILHOUETTE_ROWS, request.seed)
        assert sample.space
        assert sample.features
        points = embedded(sample.features.points, passes.metric)
        partitions = partitions_of([corrected(cut).of(points) for cut in candidates])
        return silhouettes(sample.space, partitions, request.seed, work)

    return judge
