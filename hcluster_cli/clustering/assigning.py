"""Giving new rows the clusters of a saved model."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hcluster_cli.choices import CORRELATIONS
from hcluster_cli.dendrogram.cutting import ROUNDING
from hcluster_cli.errors import RowError
from hcluster_cli.metrics import formulas
from hcluster_cli.metrics.measure import skipping_gaps, whole_rows
from hcluster_cli.metrics.pairwise import gapped_rows, pairwise_block
from hcluster_cli.metrics.space import Space
from hcluster_cli.neighbors.search import TargetSearch
from hcluster_cli.prepare.dataset import rows_per_batch
from hcluster_cli.prepare.rows import Rows, naming_rows, widened
from hcluster_cli.runtime.work import Work

from .saved import Labelled, SavedModel

# Above this power, Minkowski's terms overflow for rows not far beyond the stored ones.
_HIGHEST_PLAIN_POWER = 8
# A batch is cut down to this many terms of distances, so that threads can share a short file.
_TERMS_PER_BATCH, _FEWEST_ROWS_PER_BATCH = 1 << 29, 1024
_CORRELATIONS_PER_BLOCK = 1 << 18


class Assigned(NamedTuple):
    """For each point, its cluster and the distance to its nearest prototype."""

    clusters: np.ndarray
    distances: np.ndarray


class Assigner:
    """Labels prepared rows by a model. It may be used by several threads, or sent to a process."""

    def __init__(self, model: SavedModel, max_distance: float, rows: int, work: Work) -> None:
        """Set the search up for about so many `rows`. Beyond `max_distance` is cluster 0."""
        options, (targets, self._clusters) = model.fitted.options, model.prototypes
        self._metric, self._max_distance = options.metric, max_distance
        self._search: _PairwiseSearch | _SpaceSearch
        if options.missing == "pairwise" and options.metric in CORRELATIONS:
            self._search = _PairwiseSearch(targets, self._metric)
        else:
            is_ranged = ~model.fitted.is_category & (options.metric == "gower")
            self._search = _SpaceSearch(_space_of(model), is_ranged, rows, work)
        work.explain(f"the nearest of {len(targets):,} {model.kind}, by {self._search.description}")
        # Where rows that differ can be 0 apart, a stored row must be told from such a neighbour.
        self._is_known_row = model.kind == "rows" and not self._search.parts_all_rows
        self._known = _KnownRows(model.prototypes if self._is_known_row else model.exceptions)

    @property
    def most_rows_per_batch(self) -> int:
        """Return the size above which a batch is better shared among threads."""
        return max(_TERMS_PER_BATCH // self._search.terms_per_query, _FEWEST_ROWS_PER_BATCH)

    def label(self, batch: Rows) -> Assigned:
        """Label a batch on the calling thread."""
        points = widened(batch.points)
        with naming_rows(batch.place_of_point):
            targets, distances = self._search.nearest(points)
            clusters = self._clusters[targets]
            rows, known = self._known.find(points)
            clusters[rows] = known
            if self._is_known_row:
                distances[rows] = 0.0
            for row in np.flatnonzero(~np.isfinite(distances))[:1].tolist():
                cause = "has too few values in common with any of the model's rows"
                cause = (
                    cause if np.isnan(points[row]).any() else "cannot be measured from the model"
                )
                raise RowError(f"{{}} {cause}, so its {self._metric} distance is undefined.", row)
        clusters[distances > self._max_distance * (1 + ROUNDING)] = 0
        return Assigned(clusters, distances)

    def label_held(self, rows: Rows, work: Work) -> Assigned:
        """Label rows that are in memory, on all threads."""

        def label(start: int, stop: int) -> Assigned:
            points = rows.points[start:stop]
            place = lambda row: rows.place_of_point(start + row)  # noqa: E731
            return self.label(Rows(np.arange(len(points)), points, points, place=place))

        step = min(self.most_rows_per_batch, rows_per_batch(rows.points.shape[1]))
        parts = work.spans(label, len(rows.points), step) or [label(0, 0)]
        return Assigned(*map(np.concatenate, zip(*parts, strict=True)))


def _space_of(model: SavedModel) -> Space:
    """Return the space of the prototypes, which can `embed` new rows."""
    options, targets = model.fitted.options, widened(model.prototypes.points)
    metric, p, are_rows = options.metric, options.p or 2, model.kind == "rows"
    if model.whitening:
        points = model.whitening(targets) if are_rows else targets
        space = Space(points, formulas.Euclidean(), embed=model.whitening)
    elif options.is_on_sphere and not are_rows:
        no_rows = np.empty((0, len(model.fitted.names)))
        space = replace(whole_rows(no_rows, metric), source=targets, transform=None)
    elif metric == "minkowski" and _HIGHEST_PLAIN_POWER < p < np.inf:
        space = replace(whole_rows(targets, "chebyshev"), formula=formulas.RunningMinkowski(p))
    else:
        space = whole_rows(targets, metric, p, model.fitted.levels)
    return skipping_gaps(space) if options.missing == "pairwise" and metric != "alleles" else space


class _SpaceSearch:
    """Finds the nearest prototype under a metric that has a formula."""

    def __init__(self, space: Space, is_ranged: np.ndarray, rows: int, work: Work) -> None:
        """`is_ranged` marks the coordinates that Gower's distance has scaled to run from 0 to 1."""
        self._is_ranged = is_ranged
        self._space, self._index = space, TargetSearch(space, rows, work)
        self.description, self.terms_per_query = (
            self._index.description,
            self._index.terms_per_query,
        )
        self.parts_all_rows = space.formula.is_norm()

    def nearest(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with np.errstate(over="ignore"):
            points, beyond = self._space.embed(points), 0.0
        if self._is_ranged.any():
            # Gower's term stops at 1, where all stored rows would tie. What lies beyond the range
            # adds the same to the distance from each of them.
            within = np.where(self._is_ranged, points.clip(0, 1), points)
            points, beyond = within, np.nansum(np.abs(points - within), axis=1) / points.shape[1]
        targets, values = self._index.nearest(points)
        is_finite = np.isfinite(values)
        values[is_finite] = self._space.in_units(values[is_finite])
        return targets, values + beyond


class _PairwiseSearch:
    """Finds the nearest stored row by correlations over the columns that each pair shares."""

    description, parts_all_rows = "pairwise correlations", False

    def __init__(self, targets: np.ndarray, metric: str) -> None:
        self._targets, self._metric = gapped_rows(widened(targets), metric), metric
        self.terms_per_query = targets.size

    def nearest(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found, distances = np.empty(len(points), np.int64), np.empty(len(points))
        step = max(_CORRELATIONS_PER_BLOCK // len(self._targets.cells), 32)
        for start in range(0, len(points), step):
            rows = slice(start, start + step)
            ready = gapped_rows(points[rows], self._metric)
            block = np.fmin(pairwise_block(ready, self._targets, self._metric), np.inf)
            found[rows], distances[rows] = block.argmin(axis=1), block.min(axis=1)
        return found, distances


class _KnownRows:
    """Finds the points that are identical to some labelled ones, missing cells included."""

    def __init__(self, known: Labelled) -> None:
        keys = _keys(known.points)
        order = np.argsort(keys)
        self._keys, self._clusters = keys[order], known.clusters[order]

    def find(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return which of the points are known, and their clusters."""
        if not len(self._keys):
            return np.empty(0, int), self._clusters
        keys = _keys(points)
        places = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        rows = np.flatnonzero(self._keys[places] == keys)
        return rows, self._clusters[places[rows]]


def _keys(points: np.ndarray) -> np.ndarray:
    """Return each row as one string of bytes, with one spelling of 0 and one of NaN."""
    cells = np.ascontiguousarray(np.where(np.isnan(points), np.nan, widened(points) + 0.0))
    return cells.view(f"V{8 * points.shape[1]}")[:, 0]
