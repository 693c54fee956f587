"""Cuts an input into pieces of UTF-8 text that end where a record ends."""

from __future__ import annotations

import codecs
import io
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.formats.source import Source, check_encoding, decode, encoding_error
from hcluster_cli.formats.table.options import MAX_LINE_BYTES
from hcluster_cli.formats.table.quotes import find_quotes
from hcluster_cli.formats.table.records import count_lines, line_breaks

PIECE_BYTES = 2 << 20


class Position(NamedTuple):
    offset: int
    """In bytes of the text as UTF-8."""
    line: int


class Piece(NamedTuple):
    data: bytes
    start: Position
    is_last: bool


def is_utf8(encoding: str) -> bool:
    check_encoding(encoding)
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def read_chunks(source: Source, encoding: str, offset: int = 0) -> Iterator[bytes]:
    """The text as UTF-8 from `offset` on, cut anywhere. UTF-8 input is checked later."""
    with source.open() as stream:
        if is_utf8(encoding):
            stream.read(offset)
            yield from iter(lambda: stream.read(PIECE_BYTES), b"")
            return
        with io.TextIOWrapper(stream, encoding, newline="") as text:
            try:
                while chunk := text.read(PIECE_BYTES).encode():
                    if len(chunk) > offset:
                        yield chunk[offset:]
                    offset = max(0, offset - len(chunk))
            except UnicodeError:
                raise encoding_error(source.name, encoding) from None


def cut_pieces(
    chunks: Iterator[bytes], start: Position, delimiter: str, name: str
) -> Iterator[Piece]:
    data = next(chunks, b"")
    for chunk in chunks:
        # Blank lines at the end of the file stay with the last rows.
        end = (
            _last_record_end(data, delimiter)
            if not chunk.isspace() or len(chunk) == PIECE_BYTES
            else 0
        )
        if end:
            piece = data[:end]
            yield Piece(piece, start, is_last=False)
            start = Position(start.offset + end, start.line + count_lines(piece))
        data = data[end:] + chunk
        if len(data) - len(chunk) > MAX_LINE_BYTES:
            raise long_line_error(name, start.line)
    yield Piece(data, start, is_last=True)


def checked(data: bytes, name: str, first_line: int) -> bytes:
    """The same text, known to be UTF-8 without NULs, and ending with a line break."""
    if not data.isascii() or b"\0" in data:
        decode(data, "utf-8", name, first_line)
    return data if data.endswith(b"\n") else data + b"\n"


def long_line_error(name: str, line: int) -> DataError:
    return DataError(
        f"{name}, line {line}: a row longer than the limit of {MAX_LINE_BYTES >> 20} MiB. "
        "Is a quotation mark left open, or is this not a table?"
    )


def _last_record_end(data: bytes, delimiter: str) -> int:
    # A CR at the very end may be half of a CR LF.
    data = data[: max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1]
    quotes = find_quotes(data, delimiter)
    if quotes.running is None:
        return len(data)
    breaks = np.flatnonzero(line_breaks(data[: quotes.running]))
    unquoted = breaks[np.searchsorted(quotes.marks, breaks) % 2 == 0]
    return int(unquoted[-1]) + 1 if len(unquoted) else 0
