"""Writing a square matrix of distances, block by block, so that it is never held."""

from collections.abc import Iterator

import numpy as np

from hcluster_cli.metrics.space import Space
from hcluster_cli.runtime.work import Work

from .names import TYPED_SUFFIXES
from .text import float_cells, joined_cells
from .writing import CELLS_PER_BLOCK, Column, blocks_bytes

# A typed file pays for each column of each block, so its blocks have more rows.
_TYPED_CELLS_PER_BLOCK = 1 << 22


def square_bytes(
    space: Space, order: np.ndarray, ids: np.ndarray, form: str, work: Work
) -> Iterator[bytes]:
    """Yield the distances among the points in this `order`, with their ids along both sides."""
    count, is_typed = len(order), form in TYPED_SUFFIXES
    names = np.array(list(map(str, ids[order].tolist())), object)
    from_rows = space.distances_to(order, count)

    def block(start: int) -> list[Column]:
        rows = order[start : start + step]
        distances = from_rows(rows)
        distances[np.arange(len(rows)), np.arange(start, start + len(rows))] = 0.0
        if is_typed:
            return [names[start : start + step], *distances.T]
        cells = joined_cells(float_cells(distances.reshape(-1)), count, form)
        return [names[start : start + step], cells]

    def blocks() -> Iterator[list[Column]]:
        starts = range(0, count, step)
        for start, columns in zip(starts, work.map(block, starts), strict=True):
            work.progress("Writing", start, count)
            yield columns

    step = (_TYPED_CELLS_PER_BLOCK if is_typed else CELLS_PER_BLOCK) // count + 1
    return blocks_bytes(["id", *names], blocks(), form, work)
