"""The sample-and-filter spanning tree: any metric, in little more than one pass and no matrix.

By the cycle property, an edge can be in the minimum spanning tree only if it is no longer than the
longest edge on any other path between its ends. A rough tree, grown from the exact tree of a random
sample, thus rules out all but a few edges a point (Karger, Klein and Tarjan 1995).

With the points in the leaf order of the rough tree's dendrogram, the longest edge between two of
them is the longest of those between the neighbours from one to the other. So running maxima give
the limits for a whole tile of pairs (after Katriel, Sanders and Träff 2003).
"""

import numpy as np

from hcluster_cli.dendrogram.build import NO_LINKS, Links, concatenate, from_links
from hcluster_cli.dendrogram.order import leaf_order
from hcluster_cli.metrics.distances import distance_block, pair_distances
from hcluster_cli.metrics.space import Space
from hcluster_cli.neighbors.bounds import product_bounds
from hcluster_cli.neighbors.nearest import nearest_targets
from hcluster_cli.runtime.hashing import scrambled
from hcluster_cli.runtime.work import Work

from .edges import edge_key, in_order, spanning_forest

# One point in so many is sampled. A larger sample costs more, and lets fewer edges through. Beside
# a wide row's distances, those cost little, unless a product has only bounded them.
_POINTS_PER_SAMPLED, _WIDE_POINTS_PER_SAMPLED, _WIDE = 6, 16, 64
# A tile this large is a good matrix product, and still fits the cache.
_TILE_ROWS, _TILE_COLUMNS = 256, 1024
# Beyond so many, what has passed is reduced at once. Lower limits save memory, by more calls.
_EDGES_HELD_PER_POINT, _PAIRS_HELD_PER_TASK = 64, 1 << 15


def sample_and_filter(space: Space, compiled: bool, work: Work) -> Links:
    """Return the edges of the minimum spanning tree, in order."""
    if space.rows == 1:
        return NO_LINKS
    shuffled = np.argsort(scrambled(np.arange(space.rows)))
    is_wide = space.width >= _WIDE and not space.is_euclidean
    step = _WIDE_POINTS_PER_SAMPLED if is_wide else _POINTS_PER_SAMPLED
    sample, rest = map(np.sort, np.split(shuffled, [space.rows // step + 1]))
    inner = sample_and_filter(space.take(sample), compiled, work).renamed(sample)
    nearest = sample[_nearest(space.take(rest), space.points[sample], compiled, work)]
    lengths = pair_distances(space.formula, space.points, rest, space.points, nearest)
    rough = in_order(concatenate([inner, Links(rest, nearest, lengths)]))

    edges, edges_from = [rough], _Filter(space, rough, compiled).edges_from
    for passed in work.triangle(edges_from, space.rows, _TILE_ROWS, "Measuring distances"):
        edges.append(passed)
        if sum(len(part.height) for part in edges) > _EDGES_HELD_PER_POINT * space.rows:
            edges = [spanning_forest(space.rows, concatenate(edges))]
    return spanning_forest(space.rows, concatenate(edges))


def _nearest(space: Space, targets: np.ndarray, compiled: bool, work: Work) -> np.ndarray:
    if space.is_euclidean:
        return nearest_targets(space.points, targets, work).target
    columns = targets.T.copy()

    def search(start: int, stop: int) -> np.ndarray:
        block = distance_block(space.formula, space.points[start:stop], columns, compiled)
        return block.argmin(axis=1)

    step = _TILE_ROWS * _TILE_COLUMNS // len(targets) + 16
    return np.concatenate(work.spans(search, space.rows, step))


class _Filter:
    """The points in the rough tree's leaf order. Its edges go by their numbers, shortest first."""

    def __init__(self, space: Space, rough: Links, compiled: bool) -> None:
        tree = from_links(space.rows, rough)
        self._order, start, _ = leaf_order(tree)
        # For each position, the longest edge on the path from the position before it.
        self._edge_before = np.zeros(space.rows, np.int32)
        self._edge_before[start[tree.right]] = np.arange(space.rows - 1)
        self._space, self._compiled = space.take(self._order), compiled
        self._lengths, self._keys = rough.height, edge_key(rough.first, rough.second)
        self._products = product_bounds(self._space.points) if space.is_euclidean else None
        self._ceilings = self._products.ceiling(rough.height) if self._products else rough.height

    def edges_from(self, start: int, stop: int) -> Links:
        """Return the edges that beat the rough tree, from a run of points to all later ones."""
        rows = slice(start, stop)
        # Pairs within the run: row i is the running maximum of the edges after position i.
        edges_after = np.triu(np.tile(self._edge_before[rows], (stop - start, 1)), 1)
        within = np.maximum.accumulate(edges_after, axis=1)
        bounds = self._bounds(rows, rows)
        row, column = np.nonzero(np.triu(bounds <= self._ceilings[within], 1))
        pairs = Links(start + row, start + column, bounds[row, column])
        passed = [self._shorter(pairs, within[row, column])]

        # Any other path leads through the run's last point, so its longest edge is the greater of
        # one that depends on the row alone and one that depends on the column alone.
        to_last, from_last = within[:, -1], np.maximum.accumulate(self._edge_before[stop:])
        row_ceilings, column_ceilings = self._ceilings[to_last, None], self._ceilings[from_last]
        held: list[Links] = []
        for first in range(0, len(from_last), _TILE_COLUMNS):
            bounds = self._bounds(rows, slice(stop + first, stop + first + _TILE_COLUMNS))
            ceilings = column_ceilings[first : first + _TILE_COLUMNS]
            passes = bounds <= ceilings
            if ceilings[0] < row_ceilings[0]:  # Else no row's ceiling is above any column's.
                passes |= bounds <= row_ceilings
            row, column = np.divmod(np.flatnonzero(passes), len(ceilings))
            held.append(Links(row, column + first, bounds[row, column]))
            is_last = first + _TILE_COLUMNS >= len(from_last)
            if is_last or sum(len(part.first) for part in held) > _PAIRS_HELD_PER_TASK:
                (row, column, bound), held = concatenate(held), []
                longest = np.maximum(to_last[row], from_last[column])
                passed.append(self._shorter(Links(start + row, stop + column, bound), longest))
        return concatenate(passed)

    def _bounds(self, rows: slice, columns: slice) -> np.ndarray:
        """Return lower bounds for a tile: by a product if there is one, and else the distances."""
        if self._products:
            return self._products.from_rows(rows, columns)
        points, formula = self._space.points, self._space.formula
        return distance_block(formula, points[rows], points[columns].T.copy(), self._compiled)

    def _shorter(self, pairs: Links, longest: np.ndarray) -> Links:
        """Take pairs with their bounds, and return those before the rough tree's `longest`."""
        (one, other, lengths), points, limit = pairs, self._space.points, self._lengths[longest]
        if self._products or not self._space.formula.rounds_alike():
            lengths = pair_distances(self._space.formula, points, one, points, other)
        edges = Links(one, other, lengths).renamed(self._order)
        wins_tie = edge_key(edges.first, edges.second) < self._keys[longest]
        return edges.take(np.flatnonzero((lengths < limit) | ((lengths == limit) & wins_tie)))
