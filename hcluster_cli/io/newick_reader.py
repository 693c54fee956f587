"""Reading Newick, from any program, as a dendrogram whose leaves are in file order."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa

from hcluster_cli.dendrogram.build import from_children
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.errors import DataError
from hcluster_cli.runtime.jit import Kernel
from hcluster_cli.runtime.sorting import sort_by

from . import arrow
from .newick_scan import Scan, scan
from .table.cells import shown
from .table.numbers import whole_numbers

_NUMBER = re.compile(rb"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")


def read_newick(data: bytes, name: str) -> tuple[Dendrogram, np.ndarray, bytes]:
    """Return the tree in UTF-8 `data`, its ids, and its inner labels as `Scan` has them.

    If no leaf has a label, the leaves are numbered.
    """
    scanned = scan(data)
    if scanned.unclosed or scanned.stop < len(data):
        raise DataError(f"{_place(data, scanned.stop, name)}: {_syntax_fault(data, scanned)}.")
    has_labels = len(arrow.bytes_of(scanned.labels)[0]) > 0
    if len(scanned.children) == 1 and not has_labels:
        raise DataError(f"{name} holds no tree.")
    lengths = _branch_lengths(data, scanned, name)
    tree = _dendrogram(scanned.children, lengths)
    if not (np.isfinite(lengths).all() and np.isfinite(tree.height).all()):
        raise DataError(f"{name}: the branch lengths are too large to add up.")
    ids = np.arange(1, tree.leaves + 1)
    if has_labels or b"''" in data or b'""' in data:
        numbers = whole_numbers(scanned.labels)
        ids = arrow.to_numpy(scanned.labels) if numbers is None else numbers
    return tree, ids, scanned.inner_labels


def _place(data: bytes, offset: int, name: str) -> str:
    lines = (data[:offset] + b".").splitlines()
    return f"{name}, line {len(lines)}, column {len(lines[-1].decode())}"


def _syntax_fault(data: bytes, scanned: Scan) -> str:
    found = data[scanned.stop : scanned.stop + 20].decode(errors="ignore")
    if found.startswith("["):
        return "this Newick comment is never closed"
    if found.startswith(("'", '"')):
        return "this quote is never closed, or stands in the wrong place"
    if scanned.unclosed and found[:1] in ("", ";"):
        return (
            f"the Newick tree ends with {scanned.unclosed} '(' still open, so it may be cut short"
        )
    if scanned.stop > scanned.ends[-1]:
        return "more follows the Newick tree's ';'. Give a file with one tree"
    return f"{found!r} is out of place in Newick. A label with any of ()[]:;, needs single quotes"


def _branch_lengths(data: bytes, scanned: Scan, name: str) -> np.ndarray:
    """Return the length above each node. The root's plays no part."""
    text = scanned.lengths[: scanned.lengths.rfind(b",") + 1] + b"0"
    with suppress(pa.ArrowInvalid):
        values = arrow.to_numpy(arrow.cast(arrow.split(text, b","), pa.float64()))
        if np.isfinite(values).all():
            return values.copy()  # Kernels are compiled for arrays that can be written to.
    lengths = text.split(b",")
    for node, length in enumerate(lengths):
        if not _NUMBER.fullmatch(length):
            if length:
                fault = f"the branch length {length.decode()[:40]!r} is not a number"
            elif any(lengths[:-1]):
                fault = f"the branch above {_node_name(scanned, node)} has no length. Give it one"
            else:
                fault = "a branch has no length, and Newick without branch lengths has no heights"
            raise DataError(f"{_place(data, scanned.ends[node], name)}: {fault}.")
    return np.array(list(map(float, lengths)))


def _node_name(scanned: Scan, node: int) -> str:
    """Name a leaf by its label, and an inner node by its first and last leaf."""
    first, awaited = node, scanned.children[node]
    while awaited:  # A subtree's nodes come just before its root.
        first -= 1
        awaited += scanned.children[first] - 1
    leaves = np.cumsum(scanned.children == 0)[[first, node]] - 1
    labels = [scanned.labels[int(leaf)].as_py() for leaf in leaves]
    names = [
        shown(label) if label else f"leaf {leaf + 1}"
        for label, leaf in zip(labels, leaves, strict=True)
    ]
    return names[0] if first == node else f"the clade from {names[0]} to {names[1]}"


def _dendrogram(children: np.ndarray, lengths: np.ndarray) -> Dendrogram:
    leaves = int(np.count_nonzero(children == 0))
    pairs = np.empty((leaves - 1, 2), np.int64)
    height, peak = np.empty((2, leaves - 1))
    stack = np.empty(leaves, np.int64), np.empty(leaves)
    with np.errstate(over="ignore", invalid="ignore"):
        _merge_children.for_steps(10 * len(children))(children, lengths, pairs, height, peak, stack)
    # The merges come children first and in file order, which a stable sort keeps within a tie.
    order = sort_by([peak])[0]
    renumbered = np.arange(2 * leaves - 1)
    renumbered[leaves + order] = np.arange(leaves, 2 * leaves - 1)
    return from_children(renumbered[pairs[order, 0]], renumbered[pairs[order, 1]], height[order])


@Kernel
def _merge_children(
    children: np.ndarray,
    lengths: np.ndarray,
    pairs: np.ndarray,
    height: np.ndarray,
    peak: np.ndarray,
    stack: tuple[np.ndarray, np.ndarray],
) -> None:
    """Turn each node of k children into k-1 merges at its height; `peak` is its subtree's greatest.

    The stack holds the subtrees that wait for their parent, and how far each one's farthest leaf
    is from that parent. Summing from the leaves up keeps small heights exact beside large ones.
    """
    subtree, reach = stack
    leaves = len(subtree)
    leaf = merge = top = 0
    for node in range(len(children)):
        first = top - children[node]
        if first == top:
            subtree[first], reach[first] = leaf, 0.0
            leaf += 1
        longest_path = highest = 0.0
        for child in range(first, top):
            if child > first:
                longest_path = max(longest_path, reach[first] + reach[child])
                reach[first] = max(reach[first], reach[child])
            if subtree[child] >= leaves:
                highest = max(highest, peak[subtree[child] - leaves])
        for child in range(first + 1, top):
            pairs[merge, 0], pairs[merge, 1] = subtree[first], subtree[child]
            height[merge], peak[merge] = longest_path, max(highest, longest_path)
            subtree[first] = leaves + merge
            merge += 1
        reach[first] += lengths[node]
        top = first + 1
