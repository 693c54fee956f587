"""Borůvka's algorithm on a condensed matrix.

Each round reads the matrix once, in order, and at least halves the components. That is several
times quicker than Prim's algorithm, which reads it only once but misses the cache in every column.
"""

import numpy as np

from hcluster_cli.dendrogram.build import Links, concatenate
from hcluster_cli.metrics.condensed import row_slice
from hcluster_cli.neighbors.bounds import least_of_each
from hcluster_cli.runtime.jit import Kernel
from hcluster_cli.runtime.vectors import float_bits
from hcluster_cli.runtime.work import Work

from .edges import contract, edge_key, in_order

# Smaller tasks share the triangle more evenly, but each adds a candidate edge for every point.
_ROWS_PER_TASK = 1024


def boruvka_on_matrix(matrix: np.ndarray, count: int, work: Work) -> Links:
    """Return the edges of the minimum spanning tree of `count` items, in order."""
    component, components, found = np.arange(count, dtype=np.int32), count, []

    def search(low: int, high: int) -> Links:
        edges = Links(np.arange(count), np.zeros(count, np.int32), np.full(count, np.inf))
        _nearest_outside.compiled(matrix, component, edges, low, high)
        return edges

    while components > 1:
        work.progress("Clustering", 1 - np.log(components) / np.log(count), 1)
        edges = concatenate(work.spans(search, count - 1, _ROWS_PER_TASK))
        keys = edges.height, edge_key(edges.first, edges.second)
        shortest = edges.take(least_of_each(component[edges.first], components, *keys))
        number, adding = contract(component[shortest.second])
        found.append(shortest.take(adding))
        component, components = number[component], components - len(adding)
    return in_order(concatenate(found))


@Kernel
def _nearest_outside(
    matrix: np.ndarray, component: np.ndarray, edges: Links, low: int, high: int
) -> None:
    """Give each item its shortest edge out of its component, among rows `low`..`high`.

    An item meets the others in ascending order and keeps the first of equals, as `edge_key` does.
    """
    _, nearest, length = edges
    for item in range(low, high):
        row, own = matrix[row_slice(item, item + 1, len(component))], component[item]
        later = slice(item + 1, len(component))
        components, nearests, lengths = component[later], nearest[later], length[later]
        # The compiler runs a minimum in SIMD only if it is of integers, so these use the bits.
        least, best = float_bits(np.inf), len(row)
        for j in range(len(row)):
            distance = abs(row[j]) if components[j] != own else np.inf
            least = min(least, float_bits(distance))
            if distance < lengths[j]:
                nearests[j], lengths[j] = item, distance
        if least < float_bits(length[item]):
            for j in range(len(row)):
                is_least = (float_bits(abs(row[j])) == least) & (components[j] != own)
                best = min(best, j if is_least else len(row))
            nearest[item], length[item] = item + 1 + best, abs(row[best])
