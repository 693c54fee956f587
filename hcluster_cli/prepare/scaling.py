"""Column statistics, and the filling and scaling that they define."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.io.table.cells import shown
from hcluster_cli.metrics.precision import FAR_VALUE_MEND, collapsed_column

from .columns import Block, Slab, Summarise, slabs
from .options import Preparation
from .quantiles import column_quantiles


class ColumnMoments(NamedTuple):
    """One entry a column, over the cells that are not missing, each by its count."""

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
        """Return the values with their missing cells filled, or themselves if they have none."""
        if self.fill is None or not (is_missing := np.isnan(values)).any():
            return values
        return np.where(is_missing, self.fill, values)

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
    summarise: Summarise,
    options: Preparation,
    names: Sequence[str],
    categorical: np.ndarray,
    unheld_rows: int,
) -> Scaling:
    """Fit the filling, and then the scaling of the filled columns.

    `unheld_rows` is the number of rows, or 0 if they are in memory.
    """
    if options.missing != "median":
        return _fit_by_moments(summarise, options, names, categorical, unheld_rows)
    (median,) = column_quantiles(summarise, [0.5], len(names), unheld_rows)
    _refuse(np.isnan(median), names, "has no values, so it has no median")
    if options.scale == "none":
        return Scaling(median)
    scaling = _fit_by_moments(_filling(summarise, median), options, names, categorical, unheld_rows)
    return replace(scaling, fill=median)


def _fit_by_moments(
    summarise: Summarise,
    options: Preparation,
    names: Sequence[str],
    categorical: np.ndarray,
    unheld_rows: int,
) -> Scaling:
    """Fit the scaling, and the filling if that is by the mean."""
    imputes = options.missing == "mean"
    with np.errstate(over="ignore", invalid="ignore"):
        moments = reduce(_combine, summarise(column_moments))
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
    elif options.scale == "robust":
        filled, shares = _filling(summarise, fill), [0.25, 0.5, 0.75]
        lower, centre, upper = column_quantiles(filled, shares, len(names), unheld_rows)
        spread = upper - lower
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


def _filling(summarise: Summarise, fill: np.ndarray | None) -> Summarise:
    """Return the same passes over the blocks with their missing cells filled."""

    def summarise_filled(summary: Callable[[Block], Any]) -> Iterable[Any]:
        return summarise(partial(_of_filled, summary, Scaling(fill)))

    return summarise_filled


def _of_filled(summary: Callable[[Block], Any], filling: Scaling, block: Block) -> Any:
    return summary(block._replace(cells=filling.filled(block.cells)))


def column_moments(block: Block) -> ColumnMoments:
    """Measure the columns of one block."""
    return ColumnMoments(*np.hstack([np.empty((6, 0)), *map(_slab_moments, slabs(block))]))


def _slab_moments(slab: Slab) -> np.ndarray:
    columns, present = slab.cells, slab.sums(~np.isnan(slab.cells))
    low = np.fmin.reduce(columns, axis=1, initial=np.inf)
    high = np.fmax.reduce(columns, axis=1, initial=-np.inf)
    # In units of a power of two near the largest value, squares neither overflow nor vanish.
    _, exponent = np.frexp(np.where(present > 0, np.maximum(-low, high), 1))
    columns = np.ldexp(columns, -exponent[:, None])
    count = np.maximum(present, 1)
    mean = slab.sums(columns) / count
    mean += slab.sums(columns - mean[:, None]) / count
    deviation = np.sqrt(slab.sums((columns - mean[:, None]) ** 2) / count)
    rows = np.repeat(slab.sums(np.ones((1, columns.shape[1]))), len(columns))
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


def _absolute_deviation(mean: np.ndarray, count: np.ndarray, block: Block) -> np.ndarray:
    """Return a batch's share of each column's mean absolute deviation."""
    shares = [
        slab.sums(np.abs(slab.cells - mean[slab.span, None]) / count[slab.span, None])
        for slab in slabs(block)
    ]
    return np.concatenate(shares)
