"""Writing the merge table: a SciPy linkage matrix that names its leaves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from hcluster_cli.dendrogram.cutting import Cut
from hcluster_cli.dendrogram.order import layout
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.formats.text import block_bytes, header_row, join_rows, render
from hcluster_cli.geometry.work import Work

COLUMNS = ("node", "left", "right", "height", "size", "left_id", "right_id")


def merges_bytes(
    tree: Dendrogram, ids: np.ndarray, cuts: Sequence[Cut], delimiter: str, work: Work
) -> Iterator[bytes]:
    """The whole tree, with a column for each cut."""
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

    yield from block_bytes(block, tree.leaves - 1, len(COLUMNS) + len(cuts), work)


def _lone_leaf_row(ids: np.ndarray, cuts: Sequence[Cut], delimiter: str) -> bytes:
    """A tree of one leaf has no merge to name it, so the leaf has a row of its own."""
    row = ["0", "", "", "0", "1", str(ids[0]), "", *(str(cut.labels[0]) for cut in cuts)]
    return header_row(row, delimiter)


def _merge_clusters(tree: Dendrogram, cuts: Sequence[Cut]) -> list[np.ndarray]:
    """For each cut, each merge's cluster; masked above the cut, or if its leaves disagree."""
    order, start, _ = layout(tree)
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
