"""Rows in memory: a batch of a table, a sample of it, or all of it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from hcluster_cli.errors import DataError, RowError
from hcluster_cli.metrics.weights import GREATEST_WEIGHT, LEAST_WEIGHT

from .options import Preparation

if TYPE_CHECKING:  # This imports Arrow, which a call from Python does not need.
    from hcluster_cli.io.table.grid import Writable


def _unknown_place(_: int) -> str:
    return "a row"


def widened(values: np.ndarray) -> np.ndarray:
    """Return values as float64, which all arithmetic is done in. Files may give float32."""
    return np.asarray(values, np.float64)


@dataclass(frozen=True, eq=False)
class Rows:
    """A batch of a table, a sample of it, or all of it. Distances and trees give no columns."""

    ids: np.ndarray
    """One for every row, even if it was dropped."""
    values: np.ndarray
    """The features of the rows that are kept, in the input's units. NaN is a missing cell."""
    points: np.ndarray
    """The same, as far as they have been prepared."""
    kept: np.ndarray | None = None
    """The rows that have `values`, or None for all."""
    first: int = 0
    """The first row's position in the table."""
    place: Callable[[int], str] = _unknown_place
    """Names a row, by its position in `ids`, for an error."""
    grids: Callable[[], Iterable[tuple[int, "Writable"]]] = tuple
    """Gives all cells of the rows, in blocks, each with the number of its file."""
    weights: np.ndarray | None = None
    """How many rows each point counts as, unless all count as 1."""

    @property
    def positions(self) -> np.ndarray:
        """Return the position in `ids` of each point."""
        return np.arange(len(self.ids)) if self.kept is None else self.kept

    @property
    def kept_ids(self) -> np.ndarray:
        """Return the id of each point."""
        return self.ids if self.kept is None else self.ids[self.kept]

    def keeping(self, chosen: np.ndarray) -> "Rows":
        """Return the same rows, with all but the `chosen` points dropped."""
        values = self.values[chosen]
        points = values if self.points is self.values else self.points[chosen]
        weights = None if self.weights is None else self.weights[chosen]
        kept = self.positions[chosen]
        return replace(self, values=values, points=points, kept=kept, weights=weights)

    def sample(self, chosen: np.ndarray) -> "Rows":
        """Return the `chosen` points alone, which refer to no file."""
        own = self.keeping(chosen)
        return Rows(own.kept_ids, widened(own.values), widened(own.points), weights=own.weights)

    def place_of_point(self, point: int) -> str:
        """Name the row of a point, for an error."""
        return self.place(int(self.positions[point]))


def featureless(ids: np.ndarray) -> Rows:
    """Return rows that are known by their ids alone."""
    return Rows(ids, *np.empty((2, len(ids), 0)))


def check_weights(weights: np.ndarray, options: Preparation, place: Callable[[int], str]) -> None:
    """Refuse a weight that is not positive, or is missing from a row that will not be dropped."""
    is_right = (weights >= LEAST_WEIGHT) & (weights <= GREATEST_WEIGHT)
    if options.missing == "drop":
        is_right |= np.isnan(weights)
    for row in np.flatnonzero(~is_right)[:1].tolist():
        if np.isnan(weights[row]):
            raise DataError(f"{place(row)}: a missing weight. Fill it in, or give --missing drop.")
        limits = f"from {LEAST_WEIGHT:g} to {GREATEST_WEIGHT:g}" if weights[row] > 0 else "positive"
        raise DataError(
            f"{place(row)}: the weight {weights[row]:g} is not {limits}. Mend or remove the row."
        )


@contextmanager
def naming_rows(place: Callable[[int], str]) -> Iterator[None]:
    """Turn a RowError within the block into a DataError that names its rows by `place`."""
    try:
        yield
    except RowError as error:
        raise DataError(error.cause.format(*map(place, error.rows))) from None
