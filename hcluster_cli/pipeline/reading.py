"""Whole inputs as rows in memory: a table, distances, or a stored tree with its data."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.errors import DataError, RowError
from hcluster_cli.formats.source import Source
from hcluster_cli.formats.table.cells import shown
from hcluster_cli.geometry.memory import require_memory
from hcluster_cli.geometry.metrics import measure
from hcluster_cli.geometry.space import Space, pair_distances
from hcluster_cli.geometry.work import Work
from hcluster_cli.pipeline.request import Request
from hcluster_cli.pipeline.result import Features, Origin, Rows
from hcluster_cli.prepare.dataset import Dataset, load

_MERGES_COMPARED = 200
# What clustering takes beyond the points: so many copies of them, and so many bytes a row.
_COPIES, _BYTES_A_ROW = 3, 250


@contextmanager
def naming_rows(place: Callable[[int], str]) -> Iterator[None]:
    try:
        yield
    except RowError as error:
        raise DataError(error.cause.format(*map(place, error.rows))) from None


def table_rows(dataset: Dataset, request: Request) -> tuple[Rows, Origin]:
    def space() -> Space:
        require_memory(
            _COPIES * dataset.points.nbytes + _BYTES_A_ROW * len(dataset.points),
            f"A tree of {len(dataset.points):,} rows",
            "hcluster cure and hcluster birch read in blocks.",
        )
        with naming_rows(dataset.place):
            return measure(dataset.points, request.input.metric, request.p, dataset.categorical)

    features = Features(dataset.values, dataset.points, ~dataset.categorical)
    rows = Rows(dataset.ids, dataset.kept, features, space, dataset.typed)
    count, names = len(dataset.ids), dataset.feature_names
    dropped = count - len(dataset.points)
    return rows, Origin(count, dropped, dataset.tab_separated, names, dataset.left_out)


def joined_data(
    tree: Dendrogram, leaf_ids: np.ndarray, sources: list[Source], request: Request, work: Work
) -> tuple[Dendrogram, Rows, Origin]:
    """The tree with its leaves in the data's order, and the data's rows."""
    options = request.input
    needs_points = request.measures_clusters or request.output.has_picture
    if not needs_points:  # Then text and empty cells are no fault.
        options = replace(
            options, missing="pairwise", scale="none", points=True, ids_only=not options.transpose
        )
    dataset = load(sources, options, work)
    row_of_leaf = _rows_of_leaves(leaf_ids, dataset, sources[0].name)
    if extra := len(dataset.points) - tree.leaves:
        work.warn(f"{extra:,} of the data's rows have no leaf in the tree, and get no cluster.")
        dataset = dataset.only(np.sort(row_of_leaf))
        row_of_leaf = np.argsort(np.argsort(row_of_leaf))
    node = np.append(row_of_leaf, np.arange(tree.leaves, 2 * tree.leaves - 1))
    tree = tree._replace(left=node[tree.left], right=node[tree.right])
    rows, origin = table_rows(dataset, request)
    origin = origin._replace(dropped=origin.dropped - extra)
    if not needs_points:
        return tree, Rows(rows.ids, rows.kept, typed=rows.typed), Origin(*origin[:3])
    if request.measures_clusters and rows.space:
        _warn_of_contradiction(tree, rows.space, work)
    return tree, rows, origin


def _rows_of_leaves(leaf_ids: np.ndarray, dataset: Dataset, name: str) -> np.ndarray:
    ids = dataset.ids if dataset.kept is None else dataset.ids[dataset.kept]
    if ids.dtype.kind == leaf_ids.dtype.kind == "i" and np.array_equal(ids, leaf_ids):
        return np.arange(len(ids))
    import pandas as pd

    texts = [list(map(str, column.tolist())) for column in (leaf_ids, ids)]
    codes, distinct = pd.factorize(np.array(texts[0] + texts[1], object))
    of_leaf, of_row = np.split(codes, [len(leaf_ids)])
    rows, leaves = (np.bincount(part, minlength=len(distinct)) for part in (of_row, of_leaf))
    for is_faulty, fault in (
        (rows[of_leaf] == 0, f"has no row in {name}"),
        (rows[of_leaf] > 1, f"has several rows in {name}"),
        (leaves[of_leaf] > 1, "is in the tree more than once"),
    ):
        if is_faulty.any():
            raise DataError(
                f"the leaf {shown(texts[0][is_faulty.argmax()])} {fault}. Rows join leaves by id: "
                "give the --id, --transpose and --missing that built the tree."
            )
    row = np.empty(len(distinct), np.int64)
    row[of_row] = np.arange(len(ids))
    return row[of_leaf]


def _warn_of_contradiction(tree: Dendrogram, space: Space, work: Work) -> None:
    """Under every method, two single rows merge at their distance."""
    merges = np.flatnonzero(np.maximum(tree.left, tree.right) < tree.leaves)
    merges = merges[:: len(merges) // _MERGES_COMPARED + 1]
    ends = space.points, tree.left[merges], space.points, tree.right[merges]
    found, stored = space.in_units(pair_distances(space.formula, *ends)), tree.height[merges]
    noise = 1e-6 * tree.height.max(initial=0.0)
    if len(wrong := np.flatnonzero(np.abs(found - stored) > 1e-3 * stored + noise)):
        work.warn(
            f"two rows that merge at {stored[wrong[0]]:.4g} are {found[wrong[0]]:.4g} apart in the "
            "data. Repeat the --scale, --metric and --columns that built the tree."
        )
