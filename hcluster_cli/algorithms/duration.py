"""How long an exact tree will take, so that a long job can say so before it begins.

Work is counted in terms of a float32 matrix product, and one small product tells how long this
machine takes for a term. An estimate is good to about a factor of two, and never affects a result.
"""

import time
from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.space import Space
from hcluster_cli.neighbors.diameter import MOST_COLUMNS_BOXED
from hcluster_cli.neighbors.probe import visited_fraction
from hcluster_cli.runtime.blas import matmul
from hcluster_cli.runtime.work import Work

from .linkages import LINKAGES
from .planner import Algorithm

LONG_SECONDS = 60.0
# No processor is slower than this, so a job of few terms needs no timing.
_MOST_SECONDS_PER_TERM = 2e-10
_PROBE_SIDE = 384


class _PairCost(NamedTuple):
    """The terms that each pair of points costs."""

    fixed: float
    per_column: float
    """It is multiplied by `Formula.cost`, unless the distance is Euclidean."""

    def of(self, space: Space) -> float:
        columns = space.width * (1 if space.is_euclidean else space.formula.cost())
        return space.rows**2 / 2 * (self.fixed + self.per_column * columns)


# These are fitted to sentence embeddings in 24 and 384 columns.
_ROUNDS_BY_PRODUCTS, _HEAP_BY_PRODUCTS = _PairCost(400, 3.2), _PairCost(400, 14)
_PASS_BY_PRODUCTS, _PASS_BY_DIFFERENCES = _PairCost(250, 3), _PairCost(200, 15)
_MATRIX, _CURE_BY_LISTS = _PairCost(3000, 2.5), _PairCost(1500, 3)
_DIANA_BY_PRODUCTS, _SPLINTER = _PairCost(300, 7), _PairCost(500, 80)
# These are fitted to normal points in 2 and 5 columns: the terms for a point in a kd-tree, those
# for each coordinate that its search visits, and by how much some methods exceed that.
_TERMS_PER_POINT, _TERMS_PER_VISIT = 1e5, 3e3
_KD_TREE_FACTORS = {"complete": 8, "average": 4, "cure": 4}

_SUMMARIES = "hcluster birch, or hcluster cure with a sample"


def announce_agnes(space: Space, linkage: str, algorithm: Algorithm, work: Work) -> None:
    """Give notice if AGNES will take long by this algorithm."""
    is_parallel = linkage == "single" or LINKAGES[linkage].is_reducible
    if algorithm is Algorithm.KD_TREE:
        _announce(_by_kd_tree(space, linkage), is_parallel, _SUMMARIES, work)
        return
    cost, quicker = _MATRIX, f"--approximate with --linkage ward; {_SUMMARIES}"
    if algorithm is Algorithm.PRODUCTS:
        cost = _ROUNDS_BY_PRODUCTS if is_parallel else _HEAP_BY_PRODUCTS
    elif algorithm in (Algorithm.FILTER, Algorithm.COMPILED_FILTER):
        cost = _PASS_BY_PRODUCTS if space.is_euclidean else _PASS_BY_DIFFERENCES
    if cost in (_ROUNDS_BY_PRODUCTS, _PASS_BY_PRODUCTS):
        quicker = f"--approximate; {_SUMMARIES}"
    _announce(cost.of(space), is_parallel, quicker, work)


def announce_cure(space: Space, algorithm: Algorithm, work: Work) -> None:
    """Give notice if CURE will take long by this algorithm."""
    is_in_tree = algorithm is Algorithm.KD_TREE
    terms = _by_kd_tree(space, "cure") if is_in_tree else _CURE_BY_LISTS.of(space)
    _announce(terms, False, "a smaller --sample; hcluster birch", work)


def announce_diana(space: Space, split: str, work: Work) -> None:
    """Give notice if DIANA will take long. Where boxes prune, the farthest pair never does."""
    cost = _DIANA_BY_PRODUCTS if space.is_euclidean else _PASS_BY_DIFFERENCES
    quicker = f"hcluster agnes --approximate --linkage ward; {_SUMMARIES}"
    if split == "splinter":
        _announce(_SPLINTER.of(space), True, f"--split farthest-pair; {quicker}", work)
    elif space.width > MOST_COLUMNS_BOXED or not space.formula.is_norm():
        _announce(cost.of(space), True, quicker, work)


def _by_kd_tree(space: Space, method: str) -> float:
    # The probe takes some milliseconds, which a small job would notice.
    visited = visited_fraction(space.points) if space.rows > 50_000 else 0.0
    per_point = _TERMS_PER_POINT + _TERMS_PER_VISIT * visited * space.points.size
    return space.rows * per_point * _KD_TREE_FACTORS.get(method, 1)


def _announce(terms: float, is_parallel: bool, quicker: str, work: Work) -> None:
    terms /= work.threads if is_parallel else 1
    if terms * _MOST_SECONDS_PER_TERM > LONG_SECONDS:
        seconds = terms * _seconds_per_term()
        if seconds > LONG_SECONDS:
            work.announce("the exact tree", seconds, quicker)


def _seconds_per_term() -> float:
    square, times = np.ones((_PROBE_SIDE, _PROBE_SIDE), np.float32), []
    for _ in range(3):
        started = time.perf_counter()
        matmul(square, square)
        times.append(time.perf_counter() - started)
    return min(times) / _PROBE_SIDE**3
