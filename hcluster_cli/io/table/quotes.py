"""Which quotation marks in a block are CSV syntax, and which are just text, as in 5" nails."""

import re
from typing import NamedTuple

import numpy as np

from .options import BLANKS

_QUOTE = ord('"')


class Quotes(NamedTuple):
    """The quotation marks of a chunk."""

    marks: np.ndarray
    """Positions of the marks that are syntax. A byte is quoted if an odd number come before it."""
    unclosed: int | None = None
    """The first mark that opens a cell which nothing closes."""
    running: int | None = None
    """The mark that opens a cell which the next block may yet close."""


def find_quotes(data: bytes, delimiter: str) -> Quotes:
    """Find the marks in `data`, which starts a record and ends with a line break."""
    if b'"' not in data:
        return Quotes(np.empty(0, np.intp))
    text = np.frombuffer(data, np.uint8)
    marks = np.flatnonzero(text == _QUOTE)
    borders = b"\r\n" + (b" \t" if delimiter == BLANKS else delimiter.encode())
    outer_neighbours = np.concatenate([text[marks[::2] - 1], text[marks[1::2] + 1]])
    if len(marks) % 2 == 0 and np.isin(outer_neighbours, [*borders, _QUOTE]).all():
        return Quotes(marks)
    return _cell_by_cell(data, marks, borders)


def _cell_by_cell(data: bytes, marks: np.ndarray, borders: bytes) -> Quotes:
    padding = b"".join(b"%c" % blank for blank in b" \t" if blank not in borders)
    parts = {b"border": re.escape(borders), b"pad": b"[%s]*" % padding if padding else b""}
    opening = re.compile(
        rb'(?<![^%(border)s])%(pad)s(?P<open>")(?:'
        rb'[^"]*(?:""[^"]*)*(?:(?P<close>")(?=%(pad)s[%(border)s])|(?P<running>\Z))'
        rb'|(?P<unclosed>)(?![^"\r\n]*"))' % parts
    )
    spans: list[int] = []
    unclosed = running = None
    for cell in opening.finditer(data):
        if cell.lastgroup == "close":
            spans += cell.start("open"), cell.end()
        elif unclosed is None:
            unclosed = cell.start("open")
        if cell.lastgroup == "running":
            running = cell.start("open")
    return Quotes(marks[np.searchsorted(spans, marks, "right") % 2 == 1], unclosed, running)
