"""A clustering in words: its title, and the summary."""

from hcluster_cli.clustering.model import Model
from hcluster_cli.clustering.results import Clustering, Fit, HeldClustering
from hcluster_cli.clustering.settings import Agnes, Birch, Diana
from hcluster_cli.dendrogram.scores import coefficient
from hcluster_cli.display.summary import Summary

from .request import Request, TreeFile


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
    parts = [type(method).__name__.lower(), detail, metric, scaling, refined]
    return ", ".join(filter(None, parts))


def summary_of(clustering: Clustering, request: Request, hints: list[str]) -> Summary:
    """Gather what the summary says."""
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
    return Summary(info.rows, info.dropped, info.feature_names, info.left_out, method, cuts, hints)
