"""Reading a merge table, as written or as a spreadsheet saved it, and checking it."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.errors import DataError, RowError
from hcluster_cli.formats.merges import COLUMNS
from hcluster_cli.formats.plain_numbers import counting_numbers, json_numbers
from hcluster_cli.formats.table.grid import to_grid
from hcluster_cli.formats.table.pieces import PIECE_BYTES, Piece, Position, cut_pieces
from hcluster_cli.formats.table.records import split_records
from hcluster_cli.formats.text import Cells, end_to_end, join_cells, texts_of
from hcluster_cli.geometry.work import Work

Columns = dict[str, np.ndarray]
_NO_ID = -1
_HEAD_BYTES = 1 << 16


@dataclass(frozen=True)
class MergeTable:
    data: bytes
    name: str
    delimiter: str
    positions: list[int]
    """Where each of COLUMNS stands."""
    width: int

    def lines(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self.data), "utf-8", newline="")

    def records(self) -> Iterator[tuple[str, list[str]]]:
        """Each row's place, and its cells in the order of COLUMNS."""
        reader = csv.reader(self.lines(), delimiter=self.delimiter, strict=True)
        try:
            for row in islice(filter(lambda row: "".join(row).strip(), reader), 1, None):
                row += [""] * (max(self.positions) + 1 - len(row))
                yield f"{self.name}, line {reader.line_num}", [row[at] for at in self.positions]
        except csv.Error as error:
            raise DataError(f"{self.name}, line {reader.line_num}: {error}.") from None


def find_merge_table(data: bytes, name: str) -> MergeTable | None:
    """None unless the UTF-8 `data` begins with a merge table's header."""
    head = data[:_HEAD_BYTES].decode(errors="ignore")
    header = re.split("[\r\n]", head.lstrip("\r\n").lower())[0]
    for delimiter in ",\t;":
        names = [cell.strip('" ') for cell in header.split(delimiter)]
        absent = [column for column in COLUMNS if column not in names]
        if not absent:
            return MergeTable(data, name, delimiter, list(map(names.index, COLUMNS)), len(names))
        if {"left", "right", "height"}.issubset(names):
            raise DataError(f"{name}, line 1: the merge table has no column {', '.join(absent)}.")
    return None


def read_merges(table: MergeTable, work: Work) -> tuple[Dendrogram, np.ndarray]:
    first_records = [cells for _, cells in islice(table.records(), 2)]
    if not first_records:
        raise DataError(f"{table.name}: the merge table has no rows.")
    node, left, right, _, size, left_id, _ = first_records[0]
    if len(first_records) == 1 and (node, left, right, size) == ("0", "", "", "1"):
        no_nodes = np.empty(0, np.int64)
        return Dendrogram(no_nodes, no_nodes, np.empty(0), no_nodes), np.array([left_id], object)
    try:
        columns = _columns_quickly(table, work)
    except (DataError, ValueError):
        columns = _columns_patiently(table)
    return _tree(table, columns)


def _columns_quickly(table: MergeTable, work: Work) -> Columns:
    """Raises if anything is not as hcluster writes it."""
    data, body = table.data, len(table.data[:_HEAD_BYTES].splitlines(keepends=True)[0])

    def blocks(has_text_ids: bool) -> Columns:
        chunks = (data[at : at + PIECE_BYTES] for at in range(body, len(data), PIECE_BYTES))
        pieces = cut_pieces(chunks, Position(body, 2), table.delimiter, table.name)
        parts = zip(*work.map(partial(_block, table, has_text_ids), pieces), strict=True)
        return dict(zip(COLUMNS, map(np.concatenate, parts), strict=True))

    try:
        return blocks(has_text_ids=False)
    except ValueError:
        return blocks(has_text_ids=True)


def _block(table: MergeTable, has_text_ids: bool, piece: Piece) -> list[np.ndarray]:
    grid = to_grid(split_records(piece.data, table.delimiter, 0), table.width, table.name)
    cells = end_to_end(grid.text, grid.sizes.reshape(-1) - 1, between=1)
    node, left, right, height, size, *ids = (
        cells.take(slice(at, None, table.width)) for at in table.positions
    )
    heights = json_numbers(join_cells([height], [b","])[:-1])
    if heights is None or not 0 < len(heights) == len(grid):
        raise ValueError("not plain numbers")
    columns = [_counts(node), _counts(left), _counts(right), heights, _counts(size)]
    for own in ids:
        if has_text_ids:
            columns.append(np.array(texts_of(own), object))
        else:
            named = np.flatnonzero(own.lengths)
            columns.append(np.full(len(grid), _NO_ID))
            columns[-1][named] = _counts(own.take(named))
    return columns


def _counts(cells: Cells) -> np.ndarray:
    if (numbers := counting_numbers(cells)) is None:
        raise ValueError("not plain numbers")
    return numbers


def _columns_patiently(table: MergeTable) -> Columns:
    """Also takes decimal commas and short rows, and can say where a fault is."""
    rows = [
        (*(_number(cells[at], COLUMNS[at], place) for at in range(5)), *cells[5:])
        for place, cells in table.records()
    ]
    kinds = (np.int64, np.int64, np.int64, np.float64, np.int64, object, object)
    return dict(zip(COLUMNS, map(np.array, zip(*rows, strict=True), kinds), strict=True))


def _number(cell: str, column: str, place: str) -> float:
    with suppress(ValueError):
        number = float(cell.replace(",", ".") if column == "height" else cell)
        if column == "height" or (number.is_integer() and abs(number) < 2**53):
            return number
    kind = "a number" if column == "height" else "a whole number"
    raise DataError(f"{place}, column {column}: {cell[:40]!r} is not {kind}.")


def _tree(table: MergeTable, columns: Columns) -> tuple[Dendrogram, np.ndarray]:
    order = np.arange(len(columns["node"]))
    if not np.array_equal(columns["node"], order + len(order) + 1):  # A spreadsheet may sort rows.
        order = np.argsort(columns["node"], kind="stable")
        columns = {name: column[order] for name, column in columns.items()}
    tree = Dendrogram(*(columns[name] for name in COLUMNS[1:5]))
    try:
        _check(columns["node"], tree)
    except RowError as fault:
        place, _ = next(islice(table.records(), order[fault.rows[0]], None))
        raise DataError(fault.cause.format(place)) from None
    ids = np.empty(tree.leaves, columns["left_id"].dtype)
    for side in ("left", "right"):
        merges = np.flatnonzero(columns[side] < tree.leaves)
        ids[columns[side].take(merges)] = columns[f"{side}_id"].take(merges)
    if ids.dtype != object and ids.min() == _NO_ID:
        return tree, np.where(ids == _NO_ID, "", ids.astype(str)).astype(object)
    return tree, ids


def _check(nodes: np.ndarray, tree: Dendrogram) -> None:
    """If every node but the last is used once, by a later node, the merges form one tree."""
    leaves = tree.leaves
    _refuse(
        nodes != np.arange(leaves, 2 * leaves - 1),
        "node",
        nodes,
        f"breaks the run from {leaves} to {2 * leaves - 2} that this many rows should have. "
        "Are rows missing or repeated?",
    )
    sides = {"left": tree.left, "right": tree.right}
    for side, children in sides.items():
        _refuse((children < 0) | (children >= nodes), side, children, "is not an earlier node.")
    uses = np.bincount(np.concatenate([tree.left, tree.right]))
    if uses.max() > 1:
        for side, children in sides.items():
            _refuse(uses[children] > 1, side, children, "is merged more than once.")
    sizes = np.concatenate([np.ones(leaves, np.int64), tree.size])
    wrong_size = tree.size != sizes.take(tree.left) + sizes.take(tree.right)
    _refuse(wrong_size, "size", tree.size, "is not the sum of its children's sizes.")
    is_distance = np.isfinite(tree.height) & (tree.height >= 0)
    _refuse(~is_distance, "height", tree.height, "is not a distance.")


def _refuse(is_wrong: np.ndarray, column: str, values: np.ndarray, fault: str) -> None:
    if is_wrong.any():
        merge = int(is_wrong.argmax())
        raise RowError(f"{{}}, column {column}: {values[merge]} {fault}", merge)
