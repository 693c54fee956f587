"""Quick probes of how well a kd-tree or products would prune, which the width does not tell."""

import numpy as np

from hcluster_cli.metrics.distances import distance_block
from hcluster_cli.metrics.formulas import SquaredEuclidean

from .bounds import relative_error

# The points in the larger trial tree, the searches in it, and the points in a leaf. More points or
# searches give a steadier estimate, and take longer than the few milliseconds that these do.
_SAMPLE, _QUERIES, _LEAF_SIZE = 4096, 32, 16
# The smaller trial tree has this many times fewer points.
_SHRINKAGE = 8
MOST_COLUMNS_PROBED = 64
"""With more columns, a kd-tree loses even where it prunes well."""
# Only a blur of a hundredth of all pairs matters, and this few searches notice that.
_BLUR_QUERIES = 8


def visited_fraction(points: np.ndarray) -> float:
    """Estimate the share of the points that a kd-tree's search for a nearest neighbour visits.

    It counts the leaves visited in trees over two samples, and extrapolates by a power law.
    """
    count, width = points.shape
    if width > MOST_COLUMNS_PROBED or count < _QUERIES * _LEAF_SIZE:
        return 1.0
    size = min(_SAMPLE, 1 << (count.bit_length() - 1))
    leaves = _leaves_visited(points, size)
    growth = leaves / _leaves_visited(points, size // _SHRINKAGE)
    power = np.clip(np.log(growth) / np.log(_SHRINKAGE), 0, 1)
    return float(min(leaves * (count / size) ** power * _LEAF_SIZE / count, 1.0))


def blurred_fraction(points: np.ndarray) -> float:
    """Estimate the share of the pairs that even a float64 product cannot tell from identical.

    It is high where groups lie a hundred million times their own size apart, as they do if one
    column is a month in epoch milliseconds.
    """
    sample = points[:: len(points) // (_SAMPLE // _SHRINKAGE) + 1]
    queries = sample[:: len(sample) // _BLUR_QUERIES + 1]
    squares = distance_block(SquaredEuclidean(), queries, sample.T.copy())
    to_middle = np.square(queries - np.sort(queries, axis=0)[len(queries) // 2]).sum(axis=1)
    errors = 2 * relative_error(points.shape[1], np.float64) * to_middle
    return float(((squares > 0) & (squares < errors[:, None])).mean())


def _leaves_visited(points: np.ndarray, size: int) -> float:
    """Return how many leaves a search visits on average, in a tree of `size` (a power of two)."""
    count, width = points.shape
    # Indexed by node, point and axis. Each turn halves every node along its widest axis.
    nodes = points[np.arange(size) * count // size][None]
    while nodes.shape[1] > _LEAF_SIZE:
        each = np.arange(len(nodes))
        axis = np.ptp(nodes[:, :: nodes.shape[1] // _LEAF_SIZE], axis=1).argmax(axis=1)
        order = nodes[each, :, axis].argsort(axis=1)
        nodes = nodes[each[:, None], order].reshape(2 * len(nodes), -1, width)
    sample = nodes.reshape(size, width)
    queries = sample[:: size // _QUERIES + 1]
    squares = distance_block(SquaredEuclidean(), queries, sample.T.copy())
    to_neighbour = np.partition(squares, 1, axis=1)[:, 1:2]
    outside = np.maximum(nodes.min(axis=1) - queries[:, None], queries[:, None] - nodes.max(axis=1))
    to_leaves = np.square(outside.clip(0)).sum(axis=2)
    return (to_leaves <= to_neighbour).sum(axis=1).mean()
