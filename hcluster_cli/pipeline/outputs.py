"""Each text format of a result."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Iterator

import numpy as np

from hcluster_cli.choices import NEWICK_SUFFIXES
from hcluster_cli.dendrogram.order import layout
from hcluster_cli.formats.assignments import assignment_rows, assignments_header, for_all_rows
from hcluster_cli.formats.merges import merges_bytes
from hcluster_cli.formats.newick import forest_bytes, newick_bytes
from hcluster_cli.formats.target import Target
from hcluster_cli.formats.text import block_bytes, render, stacked, table_bytes
from hcluster_cli.geometry.work import Work
from hcluster_cli.pipeline.request import Request
from hcluster_cli.pipeline.result import Result, Rows

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".tab": "\t"}


def delimiter_for(target: Target, result: Result) -> str:
    return _DELIMITERS.get(target.suffix, "\t" if result.origin.tab_separated else ",")


def main_bytes(result: Result, request: Request, target: Target, work: Work) -> Iterable[bytes]:
    kind, delimiter = request.output.format, delimiter_for(target, result)
    if kind == "assignments":
        # Rows that were never held have been written as they streamed.
        return _assignments(result, result.rows, request, delimiter, work) if result.rows else []
    if kind in ("clusters", "scores", "representatives"):
        from hcluster_cli.pipeline.statistics import TABLES

        names, columns = zip(*TABLES[kind](result, request, work), strict=True)
        return table_bytes(names, columns, delimiter, work)
    assert result.tree
    tree, ids = result.tree, result.leaves.kept_ids
    cuts = [assignment.shown_cut() for assignment in result.assignments]
    if kind == "merges":
        return merges_bytes(tree, ids, cuts, delimiter, work)
    cut = cuts[0] if cuts else None
    if kind == "forest" and cut:
        return forest_bytes(tree, ids, cut.roots, work)
    if kind == "newick":
        return newick_bytes(tree, ids, cut, work)
    from hcluster_cli.display.text_tree import text_dendrogram

    on_terminal = target.path == "-" and target.is_terminal
    colour = on_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return [text_dendrogram(tree, ids, cut, shutil.get_terminal_size().columns, colour).encode()]


def tree_bytes(result: Result, target: Target, work: Work) -> Iterator[bytes]:
    """The whole tree, for --tree."""
    assert result.tree
    ids = result.leaves.kept_ids
    if target.suffix in NEWICK_SUFFIXES:
        cut = result.assignments[0].shown_cut() if len(result.assignments) == 1 else None
        return newick_bytes(result.tree, ids, cut, work)
    return merges_bytes(result.tree, ids, [], delimiter_for(target, result), work)


def _assignments(
    result: Result, rows: Rows, request: Request, delimiter: str, work: Work
) -> Iterator[bytes]:
    count, output = len(rows.ids), request.output
    columns = [
        for_all_rows(assignment.labels, rows.kept, count)
        for assignment in result.assignments
        if assignment.labels is not None
    ]
    leading, typed = rows.typed(delimiter) if output.append and rows.typed else (["id"], None)
    names = [assignment.cut.name for assignment in result.assignments]
    yield assignments_header(leading, names, delimiter, work)
    if typed and not output.leaf_order:
        start = 0
        for cells in typed:
            part, start = slice(start, start + len(cells.starts)), start + len(cells.starts)
            yield assignment_rows(cells, [column[part] for column in columns], delimiter)
            work.progress("Writing", start, count)
        return
    order = _in_leaf_order(result, rows) if output.leaf_order else np.arange(count)
    lines = stacked(list(typed)) if typed else None

    def block(part: slice) -> bytes:
        chosen = order[part]
        cells = lines.take(chosen) if lines else render(rows.ids[chosen], delimiter)
        return assignment_rows(cells, [column[chosen] for column in columns], delimiter)

    yield from block_bytes(block, count, len(leading) + len(columns), work)


def _in_leaf_order(result: Result, rows: Rows) -> np.ndarray:
    """Rows that are not in the tree come last."""
    assert result.tree
    order = layout(result.tree).order
    if rows.kept is None:
        return order
    return np.append(rows.kept[order], np.delete(np.arange(len(rows.ids)), rows.kept))
