"""The two rules that split a cluster. Both run plain and compiled.

A cluster is a run of a table's columns. The table's rows are the coordinates, and after them the
rows that are named below, so that all that is known of a point moves with it.
"""

from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.metrics.distances import sweep
from hcluster_cli.metrics.formulas import Formula
from hcluster_cli.neighbors.diameter import Pair
from hcluster_cli.runtime.jit import inlined, jitable, with_methods
from hcluster_cli.runtime.vectors import add_scaled, apply, argmax, overwrite, total_of, update

# The point's number; and for the splinter rule, its summed distance to the rest of its cluster,
# and what that sum was when it was last computed afresh.
LEAF, SUM, FRESH_SUM = 0, 1, 2
# A sum that subtractions have shrunk by more than this has lost too many digits.
_MOST_SHRINKAGE = 1e-4
# The points that go through all steps of a pass together. More would leave the cache in between.
_TILE = 1024


@with_methods
class FarthestPair(NamedTuple):
    """Each point joins the nearer of the two points that are farthest apart."""

    formula: Formula
    """This rule needs only the order of the distances. `Splinter` needs their true values."""
    width: int

    def choose_sides(
        self, table: np.ndarray, start: int, stop: int, pair: Pair, buffers: np.ndarray
    ) -> None:
        """Leave a number for each point in `buffers[0]`, which is negative on one side."""
        columns = table[: self.width]
        side, to_other = buffers[0, : stop - start], buffers[1, : stop - start]
        sweep(self.formula, columns[:, pair[1]], columns, start, side)
        sweep(self.formula, columns[:, pair[2]], columns, start, to_other)
        update(add_scaled, side, to_other, -1.0)


class Splinter(FarthestPair):
    """Points leave one at a time for a splinter group (Macnaughton-Smith et al. 1964).

    The first is the farthest from the rest on average. Each next is the one that gains most by
    leaving, until none gains. A move takes one sweep, since every point keeps running sums, and the
    two sides inherit those sums for their own splits. It subclasses the other rule for its fields.
    """

    def choose_sides(
        self, table: np.ndarray, start: int, stop: int, pair: Pair, buffers: np.ndarray
    ) -> None:
        count, columns = stop - start, table[: self.width]
        sums, fresh = table[self.width + SUM, start:stop], table[self.width + FRESH_SUM, start:stop]
        # `side` holds the sums of those who stay, and minus infinity for the splinter group.
        side, to_group, scratch = buffers[0, :count], buffers[1, :count], buffers[2, :count]
        if sums[argmax(sums)] < _MOST_SHRINKAGE * fresh[argmax(fresh)]:
            sum_distances(self, table, start, stop, scratch, 0, count)
        update(overwrite, side, sums, 0.0)
        to_group[:] = 0.0
        mover = argmax(sums)
        for moved in range(1, count):  # The last point stays, whatever rounding says of its gain.
            side[mover], point, best_gain = -np.inf, columns[:, start + mover], 0.0
            counts = (float(moved), float(count - moved - 1))
            for first in range(0, count, _TILE):
                tile = slice(first, first + _TILE)
                distances = gains = scratch[: len(side[tile])]
                sweep(self.formula, point, columns, start + first, distances)
                update(add_scaled, to_group[tile], distances, 1.0)
                apply(_gain, gains, side[tile], to_group[tile], counts)
                best = argmax(gains)
                if gains[best] > best_gain:
                    mover, best_gain = first + best, gains[best]
            if not best_gain:
                break
        apply(_sum_within_side, sums, side, to_group, 0.0)


@inlined
def _gain(total: Any, to_group: Any, counts: tuple[float, float]) -> Any:
    """Return the mean distance to those who stay, less that to the group, times both counts."""
    in_group, others_staying = counts
    return (total - to_group) * in_group - to_group * others_staying


@inlined
def _sum_within_side(side: Any, to_group: Any, _: float) -> Any:
    """Return a point's summed distance to its own side, with no branch.

    In the splinter group, `side` is -inf, so the maximum is `to_group`. For the others it is their
    sum less `to_group`, or 0 if rounding has made that negative.
    """
    return np.maximum(side - to_group, to_group * (side < 0))


@jitable
def sum_distances(
    rule: Splinter, table: np.ndarray, start: int, stop: int, spare: np.ndarray, low: int, high: int
) -> None:
    """Compute afresh the sums of points `low`..`high` of the cluster at `start`..`stop`."""
    columns = table[: rule.width]
    for point in range(start + low, start + high):
        total = 0.0
        for first in range(start, stop, _TILE):
            distances = spare[: min(_TILE, stop - first)]
            sweep(rule.formula, columns[:, point], columns, first, distances)
            total += total_of(distances)
        table[rule.width + SUM, point] = table[rule.width + FRESH_SUM, point] = total
