import numpy as np

from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.io.source import open_source
from hcluster_cli.io.stored import read_tree
from hcluster_cli.io.table import TableOptions
from hcluster_cli.runtime.work import Work

AWKWARD_IDS = [
    *["", " ", " a ", "007", "7", "1e3", "NA", "nan", "E_coli", "a b", "#c", "名前", "é", "\u2028"],
    *[
        "'",
        "''",
        '"',
        'a"b',
        "a,b",
        "a;b",
        "a\tb",
        "a\nb",
        "a\r\nb",
        "\r",
        "\n\n",
        "(x)",
        "[y",
        ":",
    ],
]


def texts(*ids):
    return np.array(ids, object)


def tree_of(linkage):
    left, right, height, size = np.asarray(linkage, float).reshape(-1, 4).T
    return Dendrogram(left.astype(int), right.astype(int), height, size.astype(int))


def linkage_of(tree):
    return np.column_stack(tree).astype(float)


def chain(leaves):
    """The deepest tree: each merge adds one leaf."""
    merges = np.arange(leaves - 1)
    left = np.where(merges > 0, leaves + merges - 1, 0)
    return Dendrogram(left, merges + 1, (merges + 1.0) ** 1.5, merges + 2)


def load_tree(tmp_path, data, encoding="utf-8"):
    path = tmp_path / "tree"
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    with open_source(str(path)) as source:
        stored = read_tree(source, TableOptions(encoding=encoding), Work())
    return stored.tree, stored.ids, stored.tab_separated
