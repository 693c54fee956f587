"""Users' text and our own numbers, made safe and short enough to show."""

from __future__ import annotations

from hcluster_cli.formats.escapes import visible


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
