"""The columns that options name beside the features: found early, so that no job fails late."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from hcluster_cli.clustering.settings import enforce
from hcluster_cli.errors import UsageError
from hcluster_cli.io.source import Source
from hcluster_cli.io.table.cells import list_names
from hcluster_cli.io.table.grid import Table
from hcluster_cli.io.table.selection import column_names, find_column
from hcluster_cli.prepare.dataset import HeldBatches
from hcluster_cli.prepare.info import TableInfo
from hcluster_cli.prepare.options import Preparation
from hcluster_cli.prepare.riding import Riders
from hcluster_cli.prepare.rows import check_weights
from hcluster_cli.runtime.work import Work

from .picture_checks import scale_rule
from .request import Request

if TYPE_CHECKING:
    from hcluster_cli.prepare.metadata import Metadata

# So many ids tell which column of the metadata holds ids.
_IDS_SOUGHT = 10_000


def open_riders(
    info: TableInfo,
    ids: np.ndarray | None,
    source: Source | None,
    work: Work,
    annotates: bool = False,
) -> Riders:
    """Read any metadata. If the table's `ids` are held, check at once that it has them.

    Only a job that `annotates` can use what describes the features.
    """
    appending = info.appending
    of_features: list[Metadata] = []
    if annotates and appending and info.preparation.transpose:
        from hcluster_cli.prepare.metadata import transposed_riders

        of_features += filter(None, [transposed_riders(appending.reader, work)])
    if source is None:
        return Riders(info, None, of_features)
    from hcluster_cli.prepare.metadata import read_metadata

    some_ids = appending.first_ids() if ids is None and appending else np.asarray(ids)
    id_name = appending.id_name if appending else ""
    features = info.feature_names if annotates else ()
    options = info.preparation.table
    metadata = read_metadata(source, options, id_name, some_ids[:_IDS_SOUGHT], features)
    sought = np.array(features, object) if metadata.is_of_features else ids
    if sought is not None:
        metadata.rows_of(sought)
        metadata.report(work)
    if metadata.is_of_features:
        return Riders(info, None, [*of_features, metadata])
    return Riders(info, metadata, of_features)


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
    if output.has_picture:
        _check_drawn(riders, request)


def _check_drawn(riders: Riders, request: Request) -> None:
    from .annotations import find_annotated
    from .pictured import shows_distances

    enforce([scale_rule(request, shows_distances(riders.info.fitted.is_category))])
    drawn = find_annotated(riders, request).of_features
    if request.metadata is not None and riders.metadata is None:
        unused = riders.of_features[-1]
        if max(drawn, default=-1) < len(riders.feature_rider_names) - len(unused.names):
            raise UsageError(
                f"{unused.name} describes the features, so only --annotate can use it, and that "
                f"names none of its columns: {list_names(unused.names)}."
            )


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
    riders = open_riders(info, rows.ids, source, work, bool(request.figure.annotate))
    check_named(riders, request)
    if name is not None and rows.weights is None:
        (column,) = riders.read([riders.find_one(name, "--weights")], rows, work)
        batches.rows = replace(rows, weights=(weights := column.numbers()))
        check_weights(weights, info.preparation, column.place)
        info.fitted = replace(info.fitted, options=replace(info.preparation, weights=name))
    return riders
