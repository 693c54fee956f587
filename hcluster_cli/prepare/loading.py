"""All the rows of a table's files in memory, with the steps that need them all at once."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hcluster_cli.io.kinds import TEXT
from hcluster_cli.io.table.cells import shown
from hcluster_cli.io.table.grid import Table, Writable
from hcluster_cli.io.text import joined_cells
from hcluster_cli.io.writing import as_arrow
from hcluster_cli.metrics.measure import Level
from hcluster_cli.runtime.memory import require_memory
from hcluster_cli.runtime.work import Work

from .dataset import HeldBatches
from .reader import Parsed, Reader
from .rows import Rows
from .scanning import Scanned, scan

Lines = list[tuple[Table, np.ndarray]]
"""For each chunk, its file and each row's line."""

# Room that is never written to takes no memory, and spares growing.
_MARGIN = 1.02


def load_table(reader: Reader, work: Work) -> tuple[HeldBatches, Reader]:
    """Read and check the whole table. Return it, and the reader whose choices have held."""

    def collect(reader: Reader, chunks: Iterator[Scanned]) -> tuple[Rows, np.ndarray]:
        return joined_rows(reader, (scanned.parsed for scanned in chunks), work)

    reader, (rows, levels) = scan(reader, collect, math.inf, work)
    if reader.options.transpose:
        return _transposed(reader, rows, work), reader
    return HeldBatches(rows, replace(reader.info(), levels=levels)), reader


def joined_rows(reader: Reader, chunks: Iterable[Parsed], work: Work) -> tuple[Rows, np.ndarray]:
    """Join all chunks. Return the rows, and each feature's `Level`."""
    roles, count = reader.roles, 0
    values = np.empty((0, np.count_nonzero(~roles.is_text)), reader.dtype)
    chunk_ids, texts = [], []
    lines: Lines = []
    for parsed in chunks:
        stop = count + len(parsed.grid)
        if stop > len(values):
            values = _with_room(values, stop, reader, parsed)
        values[count:stop], count = parsed.numbers, stop
        chunk_ids += [] if parsed.ids is None else [parsed.ids]
        texts += [reader.categories(parsed.grid)] if len(roles.textual) else []
        lines.append((parsed.table, parsed.grid.lines))
    values.resize((count, values.shape[1]), refcheck=False)
    levels = np.full(len(roles.is_text), Level.INTERVAL)
    if texts:
        values = _with_text(values, np.concatenate(texts), levels, reader, lines)
    ids = np.concatenate(chunk_ids) if chunk_ids else np.arange(1, count + 1)
    place = partial(place_of_row, lines, ids)
    return Rows(ids, values, values, place=place, grids=partial(reader.grids, work)), levels


def place_of_row(lines: Lines, ids: np.ndarray, row: int) -> str:
    """Name a row by its file, line and id."""
    text = str(ids[row])
    is_plain = text.isprintable() and len(text) <= 40
    return f"{_file_and_line(lines, row)} (id {text if is_plain else shown(text)})"


def _file_and_line(lines: Lines, row: int) -> str:
    for table, own in lines:
        if row < len(own):
            return table.row_place(own[row])
        row -= len(own)
    raise IndexError(row)


def _with_room(values: np.ndarray, rows: int, reader: Reader, parsed: Parsed) -> np.ndarray:
    """Make room for all the rows that the files seem to have, or else for an eighth more."""
    rows = (
        max(rows, len(values) * 9 // 8)
        if len(values)
        else max(rows, _expected_rows(reader, parsed))
    )
    needed = (rows - len(values)) * values.shape[1] * values.itemsize
    way_out = "Choose fewer --columns, or use cure or birch, which read in blocks."
    require_memory(needed, f"Reading {reader.name}", way_out)
    if not len(values):
        return np.empty((rows, values.shape[1]), values.dtype)
    values.resize((rows, values.shape[1]), refcheck=False)  # In place, without a second copy.
    return values


def _expected_rows(reader: Reader, first: Parsed) -> int:
    """Judge by the first chunk. Files of other kinds may be far denser, so they do not count."""
    source = first.table.source
    is_plain = [
        own.source.kind == TEXT and own.source.packing == source.packing for own in reader.tables
    ]
    size = sum(own.source.size for own in compress(reader.tables, is_plain))
    files = size / source.size if source.kind == TEXT else 1
    return int(_MARGIN * files * len(first.grid) / first.share)


def _with_text(
    numbers: np.ndarray, texts: np.ndarray, levels: np.ndarray, reader: Reader, lines: Lines
) -> np.ndarray:
    """Return the numeric and the text features together, and fill in the latter's `levels`."""
    from .categories import encode  # This imports pandas.

    def place(column: int, row: int) -> str:
        return f"{_file_and_line(lines, row)}, column {shown(reader.roles.feature_names[column])}"

    is_text = reader.roles.is_text
    values = np.empty((len(numbers), len(is_text)))
    values[:, ~is_text] = numbers
    for column, cells in zip(np.flatnonzero(is_text), texts.T, strict=True):
        values[:, column], levels[column] = encode(cells, partial(place, int(column)))
    return values


def _transposed(reader: Reader, rows: Rows, work: Work) -> HeldBatches:
    """Make the columns the rows. The header gives the ids, and the ids name the features."""
    table, prefix = reader.tables[0], "row_" if reader.roles.id is None else ""
    names = [f"{prefix}{row_id}" for row_id in rows.ids.tolist()]
    ids = np.array(reader.roles.feature_names, object)
    if table.header is None:
        ids = np.arange(1, len(ids) + 1)
    values, is_text = np.ascontiguousarray(rows.values.T), np.zeros(len(names), bool)

    def place(row: int) -> str:
        return f"{table.source.name}, column {shown(reader.roles.feature_names[row])}"

    def grids() -> list[tuple[int, Writable]]:
        cells = None
        if not reader.types.list_lengths:
            cells = np.concatenate(
                [grid.strings(reader.roles.numeric) for _, grid in reader.grids(work)]
            ).T
        return [(0, _Transposed(ids, rows.values.T, cells))]

    info = replace(reader.info(), column_names=["id", *names], feature_names=names, is_text=is_text)
    return HeldBatches(Rows(ids, values, values, place=place, grids=grids), info)


class _Transposed(NamedTuple):
    """A table's columns as rows, with their cells as typed unless they came from lists."""

    ids: np.ndarray
    values: np.ndarray
    cells: np.ndarray | None

    def arrays(self) -> list[pa.Array]:
        return list(map(as_arrow, [self.ids, *self.values.T]))

    def written(self, delimiter: str) -> list[pa.Array]:
        if self.cells is None:
            return self.arrays()
        table = np.column_stack([self.ids.astype(str).astype(object), self.cells])
        return [joined_cells(as_arrow(table.ravel()), table.shape[1], delimiter)]
