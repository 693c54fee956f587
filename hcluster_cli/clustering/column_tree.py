"""The tree of a heatmap's columns, which is built as the rows' tree was wherever it can be."""

from typing import NamedTuple

import numpy as np

from hcluster_cli import choices
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.errors import DataError
from hcluster_cli.metrics.measure import measure
from hcluster_cli.prepare.options import Preparation
from hcluster_cli.runtime.work import Work

from .cluster import build_tree
from .settings import Agnes, Birch, Diana, Method

# Columns are compared on at most about this many cells, from evenly spaced rows.
_MOST_CELLS_COMPARED = 20_000_000
MOST_COLUMNS_IN_A_MATRIX = 5_000
"""More columns take Ward's linkage, which needs no matrix, and are not ordered optimally."""
# These metrics compare counts or presences, which z-scores are not.
_UNSCALED_METRICS = ("braycurtis", "canberra", "hamming", "jaccard")
# These are defined by what the columns are, and so cannot compare them.
_STAND_INS = {"haversine": "euclidean", "mahalanobis": "euclidean", "gower": "manhattan"}


class ColumnTree(NamedTuple):
    """A tree of columns, and how it was built."""

    tree: Dendrogram
    note: str
    """For the caption, if it was not built as the rows' tree was."""


def column_tree(
    values: np.ndarray,
    coloured: np.ndarray,
    method: Method | None,
    preparation: Preparation,
    is_ordered: bool,
    work: Work,
) -> ColumnTree:
    """Cluster the columns as they are `coloured`, or by their `values` if the metric needs those.

    A stored tree has no `method`. With `is_ordered`, the leaves are put in their optimal order.
    """
    metric, own = _STAND_INS.get(preparation.metric, preparation.metric), _for_columns(method)
    is_wide = values.shape[1] > MOST_COLUMNS_IN_A_MATRIX
    if is_wide:
        own, metric = Agnes("ward"), metric if metric in choices.ANGLES else "euclidean"
    try:
        table = values if metric in _UNSCALED_METRICS else coloured
        space = measure(_profiles(table), metric, preparation.p or 2)
    except DataError:  # A constant column has no correlation, and an empty one no direction.
        metric, space = "euclidean", measure(_profiles(coloured), "euclidean")
    tree = build_tree(space, own, work)
    if is_ordered and not is_wide:
        from hcluster_cli.dendrogram.optimal_order import optimally_ordered

        tree = optimally_ordered(tree, space, work)
    how = f"{own.linkage} linkage" if isinstance(own, Agnes) else f"{own.split} splits"
    note = f"Columns: {how}, {metric}{', in no optimal order' * (is_ordered and is_wide)}"
    is_as_rows = own == method and metric == preparation.metric and not (is_ordered and is_wide)
    return ColumnTree(tree, "" if is_as_rows or tree.leaves < 3 else note)


def _for_columns(method: Method | None) -> Agnes | Diana:
    if isinstance(method, Agnes):
        return Agnes(method.linkage)
    if isinstance(method, Diana):
        return method
    return Agnes("ward" if isinstance(method, Birch) else "average")


def _profiles(table: np.ndarray) -> np.ndarray:
    """Return the columns as points. A missing cell counts as its column's mean."""
    profiles = table[:: table.size // _MOST_CELLS_COMPARED + 1].T.copy()
    missing = np.isnan(profiles)
    if missing.any():
        counts = np.maximum((~missing).sum(axis=1, keepdims=True), 1)
        profiles = np.where(missing, np.nansum(profiles / counts, axis=1, keepdims=True), profiles)
    return profiles
