"""A clustering as the figures want it."""

import numpy as np

from hcluster_cli.clustering.cluster import build_tree
from hcluster_cli.clustering.results import Clustering, HeldClustering
from hcluster_cli.clustering.settings import Agnes, Cure
from hcluster_cli.clustering.tables import representatives
from hcluster_cli.display.figures import heatmap_bytes, plot_bytes
from hcluster_cli.display.picture import HeatmapTable, Picture, Scattered, z_scores
from hcluster_cli.errors import DataError
from hcluster_cli.metrics.measure import measure
from hcluster_cli.prepare.fitted import FittedPreparation
from hcluster_cli.prepare.riding import Riders
from hcluster_cli.prepare.rows import Rows, widened
from hcluster_cli.runtime.work import Work

from .picture_checks import picture_kind
from .report import title_of
from .request import Request

# Columns are compared on at most about this many cells, from evenly spaced rows.
_MOST_CELLS_COMPARED = 20_000_000
# Beyond this many, columns are clustered by Ward's linkage, which needs no matrix.
_MOST_COLUMNS_AVERAGED = 5_000


def plot(clustering: Clustering, riders: Riders, request: Request, path: str, work: Work) -> bytes:
    """Draw the dendrogram beside a scatter plot of the rows, or else of the leaves."""
    picture, columns = _picture(clustering, request)
    rows, labels, fitted = clustering.fit.leaves, None, clustering.fit.info.fitted
    if isinstance(clustering, HeldClustering):
        rows, labels = clustering.rows, clustering.labels[0] if picture.cut else None

    def scattered(own: Rows, own_labels: np.ndarray | None) -> Scattered:
        points = fitted.with_levels_joined(own.points)
        return Scattered(
            _chosen(_shown(own, fitted), columns), _chosen(points, columns), own_labels
        )

    if len(columns):
        picture.rows = scattered(rows, labels)
    if isinstance(request.method, Cure) and picture.cut:
        shown = representatives(clustering, request.method)
        picture.representatives = scattered(shown, shown.ids)
    return plot_bytes(picture, picture_kind(path))


def heatmap(
    clustering: Clustering, riders: Riders, request: Request, path: str, work: Work
) -> bytes:
    """Draw the leaves' features, or else their distances, beside the dendrogram."""
    picture, columns = _picture(clustering, request)
    if picture.tree and len(columns):
        values = _chosen(_shown(clustering.fit.leaves, clustering.fit.info.fitted), columns)
        profiles = z_scores(values[:: values.size // _MOST_CELLS_COMPARED + 1]).T.copy()
        method = Agnes("average" if len(profiles) <= _MOST_COLUMNS_AVERAGED else "ward")
        column_tree = build_tree(measure(profiles, "euclidean"), method, Work(work.threads))
        table = HeatmapTable(values, column_tree)
        return heatmap_bytes(picture, picture.tree, table, picture_kind(path))
    if picture.tree and picture.distances:
        return heatmap_bytes(picture, picture.tree, picture.distances, picture_kind(path))
    raise DataError("--heatmap has no numbers to show.")


def _picture(clustering: Clustering, request: Request) -> tuple[Picture, np.ndarray]:
    """Return what both figures share, and the numeric columns, which they show."""
    fit, partitions = clustering.fit, clustering.partitions
    cut = partitions[0].shown_cut() if len(partitions) == 1 else None
    columns = np.flatnonzero(~fit.info.fitted.is_category)
    if request.preparation.metric == "haversine":
        columns = columns[::-1]  # Longitude runs across a map.
    all_names = _transformed_names(fit.info.fitted)
    names = [all_names[column] for column in columns.tolist()]
    title = title_of(fit, request)
    picture = Picture(title, fit.whole_tree, fit.leaves.kept_ids, cut, names, fit.leaf_noun)
    if not names and isinstance(clustering, HeldClustering) and clustering.space:
        picture.distances = clustering.space.between
    return picture, columns


def _shown(rows: Rows, fitted: FittedPreparation) -> np.ndarray:
    """Return the features as they were clustered, but for their scaling."""
    return (
        fitted.unscaled(rows.points) if fitted.options.transform else fitted.with_fills(rows.values)
    )


def _transformed_names(fitted: FittedPreparation) -> list[str]:
    """Name a feature's transform with it, if only some have that. The title names the others."""
    names = list(fitted.names)
    for transform in fitted.cell_transforms:
        is_of_some = len(transform.features) < len(fitted.amounts)
        for feature in transform.features.tolist() if is_of_some else ():
            names[feature] = f"{transform.name} {names[feature]}"
    return names


def _chosen(table: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return these columns, without a copy if they are all of them."""
    is_all = np.array_equal(columns, np.arange(table.shape[1]))
    return widened(table if is_all else table[:, columns])
