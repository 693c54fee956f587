"""Delimited text as a table: which of its lines are rows."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from hcluster_cli.errors import DataError, counted

from .. import arrow
from ..source import Source, checked
from .cells import is_number
from .chunks import Chunk, Position, text_chunks
from .grid import Columns, Grid, Table
from .layout import find_layout
from .numbers import FaultyCell, Notation, read_numbers
from .options import TableOptions
from .records import Records
from .splitting import read_records

_COMMENT_MARKS = "#%!"


class TextGrid(Grid):
    """Rows of text. Any cells beyond the `width` are empty."""

    def __init__(self, records: Records, width: int, words: Sequence[int] = ()) -> None:
        self._records, self._width, self._words, self.lines = records, width, words, records.lines

    def rows(self, start: int, stop: int) -> "TextGrid":
        return TextGrid(self._records.select(slice(start, stop)), self._width, self._words)

    def texts(self, columns: Columns) -> pa.Array:
        return self._records.columns(columns)

    def arrays(self, columns: Columns | None = None) -> list[pa.Array]:
        chosen = range(self._width) if columns is None else columns
        return [self.texts([column]) for column in chosen]

    def numbers(self, columns: Columns, notation: Notation) -> np.ndarray:
        if self._records.stride > 1 and not notation.currencies:
            with suppress(FaultyCell):  # The first fault is to be found row by row.
                values = read_numbers(self._records.by_columns(columns), notation)
                return values.reshape(len(columns), len(self)).T
        return super().numbers(columns, notation)

    def tally(self, columns: Columns, na: Sequence[str]) -> np.ndarray:
        numbers, words = super().tally(columns, na)
        digits = numbers * np.array([column in self._words for column in columns], bool)
        return np.array([numbers - digits, words + digits])


@dataclass(frozen=True, eq=False)
class TextTable(Table):
    """One delimited file."""

    options: TableOptions
    separator: str
    words: Sequence[int] = ()
    """The columns that are text even where they look like numbers, as a workbook can have."""

    @property
    def delimiter(self) -> str:
        return self.separator

    def chunks(self, start: Position | None = None, is_glance: bool = False) -> Iterator[Chunk]:
        return text_chunks(
            self.source, self.options, self.delimiter, start or self.start, is_glance
        )

    def grid(self, chunk: Chunk) -> Grid:
        """Split a chunk, leave out comments and repeats of the header, and refuse a ragged row."""
        name, line = self.source.name, chunk.start.line
        data = checked(chunk.data, name, line)
        if not data.isascii():  # Each of several files that were joined may have had a BOM.
            data = (b"\n" + data).replace(b"\n" + codecs.BOM_UTF8, b"\n")[1:]
        records = read_records(data, self.delimiter, self.options, name, line)
        if any(mark.encode() in data for mark in _COMMENT_MARKS):
            records = records.without(self._comments(records))
        if (records.widths != self.width).any():
            self._refuse_ragged(records)
        return TextGrid(records.without(self._headers(records)), self.width, self.words)

    def _comments(self, records: Records) -> np.ndarray:
        """Find the comments. A row that fits the table is data even with a #, as the id `#1` is."""
        rows = np.concatenate([records.beginning_with(mark) for mark in _COMMENT_MARKS])
        marked = records.select(rows)
        is_spaced = arrow.matches(marked.columns([0]), "^[#%]([ #%]|$)")
        if self.width == 1:
            return rows[is_spaced]
        return rows[(marked.widths != self.width) & (is_spaced | (marked.widths == 1))]

    def _refuse_ragged(self, records: Records) -> None:
        is_ragged = (records.widths < self.width) | records.filled_from(self.width)
        for row in np.flatnonzero(is_ragged)[:1]:
            count = int(records.widths[row])
            mend = (
                "Quote a cell that holds the delimiter"
                if count > self.width
                else "Mend or remove the row"
            )
            raise DataError(
                f"{self.row_place(records.lines[row])}: {counted(count, 'cell')} where the table "
                f"has {self.width}. {mend}; if the layout was misjudged, give --delimiter or "
                "--skip-rows."
            )

    def _headers(self, records: Records) -> np.ndarray:
        """Find the rows that repeat the header, as `cat` leaves them."""
        if not self.header or not len(records.lines):
            return np.zeros(0, int)
        rows = records.beginning_with(self.header[0]) if self.header[0] else records.blank_first()
        for column, name in enumerate(self.header):
            if not len(rows):
                return rows
            cells = records.select(rows).columns([column])
            rows = rows[arrow.to_numpy(arrow.call("equal", cells, name))]
        if not len(rows) or not all(map(is_number, self.header)):
            return rows
        if self.options.header:
            return rows[:0]
        raise DataError(
            f"{self.row_place(records.lines[rows[0]])}: this could be a row, or the header again. "
            "Remove it if it is the header, and else give --header."
        )


def open_text(source: Source, options: TableOptions, words: Sequence[int] = ()) -> TextTable:
    """Find the layout of delimited text, as far as the options do not give it."""
    delimiter, header, width, start, options = find_layout(source, options)
    return TextTable(source, header, width, start, options, delimiter, words)
