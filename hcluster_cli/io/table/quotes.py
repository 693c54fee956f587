"""Quotation marks as people type them, respelt as the strict CSV that Arrow expects.

The marks that stand in for them are bytes that UTF-8 never has.
"""

import re

import numpy as np

from .options import BLANKS

LITERAL, NOTHING = b"\xff", b"\xfe"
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
        return found["cell"].ljust(len(found[0]), NOTHING)
    return found[0][:-1] + (
        RUNNING if found["running"] else UNCLOSED if found["unclosed"] else LITERAL
    )
