"""A preamble so long that the head of the file says nothing of the table below it."""

import re
from dataclasses import replace

from hcluster_cli.errors import DataError

from ..source import Source, checked
from .head import Head, best_split, split_head
from .header import Heading, find_heading
from .options import BLANKS, TableOptions

# The head is trusted if its rows go on for so many bytes. Else the table is sought in so many.
_TRUSTED_BYTES, _OPENING_BYTES = 1 << 18, 1 << 22
_LAST_LINES = 3
_ROWS_JUDGED = 200
# Lines are a table if this share of them have the same width.
_EVEN_SHARE = 0.8
_DECLARATION = rb"""(?im)^@attribute\s+(?:'(.*?)'|"(.*?)"|(\S+))"""


def past_long_preamble(
    source: Source, options: TableOptions, offset: int, head: Head
) -> tuple[Head, bytes] | None:
    """Return a head that reaches the table, and its text from `offset` on, if `head` does not.

    The table is then the one that the last lines of the file's opening belong to.
    """
    could_be_prose = head.delimiter == BLANKS and len(head.numeric) < head.width
    for size in [_OPENING_BYTES] if could_be_prose else [_TRUSTED_BYTES, _OPENING_BYTES]:
        opening = _opening(source, options, offset, size)
        last = _last_lines(opening)
        if not last or _goes_on(head, split_head(last, head.delimiter, options)):
            return None
    ending = best_split(last, options)
    if len(ending.body) < 2 or not ending.numeric:
        return None
    opening = checked(opening, source.name, head.lines[0])
    whole = split_head(opening, ending.delimiter, options, head.lines[0])
    fits = (len(row) == ending.width and ending.looks_like_data(row) for row in whole.rows)
    if not (start := next((index for index, is_data in enumerate(fits) if is_data), 0)):
        return None
    later = replace(whole, rows=whole.rows[: start + _ROWS_JUDGED], preamble=start)
    try:
        heading = find_heading(later, options.header, source.name)
    except DataError:
        return None
    if heading.first_row < start:  # Some line above could be data.
        return None
    is_footnote = 2 * start > len(whole.rows) and _is_below_table(opening, later, heading, options)
    return None if is_footnote else (later, opening)


def _opening(source: Source, options: TableOptions, offset: int, size: int) -> bytes:
    """Return the whole lines within so many bytes from `offset` on."""
    opening = b""
    for read in source.reads(options.encoding, size, offset):
        opening += read[:size]
        if len(opening) >= size:
            return opening[: max(opening.rfind(b"\n"), opening.rfind(b"\r")) + 1]
    return opening


def _last_lines(text: bytes) -> bytes:
    """Return the last few lines that are neither empty nor comments, or nothing if too few are."""
    lines = text.rsplit(b"\n" if b"\n" in text else b"\r", 10 * _LAST_LINES)[1:]
    filled = [line for line in lines if line.strip(b" \t\r,;")[:1] not in (b"", b"#", b"%")]
    last = b"\n".join([*filled[-_LAST_LINES:], b""]).replace(b"\0", b"")
    return last.decode(errors="ignore").encode() if len(filled) >= _LAST_LINES else b""


def _is_below_table(opening: bytes, later: Head, heading: Heading, options: TableOptions) -> bool:
    """Say if the lines above a head's rows are a table themselves, and not numbered prose."""
    above = opening.splitlines(keepends=True)[: later.lines[later.preamble - 1] - later.lines[0]]
    upper = best_split(b"".join([*above[-_ROWS_JUDGED:], b"\n"]), options)
    if upper.delimiter == BLANKS and later.delimiter != BLANKS and heading.names:
        return False
    return bool(upper.numeric) and len(upper.body) >= _EVEN_SHARE * len(upper.rows) - 1


def _goes_on(head: Head, last: Head) -> bool:
    """Say if most of the last rows are like those of the head."""
    if not any(map(head.looks_like_data, head.body)):
        return False
    return sum(len(row) == head.width and head.looks_like_data(row) for row in last.rows) > 1


def with_declared_quote(head: bytes, options: TableOptions) -> TableOptions:
    """Return the options with ARFF's single quotes, if the text is that and has no double ones."""
    is_arff = b"@" in head and re.search(rb"(?im)^@attribute\s", head)
    if options.quote is None and is_arff and not re.search(rb'(?m)^[^%@].*"|^"', head):
        return replace(options, quote="'")
    return options


def declared_names(preamble: bytes, width: int) -> list[str] | None:
    """Return the columns' names if the preamble declares each on a line, as ARFF's does."""
    found = re.findall(_DECLARATION, preamble) if b"@" in preamble else []
    return [b"".join(spellings).decode() for spellings in found] if len(found) == width else None
