"""Agglomerative nesting (Kaufman and Rousseeuw 1990): keep merging the two closest clusters.

Rows are sorted, and identical ones are folded into one point, so that no algorithm sees the order
of the input. Single linkage is a minimum spanning tree. Each other linkage is a driver from
`merging/` on the back end that the planner picks. Each is imported only if it runs.
"""

from dataclasses import replace

import numpy as np

from hcluster_cli.dendrogram.build import NO_LINKS, Links, from_distinct_links
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.errors import DataError
from hcluster_cli.metrics.condensed import DISTANCES_PER_TASK, row_slice
from hcluster_cli.metrics.distances import condensed_matrix, square_matrix
from hcluster_cli.metrics.formulas import Euclidean, FusedSquares, Precomputed, SquaredEuclidean
from hcluster_cli.metrics.precision import FAR_EXPONENT, TOP_EXPONENT, exponent_for_differences
from hcluster_cli.metrics.space import Space
from hcluster_cli.metrics.weights import folded, working_scale
from hcluster_cli.runtime.jit import import_compiler, worth_compiling
from hcluster_cli.runtime.sorting import SortedRows, sort_by, sort_rows
from hcluster_cli.runtime.work import Work

from .. import planner
from ..duration import announce_agnes
from ..linkages import LINKAGES, Linkage
from ..merging.clusters import Clusters
from ..merging.drivers import Merger
from ..merging.slots import MergeLog, Slots, new_slots, rank
from ..planner import Algorithm, Plan
from .square import SquareClusters

# With more columns, a matrix takes longer to fill than to merge.
_COLUMNS_UNFUSED = 64


def agnes(space: Space, linkage: str, work: Work, overwrite: bool = False) -> Dendrogram:
    """Return the tree of the points under a linkage.

    With `overwrite`, a precomputed matrix may be destroyed.
    """
    row_weights = space.weights
    rows, space = _distinct_rows(space, linkage, work)
    if space.rows == 1:
        return from_distinct_links(rows, NO_LINKS)
    weights = folded(rows, row_weights)
    space = replace(space, weights=weights)
    plan = planner.plan_agnes(space, linkage, work.compiles_eagerly)
    planner.require_room(space, linkage, plan.algorithm, overwrite)
    work.explain(f"{linkage} linkage by {plan.algorithm.value}: {plan.reason}")
    announce_agnes(space, linkage, plan.algorithm, work)
    if linkage == "single":
        from ..spanning import spanning_tree

        links = spanning_tree(space, plan.algorithm, work)
        return from_distinct_links(rows, links._replace(height=space.in_units(links.height)))
    formulas, scale = LINKAGES[linkage], working_scale(weights)
    slots = new_slots(weights / scale, np.arange(space.rows))
    if formulas.is_squared and not space.has_chords and space.is_euclidean:
        space = _with_room_for_squares(space)
    links = _in_order(_merge(space, linkage, slots, plan, overwrite, work), formulas)
    heights = heights_of(links.height, formulas, space, scale)
    return from_distinct_links(rows, links._replace(height=heights))


def heights_of(distances: np.ndarray, linkage: Linkage, space: Space, scale: float) -> np.ndarray:
    """Turn linkage distances, under weights that were divided by `scale`, into heights."""
    if not linkage.is_squared:
        return space.in_units(distances)
    # Only Ward's distance grows with the weights. A square may have no room for the factor.
    factor = linkage.from_moments(1.0, scale, scale, 0.0)
    return space.from_squares(distances) * (factor if space.is_half_square else factor**0.5)


def _with_room_for_squares(space: Space) -> Space:
    """Scale the points of a space of squared distances, so that those can be squared again."""
    exponent = exponent_for_differences(space.points, 4)
    points = np.ldexp(space.points, -exponent)
    return replace(space, source=points, exponent=space.exponent + 2 * exponent)


def _distinct_rows(space: Space, linkage: str, work: Work) -> tuple[SortedRows, Space]:
    """Sort the rows and keep one of each, while a large job that is sure to run imports Numba."""

    def sort() -> tuple[SortedRows, Space]:
        made = space.made()
        rows = sort_rows(made.points)
        return rows, made.take(rows.distinct)

    # A job with a matrix may yet be refused, for want of the memory that Numba would take.
    needs_no_matrix = linkage == "single" or planner.has_moments(space, linkage)
    if work.compiles_eagerly or not (needs_no_matrix and worth_compiling(space.rows)):
        return sort()
    sorting = work.start(sort)
    import_compiler()
    return sorting.result()


def _merge(
    space: Space, name: str, slots: Slots, plan: Plan, overwrite: bool, work: Work
) -> MergeLog:
    linkage = LINKAGES[name]
    clusters: Clusters
    if plan.algorithm is Algorithm.PRODUCTS:
        from .products import ProductClusters

        clusters = ProductClusters(space.points, linkage, slots, work)
    elif plan.algorithm is not Algorithm.KD_TREE:
        clusters = _on_matrix(space, linkage, slots, plan.algorithm, overwrite, work)
    else:
        from .spatial import average_in_two_stages, on_kd_tree

        clusters = on_kd_tree(space, name, slots, work)
        if name == "average" and not planner.has_moments(space, name):
            return average_in_two_stages(clusters, work)
    merger = Merger(clusters, work)
    if linkage.is_reducible and not plan.is_small:
        merger.reciprocal_neighbours()
    else:
        merger.closest_first()
    return merger.log


def _on_matrix(
    space: Space, linkage: Linkage, slots: Slots, algorithm: Algorithm, overwrite: bool, work: Work
) -> Clusters:
    """Return the points as clusters with a square or a condensed matrix of linkage distances."""
    formula = space.ordering if linkage.is_squared and space.has_chords else space.formula
    is_square, count = algorithm is Algorithm.SQUARE, space.rows
    if work.has_compiled and formula.rounds_alike() and space.width <= _COLUMNS_UNFUSED:
        is_square = False  # Numba is paid for, and the same heap then gives the same bits sooner.
    needs_squaring = linkage.is_squared and not space.has_chords
    if isinstance(formula, Precomputed):
        matrix = _scaled_distances(space, needs_squaring, overwrite, work)
        formula, needs_squaring = Precomputed((matrix, count, 1.0)), False
    if is_square:
        matrix = square_matrix(formula, space.points, work)
    elif not isinstance(formula, Precomputed):
        if type(formula) in (Euclidean, SquaredEuclidean) and space.width > _COLUMNS_UNFUSED:
            formula = FusedSquares(type(formula) is Euclidean)
        matrix = condensed_matrix(formula, space.points, work)
    if needs_squaring:
        cells = matrix.reshape(-1)
        work.spans(
            lambda start, stop: np.square(cells[start:stop], out=cells[start:stop]),
            len(cells),
            DISTANCES_PER_TASK,
        )
    if linkage.is_squared and (slots.weight != 1).any():  # Ward's distance grows with the weights.
        for row, weight in enumerate(slots.weight):
            first = 0 if is_square else row + 1
            own = matrix[row] if is_square else matrix[row_slice(row, first, count)]
            own[:] = linkage.from_moments(own, weight, slots.weight[first:], 0.0)
    if is_square:
        return SquareClusters(matrix, linkage, slots)
    from .condensed import CondensedClusters

    return CondensedClusters(matrix, linkage, slots, work)


def _scaled_distances(space: Space, squared: bool, overwrite: bool, work: Work) -> np.ndarray:
    """Return a precomputed matrix in the unit of its space, and `squared` if that is asked."""
    given, _, factor = space.formula.parameter
    matrix = given if overwrite else np.empty_like(given)
    has_far_value = space.exponent + TOP_EXPONENT // 2 > FAR_EXPONENT

    def scale(start: int, stop: int) -> None:
        part = np.multiply(given[start:stop], factor, out=matrix[start:stop])
        if squared:
            with np.errstate(under="raise" if has_far_value else "ignore"):
                part *= part

    try:
        work.spans(scale, len(given), DISTANCES_PER_TASK)
    except FloatingPointError:
        raise DataError(
            "this linkage squares the distances, and the greatest is too many times the least for "
            "a float to hold both. If it stands for an absent pair, give a smaller number."
        ) from None
    return matrix


def _in_order(log: MergeLog, linkage: Linkage) -> Links:
    """Return the merges with their distances, in the order in which the heap would make them."""
    links = Links(log.first, log.second, log.distance)
    if not linkage.is_reducible:
        return links
    links = links.take(sort_by([rank(log.distance), log.tie])[0])
    # Within a tie, heights can still differ by rounding.
    return links._replace(height=np.maximum.accumulate(links.height))
