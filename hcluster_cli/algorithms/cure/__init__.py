"""CURE, or Clustering Using REpresentatives (Guha, Rastogi and Shim 1998).

Its linkage is not reducible, so it merges the closest pair each time. As in the paper, it can first
cluster parts of the data on their own, and can set outliers aside at two stages.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hcluster_cli.dendrogram.build import NO_LINKS, Links, concatenate, from_distinct_links
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.metrics.precision import conditioned
from hcluster_cli.metrics.space import Space
from hcluster_cli.metrics.weights import folded
from hcluster_cli.runtime.hashing import scrambled
from hcluster_cli.runtime.jit import worth_compiling
from hcluster_cli.runtime.sorting import Groups, SortedRows, group_rows, groups_of_sizes, sort_rows
from hcluster_cli.runtime.work import Work

from .. import planner
from ..duration import announce_cure
from ..merging.drivers import Merger
from ..merging.slots import new_slots
from ..merging.spatial import KdTreeClusters
from ..planner import Algorithm
from .lists import RepresentativeLists
from .products import RepresentativeProducts
from .representatives import (
    CureGeometry,
    Shrinking,
    cure_geometry,
    representative_rows,
    with_representatives,
)
from .screening import NearPoints, near_points, screen_of

__all__ = ["Shrinking", "cure", "cure_without_outliers", "representatives_of"]

# The paper's stages: parts are reduced to a third, and outliers are dropped there and at 3 times k.
_REDUCTION = 3
# At most one point in so many is dropped as isolated, and a cluster that is so many times smaller
# than the mean is dropped as tiny.
_OUTLIER_RATIO = 10
# The plain loop steps that picking one representative takes.
_STEPS_PER_PICK = 60

_BackEnd = KdTreeClusters[CureGeometry] | RepresentativeLists | RepresentativeProducts


@dataclass(frozen=True)
class _Points:
    """Distinct points, each of which stands for `weights` rows, and the means to merge them."""

    points: np.ndarray
    weights: np.ndarray
    shrinking: Shrinking
    algorithm: Algorithm
    work: Work

    def singletons(self) -> Groups:
        return group_rows(np.arange(len(self.points)))

    def clusters(self, groups: Groups) -> _BackEnd:
        geometry = cure_geometry(self.points, self.weights, groups, self.shrinking)
        slots = new_slots(self.sizes(groups), np.minimum.reduceat(groups.rows, groups.offsets[:-1]))
        if self.algorithm is Algorithm.KD_TREE:
            return KdTreeClusters(with_representatives(geometry, True), slots, self.work)
        if self.algorithm is Algorithm.PRODUCTS:
            geometry = with_representatives(geometry, False)
            return RepresentativeProducts(geometry, groups, slots, self.work)
        screen = screen_of(self.near, geometry, self.weights, groups)
        return RepresentativeLists(geometry, groups, slots, screen)

    @cached_property
    def near(self) -> NearPoints:
        return near_points(self.points, self.work)

    def sizes(self, groups: Groups) -> np.ndarray:
        return np.add.reduceat(self.weights[groups.rows], groups.offsets[:-1])

    def merged(self, groups: Groups, left: int) -> tuple[Groups, Links]:
        """Merge the groups until `left` remain, and return those and the merges."""
        if groups.total <= left:
            return groups, NO_LINKS
        clusters = self.clusters(groups)
        merger = Merger(clusters, self.work)
        merger.closest_first(left)
        return clusters.remaining().members.as_groups(), Links(*merger.log[:3])

    def most_isolated(self, rows: np.ndarray, count: int) -> np.ndarray:
        """Return those `count` of these points that are farthest from any other."""
        algorithm = Algorithm.PRODUCTS if self.algorithm is Algorithm.LISTS else self.algorithm
        clusters = replace(self, algorithm=algorithm).clusters(self.singletons())
        searched = np.flatnonzero(np.isin(clusters.slots.leaf, rows))
        clusters.search(searched)
        leaves, distances = clusters.slots.leaf[searched], clusters.slots.distance[searched]
        return leaves[np.lexsort([leaves, -distances])[:count]]

    def merged_in_parts(self, partitions: int, left: int) -> tuple[Groups, Links]:
        """Merge pseudo-random parts of the points, each down to its share of `left` clusters."""
        count = len(self.points)
        parts = min(partitions, count)
        if parts == 1:
            return self.merged(self.singletons(), left)
        shuffled = np.argsort(scrambled(np.arange(count)))

        def merge(part: int) -> tuple[Groups, Links]:
            rows = np.sort(shuffled[part::parts])
            own = replace(self, points=self.points[rows], weights=self.weights[rows], work=Work())
            groups, links = own.merged(own.singletons(), math.ceil(left * len(rows) / count))
            return Groups(rows[groups.rows], groups.offsets), links.renamed(rows)

        groups, links = zip(*self.work.map(merge, range(parts)), strict=True)
        rows = np.concatenate([part.rows for part in groups])
        sizes = np.concatenate([part.sizes for part in groups])
        # Sorting by the running maximum interleaves the parts, and keeps each one's own order.
        levels = np.concatenate([np.maximum.accumulate(part.height) for part in links])
        order = np.argsort(levels, kind="stable")
        return groups_of_sizes(rows, sizes), concatenate(list(links)).take(order)


def cure(space: Space, shrinking: Shrinking, partitions: int, work: Work) -> Dendrogram:
    """Return CURE's tree of the points."""
    rows, distinct, exponent = _distinct(space, shrinking, work)
    left = math.ceil(len(distinct.points) / _REDUCTION) if partitions > 1 else 1
    groups, early = distinct.merged_in_parts(partitions, left)
    links = concatenate([early, distinct.merged(groups, 1)[1]])
    heights = space.in_units(space.from_ordering(np.ldexp(links.height, 2 * exponent)))
    return from_distinct_links(rows, links._replace(height=heights))


def cure_without_outliers(
    space: Space, shrinking: Shrinking, partitions: int, count: int, work: Work
) -> np.ndarray:
    """Return each row's cluster from 1 to at most `count`, or 0 if it was set aside."""
    rows, distinct, _ = _distinct(space, shrinking, work)
    points = len(distinct.points)
    left = max(math.ceil(points / _REDUCTION), _REDUCTION * count)
    groups, _ = distinct.merged_in_parts(partitions, left)

    # Points that are still alone grow too slowly. Dropping all of them would ruin sparse shapes.
    if groups.total > count:
        firsts = groups.rows[groups.offsets[:-1]]
        alone = firsts[distinct.sizes(groups) == 1]
        most = min(max(points // _OUTLIER_RATIO, 1), groups.total - count)
        groups = groups.without(np.isin(firsts, distinct.most_isolated(alone, most)))

    groups, _ = distinct.merged(groups, _REDUCTION * count)
    sizes = distinct.sizes(groups)
    is_tiny = sizes < sizes.mean() / _OUTLIER_RATIO
    is_tiny[np.argsort(sizes, kind="stable")[-count:]] = False
    groups, _ = distinct.merged(groups.without(is_tiny), count)

    labels = np.zeros(points, np.int64)
    labels[groups.rows] = groups.labels + 1
    return labels[rows.inverse]


def representatives_of(
    points: np.ndarray, labels: np.ndarray, shrinking: Shrinking, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the shrunk representatives of clusters 1 and up, and the cluster of each."""
    weights = None if weights is None else weights[labels > 0]
    points, labels = points[labels > 0], labels[labels > 0]
    if not len(points):
        return points, labels
    rows = sort_rows(np.column_stack([labels, points]))
    frame, labels = conditioned(points[rows.distinct]), labels[rows.distinct]
    groups = Groups(np.arange(len(labels)), np.flatnonzero(np.diff(labels, prepend=0, append=0)))
    picks = shrinking.representatives * groups.total
    compiled = worth_compiling(len(labels) / 2 + _STEPS_PER_PICK * picks)
    geometry = cure_geometry(frame.points, folded(rows, weights), groups, shrinking)
    geometry = with_representatives(geometry, compiled)
    chosen = representative_rows(groups, shrinking).rows
    return frame.restored(geometry.representatives[chosen]), labels[chosen]


def _distinct(space: Space, shrinking: Shrinking, work: Work) -> tuple[SortedRows, _Points, int]:
    """Return the sorted rows, the distinct points, and the power of two that has divided those."""
    rows = sort_rows(space.points)
    points, _, exponent = conditioned(space.points[rows.distinct])
    algorithm = planner.plan_cure(Space(points, space.formula))
    work.explain(f"CURE by {algorithm.value} and a heap")
    announce_cure(Space(points, space.formula), algorithm, work)
    return rows, _Points(points, folded(rows, space.weights), shrinking, algorithm, work), exponent
