"""Sums over a table's columns that do not depend on the order of its rows."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

# Columns are copied and sorted in slabs of this many cells, which bounds the memory.
_SLAB_CELLS = 1 << 20


class Block(NamedTuple):
    """A batch of a table, as far as it has been prepared."""

    cells: np.ndarray
    counts: np.ndarray | None
    """How many rows each one counts as, which is at least 1, unless all count as 1."""
    first: int
    """The first row's position in the table."""


Summarise = Callable[[Callable[[Block], Any]], Iterable[Any]]
"""Applies a function to each block of a table, and yields the results in order."""


class Slab(NamedTuple):
    """Some of a block's columns, each as a row of `cells`."""

    span: slice
    cells: np.ndarray
    counts: np.ndarray | None
    """Without these, each row of `cells` is sorted."""

    def sums(self, terms: np.ndarray) -> np.ndarray:
        """Add up a term for each cell, by its count and in an order that the values decide."""
        if self.counts is not None:
            terms = np.sort(terms * self.counts, axis=1)
        return np.nansum(terms, axis=1)

    def cumulated(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each column sorted, missing cells last, and the count of its cells up to each."""
        if self.counts is None:
            return self.cells, np.cumsum(~np.isnan(self.cells), axis=1)
        order = np.argsort(self.cells, axis=1)
        cells = np.take_along_axis(self.cells, order, axis=1)
        return cells, np.cumsum(self.counts[order] * ~np.isnan(cells), axis=1)


def slabs(block: Block) -> Iterator[Slab]:
    """Yield a few of the block's columns at a time."""
    step = max(1, _SLAB_CELLS // max(len(block.cells), 1))
    for start in range(0, block.cells.shape[1], step):
        span = slice(start, start + step)
        cells = np.array(block.cells[:, span].T, np.float64, order="C")
        if block.counts is None:
            cells.sort(axis=1)
        yield Slab(span, cells, block.counts)


def column_sums(block: Block) -> np.ndarray:
    """Return the total of each column, over the cells that are not missing."""
    return np.concatenate([slab.sums(slab.cells) for slab in slabs(block)])
