"""Writing the merge table: a SciPy linkage matrix that names its leaves."""

from collections.abc import Sequence

import numpy as np

from hcluster_cli.dendrogram.cutting import Cut
from hcluster_cli.dendrogram.order import leaf_order
from hcluster_cli.dendrogram.tree import Dendrogram

from . import arrow
from .writing import Column, NamedColumns, as_arrow

COLUMNS = ("node", "left", "right", "height", "size", "left_id", "right_id")


def merge_columns(tree: Dendrogram, ids: Column, cuts: Sequence[Cut]) -> NamedColumns:
    """Return the whole tree as a merge table, with a further column for each cut."""
    ids, names = as_arrow(ids), [*COLUMNS, *(cut.name for cut in cuts)]
    if tree.leaves == 1:  # No merge names the leaf, so it has a row of its own.
        zero, none = (
            np.zeros(1, np.int64),
            arrow.from_numpy(np.zeros(1, np.int64), np.zeros(1, bool)),
        )
        columns = [zero, none, none, np.zeros(1), zero + 1, ids, arrow.call("take", ids, none)]
        return list(zip(names, [*columns, *(cut.labels for cut in cuts)], strict=True))
    columns = [np.arange(tree.leaves, 2 * tree.leaves - 1), *tree]
    for children in (tree.left, tree.right):
        columns.append(arrow.call("take", ids, arrow.from_numpy(children, children < tree.leaves)))
    return list(zip(names, columns + (_merge_clusters(tree, cuts) if cuts else []), strict=True))


def _merge_clusters(tree: Dendrogram, cuts: Sequence[Cut]) -> list[np.ndarray]:
    """Return each merge's cluster under each cut, masked above the cut or if its leaves differ."""
    order, start, _ = leaf_order(tree)
    first = start[tree.leaves :]
    last = first + tree.size - 1
    columns: list[np.ndarray] = []
    for cut in cuts:
        labels = cut.labels[order]
        begins_run = np.diff(labels, prepend=labels[0]) != 0
        begins_run[start[cut.roots]] = True
        run = np.cumsum(begins_run)
        columns.append(np.ma.masked_array(labels[first], run[first] != run[last]))
    return columns
