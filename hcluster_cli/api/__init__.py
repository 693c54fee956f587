"""The Python interface: arrays or DataFrames in, arrays out. `docs/python.md` is its manual.

Keyword arguments are the command's options under the same names. Bad input raises a ValueError
that names the row, counted from 0. A call changes neither its input nor the process.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hcluster_cli.choices import EUCLIDEAN_LINKAGES, METRICS
from hcluster_cli.clustering import settings
from hcluster_cli.clustering.cluster import build_tree, cluster, cut_tree
from hcluster_cli.clustering.results import HeldClustering
from hcluster_cli.clustering.settings import Agnes, Birch, Cure, Cutting, Diana, check_settings
from hcluster_cli.prepare.options import Preparation
from hcluster_cli.prepare.rows import TableInfo, featureless
from hcluster_cli.runtime.work import current_work

from .arguments import dataset_of, distances_of, shape_of, tree_of
from .calls import library_call

Counts = int | Sequence[int] | str | None
Heights = float | Sequence[float] | None


@library_call
def linkage(
    y: ArrayLike,
    method: str = "single",
    metric: str | Callable[[Any, Any], float] = "euclidean",
    optimal_ordering: bool = False,
    *,
    approximate: bool = False,
    p: float | None = None,
    scale: str = "none",
    missing: str = "error",
    threads: int | None = None,
) -> np.ndarray:
    """Keep merging the two closest clusters, and return the tree as SciPy's linkage matrix.

    `y` is a table with a row for each point, or a condensed matrix of distances. Row i of the
    result is `left, right, height, size` for the merge that makes node n + i.
    """
    if optimal_ordering:
        raise ValueError("for optimal_ordering, pass the tree to SciPy's optimal_leaf_ordering.")
    return _linkage_matrix(y, Agnes(method, bool(approximate)), metric, p, scale, missing)


@library_call
def diana(
    y: ArrayLike,
    split: str = "farthest-pair",
    metric: str | Callable[[Any, Any], float] = "euclidean",
    *,
    p: float | None = None,
    scale: str = "none",
    missing: str = "error",
    threads: int | None = None,
) -> np.ndarray:
    """Keep splitting the widest cluster, and return the tree as SciPy's linkage matrix.

    `y` is as for `linkage`. A height is the diameter of the cluster that was split.
    """
    return _linkage_matrix(y, Diana(split), metric, p, scale, missing)


@library_call
def cut(Z: ArrayLike, k: Counts = None, *, height: Heights = None, min_size: int = 1) -> np.ndarray:
    """Cut a linkage matrix into exactly `k` clusters or at a `height`, and label each row.

    Clusters count from 1 as they first appear. Those under `min_size` rows are outliers, cluster 0.
    A list of counts or of heights gives a column for each.
    """
    cutting, tree = _cutting(k, height, min_size=min_size), tree_of(Z)
    check_settings(None, Preparation(), cutting)
    rows, info = featureless(np.arange(tree.leaves)), TableInfo(Preparation())
    return _labels(cut_tree(tree, rows, None, info, cutting, current_work()), k, height)


@library_call
def cure(
    X: ArrayLike,
    k: Counts = None,
    *,
    representatives: int = Cure.representatives,
    shrink: float = Cure.shrink,
    sample: int | str | None = None,
    sampling: str = "random",
    partitions: int = 1,
    drop_outliers: bool = False,
    **options: Any,
) -> np.ndarray:
    """Merge clusters by their scattered representatives, and label each row as `cut` does.

    The `options` are `height`, `min_size`, `refine`, `seed`, `metric`, `scale`, `missing` and
    `threads`.
    """
    size = None if sample is None else settings.parse_sample(sample)
    method = Cure(representatives, shrink, size, sampling, partitions, drop_outliers)
    return _cluster_labels(X, method, k, **options)


@library_call
def birch(
    X: ArrayLike, k: Counts = None, *, micro_clusters: int = Birch.micro_clusters, **options: Any
) -> np.ndarray:
    """Find compact clusters by way of micro-clusters, and label each row as `cut` does.

    The `options` are those of `cure`.
    """
    return _cluster_labels(X, Birch(micro_clusters), k, **options)


@library_call
def to_newick(Z: ArrayLike, ids: Iterable[object] | None = None) -> str:
    """Return a linkage matrix as a line of Newick. By default the leaves are numbered from 1."""
    from hcluster_cli.io.newick import newick_bytes  # This imports Arrow.

    tree = tree_of(Z)
    names = np.array(list(map(str, range(1, tree.leaves + 1) if ids is None else ids)), object)
    if len(names) != tree.leaves:
        raise ValueError(f"the tree has {tree.leaves:,} leaves, but there are {len(names):,} ids.")
    return b"".join(newick_bytes(tree, names, None, current_work())).decode()


def _linkage_matrix(
    y: Any, method: Agnes | Diana, metric: Any, p: float | None, scale: str, missing: str
) -> np.ndarray:
    is_condensed, work = len(shape_of(y)) == 1, current_work()
    if is_condensed or callable(metric):
        if (p, scale, missing) != (None, "none", "error") or settings.is_approximate(method):
            raise ValueError(
                "approximate, p, scale and missing are for a table under a named metric."
            )
        if not is_condensed and getattr(method, "linkage", "") in EUCLIDEAN_LINKAGES:
            raise ValueError("this method is defined for the euclidean metric only.")
        check_settings(method, Preparation(), Cutting())  # As in SciPy, a matrix has no metric.
        return np.column_stack(build_tree(distances_of(y, metric, work), method, work))
    if metric == "seuclidean":  # This is the same under any other scaling of the columns.
        metric, scale = "euclidean", "zscore"
    if metric not in METRICS:
        raise ValueError(f"metric {metric} is not one of {', '.join(METRICS)}. Pass SciPy's pdist.")
    preparation = Preparation(metric, p, scale, missing)
    check_settings(method, preparation, Cutting())
    dataset = dataset_of(y, preparation, work)
    space = dataset.space(dataset.rows, settings.is_approximate(method))
    return np.column_stack(build_tree(space, method, work))


def _cluster_labels(
    X: ArrayLike,
    method: Cure | Birch,
    k: Counts,
    *,
    height: Heights = None,
    min_size: int = 1,
    refine: bool = False,
    seed: int = 0,
    metric: str = "euclidean",
    scale: str = "none",
    missing: str = "error",
    **others: Any,
) -> np.ndarray:
    for keyword in others.keys() - {"threads"}:
        raise TypeError(f"unexpected keyword argument {keyword!r}. The number of clusters is k.")
    cutting = _cutting(k, height, min_size=min_size, refine=refine, seed=seed)
    preparation = Preparation(metric, None, scale, missing)
    check_settings(method, preparation, cutting)
    dataset = dataset_of(X, preparation, current_work(), in_batches=isinstance(method, Birch))
    return _labels(cluster(dataset, method, cutting), k, height)


def _cutting(k: Any, height: Any, **others: Any) -> Cutting:
    is_auto = isinstance(k, str) and k == "auto"
    counts, heights = (() if own is None else tuple(np.ravel(own).tolist()) for own in (k, height))
    cutting = Cutting(() if is_auto else counts, heights, is_auto, **others)
    if not cutting.total:
        raise ValueError("give k or height.")
    return cutting


def _labels(clustering: HeldClustering, k: Any, height: Any) -> np.ndarray:
    columns = np.column_stack(clustering.labels).astype(np.int64)
    return columns if np.ndim(k) or np.ndim(height) else columns[:, 0]
