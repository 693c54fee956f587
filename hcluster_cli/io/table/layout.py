"""Works out a table's layout from the head of its file."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from hcluster_cli.errors import DataError, UsageError

from ..kinds import refuse_foreign_text
from ..source import Source, checked
from .chunks import Position, long_line_error
from .head import Head, best_split, is_triangle, split_head
from .header import find_heading, names_columns
from .options import BLANKS, MAX_COLUMNS, MAX_LINE_BYTES, TableOptions
from .preamble import declared_names, past_long_preamble, with_declared_quote

_ENOUGH = ((200, 0), (20, 32 << 10), (4, 1 << 20), (2, 16 << 20))
"""The head ends once it has this many lines and this many bytes."""
_COMMENT_OR_EMPTY = re.compile(rb"(?:[ \t]*#(?:[ #!].*)?|![Ss](?:eries|ample)_.*|[ \t,;]*)[\r\n]*")


_BYTES_PER_READ = 1 << 16


class Layout(NamedTuple):
    """How a table is laid out in its file."""

    delimiter: str
    header: tuple[str, ...] | None
    width: int
    start: Position
    """Where the data starts."""
    options: TableOptions
    """To read the data by."""


def find_layout(source: Source, options: TableOptions) -> Layout:
    """Find the delimiter, the header and the first row of data, unless the options give them."""
    text, start, comment = read_head(source, options)
    options = with_declared_quote(text, options)
    head = best_split(text, options, start.line)
    if not head.rows:
        raise DataError(f"{source.name} has no rows.")
    if is_triangle(head):
        raise DataError(
            f"{source.name}, line {head.lines[1]}: the rows differ in length as a distance "
            "file's do. Give --distances or --similarities if it is one; else mend the ragged rows."
        )
    head, text = past_long_preamble(source, options, start.offset, head) or (head, text)
    names, first_row = find_heading(head, options.header, source.name)
    line = head.next_lines[first_row - 1] if first_row else start.line
    above = b"".join(text.splitlines(keepends=True)[: line - start.line])
    if options.header is None:
        names = declared_names(above, head.width) or names
        names = names or _commented_header(comment, head, options)
    width = _width(names, head, first_row)
    header = None if names is None else tuple(names[:width])
    return Layout(head.delimiter, header, width, Position(start.offset + len(above), line), options)


def read_head(source: Source, options: TableOptions) -> tuple[bytes, Position, bytes]:
    """Return the first lines below skipped rows and comments, their start, and the last comment."""
    _check_marks(options)
    raw: list[bytes] = []
    comment = b""
    offset = size = filled = 0
    first_line = 1
    for line in _lines(source, options):
        if not offset and not raw and line.startswith(codecs.BOM_UTF8):
            line, offset = line.removeprefix(codecs.BOM_UTF8), len(codecs.BOM_UTF8)
        is_skipped = first_line <= options.skip_rows
        if not raw and (is_skipped or _COMMENT_OR_EMPTY.fullmatch(line)):
            comment = b"" if is_skipped else checked(line, source.name, first_line)
            offset, first_line = offset + len(line), first_line + 1
            continue
        raw.append(line)
        size += len(line)
        filled += not line.isspace()
        if any(filled >= lines and size >= least for lines, least in _ENOUGH):
            break
    head = b"".join(raw)
    _check_columns(head, options.delimiter, source.name)
    return checked(head, source.name, first_line), Position(offset, first_line), comment


def _check_marks(options: TableOptions) -> None:
    for option, mark in (("--delimiter", options.delimiter), ("--quote", options.quote)):
        if mark and (len(mark) != 1 or not mark.isascii() or mark in "\r\n\0"):
            raise UsageError(f"{option} {mark!r}: give one ASCII character.")
    if options.quote_mark and options.quote_mark in f"{options.delimiter or ',;|'} \t":
        raise UsageError(f"--quote {options.quote_mark!r}: a delimiter or a blank cannot quote.")


def _check_columns(raw: bytes, delimiter: str | None, name: str) -> None:
    """Refuse too many columns, before any cell has become a string."""
    for line in raw.splitlines() if len(raw) >= MAX_COLUMNS else ():
        counts = [line.count(mark.encode()) for mark in delimiter or ",;\t|"]
        if not any(counts) or delimiter == BLANKS:
            counts = [len(line.split(maxsplit=MAX_COLUMNS)) - 1]
        if max(counts) >= MAX_COLUMNS:
            raise DataError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns.")


def _lines(source: Source, options: TableOptions) -> Iterator[bytes]:
    rest, number = bytearray(), 1
    for read in filter(None, source.reads(options.encoding, _BYTES_PER_READ)):
        if number == 1 and not rest and not (options.delimiter or options.skip_rows):
            refuse_foreign_text(read, source.name)
        rest += read
        if b"\0" in read:
            checked(bytes(rest), source.name, number)
        if b"\n" in read or b"\r" in read:
            *lines, last = bytes(rest).splitlines(keepends=True)
            yield from lines
            rest, number = bytearray(last), number + len(lines)
        if len(rest) > MAX_LINE_BYTES:
            raise long_line_error(source.name, number)
    yield from bytes(rest).splitlines(keepends=True)


def _commented_header(comment: bytes, head: Head, options: TableOptions) -> list[str] | None:
    """Return the header if it is in a comment, as NumPy's `savetxt` writes it."""
    rows = split_head(comment.lstrip(b"# ") or b"\n", head.delimiter, options).rows
    return rows[0] if rows and names_columns(head, rows[0]) else None


def _width(names: list[str] | None, head: Head, first_row: int) -> int:
    """Return the number of columns, to which trailing delimiters add none."""
    if names is None:
        rows = [row for row in head.rows[first_row:] if len(row) == head.width]
        return max((_extent(row) for row in rows), default=head.width)
    return min(len(names), max(_extent(names), head.used[-1] + 1))


def _extent(row: list[str]) -> int:
    return next(width for width in range(len(row), 0, -1) if row[width - 1])
