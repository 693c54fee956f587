"""Lloyd's (1982) k-means from a given partition, until no point moves.

A point is searched again only when the centres have moved by as much as its nearest was nearer than
its next (Hamerly 2010). On a sphere, the centres are kept at length 1.
"""

import numpy as np

from hcluster_cli.dendrogram.cutting import by_first_appearance
from hcluster_cli.metrics.precision import conditioned
from hcluster_cli.metrics.space import Space
from hcluster_cli.neighbors.nearest import nearest_targets
from hcluster_cli.runtime.sorting import sort_by, sums_by_label
from hcluster_cli.runtime.work import Work

# Only rounding can make a point move back and forth for ever.
_MOST_ROUNDS = 20_000
# A cluster's running sums lose digits with its weight, and below this share are taken afresh.
_LEAST_SHARE_LEFT = 1e-6


def refined(space: Space, labels: np.ndarray, on_sphere: bool, work: Work) -> np.ndarray:
    """Return each row's cluster after k-means, whatever their order. Cluster 0 takes no part."""
    rows = np.flatnonzero(labels)
    moved = np.zeros_like(labels)
    if len(rows):
        weights = np.ones(space.rows) if space.weights is None else space.weights
        rows = rows[sort_by([*space.points[rows].T, weights[rows]])[0]]
        start = by_first_appearance(labels[rows]) - 1
        name = np.empty(start.max() + 1, labels.dtype)
        name[start] = labels[rows]
        moved[rows] = name[kmeans(space.points[rows], weights[rows], start, on_sphere, work)[0]]
    return moved


def means_of(
    points: np.ndarray, weights: np.ndarray | None, labels: np.ndarray, on_sphere: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean of each cluster but 0, at length 1 on a sphere, and the clusters' numbers."""
    sizes = np.bincount(labels, weights)
    # Dividing first keeps the sums within a float.
    shares = (1 if weights is None else weights) / sizes[labels]
    parts = np.column_stack([points * shares[:, None], shares])
    numbers = np.flatnonzero(sizes[1:]) + 1
    return _centres(sums_by_label(parts, labels, len(sizes))[numbers], on_sphere), numbers


def kmeans(
    points: np.ndarray, weights: np.ndarray, labels: np.ndarray, on_sphere: bool, work: Work
) -> tuple[np.ndarray, np.ndarray]:
    """Run k-means from labels that count from 0, and return the new labels and the centres."""
    frame = conditioned(points)
    points = points if on_sphere else frame.points
    labels, count = labels.copy(), labels.max() + 1
    weighted = np.column_stack([points * weights[:, None], weights])
    totals = sums_by_label(weighted, labels, count)
    centres, members = _centres(totals, on_sphere), np.bincount(labels)
    heaviest = totals[:, -1].copy()
    # A cluster's `travelled` is the most by which its members' leads can have shrunk so far. A
    # point is `due` for a search when that has grown by the lead that it had.
    travelled, due = np.zeros(count), np.full(len(points), -np.inf)
    for _ in range(_MOST_ROUNDS):
        rows = np.flatnonzero(due <= travelled.take(labels))
        found = nearest_targets(points.take(rows, axis=0), centres, work)
        lead = np.sqrt(found.runner_up) * (1 - 1e-9) - np.sqrt(found.square)
        due[rows] = travelled[found.target] + lead
        changes = np.flatnonzero(found.target != labels[rows])
        movers, targets = rows[changes], found.target[changes]
        staying = _last_members(members, labels[movers])
        due[movers[staying]] = -np.inf
        movers, targets = movers[~staying], targets[~staying]
        if not len(movers):
            break
        moving = weighted[movers]
        totals += sums_by_label(moving, targets, count)
        totals -= sums_by_label(moving, labels[movers], count)
        members += np.bincount(targets, minlength=count)
        members -= np.bincount(labels[movers], minlength=count)
        labels[movers] = targets
        heaviest = np.maximum(heaviest, totals[:, -1])
        if (totals[:, -1] < heaviest * _LEAST_SHARE_LEFT).any():
            totals = sums_by_label(weighted, labels, count)
            heaviest = totals[:, -1].copy()
        before, centres = centres, _centres(totals, on_sphere)
        steps = np.linalg.norm(centres - before, axis=1)
        travelled += steps + steps.max()
        work.progress("Refining", 0, None)
    return labels, centres if on_sphere else frame.restored(centres)


def _last_members(size: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """Mark one mover from each cluster that all its members would leave, so that k stays k."""
    staying = np.zeros(len(sources), bool)
    deserted = np.flatnonzero((np.bincount(sources, minlength=len(size)) == size)[sources])
    staying[deserted[np.unique(sources[deserted], return_index=True)[1]]] = True
    return staying


def _centres(totals: np.ndarray, on_sphere: bool) -> np.ndarray:
    sums = totals[:, :-1]
    divisor = np.linalg.norm(sums, axis=1) if on_sphere else totals[:, -1]
    return sums / np.where(divisor > 0, divisor, 1)[:, None]
