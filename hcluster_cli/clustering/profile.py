"""What marks each cluster: how far its mean in each column lies from that of all rows.

A category counts as a column of 0 and 1 for each level, whose mean is the level's share. Missing
cells take no part, even where clustering has filled them in.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hcluster_cli.metrics.weights import as_counts
from hcluster_cli.prepare.categories import Category
from hcluster_cli.prepare.columns import Block
from hcluster_cli.prepare.info import TableInfo
from hcluster_cli.prepare.rows import Rows
from hcluster_cli.prepare.scaling import column_moments
from hcluster_cli.prepare.symbols import symbol_categories
from hcluster_cli.runtime.sorting import group_rows
from hcluster_cli.runtime.work import Work

from .results import HeldClustering
from .tables import NamedColumns, cluster_means

if TYPE_CHECKING:
    from hcluster_cli.prepare.riding import RidingColumn

MOST_LEVELS = 50
"""A category with more is left out."""
# Threads share the numeric columns in parts of about this many cells.
_CELLS_PER_TASK = 1 << 21


class Profile(NamedTuple):
    """An entry for each cluster in each column or level, with a cluster's strongest first."""

    cluster: np.ndarray
    size: np.ndarray
    column: np.ndarray
    level: np.ndarray
    value: np.ndarray
    overall: np.ndarray
    effect: np.ndarray

    def table(self) -> NamedColumns:
        """Return the entries as named columns."""
        levels = np.ma.masked_array(self.level, self.level == "")
        return list(self._replace(level=levels)._asdict().items())


class _Means(NamedTuple):
    """Some columns or levels, which run along the last axis."""

    column: np.ndarray
    level: np.ndarray
    by_cluster: np.ndarray
    overall: np.ndarray
    deviation: np.ndarray


def profile_of(clustering: HeldClustering, riding: Sequence["RidingColumn"], work: Work) -> Profile:
    """Describe the clusters of the first cut by their features and by the `riding` columns."""
    fitted, rows, labels = clustering.fit.info.fitted, clustering.rows, clustering.ranks[0]
    partition = clustering.partitions[0]
    ranks = np.flatnonzero(partition.sizes)
    groups = group_rows(labels)
    groups = groups.without(groups.sizes == 0)
    counts = None if rows.weights is None else as_counts(rows.weights, len(labels))

    def of_numbers(names: Sequence[str], values: np.ndarray) -> _Means:
        moments = column_moments(Block(values, counts, 0))
        overall = np.where(moments.low == moments.high, moments.low, moments.mean)
        overall[moments.present == 0] = np.nan
        deviation = moments.deviation * _bessel(moments.present) * (moments.low < moments.high)
        means = cluster_means(values, counts, groups)
        return _Means(
            np.array(names, object), np.full(len(names), "", object), means, overall, deviation
        )

    def of_features(start: int, stop: int) -> _Means:
        own = numeric[start:stop]
        return of_numbers([fitted.names[at] for at in own], rows.values.take(own, axis=1))

    def of_riding(column: "RidingColumn") -> list[_Means]:
        cells = column.described(MOST_LEVELS)
        if isinstance(cells, Category):
            return [_of_category(cells, labels, counts, ranks)]
        return [] if cells is None else [of_numbers([column.name], cells[:, None])]

    numeric = np.flatnonzero(~fitted.is_category)
    parts = work.spans(of_features, len(numeric), max(_CELLS_PER_TASK // len(labels), 1))
    for category in _categories(rows, clustering.fit.info):
        parts.append(_of_category(category, labels, counts, ranks))
    parts += [means for found in work.map(of_riding, riding) for means in found]
    parts = parts or [of_numbers([], np.empty((len(labels), 0)))]
    means = _Means(*(np.concatenate(own, axis=-1) for own in zip(*parts, strict=True)))
    return _in_order(means, partition.numbers_of(ranks), partition.sizes[ranks])


def _categories(rows: Rows, info: TableInfo) -> Iterator[Category]:
    """Yield the features that are categories of few levels."""
    fitted = info.fitted
    if fitted.holds_symbols:
        yield from symbol_categories(rows, info, MOST_LEVELS)
    for feature, coding in fitted.codings.items():
        if fitted.is_category[feature] and len(coding.levels) <= MOST_LEVELS:
            codes = np.nan_to_num(rows.values[:, feature], nan=-1).astype(np.int64)
            yield Category(fitted.names[feature], codes, list(coding.levels))


def _of_category(
    category: Category, labels: np.ndarray, counts: np.ndarray | None, ranks: np.ndarray
) -> _Means:
    width, clusters = len(category.levels) + 1, ranks[-1] + 1
    cells = np.bincount(
        labels.astype(np.int64) * width + category.codes + 1, counts, clusters * width
    )
    table = cells.reshape(clusters, width)[ranks, 1:]  # The first column counts missing cells.
    is_used = table.any(axis=0)
    table, levels = table[:, is_used], np.array(category.levels, object)[is_used]
    with np.errstate(invalid="ignore"):
        shares, overall = table / table.sum(axis=1, keepdims=True), table.sum(axis=0) / table.sum()
    deviation = np.sqrt(overall * (1 - overall)) * _bessel(table.sum())
    return _Means(np.full(len(levels), category.name, object), levels, shares, overall, deviation)


def _bessel(count: np.ndarray) -> np.ndarray:
    """Return the factor that turns a deviation over n rows into one over n - 1."""
    return np.sqrt(count / np.maximum(count - 1, 1))


def _in_order(means: _Means, numbers: np.ndarray, sizes: np.ndarray) -> Profile:
    """List each cluster's entries by the size of their effect, and a rise before its mirror."""
    entries = np.flatnonzero(~np.isnan(means.overall))
    deviation = np.where(means.deviation > 0, means.deviation, np.inf)
    effects = ((means.by_cluster - means.overall) / deviation)[:, entries] + 0.0
    order = np.lexsort([effects < 0, -np.abs(effects).round(12)], axis=1)
    cluster, entry = np.repeat(np.arange(len(numbers)), len(entries)), entries[order.reshape(-1)]
    return Profile(
        numbers[cluster],
        sizes[cluster],
        means.column[entry],
        means.level[entry],
        means.by_cluster[cluster, entry],
        means.overall[entry],
        np.take_along_axis(effects, order, axis=1).reshape(-1),
    )
