"""The multiscale bootstrap of a tree: resample the features, cluster again, and count its clades.

As in R's pvclust, there are ten sizes of resample, from half the features to 1.4 times as many. The
features are those of the prepared table, which is not prepared again.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hcluster_cli.algorithms.linkages import LINKAGES, Single
from hcluster_cli.dendrogram.support import Support, clade_hashes, fitted_support
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.errors import DataError, RowError, counted
from hcluster_cli.metrics import resampled
from hcluster_cli.metrics.measure import measure
from hcluster_cli.metrics.space import Space
from hcluster_cli.metrics.weights import folded, working_scale
from hcluster_cli.prepare.fitted import FittedPreparation
from hcluster_cli.prepare.rows import Rows, widened
from hcluster_cli.runtime.hashing import row_hashes
from hcluster_cli.runtime.sorting import SortedRows, sort_rows
from hcluster_cli.runtime.work import Work

from .cluster import build_tree
from .resampling import drawn_counts, run_all
from .settings import Agnes, Cure, Diana

FEWEST_FEATURES = 10
_TENTHS = range(5, 15)
# Up to this many rows, batches of matrices are quicker than a job for each resample.
_MOST_ROWS_BATCHED = 400
# A batch has at most so many resamples, and so many distances or counts in all.
_MOST_PER_BATCH, _CELLS_PER_BATCH = 250, 1 << 22


def check_features(features: int) -> None:
    """Refuse too few features for resamples of them to mean anything."""
    if features < FEWEST_FEATURES:
        raise DataError(
            f"--bootstrap resamples the features, and needs at least {FEWEST_FEATURES}, but there "
            f"{'is' if features == 1 else 'are'} {features}. To resample the rows, give "
            "--stability N."
        )


@dataclass
class Bootstrap:
    """Clusters a table's rows again, under resamples of its features."""

    rows: Rows
    fitted: FittedPreparation
    method: Agnes | Diana | Cure
    seed: int

    def support(self, tree: Dendrogram, repeats: int, work: Work) -> Support:
        """Return the support for each merge of the rows' tree, from `repeats` of each size."""
        features, distinct = len(self.fitted.names), len(self._sorted.distinct)
        sizes = np.array([features * tenths // 10 for tenths in _TENTHS])
        clades = clade_hashes(tree, self._keys)
        by_hash = np.argsort(clades)
        found, trials = np.zeros((len(clades), len(sizes))), np.zeros(len(sizes))
        step = _CELLS_PER_BATCH // max(distinct**2 // 2, len(self.fitted.point_features))
        step = min(max(step, 1), _MOST_PER_BATCH) if self._is_batched else 1
        tasks = [
            (scale, range(scale * repeats + first, scale * repeats + min(first + step, repeats)))
            for first in range(0, repeats, step)
            for scale in range(len(sizes))
        ]

        def count(task: tuple[int, range], own: Work) -> tuple[np.ndarray, int]:
            counts = drawn_counts(self.seed, task[1], sizes[task[0]], features)
            counts = counts[:, self.fitted.point_features]
            trees = self._of_batch(counts) if self._is_batched else self._of_one(counts[0], own)
            at = np.minimum(np.searchsorted(clades[by_hash], trees), len(clades) - 1)
            return by_hash[at[clades[by_hash[at]] == trees]], len(trees)

        if distinct > 1:
            results = run_all(count, tasks, tree.leaves, repeats * len(sizes), work)
            for (scale, _), (matched, trees) in zip(tasks, results, strict=True):
                found[:, scale] += np.bincount(matched, minlength=len(clades))
                trials[scale] += trees
            self._report_undefined(trials, repeats, work)
        trials = np.maximum(trials, 1)
        found[self._is_within_twins(tree)] = trials
        return fitted_support(found, trials, sizes / features)

    @cached_property
    def _sorted(self) -> SortedRows:
        return sort_rows(self.rows.points)

    @cached_property
    def _keys(self) -> np.ndarray:
        return row_hashes(0, np.arange(len(self.rows.points)))

    @cached_property
    def _is_batched(self) -> bool:
        method = self.method
        is_summed = self.fitted.options.metric in resampled.SUMMED_METRICS
        is_few = len(self._sorted.distinct) <= _MOST_ROWS_BATCHED
        return is_summed and is_few and isinstance(method, Agnes) and method.linkage in _LINKAGES

    def _is_within_twins(self, tree: Dendrogram) -> np.ndarray:
        """Say which merges join identical rows alone. No resample parts those."""
        row = np.append(self._sorted.inverse, np.full(tree.leaves - 1, -1))
        for merge in np.flatnonzero(tree.height == 0).tolist():
            if row[tree.left[merge]] == row[tree.right[merge]]:
                row[tree.leaves + merge] = row[tree.left[merge]]
        return row[tree.leaves :] >= 0

    def _measure(
        self, points: np.ndarray, columns: np.ndarray, weights: np.ndarray | None
    ) -> Space:
        options, levels = self.fitted.options, self.fitted.levels[self.fitted.point_features]
        metric, may_pack = options.metric, not self._is_batched
        return measure(
            points[:, columns], metric, options.p or 2, levels[columns], weights, may_pack
        )

    def _of_one(self, counts: np.ndarray, work: Work) -> np.ndarray:
        """Return the clades of one resample in a row, or no row if a distance is undefined."""
        columns = np.repeat(np.arange(len(counts)), counts)
        try:
            space = self._measure(self.rows.points, columns, self.rows.weights)
        except RowError:
            return np.empty((0, 0), np.uint64)
        return clade_hashes(build_tree(space, self.method, work), self._keys)[None]

    def _of_batch(self, counts: np.ndarray) -> np.ndarray:
        """Return a row of clades for each resample whose distances are all defined."""
        from hcluster_cli.algorithms.agnes.batches import clades_of_each

        rows, metric = self._sorted, self.fitted.options.metric
        points = widened(self.rows.points[rows.distinct])
        linkage = _LINKAGES[getattr(self.method, "linkage", "")]
        if metric in resampled.ANGULAR_METRICS:  # These are half squares, as Ward's linkage needs.
            matrices = resampled.by_angle(metric, points, counts * 1.0)
        else:
            space = self._measure(points, np.arange(points.shape[1]), None)
            matrices = resampled.by_formula(space.formula, space.points, counts * 1.0)
        greatest = matrices.max(axis=1, keepdims=True)
        is_defined = np.isfinite(greatest[:, 0])
        matrices = np.ldexp(matrices[is_defined], -np.frexp(greatest[is_defined])[1])
        weights = folded(rows, self.rows.weights)
        weights = weights / working_scale(weights)
        if linkage.is_squared:
            one, other = np.triu_indices(len(weights), 1)
            squares = matrices if metric in resampled.ANGULAR_METRICS else matrices**2
            matrices = linkage.from_moments(squares, weights[one], weights[other], 0.0)
        keys = np.add.reduceat(self._keys[rows.order], np.flatnonzero(rows.differs))
        return clades_of_each(matrices, linkage, weights, keys)

    def _report_undefined(self, trials: np.ndarray, repeats: int, work: Work) -> None:
        lost, metric = int((repeats - trials).sum()), self.fitted.options.metric
        cause = (
            f"in {counted(lost, 'resample')} of {repeats * len(trials):,}, some rows do not vary "
            f"or share no column, and so have no {metric} distance"
        )
        if trials.min() < repeats / 2:
            raise DataError(
                f"--bootstrap: {cause}. Remove the rows that are nearly constant or nearly "
                "empty, or give --stability N."
            )
        if lost:
            work.warn(f"--bootstrap: {cause}. Those resamples are not counted.")


_LINKAGES = LINKAGES | {"single": Single()}
