"""The columns that options name beside the features: found early, so that no job fails late."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from hcluster_cli.errors import UsageError
from hcluster_cli.io.source import Source
from hcluster_cli.io.table.grid import Table
from hcluster_cli.io.table.selection import column_names, find_column
from hcluster_cli.prepare.dataset import HeldBatches
from hcluster_cli.prepare.info import TableInfo
from hcluster_cli.prepare.options import Preparation
from hcluster_cli.prepare.riding import Riders
from hcluster_cli.prepare.rows import check_weights
from hcluster_cli.runtime.work import Work

from .request import Request

# So many ids tell which column of the metadata holds ids.
_IDS_SOUGHT = 10_000


def open_riders(
    info: TableInfo, ids: np.ndarray | None, source: Source | None, work: Work
) -> Riders:
    """Read any metadata. If the table's `ids` are held, check at once that it has them."""
    if source is None:
        return Riders(info, None)
    from hcluster_cli.prepare.metadata import read_metadata

    appending = info.appending
    some_ids = appending.first_ids() if ids is None and appending else np.asarray(ids)
    id_name = appending.id_name if appending else ""
    metadata = read_metadata(source, info.preparation.table, id_name, some_ids[:_IDS_SOUGHT])
    if ids is not None:
        metadata.rows_of(ids)
        metadata.report(work)
    return Riders(info, metadata)


def check_named(riders: Riders, request: Request) -> None:
    """Refuse an output that names a column which neither the table nor the metadata has."""
    output = request.output
    riders.find(output.keep, "--keep")
    for option, name in {
        "--compare": output.compare,
        "--representative-by": output.representative_by,
    }.items():
        if name is not None:
            riders.find_one(name, option)


def for_reading(request: Request, preparation: Preparation, table: Table) -> Preparation:
    """Return the preparation without its weights, if those are to come from the metadata."""
    if preparation.weights is None or request.metadata is None:
        return preparation
    if not preparation.transpose:
        with suppress(UsageError):
            find_column(preparation.weights, column_names(table.header, table.width), "--weights")
            return preparation
    return replace(preparation, weights=None)


def held_riders(
    batches: HeldBatches, request: Request, source: Source | None, work: Work
) -> Riders:
    """Open the riders of rows in memory, and give those any weights that the table did not have."""
    info, rows, name = batches.info, batches.rows, request.preparation.weights
    riders = open_riders(info, rows.ids, source, work)
    check_named(riders, request)
    if name is not None and rows.weights is None:
        (column,) = riders.read([riders.find_one(name, "--weights")], rows, work)
        batches.rows = replace(rows, weights=(weights := column.numbers()))
        check_weights(weights, info.preparation, column.place)
        info.fitted = replace(info.fitted, options=replace(info.preparation, weights=name))
    return riders
