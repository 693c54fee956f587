"""A table for people to read: aligned columns with few digits, as wide as the terminal."""

import math
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from hcluster_cli.io.escapes import visible

from .words import brief

_GAP = "  "


def aligned_lines(columns: Sequence[tuple[str, list]], width: float) -> Iterator[str]:
    """Yield the lines of a table. Columns that do not fit follow below, beside the first again.

    A cell is a number, a text, or None if it is empty.
    """
    first, *others = [_padded(name, cells) for name, cells in columns]
    blocks, used = [[first]], cell_len(first[0])
    for column in others:
        used += len(_GAP) + cell_len(column[0])
        if used > width and len(blocks[-1]) > 1:
            blocks.append([first])
            used = cell_len(first[0] + _GAP + column[0])
        blocks[-1].append(column)
    for at, block in enumerate(blocks):
        yield from [""] * (at > 0)
        yield from (_GAP.join(cells).rstrip() for cells in zip(*block, strict=True))


def _padded(name: str, cells: list) -> list[str]:
    """Return the heading and the cells at one width: text to the left, and numbers to the right."""
    is_text = any(isinstance(cell, str) for cell in cells)
    texts = (
        [visible(name), *_with_points_aligned(cells)]
        if not is_text
        else [visible(name), *map(_text, cells)]
    )
    width = max(map(cell_len, texts))
    blanks = (" " * (width - cell_len(text)) for text in texts)
    return [text + own if is_text else own + text for text, own in zip(texts, blanks, strict=True)]


def _with_points_aligned(cells: list) -> list[str]:
    texts = list(map(_text, cells))
    decimals = [len(text) - text.index(".") if "." in text else 0 for text in texts]
    most = max(decimals, default=0)
    return [text + " " * (most - own) for text, own in zip(texts, decimals, strict=True)]


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return "" if math.isnan(cell) else brief(cell)
    return "" if cell is None else visible(cell)
