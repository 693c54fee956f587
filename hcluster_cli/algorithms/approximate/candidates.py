"""For each cluster, a short list of those that are likely to be its nearest."""

from typing import NamedTuple

import numpy as np

from hcluster_cli.neighbors.cells import centred_block, map_cells, middle_of
from hcluster_cli.runtime.blas import matmul
from hcluster_cli.runtime.jit import Kernel, inlined
from hcluster_cli.runtime.vectors import insert, prefetch_row
from hcluster_cli.runtime.work import Work

from ..linkages import Linkage


class Moments(NamedTuple):
    """What gives the linkage distances, with a row for each cluster."""

    linkage: Linkage
    centres: np.ndarray
    weight: np.ndarray
    spread: np.ndarray


class Candidates(NamedTuple):
    """A row for each cluster, nearest first. An empty place has an infinite distance."""

    listed: np.ndarray
    distances: np.ndarray


def empty_lists(count: int, length: int) -> Candidates:
    """Return so many lists, with so many empty places each."""
    return Candidates(np.zeros((count, length), np.int32), np.full((count, length), np.inf, "f4"))


def add_likely_nearest(
    candidates: Candidates,
    rows: np.ndarray,
    moments: Moments,
    overlaps: tuple[int, ...],
    work: Work,
) -> None:
    """Add to the lists of these rows the nearest in their cells, as rough products judge them."""
    linkage, centres, weights, spreads = moments
    length = candidates.listed.shape[1]

    def in_cell(cell: np.ndarray) -> tuple[np.ndarray, Candidates]:
        block = centred_block(centres, cell, middle_of(centres, cell))
        products, found = matmul(block, block.T), empty_lists(len(cell), length)
        own = products.diagonal().copy(), weights[cell].astype("f4"), spreads[cell].astype("f4")
        # What is beyond a list's last entry now will be later too, so timing changes no result.
        _select.compiled(linkage, products, *own, candidates.distances[cell, -1], found)
        return cell, found

    for batch in map_cells(in_cell, centres, rows, overlaps, work):
        for cell, found in batch:
            _take_in.compiled(candidates, cell, found)


@Kernel
def _select(
    linkage: Linkage,
    products: np.ndarray,
    squares: np.ndarray,
    weights: np.ndarray,
    spreads: np.ndarray,
    limits: np.ndarray,
    found: Candidates,
) -> None:
    """Turn a cell's products into linkage distances, and list the least of each row."""
    for row in range(len(products)):
        own, square, weight, spread = products[row], squares[row], weights[row], spreads[row]
        for i in range(len(own)):
            between = square + squares[i] - own[i] - own[i]
            own[i] = linkage.from_moments(between, weight, weights[i], spread + spreads[i])
        own[row], limit = np.inf, limits[row]
        for i in range(len(own)):
            if own[i] < limit:
                insert(found.distances[row], found.listed[row], own[i], i)
                limit = min(limit, found.distances[row, -1])


@Kernel
def _take_in(candidates: Candidates, cell: np.ndarray, found: Candidates) -> None:
    for row in range(len(cell)):
        prefetch_row(candidates.listed[cell[row]])
        prefetch_row(candidates.distances[cell[row]])
    for row in range(len(cell)):
        listed, distances = candidates.listed[cell[row]], candidates.distances[cell[row]]
        for i in range(found.listed.shape[1]):
            other, distance = cell[found.listed[row, i]], found.distances[row, i]
            if distance >= distances[-1]:
                break
            if not is_listed(listed, distances, other):
                insert(distances, listed, distance, other)


@inlined
def is_listed(listed: np.ndarray, distances: np.ndarray, other: int) -> bool:
    """Say if a cluster is on a list."""
    found = False
    for i in range(len(listed)):
        found |= (listed[i] == other) & (distances[i] < np.inf)
    return found
