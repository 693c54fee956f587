"""Writing each row's clusters, after its id or after all its cells."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

import numpy as np

from hcluster_cli.runtime.work import Work

from .text import Cells, header_row, join_rows, render

LabelledBlock = tuple[Cells | np.ndarray, list[np.ndarray]]
"""Some rows' leading text or ids, and their clusters under each cut."""


def assignments_bytes(
    leading: Sequence[str],
    names: Sequence[str],
    blocks: Iterable[LabelledBlock],
    delimiter: str,
    work: Work,
) -> Iterator[bytes]:
    """Yield the table of the `leading` columns and a column for each of the cuts' `names`."""

    def text_of(block: LabelledBlock) -> bytes:
        first, labelings = block
        cells = first if isinstance(first, Cells) else render(first, delimiter)
        return join_rows([cells, *(render(labels, delimiter) for labels in labelings)], delimiter)

    yield header_row(_headings(leading, names, work), delimiter)
    yield from work.map(text_of, blocks)


def _headings(leading: Sequence[str], names: Sequence[str], work: Work) -> list[str]:
    """Return all the headings, with a number after any name that the input has already."""
    taken, headings = {name.strip().casefold() for name in leading}, list(leading)
    for name in names:
        heading = name
        if name in taken:
            numbered = (f"{name}_{number}" for number in count(2))
            heading = next(free for free in numbered if free not in taken and free not in names)
            work.warn(f"the input has a column {name!r}, so the new one is {heading!r}.")
        headings.append(heading)
    return headings


def for_all_rows(labels: np.ndarray, kept: np.ndarray | None, rows: int) -> np.ndarray:
    """Spread the labels of the rows `kept` over all rows, with the others masked."""
    if kept is None:
        return labels
    spread = np.ma.masked_all(rows, labels.dtype)
    spread[kept] = labels
    return spread
