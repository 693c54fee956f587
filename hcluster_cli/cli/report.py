"""A clustering in words: its title, and the summary."""

import numpy as np

from hcluster_cli.clustering.model import Model
from hcluster_cli.clustering.results import Clustering, Fit, HeldClustering, Partition
from hcluster_cli.clustering.settings import Agnes, Birch, Diana
from hcluster_cli.dendrogram.scores import adjusted_rand, coefficient, cross_table
from hcluster_cli.display.summary import (
    MOST_CLASSES,
    MOST_CLUSTERS,
    MOST_CUTS,
    Comparison,
    Mark,
    Summary,
    largest_clusters,
)
from hcluster_cli.prepare.categories import Category

from .descriptions import Descriptions
from .request import Request, TreeFile

_MARKS = 3


def title_of(fit: Fit, request: Request) -> str:
    """Name the method and its main settings."""
    method, preparation, leaves = request.method, request.preparation, len(fit.leaves.points)
    match method:
        case TreeFile(path):
            return f"cut of {'standard input' if path == '-' else path}"
        case Agnes(linkage, approximate):
            detail = f"{'approximate ' * approximate}{linkage} linkage"
        case Diana(split):
            detail = f"{split} splits"
        case Birch():
            detail = f"{leaves:,} micro-clusters"
        case _:
            detail = f"a sample of {leaves:,}" if leaves < fit.info.points else ""
    metric = "given distances" if request.distances else preparation.metric
    scaling = "" if preparation.scale == "none" else f"{preparation.scale} scaling"
    refined = "refined" if request.cutting.refine else ""
    transforms = " then ".join(preparation.transform)
    weighted = "" if preparation.weights is None else f"weighted by {preparation.weights}"
    parts = [type(method).__name__.lower(), detail, metric, transforms, scaling, weighted, refined]
    return ", ".join(filter(None, parts))


def summary_of(
    clustering: Clustering, request: Request, descriptions: Descriptions | None
) -> Summary:
    """Gather what the summary says of the table and its clusters."""
    fit, info = clustering.fit, clustering.fit.info
    method = title_of(fit, request)
    # The coefficient is for a tree of all rows and all their distances.
    has_all = isinstance(clustering, HeldClustering) and (clustering.space or not request.distances)
    tree = fit.whole_tree if has_all and not isinstance(fit, Model) else None
    if tree and (value := coefficient(tree)) is not None:
        kind = {Diana: "divisive ", TreeFile: ""}.get(type(request.method), "agglomerative ")
        method += f"; {kind}coefficient {value:.3f}"
    shown = [] if request.cutting.is_for_scores else clustering.partitions
    cuts = [(partition.cut.name, partition.sizes) for partition in shown]
    summary = Summary(info.rows, info.dropped, info.feature_names, info.left_out, method, cuts)
    summary.numbers = {
        own.cut.name: own.numbers_of(np.arange(len(own.sizes))) for own in shown[:MOST_CUTS]
    }
    if request.preparation.top_rows and not request.preparation.transpose:
        summary.why_dropped = "low variance" + " or missing values" * (
            info.preparation.missing == "drop"
        )
    if len(shown) == 1 and shown[0].weights.any():
        summary.weights = shown[0].weights
    if descriptions and len(shown) == 1 and request.is_profiled(info, info.rows, summarises=True):
        summary.marks = _marks(descriptions, shown[0])
    if descriptions and (answer := descriptions.answer):
        held = descriptions.clustering
        for partition, ranks in list(zip(shown, held.ranks, strict=False))[:MOST_CUTS]:
            heading = answer.name if len(shown) == 1 else f"{partition.cut.name} with {answer.name}"
            heading += (
                "" if held.rows.weights is None else " (the index by weight, the table by rows)"
            )
            summary.comparisons = [
                *summary.comparisons,
                _compared(heading, partition, ranks, answer, held.rows.weights),
            ]
    return summary


def _marks(descriptions: Descriptions, partition: Partition) -> dict[int, list[Mark]]:
    """Return the strongest entry of each of the strongest columns, for the largest clusters."""
    profile, marks = descriptions.profile, {}
    for cluster in _numbers(partition, largest_clusters(partition.sizes, MOST_CLUSTERS)):
        strongest: dict[str, Mark] = {}
        for at in np.flatnonzero((profile.cluster == cluster) & (np.abs(profile.effect) > 1e-9)):
            mark = Mark(
                profile.column[at], profile.level[at], profile.value[at], profile.overall[at]
            )
            strongest.setdefault(mark.column, mark)
            if len(strongest) == _MARKS:
                break
        marks[cluster] = list(strongest.values())
    return {cluster: own for cluster, own in marks.items() if own}


def _numbers(partition: Partition, ranks: list[int]) -> list[int]:
    return partition.numbers_of(np.array(ranks, int)).tolist()


def _compared(
    heading: str,
    partition: Partition,
    labels: np.ndarray,
    answer: Category,
    weights: np.ndarray | None,
) -> Comparison:
    """Cross the largest clusters with the largest classes. The cells count rows, as sizes do."""
    clusters, classes, counts = cross_table(labels, answer.codes, np.ones(len(labels)))
    shown_clusters = largest_clusters(np.bincount(clusters, counts, 1), MOST_CLUSTERS)
    shown_clusters = [0] * (0 in clusters) + shown_clusters
    shown_classes = (
        np.array(largest_clusters(np.bincount(classes + 1, counts, 1), MOST_CLASSES), int) - 1
    )
    is_shown = np.isin(clusters, shown_clusters) & np.isin(classes, shown_classes)
    table = np.zeros((len(shown_clusters), len(shown_classes)), np.int64)
    cells = (
        np.searchsorted(shown_clusters, clusters[is_shown]),
        np.searchsorted(shown_classes, classes[is_shown]),
    )
    table[cells] = counts[is_shown]
    index, names = (
        adjusted_rand(labels, answer.codes, weights),
        [answer.levels[at] for at in shown_classes],
    )
    numbers = _numbers(partition, shown_clusters)
    return Comparison(heading, index, numbers, names, table, not is_shown.all())
