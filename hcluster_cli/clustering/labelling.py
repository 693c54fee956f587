"""From a fit's cuts to each row's cluster.

A group is a cluster before it has its final number. Where the rows are the tree's leaves, the cut
gives their groups; under a model, each row takes that of its nearest prototype. K-means may then
move it, a group that ends up too small becomes outliers, and a `Partition` numbers the rest.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from hcluster_cli.dendrogram.cutting import reaches
from hcluster_cli.errors import counted
from hcluster_cli.metrics.space import Space
from hcluster_cli.prepare.dataset import Dataset
from hcluster_cli.prepare.rows import Rows
from hcluster_cli.runtime.sorting import sort_rows
from hcluster_cli.runtime.work import Work

from .model import Model, coordinates_of
from .prototypes import Prototypes
from .results import Clustering, Fit, HeldClustering, Partition
from .settings import Cutting

Extract = TypeVar("Extract")

# Each task sets the prototypes up for products anew, which this many rows pay for.
_ROWS_PER_TASK = 1 << 16


def label_rows(
    fit: Fit, rows: Rows, space: Space | None, cutting: Cutting, work: Work
) -> HeldClustering:
    """Label rows that are in memory. Unless the fit is a `Model`, they are its leaves."""
    preparation, least = fit.info.preparation, cutting.min_size
    clustering = HeldClustering(fit, [], rows, space, [])
    for at, cut in enumerate(fit.cuts):
        groups, prototypes = cut.labels, None
        if isinstance(fit, Model):
            coordinates = coordinates_of(rows, preparation.metric)
            parts = np.array_split(coordinates, len(coordinates) // _ROWS_PER_TASK + 1)
            groups = np.concatenate(list(work.map(fit.prototypes[at].nearest, parts)))
            sizes = np.bincount(groups, rows.weights, cut.clusters + 1)
            prototypes = fit.prototypes[at].without_small(sizes, least)
            groups = groups * reaches(sizes, least)[groups]
            leaf_groups = partial(prototypes.nearest, fit.coordinates)
        if cutting.refine and space and groups.any():
            from hcluster_cli.algorithms.kmeans import means_of, refined

            groups = refined(space, groups, preparation.is_on_sphere, work)
            if isinstance(fit, Model) and prototypes:
                means = means_of(coordinates, rows.weights, groups, preparation.is_on_sphere)
                leaf_groups = partial(
                    _nearest_mean, prototypes, Prototypes(*means), fit.coordinates
                )
            groups = groups * reaches(np.bincount(groups, rows.weights), least)[groups]
        # Pictures may ask for the leaves' groups later. Without a model, those are the rows'.
        partition = Partition(cut, leaf_groups if prototypes else groups.copy, prototypes)
        clustering.partitions.append(partition)
        clustering.ranks.append(partition.add(groups, rows.weights))
    _warn_of_fewer(clustering, cutting, work)
    return clustering


def _nearest_mean(prototypes: Prototypes, means: Prototypes, leaves: np.ndarray) -> np.ndarray:
    """Give each leaf the group of its nearest mean, as the rows have. Outliers take no part."""
    return np.where(prototypes.nearest(leaves) > 0, means.nearest(leaves), 0)


@dataclass
class StreamedClustering(Clustering):
    """A clustering whose rows are labelled as they are read, once, and are not held."""

    _dataset: Dataset
    _prototypes: list[Prototypes]
    _cutting: Cutting

    def label_batches(
        self, extract: Callable[[Rows], Extract]
    ) -> Iterator[tuple[Extract, list[np.ndarray]]]:
        """Yield `extract` of each batch, and its points' clusters under each cut.

        The partitions are complete when this has run to its end.
        """
        for extracted, groups, weights in _grouped(self._dataset, self._prototypes, extract):
            pairs = zip(self.partitions, groups, strict=True)
            yield extracted, [partition.add(own, weights) for partition, own in pairs]
        _warn_of_fewer(self, self._cutting, self._dataset.work)


def label_stream(model: Model, dataset: Dataset, cutting: Cutting) -> StreamedClustering:
    """Prepare to label a table batch by batch."""
    prototypes = model.prototypes
    if cutting.min_size:  # A model's sizes are estimates, so the rows are counted first.
        sizes = [np.zeros(cut.clusters + 1) for cut in model.cuts]
        for _, groups, weights in _grouped(dataset, prototypes, lambda _: None):
            for size, own in zip(sizes, groups, strict=True):
                size += np.bincount(own, weights, len(size))
        pairs = zip(prototypes, sizes, strict=True)
        prototypes = [own.without_small(size, cutting.min_size) for own, size in pairs]
    leaf_groups = [partial(own.nearest, model.coordinates) for own in prototypes]
    partitions = list(map(Partition, model.cuts, leaf_groups, prototypes))
    return StreamedClustering(model, partitions, dataset, prototypes, cutting)


def _grouped(
    dataset: Dataset, prototypes: list[Prototypes], extract: Callable[[Rows], Extract]
) -> Iterator[tuple[Extract, list[np.ndarray], np.ndarray | None]]:
    metric = dataset.info.preparation.metric
    return dataset.map(partial(_group_batch, prototypes, metric, extract), "Labelling")


def _group_batch(
    prototypes: list[Prototypes], metric: str, extract: Callable[[Rows], Extract], batch: Rows
) -> tuple[Extract, list[np.ndarray], np.ndarray | None]:
    coordinates = coordinates_of(batch, metric)
    return extract(batch), [own.nearest(coordinates) for own in prototypes], batch.weights


def _warn_of_fewer(clustering: Clustering, cutting: Cutting, work: Work) -> None:
    """Say why, if the rows have ended up in fewer clusters than were asked for."""
    fit = clustering.fit
    for wanted, partition in zip(cutting.counts, clustering.partitions, strict=False):
        if (found := int(np.count_nonzero(partition.sizes[1:]))) == wanted:
            continue
        if isinstance(fit, Model) and (count := len(sort_rows(fit.coordinates).distinct)) < wanted:
            distinct = counted(count, f"distinct {fit.leaf_noun}")
            reason = f"there {'is' if count == 1 else 'are'} only {distinct}, "
            reason += "and identical rows get the same cluster"
        elif cutting.min_size:
            reason = f"the others ended up with fewer than --min-size {cutting.min_size} rows"
        else:
            reason = "no row is nearest to the others"
        work.warn(f"-k {wanted} gives {counted(found, 'cluster')}: {reason}.")
        return
