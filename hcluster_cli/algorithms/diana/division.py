"""The points, arranged so that each cluster is a run of them, and the splitting of those runs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hcluster_cli.algorithms.diana.splits import FarthestPair, Splinter, sum_distances
from hcluster_cli.geometry import farthest
from hcluster_cli.geometry.compiled import Kernel, jitable
from hcluster_cli.geometry.farthest import Pair, Scratch, farthest_pair, scratch_for
from hcluster_cli.geometry.formulas import Formula
from hcluster_cli.geometry.vectors import partition
from hcluster_cli.geometry.work import Work

_TERMS_A_TASK = 1 << 28
_MOST_PARTS = 256


class Run(NamedTuple):
    start: int
    stop: int


class _State(NamedTuple):
    rule: FarthestPair
    ordering: Formula
    table: np.ndarray
    height: np.ndarray
    size: np.ndarray
    """For each position, the diameter and size of the cluster that was split just before it."""


class Division:
    def __init__(
        self, rule: FarthestPair, ordering: Formula, table: np.ndarray, compiled: bool, work: Work
    ) -> None:
        count = table.shape[1]
        self.state = _State(rule, ordering, table, np.zeros(count), np.zeros(count, np.int64))
        self._compiled, self._work = compiled, work
        if isinstance(rule, Splinter):
            add_up = _sum_distances.when(compiled)
            work.spans(
                lambda low, high: add_up(rule, table, 0, count, np.empty(count), low, high),
                count,
                256,
                "Measuring distances",
            )

    def diameter(self, run: Run) -> Pair:
        """Find the farthest pair on all threads. Of equals, take the one that one thread would."""
        rule, ordering, table = self.state[:3]
        scratch = scratch_for(run.stop - run.start, rule.width)
        if not self._compiled:
            return farthest_pair(ordering, table[: rule.width], *run, scratch, np.inf)
        best, count = _shortlist.compiled(ordering, table[: rule.width], *run, scratch, np.inf)
        parts = min(count * count * rule.width // _TERMS_A_TASK + 1, _MOST_PARTS)

        def search(part: int, _: int) -> Pair:
            own = scratch._replace(values=np.empty(count))
            return _search_shortlist.compiled(ordering, own, count, best, part, parts)

        found = self._work.spans(search, parts, 1) if count else [best]
        return max(found, key=lambda pair: (pair[0], -pair[1]))

    def split(self, run: Run, pair: Pair) -> tuple[Run, Run]:
        buffers = np.empty((3, run.stop - run.start))
        middle = _split_run.when(self._compiled)(self.state, *run, pair, buffers)
        return Run(run.start, middle), Run(middle, run.stop)

    def split_fully(self, run: Run) -> int:
        count = run.stop - run.start
        room = scratch_for(count, self.state.rule.width), np.empty((3, count))
        _split_fully.when(self._compiled)(self.state, *run, *room, np.empty(count, np.int64))
        return count

    def leave_whole(self, run: Run, diameter: float) -> None:
        """Note where its split would come among the others, without making it."""
        self.state.height[run.start + 1] = diameter
        self.state.size[run.start + 1] = run.stop - run.start


@jitable
def _split(state: _State, start: int, stop: int, pair: Pair, buffers: np.ndarray) -> int:
    state.rule.choose_sides(state.table, start, stop, pair, buffers)
    middle = start + partition(state.table, start, buffers[0, : stop - start], buffers[1])
    state.height[middle], state.size[middle] = pair[0], stop - start
    return middle


@Kernel
def _split_run(state: _State, start: int, stop: int, pair: Pair, buffers: np.ndarray) -> int:
    return _split(state, start, stop, pair, buffers)


@Kernel
def _split_fully(
    state: _State, start: int, stop: int, scratch: Scratch, buffers: np.ndarray, stops: np.ndarray
) -> None:
    """From left to right. `stops` is a stack of where the runs that are waiting end."""
    columns = state.table[: state.rule.width]
    stops[0], waiting = stop, 1
    while waiting:
        stop, pair = stops[waiting - 1], (0.0, start, start)
        if stop - start > 1:
            pair = farthest_pair(state.ordering, columns, start, stop, scratch, np.inf)
        if pair[0] and stop - start == 2:
            state.height[start + 1], state.size[start + 1] = pair[0], 2
        if pair[0] and stop - start > 2:
            stops[waiting], waiting = _split(state, start, stop, pair, buffers), waiting + 1
        else:
            start, waiting = stop, waiting - 1


_sum_distances = Kernel(sum_distances)
_shortlist = Kernel(farthest.shortlist)
_search_shortlist = Kernel(farthest.search_shortlist)
