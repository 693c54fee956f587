"""Checks the rows of a square or a triangle, and puts them straight into the condensed array."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.metrics.condensed import pairs_at, row_offset
from hcluster_cli.runtime.memory import require_memory
from hcluster_cli.runtime.work import Work

from ..repeats import RepeatedIds
from ..table.cells import shown
from .faults import OTHER_FORMS, both, conflict_error, negative_error
from .options import DistanceOptions
from .shape import Shape
from .similarities import above_100_error, check_heading, mistaken_error, to_distances
from .values import (
    NOISE,
    SPARSE_WAY_OUT,
    Distances,
    Pairs,
    differ,
    joined,
    positions_by_id,
    require_room,
)


class Line(NamedTuple):
    """The values on one line, which may continue the row above."""

    place: str
    continues: bool
    values: np.ndarray


class MatrixRows(NamedTuple):
    """A matrix whose shape is known."""

    name: str
    shape: Shape
    lines: Callable[[], Iterable[Line]]
    given: DistanceOptions
    heading: str = ""
    tab_separated: bool = False


def condense(file: MatrixRows, work: Work) -> Distances | Pairs:
    """Return the distances of a matrix, as `Pairs` if some are absent."""
    ids = file.shape.ids
    check_heading(file.heading, file.name, file.given)
    require_room(len(ids))
    RepeatedIds(work).add(ids)
    position, condensed = positions_by_id(ids), np.empty(len(ids) * (len(ids) - 1) // 2)
    diagonal, zeroed = _fill(condensed, position, file, None, work)
    if zeroed:
        _fill(condensed, position, file, zeroed, work)
    absent = to_distances(condensed, diagonal, file.heading, file.name, file.given)
    if np.isnan(condensed.max(initial=0)):
        if absent is None:
            return Pairs(ids, *_given_pairs(condensed, position), file.tab_separated)
        condensed[np.isnan(condensed)] = absent
    return Distances(ids, condensed, position, file.tab_separated)


def _fill(
    condensed: np.ndarray, position: np.ndarray, file: MatrixRows, ignored: str | None, work: Work
) -> tuple[np.ndarray, str | None]:
    """Fill in the matrix, without the `ignored` triangle, "upper" or "lower".

    Return its diagonal, and the triangle that is all zeros while the other is not, as in
    plink's square0. Then the matrix must be filled again.
    """
    count, ids = len(position), file.shape.ids
    condensed[:] = np.nan
    offsets, diagonal = row_offset(position, count), np.full(count, np.nan)
    zeroed, conflict = {"upper", "lower"} if count > 2 else set(), None
    for item, line in enumerate(file.lines(), file.shape.first_item):
        row = _full_row(line.values, item, file, line.place)
        diagonal[item] = row[item]
        for side, part in (("lower", row[:item]), ("upper", row[item + 1 :])):
            if side == ignored:
                part[:] = np.nan
            if side in zeroed and part.any():
                zeroed.remove(side)
        own = position[item]
        cells = np.where(position < own, offsets + own, offsets[item] + position)
        condensed[cells[item + 1 :]] = row[item + 1 :]
        here, earlier = row[:item], condensed[cells[:item]]
        if not np.array_equal(here, earlier):
            condensed[cells[:item]] = joined(here, earlier, file.given)
            if not conflict and (differs := differ(here, earlier)).any():
                other = int(differs.argmax())
                pair = both(ids, item, other)
                conflict = conflict_error(line.place, pair, here[other], earlier[other])
        if conflict and not zeroed and not file.given.joins_directions:
            raise conflict
        work.progress("Reading", item + 1, count)
    return diagonal, zeroed.pop() if conflict and zeroed else None


def _given_pairs(
    condensed: np.ndarray, position: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the lower item, the higher item and the distance of each pair that has one."""
    is_given = ~np.isnan(condensed)
    require_memory(48 * int(is_given.sum()), "A matrix with absent pairs", SPARSE_WAY_OUT)
    given = np.flatnonzero(is_given)
    one, other = np.argsort(position)[np.array(pairs_at(given, len(position)))]
    return np.minimum(one, other), np.maximum(one, other), condensed[given]


def _full_row(values: np.ndarray, item: int, file: MatrixRows, place: str) -> np.ndarray:
    """Check a row, and return its item's values with all items, with NaN where it gives none."""
    ids, (others, least) = file.shape.ids, file.shape.cells(item)
    if len(values) < least or not np.isnan(values[len(others) :]).all():
        raise DataError(
            f"{place}: {len(values)} distances where a matrix of {len(ids)} rows has {least} "
            f"in this one. Mend the row. {OTHER_FORMS}"
        )
    row = np.full(len(ids), np.nan)
    row[others[: len(values)]] = values[: len(others)]
    if not file.given.force and not np.isnan(row[item]):
        _check_diagonal(row, item, file, place)
    if file.given.similarities:
        if (greatest := np.fmax.reduce(row)) > 100 * (1 + NOISE):
            raise above_100_error(place, greatest)
        return row
    if (is_negative := row < -NOISE).any():
        other = int(is_negative.argmax())
        raise negative_error(place, both(ids, item, other), row[other])
    return np.maximum(row, 0)


def _check_diagonal(row: np.ndarray, item: int, file: MatrixRows, place: str) -> None:
    own, given = row[item], file.given
    if not given.similarities and abs(own) <= NOISE:
        return
    is_greatest = own >= 0.99 * np.nanmax(row)
    if given.similarities and is_greatest:
        return
    name = shown(str(file.shape.ids[item]))
    is_perfect = is_greatest and (0.99 <= own <= 1 + NOISE or 0.99 <= own / 100 <= 1 + NOISE)
    if abs(own) <= NOISE or is_perfect:
        raise mistaken_error(place, f"{name} has {own:.15g} with itself", given)
    expected = "its greatest similarity" if given.similarities else "0"
    raise DataError(
        f"{place}: {name} has {own:.15g} with itself, not {expected}. A matrix needs as many "
        f"rows as columns. {OTHER_FORMS}"
    )
