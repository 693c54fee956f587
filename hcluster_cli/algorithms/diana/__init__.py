"""Divisive analysis (Kaufman and Rousseeuw 1990): keep splitting the cluster of largest diameter.

A split's height is that diameter. How a cluster splits depends on its own points alone, so the
whole tree can be made in any order, and on all threads. It needs no matrix.
"""

import heapq

import numpy as np

from hcluster_cli.dendrogram.build import from_distinct_links
from hcluster_cli.dendrogram.tree import Dendrogram, TreeTop
from hcluster_cli.metrics.space import Space
from hcluster_cli.neighbors.diameter import Pair
from hcluster_cli.runtime.sorting import SortedRows, sort_rows
from hcluster_cli.runtime.work import Work

from .. import planner
from ..duration import announce_diana
from .division import FEWEST_FOR_PRODUCTS, Division, Run

# A cluster is split to the end as one task once it is this small a share of a thread's rows. More
# tasks share the work more evenly, but each has to be large enough to pay for its call.
_TASKS_PER_THREAD, _FEWEST_ROWS_PER_TASK = 16, 256


def diana(space: Space, split: str, work: Work) -> Dendrogram:
    """Return DIANA's whole tree, under the rule "farthest-pair" or "splinter"."""
    rows, division = _undivided(space, split, work)
    _split_all(division, work)
    return from_distinct_links(rows, division.links())


def diana_top(space: Space, split: str, clusters: int, work: Work) -> TreeTop:
    """Return the top of DIANA's tree, down to so many clusters and their diameters."""
    if clusters > planner.DIANA_SINGLE_SPLITS:
        return TreeTop(diana(space, split, work))
    rows, division = _undivided(space, split, work)
    _split_widest(division, clusters - 1, work)
    return TreeTop(from_distinct_links(rows, division.links()))


def _undivided(space: Space, split: str, work: Work) -> tuple[SortedRows, Division]:
    rows = sort_rows(space.points)
    if split == "splinter":  # Identical rows need not stay together, and each counts in the sums.
        rows = SortedRows(rows.order, np.ones(space.rows, bool))
    space = space.take(rows.distinct)
    compiled = planner.diana_compiles(space)
    work.explain(f"{split} splits, {'compiled' if compiled else 'in NumPy'}, with no matrix")
    announce_diana(space, split, work)
    return rows, Division(space, split, compiled, work)


def _split_widest(division: Division, splits: int, work: Work) -> None:
    """Make the first splits in the order of the whole tree: by diameter, size and then position."""
    heap: list[tuple[float, int, int, Run, Pair]] = []
    new: tuple[Run, ...] = (division.whole,)
    for done in range(splits + 1):
        for run in new:
            pair = division.diameter(run)
            if pair[0] > 0:
                heapq.heappush(heap, (-pair[0], -run.size, -run.start, run, pair))
        if not heap or done == splits:
            break
        *_, run, pair = heapq.heappop(heap)
        new = division.split(run, pair)
        work.progress("Clustering", done + 1, splits)
    for *_, run, pair in heap:
        division.leave_whole(run, pair[0])


def _split_all(division: Division, work: Work) -> None:
    """Split the large clusters level by level, and then each small one as a task of its own."""
    rows = division.whole.size
    most_small = max(rows // _TASKS_PER_THREAD // work.threads, _FEWEST_ROWS_PER_TASK)
    if division.has_products:  # A task cannot use them.
        most_small = min(most_small, FEWEST_FOR_PRODUCTS)
    runs, small = [division.whole], []
    while runs:
        work.progress("Clustering", 0, None)
        small += [run for run in runs if 1 < run.size <= most_small]
        large = [(run, division.diameter(run)) for run in runs if run.size > most_small]
        divisible = [(run, pair) for run, pair in large if pair[0] > 0]
        halves = work.map(lambda task: division.split(*task), divisible)
        runs = [run for both in halves for run in both]
    done = 0
    for run, _ in zip(small, work.map(division.split_fully, small), strict=True):
        done += run.size
        work.progress("Clustering", done, rows)
