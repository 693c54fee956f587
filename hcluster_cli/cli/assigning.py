"""The order of an `assign` job: read the model, find its columns, and label the rows."""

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
from hcluster_cli.io.target import Target, Targets
from hcluster_cli.io.temporary import TemporaryFiles
from hcluster_cli.prepare.categories import Kind
from hcluster_cli.prepare.dataset import Dataset, HeldBatches
from hcluster_cli.prepare.files import FileBatches, ScannedBatches, in_one_pass, open_batches
from hcluster_cli.prepare.loading import load_table
from hcluster_cli.prepare.matching import Expected
from hcluster_cli.prepare.options import Preparation
from hcluster_cli.prepare.reader import open_reader
from hcluster_cli.prepare.rows import Rows
from hcluster_cli.runtime.work import Work

from .assignments import Extract, Leading, table_form
from .riders import open_riders

if TYPE_CHECKING:
    from .assign import Assignment

# Messages suggest options that choose the preparation, which here the model has settled.
_SETTLED_MENDS = (
    r",? or leave the column out with --exclude|,? or use another (--metric|transform)"
    r"|,? with --columns| Take it out of --columns\."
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
        sources, options = list(map(opened, request.files)), _options(model, request)
        metadata = opened(request.metadata) if request.metadata else None
        reader = open_reader(sources, options, work, Expected(model.layout, model.fitted))
        write = partial(_write_labels, model, request, metadata, target, stack, work)
        has_dates = any(own.kind is Kind.DATE for own in model.fitted.codings.values())
        if options.transpose:
            summary = write(load_table(reader, work)[0])
        elif has_dates or request.scheduler:  # These need a first look at every row.
            summary = write(open_batches(reader, work))
        else:
            summary = in_one_pass(reader, write, work)
    if terminal.shows_summary and not target.reader_left:
        terminal.summary(summary)


def _write_labels(
    model: SavedModel,
    request: "Assignment",
    metadata: Source | None,
    target: Target,
    stack: ExitStack,
    work: Work,
    batches: HeldBatches | FileBatches | ScannedBatches,
) -> Summary:
    """Label every row, and only then write them."""
    reach = model.max_distance if request.max_distance is None else request.max_distance
    assigner = Assigner(model, reach, batches.count_rows(np.inf), work)
    held_ids = batches.rows.ids if isinstance(batches, HeldBatches) else None
    if not isinstance(batches, HeldBatches):
        batches = replace(batches, most_rows=assigner.most_rows_per_batch)
    if isinstance(batches, FileBatches) and request.scheduler:
        from .workers import on_scheduler

        batches = stack.enter_context(on_scheduler(batches, request.scheduler, work))
    dataset = Dataset(batches, work, is_fitted=True)
    riders = open_riders(dataset.info, held_ids, metadata, work)
    leading = Leading(riders, request.append, request.keep, table_form(dataset.info, target), work)
    numbers = np.unique(np.concatenate([[0], model.prototypes.clusters, model.exceptions.clusters]))
    sizes = np.zeros(len(numbers), np.int64)

    def labelled() -> Iterator[tuple[Extract, list[np.ndarray]]]:
        for extract, columns in dataset.map(
            partial(_label, assigner, leading.extract), "Labelling"
        ):
            sizes[:] += np.bincount(numbers.searchsorted(columns[0]), minlength=len(sizes))
            yield extract, columns

    target.write_whole(leading.streamed(["cluster", "distance"], labelled()))
    return replace(_summary(dataset, model, reach, sizes), numbers={"cluster": numbers})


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
