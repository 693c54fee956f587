"""Each text format of a clustering. The checks have made sure that it has what the format needs."""

import os
import shutil
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from hcluster_cli.choices import NEWICK_SUFFIXES, TREE_FORMATS
from hcluster_cli.clustering import tables
from hcluster_cli.clustering.labelling import StreamedClustering
from hcluster_cli.clustering.results import Clustering, Fit, HeldClustering, Partition
from hcluster_cli.clustering.settings import Cure
from hcluster_cli.dendrogram.order import leaf_order
from hcluster_cli.errors import UsageError
from hcluster_cli.io.assignments import LabelledBlock, assignments_bytes, for_all_rows
from hcluster_cli.io.merges import merges_bytes
from hcluster_cli.io.newick import forest_bytes, newick_bytes
from hcluster_cli.io.target import Target
from hcluster_cli.io.text import Cells, block_slices, render, stacked, table_bytes
from hcluster_cli.prepare.rows import Rows
from hcluster_cli.runtime.work import Work

from .request import Output, Request

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".tab": "\t"}


def main_bytes(
    clustering: Clustering, request: Request, target: Target, work: Work
) -> Iterable[bytes]:
    """Return the main output, unless it is assignments that `stream_rows` has written."""
    output, delimiter = request.output, _delimiter(clustering.fit, target)
    if output.format in TREE_FORMATS:
        return _tree_as(output.format, clustering.fit, clustering.partitions, target, work)
    if output.format == "representatives" and isinstance(request.method, Cure):
        columns = tables.representative_table(clustering, request.method)
    elif not isinstance(clustering, HeldClustering):
        return []
    elif output.format == "clusters":
        columns = tables.cluster_table(clustering, work)
    elif output.format == "scores":
        columns = tables.score_table(clustering, request.cutting.seed, work)
    else:
        blocks = _held_blocks(clustering, output, delimiter, work)
        return assignments_bytes(*_headings(clustering.fit, output), blocks, delimiter, work)
    return table_bytes(columns, delimiter, work)


def tree_bytes(clustering: Clustering, target: Target, work: Work) -> Iterable[bytes]:
    """Return the whole tree for `--tree`: as Newick with the labels of a lone cut, or as merges."""
    fit, partitions = clustering.fit, clustering.partitions
    if target.suffix in NEWICK_SUFFIXES:
        return _tree_as("newick", fit, partitions if len(partitions) == 1 else [], target, work)
    return _tree_as("merges", fit, [], target, work)


def stream_rows(
    clustering: StreamedClustering, request: Request, target: Target, work: Work
) -> None:
    """Label the rows as they are read, and write them if the main output is the assignments."""
    output, delimiter = request.output, _delimiter(clustering.fit, target)
    if output.format != "assignments":
        deque(clustering.label_batches(lambda _: None), maxlen=0)
        return
    batches = clustering.label_batches(partial(_leading_cells, output.append, delimiter))
    blocks = (
        (cells, [for_all_rows(own, kept, len(cells.starts)) for own in labels])
        for (cells, kept), labels in batches
    )
    target.write(assignments_bytes(*_headings(clustering.fit, output), blocks, delimiter, work))
    if output.shows_tree:  # Even if the reader has left, other outputs need the clusters' numbers.
        deque(batches, maxlen=0)


def _delimiter(fit: Fit, target: Target) -> str:
    return _DELIMITERS.get(target.suffix, "\t" if fit.info.tab_separated else ",")


def _tree_as(
    kind: str, fit: Fit, partitions: list[Partition], target: Target, work: Work
) -> Iterable[bytes]:
    if not (tree := fit.whole_tree):
        raise UsageError("this method gives no tree.")
    ids, cuts = fit.leaves.kept_ids, [partition.shown_cut() for partition in partitions]
    if kind == "merges":
        return merges_bytes(tree, ids, cuts, _delimiter(fit, target), work)
    cut = cuts[0] if cuts else None
    if kind == "forest" and cut:
        return forest_bytes(tree, ids, cut.roots, work)
    if kind == "newick":
        return newick_bytes(tree, ids, cut, work)
    from hcluster_cli.display.text_tree import text_dendrogram

    on_terminal = target.path == "-" and target.is_terminal
    colour = on_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return [text_dendrogram(tree, ids, cut, shutil.get_terminal_size().columns, colour).encode()]


def _headings(fit: Fit, output: Output) -> tuple[Sequence[str], list[str]]:
    """Return the names of the assignments' leading columns, and those of the cuts."""
    return fit.info.column_names if output.append else ["id"], [cut.name for cut in fit.cuts]


def _leading_cells(append: bool, delimiter: str, batch: Rows) -> tuple[Cells, np.ndarray | None]:
    """Render a batch's ids or cells where it was read, so that only text comes back from there."""
    (cells,) = batch.typed(delimiter) if append else [render(batch.ids, delimiter)]
    return cells, batch.kept


def _held_blocks(
    clustering: HeldClustering, output: Output, delimiter: str, work: Work
) -> Iterator[LabelledBlock]:
    rows, tree, count = clustering.rows, clustering.fit.whole_tree, len(clustering.rows.ids)
    columns = [for_all_rows(labels, rows.kept, count) for labels in clustering.labels]
    if output.append and not output.leaf_order:  # The cells are read again, and never all held.
        start = 0
        for cells in rows.typed(delimiter):
            stop = start + len(cells.starts)
            yield cells, [column[start:stop] for column in columns]
            work.progress("Writing", stop, count)
            start = stop
        return
    order = np.arange(count)
    if output.leaf_order and tree:  # Rows that are not in the tree come last.
        order = np.append(rows.positions[leaf_order(tree).order], np.delete(order, rows.positions))
    leading = stacked(list(rows.typed(delimiter))) if output.append else rows.ids
    width = len(clustering.fit.info.column_names) if output.append else 1
    for part in block_slices(count, width + len(columns), work):
        yield leading.take(order[part]), [column[order[part]] for column in columns]
