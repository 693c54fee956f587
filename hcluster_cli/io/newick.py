"""Writing Newick. Each node, children first, is one row of cells: marks, label and length."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from hcluster_cli.dendrogram.cutting import Cut, cluster_nodes
from hcluster_cli.dendrogram.order import LeafOrder, leaf_order, node_heights, node_sizes
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.runtime.work import Work

from . import arrow
from .text import cells_of, float_cells, join, quoted
from .writing import as_arrow, block_slices

# An empty label; the grammar's punctuation and every kind of blank, with the signs that NEXUS
# readers split at. An underscore is left bare, as ape, FastTree and ETE need it.
_NEEDS_QUOTES = r"""^$|[][()':;,"{}=\\\pZ\t-\r\x1c-\x1f\x85]"""


def newick_bytes(
    tree: Dendrogram,
    ids: np.ndarray,
    cut: Cut | None,
    work: Work,
    support: np.ndarray | None = None,
) -> Iterator[bytes]:
    """Yield the tree, with each merge's `support` as its label.

    Without that, each inner node that is exactly a cluster of the cut is `cluster_N`.
    """
    placed, inner = leaf_order(tree), _support_labels(tree, support)
    if cut is not None and support is None:
        nodes, numbers = cluster_nodes(tree, placed, cut.labels)
        pairs = zip(nodes.tolist(), numbers.tolist(), strict=True)
        inner = {node: f"cluster_{number}" for node, number in pairs if node >= tree.leaves}
    yield from _branches(tree, placed, _root_children(tree), ids, inner, work)
    yield b")%b;\n" % inner.get(2 * tree.leaves - 2, "").encode()


def forest_bytes(
    tree: Dendrogram,
    ids: np.ndarray,
    roots: np.ndarray,
    work: Work,
    support: np.ndarray | None = None,
) -> Iterator[bytes]:
    """Yield these subtrees as the children of one root, which stands at the whole tree's height."""
    yield from _branches(tree, leaf_order(tree), roots, ids, _support_labels(tree, support), work)
    yield b");\n"


def _support_labels(tree: Dendrogram, support: np.ndarray | None) -> dict[int, str]:
    values = [] if support is None else support.tolist()
    return {node: f"{value:.3f}" for node, value in enumerate(values, tree.leaves)}


def _branches(
    tree: Dendrogram,
    placed: LeafOrder,
    branches: np.ndarray,
    ids: np.ndarray,
    inner: dict[int, str],
    work: Work,
) -> Iterator[bytes]:
    """Yield all that comes before the root's `)`. `inner` has the labels of some merges."""
    leaves = tree.leaves
    _, start, parent = placed
    stop = start + node_sizes(tree)
    nodes = _children_first(start, stop, branches)

    height = node_heights(tree)
    length = (height[parent] - height) / 2
    length[branches] = (height[-1] - height[branches]) / 2
    opening = np.bincount(start[nodes[nodes >= leaves]], minlength=leaves)
    opening[0] += 1  # The root.
    has_label = np.zeros(len(start), bool)
    has_label[list(inner)] = True

    def block(rows: slice) -> bytes:
        block_nodes = nodes[rows]
        is_leaf = block_nodes < leaves
        marks = _marks(is_leaf, start[block_nodes[is_leaf]], opening)
        leaf_ids = cells_of(as_arrow(ids[block_nodes[is_leaf]]))
        is_named = has_label[block_nodes]
        names = arrow.from_strings([inner[node] for node in block_nodes[is_named].tolist()])
        labels = pa.concat_arrays(
            [arrow.from_strings([""]), quoted(leaf_ids, "'", _NEEDS_QUOTES), names]
        )
        label_of = np.zeros(len(block_nodes), np.int64)
        label_of[is_leaf] = 1 + np.arange(len(leaf_ids))
        label_of[is_named] = 1 + len(leaf_ids) + np.arange(len(names))
        cells = [marks, arrow.call("take", labels, label_of), ":", float_cells(length[block_nodes])]
        return arrow.bytes_of(join(cells))[0].tobytes()

    yield from work.map(block, block_slices(len(nodes), 3, work))


def _root_children(tree: Dendrogram) -> np.ndarray:
    """Return the root's children. A lone leaf gets a root too: few readers take a bare label."""
    return np.array([tree.left[-1], tree.right[-1]] if tree.leaves > 1 else [0])


def _children_first(start: np.ndarray, stop: np.ndarray, branches: np.ndarray) -> np.ndarray:
    """Return the nodes in the subtrees of `branches`, in the order in which their text ends."""
    begins_branch = np.zeros(stop[-1], bool)
    begins_branch[start[branches]] = True
    branch = np.cumsum(begins_branch)
    nodes = np.flatnonzero(branch[start] == branch[stop - 1])
    # Among nodes that end at one leaf, a child has a lower number than its parent.
    return np.sort(stop[nodes] * len(start) + nodes) % len(start)


def _marks(is_leaf: np.ndarray, positions: np.ndarray, opening: np.ndarray) -> pa.Array:
    """Return each node's opening text: `)` for a merge; for a leaf, a comma and any `(`."""
    follows_leaf = positions > 0
    lengths = np.ones(len(is_leaf), np.int64)
    lengths[is_leaf] = follows_leaf + opening[positions]
    ends = np.cumsum(lengths)
    firsts = ends - lengths
    data = np.full(ends[-1], ord("("), np.uint8)
    data[firsts[~is_leaf]] = ord(")")
    data[firsts[is_leaf][follows_leaf]] = ord(",")
    return arrow.from_bytes(data, np.append(0, ends))
