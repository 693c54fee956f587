"""From a tree to clusters."""

from __future__ import annotations

from collections.abc import Sequence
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


def cuts_at_counts(tree: Dendrogram, counts: Sequence[int], min_size: int = 1) -> list[Cut]:
    """For each count, undo the last merges until so many clusters have `min_size` leaves."""
    stops = merges_for_counts(tree, counts, min_size)
    heights = []
    for merges in stops:
        below = tree.height[:merges].max(initial=0.0)
        above = tree.height[merges] if merges < len(tree.height) else below
        heights.append(float(below / 2 + above / 2))
    return _cuts(tree, np.arange(1, tree.leaves), stops, heights, min_size)


def cuts_at_heights(tree: Dendrogram, heights: Sequence[float], min_size: int = 1) -> list[Cut]:
    """For each height, keep the subtrees whose merges are all at most that high."""
    limits = [height * (1 + ROUNDING) for height in heights]
    return _cuts(tree, subtree_heights(tree), limits, heights, min_size)


def merges_for_counts(tree: Dendrogram, counts: Sequence[int], min_size: int = 1) -> list[int]:
    if min_size == 1:
        return [tree.leaves - count for count in counts]
    reached = counts_reached(tree, min_size)
    if max(counts) > reached.max():
        raise DataError(
            f"no cut gives {max(counts)} clusters of at least {min_size} rows; the most is "
            f"{reached.max()}. Lower -k or --min-size."
        )
    return [len(reached) - 1 - int(np.argmax(reached[::-1] == count)) for count in counts]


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


def _cuts(
    tree: Dendrogram,
    levels: np.ndarray,
    limits: Sequence[float],
    heights: Sequence[float],
    min_size: int,
) -> list[Cut]:
    """A merge stands if its level is within the limit, and no child's level is above its parent's.

    The cuts are nested, so only the finest looks at the whole tree. The others join its subtrees.
    """
    leaves, parent = tree.leaves, parents(tree)
    level = np.concatenate([np.full(leaves, -np.inf), levels])
    tops = _highest_standing(parent, level <= min(limits), leaves)
    nodes = np.flatnonzero(tops == np.arange(len(tops)))
    place = np.zeros(len(tops), np.int32)
    place[nodes] = np.arange(len(nodes))
    subtree = place.take(tops[:leaves])
    first_leaf = np.full(len(nodes), leaves)
    np.minimum.at(first_leaf, subtree, np.arange(leaves))
    as_met = np.argsort(first_leaf)[: np.count_nonzero(first_leaf < leaves)]
    is_large = node_sizes(tree)[nodes] >= min_size
    cuts = []
    for limit, height in zip(limits, heights, strict=True):
        top = _highest_standing(place[parent[nodes]], level[nodes] <= limit, 0)[as_met]
        number = np.zeros(len(nodes), np.int32)
        number[as_met] = by_first_appearance((top + 1) * is_large[top])
        roots = nodes[np.flatnonzero(np.bincount(top))]
        cuts.append(Cut("cluster", number.take(subtree), roots, height))
    return cuts


def _highest_standing(parent: np.ndarray, stands: np.ndarray, childless: int) -> np.ndarray:
    """For each node, its highest ancestor that stands, or itself. The first nodes are leaves."""
    top = np.where(stands.take(parent), parent, np.arange(len(parent)))
    climbing = np.arange(childless, len(top))
    while len(climbing):
        above = top.take(climbing)
        top[climbing] = higher = top.take(above)
        climbing = climbing[higher != above]
    top[:childless] = top.take(top[:childless])
    return top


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
