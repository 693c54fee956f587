"""Splits text into rows of cells, with Arrow's CSV reader.

Arrow needs rows of one length, and pays for each column of each chunk. So ragged or wide text is
handed to it as one long column: each cell on a line of its own, and a null after each row.
"""

import codecs
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from pyarrow import csv

from hcluster_cli.errors import DataError

from .. import arrow
from . import quotes
from .options import BLANKS, TableOptions
from .records import WIDE, Records

_END = b"\xfb"
_LINE_ENDS = {b"\r\n": 3 * _END, b"\r": 2 * _END, b"\n": _END}
"""The cell that stands for each in the long column, made of a byte that UTF-8 never has."""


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
    if open_marks := [
        strict.index(own) for own in (quotes.UNCLOSED, quotes.RUNNING) if own in strict
    ]:
        line = first_line + line_breaks(data[: min(open_marks)])
        raise DataError(
            f"{name}, line {line}: a quotation mark is left open. Close it, or give --quote none "
            "if such marks are only text."
        )
    records = _split(strict, delimiter, options.quote_mark, first_line)
    if options.quote is None and b'"' in data and len(records.lines) < line_breaks(data):
        quotes.refuse_swallowed_rows(records, split_records(data, delimiter, "", first_line), name)
    if len(blank := records.blank_first()):
        records = records.without(blank[~records.select(blank).filled_from(1)])
    return records


def _split(text: bytes, delimiter: str, quote: str, first_line: int) -> Records:
    """Split strictly quoted text, and trim the blanks around its cells."""
    blanks = b"" if delimiter == BLANKS else b" \t".replace(delimiter.encode(), b"")
    padding = bytes(blank for blank in blanks if blank in text)
    mark, quote = quote, quote if quote.encode() in text else ""
    text = quotes.guarding_blanks(text, quote, padding)
    records = _in_columns(text, delimiter, quote) or _in_one_column(text, delimiter, quote)
    cells = records.cells
    if padding:
        cells = arrow.call("ascii_trim", cells, options=arrow.compute.TrimOptions(padding))
    return records._replace(
        cells=quotes.restored(cells, text, mark), lines=records.lines + first_line
    )


def _in_columns(text: bytes, delimiter: str, quote: str) -> Records | None:
    """Split text whose lines are rows of the same few columns, or return None if they are not."""
    width = text.count(delimiter.encode(), 0, text.find(b"\n")) + 1
    if delimiter == BLANKS or width > WIDE or text.startswith(codecs.BOM_UTF8):
        return None
    try:
        columns = _parsed(text, width, delimiter, quote)
    except pa.ArrowInvalid:
        return None
    rows = np.arange(len(columns[0]))
    if quote and len(rows) < line_breaks(text):
        return None
    widths = np.broadcast_to(width, len(rows))
    return Records(pa.concat_arrays(columns), rows, widths, rows, stride=len(rows))


def _in_one_column(text: bytes, delimiter: str, quote: str) -> Records:
    """Split any text, by replacements that can be undone where they have hit a quoted cell."""
    border = delimiter.encode()
    line_ends = {end: border + own + border for end, own in _LINE_ENDS.items() if end[:1] in text}
    borders = {b" ": b"\n", b"\t": b"\r"} if delimiter == BLANKS else {border: b"\n"}
    for typed, stand_in in line_ends.items():
        text = text.replace(typed, stand_in)
    column = np.frombuffer(_END + b"\n" + text, np.uint8)
    for typed, stand_in in borders.items():  # Unlike `replace`, NumPy lets other threads run.
        change = (column == ord(typed)).view(np.uint8)
        change *= ord(typed) ^ ord(stand_in)
        column = np.bitwise_xor(change, column, out=change)
    (cells,) = _parsed(column, 1, delimiter, quote, list(_LINE_ENDS.values()))
    ends = np.flatnonzero(arrow.to_numpy(arrow.call("is_null", cells)))
    lines = np.arange(len(ends) - 1)
    if quote and (arrow.bytes_of(cells)[0] <= ord("\r")).any():
        options = arrow.compute.MatchSubstringOptions(b"\n" + _END)
        quoted_line_ends = arrow.to_numpy(arrow.call("count_substring", cells, options=options))
        lines += np.nancumsum(quoted_line_ends).astype(int)[ends[:-1]]
        for typed, stand_in in [*borders.items(), *line_ends.items()]:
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
