"""What is worked out once a table is clustered: the optimal order, support and stability."""

from hcluster_cli.prepare.dataset import Dataset
from hcluster_cli.runtime.work import Work

from .results import Fit, HeldClustering
from .settings import Birch, Cutting, Extras, Method

_FEWEST_LEAVES_COMPILED = 2_000


def check_size(extras: Extras, leaves: int, features: int) -> None:
    """Refuse what cannot be had for a table of this size, before time is spent on its tree."""
    if extras.optimal_order:
        from hcluster_cli.dendrogram.optimal_order import check_orderable

        check_orderable(leaves)
    if extras.bootstrap:
        from .bootstrap import check_features

        check_features(features)


def expect_extras(extras: Extras, leaves: int, work: Work) -> None:
    """Let the tree be built by compiled code, if ordering it will start Numba anyway."""
    work.has_compiled |= extras.optimal_order and leaves >= _FEWEST_LEAVES_COMPILED


def add_to_tree(
    fit: Fit, dataset: Dataset, method: Method | None, extras: Extras, seed: int
) -> None:
    """Order the fit's tree and give it its support, if those are asked for."""
    if not (tree := fit.whole_tree):
        return
    check_size(extras, tree.leaves, len(fit.info.feature_names))
    if extras.optimal_order:
        from hcluster_cli.dendrogram.optimal_order import optimally_ordered

        fit.tree = optimally_ordered(tree, dataset.space(fit.leaves), dataset.work)
    if extras.bootstrap and method and not isinstance(method, Birch):
        from .bootstrap import Bootstrap

        bootstrap = Bootstrap(fit.leaves, fit.info.fitted, method, seed)
        fit.support = bootstrap.support(tree, extras.bootstrap, dataset.work)


def add_extras(
    clustering: HeldClustering, dataset: Dataset, method: Method, cutting: Cutting, extras: Extras
) -> None:
    """Give a clustering all that is asked for."""
    add_to_tree(clustering.fit, dataset, method, extras, cutting.seed)
    if extras.stability and clustering.space:
        from .stability import stability_of

        clustering.stability = stability_of(
            clustering, clustering.space, method, cutting, extras.stability, dataset.work
        )
