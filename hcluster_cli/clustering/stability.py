"""The stability of each cluster under resamples of the rows (Hennig 2007).

As in R's `fpc::clusterboot`, a resample is drawn with replacement, and keeps one of each row that
was drawn. It is clustered and cut as the table was. A cluster scores the best Jaccard index that
its rows in the resample have with any new cluster, or 0 if the resample has none of its rows.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from hcluster_cli.dendrogram.scores import cross_table
from hcluster_cli.errors import TooFewClustersError
from hcluster_cli.metrics.measure import subspace
from hcluster_cli.metrics.space import Space
from hcluster_cli.prepare.dataset import Dataset, HeldBatches
from hcluster_cli.prepare.info import TableInfo
from hcluster_cli.prepare.rows import Rows
from hcluster_cli.runtime.sorting import sort_rows
from hcluster_cli.runtime.work import Work

from .cluster import cluster
from .resampling import drawn_counts, run_all
from .results import HeldClustering
from .settings import Cutting, Method

Value = TypeVar("Value")


class _Resample(Dataset):
    """Some of a table's rows, which are prepared and measured already."""

    def __init__(self, rows: Rows, space: Space, info: TableInfo, work: Work) -> None:
        info = replace(info, rows=len(rows.ids), dropped=0)
        super().__init__(HeldBatches(rows, info), work, is_fitted=True)
        self.rows, self._space = rows, space

    def map(self, function: Callable[[Rows], Value], stage: str) -> Iterator[Value]:
        yield function(self.rows)

    def space(self, rows: Rows, is_approximate: bool = False) -> Space:
        return self._space if rows is self.rows else super().space(rows)


def stability_of(
    clustering: HeldClustering,
    space: Space,
    method: Method,
    cutting: Cutting,
    resamples: int,
    work: Work,
) -> np.ndarray:
    """Return the mean best Jaccard index of each cluster of the first cut, by its rank."""
    rows, labels, fit = clustering.rows, clustering.ranks[0], clustering.fit
    # Draws go by the sorted rows, so that the table's order changes nothing.
    order = sort_rows(space.source).order
    counts = (fit.cuts[0].clusters,) if cutting.auto else cutting.counts

    def score(resample: int, own: Work) -> np.ndarray:
        drawn = drawn_counts(cutting.seed, range(resample, resample + 1), len(order), len(order))
        chosen = order[drawn[0] > 0]
        dataset = _Resample(rows.sample(chosen), subspace(space, chosen), fit.info, own)
        possible = tuple(min(count, len(chosen)) for count in counts)
        found = _labels_of(dataset, method, replace(cutting, counts=possible, auto=False))
        return best_jaccard(labels[chosen], found, dataset.rows.weights, labels.max())

    scores = sum(run_all(score, range(resamples), len(order), resamples, work), np.zeros(1))
    return np.append(np.nan, scores[1:] / resamples)  # Outliers are no cluster.


def _labels_of(dataset: Dataset, method: Method, cutting: Cutting) -> np.ndarray:
    """Cluster a resample, into as many of the clusters wanted as it has."""
    try:
        return cluster(dataset, method, cutting, needs_whole_tree=False).labels[0]
    except TooFewClustersError as error:
        if not error.most:
            return np.zeros(len(dataset.rows.ids), np.int64)
        return _labels_of(dataset, method, replace(cutting, counts=(error.most,)))


def best_jaccard(
    labels: np.ndarray, found: np.ndarray, weights: np.ndarray | None, clusters: int
) -> np.ndarray:
    """Return, for each label up to `clusters`, its best Jaccard index with a cluster of `found`."""
    weights = np.ones(len(labels)) if weights is None else weights
    own, other, shared = cross_table(labels, found, weights)
    union = np.bincount(labels, weights)[own] + np.bincount(found, weights)[other] - shared
    best = np.zeros(clusters + 1)
    np.maximum.at(best, own, np.where(other > 0, shared / union, 0.0))
    return best
