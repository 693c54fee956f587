"""What the ways to a minimum spanning tree share. That tree's edges are single linkage's merges.

Edges are ordered by length, then by their two ends. No two tie, so the tree is unique.
"""

from __future__ import annotations

import numpy as np

from hcluster_cli.dendrogram.build import Links
from hcluster_cli.geometry.sorting import sort_by


def edge_key(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)


def in_order(edges: Links) -> Links:
    return edges.take(sort_by([edges.height, edge_key(edges.first, edges.second)])[0])


def contract(target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Borůvka's step, given the component that each one's shortest edge leads to.

    Returns the components' new numbers, and which of them add an edge: two that chose each other
    chose the same one.
    """
    own = np.arange(len(target), dtype=target.dtype)
    is_root = (target.take(target) == own) & (own <= target)
    parent = target + (own - target) * is_root
    while not np.array_equal(higher := parent.take(parent), parent):
        parent = higher
    return (np.cumsum(is_root, dtype=np.int32) - 1).take(parent), np.flatnonzero(~is_root)


def spanning_forest(count: int, edges: Links) -> Links:
    """The edges that Kruskal's rule keeps, in order."""
    edges = in_order(edges)
    first, second, left = edges.first, edges.second, np.arange(len(edges.height))
    keep = np.zeros(len(left), bool)
    while len(left):
        shortest = np.full(count, len(left))
        for end in (first, second):
            np.minimum.at(shortest, end, np.arange(len(left)))
        target = np.arange(count)
        linked = np.flatnonzero(shortest < len(left))
        target[linked] = first[shortest[linked]] + second[shortest[linked]] - linked
        number, adding = contract(target)
        keep[left[shortest[adding]]] = True
        first, second, count = number[first], number[second], count - len(adding)
        between = np.flatnonzero(first != second)
        first, second, left = first[between], second[between], left[between]
    return edges.take(np.flatnonzero(keep))
