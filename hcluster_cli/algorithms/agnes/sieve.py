"""Single linkage under any metric, in little more than one pass over the pairs and no matrix.

An edge can be in the minimum spanning tree only if it is no longer than the longest edge on any
other path between its ends. A rough tree, grown from the exact tree of a random sample, rules out
all but a few edges a point (after Karger, Klein and Tarjan 1995).
"""

from __future__ import annotations

import numpy as np

from hcluster_cli.algorithms.agnes.spanning import edge_key, in_order, spanning_forest
from hcluster_cli.algorithms.merging.slots import scrambled
from hcluster_cli.dendrogram.build import NO_LINKS, Links, concatenate, from_links
from hcluster_cli.dendrogram.order import layout
from hcluster_cli.geometry.blas import matmul
from hcluster_cli.geometry.formulas import Squares
from hcluster_cli.geometry.nearest import nearest_targets
from hcluster_cli.geometry.products import sketch_of
from hcluster_cli.geometry.space import Space, distance_block, pair_distances
from hcluster_cli.geometry.work import Work

_GROWTH = 6
_TILE_ROWS, _TILE_COLUMNS = 256, 1024
_EDGES_HELD_A_POINT = 64


def sieve(space: Space, compiled: bool, work: Work) -> Links:
    """The minimum spanning tree's edges, in order, with lengths by `space.ordering`."""
    space = Space(space.points, space.ordering)
    if space.rows == 1:
        return NO_LINKS
    is_sampled = np.zeros(space.rows, bool)
    is_sampled[np.argsort(scrambled(np.arange(space.rows)))[: space.rows // _GROWTH + 1]] = True
    sample, rest = np.flatnonzero(is_sampled), np.flatnonzero(~is_sampled)
    inner = sieve(space.take(sample), compiled, work)
    nearest = sample[_nearest(space.take(rest), space.points[sample], compiled, work)]
    lengths = pair_distances(space.formula, space.points, rest, space.points, nearest)
    inner = Links(sample[inner.first], sample[inner.second], inner.height)
    rough = in_order(concatenate([inner, Links(rest, nearest, lengths)]))

    edges, sifter = [rough], _Sifter(space, rough, compiled)
    for start, passed in enumerate(work.map(sifter.sift, range(0, space.rows, _TILE_ROWS))):
        edges.append(passed)
        if sum(len(part.height) for part in edges) > _EDGES_HELD_A_POINT * space.rows:
            edges = [spanning_forest(space.rows, concatenate(edges))]
        work.progress("Clustering", 1 - (1 - start * _TILE_ROWS / space.rows) ** 2, 1)
    return spanning_forest(space.rows, concatenate(edges))


def _nearest(space: Space, targets: np.ndarray, compiled: bool, work: Work) -> np.ndarray:
    if isinstance(space.formula, Squares):
        return nearest_targets(space.points, targets, work).target
    columns = targets.T.copy()

    def search(start: int, stop: int) -> np.ndarray:
        block = distance_block(space.formula, space.points[start:stop], columns, 0, compiled)
        return block.argmin(axis=1)

    return np.concatenate(work.spans(search, space.rows, (1 << 18) // len(targets) + 16))


class _Sifter:
    """Holds the points in the rough tree's leaf order.

    There, the longest edge between two points is the longest of those between the neighbours
    from one to the other.
    """

    def __init__(self, space: Space, rough: Links, compiled: bool) -> None:
        tree = from_links(space.rows, rough)
        self._order, start, _ = layout(tree)
        self._edge_before = np.zeros(space.rows, np.int32)
        self._edge_before[start[tree.right]] = np.arange(space.rows - 1)
        self._space, self._compiled = space.take(self._order), compiled
        self._lengths, self._keys = rough.height, edge_key(rough.first, rough.second)
        self._sketch = sketch_of(self._space.points) if space.is_euclidean else None
        self._ceilings = self._sketch.ceiling(rough.height) if self._sketch else rough.height

    def sift(self, start: int) -> Links:
        """The edges from a run of points to later ones that beat the rough tree."""
        stop = min(start + _TILE_ROWS, self._space.rows)
        steps = np.triu(np.tile(self._edge_before[start:stop], (stop - start, 1)), 1)
        within = np.maximum.accumulate(steps, axis=1)
        rows = slice(start, stop)
        passing = np.triu(self._bounds(rows, rows) <= self._ceilings[within], 1)
        row, column = np.nonzero(passing)
        passed = [self._shorter(start + row, start + column, within[row, column])]

        to_last, from_last = within[:, -1], np.maximum.accumulate(self._edge_before[stop:])
        row_ceilings, column_ceilings = self._ceilings[to_last, None], self._ceilings[from_last]
        held: list[np.ndarray] = []
        for first in range(0, len(from_last), _TILE_COLUMNS):
            bounds = self._bounds(rows, slice(stop + first, stop + first + _TILE_COLUMNS))
            ceilings = column_ceilings[first : first + _TILE_COLUMNS]
            passing = bounds <= ceilings
            if ceilings[0] < row_ceilings[0]:
                passing |= bounds <= row_ceilings
            row, column = np.divmod(np.flatnonzero(passing), len(ceilings))
            held.append(np.array([row, column + first]))
            is_last = first + _TILE_COLUMNS >= len(from_last)
            if is_last or sum(part.size for part in held) > 1 << 16:
                (row, column), held = np.concatenate(held, axis=1), []
                longest = np.maximum(to_last[row], from_last[column])
                passed.append(self._shorter(start + row, stop + column, longest))
        return concatenate(passed)

    def _bounds(self, rows: slice, columns: slice) -> np.ndarray:
        if self._sketch:
            return matmul(self._sketch.own_queries(rows), self._sketch.rows[columns].T)
        points, formula = self._space.points, self._space.formula
        return distance_block(formula, points[rows], points[columns].T.copy(), 0, self._compiled)

    def _shorter(self, one: np.ndarray, other: np.ndarray, longest: np.ndarray) -> Links:
        """Those of these edges that come before the rough tree's edges `longest`."""
        points, limit = self._space.points, self._lengths[longest]
        lengths = pair_distances(self._space.formula, points, one, points, other)
        edges = Links(self._order[one], self._order[other], lengths)
        wins_tie = edge_key(edges.first, edges.second) < self._keys[longest]
        return edges.take(np.flatnonzero((lengths < limit) | ((lengths == limit) & wins_tie)))
