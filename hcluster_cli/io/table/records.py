"""Finds the cells in a block of text, with array operations only.

pandas cannot do this part: it pads a short row in silence, and loses the line numbers.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .options import BLANKS
from .quotes import find_quotes

_LF, _CR = b"\n\r"


@dataclass(frozen=True)
class Records:
    """Rows of any width, empty ones included."""

    text: np.ndarray
    """The cells without quotes or padding, each followed by a NUL."""
    cell_bounds: np.ndarray
    """Where each cell starts in `text`, and where the last one stops."""
    row_bounds: np.ndarray
    """Each row's first cell, and the number of cells."""
    lines: np.ndarray
    """The line on which each row starts."""
    unclosed_line: int | None

    def rows(self) -> list[list[str]]:
        """Return each row's cells as strings."""
        cells = self.text.tobytes().decode().split("\0")
        return [cells[start:stop] for start, stop in pairwise(self.row_bounds.tolist())]


def count_lines(data: bytes) -> int:
    """Count the line breaks."""
    return int(np.count_nonzero(line_breaks(data)))


def line_breaks(data: bytes) -> np.ndarray:
    """Mark the last byte of each LF, CR LF or lone CR."""
    text = np.frombuffer(data, np.uint8)
    breaks = text == _LF
    if b"\r" in data:
        breaks |= (text == _CR) & ~np.append(breaks[1:], False)
    return breaks


def split_records(data: bytes, delimiter: str, first_line: int) -> Records:
    """Split UTF-8 text without NULs, which starts a record and ends with a line break."""
    quotes = find_quotes(data, delimiter)
    breaks = line_breaks(data)
    text, row_ends = _bare_cells(data, delimiter, quotes.marks, breaks)
    cell_ends = np.flatnonzero(text == 0)
    row_bounds = _bounds(np.flatnonzero(row_ends[cell_ends]))
    lines = np.arange(len(row_bounds) - 1)
    if len(lines) < np.count_nonzero(breaks):
        unquoted = np.searchsorted(quotes.marks, np.flatnonzero(breaks)) % 2 == 0
        lines = _bounds(np.flatnonzero(unquoted))[:-1]
    unclosed = None
    if quotes.unclosed is not None:
        unclosed = first_line + count_lines(data[: quotes.unclosed])
    return Records(text, _bounds(cell_ends), row_bounds, lines + first_line, unclosed)


def _bounds(ends: np.ndarray) -> np.ndarray:
    bounds = np.zeros(len(ends) + 1, np.intp)
    np.add(ends, 1, out=bounds[1:])
    return bounds


def _bare_cells(
    data: bytes, delimiter: str, quotes: np.ndarray, breaks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the text of `Records`, and which of its bytes end a row."""
    text = np.frombuffer(data, np.uint8)
    borders = breaks.copy() if delimiter == BLANKS else breaks | (text == ord(delimiter))
    blanks = [byte for byte in b" \t\r" if byte in data and (byte == 32 or chr(byte) != delimiter)]
    if not blanks and not len(quotes):
        return text * ~borders, breaks
    unquoted = ~_between(quotes, len(text))
    borders &= unquoted
    blank = np.zeros(len(text), bool)
    for byte in blanks:
        blank |= text == byte
    starts, stops = _runs(blank & unquoted & ~borders)
    padding = borders[starts - 1] | borders[stops]
    if delimiter == BLANKS:
        borders[starts[~padding]] = True
        keep = borders | ~(blank & unquoted)
    else:
        keep = ~_between(np.concatenate([starts[padding], stops[padding]]), len(text))
    keep[quotes] = False
    reopening = quotes[2::2]
    keep[reopening[reopening == quotes[1:-1:2] + 1]] = True  # The second mark of a doubled pair.
    return (text * ~borders)[keep], (breaks & unquoted)[keep]


def _between(edges: np.ndarray, length: int) -> np.ndarray:
    """Mark the positions from each odd-numbered edge up to the next one."""
    inside = np.zeros(length, bool)
    inside[edges] = True
    return np.logical_xor.accumulate(inside) if len(edges) else inside


def _runs(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    edges = np.flatnonzero(np.diff(mask, prepend=False))
    return edges[::2], edges[1::2]
