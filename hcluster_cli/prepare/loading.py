"""All the rows of delimited files in memory, with the steps that need them all at once."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.io.table.cells import shown
from hcluster_cli.io.table.grid import join_strings
from hcluster_cli.io.text import Cells
from hcluster_cli.metrics.measure import Level
from hcluster_cli.runtime.memory import require_memory
from hcluster_cli.runtime.work import Work

from .dataset import HeldBatches
from .reader import Parsed, Reader
from .rows import Rows
from .sanity import refuse_matrix, refuse_totals_column, warn_of_counters

Lines = list[tuple[str, np.ndarray]]
"""For each chunk, its file's name and each row's line."""


def load_table(reader: Reader, work: Work) -> tuple[HeldBatches, Reader]:
    """Read and check the whole table. Return it, and the reader whose choice of ids has held."""
    rows, levels, missing_error = read_whole(reader, work)
    while reader.roles.id_is_guess and len(set(rows.ids)) < len(rows.ids):
        reader = reader.without_id()
        rows, levels, missing_error = read_whole(reader, work)
    info, options = reader.info(), reader.options
    # A triangle of distances has missing cells, which are not what is wrong with it.
    if not options.points and not info.is_text.any():
        refuse_matrix(rows.values, reader.name)
    if not options.points and options.transpose:
        refuse_totals_column(reader.roles.feature_names, reader.name)
    if missing_error:
        raise missing_error
    if options.transpose:
        return _transposed(reader, rows), reader
    warn_of_counters(rows.values, reader.roles.feature_names, work)
    return HeldBatches(rows, replace(info, levels=levels)), reader


def read_whole(reader: Reader, work: Work) -> tuple[Rows, np.ndarray, DataError | None]:
    """Join all chunks. Return the rows, each feature's `Level`, and any missing cell's error."""
    numbers = bytearray()  # It grows in place, where joining arrays would take a second copy.
    chunk_ids, texts, missing_error = [], [], None
    lines: Lines = []
    for parsed in work.map(lambda task: reader.parse(*task), reader.chunks()):
        if not lines:
            _check_memory(reader, parsed)
        numbers += parsed.numbers.tobytes()
        chunk_ids += [] if parsed.ids is None else [parsed.ids]
        texts.append(parsed.categories)
        lines.append((parsed.table.source.name, parsed.grid.lines))
        missing_error = missing_error or reader.missing_error(parsed)
        work.progress("Reading", len(lines), None)
    count = sum(len(own) for _, own in lines)
    values = np.frombuffer(numbers).reshape(count, len(reader.numeric))
    levels = np.full(len(reader.roles.features), Level.INTERVAL)
    if len(reader.textual):
        values = _with_text(values, np.concatenate(texts), levels, reader, lines)
    ids = np.concatenate(chunk_ids) if chunk_ids else np.arange(1, count + 1)

    def typed(delimiter: str) -> Iterator[Cells]:
        return work.map(lambda task: task[0].grid(task[1]).joined(delimiter), reader.chunks())

    rows = Rows(ids, values, values, place=partial(place_of_row, lines, ids), typed=typed)
    return rows, levels, missing_error


def place_of_row(lines: Lines, ids: np.ndarray, row: int) -> str:
    """Name a row by its file, line and id."""
    text = str(ids[row])
    is_plain = text.isprintable() and len(text) <= 40
    return f"{_file_and_line(lines, row)} (id {text if is_plain else shown(text)})"


def _file_and_line(lines: Lines, row: int) -> str:
    for name, own in lines:
        if row < len(own):
            return f"{name}, line {own[row]}"
        row -= len(own)
    raise IndexError(row)


def _check_memory(reader: Reader, first: Parsed) -> None:
    """Judge the whole by the first chunk. A compressed file is at least as large as it seems."""
    file_bytes = sum(Path(table.source.path).stat().st_size for table in reader.tables)
    if file_bytes > 10 * len(first.grid.text) > 0:
        needed = first.numbers.nbytes * file_bytes // len(first.grid.text)
        way_out = "Choose fewer --columns, or use cure or birch, which read in blocks."
        require_memory(needed, f"Reading {reader.name}", way_out)


def _with_text(
    numbers: np.ndarray, texts: np.ndarray, levels: np.ndarray, reader: Reader, lines: Lines
) -> np.ndarray:
    """Return the numeric and the text features together, and fill in the latter's `levels`."""
    from .categories import encode  # This imports pandas.

    def place(column: int, row: int) -> str:
        return f"{_file_and_line(lines, row)}, column {shown(reader.roles.feature_names[column])}"

    is_text = np.array(reader.roles.categorical)
    values = np.empty((len(numbers), len(is_text)))
    values[:, ~is_text] = numbers
    for column, cells in zip(np.flatnonzero(is_text), texts.T, strict=True):
        values[:, column], levels[column] = encode(cells, partial(place, int(column)))
    return values


def _transposed(reader: Reader, rows: Rows) -> HeldBatches:
    """Make the columns the rows. The header gives the ids, and the ids name the features."""
    table, prefix = reader.tables[0], "row_" if reader.roles.id is None else ""
    names = [f"{prefix}{row_id}" for row_id in rows.ids.tolist()]
    ids = np.array(reader.roles.feature_names, object)
    if table.layout.header is None:
        ids = np.arange(1, len(ids) + 1)

    def place(row: int) -> str:
        return table.place(table.layout.start.line, reader.numeric[row])

    def typed(delimiter: str) -> Iterator[Cells]:
        cells = [own.grid(chunk).strings(reader.numeric) for own, chunk in reader.chunks()]
        heading = np.array([list(map(str, ids))], object)
        yield join_strings(np.concatenate([heading, *cells]).T, delimiter)

    values, is_text = np.ascontiguousarray(rows.values.T), np.zeros(len(names), bool)
    info = replace(reader.info(), column_names=["id", *names], feature_names=names, is_text=is_text)
    return HeldBatches(Rows(ids, values, values, place=place, typed=typed), info)
