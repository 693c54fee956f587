"""Making a Dendrogram from what algorithms and files give."""

from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import RowError
from hcluster_cli.runtime.jit import Kernel
from hcluster_cli.runtime.sorting import SortedRows, root_of

from .order import node_sizes
from .tree import Dendrogram

# The plain loop steps that one link takes.
_STEPS_PER_LINK = 8


class Links(NamedTuple):
    """Merges in order, each given by any one leaf of either cluster."""

    first: np.ndarray
    second: np.ndarray
    height: np.ndarray

    def take(self, order: np.ndarray) -> "Links":
        """Return these of the links."""
        return Links(*(column.take(order) for column in self))

    def renamed(self, names: np.ndarray) -> "Links":
        """Return the same links with each leaf i as `names[i]`."""
        return Links(names.take(self.first), names.take(self.second), self.height)


NO_LINKS = Links(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))


def concatenate(parts: list[Links]) -> Links:
    """Return all the links, one part after another."""
    return Links(*map(np.concatenate, zip(*parts, strict=True)))


def from_links(leaves: int, links: Links) -> Dendrogram:
    """Return the tree of links that form a forest. What they leave apart joins at infinity."""
    if len(links.height) < leaves - 1:
        rest = np.arange(1, leaves)
        links = concatenate([links, Links(rest - 1, rest, np.full(leaves - 1, np.inf))])
    sets = np.ones((leaves, 3), np.uint32)
    sets[:, 0] = sets[:, 1] = np.arange(leaves)
    left, right, size = np.empty((3, leaves - 1), np.int64)
    tree = Dendrogram(left, right, np.empty(leaves - 1), size)
    _join.for_steps(_STEPS_PER_LINK * len(links.height))(links, sets, tree)
    return tree


@Kernel
def _join(links: Links, sets: np.ndarray, tree: Dendrogram) -> None:
    """Fill the tree by union-find, skipping any link within a cluster (Kruskal's rule)."""
    # A set's parent, node and size share a row, and so a cache line.
    parent, node, size = sets[:, 0], sets[:, 1], sets[:, 2]
    merges = 0
    for link in range(len(links.height)):
        small, large = root_of(parent, links.first[link]), root_of(parent, links.second[link])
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


def from_distinct_links(rows: SortedRows, links: Links) -> Dendrogram:
    """Return the tree of all rows, from links between the distinct ones. Equal rows join first."""
    repeats = np.flatnonzero(~rows.differs)
    twins = Links(rows.order[repeats - 1], rows.order[repeats], np.zeros(len(repeats)))
    return from_links(len(rows.order), concatenate([twins, links.renamed(rows.distinct)]))


def from_children(left: np.ndarray, right: np.ndarray, height: np.ndarray) -> Dendrogram:
    """Return the tree with these merges, and the sizes that follow from them."""
    leaves = len(height) + 1
    size = np.zeros(2 * leaves - 1, np.int64)
    _count_leaves.for_steps(leaves)(left, right, size)
    return Dendrogram(left, right, height, size[leaves:])


@Kernel
def _count_leaves(left: np.ndarray, right: np.ndarray, size: np.ndarray) -> None:
    leaves = len(left) + 1
    size[:leaves] = 1
    for merge in range(leaves - 1):
        size[leaves + merge] = size[left[merge]] + size[right[merge]]


def check_merges(tree: Dendrogram) -> None:
    """Raise a RowError for a merge that keeps these arrays from being one tree.

    They are one if every node but the last is used once, and by a later node.
    """
    nodes = np.arange(tree.leaves, 2 * tree.leaves - 1)
    sides = {"left": tree.left, "right": tree.right}
    for side, children in sides.items():
        is_unknown = (children < 0) | (children >= nodes)
        refuse_merges(is_unknown, side, children, "is not an earlier node.")
    uses = np.bincount(np.concatenate([tree.left, tree.right]))
    if uses.max(initial=0) > 1:
        for side, children in sides.items():
            refuse_merges(uses[children] > 1, side, children, "is merged more than once.")
    sizes = node_sizes(tree)
    is_wrong_size = tree.size != sizes.take(tree.left) + sizes.take(tree.right)
    refuse_merges(is_wrong_size, "size", tree.size, "is not the sum of its children's sizes.")
    is_distance = np.isfinite(tree.height) & (tree.height >= 0)
    refuse_merges(~is_distance, "height", tree.height, "is not a distance.")


def refuse_merges(is_wrong: np.ndarray, column: str, values: np.ndarray, fault: str) -> None:
    """Raise a RowError for the first merge whose value in a column is wrong."""
    if is_wrong.any():
        merge = int(is_wrong.argmax())
        raise RowError(f"{{}}, column {column}: {values[merge]} {fault}", merge)
