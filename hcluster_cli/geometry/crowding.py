"""A quick probe of how well a kd-tree would prune, which the number of columns does not tell."""

from __future__ import annotations

import numpy as np

from hcluster_cli.geometry.formulas import Squares
from hcluster_cli.geometry.space import distance_block

_SAMPLE, _QUERIES, _LEAF = 4096, 32, 16
_WIDEST = 64


def crowding(points: np.ndarray) -> float:
    """About what share of the points a search for a nearest neighbour has to look at.

    It counts the leaves that such searches touch in trees over two samples, and extrapolates.
    """
    count, width = points.shape
    if width > _WIDEST or count < 32 * _LEAF:
        return 1.0
    size = min(_SAMPLE, 1 << (count.bit_length() - 1))
    touched = _leaves_touched(points, size)
    power = np.clip(np.log(touched / _leaves_touched(points, size // 8)) / np.log(8), 0, 1)
    return float(min(touched * (count / size) ** power * _LEAF / count, 1.0))


def _leaves_touched(points: np.ndarray, size: int) -> float:
    count, width = points.shape
    cells = points[np.arange(size) * count // size][None]
    while cells.shape[1] > _LEAF:
        axis = np.ptp(cells[:, :: cells.shape[1] // _LEAF], axis=1).argmax(axis=1)
        order = cells[np.arange(len(cells)), :, axis].argsort(axis=1)
        cells = cells[np.arange(len(cells))[:, None], order].reshape(2 * len(cells), -1, width)
    sample = cells.reshape(size, width)
    queries = sample[:: size // _QUERIES + 1]
    squares = distance_block(Squares(), queries, sample.T.copy(), 0, compiled=False)
    reach = np.partition(squares, 1, axis=1)[:, 1:2]
    outside = np.maximum(cells.min(axis=1) - queries[:, None], queries[:, None] - cells.max(axis=1))
    return (np.square(outside.clip(0)).sum(axis=2) <= reach).sum(axis=1).mean()
