"""Writing each row's clusters, after its id or after all its cells."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

import numpy as np

from hcluster_cli.formats.text import Cells, header_row, join_rows, render
from hcluster_cli.geometry.work import Work


def assignments_header(
    leading: Sequence[str], names: Sequence[str], delimiter: str, work: Work
) -> bytes:
    """A name that the input has already gets a number."""
    taken, headings = {name.strip().casefold() for name in leading}, list(leading)
    for name in names:
        heading = name
        if name in taken:
            numbered = (f"{name}_{number}" for number in count(2))
            heading = next(free for free in numbered if free not in taken and free not in names)
            work.warn(f"the input has a column {name!r}, so the new one is {heading!r}.")
        headings.append(heading)
    return header_row(headings, delimiter)


def assignment_rows(leading: Cells, labelings: Sequence[np.ndarray], delimiter: str) -> bytes:
    return join_rows([leading, *(render(labels, delimiter) for labels in labelings)], delimiter)


def for_all_rows(labels: np.ndarray, kept: np.ndarray | None, rows: int) -> np.ndarray:
    """The labels of the rows `kept`, with the other rows masked."""
    if kept is None:
        return labels
    spread = np.ma.masked_all(rows, labels.dtype)
    spread[kept] = labels
    return spread
