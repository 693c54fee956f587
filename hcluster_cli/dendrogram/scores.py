"""How good a tree and its cuts are. Cluster 0, the outliers, counts in no score."""

from collections.abc import Sequence

import numpy as np

from hcluster_cli.metrics.distances import TERMS_PER_STEP, distance_block
from hcluster_cli.metrics.precision import conditioned
from hcluster_cli.metrics.space import Space
from hcluster_cli.metrics.weights import as_counts
from hcluster_cli.runtime import sorting
from hcluster_cli.runtime.blas import matmul
from hcluster_cli.runtime.hashing import row_hashes
from hcluster_cli.runtime.jit import worth_compiling
from hcluster_cli.runtime.work import Work

from .tree import Dendrogram

SILHOUETTE_ROWS = 5_000
"""Up to this many rows the silhouette is exact. Above, about so many stand for all."""
# A small cluster keeps this many rows in that sample. Fewer would misjudge the distance to it.
_FEWEST_OF_A_CLUSTER = 20
# The distances that a task holds, and its rows. Larger tasks share the work less evenly.
_DISTANCES_PER_TASK, _MOST_ROWS_PER_TASK = 1 << 21, 512


def coefficient(tree: Dendrogram) -> float | None:
    """Return Kaufman and Rousseeuw's (1990) agglomerative or divisive coefficient, or None.

    That is the mean over the rows of 1 less the height of the row's first merge over the highest.
    """
    top = tree.height.max(initial=0.0)
    if not 0 < top < np.inf:
        return None
    leaves = (tree.left < tree.leaves) * 1.0 + (tree.right < tree.leaves)
    return 1 - float(matmul(leaves, tree.height / top)) / tree.leaves


def calinski_harabasz(
    points: np.ndarray, labelings: Sequence[np.ndarray], row_weights: np.ndarray | None = None
) -> np.ndarray:
    """Return each cut's variance ratio (Caliński and Harabasz 1974).

    It is NaN for one cluster, or where there is no spread within the clusters.
    """
    points, (cell, by_cut) = conditioned(points).points, _common_refinement(labelings)
    counts = as_counts(row_weights, len(points))
    size = np.bincount(cell, counts)
    weighted = points if row_weights is None else points * counts[:, None]
    mean = sorting.sums_by_label(weighted, cell, len(size)) / size[:, None]
    offsets = points - mean.take(cell, axis=0)
    within_cells = np.bincount(cell, np.einsum("ij,ij->i", offsets, offsets) * counts)
    scores = np.full(len(labelings), np.nan)
    for cut, labels in enumerate(by_cut):
        weights = size * (labels > 0)
        totals = np.bincount(labels, weights)
        clusters, rows = np.count_nonzero(totals), weights.sum()
        centres = sorting.sums_by_label(mean * weights[:, None], labels, len(totals))
        centres /= np.maximum(totals, 1)[:, None]
        to_centre = np.square(mean - centres[labels]).sum(axis=1)
        within = within_cells[labels > 0].sum() + matmul(weights, to_centre)
        if clusters > 1 and within > 0:
            overall = matmul(totals, centres) / rows
            between = matmul(totals, np.square(centres - overall).sum(axis=1))
            scores[cut] = between / within * (rows - clusters) / (clusters - 1)
    return scores


def silhouettes(space: Space, labelings: Sequence[np.ndarray], seed: int, work: Work) -> np.ndarray:
    """Return each cut's mean silhouette (Rousseeuw 1987), or NaN for under two clusters."""
    cell, by_cut = _common_refinement(labelings)
    scored, references = _sample(space, cell, seed)
    counts = as_counts(space.weights, space.rows)
    size = np.bincount(cell, counts)
    stands_for = size / np.add.reduceat(counts[references.rows], references.offsets[:-1])
    columns = space.take(references.rows).columns()
    cuts = [
        (labels, sorting.cluster_members(labels), np.bincount(labels, size)) for labels in by_cut
    ]
    # This assumes two threads whatever there are, since compiled powers round unlike NumPy's.
    terms = len(scored) * columns.size * space.formula.cost()
    compiled = worth_compiling(terms / TERMS_PER_STEP / 2)

    def score(start: int, stop: int) -> np.ndarray:
        rows = scored[start:stop]
        block = distance_block(space.formula, space.points[rows], columns, compiled)
        if space.weights is not None:
            block *= counts[references.rows]
        to_cells = np.add.reduceat(block, references.offsets[:-1], axis=1) * stands_for
        return np.array([_summed_widths(to_cells, cell[rows], counts[rows], *cut) for cut in cuts])

    step = min(_DISTANCES_PER_TASK // columns.shape[1] + 1, _MOST_ROWS_PER_TASK)
    total, count = np.sum(work.spans(score, len(scored), step, "Scoring"), axis=0).T
    return np.where(count > 0, total / np.maximum(count, 1), np.nan)


def cross_table(
    labels: np.ndarray, classes: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Return each pair of a cluster and a class that has rows, and the summed `counts` of those.

    A row whose class is -1 has none, and is left out.
    """
    has_class, width = classes >= 0, int(classes.max()) + 2
    keys = labels[has_class].astype(np.int64) * width + classes[has_class]
    pairs, pair_of_row = np.unique(keys, return_inverse=True)
    return *np.divmod(pairs, width), np.bincount(pair_of_row, counts[has_class])


def adjusted_rand(labels: np.ndarray, classes: np.ndarray, weights: np.ndarray | None) -> float:
    """Return the adjusted Rand index (Hubert and Arabie 1985) of clusters and known classes."""
    counts = as_counts(weights, len(labels))
    clusters, kinds, cells = cross_table(labels, np.where(labels > 0, classes, -1), counts)
    if not len(cells):
        return np.nan

    def pairs_within(sizes: np.ndarray) -> float:
        return float(np.sum(sizes * (sizes - 1)))

    in_both = pairs_within(cells)
    in_cluster, in_class = (pairs_within(np.bincount(own, cells)) for own in (clusters, kinds))
    if len(cells) == len(np.unique(clusters)) == len(np.unique(kinds)):  # The two are the same.
        return 1.0
    by_chance = in_cluster / pairs_within(cells.sum()) * in_class
    return (in_both - by_chance) / ((in_cluster + in_class) / 2 - by_chance)


def _common_refinement(labelings: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Divide the rows into cells that no cut divides, so that one pass over them serves all cuts.

    Return each row's cell, and for each cut the cluster of each cell.
    """
    finest, *others = sorted(labelings, key=lambda labels: -labels.max())
    cell = (np.cumsum(np.bincount(finest) > 0) - 1)[finest]
    for labels in others:
        of_cell = np.zeros(cell.max() + 1, labels.dtype)
        of_cell[cell] = labels
        if not np.array_equal(of_cell.take(cell), labels):
            _, cell = np.unique(cell * (int(labels.max()) + 1) + labels, return_inverse=True)
    member = np.zeros(cell.max() + 1, np.int64)
    member[cell] = np.arange(len(cell))
    return cell, np.array([labels[member] for labels in labelings])


def _summed_widths(
    to_cells: np.ndarray,
    cell: np.ndarray,
    counts: np.ndarray,
    labels: np.ndarray,
    clusters: sorting.Groups,
    size: np.ndarray,
) -> tuple[float, float]:
    """Return the sum of some rows' silhouettes under one cut, and how many of them have one.

    Each row stands for `counts`, and `to_cells` is its summed distance to each cell. `clusters`
    groups the cells.
    """
    if clusters.total < 2:
        return 0.0, 0
    rows, starts = np.flatnonzero(labels[cell]), clusters.offsets[:-1]
    numbers = labels[clusters.rows[starts]]
    own = np.searchsorted(numbers, labels[cell[rows]])
    each, size = np.arange(len(rows)), size[numbers]
    sums = np.add.reduceat(to_cells[rows][:, clusters.rows], starts, axis=1)
    within = sums[each, own] / np.maximum(size[own] - 1, 1)
    sums[each, own] = np.inf
    nearest = (sums / size).min(axis=1)
    greater = np.maximum(within, nearest)
    widths = (nearest - within) / np.where(greater > 0, greater, 1)
    return (widths * counts[rows])[size[own] > 1].sum(), counts[rows].sum()


def _sample(space: Space, cell: np.ndarray, seed: int) -> tuple[np.ndarray, sorting.Groups]:
    """Return the rows to score, and those that stand for each cell, whatever the rows' order."""
    order = sorting.sort_rows(space.points).order
    if space.rows > SILHOUETTE_ROWS:
        order = order[np.argsort(row_hashes(seed, np.arange(space.rows)))]
    cells = sorting.group_rows(cell[order])
    share = -(-cells.sizes * SILHOUETTE_ROWS // space.rows)  # Rounded up.
    quota = np.minimum(cells.sizes, np.maximum(share, _FEWEST_OF_A_CLUSTER))
    is_taken = np.arange(space.rows) - cells.offsets[cells.labels] < quota[cells.labels]
    return order[:SILHOUETTE_ROWS], sorting.groups_of_sizes(order[cells.rows[is_taken]], quota)
