"""A preamble so long that the head of the file says nothing of the table below it."""

import re
from dataclasses import replace

from hcluster_cli.errors import DataError

from ..source import Source, checked
from .head import Head, best_split, split_head
from .header import find_heading
from .options import BLANKS, TableOptions

# The head is trusted if its rows go on for so many bytes. Else the table is sought in so many.
_TRUSTED_BYTES, _OPENING_BYTES = 1 << 18, 1 << 22
_LAST_LINES = 3
_ROWS_JUDGED = 200
_DECLARATION = rb"""(?im)^@attribute\s+(?:'(.*?)'|"(.*?)"|(\S+))"""


def past_long_preamble(
    source: Source, options: TableOptions, offset: int, head: Head
) -> tuple[Head, bytes] | None:
    """Return a head that reaches the table, and its text from `offset` on, if `head` does not."""
    name = source.name
    could_be_prose = head.delimiter == BLANKS and len(head.numeric) < head.width
    for size in (_TRUSTED_BYTES, _OPENING_BYTES)[could_be_prose:]:
        opening = next(source.reads(options.encoding, size, offset), b"")[:size]
        line_end = b"\n" if b"\n" in opening else b"\r"
        opening = (
            opening[: opening.rfind(line_end) + 1] if len(opening) >= size - offset else opening
        )
        lines = opening.rsplit(line_end, 10 * _LAST_LINES)[1:]
        lines = [line for line in lines if line.strip(b" \t\r,;")[:1] not in (b"", b"#", b"%")]
        last = (
            b"\n".join([*lines[-_LAST_LINES:], b""])
            .decode(errors="ignore")
            .replace("\0", "")
            .encode()
        )
        if len(lines) < _LAST_LINES or _goes_on(head, split_head(last, head.delimiter, options)):
            return None
    ending = best_split(last, options)
    if len(ending.body) < 2 or not ending.numeric:
        return None
    opening = checked(opening, name, head.lines[0])
    whole = split_head(opening, ending.delimiter, options, head.lines[0])
    fits = (len(row) == ending.width and ending.looks_like_data(row) for row in whole.rows)
    if not (start := next((index for index, is_data in enumerate(fits) if is_data), 0)):
        return None
    later = replace(whole, rows=whole.rows[: start + _ROWS_JUDGED], preamble=start)
    try:
        names, first_row = find_heading(later, options.header, name)
    except DataError:
        return None
    above = opening.splitlines(keepends=True)[: whole.lines[start - 1] - whole.lines[0]]
    upper = best_split(b"".join([*above[-_ROWS_JUDGED:], b"\n"]), options)
    # What lies above may be the real table, and this one its footnotes.
    is_prose = upper.delimiter == BLANKS != later.delimiter and names is not None
    is_table = upper.numeric and len(upper.body) >= 0.8 * len(upper.rows) - 1 and not is_prose
    return (
        None
        if first_row < start or (is_table and 2 * start > len(whole.rows))
        else (later, opening)
    )


def _goes_on(head: Head, last: Head) -> bool:
    """Say if most of the last rows are like those of the head."""
    if not any(map(head.looks_like_data, head.body)):
        return False
    return sum(len(row) == head.width and head.looks_like_data(row) for row in last.rows) > 1


def declared_names(preamble: bytes, width: int) -> list[str] | None:
    """Return the columns' names if the preamble declares each on a line, as ARFF's does."""
    found = re.findall(_DECLARATION, preamble) if b"@" in preamble else []
    return [b"".join(spellings).decode() for spellings in found] if len(found) == width else None
