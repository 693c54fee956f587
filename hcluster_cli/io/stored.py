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
from .source import Source, checked
from .table.chunks import CHUNK_BYTES
from .table.files import as_delimited
from .table.options import TableOptions

# A bracket or a comment comes first, unless the tree is one bare leaf.
_NEWICK = re.compile(rb"\s*[(\[]|[^,;\n]+;\s*\Z")
# A merge table's header must end within this many bytes.
_HEAD_BYTES = 1 << 16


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


def read_tree(source: Source, options: TableOptions, work: Work) -> StoredTree:
    """Read Newick, or a merge table in any kind of file."""
    work.progress("Reading", 0, None)
    source, options, _ = as_delimited(source, options)
    head = next(source.reads(options.encoding, _HEAD_BYTES), b"")[:_HEAD_BYTES]
    is_newick = _NEWICK.match(head.removeprefix(BOM_UTF8))
    if not is_newick and (table := find_merge_table(head, source, options.encoding)):
        return StoredTree(*read_merges(table, work), tab_separated=table.delimiter == "\t")
    data = checked(b"".join(source.reads(options.encoding, CHUNK_BYTES)), source.name, 1)
    if _NEWICK.match(data := data.removeprefix(BOM_UTF8)):
        return StoredTree(*read_newick(data, source.name))
    if not data.strip():
        raise DataError(f"{source.name} is empty.")
    if data.lstrip()[:6].upper() == b"#NEXUS":
        raise DataError(f"{source.name} is a NEXUS file. Save its tree as Newick first.")
    raise DataError(
        f"{source.name} is neither Newick nor a merge table ({','.join(COLUMNS)}). "
        "To cluster a table, use hcluster agnes; to cut with its points, give it as --data."
    )
