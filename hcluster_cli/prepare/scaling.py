"""Column statistics, and the filling and scaling that they define."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.io.table.cells import shown
from hcluster_cli.metrics.precision import FAR_VALUE_MEND, collapsed_column

from .options import Preparation

# Columns are copied and sorted in slabs of this many cells, which bounds the memory.
_SLAB_CELLS = 1 << 20

Summarise = Callable[[Callable[[np.ndarray], np.ndarray]], Iterable[np.ndarray]]
"""Applies a function to each block of values, and yields the results in order."""


class ColumnMoments(NamedTuple):
    """One entry a column, over the cells that are not missing."""

    rows: np.ndarray
    """Missing cells included."""
    present: np.ndarray
    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    """The root of the mean squared deviation."""


@dataclass(frozen=True, eq=False)
class Scaling:
    """A step whose arrays are None is not taken."""

    fill: np.ndarray | None = None
    centre: np.ndarray | None = None
    spread: np.ndarray | None = None
    names: Sequence[str] = ()

    def filled(self, values: np.ndarray) -> np.ndarray:
        """Fill the missing cells in place, and return the values."""
        if self.fill is not None:
            np.copyto(values, self.fill, where=np.isnan(values))
        return values

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """Return the values centred and scaled, or themselves if there is no scaling."""
        if self.centre is None or self.spread is None:
            return values
        points = values - self.centre
        points /= self.spread
        if (column := collapsed_column(values, points, self.centre)) is not None:
            raise DataError(
                f"Column {shown(self.names[column])} has a value so far from the rest that scaling "
                f"rounds them all to one number. {FAR_VALUE_MEND}"
            )
        return points

    def unscaled(self, points: np.ndarray) -> np.ndarray:
        """Bring scaled points back to the input's units."""
        if self.centre is None or self.spread is None:
            return points
        return points * self.spread + self.centre


def fit_scaling(
    summarise: Summarise, options: Preparation, names: Sequence[str], categorical: np.ndarray
) -> Scaling:
    """Fit the filling and the scaling. That takes one pass, or two for `mad`, or none."""
    imputes = options.missing == "mean"
    if options.scale == "none" and not imputes:
        return Scaling()
    with np.errstate(over="ignore", invalid="ignore"):
        moments = reduce(_combine, (ColumnMoments(*block) for block in summarise(_moments)))
        span = moments.high - moments.low
    if not moments.rows.any():
        raise nothing_kept_error()
    _refuse(imputes & (moments.present == 0), names, "has no values, so it has no mean")
    mean = np.where(span == 0, moments.low, moments.mean)
    fill = mean if imputes else None
    if options.scale == "none":
        return Scaling(fill)
    _refuse(np.isposinf(span), names, "spans more than a float holds, so it cannot be scaled")
    # Filled cells count as rows, and deviate by nothing.
    count = np.maximum(moments.rows if imputes else moments.present, 1)
    if options.scale == "minmax":
        centre, spread = moments.low, span
    elif options.scale == "zscore":
        bessel = np.sqrt(moments.present / np.maximum(count - 1, 1))
        centre, spread = mean, moments.deviation * bessel
    else:
        centre, spread = mean, sum(summarise(partial(_absolute_deviation, mean, count)))
    is_scaled = ~categorical & (moments.present > 0)
    varies = is_scaled & (span > 0) & (spread > 0)
    return Scaling(fill, np.where(is_scaled, centre, 0), np.where(varies, spread, 1), names)


def nothing_kept_error() -> DataError:
    """Make the error for a table in which every row is dropped."""
    return DataError(
        "Every row has a missing value, so --missing drop leaves none. "
        "Use --missing mean, or leave the emptiest columns out with --exclude."
    )


def _refuse(faulty: np.ndarray, names: Sequence[str], cause: str) -> None:
    if faulty.any():
        name = shown(names[int(faulty.argmax())])
        raise DataError(f"Column {name} {cause}. Leave it out with --exclude.")


def _sorted_columns(values: np.ndarray) -> Iterable[tuple[slice, np.ndarray]]:
    """Yield a few columns at a time, each sorted, so that no sum depends on the order of rows."""
    step = max(1, _SLAB_CELLS // max(len(values), 1))
    for start in range(0, values.shape[1], step):
        span = slice(start, start + step)
        columns = values[:, span].T.copy()
        columns.sort(axis=1)
        yield span, columns


def _moments(values: np.ndarray) -> np.ndarray:
    return np.concatenate([_slab_moments(slab) for _, slab in _sorted_columns(values)], axis=1)


def _slab_moments(columns: np.ndarray) -> np.ndarray:
    present = np.count_nonzero(~np.isnan(columns), axis=1)
    low = np.fmin.reduce(columns, axis=1, initial=np.inf)
    high = np.fmax.reduce(columns, axis=1, initial=-np.inf)
    # In units of a power of two near the largest value, squares neither overflow nor vanish.
    _, exponent = np.frexp(np.where(present > 0, np.maximum(-low, high), 1))
    columns = np.ldexp(columns, -exponent[:, None])
    count = np.maximum(present, 1)
    mean = np.nansum(columns, axis=1) / count
    mean += np.nansum(columns - mean[:, None], axis=1) / count
    deviation = np.sqrt(np.nansum((columns - mean[:, None]) ** 2, axis=1) / count)
    rows = np.full(len(columns), columns.shape[1])
    return np.array([rows, present, low, high, *np.ldexp([mean, deviation], exponent)])


def _combine(a: ColumnMoments, b: ColumnMoments) -> ColumnMoments:
    present = a.present + b.present
    share_a, share_b = a.present / np.maximum(present, 1), b.present / np.maximum(present, 1)
    within = np.hypot(a.deviation * np.sqrt(share_a), b.deviation * np.sqrt(share_b))
    gap = b.mean - a.mean
    return ColumnMoments(
        a.rows + b.rows,
        present,
        np.minimum(a.low, b.low),
        np.maximum(a.high, b.high),
        a.mean + gap * share_b,
        np.hypot(within, gap * np.sqrt(share_a * share_b)),
    )


def _absolute_deviation(mean: np.ndarray, count: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return a batch's share of each column's mean absolute deviation."""
    shares = [
        np.nansum(np.abs(slab - mean[span, None]) / count[span, None], axis=1)
        for span, slab in _sorted_columns(values)
    ]
    return np.concatenate(shares)
