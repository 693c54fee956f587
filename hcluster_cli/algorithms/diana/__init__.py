"""Divisive analysis: start with one cluster, and keep splitting the one of largest diameter."""

from __future__ import annotations

import heapq

import numpy as np

from hcluster_cli.algorithms.diana.division import Division, Run
from hcluster_cli.algorithms.diana.splits import FRESH_SUM, LEAF, FarthestPair, Splinter
from hcluster_cli.dendrogram.build import Links, from_distinct_links
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.geometry import kdtree
from hcluster_cli.geometry.farthest import WIDEST_BOXED, Pair
from hcluster_cli.geometry.sorting import SortedRows, sort_by, sort_rows
from hcluster_cli.geometry.space import Space
from hcluster_cli.geometry.work import Work

_MOST_PLAIN_ROWS = 3_000
_MOST_PLAIN_TERMS = 1.5e8
_FEWEST_ROWS_FOR_TREE = 20_000
# With more clusters than this, the whole tree is quicker than one split at a time.
_MOST_SINGLE_SPLITS = 2_000
_TASKS_A_THREAD = 16


def diana(
    space: Space, split: str, work: Work, clusters: int | None = None, compiled: bool | None = None
) -> Dendrogram:
    """Return DIANA's tree. With `clusters`, it is right only down to them and their diameters."""
    rows = sort_rows(space.points)
    if split == "splinter":  # Identical rows need not stay together, and each counts in the sums.
        rows = SortedRows(rows.order, np.ones(space.rows, bool))
    space = space.take(rows.distinct)
    if compiled is None:
        terms = space.rows**2 * space.width * space.formula.cost()
        compiled = space.rows > _MOST_PLAIN_ROWS or terms > _MOST_PLAIN_TERMS
    work.explain(f"{split} splits, {'compiled' if compiled else 'in NumPy'}, with no matrix")

    division = _division(space, split, compiled, work)
    if clusters and clusters <= _MOST_SINGLE_SPLITS:
        _split_widest(division, Run(0, space.rows), clusters - 1, work)
    else:
        _split_all(division, Run(0, space.rows), work)

    _, _, table, height, size = division.state
    leaf = table[space.width + LEAF].astype(np.int64)
    links = Links(leaf[:-1], leaf[1:], space.in_units(space.from_ordering(height[1:])))
    return from_distinct_links(rows, links.take(sort_by([height[1:], size[1:]])[0]))


def _division(space: Space, split: str, compiled: bool, work: Work) -> Division:
    points, leaf = space.points, np.arange(space.rows)
    if space.rows >= _FEWEST_ROWS_FOR_TREE and space.width <= WIDEST_BOXED:
        leaf = kdtree.build(points, 64, work)[1]  # Runs of near points have small boxes.
    is_splinter = split == "splinter"
    table = np.empty((space.width + 1 + (FRESH_SUM if is_splinter else LEAF), space.rows))
    table[: space.width], table[space.width + LEAF] = points.T, leaf
    width = space.width
    rule = Splinter(space.formula, width) if is_splinter else FarthestPair(space.ordering, width)
    return Division(rule, space.ordering, table, compiled, work)


def _split_widest(division: Division, whole: Run, splits: int, work: Work) -> None:
    """In the order of the whole tree: by diameter, then size, then position."""
    heap: list[tuple[float, int, int, Run, Pair]] = []
    new: tuple[Run, ...] = (whole,)
    for done in range(splits + 1):
        for run in new:
            if (pair := division.diameter(run))[0]:
                heapq.heappush(heap, (-pair[0], run.start - run.stop, -run.start, run, pair))
        if not heap or done == splits:
            break
        *_, run, pair = heapq.heappop(heap)
        new = work.call(division.split, run, pair)
        work.progress("Clustering", done + 1, splits)
    for *_, run, pair in heap:
        division.leave_whole(run, pair[0])


def _split_all(division: Division, whole: Run, work: Work) -> None:
    """Large clusters split level by level, and then each small one is a task."""
    small_size = max(whole.stop // _TASKS_A_THREAD // work.threads, 256)
    runs, small = [whole], []
    while runs:
        work.progress("Clustering", 0, None)
        small += [run for run in runs if 1 < run.stop - run.start <= small_size]
        large = [(run, division.diameter(run)) for run in runs if run.stop - run.start > small_size]
        halves = work.map(lambda job: division.split(*job), [job for job in large if job[1][0]])
        runs = [run for pair in halves for run in pair]
    done = 0
    for count in work.map(division.split_fully, small):
        done += count
        work.progress("Clustering", done, whole.stop)
