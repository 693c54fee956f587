"""A random sample of a table in one pass, whoever reads its batches.

It is the rows with the smallest hashes of their numbers (a bottom-k sample), in the table's order.
"""

from functools import partial

import numpy as np

from hcluster_cli.prepare.dataset import Dataset
from hcluster_cli.prepare.rows import Rows, widened
from hcluster_cli.runtime.hashing import row_hashes

from .model import coordinates_of

_Drawn = tuple[np.ndarray, ...]
"""Some rows' hashes, ids, values, points, and any weights."""


def random_sample(dataset: Dataset, size: int, seed: int) -> Rows:
    """Return `size` rows of the table, or all if it has no more."""
    held: list[_Drawn] = []
    for drawn in dataset.map(
        partial(_draw, size, seed, dataset.info.preparation.metric), "Sampling"
    ):
        held.append(drawn)
        if sum(len(hashes) for hashes, *_ in held) > 2 * size:
            held = [_least(held, size)]
    _, ids, values, points, *weights = _least(held, size)
    return Rows(ids, widened(values), widened(points), weights=weights[0] if weights else None)


def _draw(size: int, seed: int, metric: str, batch: Rows) -> _Drawn:
    coordinates_of(batch, metric)  # A row that has none is refused before any output is written.
    hashes = row_hashes(seed, batch.first + batch.positions)
    weights = () if batch.weights is None else (batch.weights,)
    return _least([(hashes, batch.kept_ids, batch.values, batch.points, *weights)], size)


def _least(parts: list[_Drawn], size: int) -> _Drawn:
    columns = parts[0] if len(parts) == 1 else tuple(map(np.concatenate, zip(*parts, strict=True)))
    if len(columns[0]) <= size:
        return columns
    chosen = np.sort(np.argpartition(columns[0], size)[:size])
    return tuple(column[chosen] for column in columns)
