"""Reads a square or a triangle, block by block, straight into the condensed array."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.metrics.condensed import pairs_at, row_offset, row_slice
from hcluster_cli.runtime.memory import require_memory
from hcluster_cli.runtime.work import Work

from .. import arrow
from ..repeats import RepeatedIds
from ..table.cells import shown
from ..table.chunks import Chunk
from ..table.grid import Table
from ..table.numbers import FaultyCell, notation_of
from ..table.options import TableOptions
from .faults import OTHER_FORMS, both, conflict_error, negative_error
from .forms import Condensed, Matrix
from .options import DistanceOptions
from .shape import Shape, Triangularity, find_shape
from .similarities import above_100_error, check_heading, mistaken_error, to_distances
from .values import (
    NOISE,
    SPARSE_WAY_OUT,
    Distances,
    Pairs,
    differ,
    joined,
    positions_by_id,
    require_room,
)


class _Line(NamedTuple):
    place: str
    continues: bool
    values: np.ndarray


class _File(NamedTuple):
    """A matrix whose shape is known."""

    name: str
    shape: Shape
    lines: Callable[[], Iterable[_Line]]
    given: DistanceOptions
    heading: str = ""
    tab_separated: bool = False


def read_matrix(matrix: Matrix, work: Work) -> Distances | Pairs:
    """Read a matrix. A first pass takes only the names, so that each row has its place at once."""
    body = matrix.body
    require_room(max(matrix.declared or 0, len(matrix.head[0])))
    shape = find_shape(matrix, _first_cells(matrix, work))
    if not len(shape.ids):
        raise DataError(f"{body.source.name} holds no distances.")
    corner = (
        matrix.header[0] if matrix.header and matrix.header[0] not in shape.ids.tolist() else ""
    )

    def lines() -> Iterator[_Line]:
        return _unwrapped(_lines(matrix, work))

    return _read(
        _File(body.source.name, shape, lines, body.given, corner, body.delimiter == "\t"), work
    )


def read_condensed(form: Condensed, work: Work) -> Distances | Pairs:
    """Read one column of distances."""
    body = form.body
    parts = work.map(lambda chunk: body.numbers(*form.values(body.rows(chunk))), body.chunks())
    return _read(
        _condensed(list(parts), body.source.name, body.given)._replace(heading=form.heading), work
    )


def read_array(
    table: Table, options: TableOptions, given: DistanceOptions, work: Work
) -> Distances | Pairs | None:
    """Read an array that is square or condensed, or return None if it is neither."""
    name, columns = table.source.name, np.arange(table.width)

    def blocks() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for grid in map(table.grid, table.chunks()):
            try:
                yield grid.lines, grid.numbers(columns, notation_of(options, None)).astype(float)
            except FaultyCell as fault:
                raise DataError(
                    f"{table.place(grid.lines[fault.row], fault.index)}: {fault}."
                ) from None

    def lines() -> Iterator[_Line]:
        for rows, values in blocks():
            yield from (
                _Line(table.row_place(row), False, own)
                for row, own in zip(rows, values, strict=True)
            )

    if table.width == 1:
        return _read(_condensed([values.ravel() for _, values in blocks()], name, given), work)
    if sum(len(chunk.data) for chunk in table.chunks()) != table.width:
        return None
    shape = Shape(Triangularity(False, False, False, True), columns + 1, 0, columns)
    return _read(_File(name, shape, lines, given), work)


def _condensed(parts: list[np.ndarray], name: str, given: DistanceOptions) -> _File:
    """Present the values as an upper triangle without its diagonal."""
    values = np.concatenate(parts)
    count = (1 + math.isqrt(1 + 8 * len(values))) // 2
    if count * (count - 1) // 2 != len(values):
        raise DataError(
            f"{name}: {len(values):,} values in one column are no condensed matrix, which has "
            "n(n-1)/2. For points with one coordinate, leave out --distances or --similarities."
        )
    items = np.arange(count)
    lines = [_Line(name, False, values[row_slice(item, item + 1, count)]) for item in range(count)]
    shape = Shape(Triangularity(False, True, True, False), items + 1, 0, items)
    return _File(name, shape, lines.copy, given)


def _read(file: _File, work: Work) -> Distances | Pairs:
    ids = file.shape.ids
    check_heading(file.heading, file.name, file.given)
    require_room(len(ids))
    RepeatedIds(work).add(ids)
    position, condensed = positions_by_id(ids), np.empty(len(ids) * (len(ids) - 1) // 2)
    diagonal, zeroed = _fill(condensed, position, file, None, work)
    if zeroed:
        _fill(condensed, position, file, zeroed, work)
    absent = to_distances(condensed, diagonal, file.heading, file.name, file.given)
    if np.isnan(condensed.max(initial=0)):
        if absent is None:
            return Pairs(ids, *_given_pairs(condensed, position), file.tab_separated)
        condensed[np.isnan(condensed)] = absent
    return Distances(ids, condensed, position, file.tab_separated)


def _fill(
    condensed: np.ndarray, position: np.ndarray, file: _File, ignored: str | None, work: Work
) -> tuple[np.ndarray, str | None]:
    """Fill in the matrix, without the `ignored` triangle, "upper" or "lower".

    Return its diagonal, and the triangle that is all zeros while the other is not, as in
    plink's square0. Then the matrix must be filled again.
    """
    count, ids = len(position), file.shape.ids
    condensed[:] = np.nan
    offsets, diagonal = row_offset(position, count), np.full(count, np.nan)
    zeroed, conflict = {"upper", "lower"} if count > 2 else set(), None
    for item, line in enumerate(file.lines(), file.shape.first_item):
        row = _full_row(line.values, item, file, line.place)
        diagonal[item] = row[item]
        for side, part in (("lower", row[:item]), ("upper", row[item + 1 :])):
            if side == ignored:
                part[:] = np.nan
            if side in zeroed and part.any():
                zeroed.remove(side)
        own = position[item]
        cells = np.where(position < own, offsets + own, offsets[item] + position)
        condensed[cells[item + 1 :]] = row[item + 1 :]
        here, earlier = row[:item], condensed[cells[:item]]
        if not np.array_equal(here, earlier):
            condensed[cells[:item]] = joined(here, earlier, file.given)
            for other in [] if conflict else np.flatnonzero(differ(here, earlier))[:1]:
                conflict = conflict_error(
                    line.place, both(ids, item, other), here[other], earlier[other]
                )
        if conflict and not zeroed and not file.given.joins_directions:
            raise conflict
        work.progress("Reading", item + 1, count)
    return diagonal, zeroed.pop() if conflict and zeroed else None


def _given_pairs(
    condensed: np.ndarray, position: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the lower item, the higher item and the distance of each pair that has one."""
    is_given = ~np.isnan(condensed)
    require_memory(48 * int(is_given.sum()), "A matrix with absent pairs", SPARSE_WAY_OUT)
    given = np.flatnonzero(is_given)
    one, other = np.argsort(position)[np.array(pairs_at(given, len(position)))]
    return np.minimum(one, other), np.maximum(one, other), condensed[given]


def _first_cells(matrix: Matrix, work: Work) -> list[str]:
    cells: list[str] = []
    for block in work.map(matrix.body.first_cells, matrix.body.chunks()):
        cells += filter(None, block) if matrix.body.wrapped else block
        work.progress("Reading ids", len(cells), None)
    return cells


def _lines(matrix: Matrix, work: Work) -> Iterator[_Line]:
    body = matrix.body

    def parse(chunk: Chunk) -> Iterable[_Line]:
        rows = body.rows(chunk)
        values = np.split(body.numbers(*matrix.values(rows)), np.cumsum(rows.widths - matrix.named))
        continues = arrow.matches(rows.columns([0]), "^$") & body.wrapped
        return map(_Line, map(body.place, rows.lines.tolist()), continues.tolist(), values)

    for block in work.map(parse, body.chunks()):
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


def _full_row(values: np.ndarray, item: int, file: _File, place: str) -> np.ndarray:
    """Check a row, and return its item's values with all items, with NaN where it gives none."""
    ids, (others, least) = file.shape.ids, file.shape.cells(item)
    if len(values) < least or not np.isnan(values[len(others) :]).all():
        raise DataError(
            f"{place}: {len(values)} distances where a matrix of {len(ids)} rows has {least} "
            f"in this one. Mend the row. {OTHER_FORMS}"
        )
    row = np.full(len(ids), np.nan)
    row[others[: len(values)]] = values[: len(others)]
    if not file.given.force and not np.isnan(row[item]):
        _check_diagonal(row, item, file, place)
    if file.given.similarities:
        if (greatest := np.fmax.reduce(row)) > 100 * (1 + NOISE):
            raise above_100_error(place, greatest)
        return row
    if (is_negative := row < -NOISE).any():
        other = int(is_negative.argmax())
        raise negative_error(place, both(ids, item, other), row[other])
    return np.maximum(row, 0)


def _check_diagonal(row: np.ndarray, item: int, file: _File, place: str) -> None:
    own, given = row[item], file.given
    if not given.similarities and abs(own) <= NOISE:
        return
    is_greatest = own >= 0.99 * np.nanmax(row)
    if given.similarities and is_greatest:
        return
    name = shown(str(file.shape.ids[item]))
    is_perfect = is_greatest and (0.99 <= own <= 1 + NOISE or 0.99 <= own / 100 <= 1 + NOISE)
    if abs(own) <= NOISE or is_perfect:
        raise mistaken_error(place, f"{name} has {own:.15g} with itself", given)
    expected = "its greatest similarity" if given.similarities else "0"
    raise DataError(
        f"{place}: {name} has {own:.15g} with itself, not {expected}. A matrix needs as many "
        f"rows as columns. {OTHER_FORMS}"
    )
