"""From a tree to clusters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hcluster_cli.dendrogram.order import Layout, layout, node_sizes, parents, subtree_heights
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.geometry.compiled import Kernel, loop_form_of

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


def cuts_at_counts(
    tree: Dendrogram, counts: Sequence[int], is_large: np.ndarray | None = None
) -> list[Cut]:
    """For each count, undo the last merges until so many clusters are large enough.

    `is_large` says which nodes are; by default all. No count may exceed `most_clusters`.
    """
    stops = [tree.leaves - count for count in counts]
    if is_large is not None:
        reached = _counts_reached(tree, is_large)[::-1]
        stops = [tree.leaves - 1 - int(np.argmax(reached == count)) for count in counts]
    heights = []
    for merges in stops:
        below = tree.height[:merges].max(initial=0.0)
        above = tree.height[merges] if merges < len(tree.height) else below
        heights.append(float(below / 2 + above / 2))
    return _cuts(tree, np.arange(1, tree.leaves), stops, heights, is_large)


def cuts_at_heights(
    tree: Dendrogram, heights: Sequence[float], is_large: np.ndarray | None = None
) -> list[Cut]:
    """For each height, keep the subtrees whose merges are all at most that high."""
    limits = [height * (1 + ROUNDING) for height in heights]
    return _cuts(tree, subtree_heights(tree), limits, heights, is_large)


def large_nodes(tree: Dendrogram, min_size: int, weights: np.ndarray | None = None) -> np.ndarray:
    """Which nodes hold at least `min_size` rows, if each leaf stands for its weight in rows."""
    sizes = node_sizes(tree)
    if weights is None:
        return sizes >= min_size
    order, start, _ = layout(tree)
    before = np.append(0, np.cumsum(weights[order]))
    return before[start + sizes] - before[start] >= min_size - 1e-6


def most_clusters(tree: Dendrogram, is_large: np.ndarray | None) -> int:
    return tree.leaves if is_large is None else int(_counts_reached(tree, is_large).max())


def _counts_reached(tree: Dendrogram, is_large: np.ndarray) -> np.ndarray:
    """After 0, 1, 2... merges, how many clusters are large."""
    large = is_large.astype(np.int64)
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
    is_large: np.ndarray | None,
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
    counts = np.ones(len(nodes), bool) if is_large is None else is_large[nodes]
    cuts = []
    for limit, height in zip(limits, heights, strict=True):
        top = _highest_standing(place[parent[nodes]], level[nodes] <= limit, 0)[as_met]
        number = np.zeros(len(nodes), np.int32)
        number[as_met] = by_first_appearance((top + 1) * counts[top])
        roots = nodes[np.flatnonzero(np.bincount(top))]
        cuts.append(Cut("cluster", number.take(subtree), roots, height))
    return cuts


def _highest_standing(parent: np.ndarray, stands: np.ndarray, childless: int) -> np.ndarray:
    """For each node, its highest ancestor that stands, or itself. The first nodes are leaves."""
    top = np.where(stands.take(parent), parent, np.arange(len(parent)))
    _climb_kernel.for_steps(len(top) / 20)(top, childless)
    return top


def _climb(top: np.ndarray, childless: int) -> None:
    """Each entry points to itself or to a later one. Make it point to the end of its chain."""
    climbing = np.arange(childless, len(top))
    while len(climbing):
        above = top.take(climbing)
        top[climbing] = higher = top.take(above)
        climbing = climbing[higher != above]
    top[:childless] = top.take(top[:childless])


@loop_form_of(_climb)
def _climb_in_one_pass(top: np.ndarray, childless: int) -> None:
    for node in range(len(top) - 1, -1, -1):
        top[node] = top[top[node]]


@Kernel
def _climb_kernel(top: np.ndarray, childless: int) -> None:
    _climb(top, childless)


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

    def completed(self) -> np.ndarray:
        """Each group's number. Those that never appeared come last."""
        return self(np.arange(len(self.number)))


def by_first_appearance(groups: np.ndarray) -> np.ndarray:
    return Numbering(int(groups.max(initial=0)))(groups)


def root_labels(tree: Dendrogram, cut: Cut) -> tuple[np.ndarray, np.ndarray]:
    """For each leaf, which of the cut's roots it is under; and for each root, its cluster."""
    order, start, _ = layout(tree)
    by_start = np.argsort(start[cut.roots])
    under = np.empty(tree.leaves, np.int64)
    under[order] = np.repeat(by_start, node_sizes(tree)[cut.roots[by_start]])
    return under, cut.labels[order[start[cut.roots]]]


def cluster_nodes(
    tree: Dendrogram, placed: Layout, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes whose leaves are exactly one cluster, and the numbers of those clusters.

    A cut's own clusters all have such a node. One that rows have since left or joined may not.
    """
    in_order = labels[placed.order]
    starts = np.flatnonzero(np.diff(in_order, prepend=-1))
    lengths, clusters = np.diff(starts, append=len(in_order)), in_order[starts]
    is_whole = (clusters > 0) & (lengths == np.bincount(labels)[clusters])
    # For each place in leaf order, the size of the cluster that starts there and is all in one run.
    size_from = np.zeros(tree.leaves, np.int64)
    size_from[starts[is_whole]] = lengths[is_whole]
    nodes = np.flatnonzero(size_from[placed.start] == node_sizes(tree))
    return nodes, in_order[placed.start[nodes]]
