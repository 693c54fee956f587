"""A block of rows that all have the table's width, held as bytes rather than as strings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hcluster_cli.errors import DataError

from ..text import Cells, end_to_end, join_cells, render
from .records import Records

Columns = Sequence[int] | np.ndarray


@dataclass(frozen=True)
class Grid:
    """Rows of cells, each with the line on which it starts."""

    text: np.ndarray
    """The cells row by row, each followed by a NUL."""
    sizes: np.ndarray
    """Rows by columns: each cell's bytes, with its NUL."""
    lines: np.ndarray

    def __len__(self) -> int:
        return len(self.lines)

    def rows(self, start: int, stop: int) -> "Grid":
        """Return the rows from `start` up to `stop`."""
        sizes = self.sizes[start:stop]
        offset = self.sizes[:start].sum()
        return Grid(self.text[offset : offset + sizes.sum()], sizes, self.lines[start:stop])

    def select(self, columns: Columns) -> np.ndarray:
        """Return the `text` of these columns alone, in the file's order."""
        if len(columns) == self.sizes.shape[1]:
            return self.text
        if not len(columns):
            return self.text[:0]
        wanted = np.zeros(self.sizes.shape[1], bool)
        wanted[columns] = True
        return self.text[np.repeat(np.tile(wanted, len(self)), self.sizes.ravel())]

    def arrange(self, cells: np.ndarray, columns: Columns) -> np.ndarray:
        """Arrange one value for each cell of `select(columns)` as rows by `columns`."""
        table = cells.reshape(len(self), len(columns))
        if (np.diff(columns) > 0).all():
            return table
        return table.take(np.argsort(np.argsort(columns)), axis=1)

    def strings(self, columns: Columns) -> np.ndarray:
        """Return the cells of these columns as strings."""
        cells = self.select(columns).tobytes().decode().split("\0")[:-1]
        return self.arrange(np.array(cells, object), columns)

    def joined(self, delimiter: str) -> Cells:
        """Return each row as a line of delimited text, without its line break."""
        data = self.text.tobytes()
        if any(special in data for special in (delimiter.encode(), b'"', b"\n", b"\r")):
            return join_strings(self.strings(np.arange(self.sizes.shape[1])), delimiter)
        text = self.text + (self.text == 0) * np.uint8(ord(delimiter))
        return end_to_end(text, self.sizes.sum(axis=1) - 1, between=1)


def join_strings(table: np.ndarray, delimiter: str) -> Cells:
    """Return each row of a table of strings as a line of delimited text, quoted where needed."""
    cells = render(table.ravel(), delimiter)
    text = np.frombuffer(join_cells([cells], [delimiter.encode()]), np.uint8)
    return end_to_end(text, (cells.lengths + 1).reshape(table.shape).sum(axis=1) - 1, between=1)


def to_grid(records: Records, width: int, name: str) -> Grid:
    """Leave out empty rows, comments and empty cells past the width, and refuse a ragged row."""
    if records.unclosed_line is not None:
        raise DataError(
            f"{name}, line {records.unclosed_line}: a quotation mark opens a cell and nothing "
            "closes it. Close it or remove it."
        )
    counts = np.diff(records.row_bounds)
    starts = records.cell_bounds[records.row_bounds]
    is_data = (np.diff(starts) > counts) & ~_comments(records, starts[:-1], width)
    sizes = np.diff(records.cell_bounds)
    if is_data.all() and (counts == width).all():
        return Grid(records.text, sizes.reshape(-1, width), records.lines)
    wanted = np.where(is_data, np.minimum(counts, width), 0)
    spare_bytes = starts[1:] - records.cell_bounds[records.row_bounds[:-1] + wanted]
    ragged = np.flatnonzero(is_data & (spare_bytes != counts - width))
    if len(ragged):
        raise _ragged_error(f"{name}, line {records.lines[ragged[0]]}", counts[ragged[0]], width)
    keep = np.arange(len(sizes)) < np.repeat(records.row_bounds[:-1] + wanted, counts)
    text = records.text[np.repeat(keep, sizes)]
    return Grid(text, sizes[keep].reshape(-1, width), records.lines[is_data])


def _comments(records: Records, starts: np.ndarray, width: int) -> np.ndarray:
    """Mark the comments. A row that fits the table is data even with a #, as in the id `#1`."""
    marked = records.text[starts] == ord("#")
    rows = np.flatnonzero(marked)
    if not len(rows):  # `np.isin` imports numpy.ma, which a small job should not wait for.
        return marked
    counts = records.row_bounds[rows + 1] - records.row_bounds[rows]
    spaced = np.isin(records.text[starts[rows] + 1], list(b"\0 #"))
    marked[rows] = spaced if width == 1 else (counts != width) & (spaced | (counts == 1))
    return marked


def _ragged_error(place: str, count: int, width: int) -> DataError:
    mend = "Quote a cell that holds the delimiter" if count > width else "Mend or remove the row"
    return DataError(
        f"{place}: {count} cell{'s' * int(count != 1)} where the table has {width}. {mend}; "
        "if the layout was misjudged, give --delimiter or --skip-rows."
    )
