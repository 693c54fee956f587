"""The passes over a stream. Each is a function of one block, and a way to combine its results."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import NamedTuple, TypeVar

import numpy as np

from hcluster_cli.algorithms import birch
from hcluster_cli.formats.repeats import RepeatedIds
from hcluster_cli.formats.text import Cells, render
from hcluster_cli.geometry.hashing import row_hashes
from hcluster_cli.geometry.memory import require_memory
from hcluster_cli.geometry.metrics import measure
from hcluster_cli.geometry.nearest import nearest_at_any_scale
from hcluster_cli.geometry.precision import exponent_for_differences
from hcluster_cli.geometry.work import Work
from hcluster_cli.pipeline.embedding import embedded
from hcluster_cli.pipeline.reading import naming_rows
from hcluster_cli.pipeline.result import Features, Origin, Rows
from hcluster_cli.prepare.scaling import nothing_kept_error
from hcluster_cli.prepare.stream import Block, Mapper, Stream, Task
from hcluster_cli.prepare.variance import Variation, pooled, variation_of

Value = TypeVar("Value")

# Repeated ids are sought among this many rows, so that memory does not grow beyond them.
_MOST_IDS_COMPARED = 1_000_000


class Labeller(NamedTuple):
    """A row gets the cluster of its nearest target."""

    targets: np.ndarray
    labels: np.ndarray

    def of(self, coordinates: np.ndarray) -> np.ndarray:
        return self.labels[nearest_at_any_scale(coordinates, self.targets)]


class Labelled(NamedTuple):
    rows: int
    kept: np.ndarray | None
    labelings: list[np.ndarray]
    leading: Cells | None
    """The ids, or the rows as typed, if they are to be written."""


class _Seen(NamedTuple):
    """What a pass learns of a block, besides its own result."""

    rows: int
    points: int
    ids: np.ndarray | None = None
    variation: Variation | None = None


class _Drawn(NamedTuple):
    hashes: np.ndarray
    rows: np.ndarray
    ids: np.ndarray
    values: np.ndarray
    points: np.ndarray

    def least(self, size: int) -> _Drawn:
        """The rows with the smallest hashes, still in the input's order."""
        if len(self.rows) <= size:
            return self
        chosen = np.sort(np.argpartition(self.hashes, size)[:size])
        return _Drawn(*(column[chosen] for column in self))


@dataclass
class Passes:
    stream: Stream
    metric: str
    work: Work
    workers: Mapper | None
    """Other processes, if any."""
    measures_variation: bool
    rows: int = 0
    points: int = 0
    variation: Variation | None = None
    """These three are known after the first pass."""

    @property
    def origin(self) -> Origin:
        stream, dropped = self.stream, self.rows - self.points
        return Origin(
            self.rows,
            dropped,
            stream.tab_separated,
            stream.feature_names,
            stream.left_out,
            self.variation,
        )

    def random_sample(self, size: int, seed: int) -> Rows:
        held: list[_Drawn] = []
        for drawn in self._over(partial(_draw, size, seed), "Sampling"):
            held.append(drawn)
            if sum(len(part.rows) for part in held) > 2 * size:
                held = [_joined(held).least(size)]
        return self._as_rows(_joined(held).least(size))

    def gathered(self) -> Rows:
        """All the rows, in memory."""
        count = self.rows or self.stream.count_rows()
        require_memory(
            count * (40 * len(self.stream.feature_names) + 150),
            f"Holding {count:,} rows",
            "Assignments from a random sample, or from birch, need no more than a block.",
        )
        ids, held = [], []
        for block_ids, drawn in self._over(_everything, "Reading"):
            ids.append(block_ids)
            held.append(drawn)
        drawn = _joined(held)
        rows = self._as_rows(drawn)
        if self.points < self.rows:
            rows.ids, rows.kept = np.concatenate(ids), drawn.rows
        rows.typed = lambda delimiter: (
            self.stream.column_names,
            self._over(partial(_typed, delimiter), "Writing"),
        )
        return rows

    def summaries(self, most: int) -> birch.Summaries:
        return birch.combine(self._over(partial(_summarise, most), "Summarising"), most)

    def labelled(
        self, labellers: list[Labeller], delimiter: str | None = None, append: bool = False
    ) -> Iterator[Labelled]:
        return self._over(partial(_label, labellers, delimiter, append), "Labelling")

    def _as_rows(self, drawn: _Drawn) -> Rows:
        features = Features(drawn.values, drawn.points, np.ones(drawn.points.shape[1], bool))
        return Rows(drawn.ids, None, features, partial(measure, drawn.points, self.metric))

    def _over(self, function: Callable[[Block, np.ndarray], Value], stage: str) -> Iterator[Value]:
        """`function` of each block and its coordinates, in order."""
        total = self.rows or self.stream.tasks[-1].first_row
        rows = points = 0
        repeats, is_first = RepeatedIds(self.work), not self.rows
        inspect = partial(_inspect, self.measures_variation) if is_first else _count
        for seen, value in self._map(partial(_on_block, function, inspect, self.metric)):
            rows, points = rows + seen.rows, points + seen.points
            if seen.ids is not None:
                repeats.add(seen.ids)
            if seen.variation is not None:
                before = self.variation
                self.variation = pooled(before, seen.variation) if before else seen.variation
            self.work.progress(stage, rows, total or None)
            yield value
        if not points:
            raise nothing_kept_error()
        self.rows, self.points = rows, points

    def _map(self, function: Callable[[Block], Value]) -> Iterator[Value]:
        on_task = partial(_on_task, function, self.stream.without_tasks())
        for can_seek, tasks in groupby(self.stream.tasks, lambda task: task.span is not None):
            if self.workers or can_seek:
                for values in (self.workers or self.work.map)(on_task, tasks):
                    yield from values
            else:  # A compressed file is one task, so its results must not wait for its end.
                blocks = (block for task in tasks for block in self.stream.blocks(task))
                yield from self.work.map(function, blocks)


def _on_task(function: Callable[[Block], Value], stream: Stream, task: Task) -> list[Value]:
    return [function(block) for block in stream.blocks(task)]


def _on_block(
    function: Callable[[Block, np.ndarray], Value],
    inspect: Callable[[Block, np.ndarray], _Seen],
    metric: str,
    block: Block,
) -> tuple[_Seen, Value]:
    with naming_rows(block.place):
        coordinates = embedded(block.points, metric)
        seen = inspect(block, coordinates)
    return seen, function(block, coordinates)


def _count(block: Block, _: np.ndarray) -> _Seen:
    return _Seen(len(block.ids), len(block.points))


def _inspect(measures_variation: bool, block: Block, coordinates: np.ndarray) -> _Seen:
    exponent_for_differences(coordinates)  # A cell that defeats it is best named now.
    are_ids_compared = block.ids.dtype == object and block.first_row < _MOST_IDS_COMPARED
    return _count(block, coordinates)._replace(
        ids=block.ids if are_ids_compared else None,
        variation=variation_of(block.values) if measures_variation and len(block.values) else None,
    )


def _joined(parts: list[_Drawn]) -> _Drawn:
    return _Drawn(*map(np.concatenate, zip(*parts, strict=True)))


def _draw(size: int, seed: int, block: Block, _: np.ndarray) -> _Drawn:
    kept = np.arange(len(block.ids)) if block.kept is None else block.kept
    rows = block.first_row + kept
    return _Drawn(row_hashes(seed, rows), rows, block.ids[kept], block.values, block.points).least(
        size
    )


def _everything(block: Block, coordinates: np.ndarray) -> tuple[np.ndarray, _Drawn]:
    return block.ids, _draw(len(block.ids), 0, block, coordinates)


def _typed(delimiter: str, block: Block, _: np.ndarray) -> Cells:
    return block.typed(delimiter)


def _summarise(most: int, _: Block, coordinates: np.ndarray) -> birch.Summaries:
    return birch.summarise(coordinates, most)


def _label(
    labellers: list[Labeller], delimiter: str | None, append: bool, block: Block, points: np.ndarray
) -> Labelled:
    leading = None
    if delimiter:
        leading = block.typed(delimiter) if append else render(block.ids, delimiter)
    return Labelled(
        len(block.ids), block.kept, [labeller.of(points) for labeller in labellers], leading
    )
