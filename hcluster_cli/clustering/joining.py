"""Joining a stored tree to its data, and checking that the two belong together."""

import numpy as np

from hcluster_cli.algorithms.linkages import LINKAGES
from hcluster_cli.dendrogram import agreement
from hcluster_cli.dendrogram.order import merges_of_two_leaves
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.errors import DataError
from hcluster_cli.io.stored import StoredTree
from hcluster_cli.io.table.cells import list_names, shown
from hcluster_cli.metrics.distances import pair_distances
from hcluster_cli.metrics.space import Space
from hcluster_cli.prepare.loose import has_row_numbers, loose_values
from hcluster_cli.prepare.reader import Reader
from hcluster_cli.prepare.rows import Rows, widened
from hcluster_cli.runtime.work import Work

# More merges would show a wrong metric or scaling no more surely.
_MERGES_COMPARED = 200


def join_by_id(
    stored: StoredTree, rows: Rows, reader: Reader, force: bool, work: Work
) -> tuple[Dendrogram, Rows]:
    """Return the tree with its leaves in the order of the rows, and the rows that have a leaf.

    With `force`, rows without ids are joined by number even if their values do not fit the tree.
    """
    tree, ids = stored.tree, rows.kept_ids
    row_of_leaf = _rows_of_leaves(stored.ids, ids, reader.name)
    if len(leafless := np.delete(ids, row_of_leaf)):
        rows = rows.keeping(np.sort(row_of_leaf))
        row_of_leaf = np.argsort(np.argsort(row_of_leaf))
    node = np.append(row_of_leaf, np.arange(tree.leaves, 2 * tree.leaves - 1))
    tree = tree._replace(left=node[tree.left], right=node[tree.right])
    if not force and has_row_numbers(reader, rows.ids):
        _check_rows_fit(tree, rows, reader, work)
    if len(leafless):
        _warn_of_leafless(leafless, stored.inner_labels, work)
    return tree, rows


def _rows_of_leaves(leaf_ids: np.ndarray, ids: np.ndarray, name: str) -> np.ndarray:
    """Find each leaf's row by its exact id, or else with underscores standing for blanks."""
    if ids.dtype.kind == leaf_ids.dtype.kind == "i" and np.array_equal(ids, leaf_ids):
        return np.arange(len(ids))
    leaf_texts, row_texts = (np.array(_texts(column), object) for column in (leaf_ids, ids))
    row, rows, leaves = _matches(leaf_texts, row_texts)
    if len(unmatched := np.flatnonzero(rows == 0)):
        free = np.delete(np.arange(len(ids)), row[rows > 0])
        spelt = _with_blanks(leaf_texts[unmatched]), _with_blanks(row_texts[free])
        found, rows[unmatched], leaves[unmatched] = _matches(*spelt)
        is_found = rows[unmatched] > 0
        row[unmatched[is_found]] = free[found[is_found]]
    for is_faulty, fault in (
        (rows == 0, f"has no row in {name}"),
        (rows > 1, f"has several rows in {name}"),
        (leaves > 1, "is in the tree more than once"),
    ):
        if is_faulty.any():
            raise DataError(
                f"the leaf {shown(leaf_texts[is_faulty.argmax()])} {fault}. Rows join leaves by "
                "id: give the --id, --transpose and --missing that built the tree."
            )
    return row


def _texts(ids: np.ndarray) -> list[str]:
    return list(map(str, ids.tolist()))


def _with_blanks(texts: np.ndarray) -> np.ndarray:
    return np.array([text.replace("_", " ") for text in texts], object)


def _matches(leaves: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return for each leaf a row with its text, and how many rows and leaves have that text."""
    import pandas as pd

    codes, distinct = pd.factorize(np.concatenate([leaves, rows]))
    of_leaf, of_row = np.split(codes, [len(leaves)])
    row = np.zeros(len(distinct), np.int64)
    row[of_row] = np.arange(len(rows))
    row_counts = np.bincount(of_row, minlength=len(distinct))
    return row[of_leaf], row_counts[of_leaf], np.bincount(of_leaf)[of_leaf]


def _check_rows_fit(tree: Dendrogram, rows: Rows, reader: Reader, work: Work) -> None:
    """Test the values against the tree, since row numbers would join any table to any tree."""
    pairs, name = agreement.sibling_leaves(tree), reader.name
    if pairs.shape[1] < agreement.FEWEST_PAIRS:
        return
    shifted = agreement.shifted(pairs, tree.leaves)
    points = np.union1d(pairs, shifted)
    if reader.options.transpose:
        values = np.nan_to_num(widened(rows.values[points]))
    else:
        values = loose_values(reader, rows.positions[points])
    pairs, shifted = np.searchsorted(points, pairs), np.searchsorted(points, shifted)
    mend = (
        "Give the rows that built the tree, in their order; if these are other columns of those "
        "rows, give --force."
    )
    if not agreement.are_nearer(values, pairs, agreement.exchanged(pairs)):
        raise DataError(
            f"{name} has no ids, and by row number it does not fit the tree: the closest leaves "
            f"are no nearer in it than any two rows. {mend}"
        )
    if not agreement.are_nearer(values, pairs, shifted):
        work.warn(
            f"{name} has no ids, and may fit the tree only by being sorted alike: the closest "
            f"leaves are no nearer in it than the rows beside them. {mend}"
        )


def _warn_of_leafless(ids: np.ndarray, inner_labels: list[str], work: Work) -> None:
    work.warn(f"{len(ids):,} of the data's rows have no leaf in the tree, and get no cluster.")
    labels = {label.replace("_", " ") for label in inner_labels}
    inner = [text for text in _texts(ids) if text.replace("_", " ") in labels] if labels else []
    if inner:
        work.warn(
            f"the tree has {list_names(inner)} as the label of an inner node, and only leaves are "
            "clustered. Give each such sample a leaf of its own, on a branch of length 0."
        )


def warn_of_contradiction(tree: Dendrogram, space: Space, work: Work) -> None:
    """Warn if two single rows merge neither at their distance nor where Ward would put it."""
    merges = merges_of_two_leaves(tree)
    merges = merges[:: len(merges) // _MERGES_COMPARED + 1]
    ends = space.points, tree.left[merges], space.points, tree.right[merges]
    found, stored = space.in_units(pair_distances(space.formula, *ends)), tree.height[merges]
    margin = 1e-3 * stored + 1e-6 * tree.height.max(initial=0.0)
    is_wrong = np.abs(found - stored) > margin
    if is_wrong.any():
        is_wrong &= (
            np.abs(_ward_heights(space, tree.left[merges], tree.right[merges]) - stored) > margin
        )
    if len(wrong := np.flatnonzero(is_wrong)):
        work.warn(
            f"two rows that merge at {stored[wrong[0]]:.4g} are {found[wrong[0]]:.4g} apart in the "
            "data. Repeat the --scale, --metric and other options that built the tree."
        )


def _ward_heights(space: Space, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return where Ward's linkage merges pairs of rows, which weights and chords can move."""
    formula = space.ordering if space.has_chords else space.formula
    values = pair_distances(formula, space.points, one, space.points, other)
    weights = np.ones(space.rows) if space.weights is None else space.weights
    factors = LINKAGES["ward"].from_moments(1.0, weights[one], weights[other], 0.0)
    if space.has_chords:
        return space.from_squares(values * factors)
    return space.in_units(values * np.sqrt(factors))
