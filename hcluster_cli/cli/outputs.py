"""Each format of a clustering. The checks have made sure that it has what the format needs."""

import os
from collections.abc import Iterable

import numpy as np

from hcluster_cli.choices import NEWICK_SUFFIXES, TREE_FORMATS
from hcluster_cli.clustering.results import Clustering, Fit, HeldClustering, Partition
from hcluster_cli.clustering.settings import Cure
from hcluster_cli.dendrogram.order import leaf_order
from hcluster_cli.errors import UsageError
from hcluster_cli.io.merges import merge_columns
from hcluster_cli.io.target import Target
from hcluster_cli.io.writing import NamedColumns, as_arrow, table_bytes
from hcluster_cli.runtime.work import Work

from .assignments import held_assignments, id_column, table_form
from .descriptions import Descriptions
from .request import Request


def main_bytes(
    clustering: Clustering,
    request: Request,
    descriptions: Descriptions | None,
    target: Target,
    work: Work,
) -> tuple[Iterable[bytes], bool]:
    """Return the main output, and whether its control codes are escaped already.

    It is empty for assignments that `stream_rows` has written. Only held rows have `descriptions`.
    """
    output, form = request.output, table_form(clustering.fit.info, target)
    if output.format in TREE_FORMATS:
        text = _tree_as(output.format, clustering.fit, clustering.partitions, target, work)
        return text, output.format == "dendrogram"
    if output.format == "representatives" and isinstance(request.method, Cure):
        from hcluster_cli.clustering.tables import representative_table

        return table_bytes(representative_table(clustering, request.method), form, work), False
    if not descriptions:
        return [], False
    held = descriptions.clustering
    if output.format == "assignments":
        return held_assignments(held, output, descriptions.riders, form, work), False
    if output.format == "distances":
        return _square(held, output.leaf_order, form, work), False
    columns = descriptions.table(form)
    if target.path == "-" and target.is_terminal:
        return [_aligned(columns)], True
    return table_bytes(columns, form, work), False


def _square(held: HeldClustering, in_leaf_order: bool, form: str, work: Work) -> Iterable[bytes]:
    from hcluster_cli.io.square import square_bytes

    if not held.space:
        raise UsageError("--format distances needs the points.")
    tree = held.fit.whole_tree if in_leaf_order else None
    order = leaf_order(tree).order if tree else np.arange(held.space.rows)
    return square_bytes(held.space, order, held.rows.kept_ids, form, work)


def _aligned(columns: NamedColumns) -> bytes:
    import shutil

    from hcluster_cli.display.aligned import aligned_lines

    cells = [(name, as_arrow(column).to_pylist()) for name, column in columns]
    lines = aligned_lines(cells, shutil.get_terminal_size().columns)
    return "".join(f"{line}\n" for line in lines).encode()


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
        form = table_form(fit.info, target)
        columns = [*merge_columns(tree, id_column(ids, fit.info, form), cuts)]
        if fit.support and tree.leaves > 1:
            columns += fit.support._asdict().items()
        return table_bytes(columns, form, work)
    from hcluster_cli.io.newick import forest_bytes, newick_bytes

    cut, support = cuts[0] if cuts else None, fit.support.au if fit.support else None
    if kind == "forest" and cut:
        return forest_bytes(tree, ids, cut.roots, work, support)
    if kind == "newick":
        return newick_bytes(tree, ids, cut, work, support)
    import shutil

    from hcluster_cli.display.text_tree import text_dendrogram

    on_terminal = target.path == "-" and target.is_terminal
    colour = on_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    width = shutil.get_terminal_size().columns
    return [text_dendrogram(tree, ids, cut, width, colour, support=support).encode()]
