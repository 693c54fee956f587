"""From a request's files to a clustering: a table, a file of distances, or a stored tree.

Readers are imported as they are needed, since start-up is most of a small job's time.
"""

from contextlib import ExitStack
from dataclasses import dataclass, replace

from hcluster_cli.choices import REPORT_FORMATS
from hcluster_cli.clustering.cluster import cluster, cut_tree, fit_model, unclustered
from hcluster_cli.clustering.extras import add_extras, add_to_tree, check_size, expect_extras
from hcluster_cli.clustering.labelling import label_stream
from hcluster_cli.clustering.results import Clustering
from hcluster_cli.clustering.settings import MOST_ROWS_UNSAMPLED, Agnes, Birch, Cure, Method
from hcluster_cli.errors import DataError, UsageError
from hcluster_cli.io.distances.options import DistanceOptions
from hcluster_cli.io.source import Source
from hcluster_cli.io.table import TableOptions
from hcluster_cli.io.table.files import open_tables
from hcluster_cli.metrics.measure import given_distances
from hcluster_cli.prepare.dataset import Dataset, HeldBatches
from hcluster_cli.prepare.info import featureless_info
from hcluster_cli.prepare.loading import load_table
from hcluster_cli.prepare.options import Preparation
from hcluster_cli.prepare.reader import Reader, reader_of
from hcluster_cli.prepare.riding import Riders
from hcluster_cli.prepare.rows import featureless
from hcluster_cli.runtime.work import Work

from .request import Request, TreeFile
from .riders import check_named, for_reading, held_riders, open_riders

# Up to this many rows, the divisive coefficient in the summary is worth DIANA's whole tree.
_MOST_ROWS_FOR_COEFFICIENT = 3_000
# As text, the matrix of so many rows takes about 200 GB.
MOST_ROWS_IN_A_MATRIX = 100_000


@dataclass
class Inputs:
    """Reads a request's files and clusters them. What must stay open goes on the `stack`."""

    request: Request
    metadata: Source | None
    stack: ExitStack
    summarises: bool
    work: Work

    def cluster(self, sources: list[Source]) -> tuple[Clustering, Riders]:
        """Return the clustering, and the columns that ride along with its rows."""
        request, method, work = self.request, self.request.method, self.work
        if isinstance(method, TreeFile):
            return self._cut_stored(sources[-1], sources[:-1], method.force)
        if request.distances:
            return self._cluster_distances(sources[0], method, request.distances)
        reader = self._reader(sources, request.preparation)
        if isinstance(method, Birch) or (isinstance(method, Cure) and _needs_model(method, reader)):
            return self._cluster_by_model(reader, method)
        batches = load_table(reader, work)[0]
        riders = held_riders(batches, request, self.metadata, work)
        # A transposed table's cells are written from its values.
        needs_values = request.output.append or bool(request.output.keep)
        needs_values |= request.is_profiled(batches.info, len(batches.rows.ids), self.summarises)
        is_spare = self._is_space_spare and not needs_values
        dataset = Dataset(batches, work, request.leaves_units_open, may_overwrite=is_spare)
        return self._cluster_held(dataset, method), riders

    @property
    def _is_space_spare(self) -> bool:
        request = self.request
        is_drawn = request.output.has_picture
        return not (request.measures_clusters or request.extras.need_space or is_drawn)

    def _reader(self, sources: list[Source], preparation: Preparation) -> Reader:
        tables = open_tables(sources, preparation.table)
        return reader_of(tables, for_reading(self.request, preparation, tables[0]), self.work)

    def _cluster_held(self, dataset: Dataset, method: Method) -> Clustering:
        output, cutting, extras = self.request.output, self.request.cutting, self.request.extras
        if output.format == "distances":
            _check_matrix_size(len(dataset.rows.points))
            if not cutting.total and not output.shows_tree:
                return unclustered(dataset)
        # A refined cluster's height is that of whichever subtree it equals, however deep that lies.
        needs_heights = cutting.refine and output.format == "clusters"
        needs_score = self.summarises and dataset.count_rows() <= _MOST_ROWS_FOR_COEFFICIENT
        needs_tree = output.shows_tree or extras.need_tree or needs_heights or needs_score
        check_size(extras, len(dataset.rows.points), len(dataset.info.feature_names))
        expect_extras(extras, len(dataset.rows.points), self.work)
        clustering = cluster(dataset, method, cutting, needs_tree)
        add_extras(clustering, dataset, method, cutting, extras)
        return clustering

    def _cluster_distances(
        self, source: Source, method: Method, options: DistanceOptions
    ) -> tuple[Clustering, Riders]:
        from hcluster_cli.io.distances.reading import read_distances
        from hcluster_cli.io.distances.values import Pairs

        request, work = self.request, self.work
        given = read_distances(source, request.preparation.table, options, work)
        info = featureless_info(request.preparation, len(given.ids), given.tab_separated)
        batches = HeldBatches(featureless(given.ids), info)
        riders = held_riders(batches, request, self.metadata, work)
        if isinstance(given, Pairs) and _needs_only_listed_pairs(request, given.absent):
            from hcluster_cli.algorithms.spanning import tree_of_pairs

            tree = tree_of_pairs(info.rows, given.first, given.second, given.distance)
            return cut_tree(tree, batches.rows, None, info, request.cutting, work), riders
        given = given.completed() if isinstance(given, Pairs) else given
        space = given_distances(given.condensed, given.position, work)
        dataset = Dataset(batches, work, precomputed=space, may_overwrite=self._is_space_spare)
        return self._cluster_held(dataset, method), riders

    def _cluster_by_model(self, reader: Reader, method: Cure | Birch) -> tuple[Clustering, Riders]:
        """Fit a model to the table in batches. Hold its rows only if an output needs them all."""
        from hcluster_cli.prepare.files import open_batches

        request, work = self.request, self.work
        output, cutting = request.output, request.cutting
        if isinstance(method, Cure) and method.sample and output.leaf_order:
            raise UsageError("--leaf-order needs every row in the tree: give --sample all.")
        if isinstance(method, Cure) and not method.sample and output.lists_leaves:
            raise UsageError(
                f"above {MOST_ROWS_UNSAMPLED:,} rows cure takes a sample, whose tree lacks the "
                "other rows. Give --sample N for that tree, or --sample all for a tree of every "
                "row."
            )
        if reader.options.weights != request.preparation.weights:
            raise UsageError(
                "this method reads in blocks, so --weights must be in the table itself."
            )
        batches = open_batches(reader, work)
        if request.scheduler:
            from .workers import on_scheduler

            batches = self.stack.enter_context(on_scheduler(batches, request.scheduler, work))
        if output.format == "distances":
            _check_matrix_size(batches.count_rows(0))
        needs_rows = output.format in (*REPORT_FORMATS, "distances") or output.compare is not None
        needs_rows = needs_rows or bool(output.plot and cutting.total) or cutting.refine
        needs_rows = needs_rows or output.numbers_from is not None
        needs_rows = needs_rows or (isinstance(method, Cure) and method.sampling == "farthest")
        annotates = bool(request.figure.annotate)
        riders = open_riders(batches.info, None, self.metadata, work, annotates)
        check_named(riders, request)
        if annotates:
            from .annotations import find_annotated

            needs_rows = needs_rows or bool(find_annotated(riders, request).of_rows)
        dataset = Dataset(batches, work, request.leaves_units_open)
        if not needs_rows:
            model = fit_model(dataset, method, cutting)
            add_to_tree(model, dataset, method, request.extras, cutting.seed)
            return label_stream(model, dataset, cutting), riders
        clustering = cluster(dataset, method, cutting)
        add_extras(clustering, dataset, method, cutting, request.extras)
        if riders.metadata:
            riders.metadata.rows_of(clustering.rows.ids)
            riders.metadata.report(work)
        return clustering, riders

    def _cut_stored(
        self, source: Source, data: list[Source], force: bool
    ) -> tuple[Clustering, Riders]:
        from hcluster_cli.clustering.joining import join_by_id, warn_of_contradiction
        from hcluster_cli.io.stored import read_tree

        request, preparation, work, space = self.request, self.request.preparation, self.work, None
        stored = read_tree(source, TableOptions() if data else preparation.table, work)
        if not data:
            info = featureless_info(preparation, stored.tree.leaves, stored.tab_separated)
            batches = HeldBatches(featureless(stored.ids), info)
            riders = held_riders(batches, request, self.metadata, work)
            return cut_tree(stored.tree, batches.rows, None, info, request.cutting, work), riders
        if request.output.format == "distances":
            _check_matrix_size(stored.tree.leaves)
        check_size(request.extras, stored.tree.leaves, 0)
        needs_points = not self._is_space_spare
        names_features = bool(preparation.columns or preparation.categories)
        if not needs_points and not (names_features and request.output.format == "profile"):
            preparation = _lenient(preparation)
        batches, reader = load_table(self._reader(data, preparation), work)
        riders = held_riders(batches, request, self.metadata, work)
        dataset = Dataset(batches, work)
        tree, rows = join_by_id(stored, dataset.rows, reader, force, work)
        if needs_points:
            space = dataset.space(rows)
            if request.measures_clusters:
                warn_of_contradiction(tree, space, work)
        clustering = cut_tree(tree, rows, space, dataset.info, request.cutting, work)
        add_to_tree(clustering.fit, dataset, None, request.extras, request.cutting.seed)
        return clustering, riders


def _lenient(preparation: Preparation) -> Preparation:
    """Return a preparation that reads features only if they decide which the rows are.

    Then text and empty cells are no fault.
    """
    if preparation.top_rows or (preparation.weights is not None and preparation.missing == "drop"):
        return preparation
    lenient = replace(preparation, missing="pairwise", scale="none", transform=(), points=True)
    return replace(lenient, min_called=0, ids_only=not preparation.transpose)


def _check_matrix_size(rows: int) -> None:
    if rows > MOST_ROWS_IN_A_MATRIX:
        raise DataError(
            f"--format distances writes at most {MOST_ROWS_IN_A_MATRIX:,} rows, and there are "
            f"{rows:,}. Choose fewer, as with --top-rows."
        )


def _needs_only_listed_pairs(request: Request, absent: float | None) -> bool:
    """Say if the job is single linkage's assignments at heights that join no absent pair."""
    heights, output = request.cutting.heights, request.output
    if request.method != Agnes("single") or output.format != "assignments" or output.shows_tree:
        return False
    return bool(heights) and (absent is None or float(max(heights)) < absent)


def _needs_model(method: Cure, reader: Reader) -> bool:
    """Ask the method, but never sample a transposed table unless that was asked for."""
    return method.needs_model((lambda _: 0) if reader.options.transpose else reader.count_rows)
