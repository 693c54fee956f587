"""Making a Dendrogram from what algorithms and files give."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.geometry.compiled import Kernel, inlined
from hcluster_cli.geometry.sorting import SortedRows

_LOOKAHEAD = 64


class Links(NamedTuple):
    """Merges in order, each given by any one leaf of either cluster."""

    first: np.ndarray
    second: np.ndarray
    height: np.ndarray

    def take(self, order: np.ndarray) -> Links:
        return Links(*(column.take(order) for column in self))


NO_LINKS = Links(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))


def concatenate(parts: list[Links]) -> Links:
    return Links(*map(np.concatenate, zip(*parts, strict=True)))


@inlined
def find_root(parent: np.ndarray, item: int) -> int:
    """Union-find with path halving; a root is its own parent."""
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item


@Kernel
def _join(links: Links, sets: np.ndarray, tree: Dendrogram, ends: np.ndarray) -> int:
    # A set's parent, node and size share a row, and so a cache line.
    parent, node, size = sets[:, 0], sets[:, 1], sets[:, 2]
    merges = 0
    for link in range(len(links.height)):
        at = link % _LOOKAHEAD
        if not at:  # With no branch between them, these reads all wait for memory at once.
            for i in range(min(_LOOKAHEAD, len(links.height) - link)):
                ends[i, 0] = parent[parent[parent[links.first[link + i]]]]
                ends[i, 1] = parent[parent[parent[links.second[link + i]]]]
        small, large = find_root(parent, ends[at, 0]), find_root(parent, ends[at, 1])
        if small == large:
            continue
        if size[small] > size[large]:
            small, large = large, small
        tree.left[merges] = min(node[small], node[large])
        tree.right[merges] = max(node[small], node[large])
        tree.height[merges] = links.height[link]
        tree.size[merges] = size[large] = size[large] + size[small]
        parent[small], node[large] = large, len(sets) + merges
        merges += 1
    return merges


def from_links(leaves: int, links: Links) -> Dendrogram:
    """The tree of these merges, less any link inside a cluster (Kruskal's rule).

    Clusters that no link reaches are joined last, at an infinite height.
    """
    sets = np.ones((leaves, 3), np.uint32)
    sets[:, 0] = sets[:, 1] = np.arange(leaves)
    left, right, size = np.empty((3, leaves - 1), np.int64)
    tree = Dendrogram(left, right, np.empty(leaves - 1), size)
    if len(links.height) != leaves - 1 or not _join_all(links, sets.copy(), tree):
        rest = np.arange(1, leaves)
        unlinked = Links(rest - 1, rest, np.full(leaves - 1, np.inf))
        _join_all(concatenate([links, unlinked]), sets, tree)
    return tree


def _join_all(links: Links, sets: np.ndarray, tree: Dendrogram) -> bool:
    ends = np.empty((_LOOKAHEAD, 2), sets.dtype)
    return _join.for_steps(8 * len(links.height))(links, sets, tree, ends) == len(tree.height)


def from_distinct_links(rows: SortedRows, links: Links) -> Dendrogram:
    """The tree over all rows, from links between the distinct ones. Identical rows join first."""
    distinct, repeats = rows.distinct, np.flatnonzero(~rows.differs)
    twins = Links(rows.order[repeats - 1], rows.order[repeats], np.zeros(len(repeats)))
    between = Links(distinct[links.first], distinct[links.second], links.height)
    return from_links(len(rows.order), concatenate([twins, between]))


def from_children(left: np.ndarray, right: np.ndarray, height: np.ndarray) -> Dendrogram:
    """The tree with these merges, and the sizes that follow from them."""
    leaves = len(height) + 1
    nodes = np.arange(leaves, 2 * leaves - 1)
    size = np.zeros(2 * leaves - 1, np.int64)
    _count_leaves.for_steps(leaves)(left, right, size)
    return Dendrogram(left, right, height, size[nodes])


@Kernel
def _count_leaves(left: np.ndarray, right: np.ndarray, size: np.ndarray) -> None:
    leaves = len(left) + 1
    size[:leaves] = 1
    for merge in range(leaves - 1):
        size[leaves + merge] = size[left[merge]] + size[right[merge]]
