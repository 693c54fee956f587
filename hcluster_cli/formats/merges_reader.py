"""Reading a merge table, as written or as a spreadsheet saved it, and checking that it is a tree.

NumPy's parser reads it sooner than pandas can be imported.
"""

from __future__ import annotations

import csv
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np

from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.errors import DataError, RowError
from hcluster_cli.formats.merges import COLUMNS
from hcluster_cli.formats.text import join_cells, number_cells

_NUMBER_FIELDS = [(name, np.float64 if name == "height" else np.int64) for name in COLUMNS[:5]]
_ROW_NUMBER_BYTES = 12


@dataclass(frozen=True)
class MergeTable:
    data: bytes
    name: str
    delimiter: str
    positions: list[int]
    """Where each of COLUMNS stands."""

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
    header = re.split("[\r\n]", data[:65536].decode(errors="ignore").lstrip("\r\n").lower())[0]
    for delimiter in ",\t;":
        names = [cell.strip('" ') for cell in header.split(delimiter)]
        absent = [column for column in COLUMNS if column not in names]
        if not absent:
            return MergeTable(data, name, delimiter, list(map(names.index, COLUMNS)))
        if {"left", "right", "height"}.issubset(names):
            raise DataError(f"{name}, line 1: the merge table has no column {', '.join(absent)}.")
    return None


def read_merges(table: MergeTable) -> tuple[Dendrogram, np.ndarray]:
    first_records = [cells for _, cells in islice(table.records(), 2)]
    if not first_records:
        raise DataError(f"{table.name}: the merge table has no rows.")
    node, left, right, _, size, left_id, right_id = first_records[0]
    if len(first_records) == 1 and (node, left, right, size) == ("0", "", "", "1"):
        no_nodes = np.empty(0, np.int64)
        return Dendrogram(no_nodes, no_nodes, np.empty(0), no_nodes), np.array([left_id], object)
    if left_id.isdecimal() and right_id.isdecimal():
        with suppress(ValueError):
            tree, ids = _tree(table, _rows_quickly(table, f"S{_ROW_NUMBER_BYTES}"))
            if _are_row_numbers(ids):
                return tree, np.arange(1, tree.leaves + 1)
    try:
        rows = _rows_quickly(table, "O")
    except ValueError:
        rows = _rows_patiently(table)
    return _tree(table, rows)


def _row_type(id_type: str) -> np.dtype:
    return np.dtype([*_NUMBER_FIELDS, ("left_id", id_type), ("right_id", id_type)])


def _rows_quickly(table: MergeTable, id_type: str) -> np.ndarray:
    with warnings.catch_warnings():
        # Older NumPy only warns as it cuts 1.5 down to an integer.
        warnings.simplefilter("error", DeprecationWarning)
        return np.loadtxt(
            table.lines(),
            _row_type(id_type),
            comments=None,
            delimiter=table.delimiter,
            skiprows=1,
            usecols=table.positions,
            ndmin=1,
            quotechar='"',
            encoding=None,
        )


def _rows_patiently(table: MergeTable) -> np.ndarray:
    """Also takes decimal commas and empty or short rows, and can say where a fault is."""
    rows = [
        (*(_number(cells[at], COLUMNS[at], place) for at in range(5)), *cells[5:])
        for place, cells in table.records()
    ]
    return np.array(rows, _row_type("O"))


def _number(cell: str, column: str, place: str) -> float:
    with suppress(ValueError):
        number = float(cell.replace(",", ".") if column == "height" else cell)
        if column == "height" or (number.is_integer() and abs(number) < 2**53):
            return number
    kind = "a number" if column == "height" else "a whole number"
    raise DataError(f"{place}, column {column}: {cell[:40]!r} is not {kind}.")


def _are_row_numbers(ids: np.ndarray) -> bool:
    """Whether fixed-width `ids` are spelt exactly 1, 2, 3 and so on: `007` is not."""
    expected = join_cells([number_cells(np.arange(1, len(ids) + 1))], [b"\0"])
    return ids.tolist() == expected.split(b"\0")[:-1]


def _tree(table: MergeTable, rows: np.ndarray) -> tuple[Dendrogram, np.ndarray]:
    # A spreadsheet may have sorted the rows.
    order = np.argsort(rows["node"], kind="stable")
    tree = Dendrogram(*(rows[column][order] for column in COLUMNS[1:5]))
    try:
        _check(rows["node"][order], tree)
    except RowError as fault:
        place, _ = next(islice(table.records(), order[fault.rows[0]], None))
        raise DataError(fault.cause.format(place)) from None
    ids = np.empty(tree.leaves, rows.dtype["left_id"])
    for side in ("left", "right"):
        is_leaf = rows[side] < tree.leaves
        ids[rows[side][is_leaf]] = rows[f"{side}_id"][is_leaf]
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
    for side, children in sides.items():
        _refuse(uses[children] > 1, side, children, "is merged more than once.")
    sizes = np.concatenate([np.ones(leaves, np.int64), tree.size])
    wrong_size = tree.size != sizes[tree.left] + sizes[tree.right]
    _refuse(wrong_size, "size", tree.size, "is not the sum of its children's sizes.")
    is_distance = np.isfinite(tree.height) & (tree.height >= 0)
    _refuse(~is_distance, "height", tree.height, "is not a distance.")


def _refuse(is_wrong: np.ndarray, column: str, values: np.ndarray, fault: str) -> None:
    if is_wrong.any():
        merge = int(is_wrong.argmax())
        raise RowError(f"{{}}, column {column}: {values[merge]} {fault}", merge)
