"""Fits each step of a preparation, by passes over the rows as the earlier steps leave them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from hcluster_cli.choices import CELL_TRANSFORMS, FILLING_RULES
from hcluster_cli.errors import DataError, UsageError
from hcluster_cli.io.table.cells import shown
from hcluster_cli.io.table.selection import find_columns
from hcluster_cli.metrics.weights import Grain, grain_of
from hcluster_cli.runtime.work import Work

from . import top_rows
from .columns import Block, column_sums
from .fitted import FittedPreparation
from .info import TableInfo
from .options import Preparation, Transform
from .rows import Rows
from .scaling import fit_scaling
from .transforms import FittedTransform

MapBatches = Callable[[Callable[[Rows], Any]], Iterable[Any]]


def fit_preparation(
    info: TableInfo, over_batches: MapBatches, unheld_rows: int
) -> FittedPreparation:
    """Fit all steps. `unheld_rows` is the number of rows, or 0 if they are in memory."""
    fitted, options = info.fitted, info.preparation
    if not options.transpose:  # A transposed table has been through these steps.
        fitted = fit_file_steps(info, over_batches)
    of_points = [own.name for own in options.transforms if own.name not in CELL_TRANSFORMS]
    transforms = [FittedTransform(name, fitted.amounts) for name in of_points]
    fitted = replace(fitted, point_transforms=transforms)
    if options.scale == "none" and options.missing not in FILLING_RULES:
        return fitted
    unit = 1.0
    if options.weights is not None:
        grains = np.array(list(over_batches(partial(_grain, fitted))))
        unit = Grain(*grains.min(axis=0)).unit

    def summarise(summary: Callable[[Block], Any]) -> Iterable[Any]:
        return over_batches(partial(_summarise, summary, fitted, unit))

    scaling = fit_scaling(summarise, options, fitted.names, fitted.is_category, unheld_rows)
    return replace(fitted, scaling=scaling)


def fit_file_steps(info: TableInfo, over_batches: MapBatches) -> FittedPreparation:
    """Fit the steps that go by the file's own rows and columns, even if it is then transposed."""
    fitted, options = info.fitted, info.preparation
    for given in (own for own in options.transforms if own.name in CELL_TRANSFORMS):
        transform = FittedTransform(given.name, _features_of(given, info))
        if given.name == "logcpm":
            with np.errstate(over="ignore"):
                totals = np.sum(list(over_batches(partial(_totals, fitted, transform))), axis=0)
            for at in np.flatnonzero((totals == 0) | (totals == np.inf))[:1]:
                raise DataError(
                    f"Column {shown(fitted.names[transform.features[at]])} sums to {totals[at]:g}, "
                    "so --transform logcpm is undefined for it. Leave it out with --exclude."
                )
            transform = transform._replace(totals=totals)
        fitted = replace(fitted, cell_transforms=[*fitted.cell_transforms, transform])
    if options.top_rows:
        if len(fitted.amounts) < 2:
            raise DataError("--top-rows needs two or more numeric features, for a row to vary.")
        best = over_batches(partial(_candidates, fitted, options.top_rows))
        fitted = replace(fitted, top=top_rows.top_rows(best, options.top_rows))
    return fitted


def warn_of_reordering(options: Preparation, work: Work) -> None:
    """Warn if a transform of cells was given after one of whole points, which it comes before."""
    names = [own.name for own in options.transforms]
    if names != (in_order := sorted(names, key=lambda name: name not in CELL_TRANSFORMS)):
        work.warn(f"transforms of cells come first, so the order is {', '.join(in_order)}.")


def _features_of(transform: Transform, info: TableInfo) -> np.ndarray:
    amounts, option = info.fitted.amounts, f"--transform {transform.name}"
    if not transform.columns:
        return amounts
    names, columns_of_amounts = list(info.column_names), info.feature_columns[amounts]
    columns = find_columns(transform.columns, names, option)
    for column in np.setdiff1d(columns, columns_of_amounts)[:1]:
        raise UsageError(f"{option}: the column {shown(names[column])} is no numeric feature.")
    return amounts[np.isin(columns_of_amounts, columns)]


def _totals(fitted: FittedPreparation, transform: FittedTransform, batch: Rows) -> np.ndarray:
    batch = fitted.top_of(batch)
    cells = transform.checked_cells(batch.points, fitted.place_in(batch))
    return column_sums(Block(cells, None, batch.first))


def _candidates(fitted: FittedPreparation, most: int, batch: Rows) -> np.ndarray:
    return top_rows.candidates(most, fitted.top_of(batch).points[:, fitted.amounts], batch.first)


def _grain(fitted: FittedPreparation, batch: Rows) -> Grain:
    weights = fitted.before_scaling(batch).weights
    return grain_of(np.ones(1) if weights is None else weights)


def _summarise(
    summary: Callable[[Block], Any], fitted: FittedPreparation, unit: float, batch: Rows
) -> Any:
    batch = fitted.before_scaling(batch)
    counts = None if batch.weights is None else batch.weights / unit
    return summary(Block(batch.points, counts, batch.first))
