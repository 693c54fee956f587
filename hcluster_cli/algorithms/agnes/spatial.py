"""The kd-tree as a back end: which geometry each linkage gives it."""

from hcluster_cli.metrics.formulas import SquaredEuclidean
from hcluster_cli.metrics.space import Space
from hcluster_cli.runtime.work import Work

from .. import planner
from ..linkages import LINKAGES
from ..merging.drivers import Merger
from ..merging.slots import MergeLog, Slots, new_slots
from ..merging.spatial import KdTreeClusters
from .condensed import CondensedClusters
from .mean_distances import mean_distances
from .moments import MomentGeometry, centres_at
from .pointwise import AverageGeometry, pointwise_geometry


def on_kd_tree(space: Space, linkage: str, slots: Slots, work: Work) -> KdTreeClusters:
    """Return the points as clusters that are known by their moments, or else by their points."""
    if not planner.has_moments(space, linkage):
        return KdTreeClusters(pointwise_geometry(space, linkage, slots.weight), slots, work)
    moments = MomentGeometry(SquaredEuclidean(), LINKAGES[linkage], centres_at(space.points))
    return KdTreeClusters(moments, slots, work)


def average_in_two_stages(clusters: KdTreeClusters[AverageGeometry], work: Work) -> MergeLog:
    """Merge in the kd-tree while the clusters are many, and then on a matrix of their distances."""
    merger = Merger(clusters, work)
    merger.reciprocal_neighbours(planner.CLUSTERS_FOR_MEAN_DISTANCES)
    if merger.remaining > 1:
        is_active = clusters.slots.is_active
        slots = new_slots(clusters.slots.weight[is_active], clusters.slots.leaf[is_active])
        matrix = mean_distances(clusters.remaining(), slots.weight, work)
        merger.clusters = CondensedClusters(matrix, LINKAGES["average"], slots, work)
        merger.reciprocal_neighbours()
    return merger.log
