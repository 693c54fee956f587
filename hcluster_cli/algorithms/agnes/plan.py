"""Which algorithm does a job.

All of them build a right tree, but they round differently, and so may break a tie differently.
The choice therefore depends on the data and the linkage alone, never on the machine.
"""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from hcluster_cli.errors import DataError
from hcluster_cli.geometry.memory import too_large

# Each limit is roughly where the algorithms that it parts take the same time, start-up included.
_MOST_PLAIN_TERMS = 4e8
_MOST_SQUARE_ROWS = 4_500
_FEWEST_ROWS_FOR_PRODUCTS = 800
_FEWEST_ROWS_FOR_TREE = 14_000
_WIDEST_POINTWISE = 4
# Beyond this many rows a triangle takes over 4 GB, so a kd-tree is preferred even if it is slower.
_MOST_TRIANGLE_ROWS = 32_000


class Algorithm(Enum):
    SQUARE = "a full matrix in NumPy"
    TRIANGLE = "one triangle of distances"
    PRODUCTS = "matrix products over the clusters' centres"
    TREE = "a kd-tree"
    SIEVE = "one pass over the pairs"
    COMPILED_SIEVE = "one compiled pass over the pairs"


class Job(NamedTuple):
    linkage: str
    rows: int
    width: int
    is_euclidean: bool
    """Whether the metric orders pairs as a Euclidean distance does."""
    is_norm: bool
    has_moments: bool
    """Whether gaps follow from the clusters' sizes, centres and spreads."""
    term_cost: float
    """NumPy's time for one coordinate of one distance, against a squared difference."""
    crowding: float
    """The share of the points that a kd-tree search has to look at, from a probe."""
    held: int = 0
    """The bytes of a triangle that is in memory already, and may be overwritten."""


class Plan(NamedTuple):
    algorithm: Algorithm
    reason: str


def matrix_bytes(job: Job, algorithm: Algorithm) -> int:
    """Return the further memory that the algorithm's matrix takes, or 0 if it has none."""
    if algorithm is Algorithm.SQUARE:
        return 8 * job.rows**2
    return 4 * job.rows * (job.rows - 1) - job.held if algorithm is Algorithm.TRIANGLE else 0


def may_use_tree(job: Job) -> bool:
    """Whether `crowding` could matter."""
    return job.is_norm and job.linkage != "weighted" and job.rows > _MOST_SQUARE_ROWS // 2


def choose(job: Job) -> Plan:
    """Return the quickest algorithm for the job, and why it is."""
    is_light = job.rows**2 / 2 * job.width * job.term_cost <= _MOST_PLAIN_TERMS
    is_small = is_light and job.rows <= _MOST_SQUARE_ROWS
    small = "the job is done before compiled code would start"
    prunes = f"a search looks at only {job.crowding:.2%} of the points"
    # A tree pays for each column, where products hardly do.
    tree_terms = job.crowding * job.width

    if job.linkage == "single":
        is_quick = job.rows < _FEWEST_ROWS_FOR_TREE * 2 if job.is_euclidean else is_light
        if is_quick:
            return Plan(Algorithm.SIEVE, small)
        if may_use_tree(job) and (tree_terms < 0.8 if job.is_euclidean else job.crowding < 0.08):
            return Plan(Algorithm.TREE, prunes)
        if job.is_euclidean:
            return Plan(Algorithm.SIEVE, "products beat a kd-tree in this many columns")
        return Plan(Algorithm.COMPILED_SIEVE, "no kd-tree helps with this metric and these columns")

    if job.has_moments:
        in_rounds = job.linkage not in ("centroid", "median")
        if is_small and (job.rows < _FEWEST_ROWS_FOR_PRODUCTS or not in_rounds):
            return Plan(Algorithm.SQUARE, small)
        if in_rounds and job.rows < _FEWEST_ROWS_FOR_TREE:
            return Plan(Algorithm.PRODUCTS, small)
        if tree_terms < 0.25 if in_rounds else job.crowding < 0.15:
            return Plan(Algorithm.TREE, prunes)
        return Plan(Algorithm.PRODUCTS, "they beat a kd-tree in this many columns")

    if is_small:
        return Plan(Algorithm.SQUARE, small)
    if may_use_tree(job) and job.crowding < (0.1 if job.rows > _MOST_TRIANGLE_ROWS else 0.01):
        return Plan(Algorithm.TREE, prunes)
    if may_use_tree(job) and job.width <= _WIDEST_POINTWISE:
        return Plan(Algorithm.TREE, "there are few columns")
    return Plan(Algorithm.TRIANGLE, "this linkage, metric and width need every distance")


def refusal(job: Job, needed: float, available: float) -> DataError:
    """Make the error for a job whose matrix does not fit, with the ways that need none."""
    linkages = "single, or ward with the euclidean metric," if job.is_norm else "single"
    way_out = (
        f"--linkage {linkages} needs no matrix, nor do hcluster cure and birch; "
        f"this job fits up to {int(job.rows * (available / needed) ** 0.5):,} rows."
    )
    name = f"{job.linkage} linkage on {job.rows:,} distinct rows"
    return too_large(needed, available, name, way_out)
