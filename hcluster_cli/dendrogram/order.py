"""Where each node lies in the tree, by whole-array steps that take log(depth) rounds."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hcluster_cli.dendrogram.tree import Dendrogram


class Layout(NamedTuple):
    order: np.ndarray
    """The leaves from left to right."""
    start: np.ndarray
    """For each node, the position in `order` of its first leaf."""
    parent: np.ndarray
    """For each node, its parent. The root is its own."""


def node_sizes(tree: Dendrogram) -> np.ndarray:
    return np.concatenate([np.ones(tree.leaves, np.int64), tree.size])


def node_heights(tree: Dendrogram) -> np.ndarray:
    return np.concatenate([np.zeros(tree.leaves), tree.height])


def merges_of_two_leaves(tree: Dendrogram) -> np.ndarray:
    """Return the merges whose children are both leaves."""
    return np.flatnonzero(np.maximum(tree.left, tree.right) < tree.leaves)


def parents(tree: Dendrogram) -> np.ndarray:
    nodes = np.arange(tree.leaves, 2 * tree.leaves - 1)
    parent = np.full(2 * tree.leaves - 1, 2 * tree.leaves - 2)
    parent[tree.left] = parent[tree.right] = nodes
    return parent


def layout(tree: Dendrogram) -> Layout:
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
    return Layout(order, start, parent)


def subtree_heights(tree: Dendrogram) -> np.ndarray:
    """The greatest height within each merge's subtree. Without inversions it is the merge's own."""
    greatest = tree.height.copy()
    if np.all(greatest[1:] >= greatest[:-1]):
        return greatest
    above = parents(tree)[tree.leaves :] - tree.leaves
    # After round r, a merge has heard from all that lie up to 2**r levels below it.
    while len(rising := np.flatnonzero(greatest > greatest[above])):
        np.maximum.at(greatest, above[rising], greatest[rising])
        above = above[above]
    return greatest
