"""Small overlapping cells, such that a point most likely shares one with each of its neighbours.

Points are divided among the centres of a rough k-means, and each joins its few nearest. A cell that
is still large is divided again, with less overlap (after PiPNN: Rubel et al. 2026). All pairs of a
cell then take one small matrix product. The number of cells that a point is in is bounded, so the
cost grows as n log n whatever the data.
"""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from hcluster_cli.runtime.blas import matmul
from hcluster_cli.runtime.hashing import row_hashes
from hcluster_cli.runtime.jit import Kernel
from hcluster_cli.runtime.vectors import insert, prefetch_row
from hcluster_cli.runtime.work import Work

Value = TypeVar("Value")

THOROUGH, QUICK = (4, 2), (2, 1)
"""How many cells a point joins in the first division and in the second. Later it joins one."""
# A division aims at cells of the usual size, and any that is above the largest is divided again.
_USUAL_SIZE, _LARGEST_SIZE = 240, 800
# More centres find neighbours more surely, and cost a longer product for each point.
_MOST_CENTRES = 512
_SAMPLED_PER_CENTRE, _LLOYD_ROUNDS = 12, 2
_ROWS_PER_PRODUCT = 1024


def map_cells(
    function: Callable[[np.ndarray], Value],
    points: np.ndarray,
    rows: np.ndarray,
    overlaps: tuple[int, ...],
    work: Work,
) -> Iterator[list[Value]]:
    """Yield `function` of each cell's rows, in batches. The cells cover these `rows`."""

    def on_cells(cell: np.ndarray) -> list[Value]:
        return [function(own) for own in _small_cells(points, cell, overlaps[1:])]

    cells = _divided(points, rows, overlaps[0], work) if len(rows) > _LARGEST_SIZE else [rows]
    done, total = 0, sum(map(len, cells))
    for cell, values in zip(cells, work.map(on_cells, cells), strict=True):
        done += len(cell)
        work.progress("Finding neighbours", done, total)
        yield values


def centred_block(points: np.ndarray, rows: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """Return these rows less the origin, as float32. Near it, products keep their digits."""
    block = np.empty((len(rows), points.shape[1]), np.float32)
    _gather.compiled(points, rows, origin, block)
    return block


def middle_of(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the mean of a few of these rows, without the extremes of each column."""
    few = np.sort(points[rows[np.arange(7) * len(rows) // 7]], axis=0)
    return few[2:-2].mean(axis=0)


@Kernel
def _gather(points: np.ndarray, rows: np.ndarray, origin: np.ndarray, block: np.ndarray) -> None:
    for i in range(len(rows)):
        point, own = points[rows[i]], block[i]
        prefetch_row(points[rows[min(i + 2, len(rows) - 1)]])
        for axis in range(len(own)):
            own[axis] = point[axis] - origin[axis]


def _small_cells(
    points: np.ndarray, rows: np.ndarray, overlaps: tuple[int, ...]
) -> Iterator[np.ndarray]:
    if len(rows) > _LARGEST_SIZE:
        for cell in _divided(points, rows, overlaps[0] if overlaps else 1, Work()):
            # Where k-means fails to divide, as among equal points, halves keep the depth low.
            has_failed = not overlaps and len(cell) > 0.9 * len(rows)
            for part in np.array_split(cell, 2) if has_failed else [cell]:
                yield from _small_cells(points, part, overlaps[1:])
    elif len(rows) > 1:
        yield rows


def _divided(points: np.ndarray, rows: np.ndarray, overlap: int, work: Work) -> list[np.ndarray]:
    """Divide the rows among the centres of a rough k-means, each to its `overlap` nearest."""
    count = min(len(rows) * overlap // _USUAL_SIZE, _MOST_CENTRES)
    origin = middle_of(points, rows)
    size = min(count * _SAMPLED_PER_CENTRE, len(rows) - 1)
    hashes = row_hashes(len(rows), np.arange(len(rows)))
    drawn = np.argpartition(hashes, size)[:size]
    sample = rows[drawn[np.argsort(hashes[drawn])]]
    centres = centred_block(points, sample[:count], origin)

    def nearest(own: np.ndarray, wanted: int) -> np.ndarray:
        found = np.empty((len(own), wanted), np.int16)
        halves = np.einsum("ij,ij->i", centres, centres) / 2

        def search(start: int, stop: int) -> None:
            products = matmul(centred_block(points, own[start:stop], origin), centres.T)
            _best_columns.compiled(
                products, halves, np.empty(wanted, np.float32), found[start:stop]
            )

        work.spans(search, len(own), _ROWS_PER_PRODUCT)
        return found.reshape(-1)

    for _ in range(_LLOYD_ROUNDS):
        labels, sums = nearest(sample, 1), np.zeros_like(centres)
        _add_up.compiled(points, sample, origin, labels, sums)
        sizes = np.bincount(labels, minlength=count)
        centres[sizes > 0] = sums[sizes > 0] / sizes[sizes > 0, None]
    labels = nearest(rows, overlap)
    ends, order = np.cumsum(np.bincount(labels)), np.argsort(labels, kind="stable")
    order //= overlap
    return np.split(rows[order], ends[:-1])


@Kernel
def _add_up(
    points: np.ndarray, rows: np.ndarray, origin: np.ndarray, labels: np.ndarray, sums: np.ndarray
) -> None:
    for i in range(len(rows)):
        point, total = points[rows[i]], sums[labels[i]]
        for axis in range(len(total)):
            total[axis] += point[axis] - origin[axis]


@Kernel
def _best_columns(
    products: np.ndarray, halves: np.ndarray, least: np.ndarray, found: np.ndarray
) -> None:
    """Give each row its nearest centres, from its products with them. `least` is scratch space."""
    for row in range(len(products)):
        own, best, limit = products[row], found[row], np.inf
        least[:] = np.inf
        for column in range(len(own)):
            value = halves[column] - own[column]
            if value < limit:
                insert(least, best, value, column)
                limit = least[-1]
