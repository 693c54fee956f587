"""Which pair each cell of a matrix belongs to, given its head and the names of all its rows."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError

from ..table.cells import is_missing, shown
from ..table.options import BLANKS
from .faults import OTHER_FORMS
from .forms import Matrix
from .signs import Diagonal, Row, extent, value


class Triangularity(NamedTuple):
    """Which triangle the first rows of a matrix look like, if any."""

    is_lower: bool
    is_ragged_upper: bool
    """Whether each row starts at the diagonal, with no blank cells before it."""
    is_upper: bool
    has_diagonal: bool
    """Of a lower or ragged upper triangle."""


class Shape(NamedTuple):
    """The items of a matrix, and which of them its rows and columns are."""

    triangularity: Triangularity
    ids: np.ndarray
    first_item: int
    """That of the first row: a lower triangle may leave out its empty one."""
    columns: np.ndarray
    """Each column's item."""

    def cells(self, item: int) -> tuple[np.ndarray, int]:
        """Return the items that this item's row can reach, and how many cells it must have."""
        triangularity = self.triangularity
        if triangularity.is_ragged_upper:
            later = np.arange(item + (not triangularity.has_diagonal), len(self.ids))
            return later, len(later)
        if triangularity.is_lower:
            return self.columns, item + triangularity.has_diagonal
        is_empty = triangularity.is_upper and item + 1 == len(self.ids)
        return self.columns, 0 if is_empty else len(self.columns)


def find_shape(matrix: Matrix, names: list[str]) -> Shape:
    """Work out the shape from the matrix's head and `names`, the first cell of every row."""
    triangularity = _triangularity(matrix.head, Diagonal(matrix.body.given.diagonals))
    if matrix.named and matrix.header:
        return _match_header(matrix, matrix.header, names, triangularity)
    rows = len(names)
    if matrix.named:
        ids = np.array(names, object)
    elif matrix.header:
        ids = np.array(matrix.header, object)
    else:
        ids = np.arange(1, rows + _lacks_a_row(matrix.head, rows, triangularity) + 1)
    if matrix.declared not in (None, len(ids)):
        raise DataError(
            f"{matrix.body.source.name}: the first line promises {matrix.declared} items, "
            f"but {rows} rows follow."
        )
    if len(ids) not in (rows, rows + _lacks_a_row(matrix.head, rows, triangularity)):
        raise _header_error(matrix, f"has {len(ids)} ids for {rows} rows")
    return Shape(
        triangularity, ids, (len(ids) - rows) * triangularity.is_lower, np.arange(len(ids))
    )


def _triangularity(head: list[Row], expected: Diagonal) -> Triangularity:
    lengths = list(map(extent, head))
    is_ragged_upper = (
        len(head) > 1
        and all(above - below == 1 for above, below in pairwise(lengths))
        and not any(is_missing(row[0]) for row, length in zip(head, lengths, strict=True) if length)
    )
    is_lower = not is_ragged_upper and all(length <= at + 1 for at, length in enumerate(lengths))
    is_upper = is_ragged_upper or not any(extent(row[:1]) for row in head[1:])
    diagonal = [value(row, 0 if is_ragged_upper else at) for at, row in enumerate(head)]
    # A diagonal of similarities must be found where it is not expected, too, to be refused.
    is_similar = (
        len(head) > 1 and Diagonal((1, 100)).matches(diagonal) and not _exceeds(head, diagonal[0])
    )
    return Triangularity(
        is_lower, is_ragged_upper, is_upper, is_similar or expected.matches(diagonal)
    )


def _exceeds(rows: list[Row], top: float) -> bool:
    return any(value(row, column) > top for row in rows for column in range(len(row)))


def _lacks_a_row(head: list[Row], rows: int, triangularity: Triangularity) -> bool:
    """Say if a triangle leaves out its one empty row, as it may without names or diagonal."""
    if triangularity.is_lower:
        return not triangularity.has_diagonal and extent(head[0]) == 1
    if triangularity.is_ragged_upper:
        return not triangularity.has_diagonal
    return triangularity.is_upper and extent(head[0]) == rows + 1 and is_missing(head[0][0])


def _match_header(
    matrix: Matrix, header: Row, names: list[str], triangularity: Triangularity
) -> Shape:
    """Match the header, which may have a corner or lack an empty column, to the rows' names."""

    def shape(ids: list[str], first_item: int = 0, first_column: int = 0) -> Shape:
        return Shape(
            triangularity, np.array(ids, object), first_item, np.arange(first_column, len(ids))
        )

    readings = [header[1:], header] if header[0] else [header[1:]]
    item_of = {name: item for item, name in enumerate(names)}
    for labels in readings:
        if labels == names:
            return shape(names)
        if len(item_of) == len(names) and sorted(labels) == sorted(names):
            return shape(names)._replace(columns=np.array([item_of[label] for label in labels]))
    starts_below_diagonal = triangularity.is_lower and _lacks_a_row(
        matrix.head, len(names), triangularity
    )
    for labels in readings:
        if starts_below_diagonal and len(names) > 1 and labels[1:] in (names, names[:-1]):
            return shape([labels[0], *names], first_item=1)
        if triangularity.is_lower and not starts_below_diagonal and labels == names[:-1]:
            return shape(names)
        if triangularity.is_upper and labels[:-1] == names:
            return shape(labels)
        if triangularity.is_upper and len(names) > 1 and names[1:] in (labels, labels[:-1]):
            return shape([names[0], *labels], first_column=1)
    for labels in readings:
        # R writes V1, V2 or mangled names: those go by position.
        in_place = (item_of.get(label, item) == item for item, label in enumerate(labels))
        if len(labels) == len(names) and all(in_place):
            return shape(names)
    if matrix.body.delimiter == BLANKS and item_of.keys().isdisjoint(header):
        return shape(names)  # It was a title.
    odd = [label for label in readings[0] if label not in item_of]
    raise _header_error(
        matrix,
        f"has the id {shown(odd[0])}, which none of the {len(names)} rows has"
        if odd
        else f"does not have the ids of the {len(names)} rows",
    )


def _header_error(matrix: Matrix, fault: str) -> DataError:
    return DataError(
        f"{matrix.body.source.name}: the header {fault}. Distances need a row and a column for "
        f"each item. {OTHER_FORMS}"
    )
