"""From a request's files to a clustering: a table, a file of distances, or a stored tree.

Readers are imported as they are needed, since start-up is most of a small job's time.
"""

from contextlib import ExitStack
from dataclasses import replace

from hcluster_cli.clustering.cluster import cluster, cut_tree, fit_model
from hcluster_cli.clustering.labelling import label_stream
from hcluster_cli.clustering.results import Clustering
from hcluster_cli.clustering.settings import MOST_ROWS_UNSAMPLED, Agnes, Birch, Cure
from hcluster_cli.errors import UsageError
from hcluster_cli.io.source import Source
from hcluster_cli.io.table import TableOptions
from hcluster_cli.metrics.measure import given_distances
from hcluster_cli.prepare.dataset import Dataset, HeldBatches
from hcluster_cli.prepare.loading import load_table
from hcluster_cli.prepare.reader import Reader, open_reader
from hcluster_cli.prepare.rows import TableInfo, featureless
from hcluster_cli.runtime.work import Work

from .request import Request, TreeFile

# Up to this many rows, the divisive coefficient in the summary is worth DIANA's whole tree.
_MOST_ROWS_FOR_COEFFICIENT = 3_000


def cluster_sources(
    request: Request, sources: list[Source], stack: ExitStack, summarises: bool, work: Work
) -> Clustering:
    """Read the sources and cluster them. What must stay open for labelling goes on the `stack`."""
    method, output, cutting = request.method, request.output, request.cutting
    if isinstance(method, TreeFile):
        return _cut_stored(request, sources[-1], sources[:-1], method.force, work)
    is_spare = not (request.measures_clusters or output.has_picture)
    if request.distances:
        from hcluster_cli.io.distances.reading import read_distances
        from hcluster_cli.io.distances.values import Pairs

        given = read_distances(sources[0], request.preparation.table, request.distances, work)
        rows = featureless(given.ids)
        info = TableInfo(request.preparation, given.tab_separated, rows=len(given.ids))
        if isinstance(given, Pairs) and _needs_only_listed_pairs(request, given.absent):
            from hcluster_cli.algorithms.spanning import tree_of_pairs

            tree = tree_of_pairs(info.rows, given.first, given.second, given.distance)
            return cut_tree(tree, rows, None, info, cutting, work)
        given = given.completed() if isinstance(given, Pairs) else given
        space = given_distances(given.condensed, given.position, work)
        dataset = Dataset(HeldBatches(rows, info), work, precomputed=space, may_overwrite=is_spare)
    else:
        reader = open_reader(sources, request.preparation, work)
        if isinstance(method, Birch) or (isinstance(method, Cure) and _needs_model(method, reader)):
            return _cluster_by_model(request, method, reader, stack, work)
        is_spare &= not output.append  # A transposed table's cells are written from its values.
        batches = load_table(reader, work)[0]
        dataset = Dataset(batches, work, request.leaves_units_open, may_overwrite=is_spare)
    # A refined cluster's height is that of whichever subtree it equals, however deep that lies.
    needs_heights = cutting.refine and output.format == "clusters"
    needs_score = summarises and dataset.count_rows() <= _MOST_ROWS_FOR_COEFFICIENT
    return cluster(dataset, method, cutting, output.shows_tree or needs_heights or needs_score)


def _needs_only_listed_pairs(request: Request, absent: float | None) -> bool:
    """Say if the job is single linkage's assignments at heights that join no absent pair."""
    heights, output = request.cutting.heights, request.output
    if request.method != Agnes("single") or output.format != "assignments" or output.shows_tree:
        return False
    return bool(heights) and (absent is None or float(max(heights)) < absent)


def _needs_model(method: Cure, reader: Reader) -> bool:
    """Ask the method, but never sample a transposed table unless that was asked for."""
    return method.needs_model((lambda _: 0) if reader.options.transpose else reader.count_rows)


def _cluster_by_model(
    request: Request, method: Cure | Birch, reader: Reader, stack: ExitStack, work: Work
) -> Clustering:
    """Fit a model to the table in batches. Hold its rows only if an output needs them all."""
    from hcluster_cli.prepare.files import open_batches

    output, cutting = request.output, request.cutting
    if isinstance(method, Cure) and method.sample and output.leaf_order:
        raise UsageError("--leaf-order needs every row in the tree: give --sample all.")
    if isinstance(method, Cure) and not method.sample and output.lists_leaves:
        raise UsageError(
            f"above {MOST_ROWS_UNSAMPLED:,} rows cure takes a sample, whose tree lacks the other "
            "rows. Give --sample N for that tree, or --sample all for a tree of every row."
        )
    batches = open_batches(reader, work)
    if request.scheduler:
        from .workers import dask_workers

        sources = [table.source for table in reader.tables]
        workers, shared = stack.enter_context(dask_workers(request.scheduler, sources, work))
        batches = batches.on_workers(workers, shared)
    dataset = Dataset(batches, work, request.leaves_units_open)
    needs_rows = output.format in ("clusters", "scores") or (output.plot and cutting.total)
    if needs_rows or cutting.refine or (isinstance(method, Cure) and method.sampling == "farthest"):
        return cluster(dataset, method, cutting)
    return label_stream(fit_model(dataset, method, cutting), dataset, cutting)


def _cut_stored(
    request: Request, tree_source: Source, data: list[Source], force: bool, work: Work
) -> Clustering:
    from hcluster_cli.clustering.joining import join_by_id, warn_of_contradiction
    from hcluster_cli.io.stored import read_tree

    preparation, space = request.preparation, None
    stored = read_tree(tree_source, TableOptions() if data else preparation.table, work)
    if not data:
        info = TableInfo(preparation, stored.tab_separated, rows=stored.tree.leaves)
        return cut_tree(stored.tree, featureless(stored.ids), None, info, request.cutting, work)
    needs_points = request.measures_clusters or request.output.has_picture
    if not needs_points:  # Then text and empty cells are no fault.
        lenient = replace(preparation, missing="pairwise", scale="none", points=True)
        preparation = replace(lenient, ids_only=not preparation.transpose)
    batches, reader = load_table(open_reader(data, preparation, work), work)
    dataset = Dataset(batches, work)
    tree, rows = join_by_id(stored, dataset.rows, reader, force, work)
    info = dataset.info
    if needs_points:
        space = dataset.space(rows)
        if request.measures_clusters:
            warn_of_contradiction(tree, space, work)
    else:
        info = replace(info, feature_names=(), left_out={})
    return cut_tree(tree, rows, space, info, request.cutting, work)
