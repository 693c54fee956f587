"""The order of edges, and Borůvka's (1926) step: every component takes its shortest edge out."""

import numpy as np

from hcluster_cli.dendrogram.build import Links
from hcluster_cli.runtime.sorting import roots_of, sort_by


def edge_key(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return integers that order edges of equal length: by the lower end, then by the higher."""
    return np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)


def in_order(edges: Links) -> Links:
    """Sort edges by length, and then by their ends."""
    return edges.take(sort_by([edges.height, edge_key(edges.first, edges.second)])[0])


def contract(target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Join each component to the `target` that its shortest edge leads to.

    Return the components' new numbers, and which of them add an edge to the tree. Two that chose
    each other chose the same edge, and the lower of them becomes the root of all that lead to it.
    """
    own = np.arange(len(target), dtype=target.dtype)
    is_root = (target.take(target) == own) & (own <= target)
    root = roots_of(np.where(is_root, own, target))
    root_number = np.cumsum(is_root, dtype=np.int32) - 1
    return root_number.take(root), np.flatnonzero(~is_root)


def spanning_forest(count: int, edges: Links) -> Links:
    """Return, in order, the minimum spanning forest of a list of edges among `count` points."""
    edges = in_order(edges)
    # The edges that still join two components, by their places in that order, and their ends.
    crossing, first, second = np.arange(len(edges.height)), edges.first, edges.second
    is_kept = np.zeros(len(crossing), bool)
    while len(crossing):
        shortest = np.full(count, len(crossing))
        for end in (first, second):
            np.minimum.at(shortest, end, np.arange(len(crossing)))
        target = np.arange(count)
        linked = np.flatnonzero(shortest < len(crossing))
        target[linked] = first[shortest[linked]] + second[shortest[linked]] - linked  # The far end.
        number, adding = contract(target)
        is_kept[crossing[shortest[adding]]] = True
        first, second, count = number[first], number[second], count - len(adding)
        between = np.flatnonzero(first != second)
        first, second, crossing = first[between], second[between], crossing[between]
    return edges.take(np.flatnonzero(is_kept))
