"""The rows of a distance file in blocks. Unlike a table's, they may differ in length."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from .. import arrow
from ..source import Source, checked
from ..table.chunks import Chunk, Position, text_chunks
from ..table.numbers import CellError, FaultyCell, notation_of, read_numbers
from ..table.options import TableOptions
from ..table.records import Records
from ..table.splitting import read_records
from .faults import OTHER_FORMS
from .options import DistanceOptions

_TEN_COLUMN_NAME = re.compile(rb'\n([^\s"][^\r\n"]{0,9}[\x80-\xbf]*)')
# Enough for a row's name. The rest of a long row need not be split to find it.
_START_BYTES = 256
_CONTINUATION = re.compile(rb"\n[ \t]+(?=[-.0-9])")


@dataclass(frozen=True)
class Body:
    """The part of a distance file that holds the distances, and how to split it."""

    source: Source
    options: TableOptions
    given: DistanceOptions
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
        return text_chunks(self.source, self.options, self.delimiter, self.start)

    def as_table_text(self, data: bytes) -> bytes:
        """Quote what PHYLIP marks by position alone."""
        if not self.wrapped:
            return data
        lines = b"\n" + data  # A search for a line break is much faster than one for `^`.
        if self.ten_column_names:
            lines = _TEN_COLUMN_NAME.sub(lambda name: b'\n"%b" ' % name[1].rstrip(), lines)
        return _CONTINUATION.sub(b'\n"" ', lines)[1:]

    def rows(self, chunk: Chunk) -> Records:
        """Split a chunk into the rows that are neither empty nor comments."""
        name, line = self.source.name, chunk.start.line
        data = self.as_table_text(checked(chunk.data, name, line))
        rows = read_records(data, self.delimiter, self.options, name, line)
        marked = rows.beginning_with("#")
        return rows.without(marked[arrow.matches(rows.select(marked).columns([0]), "^#( |$)")])

    def first_cells(self, chunk: Chunk) -> list[str]:
        """Return the first cell of each row, without splitting the rest of a long one."""
        lines = chunk.data.split(b"\n")
        if len(chunk.data) > 4 * _START_BYTES * len(lines):
            chunk = chunk._replace(data=b"\n".join(map(self._shortened, lines)))
        return self.rows(chunk).columns([0]).to_pylist()

    def _shortened(self, line: bytes) -> bytes:
        """Cut a line short, unless its rest could change how it or other lines are read."""
        delimiter = self.delimiter.encode()
        stop = line.find(delimiter, _START_BYTES)
        is_plain = (
            stop > 0
            and line.find(self.options.quote_mark.encode() or b'"', stop) < 0
            and line.find(b"\r", stop, -1) < 0
        )
        return line[:stop] if is_plain and line[:stop].strip(b'" \t' + delimiter) else line

    def numbers(self, cells: pa.Array, lines: np.ndarray) -> np.ndarray:
        """Read cells as numbers, with NaN for a missing one. `lines` has the line of each."""
        try:
            return read_numbers(cells, notation_of(self.options, self.delimiter))
        except FaultyCell as fault:
            line = lines[fault.row]
            is_first = line == self.start.line
            hint = f" If it is a title, give --skip-rows. {OTHER_FORMS}" if is_first else ""
            raise CellError(f"{self.place(line)}: {fault}.{hint}") from None
