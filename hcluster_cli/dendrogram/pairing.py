"""Pairing clusters with the numbers of an earlier run: a greedy matching by shared rows.

Pairs are taken with the most rows first. Ties go to the lower number, and then to the cluster
with the least id, so that the order of the rows decides nothing. Numbers may have gaps and be
huge, so clusters of both runs go by rank here. Rank 0 and number 0 are no cluster.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError

MOST_DIGITS = 18
"""A number with more might not fit into 64 bits."""

IdOrder = Callable[[np.ndarray], np.ndarray]
"""Takes some rows, and returns them in the order of their ids."""


class Overlap(NamedTuple):
    """The clusters of two runs, and the pairs of them that share rows."""

    sizes: np.ndarray
    earlier_sizes: np.ndarray
    """With the rows that have since left the table."""
    earlier_numbers: np.ndarray
    """These three go by rank, from 0. The numbers rise."""
    cluster: np.ndarray
    earlier: np.ndarray
    shared: np.ndarray
    """These three have an entry for each pair, sorted by cluster and then by earlier cluster."""


class Renumbering(NamedTuple):
    """The numbers that a cut's clusters take."""

    overlap: Overlap
    partner: np.ndarray
    """By rank, the earlier cluster whose number each one keeps, or 0."""
    numbers: np.ndarray
    """By rank."""


def renumbering_of(
    ranks: np.ndarray,
    earlier_labels: np.ndarray,
    earlier_rows: np.ndarray,
    in_id_order: IdOrder,
    highest: int = 0,
) -> Renumbering:
    """Number the clusters that the rows' `ranks` give, which must have no gaps.

    Each row was one of the `earlier_rows`, or is new and has -1 there. A cluster without a partner
    gets a number above `highest` and all `earlier_labels`, in the order of the ranks.
    """
    overlap = _overlap(ranks, earlier_labels, earlier_rows)
    partner = _greedy_matching(overlap, _by_preference(overlap, ranks, in_id_order))
    numbers, unpaired = overlap.earlier_numbers[partner], np.flatnonzero(partner == 0)[1:]
    highest = max(highest, int(overlap.earlier_numbers[-1]))
    if highest + len(unpaired) >= 10**MOST_DIGITS:
        raise DataError(f"the numbers above {highest} would have over {MOST_DIGITS} digits.")
    numbers[unpaired] = highest + 1 + np.arange(len(unpaired))
    return Renumbering(overlap, partner, numbers)


def _overlap(ranks: np.ndarray, earlier_labels: np.ndarray, earlier_rows: np.ndarray) -> Overlap:
    # The 0 at the end makes sure of rank 0, and is what a new row's -1 finds.
    numbers, earlier_ranks = np.unique(np.append(earlier_labels, 0), return_inverse=True)
    before = earlier_ranks[earlier_rows]
    is_shared = (ranks > 0) & (before > 0)
    keys = ranks[is_shared].astype(np.int64) * len(numbers) + before[is_shared]
    pairs, shared = np.unique(keys, return_counts=True)
    cluster, earlier = np.divmod(pairs, len(numbers))
    earlier_sizes = np.bincount(earlier_ranks[:-1], minlength=len(numbers))
    return Overlap(np.bincount(ranks), earlier_sizes, numbers, cluster, earlier, shared)


def _by_preference(overlap: Overlap, ranks: np.ndarray, in_id_order: IdOrder) -> np.ndarray:
    """Return the pairs in the order in which they are tried. Only ids that break a tie are read."""
    order = np.lexsort([overlap.earlier, -overlap.shared])
    ties = np.flatnonzero(
        (np.diff(overlap.shared[order]) == 0) & (np.diff(overlap.earlier[order]) == 0)
    )
    if not len(ties):
        return order
    is_tied = np.zeros(len(overlap.sizes), bool)
    is_tied[overlap.cluster[order[np.append(ties, ties + 1)]]] = True
    rows = in_id_order(np.flatnonzero(is_tied[ranks]))
    least_id = np.full(len(is_tied), len(rows))
    np.minimum.at(least_id, ranks[rows], np.arange(len(rows)))
    return np.lexsort([least_id[overlap.cluster], overlap.earlier, -overlap.shared])


def _greedy_matching(overlap: Overlap, order: np.ndarray) -> np.ndarray:
    """Take each pair in turn if both its sides are free, and return each cluster's partner."""
    cluster, earlier = overlap.cluster[order], overlap.earlier[order]
    partner = np.zeros(len(overlap.sizes), np.int64)
    is_taken = np.zeros(len(overlap.earlier_sizes), bool)
    # A pair that comes first for both its sides is taken whatever the others do. Nearly all are so.
    is_sure = _is_first(cluster) & _is_first(earlier)
    partner[cluster[is_sure]], is_taken[earlier[is_sure]] = earlier[is_sure], True
    # The rest may form a chain, on which more such rounds would take quadratic time.
    is_open = (partner[cluster] == 0) & ~is_taken[earlier]
    for own, other in zip(cluster[is_open].tolist(), earlier[is_open].tolist(), strict=True):
        if not partner[own] and not is_taken[other]:
            partner[own], is_taken[other] = other, True
    return partner


def _is_first(ranks: np.ndarray) -> np.ndarray:
    places, first = np.arange(len(ranks)), np.full(ranks.max(initial=0) + 1, len(ranks))
    np.minimum.at(first, ranks, places)
    return first[ranks] == places
