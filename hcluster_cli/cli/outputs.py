"""Each format of a clustering. The checks have made sure that it has what the format needs."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from hcluster_cli.choices import NEWICK_SUFFIXES, TREE_FORMATS
from hcluster_cli.clustering.results import Clustering, Fit, HeldClustering, Partition
from hcluster_cli.clustering.settings import Cure
from hcluster_cli.errors import UsageError
from hcluster_cli.io.merges import merge_columns
from hcluster_cli.io.target import Target
from hcluster_cli.io.writing import table_bytes
from hcluster_cli.runtime.work import Work

from .assignments import held_assignments, id_column, table_form
from .request import Request

if TYPE_CHECKING:
    from hcluster_cli.prepare.metadata import Metadata


def main_bytes(
    clustering: Clustering,
    request: Request,
    metadata: "Metadata | None",
    target: Target,
    work: Work,
) -> Iterable[bytes]:
    """Return the main output, unless it is assignments that `stream_rows` has written."""
    output, form = request.output, table_form(clustering.fit, target)
    if output.format in TREE_FORMATS:
        return _tree_as(output.format, clustering.fit, clustering.partitions, target, work)
    if output.format == "assignments" and isinstance(clustering, HeldClustering):
        return held_assignments(clustering, output, metadata, form, work)
    from hcluster_cli.clustering import tables

    if output.format == "representatives" and isinstance(request.method, Cure):
        columns = tables.representative_table(clustering, request.method)
    elif not isinstance(clustering, HeldClustering):
        return []
    elif output.format == "clusters":
        columns = tables.cluster_table(clustering, work)
    else:
        columns = tables.score_table(clustering, request.cutting.seed, work)
    return table_bytes(columns, form, work)


def tree_bytes(clustering: Clustering, target: Target, work: Work) -> Iterable[bytes]:
    """Return the whole tree for `--tree`: as Newick with the labels of a lone cut, or as merges."""
    fit, partitions = clustering.fit, clustering.partitions
    if target.suffix in NEWICK_SUFFIXES:
        return _tree_as("newick", fit, partitions if len(partitions) == 1 else [], target, work)
    return _tree_as("merges", fit, [], target, work)


def _tree_as(
    kind: str, fit: Fit, partitions: list[Partition], target: Target, work: Work
) -> Iterable[bytes]:
    if not (tree := fit.whole_tree):
        raise UsageError("this method gives no tree.")
    ids, cuts = fit.leaves.kept_ids, [partition.shown_cut() for partition in partitions]
    if kind == "merges":
        form = table_form(fit, target)
        return table_bytes(merge_columns(tree, id_column(ids, fit.info, form), cuts), form, work)
    from hcluster_cli.io.newick import forest_bytes, newick_bytes

    cut = cuts[0] if cuts else None
    if kind == "forest" and cut:
        return forest_bytes(tree, ids, cut.roots, work)
    if kind == "newick":
        return newick_bytes(tree, ids, cut, work)
    import shutil

    from hcluster_cli.display.text_tree import text_dendrogram

    on_terminal = target.path == "-" and target.is_terminal
    colour = on_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return [text_dendrogram(tree, ids, cut, shutil.get_terminal_size().columns, colour).encode()]
