"""From a tree to clusters."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hcluster_cli.dendrogram.order import node_sizes, parents, subtree_heights
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.errors import DataError

# Heights that differ by less than this share are equal but for rounding.
ROUNDING = 1e-11


class Cut(NamedTuple):
    name: str
    """The heading of its column."""
    labels: np.ndarray
    """For each leaf its cluster, from 1 by first appearance, or 0 for an outlier."""
    roots: np.ndarray
    """The nodes at which the tree was cut. Every leaf is under exactly one."""
    height: float
    """Where a drawing marks the cut."""

    @property
    def clusters(self) -> int:
        return int(self.labels.max())


def cut_at_count(tree: Dendrogram, count: int, min_size: int = 1) -> Cut:
    """Undo the last merges until `count` clusters have at least `min_size` leaves."""
    merges = merges_for_count(tree, count, min_size)
    below = tree.height[:merges].max(initial=0.0)
    above = tree.height[merges] if merges < len(tree.height) else below
    made = np.arange(len(tree.height)) < merges
    return _cut(tree, made, min_size, float(below / 2 + above / 2))


def cut_at_height(tree: Dendrogram, height: float, min_size: int = 1) -> Cut:
    """Keep each subtree whose merges are all at most `height`."""
    return _cut(tree, subtree_heights(tree) <= height * (1 + ROUNDING), min_size, height)


def merges_for_count(tree: Dendrogram, count: int, min_size: int = 1) -> int:
    if min_size == 1:
        return tree.leaves - count
    reached = counts_reached(tree, min_size)
    if count > reached.max():
        raise DataError(
            f"no cut gives {count} clusters of at least {min_size} rows; the most is "
            f"{reached.max()}. Lower -k or --min-size."
        )
    return int(np.flatnonzero(reached == count)[-1])


def counts_reached(tree: Dendrogram, min_size: int) -> np.ndarray:
    """After 0, 1, 2... merges, how many clusters have at least `min_size` leaves."""
    large = (node_sizes(tree) >= min_size).astype(np.int64)
    change = large[tree.leaves :] - large[tree.left] - large[tree.right]
    return np.cumsum(np.append(large[: tree.leaves].sum(), change))


def tied_height(tree: Dendrogram, merges: int) -> float | None:
    """The height of the tie that stopping after `merges` merges would split, if any."""
    if not 0 < merges < len(tree.height):
        return None
    last, following = tree.height[merges - 1 : merges + 1]
    return float(last) if abs(following - last) <= ROUNDING * last else None


def _cut(tree: Dendrogram, made: np.ndarray, min_size: int, height: float) -> Cut:
    """`made` marks the merges that stand; the children of one that stands stand too."""
    leaves, parent = tree.leaves, parents(tree)
    is_root = ~np.concatenate([np.zeros(leaves, bool), made])[parent]
    is_root[-1] = True
    is_root[leaves:] &= made
    roots = np.flatnonzero(is_root)
    parent[roots] = roots
    top = np.where(made, parent[leaves:] - leaves, np.arange(leaves - 1))
    while not np.array_equal(higher := top[top], top):
        top = higher
    group = np.zeros(len(parent), np.int64)
    group[roots] = np.arange(1, len(roots) + 1) * (node_sizes(tree)[roots] >= min_size)
    group[leaves:] = group[leaves:][top]
    return Cut("cluster", by_first_appearance(group[parent[:leaves]]), roots, height)


class Numbering:
    """Numbers groups from 1 as they first appear, over any run of blocks. Group 0 stays 0."""

    def __init__(self, groups: int) -> None:
        self.number = np.zeros(groups + 1, np.int64)

    def __call__(self, groups: np.ndarray) -> np.ndarray:
        if not self.number[1:].all():
            first = np.full(len(self.number), len(groups))
            np.minimum.at(first, groups, np.arange(len(groups)))
            new = np.flatnonzero((first < len(groups)) & (self.number == 0))
            new = new[new > 0]
            self.number[new[np.argsort(first[new])]] = np.arange(len(new)) + self.number.max() + 1
        return self.number[groups]


def by_first_appearance(groups: np.ndarray) -> np.ndarray:
    return Numbering(int(groups.max(initial=0)))(groups)
