"""Quotation marks as people type them, respelt as the strict CSV that Arrow expects.

The marks that stand in for them are bytes that UTF-8 never has.
"""

import re

import numpy as np
import pyarrow as pa

from hcluster_cli.errors import DataError

from .. import arrow
from .cells import is_number, is_word
from .options import BLANKS
from .records import Records

_LITERAL, _NOTHING = b"\xff", b"\xfe"
"""A mark that is only text, as in 5" nails; and a byte that is to be removed."""
UNCLOSED, RUNNING = b"\xfd", b"\xfc"
"""A mark that opens a cell which nothing closes; and one that later text may yet close."""


def strictly_quoted(data: bytes, delimiter: str, quote: str) -> bytes:
    """Return whole lines, at the same length, in which each mark left is part of a quoted cell."""
    if not quote or (mark := quote.encode()) not in data:
        return data
    borders = b"\r\n" + (b" \t" if delimiter == BLANKS else delimiter.encode())
    text = np.frombuffer(data, np.uint8)
    marks = np.flatnonzero(text == ord(mark))
    outer_neighbours = np.concatenate([text[marks[::2] - 1], text[marks[1::2] + 1]])
    if len(marks) % 2 == 0 and not outer_neighbours.tobytes().translate(None, borders + mark):
        return data
    padding = b" \t".translate(None, borders)
    parts = {b"q": re.escape(mark), b"border": re.escape(borders)}
    parts[b"pad"] = b"[%s]*" % padding if padding else b""
    parts[b"inside"] = b"[^%(q)s]*(?:%(q)s%(q)s[^%(q)s]*)*" % parts
    pattern = (
        rb"(?<![^%(border)s])%(pad)s(?:(?P<cell>%(q)s%(inside)s%(q)s)%(pad)s(?=[%(border)s])"
        rb"|(?P<running>%(q)s)(?=%(inside)s\Z)|(?P<unclosed>%(q)s)(?![^%(q)s\r\n]*%(q)s))|%(q)s"
    )
    return re.sub(pattern % parts, _respelt, data)


def _respelt(found: re.Match[bytes]) -> bytes:
    if found["cell"]:
        return found["cell"].ljust(len(found[0]), _NOTHING)
    stand_in = RUNNING if found["running"] else UNCLOSED if found["unclosed"] else _LITERAL
    return found[0][:-1] + stand_in


def guarding_blanks(text: bytes, quote: str, blanks: bytes) -> bytes:
    """Put a byte outside these blanks at either end of a quoted cell, so they outlast trimming."""
    mark = quote.encode()
    for blank in (bytes([own]) for own in blanks if mark):
        text = text.replace(mark + blank, mark + _NOTHING + blank)
        text = text.replace(blank + mark, blank + _NOTHING + mark)
    return text


def restored(cells: pa.Array, text: bytes, quote: str) -> pa.Array:
    """Return the cells of a text without the bytes that have stood in for others."""
    for stand_in in (_NOTHING, _LITERAL, UNCLOSED, RUNNING):
        if stand_in in text:
            cells = arrow.replaced(cells, stand_in, "" if stand_in == _NOTHING else quote)
    return cells


def refuse_swallowed_rows(records: Records, unquoted: Records, name: str) -> None:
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
