"""Cutting a tree into clusters, by their number or by height, and numbering them."""

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from hcluster_cli.runtime.jit import Kernel, loop_form_of

from .order import LeafOrder, leaf_order, node_sizes, parents, subtree_heights
from .tree import Dendrogram

# Heights that differ by less than this share are equal but for rounding.
ROUNDING = 1e-11
# NumPy climbs from this many nodes in the time of one plain loop step.
_NODES_PER_STEP = 20


class Cut(NamedTuple):
    """A tree's leaves, divided among some of its subtrees."""

    name: str
    """The heading of its column."""
    labels: np.ndarray
    """For each leaf its cluster, from 1 by first appearance, or 0 for an outlier.

    A cut that is shown may have other numbers, with gaps, and then `clusters` does not apply.
    """
    roots: np.ndarray
    """The nodes at which the tree was cut. Every leaf is under exactly one."""
    height: float
    """Where a drawing marks the cut."""

    @property
    def clusters(self) -> int:
        """Return the number of clusters, without the outliers."""
        return int(self.labels.max())


def cuts_at_counts(
    tree: Dendrogram, counts: Sequence[int], is_large: np.ndarray | None = None
) -> list[Cut]:
    """Make a cut for each count, by undoing the last merges until so many clusters are large.

    `is_large` says which nodes are; by default all. No count may exceed `most_clusters`.
    """
    stops = [tree.leaves - count for count in counts]
    if is_large is not None:
        # A merge changes the count by at most 1, up or down. The coarsest cut that has it is taken.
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
    """Make a cut for each height, of the subtrees whose merges are all at most that high."""
    limits = [height * (1 + ROUNDING) for height in heights]
    return _cuts(tree, subtree_heights(tree), limits, heights, is_large)


def large_nodes(tree: Dendrogram, min_size: int, weights: np.ndarray | None = None) -> np.ndarray:
    """Say which nodes hold at least `min_size` rows, if each leaf stands for `weights` rows."""
    sizes = node_sizes(tree)
    if weights is None:
        return sizes >= min_size
    order, start, _ = leaf_order(tree)
    # No leaf counts for more than is needed, so that a heavy one rounds no light ones away.
    before = np.append(0, np.cumsum(np.minimum(weights[order], min_size)))
    return reaches(before[start + sizes] - before[start], min_size)


def reaches(weights: np.ndarray, min_size: int) -> np.ndarray:
    """Say which sums of weights are at least `min_size`, within rounding."""
    return weights >= min_size - 1e-6


def most_clusters(tree: Dendrogram, is_large: np.ndarray | None) -> int:
    """Return the greatest number of large clusters that any cut by count gives."""
    return tree.leaves if is_large is None else int(_counts_reached(tree, is_large).max())


def _counts_reached(tree: Dendrogram, is_large: np.ndarray) -> np.ndarray:
    """Return how many clusters are large after 0, 1, 2 and so on merges."""
    large = is_large.astype(np.int64)
    change = large[tree.leaves :] - large[tree.left] - large[tree.right]
    return np.cumsum(np.append(large[: tree.leaves].sum(), change))


def height_and_gap(tree: Dendrogram, cut: Cut) -> tuple[float, float]:
    """Return the height of the last merge that a cut keeps, and how much higher the next one is."""
    merges = tree.leaves - len(cut.roots)
    height = tree.height[merges - 1] if merges else 0.0
    return height, tree.height[merges] - height if merges < len(tree.height) else np.nan


def tied_height(tree: Dendrogram, cut: Cut) -> float | None:
    """Return the height of the tie that a cut by count falls inside, if it does."""
    height, gap = height_and_gap(tree, cut)
    return float(height) if len(cut.roots) < tree.leaves and abs(gap) <= ROUNDING * height else None


def _cuts(
    tree: Dendrogram,
    levels: np.ndarray,
    limits: Sequence[float],
    heights: Sequence[float],
    is_large: np.ndarray | None,
) -> list[Cut]:
    """Make a cut for each limit, which keeps the merges whose `levels` are within it.

    No child's level is above its parent's. So the cuts are nested: only the finest looks at the
    whole tree, and the others join its subtrees.
    """
    leaves, parent = tree.leaves, parents(tree)
    level = np.concatenate([np.full(leaves, -np.inf), levels])
    tops = _highest_kept(parent, level <= min(limits), leaves)
    # The finest cut's subtrees and all nodes above them form a smaller tree, numbered by `place`.
    nodes = np.flatnonzero(tops == np.arange(len(tops)))
    place = np.zeros(len(tops), np.int32)
    place[nodes] = np.arange(len(nodes))
    subtree = place.take(tops[:leaves])
    first_leaf = np.full(len(nodes), leaves)
    np.minimum.at(first_leaf, subtree, np.arange(leaves))
    by_first_leaf = np.argsort(first_leaf)[: np.count_nonzero(first_leaf < leaves)]
    is_cluster = np.ones(len(nodes), bool) if is_large is None else is_large[nodes]
    cuts = []
    for limit, height in zip(limits, heights, strict=True):
        top = _highest_kept(place[parent[nodes]], level[nodes] <= limit, 0)[by_first_leaf]
        number = np.zeros(len(nodes), np.int32)
        number[by_first_leaf] = by_first_appearance((top + 1) * is_cluster[top])
        roots = nodes[np.flatnonzero(np.bincount(top))]
        cuts.append(Cut("cluster", number.take(subtree), roots, height))
    return cuts


def _highest_kept(parent: np.ndarray, is_kept: np.ndarray, leaves: int) -> np.ndarray:
    """Return each node's highest ancestor that is kept, or itself. The first nodes are leaves."""
    top = np.where(is_kept.take(parent), parent, np.arange(len(parent)))
    _climb_kernel.for_steps(len(top) / _NODES_PER_STEP)(top, leaves)
    return top


def _climb(top: np.ndarray, leaves: int) -> None:
    """Make each entry, which points to itself or to a later one, point to the end of its chain."""
    climbing = np.arange(leaves, len(top))
    while len(climbing):
        above = top.take(climbing)
        top[climbing] = higher = top.take(above)
        climbing = climbing[higher != above]
    top[:leaves] = top.take(top[:leaves])


@loop_form_of(_climb)
def _climb_in_one_pass(top: np.ndarray, leaves: int) -> None:
    for node in range(len(top) - 1, -1, -1):
        top[node] = top[top[node]]


@Kernel
def _climb_kernel(top: np.ndarray, leaves: int) -> None:
    _climb(top, leaves)


class Numbering:
    """Numbers groups from 1 as they first appear, over any run of batches. Group 0 stays 0."""

    def __init__(self, groups: int) -> None:
        self.number = np.zeros(groups + 1, np.int32)
        """Each group's number, or 0 if it has not appeared."""

    def __call__(self, groups: np.ndarray) -> np.ndarray:
        if not self.number[1:].all():
            first = np.full(len(self.number), len(groups))
            np.minimum.at(first, groups, np.arange(len(groups)))
            new = np.flatnonzero((first < len(groups)) & (self.number == 0))
            new = new[new > 0]
            self.number[new[np.argsort(first[new])]] = np.arange(len(new)) + self.number.max() + 1
        # A cut's own labels are numbered already, and a thousand cuts should not be copied.
        is_numbered = np.array_equal(self.number, np.arange(len(self.number)))
        return groups if is_numbered else self.number[groups]

    def completed(self) -> np.ndarray:
        """Return each group's number, with those that never appeared numbered last."""
        return deepcopy(self)(np.arange(len(self.number)))


def by_first_appearance(groups: np.ndarray) -> np.ndarray:
    """Number the groups from 1 in the order in which they first appear. Group 0 stays 0."""
    return Numbering(int(groups.max(initial=0)))(groups)


def root_labels(tree: Dendrogram, cut: Cut) -> tuple[np.ndarray, np.ndarray]:
    """Return which of the cut's roots each leaf is under, and the cluster of each root."""
    order, start, _ = leaf_order(tree)
    by_start = np.argsort(start[cut.roots])
    under = np.empty(tree.leaves, np.int64)
    under[order] = np.repeat(by_start, node_sizes(tree)[cut.roots[by_start]])
    return under, cut.labels[order[start[cut.roots]]]


def cluster_nodes(
    tree: Dendrogram, placed: LeafOrder, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes whose leaves are exactly one cluster, and the numbers of those clusters.

    A cut's own clusters all have such a node. One that rows have since left or joined may not.
    """
    in_order = labels[placed.order]
    starts = np.flatnonzero(np.diff(in_order, prepend=-1))
    lengths, clusters = np.diff(starts, append=len(in_order)), in_order[starts]
    _, cluster_of_run, runs = np.unique(clusters, return_inverse=True, return_counts=True)
    is_whole = (clusters > 0) & (runs[cluster_of_run] == 1)
    # For each place in leaf order, the size of the cluster that starts there and is all in one run.
    size_from = np.zeros(tree.leaves, np.int64)
    size_from[starts[is_whole]] = lengths[is_whole]
    nodes = np.flatnonzero(size_from[placed.start] == node_sizes(tree))
    return nodes, in_order[placed.start[nodes]]
