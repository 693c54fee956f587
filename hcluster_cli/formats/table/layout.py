"""Works out a table's layout from the head of its file."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass

from hcluster_cli.errors import DataError, UsageError
from hcluster_cli.formats.source import Source
from hcluster_cli.formats.table.header import find_heading, names_columns
from hcluster_cli.formats.table.options import BLANKS, MAX_COLUMNS, MAX_LINE_BYTES, TableOptions
from hcluster_cli.formats.table.pieces import Position, checked, long_line_error, read_chunks
from hcluster_cli.formats.table.sample import Sample, best_sample, is_triangle, take_sample

_ENOUGH = ((200, 0), (20, 32 << 10), (4, 1 << 20), (2, 16 << 20))
"""The head ends once it has this many lines and this many bytes."""
_COMMENT_OR_EMPTY = re.compile(rb"(?:[ \t]*#(?:[ #!].*)?|[ \t,;]*)[\r\n]*")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header: tuple[str, ...] | None
    width: int
    start: Position
    """Where the data starts."""


def find_layout(source: Source, options: TableOptions) -> Layout:
    _check_delimiter(options.delimiter)
    head, start, comment = _read_head(source, options)
    _check_columns(head, options.delimiter, source.name)
    text = checked(head, source.name, start.line)
    if options.delimiter:
        sample = take_sample(text, options.delimiter, start.line)
    else:
        sample = best_sample(text, start.line)
    if not sample.rows:
        raise DataError(f"{source.name} has no rows.")
    if is_triangle(sample):
        raise DataError(
            f"{source.name}, line {sample.lines[1]}: the rows differ in length as a distance "
            "file's do. Give --distances if it is one; else mend the ragged rows."
        )
    names, first_row = find_heading(sample, options.header, source.name)
    line = sample.next_lines[first_row - 1] if first_row else start.line
    if names is None and options.header is None:
        names = _commented_header(comment, sample)
    above = b"".join(head.splitlines(keepends=True)[: line - start.line])
    width = _width(names, sample, first_row)
    header = None if names is None else tuple(names[:width])
    return Layout(sample.delimiter, header, width, Position(start.offset + len(above), line))


def _check_delimiter(delimiter: str | None) -> None:
    if delimiter and (len(delimiter.encode(errors="ignore")) != 1 or delimiter in '"\r\n\0'):
        raise UsageError(f"--delimiter {delimiter!r}: give one ASCII character other than a quote.")


def _check_columns(head: bytes, delimiter: str | None, name: str) -> None:
    """Runs before any cell becomes a string."""
    for line in head.splitlines() if len(head) >= MAX_COLUMNS else ():
        counts = [line.count(mark.encode()) for mark in delimiter or ",;\t|"]
        if not any(counts) or delimiter == BLANKS:
            counts = [len(line.split(maxsplit=MAX_COLUMNS)) - 1]
        if max(counts) >= MAX_COLUMNS:
            raise DataError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns.")


def _read_head(source: Source, options: TableOptions) -> tuple[bytes, Position, bytes]:
    """The first lines below skipped rows and comments, where they start, and the comment above."""
    head: list[bytes] = []
    comment = b""
    offset = size = filled = 0
    first_line = 1
    for line in _lines(source, options.encoding):
        if not offset and not head and line.startswith(codecs.BOM_UTF8):
            line, offset = line.removeprefix(codecs.BOM_UTF8), len(codecs.BOM_UTF8)
        is_skipped = first_line <= options.skip_rows
        if not head and (is_skipped or _COMMENT_OR_EMPTY.fullmatch(line)):
            comment = b"" if is_skipped else checked(line, source.name, first_line)
            offset, first_line = offset + len(line), first_line + 1
            continue
        head.append(line)
        size += len(line)
        filled += not line.isspace()
        if any(filled >= lines and size >= least for lines, least in _ENOUGH):
            break
    return b"".join(head), Position(offset, first_line), comment


def _lines(source: Source, encoding: str) -> Iterator[bytes]:
    rest, number = b"", 1
    for chunk in read_chunks(source, encoding):
        if b"\0" in chunk:
            checked(rest + chunk, source.name, number)
        *lines, rest = (rest + chunk).splitlines(keepends=True)
        yield from lines
        number += len(lines)
        if len(rest) > MAX_LINE_BYTES:
            raise long_line_error(source.name, number)
    yield rest


def _commented_header(comment: bytes, sample: Sample) -> list[str] | None:
    """NumPy's savetxt writes the header as a comment."""
    rows = take_sample(comment.lstrip(b"# ") or b"\n", sample.delimiter, 1).rows
    return rows[0] if rows and names_columns(sample, rows[0]) else None


def _width(names: list[str] | None, sample: Sample, first_row: int) -> int:
    """Trailing delimiters make no columns."""
    if names is None:
        rows = [row for row in sample.rows[first_row:] if len(row) == sample.width]
        return max((_extent(row) for row in rows), default=sample.width)
    return min(len(names), max(_extent(names), sample.used[-1] + 1))


def _extent(row: list[str]) -> int:
    return next(width for width in range(len(row), 0, -1) if row[width - 1])
