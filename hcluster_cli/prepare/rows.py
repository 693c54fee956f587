"""Rows in memory, and what is known of the table that they come from."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from hcluster_cli.errors import DataError, RowError

from .options import Preparation
from .scaling import Scaling
from .variance import Variation

if TYPE_CHECKING:  # These import Arrow, which a call from Python does not need.
    from hcluster_cli.io.table.grid import Writable

    from .appending import Appending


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
    """The features of the rows that are kept, in the input's units."""
    points: np.ndarray
    """The same after scaling."""
    kept: np.ndarray | None = None
    """The rows that have `values`, or None for all."""
    first: int = 0
    """The first row's position in the table."""
    place: Callable[[int], str] = _unknown_place
    """Names a row, by its position in `ids`, for an error."""
    grids: Callable[[], Iterable[tuple[int, "Writable"]]] = tuple
    """Gives all cells of the rows, in blocks, each with the number of its file."""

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
        return replace(self, values=values, points=points, kept=self.positions[chosen])

    def sample(self, chosen: np.ndarray) -> "Rows":
        """Return the `chosen` points alone, which refer to no file."""
        return Rows(
            self.kept_ids[chosen], widened(self.values[chosen]), widened(self.points[chosen])
        )

    def place_of_point(self, point: int) -> str:
        """Name the row of a point, for an error."""
        return self.place(int(self.positions[point]))


def featureless(ids: np.ndarray) -> Rows:
    """Return rows that are known by their ids alone."""
    return Rows(ids, *np.empty((2, len(ids), 0)))


@contextmanager
def naming_rows(place: Callable[[int], str]) -> Iterator[None]:
    """Turn a RowError within the block into a DataError that names its rows by `place`."""
    try:
        yield
    except RowError as error:
        raise DataError(error.cause.format(*map(place, error.rows))) from None


@dataclass
class TableInfo:
    """What is known of a table, even if its rows are not held."""

    preparation: Preparation
    tab_separated: bool = False
    column_names: Sequence[str] = ()
    """The headings of `Rows.grids`."""
    feature_names: Sequence[str] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Why each other column is no feature."""
    is_text: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    """For each feature, whether its cells were text. Those have no mean, and are not scaled."""
    levels: np.ndarray | None = None
    """Each feature's `Level`, unless all are intervals."""
    appending: "Appending | None" = None
    scaling: Scaling = field(default_factory=Scaling)
    rows: int = 0
    dropped: int = 0
    variation: Variation | None = None
    """These three are known once a `Dataset` has made its first pass."""

    @property
    def points(self) -> int:
        """Return the number of rows that were not dropped."""
        return self.rows - self.dropped
