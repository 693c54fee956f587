"""The library's one path: fit a method to a `Dataset`, cut, and label the rows.

Callers first pass their settings through `check_settings`. Each algorithm is imported only when it
runs, since most jobs are small and start-up is most of their time.
"""

from hcluster_cli.dendrogram.tree import Dendrogram, TreeTop
from hcluster_cli.metrics.space import Space
from hcluster_cli.prepare.dataset import Dataset
from hcluster_cli.prepare.info import TableInfo
from hcluster_cli.prepare.rows import Rows
from hcluster_cli.runtime.work import Work

from .cuts import MOST_COMPARED, check_counts, make_cuts, silhouette_scorer
from .labelling import label_rows
from .model import Model
from .results import Fit, HeldClustering
from .settings import (
    Agnes,
    Birch,
    Cure,
    Cutting,
    Diana,
    Method,
    check_heights,
    has_ward_heights,
    is_approximate,
)

AnyTree = Dendrogram | TreeTop


def build_tree(
    space: Space, method: Agnes | Diana | Cure, work: Work, overwrite: bool = False
) -> Dendrogram:
    """Return the whole tree of all points. With `overwrite`, the space may be destroyed."""
    if isinstance(method, Agnes) and method.approximate:
        from hcluster_cli.algorithms.approximate import approximate_agnes

        return approximate_agnes(space, method.linkage, work, overwrite)
    if isinstance(method, Agnes):
        from hcluster_cli.algorithms.agnes import agnes

        return agnes(space, method.linkage, work, overwrite=overwrite)
    if isinstance(method, Diana):
        from hcluster_cli.algorithms.diana import diana

        return diana(space, method.split, work)
    from hcluster_cli.algorithms.cure import Shrinking, cure

    return cure(space, Shrinking(method.representatives, method.shrink), method.partitions, work)


def cluster(
    dataset: Dataset, method: Method, cutting: Cutting, needs_whole_tree: bool = True
) -> HeldClustering:
    """Cluster a table, and hold its rows with their labels.

    Without `needs_whole_tree`, DIANA stops at the clusters, which are the same.
    """
    work = dataset.work
    if isinstance(method, Birch) or (
        isinstance(method, Cure) and method.needs_model(dataset.count_rows)
    ):
        model = fit_model(dataset, method, cutting)
        return label_rows(model, dataset.rows, dataset.space(dataset.rows), cutting, work)
    check_counts(cutting, len(dataset.rows.points))  # Now, before the time for a tree is spent.
    if not has_ward_heights(method):
        _check_heights(dataset.rows, dataset.info, cutting)
    space = dataset.space(dataset.rows, is_approximate(method))
    work.progress("Clustering", 0, None)
    tree: AnyTree
    is_by_count = not cutting.min_size and not cutting.heights
    if isinstance(method, Diana) and is_by_count and not needs_whole_tree:
        from hcluster_cli.algorithms.diana import diana_top

        tree = diana_top(space, method.split, max(cutting.counts, default=MOST_COMPARED), work)
    else:
        tree = build_tree(space, method, work, dataset.may_overwrite)
    return _cut(tree, dataset.rows, space, dataset.info, cutting, work)


def unclustered(dataset: Dataset) -> HeldClustering:
    """Hold a table's rows and their space, for an output that needs no tree and no cut."""
    rows = dataset.rows
    return HeldClustering(
        Fit(dataset.info, rows, None, [], "row"), [], rows, dataset.space(rows), []
    )


def fit_model(dataset: Dataset, method: Cure | Birch, cutting: Cutting) -> Model:
    """Fit a model in passes over the table. `label_stream` can then label it without holding it."""
    from .fitting import fit_birch, fit_cure

    if isinstance(method, Birch):
        return fit_birch(dataset, method, cutting, dataset.work)
    return fit_cure(dataset, method, cutting, dataset.work)


def cut_tree(
    tree: Dendrogram, rows: Rows, space: Space | None, info: TableInfo, cutting: Cutting, work: Work
) -> HeldClustering:
    """Cut a given tree whose leaves are the points of `rows`, and label those."""
    _check_heights(rows, info, cutting, top=tree.height.max(initial=0))
    check_counts(cutting, len(rows.points))
    return _cut(tree, rows, space, info, cutting, work)


def _cut(
    tree: AnyTree, rows: Rows, space: Space | None, info: TableInfo, cutting: Cutting, work: Work
) -> HeldClustering:
    merges = tree.padded if isinstance(tree, TreeTop) else tree
    scorer = silhouette_scorer(space, cutting, work) if space else None
    fit = Fit(info, rows, tree, make_cuts(merges, cutting, scorer, work, rows.weights), "row")
    return label_rows(fit, rows, space, cutting, work)


def _check_heights(rows: Rows, info: TableInfo, cutting: Cutting, top: float = 0.0) -> None:
    if cutting.heights:
        width, least = rows.points.shape[1], rows.points.min(initial=0)
        check_heights(cutting, info.preparation.metric, width, least, top)
