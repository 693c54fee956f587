"""Which algorithm does a job.

All of them build a right tree, but they round differently. The choice therefore depends on the data
and the method alone, and never on the machine, its threads or its free memory.
"""

from enum import Enum
from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.formulas import Precomputed, SquaredEuclidean
from hcluster_cli.metrics.space import Space
from hcluster_cli.metrics.weights import are_far_apart
from hcluster_cli.neighbors.diameter import MOST_COLUMNS_BOXED
from hcluster_cli.neighbors.probe import MOST_COLUMNS_PROBED, blurred_fraction, visited_fraction
from hcluster_cli.runtime.jit import import_compiler
from hcluster_cli.runtime.memory import memory_for, too_large

from .linkages import LINKAGES

# Each limit is about where the two ways that it parts take equally long, start-up included.
# "Terms" are pairs times columns times `Formula.cost`; "visited" is `visited_fraction`.
# fmt: off
# limit                         value       up to it              beyond it
_PLAIN_TERMS                  = 4e8       # NumPy                 compiled code
_SQUARE_ROWS                  = 4_500     # a square in NumPy     any other way
_SQUARE_ROWS_WITH_MOMENTS     = 799       # a square in NumPy     products, for rounds
_UNPROBED_ROWS                = 2_250     # no probe              a probe for a kd-tree
_PRODUCT_ROWS                 = 13_999    # products in NumPy     a kd-tree, if it prunes
_PRODUCT_ROWS_SINGLE          = 27_999    # products in NumPy     a kd-tree, if it prunes
_MATRIX_ROWS_SINGLE           = 1_000     # a compiled matrix     no matrix, once Numba is paid for
_BLURRED                      = 0.01      # products              a kd-tree (`blurred_fraction`),
_BLURRED_PAIRS                = 3e6       #                       if that makes so many pairs
_VISITED_COLUMNS_SINGLE       = 0.8       # a kd-tree             products (visited times columns)
_VISITED_COLUMNS_ROUNDS       = 0.25      # a kd-tree             products (visited times columns)
_VISITED_SINGLE               = 0.08      # a kd-tree             all pairs, if not Euclidean
_VISITED_BY_HEAP              = 0.15      # a kd-tree             products, for centroid and median
_VISITED_POINTWISE            = 0.01      # a kd-tree             a matrix, for complete and average
_COLUMNS_POINTWISE            = 4         # a kd-tree in any case
_MATRIX_ROWS                  = 32_000    # a matrix under 4 GB   a kd-tree, even if it is slower,
_VISITED_POINTWISE_LARGE      = 0.1       #                       up to this share visited
CLUSTERS_FOR_MEAN_DISTANCES   = 3_000     # average on a matrix   average on a kd-tree
_EXACT_ROWS                   = 15_000    # exact, even if an     among likely neighbours
                                          # approximation will do
_CURE_PLAIN_ROWS              = 3_000     # products in NumPy     compiled code
_CURE_PLAIN_TERMS             = 2e8       # products in NumPy     compiled code
_CURE_VISITED                 = 0.12      # a kd-tree             lists
_DIANA_PLAIN_ROWS             = 3_000     # NumPy                 compiled code
_DIANA_PLAIN_TERMS            = 7.5e7     # NumPy                 compiled code
_DIANA_UNSORTED_ROWS          = 19_999    # points as they come   points in a kd-tree's order
DIANA_SINGLE_SPLITS           = 2_000     # one split at a time   the whole tree
# fmt: on


class Algorithm(Enum):
    """The ways to do AGNES and CURE. Each value is how `-v` describes it."""

    SQUARE = "a full matrix in NumPy"
    CONDENSED = "one triangle of distances"
    PRODUCTS = "matrix products"
    KD_TREE = "a kd-tree"
    LISTS = "lists of near representatives"
    FILTER = "one pass over the pairs"
    COMPILED_FILTER = "one compiled pass over the pairs"


class Plan(NamedTuple):
    """An algorithm, and why it was chosen."""

    algorithm: Algorithm
    reason: str
    is_small: bool = False
    """Whether to merge by the heap even under a reducible linkage, since rounds would not pay."""


def has_moments(space: Space, linkage: str) -> bool:
    """Say if the linkage distances follow from the clusters' weights, centres and spreads."""
    if linkage == "average":
        return type(space.formula) is SquaredEuclidean
    return _is_squared(linkage) and space.is_euclidean and space.has_chords


def _is_squared(linkage: str) -> bool:
    return linkage != "single" and LINKAGES[linkage].is_squared


def _products_blur(space: Space) -> bool:
    if not space.is_euclidean or space.rows <= _UNPROBED_ROWS:
        return False
    return blurred_fraction(space.points) > max(_BLURRED, _BLURRED_PAIRS / space.rows**2)


def plan_agnes(space: Space, linkage: str, is_eager: bool) -> Plan:
    """Return the quickest algorithm for distinct points. If `is_eager`, Numba is paid for."""
    rows, width = space.points.shape
    needs_matrix = linkage == "weighted" or (
        _is_squared(linkage) and not has_moments(space, linkage)
    )
    may_use_tree = space.formula.is_norm() and not needs_matrix and rows > _UNPROBED_ROWS
    visited = visited_fraction(space.points) if may_use_tree else 1.0
    is_light = rows**2 / 2 * width * space.formula.cost() <= _PLAIN_TERMS
    is_small = is_light and rows <= (_UNPROBED_ROWS if is_eager else _SQUARE_ROWS)
    quick = "the job is done before compiled code would start"
    small = Plan(Algorithm.CONDENSED if is_eager else Algorithm.SQUARE, quick, is_small=True)
    kd_tree = Plan(Algorithm.KD_TREE, f"a search looks at only {visited:.2%} of the points")

    if (linkage == "single" or has_moments(space, linkage)) and _products_blur(space):
        return Plan(Algorithm.KD_TREE, "products cannot tell near points apart")

    if linkage == "single":
        if is_eager and is_light and rows <= _MATRIX_ROWS_SINGLE:
            return small
        if not is_eager and (rows <= _PRODUCT_ROWS_SINGLE if space.is_euclidean else is_light):
            return Plan(Algorithm.FILTER, quick)
        if isinstance(space.formula, Precomputed):
            return Plan(Algorithm.CONDENSED, "the distances are given")
        # A kd-tree pays for each column, where products hardly do.
        if space.is_euclidean and visited * width >= _VISITED_COLUMNS_SINGLE:
            return Plan(Algorithm.FILTER, "products beat a kd-tree in this many columns")
        if space.is_euclidean or visited < _VISITED_SINGLE:
            return kd_tree
        reason = "no kd-tree helps with this metric and these columns"
        return Plan(Algorithm.COMPILED_FILTER, reason)

    if has_moments(space, linkage):
        in_rounds = LINKAGES[linkage].is_reducible
        if is_small and (rows <= _SQUARE_ROWS_WITH_MOMENTS or is_eager or not in_rounds):
            return small
        if are_far_apart(space.weights):
            return Plan(Algorithm.KD_TREE, "the weights differ too widely for products")
        if in_rounds and rows <= _PRODUCT_ROWS and not is_eager:
            return Plan(Algorithm.PRODUCTS, quick)
        if visited * width < _VISITED_COLUMNS_ROUNDS if in_rounds else visited < _VISITED_BY_HEAP:
            return kd_tree
        return Plan(Algorithm.PRODUCTS, "they beat a kd-tree in this many columns")

    if is_small:
        return small
    if visited < (_VISITED_POINTWISE_LARGE if rows > _MATRIX_ROWS else _VISITED_POINTWISE):
        return kd_tree
    if may_use_tree and width <= _COLUMNS_POINTWISE:
        return Plan(Algorithm.KD_TREE, "there are few columns")
    return Plan(Algorithm.CONDENSED, "this linkage, metric and width need every distance")


def is_exact_as_quick(space: Space, distinct: np.ndarray, linkage: str) -> bool:
    """Say if an approximate tree of these distinct rows would save no time, or cannot be had."""
    if len(distinct) <= _EXACT_ROWS or (linkage != "single" and are_far_apart(space.weights)):
        return True
    if space.width > MOST_COLUMNS_PROBED:
        return False
    return plan_agnes(space.take(distinct), linkage, False).algorithm is Algorithm.KD_TREE


def require_room(space: Space, linkage: str, algorithm: Algorithm, overwrite: bool) -> None:
    """Refuse a job whose matrix does not fit, and name the ways that need none."""
    is_in_place = isinstance(space.formula, Precomputed) and (overwrite or linkage == "single")
    needed = 8 * space.rows**2 if algorithm is Algorithm.SQUARE else 0
    if algorithm is Algorithm.CONDENSED and not is_in_place:
        needed = 4 * space.rows * (space.rows - 1)
        if needed <= memory_for(needed):
            import_compiler()  # It takes memory too, which the matrix cannot count on.
    if needed > (available := memory_for(needed)):
        others = ", or ward with the euclidean metric," if space.formula.is_norm() else ""
        way_out = (
            f"--linkage single{others} needs no matrix, nor do hcluster cure and birch; "
            f"this job fits up to {int(space.rows * (available / needed) ** 0.5):,} rows."
        )
        job = f"{linkage} linkage on {space.rows:,} distinct rows"
        raise too_large(needed, available, job, way_out)


def plan_cure(space: Space) -> Algorithm:
    """Return the quickest way for CURE to search among distinct points."""
    is_few = space.rows <= _CURE_PLAIN_ROWS
    if is_few and space.rows**2 / 2 * space.width <= _CURE_PLAIN_TERMS:
        return Algorithm.PRODUCTS
    if not is_few and (visited_fraction(space.points) < _CURE_VISITED or _products_blur(space)):
        return Algorithm.KD_TREE
    return Algorithm.LISTS


def diana_compiles(space: Space) -> bool:
    """Say if DIANA is quicker compiled than in NumPy."""
    terms = space.rows**2 / 2 * space.width * space.formula.cost()
    return space.rows > _DIANA_PLAIN_ROWS or terms > _DIANA_PLAIN_TERMS


def diana_sorts_points(space: Space) -> bool:
    """Say if DIANA should put near points together first, so that runs of them have small boxes."""
    return space.rows > _DIANA_UNSORTED_ROWS and space.width <= MOST_COLUMNS_BOXED
