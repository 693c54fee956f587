"""Positions in a condensed matrix: the upper triangle row by row, as SciPy's `pdist` has it."""

from typing import Any

import numpy as np

from hcluster_cli.runtime.jit import inlined

DISTANCES_PER_TASK = 1 << 19
"""With fewer, a task on a matrix does not pay for its start. More would leave the cache."""


@inlined
def row_offset(row: Any, count: int) -> Any:
    """Return the offset at which adding a later item's number finds its distance to `row`."""
    return (row * (2 * count - row - 3) >> 1) - 1


@inlined
def pair_index(one: Any, other: Any, count: int) -> Any:
    """Return the position of the distance between two different items, given in either order."""
    return row_offset(np.minimum(one, other), count) + np.maximum(one, other)


@inlined
def row_slice(row: int, start: int, count: int) -> slice:
    """Return the positions of the distances from `row` to the later items from `start` on."""
    return slice(row_offset(row, count) + start, row_offset(row, count) + count)


def pairs_at(positions: Any, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the earlier and the later item of the pair at each of these positions."""
    items = np.arange(count)
    offsets = row_offset(items, count)
    earlier = np.searchsorted(offsets + items + 1, positions, "right") - 1
    return earlier, positions - offsets[earlier]
