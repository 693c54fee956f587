"""Every point's few nearest, from one product for each pair of points.

A product serves both of its points only if each knows beforehand what is near enough to keep. So a
sample first gives every point a threshold, which a few dozen others are likely to be under. With
the points in descending order of threshold, one comparison of a tile then finds the pairs that
either of their points wants.
"""

from typing import NamedTuple

import numpy as np

from hcluster_cli.metrics.distances import cached_slices
from hcluster_cli.runtime.blas import matmul
from hcluster_cli.runtime.hashing import scrambled
from hcluster_cli.runtime.work import Work

from .bounds import ProductBounds

# One point in so many is sampled. A larger sample costs more, and lets fewer pairs through.
_POINTS_PER_SAMPLED = 32
# A tile this large is a good matrix product, and still fits the cache.
_TILE_ROWS, _TILE_COLUMNS = 384, 1024


class Entries(NamedTuple):
    """Lower bounds of the distances from some owners to some others."""

    owner: np.ndarray
    other: np.ndarray
    bound: np.ndarray


def weigh(bounds: np.ndarray, row_scales: np.ndarray, column_scales: np.ndarray) -> np.ndarray:
    """Multiply each bound, in place, by the harmonic mean of its two points' scales."""
    if (row_scales != 1).any() or (column_scales != 1).any():
        own, its = ((0.5 / scales).astype(bounds.dtype) for scales in (row_scales, column_scales))
        for part in cached_slices(*bounds.shape):
            bounds[part] /= own[part, None] + its
    return bounds


def near_pairs(
    bounds: ProductBounds, scales: np.ndarray, work: Work, rank: int = 2
) -> tuple[np.ndarray, Entries]:
    """Return each row's threshold, and all bounds that are under their owner's, after `weigh`.

    A threshold is the bound to the sampled row that is nearest but `rank` - 1.
    """
    thresholds = _thresholds(bounds, scales, rank, work)
    order = np.argsort(-thresholds, kind="stable").astype(np.int32)
    rows, limits, scales = bounds.rows.take(order, axis=0), thresholds[order], scales[order]

    def search(start: int, stop: int) -> Entries:
        """Find the near pairs of a run of points with each other and with all later ones."""
        run = slice(start, stop)
        queries, found = bounds.queries(order[run]), []
        for first in range(start, len(rows), _TILE_COLUMNS):
            later = slice(first, first + _TILE_COLUMNS)
            tile = weigh(matmul(queries, rows[later].T), scales[run], scales[later])
            cells = np.flatnonzero(tile < limits[run, None])
            row, column = np.divmod(cells, tile.shape[1])
            found.append((row + start, column + first, tile.reshape(-1).take(cells)))
        one, other, bound = map(np.concatenate, zip(*found, strict=True))
        forth = np.flatnonzero(one < other)
        back = forth[bound[forth] < limits[other[forth]]]
        owners, others = np.append(one[forth], other[back]), np.append(other[forth], one[back])
        return Entries(order[owners], order[others], np.append(bound[forth], bound[back]))

    parts = work.triangle(search, len(rows), _TILE_ROWS, "Measuring distances")
    return thresholds, Entries(*map(np.concatenate, zip(*parts, strict=True)))


def _thresholds(bounds: ProductBounds, scales: np.ndarray, rank: int, work: Work) -> np.ndarray:
    count = len(scales)
    sample = np.argsort(scrambled(np.arange(count)))[: count // _POINTS_PER_SAMPLED + rank + 1]
    sampled_rows = bounds.rows[sample]

    def of_rank(start: int, stop: int) -> np.ndarray:
        block = matmul(bounds.queries(slice(start, stop)), sampled_rows.T)
        weigh(block, scales[start:stop], scales[sample])
        own = np.flatnonzero((start <= sample) & (sample < stop))
        block[sample[own] - start, own] = np.inf
        for _ in range(rank - 1):
            block[np.arange(len(block)), block.argmin(axis=1)] = np.inf
        return block.min(axis=1)

    step = min(max((1 << 20) // len(sample), 64), _TILE_ROWS)
    least = np.concatenate(work.spans(of_rank, count, step))
    # Less the rounding of a product, so that no crowd of equal distances gets under it by chance.
    rounding = (bounds.rows[:, -2] * scales + np.abs(least)) * bounds.frame.relative_error
    return (least - rounding).astype(least.dtype)
