"""Groups of points with open water between them, so that a search can stay at home.

Cells form around some seeds, and the points' projections on the line through two seeds bound the
distance between their cells. Unlike boxes, this works in any number of columns.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hcluster_cli.geometry.blas import matmul
from hcluster_cli.geometry.sorting import sums_by_label
from hcluster_cli.geometry.work import Work

_SEEDS, _SAMPLE, _PROBES = 64, 1024, 32
_FEWEST_POINTS = 4 * _SAMPLE


class Islands(NamedTuple):
    label: np.ndarray
    moat: np.ndarray
    """For each island, a lower bound of the squared distance to any other."""


def islands_of(points: np.ndarray, work: Work) -> Islands:
    mainland = Islands(np.zeros(len(points), np.int64), np.array([np.inf]))
    if len(points) < _FEWEST_POINTS:
        return mainland
    sample = points[:: len(points) // _SAMPLE]
    origin = sample.mean(axis=0)
    seeds, spacing = _seeds(sample - origin)
    if len(_divided(sample, origin, seeds, spacing, work).moat) == 1:
        return mainland
    return _divided(points, origin, seeds, spacing, work)


def _seeds(sample: np.ndarray) -> tuple[np.ndarray, float]:
    """The means around well scattered points, and the usual distance between neighbours."""
    products = matmul(sample, sample.T)
    squares = products.diagonal() + products.diagonal()[:, None] - 2 * products
    picked, apart = [0], squares[0]
    for _ in range(1, _SEEDS):
        picked.append(int(apart.argmax()))
        apart = np.minimum(apart, squares[picked[-1]])
    _, cell, size = np.unique(squares[picked].argmin(axis=0), False, True, True)
    nearest = np.partition(squares[:: len(sample) // _PROBES], 1, axis=1)[:, 1]
    spacing = np.sqrt(max(np.sort(nearest)[len(nearest) // 2], 0.0))
    return sums_by_label(sample, cell, len(size)) / size[:, None], spacing


def _divided(
    points: np.ndarray, origin: np.ndarray, seeds: np.ndarray, spacing: float, work: Work
) -> Islands:
    halves = np.square(seeds).sum(axis=1) / 2

    def project(start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        """Each point's cell; and for cells a and b, how far a reaches towards b's seed."""
        block = points[start:stop] - origin
        along = matmul(block, seeds.T)
        cell = (along - halves).argmax(axis=1)
        rounding = 1e-15 * block.shape[1] ** 2 * np.abs(block).max() * np.abs(seeds).max()
        along += rounding - along[np.arange(len(cell)), cell, None]
        reach = [along[cell == own].max(axis=0, initial=-np.inf) for own in range(len(seeds))]
        return cell, np.array(reach)

    cells, reaches = zip(*work.spans(project, len(points), 4 * _SAMPLE), strict=True)
    reach = np.max(reaches, axis=0)
    lengths = np.array([np.linalg.norm(seeds - seed, axis=1) for seed in seeds])
    with np.errstate(divide="ignore", invalid="ignore"):
        water = np.where(lengths > 0, -(reach + reach.T) / lengths * (1 - 1e-9), 0.0)
    joined = water <= 1.1 * spacing
    for _ in range(_SEEDS.bit_length()):
        joined = matmul(joined, joined)
    _, island = np.unique(joined.argmax(axis=1), return_inverse=True)
    moat = np.full(island.max() + 1, np.inf)
    np.minimum.at(moat, island, np.where(joined, np.inf, water).min(axis=1) ** 2)
    return Islands(island[np.concatenate(cells)], moat)
