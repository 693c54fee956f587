"""The rows of a distance file in blocks. Unlike a table's, they may differ in length."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.formats.source import Source
from hcluster_cli.formats.table.grid import Grid
from hcluster_cli.formats.table.numbers import CellError, find_decimal, read_numbers
from hcluster_cli.formats.table.options import TableOptions
from hcluster_cli.formats.table.pieces import Piece, Position, checked, cut_pieces, read_chunks
from hcluster_cli.formats.table.records import Records, split_records
from hcluster_cli.geometry.work import Work

Result = TypeVar("Result")

_TEN_COLUMN_NAME = re.compile(rb'\n([^\s"][^\r\n"]{0,9}[\x80-\xbf]*)')
_START_BYTES = 256
_CONTINUATION = re.compile(rb"\n[ \t]+(?=[-.0-9])")


@dataclass(frozen=True)
class Rows:
    """The rows of one block that are neither empty nor comments."""

    records: Records
    first_cells: np.ndarray
    widths: np.ndarray
    lines: np.ndarray

    def cells(self, start: int, counts: np.ndarray | int) -> Grid:
        """As one long column, `counts` cells of each row from its cell `start` on."""
        begins = self.first_cells + start
        edges = np.column_stack([begins, begins + counts]).ravel()
        bounds = self.records.cell_bounds
        text = _within(self.records.text, bounds[edges])
        sizes = _within(np.diff(bounds), edges)
        return Grid(text, sizes[:, None], np.repeat(self.lines, counts))

    def texts(self, start: int, count: int = 1) -> np.ndarray:
        return self.cells(start, count).strings([0]).ravel()


def _within(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The values from the first edge to the second, from the third to the fourth, and so on."""
    runs = np.diff(edges, prepend=0, append=len(values))
    return values[np.repeat(np.arange(len(runs)) % 2 == 1, runs)]


@dataclass(frozen=True)
class Body:
    source: Source
    options: TableOptions
    delimiter: str
    start: Position
    ten_column_names: bool = False
    """PHYLIP's strict names, which may hold blanks and may touch the first distance."""
    wrapped: bool = False
    """Whether indented numbers go on with the row above. Such a line gets an empty name."""

    def place(self, line: int) -> str:
        return f"{self.source.name}, line {line}"

    def pieces(self) -> Iterator[Piece]:
        chunks = read_chunks(self.source, self.options.encoding, self.start.offset)
        return cut_pieces(chunks, self.start, self.delimiter, self.source.name)

    def map(self, function: Callable[[Rows], Result], work: Work) -> Iterator[Result]:
        return work.map(lambda piece: function(self.rows(piece)), self.pieces())

    def as_table_text(self, data: bytes) -> bytes:
        """Quote what PHYLIP marks by position alone."""
        if not self.wrapped:
            return data
        lines = b"\n" + data  # A search for a line break is much faster than one for `^`.
        if self.ten_column_names:
            lines = _TEN_COLUMN_NAME.sub(lambda name: b'\n"%b" ' % name[1].rstrip(), lines)
        return _CONTINUATION.sub(b'\n"" ', lines)[1:]

    def rows(self, piece: Piece) -> Rows:
        data = self.as_table_text(checked(piece.data, self.source.name, piece.start.line))
        records = split_records(data, self.delimiter, piece.start.line)
        if records.unclosed_line is not None:
            raise DataError(f"{self.place(records.unclosed_line)}: a quotation mark is left open.")
        widths = np.diff(records.row_bounds)
        starts = records.cell_bounds[records.row_bounds]
        kept = np.diff(starts) > widths
        marked = np.flatnonzero(records.text[starts[:-1]] == ord("#"))
        kept[marked] &= ~np.isin(records.text[starts[marked] + 1], list(b"\0 "))
        return Rows(records, records.row_bounds[:-1][kept], widths[kept], records.lines[kept])

    def first_cells(self, piece: Piece) -> list[str]:
        lines = piece.data.split(b"\n")
        if len(piece.data) > 4 * _START_BYTES * len(lines):
            piece = piece._replace(data=b"\n".join(map(self._shortened, lines)))
        return self.rows(piece).texts(0).tolist()

    def _shortened(self, line: bytes) -> bytes:
        """Its first cells alone, unless the rest could change how they or other lines are read."""
        delimiter = self.delimiter.encode()
        stop = line.find(delimiter, _START_BYTES)
        is_plain = stop > 0 and line.find(b'"', stop) < 0 and line.find(b"\r", stop, -1) < 0
        return line[:stop] if is_plain and line[:stop].strip(b'" \t' + delimiter) else line

    def with_decimal(self, distances: Callable[[Rows], Grid]) -> Body:
        """The same, with the decimal mark that the first distances show, unless one was given."""
        if self.options.decimal:
            return self
        with self._placing_cells():
            decimal = find_decimal(distances(self.rows(next(self.pieces()))), [0], self.delimiter)
        return replace(self, options=replace(self.options, decimal=decimal))

    def numbers(self, cells: Grid) -> np.ndarray:
        with self._placing_cells():
            return read_numbers(cells, [0], self.options.decimal).ravel()

    @contextmanager
    def _placing_cells(self) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            hint = " If it is a title, give --skip-rows." if error.line == self.start.line else ""
            raise DataError(f"{self.place(error.line)}: {error}.{hint}") from None
