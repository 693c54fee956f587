"""Clustering Using REpresentatives (Guha, Rastogi and Shim 1998)."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from hcluster_cli.algorithms.cure.products import ProductClusters
from hcluster_cli.algorithms.cure.scattered import Cure, held_rows, scattered
from hcluster_cli.algorithms.merging.clusters import Clusters
from hcluster_cli.algorithms.merging.drivers import Merger
from hcluster_cli.algorithms.merging.members import groups_of
from hcluster_cli.algorithms.merging.slots import new_slots, scrambled
from hcluster_cli.algorithms.merging.spatial import SpatialClusters
from hcluster_cli.dendrogram.build import NO_LINKS, Links, concatenate, from_distinct_links
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.geometry.compiled import worth_compiling
from hcluster_cli.geometry.crowding import crowding
from hcluster_cli.geometry.precision import conditioned
from hcluster_cli.geometry.sorting import Groups, SortedRows, group_rows, sort_rows
from hcluster_cli.geometry.space import Space
from hcluster_cli.geometry.work import Work

__all__ = ["Cure", "cure", "cure_without_outliers", "representatives_of"]

_MOST_PLAIN_ROWS = 3_000
_MOST_CROWDING = 0.12


@dataclass(frozen=True)
class _Job:
    points: np.ndarray
    weights: np.ndarray
    settings: Cure
    in_tree: bool
    work: Work

    def clusters(self, groups: Groups) -> Clusters:
        model, size = scattered(self.points, self.weights, groups, self.settings, self.in_tree)
        slots = new_slots(size, np.minimum.reduceat(groups.rows, groups.edges[:-1]))
        if self.in_tree:
            return SpatialClusters(model, slots, self.work)
        return ProductClusters(model, held_rows(model, groups), slots, self.work)

    def merged(self, groups: Groups, left: int) -> tuple[Groups, Links]:
        if groups.total <= left:
            return groups, NO_LINKS
        merger = Merger(self.clusters(groups), self.work)
        merger.closest_first(left)
        members = merger.clusters.steps.model.members  # type: ignore[attr-defined]
        live = members.reordered(np.flatnonzero(merger.clusters.slots.size))
        return groups_of(live), Links(*merger.log[:3])

    def most_isolated(self, rows: np.ndarray, count: int) -> np.ndarray:
        """Of these points, the ones farthest from any other."""
        clusters = self.clusters(group_rows(np.arange(len(self.points))))
        searched = np.flatnonzero(np.isin(clusters.slots.leaf, rows))
        clusters.search(searched)
        leaves, gaps = clusters.slots.leaf[searched], clusters.slots.gap[searched]
        return leaves[np.lexsort([leaves, -gaps])[:count]]

    def merged_in_parts(self, left: int) -> tuple[Groups, Links]:
        """Each part goes down to its share of `left` clusters."""
        count = len(self.points)
        parts = min(self.settings.partitions, count)
        if parts == 1:
            return self.merged(group_rows(np.arange(count)), left)
        shuffled = np.argsort(scrambled(np.arange(count)))

        def merge(part: int) -> tuple[Groups, Links]:
            rows = np.sort(shuffled[part::parts])
            job = replace(self, points=self.points[rows], weights=self.weights[rows], work=Work())
            share = math.ceil(left * len(rows) / count)
            groups, links = job.merged(group_rows(np.arange(len(rows))), share)
            named = Links(rows[links.first], rows[links.second], links.height)
            return Groups(rows[groups.rows], groups.edges), named

        groups, links = zip(*self.work.map(merge, range(parts)), strict=True)
        edges = np.cumsum(np.concatenate([[0], *(np.diff(part.edges) for part in groups)]))
        levels = np.concatenate([np.maximum.accumulate(part.height) for part in links])
        return (
            Groups(np.concatenate([part.rows for part in groups]), edges),
            concatenate(list(links)).take(np.argsort(levels, kind="stable")),
        )


def cure(space: Space, settings: Cure, work: Work, in_tree: bool | None = None) -> Dendrogram:
    rows = sort_rows(space.points)
    job, exponent = _job(space, rows, settings, in_tree, work)
    count = len(job.points)
    groups, early = job.merged_in_parts(math.ceil(count / 3) if settings.partitions > 1 else 1)
    links = concatenate([early, job.merged(groups, 1)[1]])
    heights = space.in_units(space.from_ordering(np.ldexp(links.height, 2 * exponent)))
    return from_distinct_links(rows, links._replace(height=heights))


def cure_without_outliers(space: Space, settings: Cure, count: int, work: Work) -> np.ndarray:
    """Each row's cluster from 1, or 0 if it was set aside. There are fewer if rows are alike."""
    rows = sort_rows(space.points)
    job, _ = _job(space, rows, settings, None, work)
    points = len(job.points)
    groups, _ = job.merged_in_parts(max(math.ceil(points / 3), 3 * count))

    # Points that are still alone grow too slowly. Dropping all of them would ruin sparse shapes.
    if groups.total > count:
        firsts = groups.rows[groups.edges[:-1]]
        alone = firsts[(np.diff(groups.edges) == 1) & (job.weights[firsts] == 1)]
        isolated = job.most_isolated(alone, min(max(points // 10, 1), groups.total - count))
        groups = groups.without(np.isin(firsts, isolated))

    groups, _ = job.merged(groups, 3 * count)
    size = np.add.reduceat(job.weights[groups.rows], groups.edges[:-1])
    is_tiny = size < size.mean() / 10
    is_tiny[np.argsort(size, kind="stable")[-count:]] = False
    groups, _ = job.merged(groups.without(is_tiny), count)

    labels = np.zeros(points, np.int64)
    labels[groups.rows] = groups.labels + 1
    return labels[rows.inverse]


def representatives_of(
    points: np.ndarray, labels: np.ndarray, settings: Cure
) -> tuple[np.ndarray, np.ndarray]:
    """The shrunk representatives of clusters 1 and up, and the cluster of each."""
    points, labels = points[labels > 0], labels[labels > 0]
    if not len(points):
        return points, labels
    rows = sort_rows(np.column_stack([labels, points]))
    frame, labels = conditioned(points[rows.distinct]), labels[rows.distinct]
    groups = Groups(np.arange(len(labels)), np.flatnonzero(np.diff(labels, prepend=0, append=0)))
    compiled = worth_compiling(len(labels) / 2 + 60 * settings.representatives * groups.total)
    model, _ = scattered(frame.points, rows.counts * 1.0, groups, settings, compiled)
    held = held_rows(model, groups).rows
    return frame.restored(model.shrunk[held]), labels[held]


def _job(
    space: Space, rows: SortedRows, settings: Cure, in_tree: bool | None, work: Work
) -> tuple[_Job, int]:
    points, _, exponent = conditioned(space.points[rows.distinct])
    if in_tree is None:
        in_tree = len(points) > _MOST_PLAIN_ROWS and crowding(points) < _MOST_CROWDING
    work.explain(f"CURE by {'a kd-tree' if in_tree else 'matrix products'} and a heap")
    return _Job(points, rows.counts * 1.0, settings, in_tree, work), exponent
