"""Agglomerative nesting: start with every point alone, and keep merging the two closest."""

from __future__ import annotations

import numpy as np

from hcluster_cli.algorithms.agnes import plan
from hcluster_cli.algorithms.agnes.linkages import LINKAGES, Linkage
from hcluster_cli.algorithms.agnes.moments import Moments, centres_at
from hcluster_cli.algorithms.agnes.plan import Algorithm, Job
from hcluster_cli.algorithms.agnes.pointwise import FarthestOfPairs, MeanOfPairs, pointwise_model
from hcluster_cli.algorithms.agnes.sieve import sieve
from hcluster_cli.algorithms.agnes.spanning import spanning_forest
from hcluster_cli.algorithms.agnes.square import SquareClusters
from hcluster_cli.algorithms.agnes.triangle import TriangleClusters, filled_triangle
from hcluster_cli.algorithms.agnes.wide import WideClusters
from hcluster_cli.algorithms.merging.clusters import Clusters
from hcluster_cli.algorithms.merging.drivers import Merger
from hcluster_cli.algorithms.merging.slots import Log, new_slots, rank
from hcluster_cli.algorithms.merging.spatial import SpatialClusters
from hcluster_cli.dendrogram.build import NO_LINKS, Links, from_distinct_links, from_links
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.errors import DataError
from hcluster_cli.geometry.compiled import import_compiler, worth_compiling
from hcluster_cli.geometry.crowding import crowding
from hcluster_cli.geometry.formulas import Lookup, Squares
from hcluster_cli.geometry.memory import memory_for
from hcluster_cli.geometry.precision import FAR_EXPONENT, TOP_EXPONENT
from hcluster_cli.geometry.sorting import SortedRows, sort_by, sort_rows
from hcluster_cli.geometry.space import Space, square_matrix
from hcluster_cli.geometry.work import Work

# Average linkage meets every pair of points in the end. From here on, one pass does it best.
CLUSTERS_FOR_ONE_PASS = 3_000


def agnes(
    space: Space,
    linkage: str,
    work: Work,
    *,
    weights: np.ndarray | None = None,
    overwrite: bool = False,
    algorithm: Algorithm | None = None,
) -> Dendrogram:
    """`weights` count each point as so many rows; `overwrite` allows reusing given distances."""
    sorting = work.start(_distinct_rows, space)
    # The other jobs may yet be refused, for want of the memory that Numba would take.
    if worth_compiling(space.rows) and (linkage == "single" or _has_moments(space, linkage)):
        import_compiler()
    rows, space = sorting.result()
    if space.rows == 1:
        return from_distinct_links(rows, NO_LINKS)
    algorithm = algorithm or _choose(space, linkage, overwrite, work)
    if linkage == "single":
        links = _single(space, algorithm, work)
    else:
        size = rows.counts if weights is None else np.bincount(rows.inverse, weights)
        links = _merged(space, linkage, size, algorithm, overwrite, work)
    return from_distinct_links(rows, links._replace(height=space.in_units(links.height)))


def single_of_pairs(rows: int, pairs: Links) -> Dendrogram:
    """Single linkage from some of the pairs. What they leave unlinked joins at infinity."""
    return from_links(rows, spanning_forest(rows, pairs))


def _distinct_rows(space: Space) -> tuple[SortedRows, Space]:
    rows = sort_rows(space.points)
    return rows, space.take(rows.distinct)


def _choose(space: Space, linkage: str, overwrite: bool, work: Work) -> Algorithm:
    is_given = isinstance(space.formula, Lookup)
    job = Job(
        linkage,
        space.rows,
        space.width,
        is_euclidean=space.is_euclidean,
        is_norm=space.formula.is_norm(),
        has_moments=_has_moments(space, linkage),
        term_cost=space.formula.cost(),
        crowding=1.0,
        held=space.formula.parameter[0].nbytes if is_given and overwrite else 0,
    )
    if plan.may_use_tree(job):
        job = job._replace(crowding=crowding(space.points))
    algorithm, reason = plan.choose(job)
    needed = plan.matrix_bytes(job, algorithm)
    if algorithm is Algorithm.TRIANGLE and needed <= memory_for(needed):
        import_compiler()  # It takes memory too, which the matrix cannot count on.
    if needed > (available := memory_for(needed)):
        raise plan.refusal(job, needed, available)
    work.explain(f"{linkage} linkage by {algorithm.value}: {reason}")
    return algorithm


def _has_moments(space: Space, linkage: str) -> bool:
    if linkage == "average":
        return type(space.formula) is Squares
    return linkage != "single" and LINKAGES[linkage].squared and space.is_euclidean


def _single(space: Space, algorithm: Algorithm, work: Work) -> Links:
    if algorithm is Algorithm.TREE:
        import_compiler()
        from hcluster_cli.algorithms.agnes.boruvka import boruvka  # This imports Numba.

        links = boruvka(space.ordering, space.points, work)
    else:
        links = sieve(space, algorithm is Algorithm.COMPILED_SIEVE, work)
    return links._replace(height=space.from_ordering(links.height))


def _merged(
    space: Space, name: str, size: np.ndarray, algorithm: Algorithm, overwrite: bool, work: Work
) -> Links:
    linkage = LINKAGES[name]
    merger = Merger(_clusters(space, name, size, algorithm, overwrite, work), work)
    if not linkage.reducible or algorithm is Algorithm.SQUARE:
        merger.closest_first()
    elif algorithm is Algorithm.TREE and name == "average" and not _has_moments(space, name):
        _finish_by_one_pass(merger, linkage, work)
    else:
        merger.in_rounds()
    return _as_links(merger.log, linkage)


def _clusters(
    space: Space, name: str, size: np.ndarray, algorithm: Algorithm, overwrite: bool, work: Work
) -> Clusters:
    linkage, slots = LINKAGES[name], new_slots(size)
    if algorithm in (Algorithm.TREE, Algorithm.PRODUCTS):
        if not _has_moments(space, name):
            kind = FarthestOfPairs if name == "complete" else MeanOfPairs
            return SpatialClusters(pointwise_model(kind, space, size), slots, work)
        model = Moments(Squares(), linkage, centres_at(space.points))
        if algorithm is Algorithm.TREE:
            return SpatialClusters(model, slots, work)
        return WideClusters(model, slots, work)
    gaps = _all_distances(space, linkage, algorithm, overwrite, work)
    if linkage.squared and not space.is_euclidean:
        _square(gaps, space.exponent)
    if algorithm is Algorithm.TRIANGLE:  # Only given distances bring Ward here, so sizes are 1.
        return TriangleClusters(gaps, linkage, slots, work)
    if linkage.squared and size.max() > 1:
        gaps = linkage.from_moments(gaps, slots.size[:, None], slots.size, 0.0)
    return SquareClusters(gaps, linkage, slots)


def _square(distances: np.ndarray, exponent: int) -> None:
    """Square given distances in place. They have been divided by 2**`exponent`."""
    has_far_value = exponent + TOP_EXPONENT // 2 > FAR_EXPONENT
    try:
        with np.errstate(under="raise" if has_far_value else "ignore"):
            np.square(distances, out=distances)
    except FloatingPointError:
        raise DataError(
            "this linkage squares the distances, and the greatest is too many times the least for "
            "a float to hold both. If it stands for an absent pair, give a smaller number."
        ) from None


def _all_distances(
    space: Space, linkage: Linkage, algorithm: Algorithm, overwrite: bool, work: Work
) -> np.ndarray:
    formula = space.ordering if linkage.squared else space.formula
    if algorithm is Algorithm.SQUARE:
        return square_matrix(formula, space.points, work)
    if not isinstance(formula, Lookup):
        return filled_triangle(formula, space.points, work)
    condensed, _, factor = formula.parameter
    return np.multiply(condensed, factor, out=condensed if overwrite else None)


def _finish_by_one_pass(merger: Merger, linkage: Linkage, work: Work) -> None:
    from hcluster_cli.algorithms.agnes.mean_gaps import mean_gaps  # This imports Numba.

    merger.in_rounds(CLUSTERS_FOR_ONE_PASS)
    if merger.live > 1:
        clusters = merger.clusters
        clusters.compact(np.flatnonzero(clusters.slots.size))
        gaps = mean_gaps(clusters.steps.model, clusters.slots.size, work)  # type: ignore[attr-defined]
        slots = new_slots(clusters.slots.size, clusters.slots.leaf)
        merger.clusters = TriangleClusters(gaps, linkage, slots, work)
        merger.in_rounds()


def _as_links(log: Log, linkage: Linkage) -> Links:
    links = Links(log.first, log.second, np.sqrt(log.gap) if linkage.squared else log.gap)
    if not linkage.reducible:
        return links
    links = links.take(sort_by([rank(log.gap), log.tie])[0])
    # Within a tie, heights can still differ by rounding.
    return links._replace(height=np.maximum.accumulate(links.height))
