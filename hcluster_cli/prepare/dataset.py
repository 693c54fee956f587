"""A table as batches of prepared points. A table in memory is a table of one batch."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from hcluster_cli.io.repeats import RepeatedIds
from hcluster_cli.metrics.measure import measure
from hcluster_cli.metrics.space import Space
from hcluster_cli.runtime.memory import require_memory
from hcluster_cli.runtime.work import Work

from .fitted import FittedPreparation
from .fitting import fit_preparation, warn_of_reordering
from .info import TableInfo
from .rows import Rows, naming_rows
from .scaling import nothing_kept_error
from .variance import Variation, pooled, variation_of

Value = TypeVar("Value")

MOST_IDS_COMPARED = 1_000_000
"""In a table that is not held, repeats are sought among so many ids, which bounds the memory."""
# BIRCH gives up less with larger batches, and each thread takes more memory.
_CELLS_PER_BATCH = 1 << 18
# What clustering takes beyond the points: so many copies of them, and so many bytes a row. An
# approximate tree takes at most one, in the points' own type.
_COPIES, _BYTES_PER_ROW = 3, 250


def rows_per_batch(features: int) -> int:
    """Return the number of rows in each batch of a table that is taken in batches."""
    return _CELLS_PER_BATCH // max(features, 2) + 1


class Batches(Protocol):
    """A table's rows as they were read: none is dropped, transformed, filled or scaled."""

    @property
    def info(self) -> TableInfo:
        """Return what is known of the table."""

    def map(self, function: Callable[[Rows], Value]) -> Iterable[Value]:
        """Yield `function` of each batch, in order. It may be sent to another process."""

    def joined(self) -> Rows:
        """Return all the batches as one."""

    def count_rows(self, enough: float) -> int:
        """Return the number of rows, or stop counting at any number from `enough` up."""


@dataclass
class HeldBatches:
    """Rows in memory, as one batch."""

    rows: Rows
    info: TableInfo

    def map(self, function: Callable[[Rows], Value]) -> Iterable[Value]:
        return [function(self.rows)]

    def joined(self) -> Rows:
        return self.rows

    def count_rows(self, enough: float) -> int:
        return len(self.rows.ids)


class _Census(NamedTuple):
    """What the first pass learns of a batch, besides its own result."""

    rows: int
    points: int
    text_ids: np.ndarray | None = None
    variation: Variation | None = None


@dataclass
class Dataset:
    """Prepares the batches of a table. Making one fits the preparation, unless it `is_fitted`."""

    batches: Batches
    work: Work
    measures_variation: bool = False
    precomputed: Space | None = None
    """The distances between the rows, if those were given in place of features."""
    may_overwrite: bool = False
    """Whether building the tree may destroy those, or the points, which halves the memory."""
    is_fitted: bool = False

    def __post_init__(self) -> None:
        self.info = info = self.batches.info
        if not self.is_fitted:
            warn_of_reordering(info.preparation, self.work)
            unheld = 0 if isinstance(self.batches, HeldBatches) else self.count_rows()
            info.fitted = fit_preparation(info, self.batches.map, unheld)

    def count_rows(self, enough: float = math.inf) -> int:
        """Return the number of rows, dropped ones too, or any number from `enough` up."""
        return self.info.rows or self.batches.count_rows(enough)

    def map(self, function: Callable[[Rows], Value], stage: str) -> Iterator[Value]:
        """Yield `function` of each prepared batch, in order. One may have no points."""
        repeats = RepeatedIds(self.work)  # No later step sees all the ids of a stream.
        for text_ids, value in self._pass(self.batches.map, function, stage):
            if text_ids is not None:
                repeats.add(text_ids)
            yield value

    @cached_property
    def rows(self) -> Rows:
        """Return the whole table, prepared."""
        whole = self.batches.joined()
        ((_, rows),) = self._pass(lambda on_batch: [on_batch(whole)], lambda rows: rows, "Reading")
        return rows

    def space(self, rows: Rows, is_approximate: bool = False) -> Space:
        """Return the space in which the table's metric measures some of its rows."""
        if self.precomputed:
            return replace(self.precomputed, weights=rows.weights)
        copies = _COPIES * 8 * rows.points.size
        if is_approximate:
            copies = 0 if self.may_overwrite else rows.points.nbytes
        needed = copies + _BYTES_PER_ROW * len(rows.points)
        way_out = "hcluster cure and hcluster birch read in blocks."
        require_memory(needed, f"A tree of {len(rows.points):,} rows", way_out)
        options, levels = self.info.preparation, self.info.fitted.levels
        with naming_rows(rows.place_of_point):
            return measure(rows.points, options.metric, options.p or 2, levels, rows.weights)

    def _pass(
        self, over_batches: Callable[..., Iterable], function: Callable[[Rows], Value], stage: str
    ) -> Iterator[tuple[np.ndarray | None, Value]]:
        """Yield each batch's ids to compare and its `function`. The first pass fills in `info`."""
        info, total = self.info, self.count_rows(0)
        on_batch = partial(_on_batch, function, info.fitted, not info.rows, self.measures_variation)
        rows = points = 0
        for census, value in over_batches(on_batch):
            rows, points = rows + census.rows, points + census.points
            if census.variation:
                before = info.variation
                info.variation = pooled(before, census.variation) if before else census.variation
            self.work.progress(stage, rows, total or None)
            yield census.text_ids, value
        if not points and not self.is_fitted:
            raise nothing_kept_error()
        info.rows, info.dropped = rows, rows - points


def _on_batch(
    function: Callable[[Rows], Value],
    fitted: FittedPreparation,
    is_first_pass: bool,
    measures_variation: bool,
    batch: Rows,
) -> tuple[_Census, Value]:
    batch = fitted.prepared(batch)
    census = _Census(len(batch.ids), len(batch.points))
    if is_first_pass:
        if batch.ids.dtype == object and batch.first < MOST_IDS_COMPARED:
            census = census._replace(text_ids=batch.ids)
        if measures_variation and batch.points.size:
            census = census._replace(variation=variation_of(batch.points))
    return census, function(batch)
