"""The order of an `assign` job: read the model, check every cell, and then label the rows."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from hcluster_cli.clustering.assigning import Assigner
from hcluster_cli.clustering.saved import SavedModel, load_saved
from hcluster_cli.display.summary import Summary
from hcluster_cli.display.terminal import Terminal
from hcluster_cli.errors import DataError
from hcluster_cli.io.extras import require_extra
from hcluster_cli.io.source import Source, open_source
from hcluster_cli.io.target import Targets
from hcluster_cli.io.temporary import TemporaryFiles
from hcluster_cli.prepare.dataset import Batches, Dataset
from hcluster_cli.prepare.files import FileBatches, open_batches
from hcluster_cli.prepare.loading import load_table
from hcluster_cli.prepare.matching import Expected
from hcluster_cli.prepare.options import Preparation
from hcluster_cli.prepare.reader import open_reader
from hcluster_cli.prepare.rows import Rows
from hcluster_cli.runtime.work import Work

from .assignments import Extract, Leading, table_form
from .inputs import on_scheduler
from .riders import open_riders

if TYPE_CHECKING:
    from .assign import Assignment

# Messages suggest options that choose the preparation, which here the model has settled.
_SETTLED_MENDS = (
    r",? or leave the column out with --exclude|,? or use another (--metric|transform)"
    r"|(?<=--missing drop)(, mean, median)? or pairwise"
)


def run_assignment(
    request: "Assignment", work: Work, terminal: Terminal, temporary: TemporaryFiles
) -> None:
    """Label the rows of a request that has passed its checks."""
    with Targets(request.all_inputs, temporary) as targets, ExitStack() as stack, _as_settled():

        def opened(path: str) -> Source:
            return stack.enter_context(open_source(path, temporary))

        target = targets.open(request.output)
        target.before_sharing_terminal = terminal.pause
        if target.suffix == ".xlsx":
            require_extra("xlsxwriter", "Writing a workbook")
        work.progress("Reading", 0, None)
        model = load_saved(opened(request.model))
        batches = _open_table(list(map(opened, request.files)), model, request, work)
        reach = model.max_distance if request.max_distance is None else request.max_distance
        assigner = Assigner(model, reach, batches.count_rows(np.inf), work)
        if isinstance(batches, FileBatches):
            batches = replace(batches, most_rows=assigner.most_rows_per_batch)
            batches = on_scheduler(batches, request.scheduler, stack, work)
        dataset = Dataset(batches, work, is_fitted=True)
        metadata = opened(request.metadata) if request.metadata else None
        held_ids = None if isinstance(batches, FileBatches) else batches.joined().ids
        riders = open_riders(dataset.info, held_ids, metadata, work)
        form = table_form(dataset.info, target)
        leading = Leading(riders, request.append, request.keep, form, work)
        sizes = np.zeros(max(model.prototypes.clusters.max(), 0) + 1, np.int64)

        def labelled() -> Iterator[tuple[Extract, list[np.ndarray]]]:
            for extract, columns in dataset.map(
                partial(_label, assigner, leading.extract), "Labelling"
            ):
                sizes[:] += np.bincount(columns[0], minlength=len(sizes))
                yield extract, columns

        target.write_whole(leading.streamed(["cluster", "distance"], labelled()))
    if terminal.shows_summary and not target.reader_left:
        terminal.summary(_summary(dataset, model, reach, sizes))


def _open_table(
    sources: list[Source], model: SavedModel, request: "Assignment", work: Work
) -> Batches:
    """Find the model's columns and check every cell. Only a transposed table is held."""
    options = _options(model, request)
    reader = open_reader(sources, options, work, Expected(model.layout, model.fitted))
    return load_table(reader, work)[0] if options.transpose else open_batches(reader, work)


def _options(model: SavedModel, request: "Assignment") -> Preparation:
    """Return the model's preparation, with what the request says about this table."""
    options, table = model.fitted.options, request.table
    header = model.layout.has_header if table.header is None else table.header
    table = replace(table, header=header, na=(*options.table.na, *table.na))
    missing, points = request.missing or options.missing, request.points or options.points
    return replace(options, table=table, id=request.id, missing=missing, points=points)


def _label(
    assigner: Assigner, extract: Callable[[Rows], Extract], batch: Rows
) -> tuple[Extract, list[np.ndarray]]:
    return extract(batch), list(assigner.label(batch))


@contextmanager
def _as_settled() -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise DataError(re.sub(_SETTLED_MENDS, "", str(error))) from None


def _summary(dataset: Dataset, model: SavedModel, reach: float, sizes: np.ndarray) -> Summary:
    info = dataset.info
    method = (
        f"the nearest of {len(model.prototypes.clusters):,} {model.kind}, {info.preparation.metric}"
    )
    method += f", up to a distance of {reach:g}" if reach < np.inf else ""
    return Summary(
        info.rows, info.dropped, info.feature_names, info.left_out, method, [("cluster", sizes)]
    )
