"""The transforms of `--transform`. All are for amounts, so a negative value is an error.

Those of whole points are vegan's `decostand` methods "total", "hellinger", and "clr" with a
pseudocount of 1. They pass over missing cells.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError

PlaceOfCell = Callable[[int, int | None], str]
"""Names a point's cell in a feature, or the whole point."""


class FittedTransform(NamedTuple):
    """A transform, and the features that it applies to."""

    name: str
    features: np.ndarray
    totals: np.ndarray | None = None
    """For "logcpm", the total of each of those."""

    def apply(self, points: np.ndarray, place: PlaceOfCell) -> np.ndarray:
        """Return the points with these features transformed. The given ones stay as they are."""
        cells = self.checked_cells(points, place)
        match self.name:
            case "log":
                cells = np.log1p(cells)
            case "sqrt":
                cells = np.sqrt(cells)
            case "logcpm":
                cells = np.log1p(cells / self.totals * 1e6) / np.log(2)
            case "proportion":
                cells = self._shares(cells, place)
            case "hellinger":
                cells = np.sqrt(self._shares(cells, place))
            case "clr":
                cells = _less_their_mean(np.log1p(cells))
        return self._with_cells(points, cells)

    def undo(self, points: np.ndarray) -> np.ndarray:
        """Invert a transform of cells. One of whole points has lost their totals, and stands."""
        cells = points[:, self.features]
        match self.name:
            case "log":
                cells = np.expm1(cells)
            case "sqrt":
                cells = np.square(cells)
            case "logcpm":
                cells = np.expm1(cells * np.log(2)) / 1e6 * self.totals
        return self._with_cells(points, cells)

    def checked_cells(self, points: np.ndarray, place: PlaceOfCell) -> np.ndarray:
        """Return the cells of these features as float64, or refuse a negative one."""
        is_all = len(self.features) == points.shape[1]
        cells = np.asarray(points if is_all else points.take(self.features, axis=1), np.float64)
        if (is_negative := cells < 0).any():
            point, at = divmod(int(is_negative.argmax()), cells.shape[1])
            raise DataError(
                f"{place(point, int(self.features[at]))}: {cells[point, at]:g} is negative, and "
                f"--transform {self.name} takes values from 0 up. Mend the cell, or leave the "
                "column out with --exclude."
            )
        return cells

    def _with_cells(self, points: np.ndarray, cells: np.ndarray) -> np.ndarray:
        if len(self.features) == points.shape[1]:
            return cells
        changed = points.astype(np.float64)
        changed[:, self.features] = cells
        return changed

    def _shares(self, cells: np.ndarray, place: PlaceOfCell) -> np.ndarray:
        with np.errstate(over="ignore"):
            totals = np.nansum(cells, axis=1, keepdims=True)
        suspects = np.flatnonzero((totals == 0) | (totals == np.inf))
        for point in suspects[~np.isnan(cells[suspects]).all(axis=1)][:1].tolist():
            raise DataError(
                f"{place(point, None)} sums to {totals[point, 0]:g}, so --transform {self.name} "
                "is undefined for it. Remove it, or use another transform."
            )
        return cells / totals


def _less_their_mean(cells: np.ndarray) -> np.ndarray:
    present = np.count_nonzero(~np.isnan(cells), axis=1, keepdims=True)
    return cells - np.nansum(cells, axis=1, keepdims=True) / np.maximum(present, 1)
