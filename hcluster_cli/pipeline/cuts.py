"""From the cutting options to cuts, and from cuts to the rows' clusters."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from hcluster_cli import choices
from hcluster_cli.algorithms.kmeans import refined
from hcluster_cli.dendrogram import cutting
from hcluster_cli.dendrogram.cutting import Cut, Numbering
from hcluster_cli.dendrogram.scores import partitions_of, silhouettes
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.display.words import counted
from hcluster_cli.errors import DataError, UsageError
from hcluster_cli.geometry.space import Space
from hcluster_cli.geometry.work import Work
from hcluster_cli.pipeline.request import Request
from hcluster_cli.pipeline.result import Assignment, Result, Rows

MOST_COMPARED = 20
"""`-k auto` and the scores go from 2 up to this many clusters."""

SMALL_SHARE = 0.02
"""A cluster with less than this share of the rows may be mere outliers."""

Judge = Callable[[list[Cut]], np.ndarray]
"""Gives each cut's mean silhouette."""


def check_counts(request: Request, leaves: int, noun: str = "row") -> None:
    if (count := max(request.cutting.counts, default=0)) > leaves:
        raise UsageError(f"-k {count}: give from 1 to {leaves:,}, the number of {noun}s.")


def judge_by(space: Space, request: Request, work: Work) -> Judge:
    """For cuts whose leaves are the rows of `space`."""

    def judge(cuts: list[Cut]) -> np.ndarray:
        return silhouettes(space, partitions_of([cut.labels for cut in cuts]), request.seed, work)

    return judge


def make_cuts(
    tree: Dendrogram,
    request: Request,
    judge: Judge | None,
    work: Work,
    weights: np.ndarray | None = None,
) -> list[Cut]:
    """`weights` are the rows that each leaf stands for, if the tree is a model that labels them."""
    asked, is_scored = request.cutting, request.output.format == "scores"
    is_large = cutting.large_nodes(tree, asked.min_size, weights) if asked.min_size > 1 else None
    if asked.heights:
        cuts = cutting.cuts_at_heights(tree, [float(h) for h in asked.heights], is_large)
        return _named(cuts, [f"h{height:f}" for height in asked.heights])
    if not asked.total and not is_scored:
        return []
    most = cutting.most_clusters(tree, is_large)
    if max(asked.counts, default=1) > most:
        raise DataError(
            f"no cut gives {max(asked.counts, default=1)} clusters of at least {asked.min_size} "
            f"rows; the most is {most}. Lower -k or --min-size."
        )
    counts = asked.counts or range(2, min(MOST_COMPARED, most, tree.leaves - 1) + 1) or [most]
    cuts = cutting.cuts_at_counts(tree, counts, is_large)
    if asked.auto:
        cuts = [_best(tree, cuts, judge, weights, work)]
    if not is_scored:
        _warn_of_ties(tree, cuts, weights is not None, work)
    return _named(cuts, [str(count) for count in counts])


def height_and_gap(tree: Dendrogram, cut: Cut) -> tuple[float, float]:
    """The height of the last merge that stands, and how much higher the next one is."""
    merges = tree.leaves - len(cut.roots)
    height = tree.height[merges - 1] if merges else 0.0
    return height, tree.height[merges] - height if merges < len(tree.height) else np.nan


def _best(
    tree: Dendrogram, cuts: list[Cut], judge: Judge | None, weights: np.ndarray | None, work: Work
) -> Cut:
    # A cut at height 0 would part identical rows.
    cuts = [cut for cut in cuts if sum(height_and_gap(tree, cut)) > 0]
    if not cuts:
        return cutting.cuts_at_counts(tree, [1])[0]
    # Far outliers give the best silhouette and the widest gap, and divide nothing.
    cuts = [cut for cut in cuts if _divides_the_rows(cut, weights)] or cuts
    merits = judge(cuts) if judge else np.array([height_and_gap(tree, cut)[1] for cut in cuts])
    best = int(np.nan_to_num(merits, nan=-np.inf).argmax())
    merit = "best mean silhouette" if judge else "widest gap"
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
    heights = [cutting.tied_height(tree, tree.leaves - len(cut.roots)) for cut in cuts]
    tied = [(cut, height) for cut, height in zip(cuts, heights, strict=True) if height is not None]
    if is_model:  # A model never parts identical rows, so there is no choice at height 0.
        tied = [(cut, height) for cut, height in tied if height]
    if tied:
        counts = ",".join(str(cut.clusters) for cut, _ in tied[:5]) + ",..." * (len(tied) > 5)
        work.warn(
            f"-k {counts} falls inside a tie at height {tied[0][1]:.6g}: other clusters would be "
            "as good. --height keeps tied merges together."
        )


def regrouped(groups: np.ndarray, rows: Rows, request: Request, work: Work) -> np.ndarray:
    """Return each row's group after `--refine`, or `groups` itself if that is not asked for."""
    if not (request.cutting.refine and rows.space):
        return groups
    return refined(rows.space.points, groups, request.input.metric in choices.SPHERE_METRICS, work)


def assignment_of(
    cut: Cut,
    groups: np.ndarray,
    min_size: int,
    group_leaves: Callable[[], np.ndarray] | None = None,
) -> Assignment:
    """Number the rows' groups by first appearance. One that has become too small is outliers.

    Groups go by the cut's labels. Unless the leaves are the rows, `group_leaves` gives theirs.
    """
    if groups is cut.labels:
        return Assignment(cut, groups, np.bincount(groups), lambda: groups)
    is_large = np.bincount(groups, minlength=cut.clusters + 1) >= min_size
    numbering = Numbering(cut.clusters)
    labels = numbering(groups * is_large[groups]).astype(np.int32)
    if group_leaves is None:
        return Assignment(_renumbered(cut, numbering), labels, np.bincount(labels), lambda: labels)
    return numbered_assignment(cut, numbering, labels, np.bincount(labels), group_leaves)


def numbered_assignment(
    cut: Cut,
    numbering: Numbering,
    labels: np.ndarray | None,
    sizes: np.ndarray,
    group_leaves: Callable[[], np.ndarray],
) -> Assignment:
    """Put the cut and its leaves under the numbers that the rows' groups were given."""
    of_rows = numbering.number.copy()  # As yet, a group that no row is in has the number 0.
    return Assignment(_renumbered(cut, numbering), labels, sizes, lambda: of_rows[group_leaves()])


def _renumbered(cut: Cut, numbering: Numbering) -> Cut:
    return cut._replace(labels=numbering.completed()[cut.labels])


def warn_of_fewer(
    result: Result, request: Request, distinct: Callable[[], int], work: Work
) -> None:
    """Say why, if the rows have ended up in fewer clusters than `-k` asked for.

    `distinct` counts the leaves that the method can tell apart.
    """
    asked = request.cutting
    for wanted, assignment in zip(asked.counts, result.assignments, strict=False):
        if (found := np.count_nonzero(assignment.sizes[1:])) == wanted:
            continue
        if (count := distinct()) < wanted:
            noun = f"distinct {result.leaf_noun}"
            reason = f"there {'is' if count == 1 else 'are'} only {counted(count, noun)}, "
            reason += "and identical rows get the same cluster"
        elif asked.min_size > 1:
            reason = f"the others ended up with fewer than --min-size {asked.min_size} rows"
        else:
            reason = "no row is nearest to the others"
        work.warn(f"-k {wanted} gives {counted(int(found), 'cluster')}: {reason}.")
        return
