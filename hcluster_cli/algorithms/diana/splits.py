"""The two rules that split a cluster. Both run plain and compiled.

A cluster is a run of a table's columns. The table's rows are the coordinates, then those below.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.geometry.compiled import inlined, jitable, with_methods
from hcluster_cli.geometry.farthest import Pair
from hcluster_cli.geometry.formulas import Formula, sweep
from hcluster_cli.geometry.vectors import apply, largest, plus_times, second, total_of, update

# The point's number; and for the splinter rule, its summed distance to the rest of its cluster,
# and what that sum was when it was last computed afresh.
LEAF, SUM, FRESH_SUM = 0, 1, 2
# A sum that subtractions have shrunk by more than this has lost too many digits.
_MOST_SHRINKAGE = 1e-4
_TILE = 1024


@with_methods
class FarthestPair(NamedTuple):
    formula: Formula
    """It need only order the pairs rightly."""
    width: int

    def choose_sides(
        self, table: np.ndarray, start: int, stop: int, pair: Pair, buffers: np.ndarray
    ) -> None:
        """Leave a number for each point in `buffers[0]`: negative on one side of the split."""
        columns = table[: self.width]
        side, to_other = buffers[0, : stop - start], buffers[1, : stop - start]
        sweep(self.formula, columns[:, pair[1]], columns, start, side)
        sweep(self.formula, columns[:, pair[2]], columns, start, to_other)
        update(plus_times, side, to_other, -1.0)


class Splinter(FarthestPair):
    def choose_sides(
        self, table: np.ndarray, start: int, stop: int, pair: Pair, buffers: np.ndarray
    ) -> None:
        count, columns = stop - start, table[: self.width]
        sums, fresh = table[self.width + SUM, start:stop], table[self.width + FRESH_SUM, start:stop]
        # `side` holds the sums of those who stay, and minus infinity for the splinter group.
        side, to_group, values = buffers[0, :count], buffers[1, :count], buffers[2, :count]
        if sums[largest(sums)] < _MOST_SHRINKAGE * fresh[largest(fresh)]:
            sum_distances(self, table, start, stop, values, 0, count)
        update(second, side, sums, 0.0)
        to_group[:] = 0.0
        mover = largest(sums)
        for moved in range(1, count):
            side[mover], point, best = -np.inf, columns[:, start + mover], 0.0
            counts = (float(moved), float(count - moved - 1))
            for first in range(0, count, _TILE):
                tile = slice(first, first + _TILE)
                gains = values[: len(side[tile])]
                sweep(self.formula, point, columns, start + first, gains)
                update(plus_times, to_group[tile], gains, 1.0)
                apply(_gain, gains, side[tile], to_group[tile], counts)
                top = largest(gains)
                if gains[top] > best:
                    mover, best = first + top, gains[top]
            if not best:
                break
        apply(_sum_within_side, sums, side, to_group, 0.0)


@inlined
def _gain(total: Any, to_group: Any, counts: tuple[float, float]) -> Any:
    """The mean distance to the others who stay, less that to the group, times both counts."""
    return (total - to_group) * counts[0] - to_group * counts[1]


@inlined
def _sum_within_side(side: Any, to_group: Any, _: float) -> Any:
    return np.maximum(side - to_group, to_group * (side < 0))


@jitable
def sum_distances(
    rule: Splinter,
    table: np.ndarray,
    start: int,
    stop: int,
    values: np.ndarray,
    low: int,
    high: int,
) -> None:
    """Compute the sums of the cluster's points `low`..`high` afresh."""
    columns = table[: rule.width]
    for point in range(start + low, start + high):
        total = 0.0
        for first in range(start, stop, _TILE):
            tile = values[: min(_TILE, stop - first)]
            sweep(rule.formula, columns[:, point], columns, first, tile)
            total += total_of(tile)
        table[rule.width + SUM, point] = table[rule.width + FRESH_SUM, point] = total
