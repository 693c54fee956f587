"""Each cluster's medoid: the member whose summed distance to the others is least, exactly.

Under a norm that sum is convex, so its tangent plane at one member bounds it from below at all the
others, as in Kelley's (1960) cutting planes. A few dozen planes leave a handful of candidates.
"""

import numpy as np

from hcluster_cli.metrics import formulas
from hcluster_cli.metrics.distances import TERMS_PER_STEP, distance_block, pair_distances
from hcluster_cli.metrics.space import Space
from hcluster_cli.runtime.blas import matmul
from hcluster_cli.runtime.jit import worth_compiling
from hcluster_cli.runtime.sorting import Groups, sort_rows
from hcluster_cli.runtime.work import Work

# Up to this size, a cluster costs more in calls than in distances, so those of a size go together.
_SMALL_CLUSTER = 48
# Each plane costs a pass over the cluster, and in many columns they rule out little.
_MOST_PLANES = 60
# The distances held at once by one task.
_DISTANCES_PER_TASK = 1 << 21
# Sums that differ by less than this share are equal but for rounding.
_ROUNDING = 1e-12


def medoids(space: Space, groups: Groups, work: Work) -> np.ndarray:
    """Return the medoid of each group, none of which may be empty.

    Distances count by the space's weights. Of equally good rows, it is the first in the group,
    or in a precomputed matrix.
    """
    if isinstance(space.formula, formulas.Precomputed):
        order = np.lexsort([space.points[groups.rows, 0], groups.labels])
        groups = groups._replace(rows=groups.rows[order])
    sizes, found = groups.sizes, np.empty(groups.total, np.int64)
    for size in np.unique(sizes[sizes <= _SMALL_CLUSTER]):
        alike = np.flatnonzero(sizes == size)
        for batch in np.array_split(alike, 2 * len(alike) * size**2 // _DISTANCES_PER_TASK + 1):
            rows = groups.rows[groups.offsets[batch, None] + np.arange(size)]
            found[batch] = _of_small_clusters(space, rows)
    large = np.flatnonzero(sizes > _SMALL_CLUSTER)
    members = [groups.rows[groups.offsets[group] : groups.offsets[group + 1]] for group in large]
    candidates = list(work.map(lambda rows: _candidates(space.take(rows)), members))
    pairs = sum(len(few) * len(rows) for few, rows in zip(candidates, members, strict=True))
    compiled = worth_compiling(pairs * space.width * space.formula.cost() / TERMS_PER_STEP)
    for group, rows, few in zip(large, members, candidates, strict=True):
        found[group] = rows[few[_best_candidate(space.take(rows), few, compiled, work)]]
    return found


def _summed(values: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Add up along the last axis, which has an entry for each member."""
    return (values if weights is None else values * weights).sum(axis=-1)


def _first_least(sums: np.ndarray) -> np.ndarray:
    return (sums <= sums.min(axis=-1, keepdims=True) * (1 + _ROUNDING)).argmax(axis=-1)


def _of_small_clusters(space: Space, rows: np.ndarray) -> np.ndarray:
    """Return the medoids of clusters of one size, each of which is a line of `rows`."""
    count, size = rows.shape
    one, other = np.repeat(rows, size, axis=1).reshape(-1), np.tile(rows, size).reshape(-1)
    distances = pair_distances(space.formula, space.points, one, space.points, other)
    weights = None if space.weights is None else space.weights[rows][:, None]
    return rows[
        np.arange(count), _first_least(_summed(distances.reshape(count, size, -1), weights))
    ]


def _best_candidate(space: Space, candidates: np.ndarray, compiled: bool, work: Work) -> int:
    if len(candidates) == 1:
        return 0
    columns = space.columns()

    def add_up(start: int, stop: int) -> np.ndarray:
        points = space.points[candidates[start:stop]]
        return _summed(distance_block(space.formula, points, columns, compiled), space.weights)

    step = _DISTANCES_PER_TASK // space.rows + 1
    sums = work.spans(add_up, len(candidates), step, "Finding medoids")
    return int(_first_least(np.concatenate(sums)))


def _candidates(space: Space) -> np.ndarray:
    """Return the distinct rows that could be the medoid, in order."""
    rows = np.arange(space.rows)
    if space.formula.is_norm():
        columns = space.columns()
        columns -= columns[:, :1].copy()
        mean = np.average(columns, axis=1, weights=space.weights)
        to_mean = np.square(columns - mean[:, None]).sum(axis=0)
        # A sum of squared distances is least at the row that is nearest to the mean.
        if type(space.formula) is formulas.SquaredEuclidean:
            spread = np.average(to_mean, weights=space.weights)
            rows = np.flatnonzero(to_mean <= to_mean.min() + _ROUNDING * 4 * spread)
        else:
            rows = _left_by_planes(space, columns, int(to_mean.argmin()))
    return np.sort(rows[sort_rows(space.points[rows]).distinct])


def _left_by_planes(space: Space, columns: np.ndarray, probe: int) -> np.ndarray:
    """Return the rows that no tangent plane rules out. Each next plane is at the least bound."""
    rows, remaining, bounds = np.arange(space.rows), columns, np.zeros(space.rows)
    probed, least = [], np.inf
    norm = formulas.Euclidean() if space.is_euclidean else space.formula
    for _ in range(_MOST_PLANES):
        point = remaining[:, probe : probe + 1]
        norms = distance_block(norm, point.T, columns)[0]
        # An arc is longer than its chord, so the chords' plane bounds the arcs too.
        distances = space.from_ordering(norms**2) if type(space.formula) is formulas.Arc else norms
        probed.append((float(_summed(distances, space.weights)), rows[probe]))
        least = min(least, probed[-1][0])
        gradient = _summed(norm.gradient(point - columns, np.maximum(norms, 1e-300)), space.weights)
        plane = _summed(norms, space.weights) + matmul(gradient, remaining - point)
        np.maximum(bounds, plane, out=bounds)
        bounds[probe] = np.inf
        possible = np.flatnonzero(bounds <= least * (1 + 1e-9))
        rows, bounds, remaining = rows[possible], bounds[possible], remaining[:, possible]
        if len(rows) < 4:  # Their own sums now cost less than another plane.
            break
        probe = int(bounds.argmin())
    best = [row for total, row in probed if total <= least * (1 + 1e-9)]
    return np.sort(np.append(rows, best))
