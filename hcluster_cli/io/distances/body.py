"""The rows of a distance file in blocks. Unlike a table's, they may differ in length."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.runtime.work import Work

from ..source import Source
from ..table.chunks import Chunk, Position, checked, cut_chunks, read_bytes_as_utf8
from ..table.grid import Grid
from ..table.numbers import CellError, find_decimal, read_numbers
from ..table.options import TableOptions
from ..table.records import Records, split_records

Value = TypeVar("Value")

_TEN_COLUMN_NAME = re.compile(rb'\n([^\s"][^\r\n"]{0,9}[\x80-\xbf]*)')
# Enough for a row's name. The rest of a long row need not be split to find it.
_START_BYTES = 256
_CONTINUATION = re.compile(rb"\n[ \t]+(?=[-.0-9])")


@dataclass(frozen=True)
class RaggedRows:
    """The rows of one block that are neither empty nor comments."""

    records: Records
    first_cells: np.ndarray
    widths: np.ndarray
    lines: np.ndarray

    def cells(self, start: int, counts: np.ndarray | int) -> Grid:
        """Return, as one long column, `counts` cells of each row from its cell `start` on."""
        begins = self.first_cells + start
        edges = np.column_stack([begins, begins + counts]).ravel()
        bounds = self.records.cell_bounds
        text = _within(self.records.text, bounds[edges])
        sizes = _within(np.diff(bounds), edges)
        return Grid(text, sizes[:, None], np.repeat(self.lines, counts))

    def texts(self, start: int, count: int = 1) -> np.ndarray:
        """Return the strings of `count` cells of each row, from its cell `start` on."""
        return self.cells(start, count).strings([0]).ravel()


def _within(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return the values from the first edge to the second, the third to the fourth, and so on."""
    runs = np.diff(edges, prepend=0, append=len(values))
    return values[np.repeat(np.arange(len(runs)) % 2 == 1, runs)]


@dataclass(frozen=True)
class Body:
    """The part of a distance file that holds the distances, and how to split it."""

    source: Source
    options: TableOptions
    delimiter: str
    start: Position
    ten_column_names: bool = False
    """PHYLIP's strict names, which may hold blanks and may touch the first distance."""
    wrapped: bool = False
    """Whether indented numbers go on with the row above. Such a line gets an empty name."""

    def place(self, line: int) -> str:
        """Name a line, for an error."""
        return f"{self.source.name}, line {line}"

    def chunks(self) -> Iterator[Chunk]:
        """Yield the text in chunks that end where a row ends."""
        reads = read_bytes_as_utf8(self.source, self.options.encoding, self.start.offset)
        return cut_chunks(reads, self.start, self.delimiter, self.source.name)

    def map(self, function: Callable[[RaggedRows], Value], work: Work) -> Iterator[Value]:
        """Yield `function` of each chunk's rows, in order, computed on all threads."""
        return work.map(lambda chunk: function(self.rows(chunk)), self.chunks())

    def as_table_text(self, data: bytes) -> bytes:
        """Quote what PHYLIP marks by position alone."""
        if not self.wrapped:
            return data
        lines = b"\n" + data  # A search for a line break is much faster than one for `^`.
        if self.ten_column_names:
            lines = _TEN_COLUMN_NAME.sub(lambda name: b'\n"%b" ' % name[1].rstrip(), lines)
        return _CONTINUATION.sub(b'\n"" ', lines)[1:]

    def rows(self, chunk: Chunk) -> RaggedRows:
        """Split a chunk into rows."""
        data = self.as_table_text(checked(chunk.data, self.source.name, chunk.start.line))
        records = split_records(data, self.delimiter, chunk.start.line)
        if records.unclosed_line is not None:
            raise DataError(f"{self.place(records.unclosed_line)}: a quotation mark is left open.")
        widths = np.diff(records.row_bounds)
        starts = records.cell_bounds[records.row_bounds]
        kept = np.diff(starts) > widths
        marked = np.flatnonzero(records.text[starts[:-1]] == ord("#"))
        kept[marked] &= ~np.isin(records.text[starts[marked] + 1], list(b"\0 "))
        return RaggedRows(records, records.row_bounds[:-1][kept], widths[kept], records.lines[kept])

    def first_cells(self, chunk: Chunk) -> list[str]:
        """Return the first cell of each row, without splitting the rest of a long one."""
        lines = chunk.data.split(b"\n")
        if len(chunk.data) > 4 * _START_BYTES * len(lines):
            chunk = chunk._replace(data=b"\n".join(map(self._shortened, lines)))
        return self.rows(chunk).texts(0).tolist()

    def _shortened(self, line: bytes) -> bytes:
        """Cut a line short, unless its rest could change how it or other lines are read."""
        delimiter = self.delimiter.encode()
        stop = line.find(delimiter, _START_BYTES)
        is_plain = stop > 0 and line.find(b'"', stop) < 0 and line.find(b"\r", stop, -1) < 0
        return line[:stop] if is_plain and line[:stop].strip(b'" \t' + delimiter) else line

    def with_decimal(self, distances: Callable[[RaggedRows], Grid]) -> "Body":
        """Return the same with the decimal mark that its first distances show, if it has none."""
        if self.options.decimal:
            return self
        with self._placing_cells():
            decimal = find_decimal(distances(self.rows(next(self.chunks()))), [0], self.delimiter)
        return replace(self, options=replace(self.options, decimal=decimal))

    def numbers(self, cells: Grid) -> np.ndarray:
        """Read cells as numbers, with NaN for a missing one."""
        with self._placing_cells():
            return read_numbers(cells, [0], self.options.decimal).ravel()

    @contextmanager
    def _placing_cells(self) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            hint = " If it is a title, give --skip-rows." if error.line == self.start.line else ""
            raise DataError(f"{self.place(error.line)}: {error}.{hint}") from None
