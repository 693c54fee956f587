"""Exact quantiles of each column, as NumPy and R interpolate them by default.

A table that is not held takes three passes, as in Floyd and Rivest's (1975) selection. A sample
divides each column into bins, the bins are counted, and the few that hold a quantile are read.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from .columns import Block, Summarise, slabs

# A table of up to so many cells is simply gathered.
_MOST_CELLS_GATHERED = 1 << 21
# The bins of all columns together. More take longer to count, and leave less to be read.
_BINS = 1 << 15


def column_quantiles(
    summarise: Summarise, shares: Sequence[float], width: int, unheld_rows: int
) -> np.ndarray:
    """Return a row for each of the `shares`, which is NaN in a column that has no values."""
    if unheld_rows * width <= _MOST_CELLS_GATHERED:
        parts = [_quantiles(*slab.cumulated(), shares) for slab in slabs(_gathered(summarise, 1))]
        return np.hstack(parts)
    step = unheld_rows // max(_BINS // width, math.isqrt(unheld_rows)) + 1
    sample = np.vstack([_gathered(summarise, step).cells, np.full(width, np.inf)])
    # A bin holds the values above the pivot before it, up to and including its own.
    pivots = np.sort(np.fmin(sample, np.inf).T, axis=1)
    up_to = sum(summarise(partial(_counts_up_to, pivots)), np.zeros(pivots.shape))
    ranks = [(up_to[:, -1:] - 1) * share + offset for share in shares for offset in (0, 1)]
    bins = np.array([_first_above(up_to, rank) for rank in ranks])
    each = np.arange(width)
    bounds = np.where(bins > 0, pivots[each, bins - 1], -np.inf), pivots[each, bins]
    columns, values, counts = np.hstack(list(summarise(partial(_cells_between, *bounds))))
    order = np.lexsort([values, columns])
    read = np.split(order, np.searchsorted(columns[order], each[1:]))
    lumped = [
        _lumped(pivots[at], up_to[at], values[own], counts[own]) for at, own in enumerate(read)
    ]
    return np.hstack([_quantiles(cells[None], below[None], shares) for cells, below in lumped])


def _quantiles(cells: np.ndarray, up_to: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """Return the quantiles of each row of sorted `cells`, given the count `up_to` each cell.

    A cell takes up as many ranks as it counts. A quantile is the mean over one rank's width, which
    under whole counts is the usual interpolation between two neighbours.
    """
    found = np.full((len(shares), len(cells)), np.nan)
    if not cells.shape[1]:
        return found
    each, total = np.arange(len(cells)), up_to[:, -1:]
    last = np.count_nonzero(up_to < total, axis=1)
    for at, share in enumerate(shares):
        rank = (total - 1) * share
        lower = np.minimum(_first_above(up_to, rank), last)
        upper = np.minimum(_first_above(up_to, up_to[each, lower][:, None]), last)
        of_upper = np.clip(rank[:, 0] + 1 - up_to[each, lower], 0, 1)
        with np.errstate(all="ignore"):
            step = np.where(of_upper > 0, (cells[each, upper] - cells[each, lower]) * of_upper, 0)
        found[at] = np.where(total[:, 0] > 0, cells[each, lower] + step, np.nan)
    return found


def _first_above(up_to: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """Return for each row the first cell whose count exceeds the rank, or else the last."""
    return np.minimum(np.count_nonzero(up_to <= rank, axis=1), up_to.shape[1] - 1)


def _gathered(summarise: Summarise, step: int) -> Block:
    blocks = list(summarise(partial(_every, step)))
    if len(blocks) == 1:
        return blocks[0]
    cells, counts, _ = zip(*blocks, strict=True)
    return Block(np.vstack(cells), None if counts[0] is None else np.concatenate(counts), 0)


def _every(step: int, block: Block) -> Block:
    rows = slice(-block.first % step, None, step)
    counts = None if block.counts is None else np.ascontiguousarray(block.counts[rows])
    return Block(block.cells[rows].copy() if step > 1 else block.cells, counts, 0)


def _counts_up_to(pivots: np.ndarray, block: Block) -> np.ndarray:
    counts = np.empty(pivots.shape)
    for slab in slabs(block):
        cells, up_to = slab.cumulated()
        places = np.array(
            list(map(partial(np.searchsorted, side="right"), cells, pivots[slab.span]))
        )
        counts[slab.span] = np.take_along_axis(np.pad(up_to, ((0, 0), (1, 0))), places, axis=1)
    return counts


def _cells_between(lows: np.ndarray, highs: np.ndarray, block: Block) -> np.ndarray:
    """Return the column, the value and the count of each cell that is within one of the bins."""
    is_within = np.zeros(block.cells.shape, bool)
    for low, high in zip(lows, highs, strict=True):
        is_within |= (low < block.cells) & (block.cells < high)
    rows, columns = np.nonzero(is_within)
    counts = np.ones(len(rows)) if block.counts is None else block.counts[rows]
    return np.array([columns, block.cells[rows, columns], counts])


def _lumped(
    pivots: np.ndarray, up_to: np.ndarray, values: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return a column as `_quantiles` takes it. What was not read is put on its bin's pivot."""
    bins = np.searchsorted(pivots, values)
    unread = np.diff(up_to, prepend=0) - np.bincount(bins, counts, len(pivots))
    # Every cell counts at least 1, so less than that is only rounding.
    cells, counts = np.append(values, pivots[unread > 0.5]), np.append(counts, unread[unread > 0.5])
    order = np.argsort(cells)
    return cells[order], np.cumsum(counts[order])
