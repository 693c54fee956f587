"""The methods whose tree has every row for a leaf."""

from __future__ import annotations

from hcluster_cli.dendrogram.build import Links
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.formats.repeats import RepeatedIds
from hcluster_cli.formats.source import Source
from hcluster_cli.geometry.metrics import given_distances
from hcluster_cli.geometry.space import Space
from hcluster_cli.geometry.work import Work
from hcluster_cli.pipeline import cuts
from hcluster_cli.pipeline.checks import check_heights
from hcluster_cli.pipeline.request import Agnes, Cure, Diana, Request
from hcluster_cli.pipeline.result import Origin, Result, Rows

# Up to this many rows, the divisive coefficient in the summary is worth DIANA's whole tree.
_MOST_ROWS_FOR_COEFFICIENT = 3_000


def cluster_whole(request: Request, sources: list[Source], summarised: bool, work: Work) -> Result:
    if request.distances:
        return _of_distances(request, sources[0], summarised, work)
    from hcluster_cli.pipeline.reading import table_rows
    from hcluster_cli.prepare.dataset import load

    dataset = load(sources, request.input, work)
    rows, origin = table_rows(dataset, request)
    check_heights(request, dataset.points)
    result = _clustered(request, rows, origin, summarised, work)
    RepeatedIds(work).add(rows.ids)
    if isinstance(request.method, Cure):
        from hcluster_cli.pipeline.scattering import shown_representatives

        result.representatives = shown_representatives(result, request, dataset.unscale)
    return result


def cut_stored(
    request: Request, tree_source: Source, data: list[Source], force: bool, work: Work
) -> Result:
    from hcluster_cli.formats.stored import read_tree

    stored = read_tree(tree_source, "utf-8" if data else request.input.table.encoding, work)
    tree, rows = stored.tree, Rows(stored.ids)
    origin = Origin(tree.leaves, tab_separated=stored.tab_separated)
    if data:
        from hcluster_cli.pipeline.joining import joined_data

        tree, rows, origin = joined_data(stored, data, request, force, work)
    cuts.check_counts(request, tree.leaves)
    check_heights(
        request, rows.features.points if rows.features else None, tree.height.max(initial=0)
    )
    result = Result(f"cut of {tree_source.name}", origin, tree, rows, rows)
    result.coefficient_name = "coefficient"
    RepeatedIds(work).add(rows.ids)
    return _cut(result, tree, request, work)


def _of_distances(request: Request, source: Source, summarised: bool, work: Work) -> Result:
    from hcluster_cli.formats.distances import Pairs, read_distances

    given = read_distances(source, request.input.table, work)
    origin = Origin(len(given.ids), tab_separated=given.tab_separated)
    if not isinstance(given, Pairs):
        rows = Rows(given.ids, measure=lambda: given_distances(given.condensed, given.position))
        return _clustered(request, rows, origin, summarised, work)
    output = request.output
    is_threshold = request.cutting.heights and output.format == "assignments"
    if request.method != Agnes("single") or not is_threshold or output.shows_tree:
        raise given.absent_error()
    from hcluster_cli.algorithms.agnes import single_of_pairs

    tree = single_of_pairs(origin.rows, Links(given.first, given.second, given.distance))
    rows = Rows(given.ids)
    return _cut(Result(describe(request), origin, tree, rows, rows), tree, request, work)


def _clustered(
    request: Request, rows: Rows, origin: Origin, summarised: bool, work: Work
) -> Result:
    cuts.check_counts(request, origin.rows - origin.dropped)
    method, space = request.method, rows.space
    assert space
    work.progress("Clustering", 0, None)
    coefficient = "agglomerative coefficient"
    if isinstance(method, Agnes):
        from hcluster_cli.algorithms.agnes import agnes

        is_needed_later = request.measures_clusters or request.output.has_picture
        tree = agnes(space, method.linkage, work, overwrite=not is_needed_later)
    elif isinstance(method, Diana):
        from hcluster_cli.algorithms.diana import diana

        clusters = _clusters_needed(request, space, summarised)
        tree = diana(space, method.split, work, clusters)
        coefficient = "" if clusters else "divisive coefficient"
    else:
        from hcluster_cli.algorithms.cure import cure
        from hcluster_cli.pipeline.scattering import settings_of

        tree = cure(space, settings_of(request), work)
    result = Result(describe(request), origin, tree, rows, rows, coefficient_name=coefficient)
    return _cut(result, tree, request, work)


def _clusters_needed(request: Request, space: Space, summarised: bool) -> int | None:
    """Return how many clusters DIANA must make, or None for the whole tree.

    The top of the tree is the same either way, so this changes only the time.
    """
    asked = request.cutting
    if request.output.shows_tree or asked.heights or asked.min_size > 1:
        return None
    if asked.refine and request.output.format == "clusters":  # It may be any subtree, or none.
        return None
    if summarised and space.rows <= _MOST_ROWS_FOR_COEFFICIENT:
        return None
    return max(asked.counts, default=cuts.MOST_COMPARED)


def _cut(result: Result, tree: Dendrogram, request: Request, work: Work) -> Result:
    rows = result.leaves
    judge = (
        cuts.judge_by(rows.space, request, work) if request.cutting.auto and rows.space else None
    )
    for cut in cuts.make_cuts(tree, request, judge, work):
        groups = cuts.regrouped(cut.labels, rows, request, work)
        result.assignments.append(cuts.assignment_of(cut, groups, request.cutting.min_size))
    cuts.warn_of_fewer(result, request, lambda: tree.leaves, work)
    return result


def describe(request: Request, detail: str = "") -> str:
    method, options = request.method, request.input
    parts = [type(method).__name__.lower()]
    if isinstance(method, Agnes):
        parts.append(f"{method.linkage} linkage")
    elif isinstance(method, Diana):
        parts.append(f"{method.split} splits")
    parts += [detail, "given distances" if request.distances else options.metric]
    parts += [f"{options.scale} scaling"] * (options.scale != "none")
    return ", ".join(filter(None, [*parts, "refined" * request.cutting.refine]))
