"""Each cluster's medoid: the member whose summed distance to the others is least, exactly."""

from __future__ import annotations

import numpy as np

from hcluster_cli.geometry import formulas
from hcluster_cli.geometry.blas import matmul
from hcluster_cli.geometry.compiled import worth_compiling
from hcluster_cli.geometry.sorting import Groups, sort_rows
from hcluster_cli.geometry.space import TERMS_PER_STEP, Space, distance_block, pair_distances
from hcluster_cli.geometry.work import Work

# Clusters up to this size are done together, size by size.
_SMALL = 48
_MOST_PLANES = 60
_ROUNDING = 1e-12


def medoids(space: Space, groups: Groups, work: Work) -> np.ndarray:
    """Of equals, the first in the group, or in a given matrix. No group may be empty."""
    if isinstance(space.formula, formulas.Lookup):
        order = np.lexsort([space.points[groups.rows, 0], groups.labels])
        groups = groups._replace(rows=groups.rows[order])
    sizes = np.diff(groups.edges)
    found = np.empty(groups.total, np.int64)
    for size in np.unique(sizes[sizes <= _SMALL]):
        alike = np.flatnonzero(sizes == size)
        for batch in np.array_split(alike, len(alike) * size**2 // (1 << 20) + 1):
            rows = groups.rows[groups.edges[batch, None] + np.arange(size)]
            found[batch] = _among_few(space, rows)
    large = np.flatnonzero(sizes > _SMALL)
    members = [groups.rows[groups.edges[group] : groups.edges[group + 1]] for group in large]
    shortlists = list(work.map(lambda rows: _shortlist(space.take(rows)), members))
    terms = sum(len(few) * len(rows) for few, rows in zip(shortlists, members, strict=True))
    compiled = worth_compiling(terms * space.width * space.formula.cost() / TERMS_PER_STEP)
    for group, rows, few in zip(large, members, shortlists, strict=True):
        found[group] = rows[few[_best_of(space.take(rows), few, compiled, work)]]
    return found


def _first_least(sums: np.ndarray) -> np.ndarray:
    return (sums <= sums.min(axis=-1, keepdims=True) * (1 + _ROUNDING)).argmax(axis=-1)


def _among_few(space: Space, rows: np.ndarray) -> np.ndarray:
    count, size = rows.shape
    one, other = np.repeat(rows, size, axis=1).reshape(-1), np.tile(rows, size).reshape(-1)
    distances = pair_distances(space.formula, space.points, one, space.points, other)
    return rows[np.arange(count), _first_least(distances.reshape(count, size, size).sum(axis=2))]


def _best_of(space: Space, few: np.ndarray, compiled: bool, work: Work) -> int:
    if len(few) == 1:
        return 0
    columns = space.columns()

    def add_up(start: int, stop: int) -> np.ndarray:
        points = space.points[few[start:stop]]
        return distance_block(space.formula, points, columns, 0, compiled).sum(axis=1)

    sums = work.spans(add_up, len(few), (1 << 21) // space.rows + 1, "Finding medoids")
    return int(_first_least(np.concatenate(sums)))


def _shortlist(space: Space) -> np.ndarray:
    """The distinct rows that could be the medoid, in order."""
    rows = np.arange(space.rows)
    if space.formula.is_norm():
        columns = space.columns()
        columns -= columns[:, :1].copy()
        to_mean = np.square(columns - columns.mean(axis=1, keepdims=True)).sum(axis=0)
        if type(space.formula) is formulas.Squares:
            rows = np.flatnonzero(to_mean <= to_mean.min() + _ROUNDING * 4 * to_mean.mean())
        else:
            rows = _under_planes(space, columns, int(to_mean.argmin()))
    return np.sort(rows[sort_rows(space.points[rows]).distinct])


def _under_planes(space: Space, columns: np.ndarray, probe: int) -> np.ndarray:
    """A sum of norms is convex, so its tangent plane at one row bounds it at all the others."""
    rows, least, bounds = np.arange(space.rows), np.inf, np.zeros(space.rows)
    probed, left = [], columns
    norm = formulas.Euclidean() if space.is_euclidean else space.formula
    for _ in range(_MOST_PLANES):
        point = left[:, probe : probe + 1]
        lengths = distance_block(norm, point.T, columns, 0, compiled=False)[0]
        # An arc is longer than its chord, so the chords' plane bounds the arcs too.
        sums = space.from_ordering(lengths**2) if type(space.formula) is formulas.Arc else lengths
        probed.append((sums.sum(), rows[probe]))
        least = min(least, probed[-1][0])
        slope = norm.slope(point - columns, np.maximum(lengths, 1e-300)).sum(axis=1)
        np.maximum(bounds, lengths.sum() + matmul(slope, left - point), out=bounds)
        bounds[probe] = np.inf
        possible = np.flatnonzero(bounds <= least * (1 + 1e-9))
        rows, bounds, left = rows[possible], bounds[possible], left[:, possible]
        if len(rows) < 4:
            break
        probe = int(bounds.argmin())
    best = [row for total, row in probed if total <= least * (1 + 1e-9)]
    return np.sort(np.append(rows, best))
