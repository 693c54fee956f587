"""The columns of the assignments: each row's clusters, after its id or after all its cells."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from hcluster_cli.runtime.work import Work


def headings(leading: Sequence[str], names: Sequence[str], work: Work) -> list[str]:
    """Return all the headings, with a number after any of `names` that the input has already."""
    taken, joined = {name.strip().casefold() for name in leading}, list(leading)
    for name in names:
        heading = name
        if name.casefold() in taken:
            numbered = (f"{name}_{number}" for number in count(2))
            heading = next(
                free for free in numbered if free.casefold() not in taken and free not in names
            )
            work.warn(f"the input has a column {name!r}, so the new one is {heading!r}.")
        joined.append(heading)
    return joined


def for_all_rows(labels: np.ndarray, kept: np.ndarray | None, rows: int) -> np.ndarray:
    """Spread the labels of the rows `kept` over all rows, with the others masked."""
    if kept is None:
        return labels
    spread = np.ma.masked_all(rows, labels.dtype)
    spread[kept] = labels
    return spread
