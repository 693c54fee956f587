"""One file whose layout is known: its chunks, their cells and their numbers."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from hcluster_cli.errors import DataError

from ..source import Source
from .cells import shown
from .chunks import Chunk, checked, cut_chunks, is_utf8, read_bytes_as_utf8
from .grid import Columns, Grid, to_grid
from .layout import Layout, find_layout
from .numbers import CellError, find_decimal, read_numbers
from .options import TableOptions
from .records import split_records


@dataclass(frozen=True)
class Table:
    """One delimited file."""

    source: Source
    options: TableOptions
    layout: Layout

    @property
    def can_seek(self) -> bool:
        """Say if a chunk's offset is its place in the file."""
        return not self.source.packing and is_utf8(self.options.encoding)

    def chunks(self) -> Iterator[Chunk]:
        """Yield the rows of data in chunks."""
        start = self.layout.start
        reads = read_bytes_as_utf8(self.source, self.options.encoding, start.offset)
        return cut_chunks(reads, start, self.layout.delimiter, self.source.name)

    def grid(self, chunk: Chunk) -> Grid:
        """Split a chunk into cells."""
        data = checked(chunk.data, self.source.name, chunk.start.line)
        records = split_records(data, self.layout.delimiter, chunk.start.line)
        return to_grid(records, self.layout.width, self.source.name)

    def with_decimal(self, columns: Columns) -> "Table":
        """Return the table with the decimal mark that these columns show, if none was given."""
        if self.options.decimal:
            return self
        with self._naming_cells():
            decimal = find_decimal(self.grid(next(self.chunks())), columns, self.layout.delimiter)
        return replace(self, options=replace(self.options, decimal=decimal))

    def numbers(self, grid: Grid, columns: Columns) -> np.ndarray:
        """Read these columns as floats, or raise a DataError that names the cell."""
        with self._naming_cells():
            return read_numbers(grid, columns, self.options.decimal)

    def place(self, line: int, column: int) -> str:
        """Name a cell, for an error."""
        name = self.layout.header[column] if self.layout.header else ""
        return f"{self.source.name}, line {line}, column {shown(name) if name else column + 1}"

    @contextmanager
    def _naming_cells(self) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            is_first = error.line == self.layout.start.line
            hint = " If the header is not the line above, give --skip-rows." if is_first else ""
            raise DataError(
                f"{self.place(error.line, error.column)}: {error}, or leave the column out with "
                f"--exclude.{hint}"
            ) from None


def open_tables(sources: list[Source], options: TableOptions) -> list[Table]:
    """Find each file's layout. Each has its own dialect, but all have the first one's columns."""
    tables = [Table(source, options, find_layout(source, options)) for source in sources]
    first = tables[0]
    for table in tables[1:]:
        layout = table.layout
        if layout.width != first.layout.width or layout.header not in (None, first.layout.header):
            raise DataError(
                f"{table.source.name} has {_describe(layout)}, but {first.source.name} has "
                f"{_describe(first.layout)}. Files read together need the same columns, in order."
            )
    return tables


def _describe(layout: Layout) -> str:
    names = list_names(layout.header) if layout.header else "no header"
    return f"{layout.width} columns ({names})"


def list_names(names: tuple[str, ...] | list[str]) -> str:
    """List the first few names, for a message."""
    return ", ".join(map(shown, names[:12])) + (", ..." if len(names) > 12 else "")
