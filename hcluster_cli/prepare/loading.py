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
from hcluster_cli.io.table.grid import Columns, Table, Writable
from hcluster_cli.io.text import joined_cells
from hcluster_cli.io.writing import as_arrow
from hcluster_cli.runtime.memory import require_memory
from hcluster_cli.runtime.work import Work

from .categories import Texts, Vocabulary, joined_texts
from .dataset import HeldBatches
from .fitted import FittedPreparation
from .fitting import fit_file_steps
from .matching import find_named
from .reader import Parsed, Reader
from .rows import Rows
from .scanning import Scanned, scan
from .symbols import write_as_symbols

Lines = list[tuple[Table, np.ndarray]]
"""For each chunk, its file and each row's line."""

# Room that is never written to takes no memory, and spares growing.
_MARGIN = 1.02


class Joined(NamedTuple):
    """The rows of some chunks, whose texts have not been coded yet."""

    ids: np.ndarray
    numbers: np.ndarray
    texts: Texts
    weights: np.ndarray | None
    lines: Lines

    def rows(self, reader: Reader) -> Rows:
        """Return the rows, with their texts as the reader codes them."""
        values = reader.values(self.numbers, self.texts, partial(_file_and_line, self.lines))
        place = partial(place_of_row, self.lines, self.ids)
        return Rows(self.ids, values, values, place=place, weights=self.weights)


def load_table(reader: Reader, work: Work) -> tuple[HeldBatches, Reader]:
    """Read and check the whole table. Return it, and the reader whose choices have held."""

    def collect(reader: Reader, chunks: Iterator[Scanned]) -> Joined:
        return joined_chunks(reader, (scanned.parsed for scanned in chunks))

    reader, joined = scan(reader, collect, math.inf, work)
    vocabulary = Vocabulary(reader.roles.text_features)
    vocabulary.add(joined.texts)
    reader = replace(reader, codings=vocabulary.codings(work.warn))
    rows = replace(joined.rows(reader), grids=partial(reader.grids, work))
    if reader.options.transpose:
        return _transposed(reader, rows, work), reader
    return HeldBatches(rows, reader.info()), reader


def joined_chunks(
    reader: Reader, chunks: Iterable[Parsed], rows: int = 0, first: int = 0
) -> Joined:
    """Join chunks that begin at the table's row `first`. `rows` is their number, if it is known."""
    numbers, count = np.empty((rows, np.count_nonzero(~reader.roles.is_text)), reader.dtype), 0
    chunk_ids, texts, weights = [], [], []
    lines: Lines = []
    for parsed in chunks:
        stop = count + len(parsed.grid)
        if stop > len(numbers):
            numbers = _with_room(numbers, stop, reader, parsed)
        if parsed.numbers.itemsize > numbers.itemsize:
            numbers = _widened(numbers, count)
        numbers[count:stop], count = parsed.numbers, stop
        chunk_ids += [] if parsed.ids is None else [parsed.ids]
        weights += [] if parsed.weights is None else [parsed.weights]
        texts.append(parsed.texts)
        lines.append((parsed.table, parsed.grid.lines))
    numbers.resize((count, numbers.shape[1]), refcheck=False)
    ids = np.concatenate(chunk_ids) if chunk_ids else np.arange(first + 1, first + count + 1)
    return Joined(
        ids, numbers, joined_texts(texts), np.concatenate(weights) if weights else None, lines
    )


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
        max(rows, len(values) * 9 // 8) if len(values) else max(rows, expected_rows(reader, parsed))
    )
    needed = (rows - len(values)) * values.shape[1] * values.itemsize
    way_out = "Choose fewer --columns, or use cure or birch, which read in blocks."
    require_memory(needed, f"Reading {reader.name}", way_out)
    if not len(values):
        return np.empty((rows, values.shape[1]), values.dtype)
    values.resize((rows, values.shape[1]), refcheck=False)  # In place, without a second copy.
    return values


def _widened(values: np.ndarray, filled: int) -> np.ndarray:
    """Return a table of float64 with the same room, and the rows that are `filled` so far."""
    require_memory(8 * values.size, "Reading these allele calls", "Choose fewer rows or --columns.")
    wide = np.empty(values.shape)
    wide[:filled] = values[:filled]
    return wide


def expected_rows(reader: Reader, first: Parsed) -> int:
    """Estimate the rows by the first chunk, without other kinds of file, which may be denser."""
    source = first.table.source
    is_plain = [
        own.source.kind == TEXT and own.source.packing == source.packing for own in reader.tables
    ]
    size = sum(own.source.size for own in compress(reader.tables, is_plain))
    files = size / source.size if source.kind == TEXT else 1
    return int(_MARGIN * files * len(first.grid) / first.share)


def _transposed(reader: Reader, rows: Rows, work: Work) -> HeldBatches:
    """Make the columns the rows. The header gives the ids, and the ids name the features."""
    table, info, expected = reader.tables[0], reader.info(), reader.expected
    as_in_file = replace(
        reader.options, transpose=False, top_rows=None if expected else reader.options.top_rows
    )
    info.fitted = replace(info.fitted, options=as_in_file)
    has_text = bool(info.fitted.codings)
    if has_text:
        write_as_symbols(rows.values, info.fitted.codings)
    rows = fit_file_steps(info, HeldBatches(rows, info).map).top_of(rows)
    prefix = "row_" if reader.roles.id is None else ""
    names = [f"{prefix}{row_id}" for row_id in rows.kept_ids.tolist()]
    fitted = FittedPreparation(reader.options, names)
    if expected:
        fitted = replace(expected.fitted, options=reader.options)
        wanted = range(len(fitted.names))
        rows = rows.keeping(np.array(find_named(wanted, fitted.names, names, reader.name, "row")))
    fitted = replace(fitted, is_transposed_text=has_text)
    ids = np.array(reader.roles.feature_names, object)
    if table.header is None:
        ids = np.arange(1, len(ids) + 1)
    values = points = np.ascontiguousarray(rows.values.T)
    if rows.points is not rows.values:
        points = np.ascontiguousarray(rows.points.T)

    def place(row: int) -> str:
        return f"{table.source.name}, column {shown(reader.roles.feature_names[row])}"

    def grids() -> list[tuple[int, Writable]]:
        cells = None
        if not reader.types.list_lengths:
            parts = [grid.strings(reader.roles.features) for _, grid in reader.grids(work)]
            cells = np.concatenate(parts)[rows.positions].T
        return [(0, _Transposed(ids, rows.values.T, cells, fitted.holds_symbols))]

    columns = np.arange(1, len(fitted.names) + 1)
    info = replace(info, fitted=fitted, column_names=["id", *fitted.names], feature_columns=columns)
    return HeldBatches(Rows(ids, values, points, place=place, grids=grids), info)


class _Transposed(NamedTuple):
    """A table's columns as rows, with their cells as typed unless they came from lists."""

    ids: np.ndarray
    values: np.ndarray
    cells: np.ndarray | None
    are_symbols: bool
    """Whether the values are codes, which mean nothing to the user."""

    def arrays(self, columns: Columns | None = None) -> list[pa.Array]:
        chosen = range(self.values.shape[1] + 1) if columns is None else columns
        table = self.cells if self.are_symbols and self.cells is not None else self.values
        return [as_arrow(table[:, at - 1] if at else self.ids) for at in chosen]

    def written(self, delimiter: str) -> list[pa.Array]:
        if self.cells is None:
            return self.arrays()
        table = np.column_stack([self.ids.astype(str).astype(object), self.cells])
        return [joined_cells(as_arrow(table.ravel()), table.shape[1], delimiter)]
