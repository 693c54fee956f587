"""One pass over Newick text, which sorts it into the tree's shape, labels and lengths.

The text ends with a NUL, which is nowhere else in it, so no loop checks bounds.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hcluster_cli.runtime.jit import Kernel, jitable

from . import arrow

END, SPACE, LINE_FEED, RETURN = b"\0 \n\r"
OPEN, CLOSE, COMMA, COLON, SEMICOLON = b"(),:;"
QUOTE, DOUBLE_QUOTE, COMMENT_OPEN, COMMENT_CLOSE = b"'\"[]"


class Scan(NamedTuple):
    """Nodes are in the order in which their text ends: children first, the root last."""

    children: np.ndarray
    """How many each node has."""
    ends: np.ndarray
    """Where each node's text ends."""
    labels: pa.Array
    """Of the leaves alone."""
    inner_labels: bytes
    """The others, such as support values and names of clades, each followed by a NUL."""
    lengths: bytes
    """The text of each node's branch length, with commas between."""
    stop: int
    """Where the scan stopped: at the end of the text, if that is one well-formed tree."""
    unclosed: int
    """How many brackets were open there."""


def scan(data: bytes) -> Scan:
    """Scan Newick text as far as it is well formed."""
    brackets, commas = _count(data, OPEN), _count(data, COMMA)
    children, ends = np.empty((2, brackets + commas + 1), np.int64)
    labels, inner, lengths = np.empty((3, len(data) + 1), np.uint8)
    siblings = np.empty(brackets, np.int64)
    nodes, labels_end, inner_end, lengths_end, stop, unclosed = _scan.for_steps(len(data))(
        data + b"\0", children, ends, labels, inner, lengths, siblings
    )
    return Scan(
        children[:nodes],
        ends[:nodes],
        arrow.split(labels[:labels_end].tobytes(), b"\0")[:-1],
        inner[:inner_end].tobytes(),
        lengths[: lengths_end - 1].tobytes(),
        stop,
        unclosed,
    )


def _count(data: bytes, byte: int) -> int:
    """Count a byte, several times quicker than `bytes.count` does."""
    parts = np.array_split(np.frombuffer(data, np.uint8), (len(data) >> 18) + 1)
    return sum(int(np.count_nonzero(part == byte)) for part in parts)


@Kernel
def _scan(
    text: bytes,
    children: np.ndarray,
    ends: np.ndarray,
    labels: np.ndarray,
    inner: np.ndarray,
    lengths: np.ndarray,
    siblings: np.ndarray,
) -> tuple[int, int, int, int, int, int]:
    """Read one node in each turn. `siblings` counts the children so far in each open bracket."""
    at = _skip(text, 0)
    node = labels_end = inner_end = lengths_end = depth = child_count = 0
    while True:
        while child_count == 0 and text[at] == OPEN:
            siblings[depth] = 0
            depth += 1
            at = _skip(text, at + 1)

        copy, start = (inner, inner_end) if child_count else (labels, labels_end)
        if text[at] == QUOTE or text[at] == DOUBLE_QUOTE:
            at, end = _copy_quoted(text, at, copy, start)
        else:
            at, end = _copy_word(text, at, copy, start)
        copy[end] = END
        if child_count == 0:
            labels_end = end + 1
        elif end > start:
            inner_end = end + 1
        if text[at] == COLON:
            at, lengths_end = _copy_word(text, _skip(text, at + 1), lengths, lengths_end)
        lengths[lengths_end] = COMMA
        lengths_end += 1
        children[node] = child_count
        ends[node] = at
        node += 1

        if depth == 0 or (text[at] != COMMA and text[at] != CLOSE):
            break
        siblings[depth - 1] += 1
        child_count = 0
        if text[at] == CLOSE:
            depth -= 1
            child_count = siblings[depth]
        at = _skip(text, at + 1)

    if depth == 0 and text[at] == SEMICOLON:
        at = _skip(text, at + 1)
    return node, labels_end, inner_end, lengths_end, at, depth


@jitable
def _skip(text: bytes, at: int) -> int:
    """Pass blanks and comments, which may nest. Stop at a comment that never closes."""
    comment = depth = 0
    while text[at] != END:
        if text[at] == COMMENT_OPEN:
            if depth == 0:
                comment = at
            depth += 1
        elif depth == 0 and text[at] > SPACE:
            break
        elif text[at] == COMMENT_CLOSE:
            depth -= 1
        at += 1
    return comment if depth else at


@jitable
def _copy_word(text: bytes, at: int, copy: np.ndarray, end: int) -> tuple[int, int]:
    """Copy unquoted text as it is. Return where the next token is, and the copy's end."""
    trimmed_end = end
    while not _ends_word(text[at]):
        copy[end] = text[at]
        end += 1
        if text[at] > SPACE:
            trimmed_end = end
        at += 1
    return _skip(text, at), trimmed_end


@jitable
def _ends_word(byte: int) -> bool:
    return byte in (OPEN, CLOSE, COMMA, COLON, SEMICOLON, COMMENT_OPEN, LINE_FEED, RETURN, END)


@jitable
def _copy_quoted(text: bytes, quote: int, copy: np.ndarray, start: int) -> tuple[int, int]:
    """Copy a quoted label as `_copy_word` does. A doubled quote is one; stop if it never closes."""
    at, end = quote + 1, start
    while text[at] != END:
        if text[at] == text[quote]:
            at += 1
            if text[at] != text[quote]:
                return _skip(text, at), end
        copy[end] = text[at]
        end += 1
        at += 1
    return quote, start
