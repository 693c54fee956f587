"""Splits text into rows of cells, with Arrow's CSV reader.

Arrow needs rows of one length, and pays for each column of each chunk. So ragged or wide text is
handed to it as one long column: each cell on a line of its own, and a null after each row.
"""

import codecs
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from hcluster_cli.errors import DataError

from .. import arrow
from . import quotes
from .cells import is_number, is_word
from .options import BLANKS, TableOptions

_LINE_ENDS = {b"\r\n": b"\0\0\0", b"\r": b"\0\0", b"\n": b"\0"}
"""The cell that stands for each. The text itself has no NUL."""
# In more columns than this, one long column is as quick.
_MOST_COLUMNS = 64


class Records(NamedTuple):
    """Rows of any width."""

    cells: pa.Array
    """Without quotes or padding."""
    starts: np.ndarray
    """Each row's first cell."""
    widths: np.ndarray
    lines: np.ndarray
    """The line on which each row starts."""
    stride: int = 1
    """From one cell of a row to the next."""

    def select(self, rows: np.ndarray | slice) -> "Records":
        """Return these of the rows."""
        return self._replace(
            starts=self.starts[rows], widths=self.widths[rows], lines=self.lines[rows]
        )

    def without(self, rows: np.ndarray) -> "Records":
        """Return all rows but these."""
        return self.select(np.delete(np.arange(len(self.lines)), rows)) if len(rows) else self

    def columns(self, columns: Sequence[int] | np.ndarray) -> pa.Array:
        """Return these cells of each row, row by row. Every row must have them."""
        if len(columns) == 1:
            return self.by_columns(columns)
        if len(columns) > _MOST_COLUMNS and len(self.starts) and (np.diff(columns) == 1).all():
            return self._runs(self.starts + columns[0], np.full(len(self.starts), len(columns)))
        steps = np.asarray(columns, int) * self.stride
        return arrow.call("take", self.cells, np.add.outer(self.starts, steps).ravel())

    def by_columns(self, columns: Sequence[int] | np.ndarray) -> pa.Array:
        """Return the same cells column by column, without a copy if they lie so already."""
        steps = np.asarray(columns, int) * self.stride
        if len(steps) and len(self.starts) == self.stride > 1 and (np.diff(columns) == 1).all():
            return self.cells[steps[0] : steps[-1] + self.stride]
        return arrow.call("take", self.cells, np.add.outer(steps, self.starts).ravel())

    def cells_from(self, column: int) -> pa.Array:
        """Return each row's cells from this one on."""
        counts = np.maximum(self.widths - column, 0)
        if counts.sum() > _MOST_COLUMNS * len(counts):
            return self._runs(self.starts + column, counts)
        origins = np.repeat(self.starts + (self.widths - np.cumsum(counts)) * self.stride, counts)
        return arrow.call("take", self.cells, origins + np.arange(len(origins)) * self.stride)

    def _runs(self, starts: np.ndarray, counts: np.ndarray) -> pa.Array:
        """Copy whole runs of cells, which is quicker than each alone. Wide rows have no stride."""
        return pa.concat_arrays(list(map(self.cells.slice, starts.tolist(), counts.tolist())))

    def filled_from(self, column: int) -> np.ndarray:
        """Say for each row if any of its cells from this one on is not empty."""
        stops = np.cumsum(np.maximum(self.widths - column, 0))
        return np.diff(arrow.bytes_of(self.cells_from(column))[1][stops], prepend=0) > 0

    def blank_first(self) -> np.ndarray:
        """Return the rows whose first cell is empty."""
        offsets = arrow.bytes_of(self.cells)[1]
        return np.flatnonzero(offsets.take(self.starts) == offsets[1:].take(self.starts))

    def beginning_with(self, text: str) -> np.ndarray:
        """Return the rows whose first cell begins with the first byte of `text`."""
        data, offsets = arrow.bytes_of(self.cells)
        if not len(data):
            return np.zeros(0, int)
        rows = np.flatnonzero(data.take(offsets[self.starts], mode="clip") == text.encode()[0])
        return rows[offsets[self.starts[rows] + 1] > offsets[self.starts[rows]]]

    def strings(self) -> list[list[str]]:
        """Return each row's cells as strings."""
        cells, stops = self.cells_from(0).to_pylist(), np.cumsum(self.widths).tolist()
        return [cells[start:stop] for start, stop in pairwise([0, *stops])]


def line_breaks(data: bytes) -> int:
    """Count the line breaks: LF, CR LF and a lone CR."""
    feeds = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
    return feeds + data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else feeds


def split_records(data: bytes, delimiter: str, quote: str, first_line: int) -> Records:
    """Split UTF-8 text without NULs, which ends with a line break. Empty rows are kept."""
    return _split(quotes.strictly_quoted(data, delimiter, quote), delimiter, quote, first_line)


def read_records(
    data: bytes, delimiter: str, options: TableOptions, name: str, first_line: int
) -> Records:
    """Split such text without its empty rows, and refuse a quotation mark that looks stray."""
    strict = quotes.strictly_quoted(data, delimiter, options.quote_mark)
    if (
        strict is not data
        and (at := strict.replace(quotes.RUNNING, quotes.UNCLOSED).find(quotes.UNCLOSED)) >= 0
    ):
        raise DataError(
            f"{name}, line {first_line + line_breaks(data[:at])}: a quotation mark is left open. "
            "Close it, or give --quote none if such marks are only text."
        )
    records = _split(strict, delimiter, options.quote_mark, first_line)
    if options.quote is None and b'"' in data and len(records.lines) < line_breaks(data):
        _refuse_swallowed_rows(records, split_records(data, delimiter, "", first_line), name)
    blank = records.blank_first()
    return records.without(blank[~records.select(blank).filled_from(1)]) if len(blank) else records


def _split(text: bytes, delimiter: str, quote: str, first_line: int) -> Records:
    """Split strictly quoted text, and trim the blanks around its cells."""
    mark, border = quote.encode(), delimiter.encode()
    padding = [
        own for own in (b" ", b"\t") if delimiter != BLANKS and own != border and own in text
    ]
    for blank in (
        padding if mark and mark in text else ()
    ):  # Within quotes, blanks outlast trimming.
        text = text.replace(mark + blank, mark + quotes.NOTHING + blank)
        text = text.replace(blank + mark, blank + quotes.NOTHING + mark)
    records = _in_columns(text, delimiter, quote, first_line) or _in_one_column(
        text, delimiter, quote, first_line
    )
    cells = records.cells
    if padding:
        cells = arrow.call("ascii_trim", cells, options=arrow.compute.TrimOptions(" \t"))
    for stand_in in (quotes.NOTHING, quotes.LITERAL, quotes.UNCLOSED, quotes.RUNNING):
        if stand_in in text:
            cells = arrow.replaced(cells, stand_in, b"" if stand_in == quotes.NOTHING else mark)
    return records._replace(cells=cells)


def _in_columns(text: bytes, delimiter: str, quote: str, first_line: int) -> Records | None:
    """Split text whose lines are rows of the same few columns, or return None if they are not."""
    width = text.count(delimiter.encode(), 0, text.find(b"\n")) + 1
    if delimiter == BLANKS or width > _MOST_COLUMNS or text.startswith(codecs.BOM_UTF8):
        return None
    try:
        columns = _parsed(text, width, delimiter, quote)
    except pa.ArrowInvalid:
        return None
    count = len(columns[0])
    if quote and quote.encode() in text and count < line_breaks(text):
        return None
    rows, widths = np.arange(count), np.broadcast_to(width, count)
    return Records(pa.concat_arrays(columns), rows, widths, rows + first_line, stride=count)


def _in_one_column(text: bytes, delimiter: str, quote: str, first_line: int) -> Records:
    border, is_quoted = delimiter.encode(), bool(quote) and quote.encode() in text
    stand_ins = {end: border + own + border for end, own in _LINE_ENDS.items() if end[:1] in text}
    for end, stand_in in stand_ins.items():
        text = text.replace(end, stand_in)
    # Both blanks become line breaks, but each its own, so that quoted ones can be restored.
    breaks = dict(
        zip([b" ", b"\t"] if delimiter == BLANKS else [border], [b"\n", b"\r"], strict=False)
    )
    column = np.frombuffer(b"\0\n" + text, np.uint8)
    for old, new in breaks.items():
        change = (column == ord(old)).view(np.uint8)
        change *= ord(old) ^ ord(new)
        column = np.bitwise_xor(change, column, out=change)
    (cells,) = _parsed(column, 1, delimiter, quote, list(_LINE_ENDS.values()))
    ends = np.flatnonzero(arrow.to_numpy(arrow.call("is_null", cells)))
    lines = np.arange(first_line, first_line + len(ends) - 1)
    if is_quoted and (arrow.bytes_of(cells)[0] <= ord("\r")).any():
        options = arrow.compute.MatchSubstringOptions("\n\0")
        within = arrow.to_numpy(arrow.call("count_substring", cells, options=options))
        lines += np.nancumsum(within).astype(int)[ends[:-1]]
        for typed, stand_in in [*breaks.items(), *stand_ins.items()]:
            cells = arrow.replaced(cells, stand_in, typed)
    return Records(cells, ends[:-1] + 1, np.diff(ends) - 1, lines)


def _parsed(
    text: bytes | np.ndarray, width: int, delimiter: str, quote: str, nulls: Sequence[bytes] = ()
) -> list[pa.Array]:
    names = list(map(str, range(width)))
    table = csv.read_csv(
        pa.py_buffer(text),
        csv.ReadOptions(column_names=names, block_size=len(text) + 1, use_threads=False),
        csv.ParseOptions(
            delimiter=delimiter, quote_char=quote or False, ignore_empty_lines=delimiter == BLANKS
        ),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, arrow.TEXT),
            null_values=nulls,
            strings_can_be_null=bool(nulls),
            check_utf8=False,
        ),
    )
    return [column.chunk(0) for column in table.columns]


def _refuse_swallowed_rows(records: Records, unquoted: Records, name: str) -> None:
    """Refuse a quoted cell that runs over several lines which are alike as rows with numbers."""
    starts = records.lines - records.lines[0]
    spans = np.diff(starts, append=len(unquoted.lines))
    is_as_wide = unquoted.widths == np.repeat(unquoted.widths[starts], spans)
    is_suspect = np.add.reduceat(is_as_wide, starts, dtype=int) > 1
    for start, stop in zip(starts[is_suspect], (starts + spans)[is_suspect], strict=True):
        rows = unquoted.select(slice(start, stop)).strings()
        width = len(rows[0])
        shapes = [
            tuple(is_word(cell) for cell in row)
            for row in rows
            if len(row) == width > 1 and any(map(is_number, row))
        ]
        if len(set(shapes)) < len(shapes):
            raise DataError(
                f"{name}, line {unquoted.lines[start]}: a quotation mark makes one cell of "
                f"{stop - start} lines that look like rows. Give --quote none if they are, or "
                "--quote '\"' if they are one."
            )
