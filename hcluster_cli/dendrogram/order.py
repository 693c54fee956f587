"""Where each node lies in the tree, by pointer jumping: log(depth) rounds of whole-array steps."""

from typing import NamedTuple

import numpy as np

from .tree import Dendrogram


class LeafOrder(NamedTuple):
    """A tree laid out with each left child first, so that every node's leaves form one run."""

    order: np.ndarray
    """The leaves from left to right."""
    start: np.ndarray
    """For each node, the position in `order` of its first leaf."""
    parent: np.ndarray
    """For each node, its parent. The root is its own."""


def node_sizes(tree: Dendrogram) -> np.ndarray:
    """Return the number of leaves under each node, leaves included."""
    return np.concatenate([np.ones(tree.leaves, np.int64), tree.size])


def node_heights(tree: Dendrogram) -> np.ndarray:
    """Return the height of each node, with 0 for a leaf."""
    return np.concatenate([np.zeros(tree.leaves), tree.height])


def merges_of_two_leaves(tree: Dendrogram) -> np.ndarray:
    """Return the merges whose children are both leaves."""
    return np.flatnonzero(np.maximum(tree.left, tree.right) < tree.leaves)


def parents(tree: Dendrogram) -> np.ndarray:
    """Return each node's parent. The root is its own."""
    nodes = np.arange(tree.leaves, 2 * tree.leaves - 1)
    parent = np.full(2 * tree.leaves - 1, 2 * tree.leaves - 2)
    parent[tree.left] = parent[tree.right] = nodes
    return parent


def leaf_order(tree: Dendrogram) -> LeafOrder:
    """Lay the tree out from left to right."""
    leaves, parent = tree.leaves, parents(tree)
    # A node starts after the left siblings of itself and of all its ancestors.
    start = np.zeros(len(parent), np.int64)
    start[tree.right] = node_sizes(tree)[tree.left]
    inner, above = start[leaves:], parent[leaves:] - leaves
    while len(above) and above.min() < leaves - 2:
        inner += inner[above]
        above = above[above]
    start[:leaves] += start[parent[:leaves]]
    order = np.empty(leaves, np.int64)
    order[start[:leaves]] = np.arange(leaves)
    return LeafOrder(order, start, parent)


def subtree_heights(tree: Dendrogram) -> np.ndarray:
    """Return the greatest height in each merge's subtree: its own, unless there are inversions."""
    greatest = tree.height.copy()
    if np.all(greatest[1:] >= greatest[:-1]):
        return greatest
    above = parents(tree)[tree.leaves :] - tree.leaves
    # After round r, a merge has heard from all that lie up to 2**r levels below it.
    while len(rising := np.flatnonzero(greatest > greatest[above])):
        np.maximum.at(greatest, above[rising], greatest[rising])
        above = above[above]
    return greatest
