"""A caller's arrays and DataFrames, checked and never written to, as the library's values."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from hcluster_cli.dendrogram.build import check_merges, refuse_merges
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.errors import DataError, UsageError
from hcluster_cli.io.table.selection import column_names
from hcluster_cli.metrics.condensed import pairs_at
from hcluster_cli.metrics.measure import given_distances
from hcluster_cli.metrics.space import Space
from hcluster_cli.prepare.categories import (
    MOST_LEVELS,
    Kind,
    TextFeature,
)
from hcluster_cli.prepare.dataset import Dataset, HeldBatches, rows_per_batch
from hcluster_cli.prepare.fitted import FittedPreparation
from hcluster_cli.prepare.info import TableInfo
from hcluster_cli.prepare.matching import find_named
from hcluster_cli.prepare.matrices import matrix_kind
from hcluster_cli.prepare.options import Layout, Preparation
from hcluster_cli.prepare.rows import Rows, check_weights, naming_rows
from hcluster_cli.runtime.work import Work

from .tables import Table, as_floats

if TYPE_CHECKING:
    from hcluster_cli.clustering.saved import SavedModel

Value = TypeVar("Value")


@dataclass
class _SlicedBatches(HeldBatches):
    work: Work

    def map(self, function: Callable[[Rows], Value]) -> Iterator[Value]:
        rows, step = self.rows, rows_per_batch(len(self.info.fitted.point_features))

        def on_batch(first: int) -> Value:
            ids, values = rows.ids[first : first + step], rows.values[first : first + step]
            place = lambda row: rows.place(first + row)  # noqa: E731
            weights = None if rows.weights is None else rows.weights[first : first + step]
            return function(Rows(ids, values, values, first=first, place=place, weights=weights))

        return self.work.map(on_batch, range(0, len(rows.ids), step))


def dataset_of(
    given: Any, preparation: Preparation, weights: Any, work: Work, in_batches: bool = False
) -> Dataset:
    """Return a table's rows as points. Every column is a feature, but one that `weights` names."""
    if preparation.missing == "drop":
        raise UsageError("the result has an entry for every row, so remove incomplete rows first.")
    table = Table(given)
    features = list(range(len(table.names)))
    if isinstance(weights, str):
        column = table.find([weights], "--weights")[0]
        weights, features = (
            table.numbers([column])[:, 0],
            features[:column] + features[column + 1 :],
        )
    if not features:
        raise DataError("the table has no column but its weights.")
    kinds: dict[int, Kind | None] = {}
    for column, kind in enumerate(table.dtype_kinds()):
        if kind == "M" or (kind not in "iuf" and preparation.metric == "gower"):
            kinds[column] = Kind.DATE if kind == "M" else None
    if preparation.metric == "hamming":
        kinds |= dict.fromkeys(filter(table.has_words, features), Kind.CATEGORY)
    kinds |= dict.fromkeys(table.find(preparation.categories, "--categories"), Kind.CATEGORY)
    for transform in preparation.transforms:
        table.find(transform.columns, "--transform")
    most = MOST_LEVELS if preparation.level_value else np.inf
    texts = {
        at: TextFeature(table.names[at], kind, most) for at, kind in kinds.items() if at in features
    }
    fitted = FittedPreparation(preparation, [table.names[column] for column in features])
    rows, fitted = table.read(features, texts, fitted, work)
    if matrix_kind(rows.values) == "distances":
        work.warn("the table looks like a square of distances, yet its rows are taken as points.")
    rows = replace(rows, weights=weights_of(table.aligned(weights), table.rows, table.place))
    layout = Layout(table.names, True, None, features, {})
    if not table.is_frame:  # As the command names the columns of an array.
        layout = layout._replace(names=column_names(None, len(table.names)), has_header=False)
    info = TableInfo(
        fitted, column_names=table.names, feature_columns=np.array(features), layout=layout
    )
    batches = _SlicedBatches(rows, info, work) if in_batches else HeldBatches(rows, info)
    return Dataset(batches, work)


def weights_of(
    given: Any, rows: int, place: Callable[[int], str] = "row {}".format
) -> np.ndarray | None:
    """Return a weight for each of so many rows, if any are given."""
    if given is None:
        return None
    if np.shape(given) != (rows,):
        raise DataError(
            f"expected a weight for each of {rows:,} rows, not the shape {np.shape(given)}."
        )
    weights = as_floats(given, place)
    check_weights(weights, Preparation(), place)
    return weights


def rows_for(given: Any, model: "SavedModel", work: Work) -> Rows:
    """Return a table's rows, prepared as a model's own were."""
    table, fitted = Table(given), model.fitted
    if fitted.options.transpose:
        raise UsageError("this model is of a transposed file, so label new ones with the command.")
    features = list(range(len(fitted.names)))
    if table.is_frame and (model.layout.has_header or set(fitted.names) <= set(table.names)):
        features = find_named(features, fitted.names, table.names, "the table")
    elif len(table.names) != len(features):
        raise DataError(
            f"the table has {len(table.names):,} columns, and the model {len(features):,}."
        )
    texts = {
        features[at]: TextFeature(fitted.names[at], coding.kind, known=coding)
        for at, coding in fitted.codings.items()
    }
    rows, fitted = table.read(features, texts, fitted, work)
    return fitted.prepared(rows)


def distances_of(given: Any, metric: Any, work: Work) -> Space:
    """Return the space of a condensed matrix, or of a table under a metric that is a function."""
    if np.ndim(given) != 1:
        points = dataset_of(given, Preparation(), None, work).rows.values.astype(np.float64)
        given = [metric(one, other) for one, other in combinations(points, 2)]
    count = (1 + math.isqrt(1 + 8 * len(given))) // 2
    if count * (count - 1) // 2 != len(given) or count < 2:
        raise DataError(
            f"{len(given):,} values are no condensed matrix, which has n(n-1)/2 for n above 1. "
            "For points with one coordinate, give a table of one column."
        )

    distances = as_floats(given, lambda at: "row {} and row {}".format(*pairs_at(at, count)))
    with naming_rows("row {}".format):
        return given_distances(distances, np.arange(count), work)


def tree_of(matrix: Any) -> Dendrogram:
    """Return the tree of a linkage matrix."""
    if np.ndim(matrix) != 2 or np.shape(matrix)[1] != 4:
        raise DataError(f"a linkage matrix has four columns, not the shape {np.shape(matrix)}.")
    left, right, height, size = as_floats(matrix, lambda cell: f"row {cell // 4}").T
    with naming_rows("row {}".format):
        for name, column in {"left": left, "right": right, "size": size}.items():
            is_whole = (column == np.rint(column)) & (np.abs(column) < 2**53)
            refuse_merges(~is_whole, name, column, "is not a whole number.")
        tree = Dendrogram(left.astype(int), right.astype(int), height.copy(), size.astype(int))
        check_merges(tree)
    return tree
