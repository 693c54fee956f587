"""The assignments: each row's id or cells, any metadata, and then its cluster under each cut."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from hcluster_cli.dendrogram.order import leaf_order
from hcluster_cli.io import arrow
from hcluster_cli.io.assignments import for_all_rows, headings
from hcluster_cli.io.names import TYPED_SUFFIXES
from hcluster_cli.io.target import Target
from hcluster_cli.io.writing import Column, NamedColumns, as_arrow, block_slices, blocks_bytes
from hcluster_cli.prepare.appending import Render
from hcluster_cli.prepare.info import TableInfo
from hcluster_cli.prepare.riding import Riders
from hcluster_cli.prepare.rows import Rows
from hcluster_cli.runtime.work import Work

if TYPE_CHECKING:  # `assign` needs none of what these import.
    from hcluster_cli.clustering.labelling import StreamedClustering
    from hcluster_cli.clustering.results import HeldClustering

    from .request import Output

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".tab": "\t"}


def table_form(info: TableInfo, target: Target) -> str:
    """Return the suffix of a typed output, or else the delimiter."""
    if target.suffix in TYPED_SUFFIXES:
        return target.suffix
    return delimiter_for(target, "\t" if info.tab_separated else ",")


def delimiter_for(target: Target, default: str = ",") -> str:
    """Return the delimiter that an output's name asks for, if it asks for one."""
    return _DELIMITERS.get(target.suffix, default)


def id_column(ids: np.ndarray, info: TableInfo, form: str) -> Column:
    """Return the ids to write: as integers, if both the input and the output store types."""
    kind = info.appending.id_type if info.appending and form in TYPED_SUFFIXES else None
    return arrow.cast(arrow.from_numpy(ids, ids != ""), kind) if kind else ids


class Extract(NamedTuple):
    """What is written of a batch. It is made where that was read, so that little comes back."""

    cells: list[pa.Array]
    kept: np.ndarray | None
    ids: np.ndarray | None
    """For the metadata, if there is any."""


class Leading:
    """The columns before the clusters: the id and those that are kept, or all that are appended."""

    def __init__(self, riders: Riders, append: bool, keep: tuple[str, ...], form: str, work: Work):
        info, own_count = riders.info, riders.own_count
        self._info, self._metadata, self._form, self._work = info, riders.metadata, form, work
        chosen = list(range(len(riders.names))) if append else riders.find(keep, "--keep")
        own = [column for column in chosen if column < own_count]
        self._joined = [column - own_count for column in chosen if column >= own_count]
        self._has_id = not (append and own)
        self._render: Render | None = None
        if own and info.appending:
            self._render = info.appending.renderer(form, work, None if append else own)
        # The table's cells are gathered before the metadata's, and then put in the order typed.
        gathered = np.argsort(np.array(chosen) >= own_count, kind="stable")
        self._order = None if append else [0, *(np.argsort(gathered) + 1).tolist()]
        names = [riders.names[column] for column in chosen]
        first = ["id"] if self._has_id else names[:own_count]
        self.names = headings(first, names[0 if self._has_id else own_count :], work)

    @property
    def extract(self) -> Callable[[Rows], Extract]:
        """Return what to take of a batch. It may be sent to another process."""
        ids = partial(id_column, info=self._info, form=self._form) if self._has_id else None
        return partial(_extract, ids, self._render, bool(self._metadata))

    def of_held(self, rows: Rows) -> Iterator[list[Column]]:
        """Yield the columns block by block. Cells are read again, and so are never all held."""
        render, count, start = self._render, len(rows.ids), 0
        if render:
            blocks: Iterable[list] = self._work.map(lambda task: render(*task), rows.grids())
        else:
            parts = block_slices(count, len(self.names) + 1, self._work)
            blocks = ([rows.ids[part]] for part in parts)
        for cells in blocks:
            ids = rows.ids[start : (start := start + len(cells[0]))]
            first = [id_column(ids, self._info, self._form)] if self._has_id else []
            yield self._completed(
                [*first, *(cells if render else ())], ids if self._joined else None
            )
            self._work.progress("Writing", start, count)

    def of_points(self, rows: Rows, points: np.ndarray) -> NamedColumns:
        """Return the kept cells of these points, or empty ones for -1."""
        if len(self.names) == 1:
            return []
        places = arrow.from_numpy(rows.positions[points], points >= 0)
        _, *whole = _whole_columns(block for block in self.of_held(rows))
        pairs = zip(self.names[1:], whole, strict=True)
        return [(name, arrow.call("take", cells, places)) for name, cells in pairs]

    def streamed(
        self, names: Sequence[str], batches: Iterable[tuple[Extract, Sequence[np.ndarray]]]
    ) -> Iterator[bytes]:
        """Yield the table of batches whose points have further columns of these names."""

        def blocks() -> Iterator[list]:
            for (cells, kept, ids), columns in batches:
                spread = (for_all_rows(own, kept, len(cells[0])) for own in columns)
                yield [*self._completed(cells, ids), *spread]

        yield from blocks_bytes(
            headings(self.names, names, self._work), blocks(), self._form, self._work
        )
        if self._metadata:
            self._metadata.report(self._work)

    def _completed(self, cells: list, ids: np.ndarray | None) -> list[Column]:
        """Add the metadata of these ids to the table's own cells."""
        if self._metadata and ids is not None:
            cells = [*cells, *self._metadata.cells(self._metadata.rows_of(ids), self._joined)]
        return cells if self._order is None else [cells[at] for at in self._order]


def _extract(
    id_cells: Callable[[np.ndarray], Column] | None,
    render: Render | None,
    needs_ids: bool,
    batch: Rows,
) -> Extract:
    cells = [as_arrow(id_cells(batch.ids))] if id_cells else []
    if render:
        cells += _whole_columns(render(*task) for task in batch.grids())
    return Extract(cells, batch.kept, batch.ids if needs_ids else None)


def _whole_columns(blocks: Iterable[Sequence[Column]]) -> list[pa.Array]:
    return [pa.concat_arrays(list(map(as_arrow, own))) for own in zip(*blocks, strict=True)]


def held_assignments(
    clustering: "HeldClustering", output: "Output", riders: Riders, form: str, work: Work
) -> Iterator[bytes]:
    """Yield the assignments of rows that are in memory."""
    fit, rows, count = clustering.fit, clustering.rows, len(clustering.rows.ids)
    leading = Leading(riders, output.append, output.keep, form, work)
    names = headings(leading.names, [cut.name for cut in fit.cuts], work)
    columns = [for_all_rows(labels, rows.kept, count) for labels in clustering.labels]
    blocks = _side_by_side(leading.of_held(rows), columns)
    if output.leaf_order and (tree := fit.whole_tree):  # Rows that are not in the tree come last.
        order = np.append(
            rows.positions[leaf_order(tree).order], np.delete(np.arange(count), rows.positions)
        )
        whole, parts = _whole_columns(blocks), block_slices(count, len(names), work)
        blocks = ([arrow.call("take", own, order[part]) for own in whole] for part in parts)
    yield from blocks_bytes(names, blocks, form, work)


def _side_by_side(leading: Iterable[list], columns: list[np.ndarray]) -> Iterator[list]:
    start = 0
    for block in leading:
        stop = start + len(block[0])
        yield [*block, *(column[start:stop] for column in columns)]
        start = stop


def stream_rows(
    clustering: "StreamedClustering", output: "Output", riders: Riders, target: Target, work: Work
) -> None:
    """Label the rows as they are read, and write them if the main output is the assignments."""
    fit = clustering.fit
    if output.format != "assignments":
        deque(clustering.label_batches(lambda _: None), maxlen=0)
        return
    leading = Leading(riders, output.append, output.keep, table_form(fit.info, target), work)
    batches = clustering.label_batches(leading.extract)
    target.write(leading.streamed([cut.name for cut in fit.cuts], batches))
    # Even if the reader has left, other outputs need the clusters' numbers.
    if output.shows_tree or output.save_model:
        deque(batches, maxlen=0)
