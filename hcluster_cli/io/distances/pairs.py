"""Reads `a b distance` rows, in memory linear in their number."""

from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.metrics.condensed import pair_index, row_slice
from hcluster_cli.runtime.memory import require_memory
from hcluster_cli.runtime.work import Work

from ..table.cells import is_number
from ..table.grid import Grid
from .body import Body, RaggedRows
from .faults import both, conflict_error, negative_error, similarity_error
from .form import PairList
from .values import NOISE, Distances, Pairs, differ, midpoint, positions_by_id

_SORTING_BYTES_PER_PAIR = 64


class _Listed(NamedTuple):
    """RaggedRows as the file has them."""

    ids: np.ndarray
    """In order of first appearance."""
    items: np.ndarray
    """Two for each row."""
    distance: np.ndarray
    lines: np.ndarray


def read_pairs(form: PairList, work: Work) -> Distances | Pairs:
    """Read a list of pairs, as `Distances` if it has them all."""
    listed = _read(form, work)
    if not len(listed.ids):
        raise DataError(f"{form.body.source.name} holds no distances.")
    _check_values(listed, form.body)
    keys, distance = _each_pair_once(listed, form.body)
    count, tab_separated = len(listed.ids), form.body.delimiter == "\t"
    if len(keys) == count * (count - 1) // 2:
        position = positions_by_id(listed.ids)
        return Distances(listed.ids, _rearranged(distance, position), position, tab_separated)
    return Pairs(listed.ids, keys // count, keys % count, distance, tab_separated)


def _rearranged(condensed: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Return the condensed matrix with each item at its new position."""
    count, moved = len(position), np.empty_like(condensed)
    for item, own in enumerate(position):
        cells = pair_index(own, position[item + 1 :], count)
        moved[cells] = condensed[row_slice(item, item + 1, count)]
    return moved


def _read(form: PairList, work: Work) -> _Listed:
    import pandas as pd

    def parse(rows: RaggedRows) -> _Listed:
        distance = body.numbers(_distances(rows, form))
        items, ids = pd.factorize(rows.texts(form.first_column, 2))
        return _Listed(ids, items.astype(np.int32).reshape(-1, 2), distance, rows.lines)

    body = form.body.with_decimal(lambda rows: _distances(rows, form))
    blocks, pairs = [], 0
    for block in body.map(parse, work):
        blocks.append(block)
        pairs += len(block.lines)
        work.progress("Reading", pairs, None)
        if len(blocks) % 8 == 0:
            job = f"A list of over {pairs:,} pairs"
            way_out = "Give a matrix, or only the close pairs."
            require_memory(_SORTING_BYTES_PER_PAIR * pairs, job, way_out)
    items, ids = pd.factorize(np.concatenate([block.ids for block in blocks]))
    renumberings = np.split(items.astype(np.int32), np.cumsum([len(block.ids) for block in blocks]))
    renumbered = [new[block.items] for block, new in zip(blocks, renumberings, strict=False)]
    _, _, distances, lines = zip(*blocks, strict=True)
    return _Listed(ids, *map(np.concatenate, (renumbered, distances, lines)))


def _distances(rows: RaggedRows, form: PairList) -> Grid:
    """Return the distance cells. A further number means that a delimiter has split some cell."""
    column = form.first_column + 2
    is_wrong = rows.widths <= column
    longer = np.flatnonzero(rows.widths > max(form.width, column + 1))
    spare = RaggedRows(
        rows.records, rows.first_cells[longer], rows.widths[longer], rows.lines[longer]
    )
    is_wrong[longer] = list(map(is_number, spare.texts(max(form.width, column + 1))))
    if is_wrong.any():
        row = is_wrong.argmax()
        raise DataError(
            f"{form.body.place(rows.lines[row])}: expected two ids and a distance in "
            f"{max(form.width, column + 1)} cells, not {rows.widths[row]}. Mend or remove the row."
        )
    return rows.cells(column, 1)


def _check_values(listed: _Listed, body: Body) -> None:
    is_self = listed.items[:, 0] == listed.items[:, 1]
    own = listed.distance[is_self]
    for perfect in (1, 100):
        if len(own) and np.allclose(own, perfect) and np.nanmax(listed.distance) <= own.max():
            raise similarity_error(body.place(listed.lines[is_self.argmax()]), perfect)
    if (is_negative := (listed.distance < -NOISE) & ~is_self).any():
        row = is_negative.argmax()
        pair = both(listed.ids, *listed.items[row])
        raise negative_error(body.place(listed.lines[row]), pair, listed.distance[row])


def _each_pair_once(listed: _Listed, body: Body) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs as `first * len(ids) + second`, in condensed order, and their distances."""
    one, other = listed.items.T
    keys = np.minimum(one, other).astype(np.int64) * len(listed.ids) + np.maximum(one, other)
    rows = np.flatnonzero((one != other) & ~np.isnan(listed.distance))
    rows = rows[np.argsort(keys[rows], kind="stable")]
    keys, distance = keys[rows], np.maximum(listed.distance[rows], 0)
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    if len(starts) == len(keys):
        return keys, distance
    low, high = np.minimum.reduceat(distance, starts), np.maximum.reduceat(distance, starts)
    if (conflicts := differ(low, high)).any():
        repeats = rows[keys == keys[starts[conflicts.argmax()]]]
        values = listed.distance[repeats]
        earlier, later = repeats[sorted([values.argmin(), values.argmax()])]
        raise conflict_error(
            body.place(listed.lines[later]),
            both(listed.ids, *listed.items[earlier]),
            *listed.distance[[later, earlier]],
        )
    return keys[starts], midpoint(low, high)
