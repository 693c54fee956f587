"""The points, arranged so that each cluster is a run of them, and the splitting of those runs.

Splitting a run moves one side to its front. So the final arrangement is the tree's leaf order, and
each split can be noted at the position where its second side begins.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from hcluster_cli.dendrogram.build import Links
from hcluster_cli.metrics.formulas import Formula
from hcluster_cli.metrics.space import Space
from hcluster_cli.neighbors import diameter, kdtree
from hcluster_cli.neighbors.diameter import Pair, Scratch, farthest_pair, scratch_for
from hcluster_cli.runtime.jit import Kernel, jitable
from hcluster_cli.runtime.sorting import sort_by
from hcluster_cli.runtime.vectors import partition
from hcluster_cli.runtime.work import Work

from ..planner import diana_sorts_points
from . import splits

# A search for a diameter is shared out in parts of this many terms. The parts cannot prune by each
# other's finds, so small ones waste work.
_TERMS_PER_TASK, _MOST_PARTS = 1 << 28, 256
# Each sum is a whole sweep, so this few pay for a call.
_SUMS_PER_TASK = 256
# Sorting into smaller leaves takes longer, and no longer tightens the boxes of a search's chunks.
_LEAF_SIZE = 64
FEWEST_FOR_PRODUCTS = 400
"""Among fewer candidates, setting products up takes longer than measuring all pairs."""


class Run(NamedTuple):
    """The positions of one cluster's points."""

    start: int
    stop: int

    @property
    def size(self) -> int:
        """Return the number of points."""
        return self.stop - self.start


class _Arrangement(NamedTuple):
    rule: splits.FarthestPair
    ordering: Formula
    table: np.ndarray
    """A column for each point, with the rows that `splits.py` describes."""
    height: np.ndarray
    size: np.ndarray
    """For each position, the diameter and size of the cluster that was split just before it."""


class Division:
    """The state of DIANA. Different runs may be split on different threads at once."""

    def __init__(self, space: Space, split: str, compiled: bool, work: Work) -> None:
        """Start with one run of all the points, which may be sorted in place."""
        count, width = space.points.shape
        self.whole, self._space, self._compiled, self._work = Run(0, count), space, compiled, work
        self.has_products = space.is_euclidean and width > diameter.MOST_COLUMNS_BOXED
        leaf = np.arange(count)
        if diana_sorts_points(space):
            _, leaf = kdtree.build(space.points, _LEAF_SIZE, work)
        is_splinter = split == "splinter"
        last_row = width + (splits.FRESH_SUM if is_splinter else splits.LEAF)
        table = np.empty((last_row + 1, count))
        table[:width], table[width + splits.LEAF] = space.points.T, leaf
        rule = splits.FarthestPair(space.ordering, width)
        if is_splinter:
            rule = splits.Splinter(space.formula, width)
            kernel = partial(_sum_distances.when(compiled), rule, table, 0, count)
            stage = "Measuring distances"
            work.spans(lambda *span: kernel(np.empty(count), *span), count, _SUMS_PER_TASK, stage)
        by_position = np.zeros(count), np.zeros(count, np.int64)
        self._state = _Arrangement(rule, space.ordering, table, *by_position)

    def diameter(self, run: Run) -> Pair:
        """Find the farthest pair on all threads. Of equals, take the one that one thread would."""
        formula, width = self._space.ordering, self._space.width
        columns, scratch = self._state.table[:width], scratch_for(run.size, width)
        if not self._compiled:
            return farthest_pair(formula, columns, *run, scratch, np.inf)
        best, count = _find_candidates.compiled(
            formula, columns, *run, scratch, _enough(self._state, *run)
        )
        hopeful = count
        if self.has_products and count > FEWEST_FOR_PRODUCTS:
            diameter.rule_out_by_products(scratch, count, self._work)
            hopeful = int(np.count_nonzero(scratch.is_hopeful[:count]))
        parts = min(hopeful * count * width // _TERMS_PER_TASK + 1, _MOST_PARTS)

        def search(part: int, _: int) -> Pair:
            own = scratch._replace(distances=np.empty(count))
            return _compare_candidates.compiled(formula, own, count, best, part, parts)

        found = self._work.spans(search, parts, 1) if count else [best]
        return max(found, key=lambda pair: (pair[0], -pair[1]))

    def split(self, run: Run, pair: Pair) -> tuple[Run, Run]:
        """Split a run whose farthest pair is known, and return its two sides."""
        middle = _split_once.when(self._compiled)(self._state, *run, pair, np.empty((3, run.size)))
        return Run(run.start, middle), Run(middle, run.stop)

    def split_fully(self, run: Run) -> None:
        """Split a run until each of its parts has a diameter of 0."""
        scratch = scratch_for(run.size, self._space.width), np.empty((3, run.size))
        _split_fully.when(self._compiled)(self._state, run, *scratch, np.empty(run.size, np.int64))

    def leave_whole(self, run: Run, height: float) -> None:
        """Note where a run's split would come among the others, without making it."""
        self._state.height[run.start + 1], self._state.size[run.start + 1] = height, run.size

    def links(self) -> Links:
        """Return the splits as merges between neighbouring points, from the lowest up."""
        space, (_, _, table, height, size) = self._space, self._state
        leaf = table[space.width + splits.LEAF].astype(np.int64)
        links = Links(leaf[:-1], leaf[1:], space.in_units(space.from_ordering(height[1:])))
        return links.take(sort_by([height[1:], size[1:]])[0])


@jitable
def _enough(state: _Arrangement, start: int, stop: int) -> float:
    """Return what only a run's diameter can exceed: just under that of the runs around it.

    Without this, a table whose distances all tie would be searched whole after every split.
    """
    before = state.height[start] if start else np.inf
    after = state.height[stop] if stop < len(state.height) else np.inf
    return np.nextafter(min(before, after), 0.0)


@jitable
def _split(state: _Arrangement, start: int, stop: int, pair: Pair, buffers: np.ndarray) -> int:
    """Split one run, and return where its second side begins."""
    state.rule.choose_sides(state.table, start, stop, pair, buffers)
    middle = start + partition(state.table, start, buffers[0, : stop - start], buffers[1])
    state.height[middle], state.size[middle] = pair[0], stop - start
    return middle


@Kernel
def _split_fully(
    state: _Arrangement, run: Run, scratch: Scratch, buffers: np.ndarray, stops: np.ndarray
) -> None:
    """Split a run depth first, from left to right. `stops` is a stack of where waiting runs end."""
    columns = state.table[: state.rule.width]
    start, stops[0], waiting = run.start, run.stop, 1
    while waiting:
        stop, pair = stops[waiting - 1], (0.0, start, start)
        if stop - start > 1:
            pair = farthest_pair(
                state.ordering, columns, start, stop, scratch, _enough(state, start, stop)
            )
        if pair[0] and stop - start > 2:
            stops[waiting] = _split(state, start, stop, pair, buffers)
            waiting += 1
        else:
            if pair[0]:  # Two points need no rule.
                state.height[start + 1], state.size[start + 1] = pair[0], 2
            start, waiting = stop, waiting - 1


_split_once, _sum_distances = Kernel(_split), Kernel(splits.sum_distances)
_find_candidates = Kernel(diameter.find_candidates)
_compare_candidates = Kernel(diameter.compare_candidates)
