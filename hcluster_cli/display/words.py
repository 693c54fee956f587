"""Users' text and our own numbers, made safe and short enough to show."""

from __future__ import annotations

import re

# Controls, line separators, the marks that reorder text, and what no encoding or XML can hold.
_UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def visible(text: object) -> str:
    """`text` on one line, with whatever a terminal would obey spelled out as an escape."""
    return _UNSAFE.sub(lambda found: ascii(found.group())[1:-1], str(text))


def shortened(text: object, cells: int) -> str:
    """Visible text at most `cells` wide. The middle goes, since ids tend to differ at the ends."""
    from rich.cells import cell_len

    whole = visible(text)
    if len(whole) <= 4 * cells and cell_len(whole) <= cells:
        return whole
    for kept in range(min(cells, len(whole)) - 1, 0, -1):
        short = whole[: kept - kept // 2] + "…" + whole[len(whole) - kept // 2 :]
        if cell_len(short) <= cells:
            return short
    return "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
