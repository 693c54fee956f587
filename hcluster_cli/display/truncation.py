"""A tree of any size, truncated to the few branches that a drawing has room for."""

import heapq
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hcluster_cli.dendrogram.cutting import Cut
from hcluster_cli.dendrogram.order import leaf_order, node_sizes
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.errors import counted

from .words import shortened_apart

# A drawing may stretch by this much to show every leaf, or else every cluster.
STRETCH = 1.5
# The share of a tip that one cluster needs to give it its name and colour.
MOSTLY = 0.9
# Gaps between more clusters would take the room of their leaves.
MOST_PARTED = 100


@dataclass(eq=False)
class Branch:
    """A leaf, a subtree, or a bundle of the small side branches along a chain."""

    node: int | None
    """None for a bundle."""
    spans: tuple[range, ...]
    """Its places in leaf order, the longest first. A bundle lies on both sides of its chain."""
    height: float
    below_cut: bool
    parts: tuple["Branch", ...] = ()
    """The two branches that it is drawn as, in leaf order; none if it is a tip."""
    cluster: int | None = None
    """The cluster that gives it its colour; None without a cut, or if no cluster prevails."""
    clusters: int = 0
    """How many clusters a tip's leaves are in, with the outliers as one."""

    @property
    def size(self) -> int:
        """Return the number of its leaves."""
        return sum(map(len, self.spans))

    @property
    def is_leaf(self) -> bool:
        """Say if it is a single leaf."""
        return self.size == 1

    @property
    def is_bundle(self) -> bool:
        """Say if it gathers side branches, and so is no subtree."""
        return self.node is None


class TruncatedTree(NamedTuple):
    """The branches to draw. Each tip stands for all the leaves below it."""

    tips: list[Branch]
    """In leaf order."""
    joins: list[Branch]
    """Each comes after its parts."""
    order: np.ndarray
    cut_height: float | None
    gaps: np.ndarray
    """The places in leaf order at which one of the cut's clusters ends and the next begins."""

    def leaves_of(self, tip: Branch) -> np.ndarray:
        """Return the leaves that a tip stands for."""
        return np.concatenate([self.order[span.start : span.stop] for span in tip.spans])

    def support_texts(self, support: np.ndarray | None) -> dict[Branch, str]:
        """Return each join's support in per cent, from the top down. The root's is certain."""
        if support is None:
            return {}
        leaves = len(self.order)
        shares = {join: support[join.node - leaves] for join in self.joins[-2::-1] if join.node}
        return {join: f"{100 * own:.0f}" for join, own in shares.items() if not np.isnan(own)}

    @property
    def top(self) -> float:
        """Return the end of the height axis. A cut far above the tree stays off it."""
        highest = max(branch.height for branch in self.tips + self.joins)
        cut = self.cut_height or 0
        return (cut if highest < cut <= 1.25 * highest else highest) or 1.0


def truncate(tree: Dendrogram, cut: Cut | None, room: int) -> TruncatedTree:
    """Open the tree from its root until it has about `room` tips."""
    truncation = _Truncation(tree, cut, room)
    joins: list[Branch] = []
    tips: list[Branch] = []
    # Tips never overlap, so their starts settle every tie before branches are compared.
    waiting = [((0, 0.0, 0), 0, truncation.branch(2 * tree.leaves - 2))]
    while waiting and len(waiting) + len(tips) < truncation.room:
        branch = heapq.heappop(waiting)[-1]
        branch.parts = truncation.parts(branch)
        (joins if branch.parts else tips).append(branch)
        for part in branch.parts:
            heapq.heappush(waiting, (truncation.urgency(part), part.spans[0].start, part))
    tips = sorted(tips + [entry[-1] for entry in waiting], key=lambda tip: tip.spans[0].start)
    joins.reverse()
    if cut is None:
        return TruncatedTree(tips, joins, truncation.order, None, np.zeros(0, np.int64))
    labels = cut.labels[truncation.order]
    _colour(tips, joins, labels)
    gaps = _gaps(truncation.root_starts, labels)
    return TruncatedTree(tips, joins, truncation.order, float(cut.height), gaps)


def _gaps(root_starts: np.ndarray, ordered_labels: np.ndarray) -> np.ndarray:
    """Part the cut's subtrees, but not outliers from outliers, nor a great many small ones."""
    is_cluster = np.maximum.reduceat(ordered_labels, root_starts) > 0
    if np.count_nonzero(is_cluster) > MOST_PARTED:
        sizes = np.diff(root_starts, append=len(ordered_labels))
        is_cluster &= sizes >= len(ordered_labels) / MOST_PARTED
    return root_starts[1:][is_cluster[1:] | is_cluster[:-1]]


def tip_names(tips: list[Branch], ids: np.ndarray, cells: int, noun: str = "row") -> list[str]:
    """Return each leaf's id, or the number of leaves in a larger tip, in so many `cells`."""
    names = (ids[tip.node] if tip.is_leaf else f"({counted(tip.size, noun)})" for tip in tips)
    return shortened_apart(names, cells)


def tip_cluster(tip: Branch) -> str:
    """Say in a word or two which cluster a tip's leaves are in."""
    if tip.cluster is None:
        return f"{tip.clusters:,} groups" if tip.clusters else ""
    outliers = "outlier" if tip.is_leaf else "outliers"
    name = f"#{tip.cluster}" if tip.cluster else outliers
    return name if tip.clusters == 1 else f"mostly {name}"


class _Truncation:
    """Steers the opening towards landmarks: the cut's clusters and the merges of two big branches.

    Single linkage can put thousands of stray leaves above the first landmark. Opening them one at
    a time would use up the room, so they are passed over as one bundle.
    """

    def __init__(self, tree: Dendrogram, cut: Cut | None, room: int) -> None:
        n = tree.leaves
        self.tree = tree
        self.order, self.start, _ = leaf_order(tree)
        self.size = node_sizes(tree)
        # The merge that joins each place in leaf order to the place before it.
        self.merge_at = np.zeros(n, np.int64)
        self.merge_at[self.start[tree.right]] = np.arange(n, 2 * n - 1)

        roots = np.zeros(0, np.int64) if cut is None else np.asarray(cut.roots)
        self.root_starts = np.sort(self.start[roots])
        if cut is not None:
            roots = roots[cut.labels[self.order[self.start[roots]]] > 0]
        fit = len(roots) <= STRETCH * room
        self.clusters = roots if fit else roots[self.size[roots] >= n / room]
        self.room = n if n <= STRETCH * room else max(room, len(self.clusters))
        smaller = np.minimum(self.size[tree.left], self.size[tree.right])
        self.forks = n + np.flatnonzero(smaller >= n / (2 * self.room))

    def branch(self, node: int) -> Branch:
        span = self._span(node)
        height = self.tree.height[node - self.tree.leaves] if len(span) > 1 else 0
        first, last = np.searchsorted(self.root_starts, [span[0], span[-1]], side="right")
        return Branch(node, (span,), float(height), below_cut=bool(0 < first == last))

    def urgency(self, branch: Branch) -> tuple[int, float, int]:
        """Rank a branch for opening: first if it hides clusters, then landmarks, then by height."""
        hidden = 0 if branch.below_cut else len(self._within(self.clusters, branch.spans[0]))
        if hidden:
            return 0, -hidden, -branch.size
        return 1 if len(self._landmarks(branch)) else 2, -branch.height, -branch.size

    def parts(self, branch: Branch) -> tuple[Branch, ...]:
        if branch.node is None or branch.is_leaf:
            return ()
        merge = branch.node - self.tree.leaves
        children = int(self.tree.left[merge]), int(self.tree.right[merge])
        landmarks = self._landmarks(branch)
        goal = self._common_ancestor(landmarks) if len(landmarks) else branch.node
        if goal in (branch.node, *children):
            return tuple(map(self.branch, children))
        whole, inner = branch.spans[0], self._span(goal)
        before, after = range(whole.start, inner.start), range(inner.stop, whole.stop)
        if len(before) >= len(after):
            return Branch(None, (before, after), 0, branch.below_cut), self.branch(goal)
        return self.branch(goal), Branch(None, (after, before), 0, branch.below_cut)

    def _landmarks(self, branch: Branch) -> np.ndarray:
        nodes = self.forks if branch.below_cut else np.concatenate([self.clusters, self.forks])
        return self._within(nodes, branch.spans[0])

    def _span(self, node: int) -> range:
        return range(self.start[node], self.start[node] + self.size[node])

    def _within(self, nodes: np.ndarray, span: range) -> np.ndarray:
        starts = self.start[nodes]
        return nodes[(starts >= span.start) & (starts + self.size[nodes] <= span.stop)]

    def _common_ancestor(self, nodes: np.ndarray) -> int:
        """Return the last merge between the nodes' ends, since a parent's number is the higher."""
        start, stop = self.start[nodes].min(), (self.start[nodes] + self.size[nodes]).max()
        return int(self.merge_at[start + 1 : stop].max(initial=self.order[start]))


def _colour(tips: list[Branch], joins: list[Branch], ordered_labels: np.ndarray) -> None:
    for tip in tips:
        labels = np.concatenate([ordered_labels[span.start : span.stop] for span in tip.spans])
        clusters, counts = np.unique(labels, return_counts=True)
        tip.clusters = len(clusters)
        if tip.below_cut or counts.max() >= MOSTLY * len(labels):
            tip.cluster = int(clusters[counts.argmax()])
    for join in joins:
        if join.below_cut:
            join.cluster = max(join.parts, key=lambda part: part.size).cluster
