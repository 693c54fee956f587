"""How good a tree and its cuts are. Cluster 0, the outliers, counts in no score."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.geometry.blas import matmul
from hcluster_cli.geometry.compiled import worth_compiling
from hcluster_cli.geometry.hashing import row_hashes
from hcluster_cli.geometry.precision import conditioned
from hcluster_cli.geometry.sorting import Groups, group_rows, sort_rows, sums_by_label
from hcluster_cli.geometry.space import TERMS_PER_STEP, Space, distance_block
from hcluster_cli.geometry.work import Work

SILHOUETTE_ROWS = 5_000
"""Up to this many rows the silhouette is exact; above, about so many stand for all."""
_FEWEST_OF_A_CLUSTER = 20


class Partitions(NamedTuple):
    """Several cuts, told by the groups of rows that none of them divides."""

    atom: np.ndarray
    """For each row."""
    labels: np.ndarray
    """For each cut, the cluster of each atom."""


def partitions_of(labelings: Sequence[np.ndarray]) -> Partitions:
    atom, count = np.zeros(len(labelings[0]), np.int64), 1
    for labels in sorted(labelings, key=lambda labels: -labels.max()):
        of_atom = np.zeros(count, labels.dtype)
        of_atom[atom] = labels
        if count == 1:
            number = np.cumsum(np.bincount(labels) > 0) - 1
            atom, count = number[labels], int(number[-1]) + 1
        elif not np.array_equal(of_atom.take(atom), labels):
            distinct, atom = np.unique(atom * (int(labels.max()) + 1) + labels, return_inverse=True)
            count = len(distinct)
    member = np.zeros(count, np.int64)
    member[atom] = np.arange(len(atom))
    return Partitions(atom, np.array([labels[member] for labels in labelings]))


def coefficient(tree: Dendrogram) -> float | None:
    """Kaufman and Rousseeuw's: the mean of 1 - (a row's first merge) / (the highest merge)."""
    top = tree.height.max(initial=0.0)
    if not 0 < top < np.inf:
        return None
    leaves = (tree.left < tree.leaves) * 1.0 + (tree.right < tree.leaves)
    return 1 - float(matmul(leaves, tree.height / top)) / tree.leaves


def calinski_harabasz(points: np.ndarray, partitions: Partitions) -> np.ndarray:
    """NaN where it is undefined: for one cluster, or no spread within the clusters."""
    points, atom = conditioned(points).points, partitions.atom
    size = np.bincount(atom) * 1.0
    mean = sums_by_label(points, atom, len(size)) / size[:, None]
    offsets = points - mean.take(atom, axis=0)
    inside = np.bincount(atom, np.einsum("ij,ij->i", offsets, offsets))
    scores = np.full(len(partitions.labels), np.nan)
    for cut, labels in enumerate(partitions.labels):
        weights = size * (labels > 0)
        clusters, rows = np.count_nonzero(totals := np.bincount(labels, weights)), weights.sum()
        centres = sums_by_label(mean * weights[:, None], labels, len(totals))
        centres /= np.maximum(totals, 1)[:, None]
        to_centre = np.square(mean - centres[labels]).sum(axis=1)
        within = inside[labels > 0].sum() + matmul(weights, to_centre)
        if clusters > 1 and within > 0:
            overall = matmul(totals, centres) / rows
            between = matmul(totals, np.square(centres - overall).sum(axis=1))
            scores[cut] = between / within * (rows - clusters) / (clusters - 1)
    return scores


def silhouettes(space: Space, partitions: Partitions, seed: int, work: Work) -> np.ndarray:
    """Each cut's mean silhouette, from one pass. NaN where there are not two clusters."""
    judged, references = _sample(space, partitions.atom, seed)
    size = np.bincount(partitions.atom)
    stands_for = size / np.diff(references.edges)
    columns = space.take(references.rows).columns()
    cuts = [(labels, _present(labels), np.bincount(labels, size)) for labels in partitions.labels]
    terms = len(judged) * columns.size * space.formula.cost()
    compiled = worth_compiling(terms / TERMS_PER_STEP / 2)  # Not by threads: powers round apart.

    def score(start: int, stop: int) -> np.ndarray:
        rows = judged[start:stop]
        block = distance_block(space.formula, space.points[rows], columns, 0, compiled)
        to_atoms = np.add.reduceat(block, references.edges[:-1], axis=1) * stands_for
        atom = partitions.atom[rows]
        return np.array([_summed_widths(to_atoms, atom, *cut) for cut in cuts])

    step = min((1 << 21) // columns.shape[1] + 1, 512)
    total, count = np.sum(work.spans(score, len(judged), step, "Scoring"), axis=0).T
    return np.where(count > 0, total / np.maximum(count, 1), np.nan)


def _present(labels: np.ndarray) -> Groups:
    groups = group_rows(labels)
    return groups.without((np.diff(groups.edges) == 0) | (np.arange(groups.total) == 0))


def _summed_widths(
    to_atoms: np.ndarray, atom: np.ndarray, labels: np.ndarray, clusters: Groups, size: np.ndarray
) -> tuple[float, int]:
    """The sum of these rows' silhouettes under one cut, and how many have one."""
    if clusters.total < 2:
        return 0.0, 0
    rows = np.flatnonzero(labels[atom])
    numbers = labels[clusters.rows[clusters.edges[:-1]]]
    own, each, size = (
        np.searchsorted(numbers, labels[atom[rows]]),
        np.arange(len(rows)),
        size[numbers],
    )
    sums = np.add.reduceat(to_atoms[rows][:, clusters.rows], clusters.edges[:-1], axis=1)
    within = sums[each, own] / np.maximum(size[own] - 1, 1)
    sums[each, own] = np.inf
    nearest = (sums / size).min(axis=1)
    greater = np.maximum(within, nearest)
    widths = (nearest - within) / np.where(greater > 0, greater, 1)
    return widths[size[own] > 1].sum(), len(rows)


def _sample(space: Space, atom: np.ndarray, seed: int) -> tuple[np.ndarray, Groups]:
    """The rows to judge, and for each atom the rows that stand for it, whatever the rows' order."""
    order = sort_rows(space.points).order
    if space.rows > SILHOUETTE_ROWS:
        order = order[np.argsort(row_hashes(seed, np.arange(space.rows)))]
    rows, edges = group_rows(atom[order])
    size = np.diff(edges)
    quota = np.minimum(
        size, np.maximum(-(-size * SILHOUETTE_ROWS // space.rows), _FEWEST_OF_A_CLUSTER)
    )
    starts = np.append(0, np.cumsum(quota))
    taken = np.arange(starts[-1]) + np.repeat(edges[:-1] - starts[:-1], quota)
    return order[:SILHOUETTE_ROWS], Groups(order[rows[taken]], starts)
