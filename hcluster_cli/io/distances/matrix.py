"""Reads the rows of a matrix: from text in blocks, from one column, or from an array."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.metrics.condensed import row_slice
from hcluster_cli.runtime.work import Work

from .. import arrow
from ..table.chunks import Chunk
from ..table.grid import Grid, Table
from ..table.numbers import FaultyCell, notation_of
from ..table.options import TableOptions
from .condensing import Line, MatrixRows, condense
from .forms import Condensed, Matrix
from .options import DistanceOptions
from .shape import Shape, Triangularity, find_shape
from .similarities import meaning_of
from .values import (
    Distances,
    Pairs,
    require_room,
)


def read_matrix(matrix: Matrix, work: Work) -> Distances | Pairs:
    """Read a matrix. A first pass takes only the names, so that each row has its place at once."""
    body = matrix.body
    require_room(max(matrix.declared or 0, len(matrix.head[0])))
    shape = find_shape(matrix, _first_cells(matrix, work))
    if not len(shape.ids):
        raise DataError(f"{body.source.name} holds no distances.")
    corner = matrix.header[0] if matrix.header else ""
    heading = corner if meaning_of(corner) and corner not in shape.ids.tolist() else ""

    def lines() -> Iterator[Line]:
        return _unwrapped(_lines(matrix, work))

    rows = MatrixRows(body.source.name, shape, lines, body.given, heading, body.delimiter == "\t")
    return condense(rows, work)


def read_condensed(form: Condensed, work: Work) -> Distances | Pairs:
    """Read one column of distances."""
    body = form.body
    parts = work.map(lambda chunk: body.numbers(*form.values(body.rows(chunk))), body.chunks())
    rows = _condensed(list(parts), body.source.name, body.given)
    return condense(rows._replace(heading=form.heading), work)


def read_array(
    table: Table, options: TableOptions, given: DistanceOptions, work: Work
) -> Distances | Pairs | None:
    """Read an array that is square or condensed, or return None if it is neither."""
    name, columns = table.source.name, np.arange(table.width)

    def numbers(grid: Grid) -> np.ndarray:
        try:
            return grid.numbers(columns, notation_of(options, None)).astype(float)
        except FaultyCell as fault:
            place = table.place(grid.lines[fault.row], fault.index)
            raise DataError(f"{place}: {fault}.") from None

    def lines() -> Iterator[Line]:
        for grid in map(table.grid, table.chunks()):
            for row, values in zip(grid.lines, numbers(grid), strict=True):
                yield Line(table.row_place(row), False, values)

    if table.width == 1:
        parts = [numbers(table.grid(chunk)).ravel() for chunk in table.chunks()]
        return condense(_condensed(parts, name, given), work)
    if sum(len(chunk.data) for chunk in table.chunks()) != table.width:
        return None
    shape = Shape(Triangularity(False, False, False, True), columns + 1, 0, columns)
    return condense(MatrixRows(name, shape, lines, given), work)


def _condensed(parts: list[np.ndarray], name: str, given: DistanceOptions) -> MatrixRows:
    """Present the values as an upper triangle without its diagonal."""
    values = np.concatenate(parts)
    count = (1 + math.isqrt(1 + 8 * len(values))) // 2
    if count * (count - 1) // 2 != len(values):
        raise DataError(
            f"{name}: {len(values):,} values in one column are no condensed matrix, which has "
            "n(n-1)/2. For points with one coordinate, leave out --distances or --similarities."
        )
    items = np.arange(count)
    lines = [Line(name, False, values[row_slice(item, item + 1, count)]) for item in range(count)]
    shape = Shape(Triangularity(False, True, True, False), items + 1, 0, items)
    return MatrixRows(name, shape, lines.copy, given)


def _first_cells(matrix: Matrix, work: Work) -> list[str]:
    cells: list[str] = []
    for block in work.map(matrix.body.first_cells, matrix.body.chunks()):
        cells += filter(None, block) if matrix.body.wrapped else block
        work.progress("Reading ids", len(cells), None)
    return cells


def _lines(matrix: Matrix, work: Work) -> Iterator[Line]:
    body = matrix.body

    def parse(chunk: Chunk) -> Iterable[Line]:
        rows = body.rows(chunk)
        values = np.split(body.numbers(*matrix.values(rows)), np.cumsum(rows.widths - matrix.named))
        continues = arrow.matches(rows.columns([0]), "^$") & body.wrapped
        return map(Line, map(body.place, rows.lines.tolist()), continues.tolist(), values)

    for block in work.map(parse, body.chunks()):
        yield from block


def _unwrapped(lines: Iterator[Line]) -> Iterator[Line]:
    parts: list[Line] = []
    for line in lines:
        if parts and not line.continues:
            yield _joined(parts)
            parts = []
        if parts or not line.continues:
            parts.append(line)
    if parts:
        yield _joined(parts)


def _joined(parts: list[Line]) -> Line:
    if len(parts) == 1:
        return parts[0]
    return parts[0]._replace(values=np.concatenate([part.values for part in parts]))
