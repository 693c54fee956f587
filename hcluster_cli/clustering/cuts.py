"""The policy of cutting: which cuts a `Cutting` asks for, which is best, and when to warn."""

from collections.abc import Callable, Sequence
from decimal import Decimal

import numpy as np

from hcluster_cli.dendrogram import cutting as tree_cuts
from hcluster_cli.dendrogram.cutting import Cut, cuts_at_counts, cuts_at_heights, height_and_gap
from hcluster_cli.dendrogram.scores import silhouettes
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.errors import TooFewClustersError, UsageError, counted
from hcluster_cli.metrics.space import Space
from hcluster_cli.runtime.work import Work

from .settings import Cutting

MOST_COMPARED = 20
"""The automatic choice and the scores go from 2 up to this many clusters."""
SMALL_SHARE = 0.02
"""A cluster with less than this share of the rows may be mere outliers."""

Scorer = Callable[[list[Cut]], np.ndarray]
"""Gives each cut's mean silhouette."""


def check_counts(cutting: Cutting, leaves: int, noun: str = "row") -> None:
    """Refuse more clusters than there are leaves."""
    if (count := max(cutting.counts, default=0)) > leaves:
        raise UsageError(f"-k {count}: give from 1 to {leaves:,}, the number of {noun}s.")


def silhouette_scorer(space: Space, cutting: Cutting, work: Work) -> Scorer:
    """Return the scorer for cuts whose leaves are the points of `space`."""
    return lambda cuts: silhouettes(space, [cut.labels for cut in cuts], cutting.seed, work)


def make_cuts(
    tree: Dendrogram,
    cutting: Cutting,
    scorer: Scorer | None,
    work: Work,
    weights: np.ndarray | None,
    is_model: bool = False,
) -> list[Cut]:
    """Return the cuts asked for. Each leaf stands for `weights` rows, or else for one."""
    is_large = tree_cuts.large_nodes(tree, cutting.min_size, weights) if cutting.min_size else None
    if cutting.heights:
        cuts = cuts_at_heights(tree, [float(height) for height in cutting.heights], is_large)
        return _named(cuts, [f"h{Decimal(height):f}" for height in cutting.heights])
    if not cutting.total and not cutting.is_for_scores:
        return []
    most = tree_cuts.most_clusters(tree, is_large)
    if (wanted := max(cutting.counts, default=1)) > most:
        raise TooFewClustersError(
            f"no cut gives {counted(wanted, 'cluster')} of at least {cutting.min_size} rows; the "
            f"most is {most}. Lower {'-k or ' if most else ''}--min-size.",
            most,
        )
    # Without counts, a range is compared. A tree too small for that has only its finest cut.
    compared = range(2, min(MOST_COMPARED, most, tree.leaves - 1) + 1)
    counts = cutting.counts or compared or [most]
    cuts = cuts_at_counts(tree, counts, is_large)
    if cutting.auto:
        cuts = [_best(tree, cuts, scorer, weights, work)]
    if not cutting.is_for_scores:
        _warn_of_ties(tree, cuts, is_model, work)
    return _named(cuts, [str(count) for count in counts])


def _best(
    tree: Dendrogram, cuts: list[Cut], scorer: Scorer | None, weights: np.ndarray | None, work: Work
) -> Cut:
    """Return the cut of the best score or, with no scorer, of the widest gap between heights."""
    # A cut at height 0 would part identical rows.
    cuts = [cut for cut in cuts if sum(height_and_gap(tree, cut)) > 0]
    if not cuts:
        return cuts_at_counts(tree, [1])[0]
    # Far outliers give the best silhouette and the widest gap, and divide nothing.
    cuts = [cut for cut in cuts if _divides_the_rows(cut, weights)] or cuts
    merits = scorer(cuts) if scorer else np.array([height_and_gap(tree, cut)[1] for cut in cuts])
    best = int(np.nan_to_num(merits, nan=-np.inf).argmax())
    merit = "best mean silhouette" if scorer else "widest gap"
    work.explain(f"-k auto chose {cuts[best].clusters}, with the {merit}: {merits[best]:.4g}")
    return cuts[best]


def _divides_the_rows(cut: Cut, weights: np.ndarray | None) -> bool:
    sizes = np.bincount(cut.labels, weights)
    is_large = sizes[1:] >= sizes.sum() * SMALL_SHARE * (1 - 1e-9)
    return bool(np.count_nonzero(is_large) >= 2)


def _named(cuts: list[Cut], suffixes: Sequence[str]) -> list[Cut]:
    if len(cuts) == 1:
        return cuts
    return [cut._replace(name=f"cluster_{end}") for cut, end in zip(cuts, suffixes, strict=True)]


def _warn_of_ties(tree: Dendrogram, cuts: list[Cut], is_model: bool, work: Work) -> None:
    tied = [
        (cut, height) for cut in cuts if (height := tree_cuts.tied_height(tree, cut)) is not None
    ]
    if is_model:  # A model never parts identical rows, so there is no choice at height 0.
        tied = [(cut, height) for cut, height in tied if height]
    if tied:
        counts = ",".join(str(cut.clusters) for cut, _ in tied[:5]) + ",..." * (len(tied) > 5)
        work.warn(
            f"-k {counts} falls inside a tie at height {tied[0][1]:.6g}: other clusters would be "
            "as good. --height keeps tied merges together."
        )
