"""A quick probe of how well a kd-tree would prune, which the number of columns does not tell."""

from __future__ import annotations

import numpy as np

from hcluster_cli.geometry.formulas import Squares
from hcluster_cli.geometry.space import distance_block

_SAMPLE, _QUERIES, _LEAF = 4096, 32, 16
_WIDEST = 64


def crowding(points: np.ndarray) -> float:
    """About what share of the points a search for a nearest neighbour has to look at.

    It counts the leaves that such searches touch in a small tree over a sample.
    """
    count, width = points.shape
    if width > _WIDEST or count < 4 * _LEAF:
        return 1.0
    size = min(_SAMPLE, 1 << (count.bit_length() - 1))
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
    touched = (np.square(outside.clip(0)).sum(axis=2) <= reach).sum(axis=1).mean()
    # In a larger tree a search touches more leaves, and the more so the more it did here.
    growth = (count / size) ** (np.log(touched) / np.log(len(cells)) * 0.6)
    return float(min(touched * growth * _LEAF / count, 1.0))
