"""The Python interface: arrays or DataFrames in, arrays out. `docs/python.md` is its manual.

Keyword arguments are the command's options under the same names. Bad input raises a ValueError
that names the row, counted from 0. A call changes neither its input nor the process.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from hcluster_cli.choices import EUCLIDEAN_LINKAGES, LINKAGES, METRICS, SPLITS
from hcluster_cli.clustering import settings
from hcluster_cli.clustering.cluster import build_tree, cluster, cut_tree
from hcluster_cli.clustering.extras import add_extras, check_size
from hcluster_cli.clustering.results import HeldClustering
from hcluster_cli.clustering.settings import (
    Agnes,
    Birch,
    Cure,
    Cutting,
    Diana,
    Extras,
    Method,
    check_settings,
)
from hcluster_cli.metrics.space import Space
from hcluster_cli.prepare.info import featureless_info
from hcluster_cli.prepare.options import Preparation
from hcluster_cli.prepare.rows import featureless
from hcluster_cli.runtime.work import current_work

from .arguments import dataset_of, distances_of, tree_of, weights_of
from .calls import library_call
from .numbering import renumber as renumber
from .tables import shape_of

if TYPE_CHECKING:
    from .models import Model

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
    **options: Any,
) -> np.ndarray:
    """Keep merging the two closest clusters, and return the tree as SciPy's linkage matrix.

    `y` is a table with a row for each point, or a condensed matrix of distances. Row i of the
    result is `left, right, height, size` for the merge that makes node n + i. The `options` are
    `p`, `transform`, `categories`, `weights`, `missing`, `min_called`, `scale` and `threads`.
    """
    chosen = Agnes(method, bool(approximate))
    return _linkage_matrix(_space_of(y, chosen, metric, options), chosen, optimal_ordering)


@library_call
def diana(
    y: ArrayLike,
    split: str = "farthest-pair",
    metric: str | Callable[[Any, Any], float] = "euclidean",
    optimal_ordering: bool = False,
    **options: Any,
) -> np.ndarray:
    """Keep splitting the widest cluster, and return the tree as SciPy's linkage matrix.

    `y` and the `options` are as for `linkage`. A height is the diameter of what was split.
    """
    chosen = Diana(split)
    return _linkage_matrix(_space_of(y, chosen, metric, options), chosen, optimal_ordering)


@library_call
def cut(
    Z: ArrayLike,
    k: Counts = None,
    *,
    height: Heights = None,
    min_size: int | None = None,
    weights: ArrayLike | None = None,
) -> np.ndarray:
    """Cut a linkage matrix into exactly `k` clusters or at a `height`, and label each row.

    Clusters count from 1 as they first appear. Those under `min_size` rows are outliers, cluster 0.
    A list of counts or of heights gives a column for each.
    """
    cutting, tree = _cutting(k, height, min_size, weights is not None), tree_of(Z)
    check_settings(None, Preparation(), cutting)
    rows = replace(featureless(np.arange(tree.leaves)), weights=weights_of(weights, tree.leaves))
    info = featureless_info(Preparation(), tree.leaves)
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

    The `options` are `height`, `min_size`, `refine`, `seed`, `metric`, and those of `linkage`.
    """
    size = None if sample is None else settings.parse_sample(sample)
    method = Cure(representatives, shrink, size, sampling, partitions, drop_outliers)
    return _labels(_clustered(X, method, k, **options)[0], k, options.get("height"))


@library_call
def birch(
    X: ArrayLike, k: Counts = None, *, micro_clusters: int = Birch.micro_clusters, **options: Any
) -> np.ndarray:
    """Find compact clusters by way of micro-clusters, and label each row as `cut` does.

    The `options` are those of `cure`.
    """
    clustering, _ = _clustered(X, Birch(micro_clusters), k, **options)
    return _labels(clustering, k, options.get("height"))


@library_call
def fit(X: ArrayLike, method: str = "ward", k: int | str | None = None, **options: Any) -> "Model":
    """Cluster a table with one cut, and return a model that can label new rows and be saved.

    `method` is a linkage, "diana", "cure" or "birch". The `options` are those of `cure`, and the
    method's own, such as `approximate`, `split` or `micro_clusters`.
    """
    from hcluster_cli.clustering.saving import saved_model

    from .models import Model

    chosen = _method_named(method, options)
    _require_one_cut(k, options)
    clustering, cutting = _clustered(X, chosen, k, **options)
    saved = saved_model(clustering, chosen, cutting, current_work())
    return Model(saved, _labels(clustering, k, None))


@library_call
def bootstrap(
    X: ArrayLike,
    method: str = "average",
    metric: str = "euclidean",
    resamples: int = 1000,
    *,
    seed: int = 0,
    **options: Any,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Resample the features as pvclust does, and return the linkage matrix, `au` and `bp`.

    The last two have a probability for each row of the matrix. `method` is as for `fit`, and the
    `options` are the method's own and those of `linkage`.
    """
    chosen, extras = _method_named(method, options), Extras(bootstrap=resamples)
    if isinstance(chosen, Birch):
        raise ValueError("birch has no tree of the rows. Use stability.")
    preparation, weights = _preparation(metric, **options), options.get("weights")
    fit = _cluster_table(X, chosen, preparation, weights, Cutting(seed=seed), extras).fit
    if not (fit.whole_tree and fit.support):
        raise ValueError("this method gives no tree.")
    return np.column_stack(fit.whole_tree), fit.support.au, fit.support.bp


@library_call
def stability(
    X: ArrayLike,
    method: str = "ward",
    k: int | str | None = None,
    resamples: int = 100,
    **options: Any,
) -> tuple[np.ndarray, np.ndarray]:
    """Resample the rows as `fpc::clusterboot` does, and return the labels and their stability.

    Entry c of the second array is the mean best Jaccard index of cluster c, so entry 0 is NaN. The
    other arguments are as for `fit`.
    """
    chosen = _method_named(method, options)
    _require_one_cut(k, options)
    clustering, _ = _clustered(X, chosen, k, Extras(stability=resamples), **options)
    return _labels(clustering, k, None), np.asarray(clustering.stability)


@library_call
def load(path: str | os.PathLike[str]) -> "Model":
    """Read a model that `Model.save` or the command's `--save-model` wrote."""
    from .models import read

    return read(path)


@library_call
def to_newick(Z: ArrayLike, ids: Iterable[object] | None = None) -> str:
    """Return a linkage matrix as a line of Newick. By default the leaves are numbered from 1."""
    from hcluster_cli.io.newick import newick_bytes  # This imports Arrow.

    tree = tree_of(Z)
    names = np.array(list(map(str, range(1, tree.leaves + 1) if ids is None else ids)), object)
    if len(names) != tree.leaves:
        raise ValueError(f"the tree has {tree.leaves:,} leaves, but there are {len(names):,} ids.")
    return b"".join(newick_bytes(tree, names, None, current_work())).decode()


def _method_named(name: str, options: dict[str, Any]) -> Method:
    """Return the method of this name, and take its own settings out of the `options`."""
    kinds = {**dict.fromkeys(LINKAGES, Agnes), "diana": Diana, "cure": Cure, "birch": Birch}
    if name not in kinds:
        raise ValueError(f"method must be one of {', '.join(kinds)}, not {name!r}.")
    kind: Any = kinds[name]
    own = {field.name: options.pop(field.name) for field in fields(kind) if field.name in options}
    if own.get("sample") is not None:
        own["sample"] = settings.parse_sample(own["sample"])
    first = {Agnes: {"linkage": name}, Diana: {"split": SPLITS[0]}}.get(kind, {})
    return kind(**first | own)


def _require_one_cut(k: Any, options: dict[str, Any]) -> None:
    if any(np.ndim(own) for own in (k, options.get("height")) if own is not None):
        raise ValueError("this is for one cut: give one k or one height.")


def _linkage_matrix(space: Space, method: Agnes | Diana, is_ordered: bool) -> np.ndarray:
    work = current_work()
    if not is_ordered:
        return np.column_stack(build_tree(space, method, work))
    from hcluster_cli.dendrogram.optimal_order import check_orderable, optimally_ordered

    check_orderable(space.rows)
    return np.column_stack(optimally_ordered(build_tree(space, method, work), space, work))


def _space_of(y: Any, method: Agnes | Diana, metric: Any, options: dict[str, Any]) -> Space:
    is_condensed, work = len(shape_of(y)) == 1, current_work()
    weights = options.get("weights")
    if is_condensed or callable(metric):
        preparation = _preparation("euclidean", **options)
        if replace(preparation, weights=None) != Preparation() or settings.is_approximate(method):
            raise ValueError(
                "all options but weights and threads are for a table under a named metric."
            )
        if not is_condensed and getattr(method, "linkage", "") in EUCLIDEAN_LINKAGES:
            raise ValueError("this method is defined for the euclidean metric only.")
        check_settings(method, preparation, Cutting())  # As in SciPy, a matrix has no metric.
        space = distances_of(y, metric, work)
        return replace(space, weights=weights_of(weights, space.rows))
    if metric == "seuclidean":  # This is the same under any other scaling of the columns.
        metric, options = "euclidean", options | {"scale": "zscore"}
    if metric not in METRICS:
        raise ValueError(f"metric {metric} is not one of {', '.join(METRICS)}. Pass SciPy's pdist.")
    preparation = _preparation(metric, **options)
    check_settings(method, preparation, Cutting())
    dataset = dataset_of(y, preparation, weights, work)
    return dataset.space(dataset.rows, settings.is_approximate(method))


def _clustered(
    X: ArrayLike,
    method: Method,
    k: Counts,
    extras: Extras | None = None,
    /,
    *,
    height: Heights = None,
    min_size: int | None = None,
    refine: bool = False,
    seed: int = 0,
    metric: str = "euclidean",
    **options: Any,
) -> tuple[HeldClustering, Cutting]:
    preparation, weights = _preparation(metric, **options), options.get("weights")
    cutting = _cutting(k, height, min_size, weights is not None, refine=refine, seed=seed)
    return _cluster_table(X, method, preparation, weights, cutting, extras or Extras()), cutting


def _cluster_table(
    X: ArrayLike,
    method: Method,
    preparation: Preparation,
    weights: Any,
    cutting: Cutting,
    extras: Extras,
) -> HeldClustering:
    check_settings(method, preparation, cutting)
    settings.enforce(settings.extras_rules(extras, method, preparation, cutting))
    dataset = dataset_of(X, preparation, weights, current_work(), isinstance(method, Birch))
    check_size(extras, dataset.count_rows(), len(dataset.info.feature_names))
    clustering = cluster(dataset, method, cutting, extras.need_tree)
    add_extras(clustering, dataset, method, cutting, extras)
    return clustering


def _preparation(
    metric: str,
    p: float | None = None,
    scale: str = "none",
    missing: str = "error",
    transform: str | Iterable[str] = (),
    categories: str | Iterable[object] = (),
    weights: Any = None,
    min_called: float | None = None,
    **others: Any,
) -> Preparation:
    for keyword in others.keys() - {"threads"}:
        hint = " The number of clusters is k." * ("cluster" in keyword)
        raise TypeError(f"unexpected keyword argument {keyword!r}.{hint}")
    transforms, named = (
        tuple(map(str, own if np.iterable(own) and not isinstance(own, str) else [own]))
        for own in (transform, categories)
    )
    weighted = None if weights is None else "weights"
    return Preparation(
        metric, p, scale, missing, min_called, transforms, categories=named, weights=weighted
    )


def _cutting(
    k: Any, height: Any, min_size: int | None, is_weighted: bool, **others: Any
) -> Cutting:
    is_auto = isinstance(k, str) and k == "auto"
    counts, heights = (() if own is None else tuple(np.ravel(own).tolist()) for own in (k, height))
    least = settings.least_size(min_size, is_weighted)
    cutting = Cutting(() if is_auto else counts, heights, is_auto, least, **others)
    if not cutting.total:
        raise ValueError("give k or height.")
    return cutting


def _labels(clustering: HeldClustering, k: Any, height: Any) -> np.ndarray:
    columns = np.column_stack(clustering.labels).astype(np.int64)
    return columns if np.ndim(k) or np.ndim(height) else columns[:, 0]
