"""Well-separated components of the points, so that a search can often stay within its own.

Points join the nearest of some seeds, which gives Voronoi cells. Their projections on the line
through two seeds bound the distance between those two cells from below. Cells that this bound does
not part belong to one component. Unlike a kd-tree's boxes, this works in any number of columns.
"""

from typing import NamedTuple

import numpy as np

from hcluster_cli.runtime.blas import matmul
from hcluster_cli.runtime.sorting import sums_by_label
from hcluster_cli.runtime.work import Work

from .farthest_first import traversal_of, traverse

# More seeds can find more components, and cost a longer product over all the points.
_SEEDS = 64
# The points that seeds are picked from, and those whose nearest neighbours give the usual spacing.
_SAMPLE, _PROBES = 1024, 32
# With fewer points, searching all of them is quicker than finding components.
_FEWEST_POINTS = 4 * _SAMPLE
# Cells are kept apart only by this many times the usual spacing; a lower bound would prove little.
_LEAST_SEPARATION = 1.1


class Components(NamedTuple):
    """A partition of the points, with a proven distance between its parts."""

    label: np.ndarray
    separation: np.ndarray
    """For each component, a lower bound of the squared distance to any point of another."""


def separated_components(points: np.ndarray, work: Work) -> Components:
    """Divide the points into well-separated components, or return them all as one."""
    if len(points) >= _FEWEST_POINTS:
        sample = points[:: len(points) // _SAMPLE]
        origin = sample.mean(axis=0)
        seeds, spacing = _seeds(sample - origin)
        # Where even the sample is one component, the pass over all points is spared.
        if len(_components(sample, origin, seeds, spacing, work).separation) > 1:
            return _components(points, origin, seeds, spacing, work)
    return Components(np.zeros(len(points), np.int64), np.array([np.inf]))


def _seeds(sample: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the means around well-spread points, and the median distance between neighbours."""
    picks = np.zeros(_SEEDS, np.int64)
    traverse(traversal_of(sample.T.copy()), len(sample), picks)
    products = matmul(sample, sample.T)
    squares = products.diagonal() + products.diagonal()[:, None] - 2 * products
    _, cell, size = np.unique(squares[picks].argmin(axis=0), False, True, True)
    to_neighbours = np.partition(squares[:: len(sample) // _PROBES], 1, axis=1)[:, 1]
    spacing = np.sqrt(max(np.sort(to_neighbours)[len(to_neighbours) // 2], 0.0))
    return sums_by_label(sample, cell, len(size)) / size[:, None], spacing


def _components(
    points: np.ndarray, origin: np.ndarray, seeds: np.ndarray, spacing: float, work: Work
) -> Components:
    half_squares = np.square(seeds).sum(axis=1) / 2

    def project(start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        """Return each point's cell, and for cells a and b the greatest x·(b - a) of an x in a."""
        block = points[start:stop] - origin
        products = matmul(block, seeds.T)
        cell = (products - half_squares).argmax(axis=1)
        rounding = 1e-15 * block.shape[1] ** 2 * np.abs(block).max() * np.abs(seeds).max()
        products += rounding - products[np.arange(len(cell)), cell, None]
        extents = [products[cell == own].max(axis=0, initial=-np.inf) for own in range(len(seeds))]
        return cell, np.array(extents)

    cells, extents = zip(*work.spans(project, len(points), _FEWEST_POINTS), strict=True)
    extent = np.max(extents, axis=0)
    lengths = np.array([np.linalg.norm(seeds - seed, axis=1) for seed in seeds])
    with np.errstate(divide="ignore", invalid="ignore"):
        # The width of the empty slab between two cells, along the line through their seeds.
        margin = np.where(lengths > 0, -(extent + extent.T) / lengths * (1 - 1e-9), 0.0)
    is_connected = margin <= _LEAST_SEPARATION * spacing
    for _ in range(_SEEDS.bit_length()):  # Repeated squaring gives the transitive closure.
        is_connected = matmul(is_connected, is_connected)
    _, component = np.unique(is_connected.argmax(axis=1), return_inverse=True)
    separation = np.full(component.max() + 1, np.inf)
    np.minimum.at(separation, component, np.where(is_connected, np.inf, margin).min(axis=1) ** 2)
    return Components(component[np.concatenate(cells)], separation)
