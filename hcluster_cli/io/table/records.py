"""Splits text into rows of cells, with Arrow's CSV reader.

Arrow is given each cell as a line of its own, and a null between two rows. A table is then one
long column, so its rows may differ in length and keep their line numbers, and ten thousand
columns cost no more for each cell than two.
"""

from collections.abc import Sequence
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


class Records(NamedTuple):
    """Rows of any width."""

    cells: pa.Array
    """Without quotes or padding, and with a null between two rows."""
    starts: np.ndarray
    """Each row's first cell."""
    widths: np.ndarray
    lines: np.ndarray
    """The line on which each row starts."""

    def select(self, rows: np.ndarray | slice) -> "Records":
        """Return these of the rows."""
        return Records(self.cells, self.starts[rows], self.widths[rows], self.lines[rows])

    def without(self, rows: np.ndarray) -> "Records":
        """Return all rows but these."""
        return self.select(np.delete(np.arange(len(self.lines)), rows)) if len(rows) else self

    def columns(self, columns: Sequence[int] | np.ndarray) -> pa.Array:
        """Return these cells of each row, row by row. Every row must have them."""
        return arrow.call(
            "take", self.cells, np.add.outer(self.starts, np.asarray(columns, int)).ravel()
        )

    def size_from(self, column: int) -> np.ndarray:
        """Return the number of bytes in each row from this cell on."""
        offsets = arrow.bytes_of(self.cells)[1]
        begins = self.starts + np.minimum(column, self.widths) if column else self.starts
        return offsets[self.starts + self.widths] - offsets[begins]

    def beginning_with(self, text: str) -> np.ndarray:
        """Return the rows whose first cell begins with the first byte of `text`."""
        data, offsets = arrow.bytes_of(self.cells)
        if not len(data):
            return np.zeros(0, int)
        rows = np.flatnonzero(data.take(offsets[self.starts], mode="clip") == text.encode()[0])
        return rows[offsets[self.starts[rows] + 1] > offsets[self.starts[rows]]]

    def strings(self) -> list[list[str]]:
        """Return each row's cells as strings."""
        spans = zip(self.starts.tolist(), self.widths.tolist(), strict=True)
        return [self.cells[start : start + width].to_pylist() for start, width in spans]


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
    is_filled = records.size_from(0) > 0
    return records if is_filled.all() else records.select(is_filled)


def _split(text: bytes, delimiter: str, quote: str, first_line: int) -> Records:
    mark, border = quote.encode(), delimiter.encode()
    padding = [
        blank
        for blank in (b" ", b"\t")
        if delimiter != BLANKS and blank != border and blank in text
    ]
    may_be_quoted = not text.isascii() or bool(mark and mark in text)
    for blank in (
        padding if mark and may_be_quoted else ()
    ):  # Blanks within quotes outlast trimming.
        text = text.replace(mark + blank, mark + quotes.NOTHING + blank)
        text = text.replace(blank + mark, blank + quotes.NOTHING + mark)
    for end, stand_in in _LINE_ENDS.items():
        text = text.replace(end, border + stand_in + border) if end[:1] in text else text
    cells = _parsed(text, delimiter, quote)
    ends = np.flatnonzero(arrow.to_numpy(arrow.call("is_null", cells)))
    lines = np.arange(first_line, first_line + len(ends) - 1)
    inside = arrow.bytes_of(cells)[0].tobytes() if may_be_quoted else b""
    if b"\0" in inside:
        breaks = arrow.call(
            "count_substring", cells, options=arrow.compute.MatchSubstringOptions("\n\0")
        )
        lines += np.nancumsum(arrow.to_numpy(breaks)).astype(int)[ends[:-1]]
    if padding:
        cells = arrow.call("ascii_trim", cells, options=arrow.compute.TrimOptions(" \t"))
    restorations = {b"\n": border, b"\r": b"\t", quotes.NOTHING: b""}
    restorations |= {border + stand_in + border: end for end, stand_in in _LINE_ENDS.items()}
    restorations |= dict.fromkeys([quotes.LITERAL, quotes.UNCLOSED, quotes.RUNNING], mark)
    for old, new in restorations.items():
        cells = arrow.replaced(cells, old, new) if old.strip(border)[:1] in inside else cells
    return Records(cells, ends[:-1] + 1, np.diff(ends) - 1, lines)


def _parsed(text: bytes, delimiter: str, quote: str) -> pa.Array:
    """Make a line of each cell, and have Arrow read that column. It starts with a null."""
    column = np.frombuffer(b"\0\n" + text, np.uint8)
    # Both blanks become line breaks, but each its own, so that quoted ones can be restored.
    for old, new in zip(" \t" if delimiter == BLANKS else delimiter, "\n\r", strict=False):
        column = column ^ (column == ord(old)) * np.uint8(ord(old) ^ ord(new))
    table = csv.read_csv(
        pa.py_buffer(column),
        csv.ReadOptions(column_names=[""], block_size=len(column) + 1, use_threads=False),
        csv.ParseOptions(
            delimiter=delimiter,
            quote_char=quote or False,
            newlines_in_values=True,
            ignore_empty_lines=delimiter == BLANKS,
        ),
        csv.ConvertOptions(
            column_types={"": arrow.TEXT},
            null_values=list(_LINE_ENDS.values()),
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    return table[0].chunk(0)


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
