"""Reads `a b distance` rows, in memory linear in their number."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hcluster_cli.errors import DataError
from hcluster_cli.runtime.memory import require_memory
from hcluster_cli.runtime.work import Work

from .. import arrow
from ..table.chunks import Chunk
from .body import Body
from .faults import both, conflict_error, negative_error
from .forms import PairList
from .options import DistanceOptions
from .similarities import above_100_error, check_heading, mistaken_error, to_distances
from .values import NOISE, Distances, Pairs, differ, joined

_SORTING_BYTES_PER_PAIR = 64


class _Listed(NamedTuple):
    """The rows as the file has them."""

    ids: np.ndarray
    """In order of first appearance."""
    items: np.ndarray
    """Two for each row."""
    value: np.ndarray
    lines: np.ndarray


def read_pairs(form: PairList, work: Work) -> Distances | Pairs:
    """Read a list of pairs, as `Distances` if it has them all."""
    body, name = form.body, form.body.source.name
    check_heading(form.heading, name, body.given)
    listed = _read(form, work)
    if not (count := len(listed.ids)):
        raise DataError(f"{name} holds no distances.")
    is_self = listed.items[:, 0] == listed.items[:, 1]
    _check_values(listed, is_self, body)
    own, ids = listed.value[is_self], listed.ids
    keys, distance = _each_pair_once(
        listed, np.flatnonzero(~is_self & ~np.isnan(listed.value)), body
    )
    del listed
    absent = to_distances(distance, own, form.heading, name, body.given)
    pairs = Pairs(ids, keys // count, keys % count, distance, body.delimiter == "\t", absent)
    return pairs.completed() if len(keys) == count * (count - 1) // 2 else pairs


def _read(form: PairList, work: Work) -> _Listed:
    def parse(chunk: Chunk) -> tuple[pa.Array, np.ndarray, np.ndarray]:
        rows = form.body.rows(chunk)
        values = form.body.numbers(*form.values(rows))
        return arrow.call("dictionary_encode", rows.columns(form.columns[:2])), values, rows.lines

    blocks, pairs = [], 0
    for block in work.map(parse, form.body.chunks()):
        blocks.append(block)
        pairs += len(block[1])
        work.progress("Reading", pairs, None)
        if len(blocks) % 8 == 0:
            job = f"A list of over {pairs:,} pairs"
            way_out = "Give a matrix, or only the close pairs."
            require_memory(_SORTING_BYTES_PER_PAIR * pairs, job, way_out)
    coded, values, lines = zip(*blocks, strict=True)
    ids = pa.concat_arrays(pa.chunked_array(coded).unify_dictionaries().chunks)
    items = arrow.to_numpy(ids.indices).reshape(-1, 2)
    return _Listed(arrow.to_numpy(ids.dictionary), items, *map(np.concatenate, (values, lines)))


def _check_values(listed: _Listed, is_self: np.ndarray, body: Body) -> None:
    given, greatest = body.given, np.fmax.reduce(listed.value, initial=0)
    if len(own := listed.value[is_self]) and not given.force:
        if given.similarities:
            is_mistaken = greatest > NOISE and (np.abs(own) <= NOISE).all()
        else:
            is_mistaken = any(
                (own >= 0.99 * top).all() and greatest <= top * (1 + NOISE) for top in (1, 100)
            )
        if is_mistaken:
            place = body.place(listed.lines[is_self.argmax()])
            raise mistaken_error(place, f"an item has {own[0]:.15g} with itself", given)
    if given.similarities:
        if greatest > 100 * (1 + NOISE):
            raise above_100_error(body.place(listed.lines[np.nanargmax(listed.value)]), greatest)
        return
    for row in np.flatnonzero((listed.value < -NOISE) & ~is_self)[:1]:
        pair = both(listed.ids, *listed.items[row])
        raise negative_error(body.place(listed.lines[row]), pair, listed.value[row])
    np.maximum(listed.value, 0, out=listed.value)


def _each_pair_once(listed: _Listed, rows: np.ndarray, body: Body) -> tuple[np.ndarray, np.ndarray]:
    """Return these rows' pairs as `first * len(ids) + second`, in order, and their values."""
    one, other = listed.items[rows].T
    keys = np.minimum(one, other).astype(np.int64) * len(listed.ids) + np.maximum(one, other)
    if body.given.joins_directions:  # Then only the repeats of one direction must agree.
        keys = 2 * keys + (one > other)
    order = np.argsort(keys, kind="stable")
    rows, keys = rows[order], keys[order]
    distinct, low, high = _ranges(keys, listed.value[rows])
    if len(distinct) < len(keys) and (conflicts := differ(low, high)).any():
        repeats = rows[keys == distinct[conflicts.argmax()]]
        values = listed.value[repeats]
        earlier, later = repeats[sorted([values.argmin(), values.argmax()])]
        raise conflict_error(
            body.place(listed.lines[later]),
            both(listed.ids, *listed.items[earlier]),
            *listed.value[[later, earlier]],
        )
    if body.given.joins_directions:
        distinct, low, high = _ranges(distinct // 2, joined(low, high, DistanceOptions()))
    return distinct, low if low is high else joined(low, high, body.given)


def _ranges(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each of the sorted keys once, with the least and the greatest of its values."""
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    if len(starts) == len(keys):
        return keys, values, values
    return keys[starts], np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
