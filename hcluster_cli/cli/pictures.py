"""From the options for pictures to the bytes of one."""

from dataclasses import replace

import numpy as np

from hcluster_cli.choices import CORRELATIONS
from hcluster_cli.clustering.column_tree import column_tree
from hcluster_cli.clustering.results import Clustering, HeldClustering
from hcluster_cli.clustering.settings import Cure
from hcluster_cli.clustering.tables import representatives
from hcluster_cli.dendrogram.cutting import Cut
from hcluster_cli.dendrogram.order import leaf_order
from hcluster_cli.display.colouring import cluster_colours
from hcluster_cli.display.figures import heatmap_bytes, palette_of, plot_bytes
from hcluster_cli.display.options import parse_size
from hcluster_cli.display.palette import COLOURS
from hcluster_cli.display.picture import (
    MOST_NAMED_LEAVES,
    Annotation,
    HeatmapTable,
    LeafDistances,
    Picture,
)
from hcluster_cli.display.scaling import scaled, sparse_zeros
from hcluster_cli.errors import DataError, UsageError, counted
from hcluster_cli.prepare.riding import Riders
from hcluster_cli.runtime.work import Work

from .annotations import annotation_of, find_annotated
from .picture_checks import picture_kind
from .pictured import Pictured, shows_distances
from .report import title_of
from .request import Request, TreeFile

_MOST_CLUSTERS_LISTED = 10


def plot(clustering: Clustering, riders: Riders, request: Request, path: str, work: Work) -> bytes:
    """Draw the dendrogram beside a scatter plot of the rows, or else of the leaves."""
    drawing = _Drawing(clustering, riders, request, work)
    picture, marked = drawing.picture(), None
    if isinstance(request.method, Cure) and picture.cut:
        marked = representatives(clustering, request.method)
    scatter = drawing.pictured.scatter(request.figure.only, marked)
    return plot_bytes(picture, scatter, picture_kind(path))


def heatmap(
    clustering: Clustering, riders: Riders, request: Request, path: str, work: Work
) -> bytes:
    """Draw the leaves' features, or else their distances, beside the dendrogram."""
    drawing = _Drawing(clustering, riders, request, work)
    content: HeatmapTable | LeafDistances
    if shows_distances(clustering.fit.info.fitted.is_category):
        picture, content = drawing.picture(), drawing.distances()
    else:
        picture, content = drawing.picture_with_table()
    if picture.tree is None:
        raise UsageError("this method gives no tree.")
    return heatmap_bytes(picture, picture.tree, content, picture_kind(path), request.figure.colours)


class _Drawing:
    """Gathers what a picture shows, which is of all leaves or of the cluster of `--only`."""

    def __init__(self, clustering: Clustering, riders: Riders, request: Request, work: Work):
        self._clustering, self._riders, self._request = clustering, riders, request
        self._fit, self._work, partitions = clustering.fit, work, clustering.partitions
        self._cut = partitions[0].shown_cut() if len(partitions) == 1 else None
        self._annotated = find_annotated(riders, request)
        self._leaves = np.arange(len(self._fit.leaves.points))
        if self._cut and (only := request.figure.only) is not None:
            self._leaves = self._leaves_of(self._cut, only)
        self.pictured = Pictured(clustering)

    def _leaves_of(self, cut: Cut, cluster: int) -> np.ndarray:
        leaves = np.flatnonzero(cut.labels == cluster)
        if not len(leaves):
            numbers = np.unique(cut.labels[cut.labels > 0]).tolist()
            listed = ", ".join(map(str, numbers[:_MOST_CLUSTERS_LISTED])) or "none"
            if len(numbers) > _MOST_CLUSTERS_LISTED:
                listed += f" and {len(numbers) - _MOST_CLUSTERS_LISTED:,} more"
            raise DataError(f"--only {cluster}: no such cluster. This cut has {listed}.")
        if len(leaves) > MOST_NAMED_LEAVES and self._fit.whole_tree:
            raise DataError(
                f"--only names every leaf, up to {MOST_NAMED_LEAVES:,}, and cluster {cluster} has "
                f"{counted(len(leaves), self._fit.leaf_noun)}. Cut the tree into more clusters."
            )
        return leaves

    def picture(self, *features: Annotation) -> Picture:
        """Return what both figures share. Any `features` are drawn as the annotations are."""
        fit, figure = self._fit, self._request.figure
        title = title_of(fit, self._request)
        if figure.only is not None:
            title = f"cluster {figure.only}: {title}"
        is_by_nearest = self._annotated.of_rows and fit.leaf_noun == "micro-cluster"
        annotations = self._row_annotations()
        named = {own.name for own in annotations}
        picture = Picture(
            title if figure.title is None else figure.title,
            fit.whole_tree,
            fit.leaves.kept_ids,
            self._cut,
            fit.leaf_noun,
            support=fit.support.au if fit.support else None,
            annotations=[*annotations, *(own for own in features if own.name not in named)],
            notes=["Bars show each micro-cluster's nearest row"] if is_by_nearest else [],
            size=None if figure.size is None else parse_size(figure.size),
            cluster_colours=self._cluster_colours(),
        )
        return picture if figure.only is None else picture.of_leaves(self._leaves)

    def _row_annotations(self) -> list[Annotation]:
        held = self._clustering
        if not self._annotated.of_rows or not isinstance(held, HeldClustering):
            return []
        columns = self._riders.read(self._annotated.of_rows, held.rows, self._work)
        rows = self.pictured.rows_of_leaves(held.rows)
        return [annotation_of(column).take(rows) for column in columns]

    def _cluster_colours(self) -> dict[int, str]:
        if self._cut is None:
            return {}
        labels, tree, space = self._cut.labels, self._fit.whole_tree, self.pictured.leaf_space
        order = leaf_order(tree).order if tree else np.argsort(labels)
        palette, name = list(COLOURS), self._request.figure.colours
        if name is not None and not self._request.output.heatmap:
            palette = palette_of(name, len(np.unique(labels[labels > 0])))
        return cluster_colours(labels, order, space.between if space else None, palette)

    def distances(self) -> LeafDistances:
        """Return the distances between the leaves that are shown."""
        space, leaves = self.pictured.leaf_space, self._leaves
        if space is None:
            raise DataError("--heatmap has no numbers to show.")
        return lambda first, second: space.between(leaves[first], leaves[second])

    def picture_with_table(self) -> tuple[Picture, HeatmapTable]:
        """Return the picture and its table. One cluster has the scores and columns of the whole."""
        request, pictured = self._request, self.pictured
        values, preparation = pictured.numbers(self._fit.leaves), request.preparation
        usual = "row" if preparation.metric in CORRELATIONS else "column"
        scale = request.figure.heatmap_scale or usual
        coloured, zeros = scaled(values, scale), sparse_zeros(values)
        method = None if isinstance(request.method, TreeFile) else request.method
        is_ordered, quiet = request.extras.optimal_order, Work(self._work.threads)
        columns = column_tree(values, coloured, method, preparation, is_ordered, quiet)
        picture = self.picture(*pictured.categories())
        notes = [columns.note, *picture.notes]
        if request.figure.only is not None:
            coloured, zeros = coloured[self._leaves], None if zeros is None else zeros[self._leaves]
            notes.append("The z-scores are those of the whole table" * (scale == "column"))
        riding = self._riders.read_of_features(self._annotated.of_features)
        annotations = [annotation_of(column).take(pictured.numeric) for column in riding]
        names = pictured.number_names()
        table = HeatmapTable(coloured, scale, names, columns.tree, annotations, zeros)
        return replace(picture, notes=notes), table
