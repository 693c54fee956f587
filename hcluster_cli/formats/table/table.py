"""One file whose layout is known: its pieces, their cells and their numbers."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.formats.source import Source
from hcluster_cli.formats.table.cells import shown
from hcluster_cli.formats.table.grid import Columns, Grid, to_grid
from hcluster_cli.formats.table.layout import Layout, find_layout
from hcluster_cli.formats.table.numbers import CellError, find_decimal, read_numbers
from hcluster_cli.formats.table.options import TableOptions
from hcluster_cli.formats.table.pieces import Piece, checked, cut_pieces, is_utf8, read_chunks
from hcluster_cli.formats.table.records import split_records


@dataclass(frozen=True)
class Table:
    source: Source
    options: TableOptions
    layout: Layout

    @property
    def can_seek(self) -> bool:
        """Whether a piece's offset is its place in the file."""
        return not self.source.packing and is_utf8(self.options.encoding)

    def pieces(self) -> Iterator[Piece]:
        start = self.layout.start
        chunks = read_chunks(self.source, self.options.encoding, start.offset)
        return cut_pieces(chunks, start, self.layout.delimiter, self.source.name)

    def grid(self, piece: Piece) -> Grid:
        data = checked(piece.data, self.source.name, piece.start.line)
        records = split_records(data, self.layout.delimiter, piece.start.line)
        return to_grid(records, self.layout.width, self.source.name)

    def with_decimal(self, columns: Columns) -> Table:
        """The same table with the decimal mark that these columns show, unless one was given."""
        if self.options.decimal:
            return self
        with self._naming_cells():
            decimal = find_decimal(self.grid(next(self.pieces())), columns, self.layout.delimiter)
        return replace(self, options=replace(self.options, decimal=decimal))

    def numbers(self, grid: Grid, columns: Columns) -> np.ndarray:
        with self._naming_cells():
            return read_numbers(grid, columns, self.options.decimal)

    def place(self, line: int, column: int) -> str:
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
    """Each file has its own dialect, but all have the first one's columns."""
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
    return ", ".join(map(shown, names[:12])) + (", ..." if len(names) > 12 else "")
