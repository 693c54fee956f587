"""The assignments: each row's id or cells, any metadata, and then its cluster under each cut."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from hcluster_cli.clustering.labelling import StreamedClustering
from hcluster_cli.clustering.results import Clustering, Fit, HeldClustering
from hcluster_cli.dendrogram.order import leaf_order
from hcluster_cli.io import arrow
from hcluster_cli.io.assignments import for_all_rows, headings
from hcluster_cli.io.names import TYPED_SUFFIXES
from hcluster_cli.io.source import Source
from hcluster_cli.io.target import Target
from hcluster_cli.io.writing import Column, as_arrow, block_slices, blocks_bytes
from hcluster_cli.prepare.appending import Render
from hcluster_cli.prepare.rows import Rows, TableInfo
from hcluster_cli.runtime.work import Work

from .request import Output, Request

if TYPE_CHECKING:
    from hcluster_cli.prepare.metadata import Metadata

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
# So many ids tell which column of the metadata holds ids.
_IDS_SOUGHT = 10_000


def table_form(fit: Fit, target: Target) -> str:
    """Return the suffix of a typed output, or else the delimiter."""
    if target.suffix in TYPED_SUFFIXES:
        return target.suffix
    return _DELIMITERS.get(target.suffix, "\t" if fit.info.tab_separated else ",")


def id_column(ids: np.ndarray, info: TableInfo, form: str) -> Column:
    """Return the ids to write: as integers, if both the input and the output store types."""
    kind = info.appending.id_type if info.appending and form in TYPED_SUFFIXES else None
    return arrow.cast(arrow.from_numpy(ids, ids != ""), kind) if kind else ids


def metadata_for(clustering: Clustering, source: Source, work: Work) -> "Metadata":
    """Read the metadata. If the rows are held, check at once that it has their ids."""
    from hcluster_cli.prepare.metadata import read_metadata

    info = clustering.fit.info
    if isinstance(clustering, HeldClustering):
        ids = clustering.rows.ids
    else:
        ids = info.appending.first_ids() if info.appending else clustering.fit.leaves.ids
    id_name = info.appending.id_name if info.appending else ""
    metadata = read_metadata(source, info.preparation.table, id_name, ids[:_IDS_SOUGHT])
    if isinstance(clustering, HeldClustering):
        metadata.rows_of(ids)
        metadata.report(work)
    return metadata


def held_assignments(
    clustering: HeldClustering, output: Output, metadata: "Metadata | None", form: str, work: Work
) -> Iterator[bytes]:
    """Yield the assignments of rows that are in memory."""
    fit, rows, count = clustering.fit, clustering.rows, len(clustering.rows.ids)
    columns: list[Column] = [for_all_rows(labels, rows.kept, count) for labels in clustering.labels]
    if metadata and output.append:
        columns[:0] = metadata.cells(metadata.rows_of(rows.ids))
    names, render = _names(fit, output, metadata, work), _renderer(fit, output, form, work)
    if render:  # The cells are read again, and never all held unless they are to be sorted.
        leading: Iterable[list] = work.map(lambda task: render(*task), rows.grids())
    else:
        parts = block_slices(count, len(names), work)
        leading = ([id_column(rows.ids[part], fit.info, form)] for part in parts)
    blocks = _side_by_side(leading, columns, work)
    if output.leaf_order and (tree := fit.whole_tree):  # Rows that are not in the tree come last.
        order = np.append(
            rows.positions[leaf_order(tree).order], np.delete(np.arange(count), rows.positions)
        )
        whole = [pa.concat_arrays(list(map(as_arrow, own))) for own in zip(*blocks, strict=True)]
        parts = block_slices(count, len(names), work)
        blocks = ([arrow.call("take", own, order[part]) for own in whole] for part in parts)
    yield from blocks_bytes(names, blocks, form, work)


def _side_by_side(leading: Iterable[list], columns: list[Column], work: Work) -> Iterator[list]:
    start = 0
    for block in leading:
        stop = start + len(block[0])
        yield [*block, *(column[start:stop] for column in columns)]
        work.progress("Writing", stop, len(columns[-1]))
        start = stop


def stream_rows(
    clustering: StreamedClustering,
    request: Request,
    metadata: "Metadata | None",
    target: Target,
    work: Work,
) -> None:
    """Label the rows as they are read, and write them if the main output is the assignments."""
    fit, output = clustering.fit, request.output
    if output.format != "assignments":
        deque(clustering.label_batches(lambda _: None), maxlen=0)
        return
    form = table_form(fit, target)
    extract = partial(
        _leading_cells, _renderer(fit, output, form, work), fit.info, form, bool(metadata)
    )
    batches = clustering.label_batches(extract)

    def blocks() -> Iterator[list]:
        for (cells, kept, ids), labels in batches:
            rows = metadata.rows_of(ids) if metadata and ids is not None else None
            joined = metadata.cells(rows) if metadata and rows is not None and output.append else []
            yield [*cells, *joined, *(for_all_rows(own, kept, len(cells[0])) for own in labels)]

    target.write(blocks_bytes(_names(fit, output, metadata, work), blocks(), form, work))
    if metadata:
        metadata.report(work)
    if output.shows_tree:  # Even if the reader has left, other outputs need the clusters' numbers.
        deque(batches, maxlen=0)


def _leading_cells(
    render: Render | None, info: TableInfo, form: str, needs_ids: bool, batch: Rows
) -> tuple[list[pa.Array], np.ndarray | None, np.ndarray | None]:
    """Turn a batch's ids or cells into arrays where it was read, so that little comes back."""
    if render:
        parts = zip(*(render(*task) for task in batch.grids()), strict=True)
        cells = [pa.concat_arrays(own) for own in parts]
    else:
        cells = [as_arrow(id_column(batch.ids, info, form))]
    return cells, batch.kept, batch.ids if needs_ids else None


def _renderer(fit: Fit, output: Output, form: str, work: Work) -> Render | None:
    appending = fit.info.appending
    return appending.renderer(form, work) if output.append and appending else None


def _names(fit: Fit, output: Output, metadata: "Metadata | None", work: Work) -> list[str]:
    leading = fit.info.column_names if output.append and fit.info.appending else ["id"]
    if metadata and output.append:
        leading = headings(leading, metadata.names, work)
    return headings(leading, [cut.name for cut in fit.cuts], work)
