"""The columns of `--annotate`, each of which describes the rows or else the features."""

import sys
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from hcluster_cli.display.picture import Annotation
from hcluster_cli.errors import DataError, UsageError
from hcluster_cli.io.table.cells import list_names, shown
from hcluster_cli.io.table.selection import find_columns
from hcluster_cli.prepare.categories import Category
from hcluster_cli.prepare.dates import are_dates
from hcluster_cli.prepare.riding import Riders, RidingColumn

from .pictured import shows_distances
from .request import Request

MOST_ANNOTATIONS = 30


class Annotated(NamedTuple):
    """The columns to draw along each side, as `Riders` numbers them for that side."""

    of_rows: list[int]
    of_features: list[int]


def find_annotated(riders: Riders, request: Request) -> Annotated:
    """Find the columns, and refuse any that no picture of this job could show."""
    count, names = len(riders.names), riders.feature_rider_names
    try:
        found = find_columns(
            request.figure.annotate, [*riders.searched_names, *names], "--annotate"
        )
    except UsageError as error:
        others = [*(riders.names[column] for column in riders.beside_features()), *names]
        hint = f" Beside the features there are {list_names(others)}." if others else ""
        raise UsageError(f"{error}{hint}") from None
    if len(found) > MOST_ANNOTATIONS:
        raise UsageError(f"--annotate takes at most {MOST_ANNOTATIONS} columns, not {len(found)}.")
    of_features = [column - count for column in found if column >= count]
    shows_features = request.output.heatmap and not shows_distances(riders.info.fitted.is_category)
    if of_features and not shows_features:
        raise UsageError(
            f"--annotate {shown(names[of_features[0]])} describes the features and not the rows "
            "that are clustered, so it needs a --heatmap of a table of numbers."
        )
    return Annotated([column for column in found if column < count], of_features)


def annotation_of(column: RidingColumn) -> Annotation:
    """Take a column as numbers or dates if all its cells are, and else as a category."""
    described = column.described(most_levels=sys.maxsize)
    if described is None:
        raise DataError(f"--annotate {shown(column.name)}: its cells are lists. Choose another.")
    if not isinstance(described, Category):
        return Annotation(column.name, described)
    if are_dates(described.levels, [1] * len(described.levels)):
        with suppress(DataError):  # Dates that cannot be read are still levels.
            return Annotation(column.name, column.merits(), is_date=True)
    codes = np.where(described.codes < 0, np.nan, described.codes)
    return Annotation(column.name, codes, described.levels)
