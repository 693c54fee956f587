"""Cuts an input into chunks of UTF-8 text that end where a record ends."""

import codecs
import io
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError

from ..source import Source, check_encoding, decode, encoding_error
from .options import MAX_LINE_BYTES
from .quotes import find_quotes
from .records import count_lines, line_breaks

# Larger chunks cost fewer calls, and more memory for each thread.
CHUNK_BYTES = 2 << 20


class Position(NamedTuple):
    """A place in a text."""

    offset: int
    """In bytes of the text as UTF-8."""
    line: int


class Chunk(NamedTuple):
    """Some whole records of a text."""

    data: bytes
    start: Position
    is_last: bool


def is_utf8(encoding: str) -> bool:
    """Say if an encoding is UTF-8, whose bytes need no conversion."""
    check_encoding(encoding)
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def read_bytes_as_utf8(source: Source, encoding: str, offset: int = 0) -> Iterator[bytes]:
    """Yield the text as UTF-8 from `offset` on, cut anywhere. UTF-8 input is checked later."""
    with source.open() as stream:
        if is_utf8(encoding):
            stream.read(offset)
            yield from iter(lambda: stream.read(CHUNK_BYTES), b"")
            return
        with io.TextIOWrapper(stream, encoding, newline="") as text:
            try:
                while read := text.read(CHUNK_BYTES).encode():
                    if len(read) > offset:
                        yield read[offset:]
                    offset = max(0, offset - len(read))
            except UnicodeError:
                raise encoding_error(source.name, encoding) from None


def cut_chunks(
    reads: Iterator[bytes], start: Position, delimiter: str, name: str
) -> Iterator[Chunk]:
    """Cut a run of reads anew, where records end."""
    data = next(reads, b"")
    for read in reads:
        # Blank lines at the end of the file stay with the last rows.
        is_blank_end = read.isspace() and len(read) < CHUNK_BYTES
        if not is_blank_end and (end := _last_record_end(data, delimiter)):
            chunk = data[:end]
            yield Chunk(chunk, start, is_last=False)
            start = Position(start.offset + end, start.line + count_lines(chunk))
            data = data[end:]
        data += read
        if len(data) - len(read) > MAX_LINE_BYTES:
            raise long_line_error(name, start.line)
    yield Chunk(data, start, is_last=True)


def checked(data: bytes, name: str, first_line: int) -> bytes:
    """Check that text is UTF-8 without NULs, and return it with a line break at its end."""
    if not data.isascii() or b"\0" in data:
        decode(data, "utf-8", name, first_line)
    return data if data.endswith(b"\n") else data + b"\n"


def long_line_error(name: str, line: int) -> DataError:
    """Make the error for a row that is longer than the limit."""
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
