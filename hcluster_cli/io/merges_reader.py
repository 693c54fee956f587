"""Reading a merge table, as written or as a spreadsheet saved it, and checking it."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np

from hcluster_cli.dendrogram.build import check_merges, refuse_merges
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.errors import DataError, RowError
from hcluster_cli.runtime.work import Work

from .merges import COLUMNS
from .plain_numbers import counting_numbers, json_numbers
from .table.chunks import CHUNK_BYTES, Chunk, Position, cut_chunks
from .table.records import split_records
from .text import Cells, join_cells, texts_of

# Ids are kept as numbers while they all are, which is quicker. This one stands for an empty cell.
_NO_ID = -1
# The header must end within this many bytes.
_HEAD_BYTES = 1 << 16


@dataclass(frozen=True)
class MergeTable:
    """The text of a merge table whose header has been read."""

    data: bytes
    name: str
    delimiter: str
    positions: list[int]
    """Where each of `COLUMNS` stands."""
    body: Position


def find_merge_table(data: bytes, name: str) -> MergeTable | None:
    """Return the table if the UTF-8 `data` begins with a merge table's header."""
    above = re.findall(rb"^[\r\n]*[^\r\n]*\r?\n?", data[:_HEAD_BYTES])[0]
    header = above.decode(errors="ignore").strip("\r\n").lower()
    for delimiter in ",\t;":
        names = [cell.strip('" ') for cell in header.split(delimiter)]
        absent = [column for column in COLUMNS if column not in names]
        if not absent:
            body = Position(len(above), len(above.splitlines()) + 1)
            return MergeTable(data, name, delimiter, list(map(names.index, COLUMNS)), body)
        if {"left", "right", "height"}.issubset(names):
            raise DataError(f"{name}, line 1: the merge table has no column {', '.join(absent)}.")
    return None


def read_merges(table: MergeTable, work: Work) -> tuple[Dendrogram, np.ndarray]:
    """Return the tree and its leaves' ids."""
    data, starts = table.data, range(table.body.offset, len(table.data), CHUNK_BYTES)
    reads = (data[start : start + CHUNK_BYTES] for start in starts)
    chunks = cut_chunks(reads, table.body, table.delimiter, table.name)
    *numbers, left_ids, right_ids = zip(*work.map(partial(_parse, table), chunks), strict=True)
    lines, nodes, *merges = map(np.concatenate, numbers)
    if not len(lines):
        raise DataError(f"{table.name}: the merge table has no rows.")
    ids = [*left_ids, *right_ids]
    if any(part.dtype == object for part in ids):
        ids = list(map(_as_text, ids))
    left_ids, right_ids = np.concatenate(ids).reshape(2, -1)
    tree = Dendrogram(*merges)
    if len(lines) == 1 and (nodes[0], tree.left[0], tree.right[0], tree.size[0]) == (0, -1, -1, 1):
        return Dendrogram(*(column[:0] for column in tree)), _as_text(left_ids)  # A lone leaf.

    in_order = np.arange(tree.leaves, 2 * tree.leaves - 1)
    if not np.array_equal(nodes, in_order):  # A spreadsheet may have sorted the rows.
        order = np.argsort(nodes, kind="stable")
        lines, nodes, left_ids, right_ids = (
            own[order] for own in (lines, nodes, left_ids, right_ids)
        )
        tree = Dendrogram(*(column[order] for column in tree))
    try:
        run = f"the run from {in_order[0]} to {in_order[-1]} that this many rows should have"
        refuse_merges(
            nodes != in_order, "node", nodes, f"breaks {run}. Are rows missing or repeated?"
        )
        check_merges(tree)
    except RowError as fault:
        raise DataError(fault.cause.format(f"{table.name}, line {lines[fault.rows[0]]}")) from None
    leaf_ids = np.empty(tree.leaves, left_ids.dtype)
    for children, own_ids in ((tree.left, left_ids), (tree.right, right_ids)):
        rows = np.flatnonzero(children < tree.leaves)
        leaf_ids[children.take(rows)] = own_ids.take(rows)
    return tree, _as_text(leaf_ids) if leaf_ids.dtype != object and leaf_ids.min() < 0 else leaf_ids


def _parse(table: MergeTable, chunk: Chunk) -> list[np.ndarray]:
    """Return the line of each row that is not empty, and then each of `COLUMNS`."""
    records = split_records(chunk.data or b"\n", table.delimiter, chunk.start.line)
    if records.unclosed_line is not None:
        raise DataError(
            f"{table.name}, line {records.unclosed_line}: a quotation mark is left open."
        )
    bounds, widths = records.cell_bounds, np.diff(records.row_bounds)
    rows = np.flatnonzero(np.diff(bounds.take(records.row_bounds)) > widths)
    first_cells, widths, lines = (
        own.take(rows) for own in (records.row_bounds, widths, records.lines)
    )
    columns = [lines]
    for name, position in zip(COLUMNS, table.positions, strict=True):
        # A spreadsheet may leave out the empty cells at the end of a row.
        starts, stops = (
            bounds.take(first_cells + end, mode="clip") for end in (position, position + 1)
        )
        cells = Cells(records.text, starts, (stops - starts - 1) * (widths > position))
        columns.append(_ids(cells) if name.endswith("_id") else _numbers(cells, name, lines, table))
    return columns


def _ids(cells: Cells) -> np.ndarray:
    named = np.flatnonzero(cells.lengths)
    if (numbers := counting_numbers(cells.take(named))) is None:
        return np.array(texts_of(cells), object)
    ids = np.full(len(cells.lengths), _NO_ID)
    ids[named] = numbers
    return ids


def _as_text(ids: np.ndarray) -> np.ndarray:
    return (
        ids if ids.dtype == object else np.where(ids == _NO_ID, "", ids.astype(str)).astype(object)
    )


def _numbers(cells: Cells, column: str, lines: np.ndarray, table: MergeTable) -> np.ndarray:
    """Read a column in bulk if it is spelt as hcluster writes it, and else cell by cell."""
    is_height = column == "height"
    plain = json_numbers(join_cells([cells], [b","])[:-1]) if is_height else counting_numbers(cells)
    if plain is not None and len(plain) == len(lines):
        return plain
    numbers = np.empty(len(lines), float if is_height else np.int64)
    for row, cell in enumerate(texts_of(cells)):
        try:
            is_lone_leaf = not cell and len(lines) == 1 and column in ("left", "right")
            number = -1 if is_lone_leaf else float(cell.replace(",", ".") if is_height else cell)
            if not is_height and not (number == int(number) and abs(number) < 2**53):
                raise ValueError(cell)
        except (ValueError, OverflowError):
            kind = "a number" if is_height else "a whole number"
            place = f"{table.name}, line {lines[row]}, column {column}"
            raise DataError(f"{place}: {cell[:40]!r} is not {kind}.") from None
        numbers[row] = number
    return numbers
