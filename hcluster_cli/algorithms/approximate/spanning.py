"""A spanning tree from the minimum spanning trees of overlapping cells.

By the cycle property, an edge of the true tree is in the tree of every cell that has both its ends.
So no edge is lost but those whose ends share no cell, and a cut at a height never joins what the
exact tree keeps apart.
"""

from functools import partial
from typing import Any

import numpy as np

from hcluster_cli.dendrogram.build import NO_LINKS, Links, concatenate, from_links
from hcluster_cli.dendrogram.cutting import cuts_at_heights
from hcluster_cli.metrics.formulas import SquaredEuclidean
from hcluster_cli.metrics.space import Space
from hcluster_cli.neighbors.cells import THOROUGH, centred_block, map_cells, middle_of
from hcluster_cli.runtime.blas import matmul
from hcluster_cli.runtime.hashing import scrambled
from hcluster_cli.runtime.jit import Kernel
from hcluster_cli.runtime.sorting import SortedRows
from hcluster_cli.runtime.vectors import squared_distance
from hcluster_cli.runtime.work import Work

from ..spanning.edges import spanning_forest
from ..spanning.filtering import sample_and_filter

# With more edges waiting than this for each point, those that cannot be in the tree are dropped.
_EDGES_HELD_PER_POINT = 1
# Where cells leave parts of the data apart, the exact tree of a sample this large joins them.
_SAMPLE = 8192


def likely_spanning_tree(points: np.ndarray, rows: SortedRows, work: Work) -> Links:
    """Return the edges among the distinct rows in order, with squared lengths."""
    distinct, number = rows.distinct.astype(np.int32), rows.inverse.astype(np.int32)
    count, forest, waiting, held = len(distinct), NO_LINKS, [], 0
    for batch in map_cells(partial(_tree_of_cell, points), points, distinct, THOROUGH, work):
        waiting += [edges.renamed(number) for edges in batch]
        held += sum(len(edges.height) for edges in batch)
        if held > count * _EDGES_HELD_PER_POINT:
            forest, waiting, held = spanning_forest(count, concatenate([forest, *waiting])), [], 0
    forest = spanning_forest(count, concatenate([forest, *waiting]))
    if len(forest.height) == count - 1:
        return forest
    (parts,) = cuts_at_heights(
        from_links(count, forest), [float(forest.height.max(initial=0))], None
    )
    shuffled = np.argsort(scrambled(np.arange(count)))
    sample = np.union1d(shuffled[:_SAMPLE], np.unique(parts.labels, return_index=True)[1])
    joining = sample_and_filter(Space(points[distinct[sample]], SquaredEuclidean()), False, work)
    return spanning_forest(count, concatenate([forest, joining.renamed(sample)]))


def _tree_of_cell(points: np.ndarray, cell: np.ndarray) -> Links:
    block = centred_block(points, cell, middle_of(points, cell))
    products, nearest = matmul(block, block.T), np.zeros(len(cell), np.int32)
    _prim.compiled(products, products.diagonal().copy(), nearest, np.empty(len(cell), np.float32))
    edges = Links(cell[1:], cell[nearest[1:]], np.empty(len(cell) - 1))
    _measure.compiled(points, edges)
    return edges


@Kernel
def _measure(points: np.ndarray, edges: Links) -> None:
    for i in range(len(edges.height)):
        edges.height[i] = squared_distance(points[edges.first[i]], points[edges.second[i]])


@Kernel
def _prim(
    products: np.ndarray,
    squares: np.ndarray,
    nearest: np.ndarray,
    lengths: np.ndarray,
) -> None:
    """Grow a tree from the first point (Prim 1957). `lengths` is scratch space.

    A point in the tree has an infinite length and an infinite square, so it is never chosen again.
    """
    lengths[:] = np.inf
    bits, point = lengths.view(np.int32), 0
    for _ in range(len(lengths) - 1):
        own, square = products[point], squares[point]
        lengths[point] = squares[point] = np.inf
        # The compiler runs a minimum in SIMD only if it is of integers, so this uses the bits.
        least: Any = np.iinfo(np.int64).max
        for i in range(len(own)):
            length = abs(square + squares[i] - own[i] - own[i])
            nearest[i] = point if length < lengths[i] else nearest[i]
            lengths[i] = min(length, lengths[i])
        for i in range(len(own)):
            least = min(least, np.int64(bits[i]) << 32 | i)
        point = least & 0xFFFFFFFF
