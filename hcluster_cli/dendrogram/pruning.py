"""The tree that some of the leaves induce."""

import numpy as np

from .order import leaf_order, node_sizes
from .tree import Dendrogram


def pruned(tree: Dendrogram, leaves: np.ndarray) -> tuple[Dendrogram, np.ndarray]:
    """Return the tree of these leaves, numbered as they are listed, and the merges that it keeps.

    A merge is kept if it has some of them on each side. Their order and heights stay as they were.
    """
    order, start, _ = leaf_order(tree)
    # A node is known by the run of the kept leaves below it: its first one and their number.
    before = np.concatenate([[0], np.cumsum(np.isin(order, leaves))])
    first = before[start]
    count = before[start + node_sizes(tree)] - first
    merges = np.flatnonzero((count[tree.left] > 0) & (count[tree.right] > 0))

    def runs(nodes: np.ndarray) -> list[tuple[int, int]]:
        return list(zip(first[nodes].tolist(), count[nodes].tolist(), strict=True))

    kept = np.concatenate([leaves, tree.leaves + merges])
    node_of = {run: node for node, run in enumerate(runs(kept))}
    left = np.array([node_of[run] for run in runs(tree.left[merges])], np.int64)
    right = np.array([node_of[run] for run in runs(tree.right[merges])], np.int64)
    return Dendrogram(left, right, tree.height[merges], count[tree.leaves + merges]), merges
