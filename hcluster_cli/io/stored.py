"""A stored tree, told by its content to be a merge table or Newick."""

import re
from codecs import BOM_UTF8
from typing import NamedTuple

import numpy as np

from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.errors import DataError
from hcluster_cli.runtime.work import Work

from .merges import COLUMNS
from .merges_reader import find_merge_table, read_merges
from .newick_reader import read_newick
from .source import Source
from .table.chunks import checked, read_bytes_as_utf8

# A bracket or a comment comes first, unless the tree is one bare leaf.
_NEWICK = re.compile(rb"\s*[(\[]|[^,;\n]+;\s*\Z")


class StoredTree(NamedTuple):
    """A tree from a file, with the ids of its leaves."""

    tree: Dendrogram
    ids: np.ndarray
    inner_text: bytes = b""
    """The labels of Newick's inner nodes, each followed by a NUL."""
    tab_separated: bool = False

    @property
    def inner_labels(self) -> list[str]:
        """Return the labels of Newick's inner nodes."""
        return self.inner_text.decode().split("\0")[:-1]


def read_tree(source: Source, encoding: str, work: Work) -> StoredTree:
    """Read a merge table or Newick."""
    work.progress("Reading", 0, None)
    data = checked(b"".join(read_bytes_as_utf8(source, encoding)), source.name, 1).removeprefix(
        BOM_UTF8
    )
    if _NEWICK.match(data):
        return StoredTree(*read_newick(data, source.name))
    if table := find_merge_table(data, source.name):
        return StoredTree(*read_merges(table, work), tab_separated=table.delimiter == "\t")
    if not data.strip():
        raise DataError(f"{source.name} is empty.")
    if data.lstrip()[:6].upper() == b"#NEXUS":
        raise DataError(f"{source.name} is a NEXUS file. Save its tree as Newick first.")
    raise DataError(
        f"{source.name} is neither Newick nor a merge table ({','.join(COLUMNS)}). "
        "To cluster a table, use hcluster agnes; to cut with its points, give it as --data."
    )
