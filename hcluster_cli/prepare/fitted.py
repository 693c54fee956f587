"""Preparation as one fitted value: all that turns a batch of rows into points.

The steps are the transforms of cells, the top rows, dropping, the transforms of whole points,
filling, scaling, and a column for each level. Clustering, streaming and saved models all use it.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from hcluster_cli.choices import FILLING_RULES
from hcluster_cli.errors import DataError
from hcluster_cli.io.table.cells import shown
from hcluster_cli.metrics.measure import Level
from hcluster_cli.runtime.memory import require_memory

from .categories import Coding, Kind
from .options import Preparation
from .rows import Rows
from .scaling import Scaling
from .top_rows import TopRows
from .transforms import FittedTransform, PlaceOfCell

_LEVELS = {Kind.CATEGORY: Level.NOMINAL, Kind.LOGICAL: Level.LOGICAL, Kind.DATE: Level.INTERVAL}


@dataclass(frozen=True, eq=False)
class FittedPreparation:
    """A step that has not been fitted yet, or is not wanted, is passed over."""

    options: Preparation
    names: Sequence[str] = ()
    """Of the features."""
    codings: Mapping[int, Coding] = field(default_factory=dict)
    """For each feature whose cells are text."""
    cell_transforms: Sequence[FittedTransform] = ()
    top: TopRows | None = None
    point_transforms: Sequence[FittedTransform] = ()
    scaling: Scaling = field(default_factory=Scaling)
    expects_new_levels: bool = False
    """Whether each category has a last column, for the levels that it was not fitted to."""
    is_transposed_text: bool = False
    """Whether the features were rows that held text, which only Hamming's distance takes."""

    @property
    def holds_symbols(self) -> bool:
        """Say if all features are categories that list no levels, and code each cell by itself."""
        return self.is_transposed_text or self.options.metric == "alleles"

    @cached_property
    def levels(self) -> np.ndarray:
        """Return each feature's level of measurement."""
        levels = np.full(len(self.names), Level.NOMINAL if self.holds_symbols else Level.INTERVAL)
        levels[list(self.codings)] = [_LEVELS[coding.kind] for coding in self.codings.values()]
        return levels

    @property
    def is_category(self) -> np.ndarray:
        """Say for each feature if its numbers are mere codes, which have no mean and no scale."""
        return self.levels != Level.INTERVAL

    @cached_property
    def amounts(self) -> np.ndarray:
        """Return the features whose cells are numbers."""
        return np.delete(
            np.arange(0 if self.holds_symbols else len(self.names)), list(self.codings)
        )

    @cached_property
    def point_features(self) -> np.ndarray:
        """Return the feature from which each column of the points comes."""
        if not (split := self._split_features):
            return np.arange(len(self.names))
        lengths = [len(self.codings[feature].levels) for feature in split]
        further = split if self.expects_new_levels else split[:0]
        columns = np.flatnonzero(~self.is_category), np.repeat(split, lengths), further
        return np.concatenate(columns).astype(int)

    @property
    def _split_features(self) -> list[int]:
        """Return the categories that take a column for each level, after all other features."""
        return np.flatnonzero(self.is_category).tolist() if self.options.level_value else []

    def prepared(self, batch: Rows) -> Rows:
        """Return the batch with its `points`, and without the rows that are dropped."""
        batch = self.before_scaling(batch)
        points = self.scaling.scaled(self.scaling.filled(batch.points))
        return replace(batch, points=self._with_levels_split(points))

    def top_of(self, batch: Rows) -> Rows:
        """Take the steps that come before `--transpose`: the transforms of cells, and top rows."""
        batch = self._transformed(batch, self.cell_transforms)
        if self.top is None:
            return batch
        return batch.keeping(self.top.chosen(batch.points[:, self.amounts], batch.first))

    def before_scaling(self, batch: Rows) -> Rows:
        """Take the steps that come before filling and scaling."""
        batch = self.top_of(batch)
        if self.options.missing == "drop":
            is_complete = ~self._is_missing_row(batch.points)
            if batch.weights is not None:
                is_complete &= ~np.isnan(batch.weights)
            batch = batch if is_complete.all() else batch.keeping(np.flatnonzero(is_complete))
        elif self.options.metric == "alleles":
            self._refuse_uncalled(batch)
        # The reader has let these pass, not knowing which rows count or which are categories.
        elif self.options.top_rows or self.is_transposed_text:
            self._refuse_missing(batch)
        return self._transformed(batch, self.point_transforms)

    def place_in(self, batch: Rows) -> PlaceOfCell:
        """Return what names the cells of a batch's points, for errors."""

        def place(point: int, feature: int | None) -> str:
            noun = "row" if self.options.transpose else "column"
            cell = "" if feature is None else f", {noun} {shown(self.names[feature])}"
            return batch.place_of_point(point) + cell

        return place

    def _transformed(self, batch: Rows, transforms: Sequence[FittedTransform]) -> Rows:
        for transform in transforms:
            batch = replace(batch, points=transform.apply(batch.points, self.place_in(batch)))
        return batch

    @property
    def _least_called(self) -> int:
        """Return the number of loci that a row of alleles needs."""
        share = 0.5 if self.options.min_called is None else float(self.options.min_called)
        return math.ceil(round(share * len(self.names), 9))

    def _is_missing_row(self, points: np.ndarray) -> np.ndarray:
        if self.options.metric != "alleles":
            return np.isnan(points).any(axis=1)
        return np.count_nonzero(~np.isnan(points), axis=1) < self._least_called

    def _refuse_uncalled(self, batch: Rows) -> None:
        for point in np.flatnonzero(self._is_missing_row(batch.points))[:1].tolist():
            called = np.count_nonzero(~np.isnan(batch.points[point]))
            raise DataError(
                f"{batch.place_of_point(point)}: only {called:,} of {len(self.names):,} loci are "
                "called, so it would be near every other row. Leave such rows out with --missing "
                "drop, or give a lower --min-called."
            )

    def _refuse_missing(self, batch: Rows) -> None:
        is_missing = np.isnan(batch.points) & ~may_be_missing(self.options, self.is_category)
        for point, feature in np.argwhere(is_missing)[:1].tolist():
            place = self.place_in(batch)(point, feature)
            raise DataError(f"{place}: a missing value. Give --missing drop, or fill it in.")

    def _with_levels_split(self, points: np.ndarray) -> np.ndarray:
        if not (split := self._split_features):
            return points
        shape = len(points), len(self.point_features)
        way_out = "Join the rare levels, or use --metric gower or hcluster birch."
        require_memory(8 * shape[0] * shape[1], "A column for each level", way_out)
        wide, start = np.zeros(shape), len(self.names) - len(split)
        wide[:, :start] = points[:, ~self.is_category]
        for at, feature in enumerate(split):
            codes, count = points[:, feature].astype(int), len(self.codings[feature].levels)
            columns = np.where(codes < count, start + codes, at - len(split))
            wide[np.arange(len(points)), columns] = self.options.level_value
            start += count
        return wide

    def with_levels_joined(self, points: np.ndarray) -> np.ndarray:
        """Return points with one column for each feature. A category has its strongest level."""
        if not (split := self._split_features):
            return points
        joined = np.empty((len(points), len(self.names)))
        joined[:, ~self.is_category] = points[:, : len(self.names) - len(split)]
        for feature in split:
            joined[:, feature] = points[:, self.point_features == feature].argmax(axis=1)
        return joined

    def unscaled(self, points: np.ndarray) -> np.ndarray:
        """Bring points back to the features, transformed but not scaled."""
        return self.scaling.unscaled(self.with_levels_joined(points))

    def restored(self, points: np.ndarray) -> np.ndarray:
        """Bring points back to the input's units, as far as the transforms can be undone."""
        values = self.unscaled(points)
        for transform in () if self.point_transforms else reversed(self.cell_transforms):
            values = transform.undo(values)
        return values

    def with_fills(self, values: np.ndarray) -> np.ndarray:
        """Return values with their missing cells filled, in the features that keep their units."""
        if self.scaling.fill is None or (self.options.transpose and self.options.transform):
            return values
        fill = self.scaling.fill.copy()
        for transform in (*self.cell_transforms, *self.point_transforms):
            fill[transform.features] = np.nan
        return Scaling(fill).filled(values)


def may_be_missing(options: Preparation, is_category: np.ndarray) -> np.ndarray:
    """Say for each feature if the rule for missing cells deals with one in it."""
    is_filled = options.missing in FILLING_RULES
    return (is_filled & ~is_category) | (options.missing in ("drop", "pairwise"))
