"""Reading a merge table, as written or as a spreadsheet saved it, and checking it."""

import re
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hcluster_cli.dendrogram.build import check_merges, refuse_merges
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.errors import DataError, RowError
from hcluster_cli.runtime.work import Work

from . import arrow
from .merges import COLUMNS
from .source import Source, checked
from .table.chunks import Chunk, Position, text_chunks
from .table.numbers import whole_numbers
from .table.options import TableOptions
from .table.splitting import read_records
from .text import cells_of


class MergeTable(NamedTuple):
    """A merge table whose header has been read."""

    source: Source
    options: TableOptions
    delimiter: str
    positions: list[int]
    """Where each of `COLUMNS` stands."""
    body: Position


def find_merge_table(head: bytes, source: Source, encoding: str) -> MergeTable | None:
    """Return the table if the UTF-8 `head` of its file begins with a merge table's header."""
    above = re.findall(rb"^(?:\xef\xbb\xbf)?[\r\n]*[^\r\n]*\r?\n?", head)[0]
    header = above.decode("utf-8-sig", "ignore").strip("\r\n").lower()
    for delimiter in ",\t;":
        names = [cell.strip('" ') for cell in header.split(delimiter)]
        absent = [column for column in COLUMNS if column not in names]
        if not absent:
            options = TableOptions(encoding=encoding, quote='"')
            body = Position(len(above), len(above.splitlines()) + 1)
            return MergeTable(source, options, delimiter, list(map(names.index, COLUMNS)), body)
        if {"left", "right", "height"}.issubset(names):
            raise DataError(
                f"{source.name}, line 1: the merge table has no column {', '.join(absent)}."
            )
    return None


def read_merges(table: MergeTable, work: Work) -> tuple[Dendrogram, np.ndarray]:
    """Return the tree and its leaves' ids."""
    name, chunks = (
        table.source.name,
        text_chunks(table.source, table.options, table.delimiter, table.body),
    )
    *numbers, ids = zip(*work.map(partial(_parse, table), chunks), strict=True)
    lines, nodes, *merges = map(np.concatenate, numbers)
    if not len(lines):
        raise DataError(f"{name}: the merge table has no rows.")
    ids, tree = pa.concat_arrays(ids), Dendrogram(*merges)
    if len(lines) == 1 and (nodes[0], tree.left[0], tree.right[0], tree.size[0]) == (0, -1, -1, 1):
        return Dendrogram(*(column[:0] for column in tree)), arrow.to_numpy(ids[:1])  # A lone leaf.

    in_order, order = np.arange(tree.leaves, 2 * tree.leaves - 1), np.arange(len(nodes))
    if not np.array_equal(nodes, in_order):  # A spreadsheet may have sorted the rows.
        order = np.argsort(nodes, kind="stable")
        lines, nodes, tree = lines[order], nodes[order], Dendrogram(*(own[order] for own in tree))
    try:
        run = f"the run from {in_order[0]} to {in_order[-1]} that this many rows should have"
        refuse_merges(
            nodes != in_order, "node", nodes, f"breaks {run}. Are rows missing or repeated?"
        )
        check_merges(tree)
    except RowError as fault:
        raise DataError(fault.cause.format(f"{name}, line {lines[fault.rows[0]]}")) from None
    cell_of_leaf = np.empty(tree.leaves, np.int64)
    for side, children in enumerate((tree.left, tree.right)):
        rows = np.flatnonzero(children < tree.leaves)
        cell_of_leaf[children.take(rows)] = 2 * order.take(rows) + side
    ids = arrow.call("take", ids, cell_of_leaf)
    return tree, arrow.to_numpy(ids) if (numbered := whole_numbers(ids)) is None else numbered


def _parse(table: MergeTable, chunk: Chunk) -> list:
    """Return the rows' lines, each of the numeric `COLUMNS`, and the two ids of each row."""
    name, line = table.source.name, chunk.start.line
    records = read_records(
        checked(chunk.data, name, line), table.delimiter, table.options, name, line
    )

    def cells(positions: list[int]) -> pa.Array:
        if records.widths.min(initial=max(positions) + 1) > max(positions):
            return records.columns(positions)
        # A spreadsheet may leave out the empty cells at the end of a row.
        places = np.add.outer(records.starts, np.array(positions) * records.stride)
        is_there = np.less.outer(positions, records.widths).T.ravel()
        return cells_of(
            arrow.call("take", records.cells, arrow.from_numpy(places.ravel(), is_there))
        )

    numeric = zip(COLUMNS[:-2], table.positions, strict=False)
    numbers = [_numbers(cells([at]), column, records.lines, name) for column, at in numeric]
    return [records.lines, *numbers, cells(table.positions[-2:])]


def _numbers(cells: pa.Array, column: str, lines: np.ndarray, name: str) -> np.ndarray:
    """Read a column in bulk if it is spelt as hcluster writes it, and else cell by cell."""
    is_height = column == "height"
    try:
        return arrow.to_numpy(arrow.cast(cells, pa.float64() if is_height else pa.int64()))
    except pa.ArrowInvalid:
        numbers = np.empty(len(lines), float if is_height else np.int64)
    for row, cell in enumerate(cells.to_pylist()):
        try:
            is_lone_leaf = not cell and len(lines) == 1 and column in ("left", "right")
            number = -1 if is_lone_leaf else float(cell.replace(",", ".") if is_height else cell)
            if not is_height and not (number == int(number) and abs(number) < 2**53):
                raise ValueError(cell)
        except (ValueError, OverflowError):
            kind = "a number" if is_height else "a whole number"
            raise DataError(
                f"{name}, line {lines[row]}, column {column}: {cell[:40]!r} is not {kind}."
            ) from None
        numbers[row] = number
    return numbers
