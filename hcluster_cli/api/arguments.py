"""A caller's arrays and DataFrames, checked and never written to, as the library's values."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import combinations
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from hcluster_cli.dendrogram.build import check_merges, refuse_merges
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.errors import DataError, UsageError
from hcluster_cli.metrics.condensed import pairs_at
from hcluster_cli.metrics.measure import Level, given_distances
from hcluster_cli.metrics.space import Space
from hcluster_cli.prepare.dataset import Dataset, HeldBatches, rows_per_batch
from hcluster_cli.prepare.matrices import matrix_kind
from hcluster_cli.prepare.options import Preparation
from hcluster_cli.prepare.rows import Rows, TableInfo, naming_rows
from hcluster_cli.runtime.work import Work

Value = TypeVar("Value")

_MEND = "Fill it in, or give --missing mean or pairwise with a named metric."


@dataclass
class _SlicedBatches(HeldBatches):
    work: Work

    def map(self, function: Callable[[Rows], Value]) -> Iterator[Value]:
        rows, step = self.rows, rows_per_batch(self.rows.values.shape[1])

        def on_batch(first: int) -> Value:
            ids, values = rows.ids[first : first + step], rows.values[first : first + step]
            place = lambda row: rows.place(first + row)  # noqa: E731
            return function(Rows(ids, values, values, first=first, place=place))

        return self.work.map(on_batch, range(0, len(rows.ids), step))


def shape_of(table: Any) -> tuple[int, ...]:
    """Return the shape of an array, a DataFrame or nested lists."""
    if hasattr(table, "toarray"):
        raise DataError("a sparse matrix is not taken. Pass its toarray().")
    try:
        return np.shape(table)
    except ValueError:
        row = next((at for at, own in enumerate(table) if np.size(own) != np.size(table[0])), 0)
        raise DataError(f"row {row}: the rows differ in length.") from None


def dataset_of(
    table: Any, preparation: Preparation, work: Work, in_batches: bool = False
) -> Dataset:
    """Return a table's rows as points. Every column is a feature."""
    if preparation.missing == "drop":
        raise UsageError("the result has an entry for every row, so remove incomplete rows first.")
    if len(shape := shape_of(table)) != 2 or 0 in shape:
        raise DataError(f"expected a table with a row for each point, not the shape {shape}.")
    is_frame, (count, width) = hasattr(table, "iloc"), shape
    names = list(map(str, table.columns if is_frame else range(width)))

    def place(row: int, column: int | None = None) -> str:
        index = f" (index {table.index[row]})" if is_frame and table.index[row] != row else ""
        return f"row {row}{index}" + ("" if column is None else f", column {names[column]}")

    levels, is_text = np.full(width, Level.INTERVAL), np.zeros(width, bool)
    cells = table
    if is_frame and preparation.metric == "gower":
        from hcluster_cli.prepare.categories import encode  # This imports pandas.

        cells = table.to_numpy(object, copy=True)
        is_text = np.array([kind.kind not in "iuf" for kind in table.dtypes])
        for column in np.flatnonzero(is_text).tolist():
            own = table.iloc[:, column]
            texts = own.astype(str).to_numpy(object, copy=True)
            texts[own.isna().to_numpy()] = None
            cells[:, column], levels[column] = encode(texts, partial(place, column=column))
    values = _floats(cells, lambda cell: place(*divmod(cell, width)), keeps_float32=True)
    if not np.isfinite([values.min(), values.max()]).all():
        is_filled = (preparation.missing == "mean") & ~is_text
        may_lack = is_filled | (preparation.missing == "pairwise")
        for row, column in np.argwhere(np.isinf(values))[:1].tolist():
            raise DataError(f"{place(row, column)}: an infinite value.")
        for row, column in np.argwhere(np.isnan(values) & ~may_lack)[:1].tolist():
            raise DataError(f"{place(row, column)}: a missing value. {_MEND}")
        values = values.copy()  # Missing cells are filled in place.
    if matrix_kind(values) == "distances":
        work.warn("the table looks like a square of distances, yet its rows are taken as points.")
    rows = Rows(np.arange(count), values, values, place=place)
    info = TableInfo(preparation, feature_names=names, is_text=is_text, levels=levels)
    batches = _SlicedBatches(rows, info, work) if in_batches else HeldBatches(rows, info)
    return Dataset(batches, work)


def distances_of(given: Any, metric: Any, work: Work) -> Space:
    """Return the space of a condensed matrix, or of a table under a metric that is a function."""
    if np.ndim(given) != 1:
        points = dataset_of(given, Preparation(), work).rows.values.astype(np.float64)
        given = [metric(one, other) for one, other in combinations(points, 2)]
    count = (1 + math.isqrt(1 + 8 * len(given))) // 2
    if count * (count - 1) // 2 != len(given) or count < 2:
        raise DataError(
            f"{len(given):,} values are no condensed matrix, which has n(n-1)/2 for n above 1. "
            "For points with one coordinate, give a table of one column."
        )

    distances = _floats(given, lambda at: "row {} and row {}".format(*pairs_at(at, count)))
    with naming_rows("row {}".format):
        return given_distances(distances, np.arange(count), work)


def tree_of(matrix: Any) -> Dendrogram:
    """Return the tree of a linkage matrix."""
    if np.ndim(matrix) != 2 or np.shape(matrix)[1] != 4:
        raise DataError(f"a linkage matrix has four columns, not the shape {np.shape(matrix)}.")
    left, right, height, size = _floats(matrix, lambda cell: f"row {cell // 4}").T
    with naming_rows("row {}".format):
        for name, column in {"left": left, "right": right, "size": size}.items():
            is_whole = (column == np.rint(column)) & (np.abs(column) < 2**53)
            refuse_merges(~is_whole, name, column, "is not a whole number.")
        tree = Dendrogram(left.astype(int), right.astype(int), height.copy(), size.astype(int))
        check_merges(tree)
    return tree


def _floats(given: Any, place: Callable[[int], str], keeps_float32: bool = False) -> np.ndarray:
    """Return contiguous floats, with NaN for any that are missing or masked."""
    cells = np.asarray(given)
    if cells.dtype.kind not in "biuf":
        import pandas as pd

        cells = np.where(pd.isna(cells), np.nan, cells.astype(object))
        for at, cell in enumerate(cells.flat):
            if not isinstance(cell, Real | Decimal | np.bool_):
                raise DataError(f"{place(at)}: {cell!r:.40} is not a real number.")
    is_kept = keeps_float32 and cells.dtype == np.float32
    values = np.ascontiguousarray(cells, np.float32 if is_kept else np.float64)
    return np.where(given.mask, np.nan, values) if isinstance(given, np.ma.MaskedArray) else values
