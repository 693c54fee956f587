"""Reads a square or a triangle, block by block, straight into the condensed array."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.metrics.condensed import pairs_at, row_offset
from hcluster_cli.runtime.memory import require_memory
from hcluster_cli.runtime.work import Work

from ..repeats import RepeatedIds
from ..table.cells import shown
from ..table.grid import Grid
from .body import RaggedRows
from .faults import both, conflict_error, negative_error, similarity_error
from .form import Matrix
from .shape import Shape, find_shape
from .values import NOISE, Distances, Pairs, differ, midpoint, positions_by_id

_WAY_OUT = "List only the close pairs, and cut by single linkage at a --height."


class _Line(NamedTuple):
    number: int
    continues: bool
    values: np.ndarray


def read_matrix(matrix: Matrix, work: Work) -> Distances | Pairs:
    """Read a matrix. A first pass takes only the names, so that each row has its place at once."""
    _require_room(max(matrix.declared or 0, len(matrix.head[0])))
    shape = find_shape(matrix, _first_cells(matrix, work))
    if not (count := len(shape.ids)):
        raise DataError(f"{matrix.body.source.name} holds no distances.")
    _require_room(count)
    RepeatedIds(work).add(shape.ids)
    condensed = np.full(count * (count - 1) // 2, np.nan)
    position = positions_by_id(shape.ids)
    offsets = row_offset(position, count)

    for item, line in enumerate(_unwrapped(_lines(matrix, work)), shape.first_item):
        place = matrix.body.place(line.number)
        row = _full_row(line.values, item, shape, place)
        own = position[item]
        cells = np.where(position < own, offsets + own, offsets[item] + position)
        condensed[cells[item + 1 :]] = row[item + 1 :]
        earlier = condensed[cells[:item]]
        if not np.array_equal(row[:item], earlier):
            condensed[cells[:item]] = _reconciled(row[:item], earlier, shape.ids, place)
        work.progress("Reading", item + 1, count)

    tab_separated = matrix.body.delimiter == "\t"
    if not np.isnan(condensed.max(initial=0)):
        return Distances(shape.ids, condensed, position, tab_separated)
    return Pairs(shape.ids, *_given_pairs(condensed, position), tab_separated)


def _given_pairs(
    condensed: np.ndarray, position: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the lower item, the higher item and the distance of each pair that has one."""
    is_given = ~np.isnan(condensed)
    require_memory(48 * int(is_given.sum()), "A matrix with absent pairs", _WAY_OUT)
    given = np.flatnonzero(is_given)
    one, other = np.argsort(position)[np.array(pairs_at(given, len(position)))]
    return np.minimum(one, other), np.maximum(one, other), condensed[given]


def _require_room(count: int) -> None:
    require_memory(4 * count * count, f"A matrix of {count:,} items", _WAY_OUT)


def _first_cells(matrix: Matrix, work: Work) -> list[str]:
    cells: list[str] = []
    for block in work.map(matrix.body.first_cells, matrix.body.chunks()):
        cells += filter(None, block) if matrix.body.wrapped else block
        work.progress("Reading ids", len(cells), None)
    return cells


def _lines(matrix: Matrix, work: Work) -> Iterator[_Line]:
    def distances(rows: RaggedRows) -> Grid:
        return rows.cells(matrix.named, rows.widths - matrix.named)

    def parse(rows: RaggedRows) -> Iterable[_Line]:
        values = np.split(body.numbers(distances(rows)), np.cumsum(rows.widths - matrix.named))
        continues = rows.texts(0) == "" if body.wrapped else np.zeros(len(rows.lines), bool)
        return map(_Line, rows.lines.tolist(), continues.tolist(), values)

    body = matrix.body.with_decimal(distances)
    for block in body.map(parse, work):
        yield from block


def _unwrapped(lines: Iterator[_Line]) -> Iterator[_Line]:
    parts: list[_Line] = []
    for line in lines:
        if parts and not line.continues:
            yield _joined(parts)
            parts = []
        if parts or not line.continues:
            parts.append(line)
    if parts:
        yield _joined(parts)


def _joined(parts: list[_Line]) -> _Line:
    if len(parts) == 1:
        return parts[0]
    return parts[0]._replace(values=np.concatenate([part.values for part in parts]))


def _full_row(values: np.ndarray, item: int, shape: Shape, place: str) -> np.ndarray:
    """Check a row, and return its item's distances to all items, with NaN where it gives none."""
    others, least = shape.cells(item)
    if len(values) < least or not np.isnan(values[len(others) :]).all():
        raise DataError(
            f"{place}: {len(values)} distances where a matrix of {len(shape.ids)} rows has {least} "
            "in this one. Mend the row; for a table of points, leave out --distances."
        )
    row = np.full(len(shape.ids), np.nan)
    row[others[: len(values)]] = values[: len(others)]
    if abs(own := row[item]) > NOISE:
        if min(abs(own - 1), abs(own / 100 - 1)) <= NOISE and own + NOISE >= np.nanmax(row):
            raise similarity_error(place, own)
        raise DataError(
            f"{place}: {shown(str(shape.ids[item]))} is {own:.15g} from itself, not 0. These must "
            "be distances, not similarities or points, with as many rows as columns."
        )
    if (is_negative := row < -NOISE).any():
        other = int(is_negative.argmax())
        raise negative_error(place, both(shape.ids, item, other), row[other])
    return np.maximum(row, 0)


def _reconciled(here: np.ndarray, earlier: np.ndarray, ids: np.ndarray, place: str) -> np.ndarray:
    """Return an item's distances to those before it, from its own row and from theirs."""
    if (conflicts := differ(here, earlier)).any():
        other = int(conflicts.argmax())
        raise conflict_error(place, both(ids, len(here), other), here[other], earlier[other])
    return midpoint(here, earlier)
