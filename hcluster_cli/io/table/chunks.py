"""Cuts an input into chunks of UTF-8 text that end where a record ends."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from hcluster_cli.errors import DataError

from ..source import Source
from .options import MAX_LINE_BYTES, TableOptions
from .quotes import RUNNING, strictly_quoted
from .splitting import line_breaks

# Larger chunks cost fewer calls, and more memory for each thread.
CHUNK_BYTES = 1 << 20


class Position(NamedTuple):
    """A place in a file."""

    offset: int
    """In bytes of the text as UTF-8, or in whatever units a typed file is stored in."""
    line: int
    """Or the row, in a file that has no lines."""


class Chunk(NamedTuple):
    """Some whole rows of a file, as they were read."""

    data: Any
    start: Position
    can_resume: bool = False
    """Whether reading can start here without going through all that comes before."""


def text_chunks(
    source: Source, options: TableOptions, delimiter: str, start: Position, is_glance: bool = False
) -> Iterator[Chunk]:
    """Yield the text from `start` on. There is always a chunk, though it may be empty."""
    can_resume, data = source.can_seek(options.encoding), b""
    for read in source.reads(
        options.encoding, CHUNK_BYTES // (16 if is_glance else 1), start.offset
    ):
        if end := _last_record_end(data, delimiter, options.quote_mark):
            chunk, data = data[:end], data[end:]
            yield Chunk(chunk, start, can_resume)
            start = Position(start.offset + end, start.line + line_breaks(chunk))
        if len(data) > MAX_LINE_BYTES:
            raise long_line_error(source.name, start.line)
        data += read
    yield Chunk(data, start, can_resume)


def long_line_error(name: str, line: int) -> DataError:
    """Make the error for a row that is longer than the limit."""
    return DataError(
        f"{name}, line {line}: a row longer than the limit of {MAX_LINE_BYTES >> 20} MiB. "
        "Is a quotation mark left open, or is this not a table?"
    )


def _last_record_end(data: bytes, delimiter: str, quote: str) -> int:
    def line_start(before: int) -> int:  # A CR at the very end may be half of a CR LF.
        return max(data.rfind(b"\n", 0, before), data.rfind(b"\r", 0, max(before - 1, 0))) + 1

    end, mark = line_start(len(data)), quote.encode()
    if not mark or mark not in data:
        return end
    strict = strictly_quoted(data[:end], delimiter, quote)
    if (running := strict.find(RUNNING)) >= 0:
        end = line_start(running + 1)
        while strict.count(mark, 0, end) % 2:  # An earlier cell of that row has line breaks too.
            end = line_start(strict.rfind(mark, 0, end) + 1)
    return end
