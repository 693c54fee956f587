"""Writing the merge table: a SciPy linkage matrix that names its leaves."""

from collections.abc import Iterator, Sequence

import numpy as np

from hcluster_cli.dendrogram.cutting import Cut
from hcluster_cli.dendrogram.order import leaf_order
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.runtime.work import Work

from .text import block_slices, header_row, join_rows, render

COLUMNS = ("node", "left", "right", "height", "size", "left_id", "right_id")


def merges_bytes(
    tree: Dendrogram, ids: np.ndarray, cuts: Sequence[Cut], delimiter: str, work: Work
) -> Iterator[bytes]:
    """Yield the whole tree as a merge table, with a further column for each cut."""
    yield header_row([*COLUMNS, *(cut.name for cut in cuts)], delimiter)
    if tree.leaves == 1:
        yield _lone_leaf_row(ids, cuts, delimiter)
        return
    numbers = [np.arange(tree.leaves, 2 * tree.leaves - 1), *tree]
    clusters = _merge_clusters(tree, cuts) if cuts else []

    def block(rows: slice) -> bytes:
        cells = [render(column[rows], delimiter) for column in numbers]
        for children in (tree.left[rows], tree.right[rows]):
            is_leaf = children < tree.leaves
            cells.append(render(ids[children[is_leaf]], delimiter).spread(is_leaf))
        cells += [render(column[rows], delimiter) for column in clusters]
        return join_rows(cells, delimiter)

    yield from work.map(block, block_slices(tree.leaves - 1, len(COLUMNS) + len(cuts), work))


def _lone_leaf_row(ids: np.ndarray, cuts: Sequence[Cut], delimiter: str) -> bytes:
    """Return a row for the leaf of a tree that has no merge to name it."""
    row = ["0", "", "", "0", "1", str(ids[0]), "", *(str(cut.labels[0]) for cut in cuts)]
    return header_row(row, delimiter)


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
