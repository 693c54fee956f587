"""A whole table in memory, as points."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.formats.source import Source
from hcluster_cli.formats.table.cells import shown
from hcluster_cli.formats.table.grid import join_strings
from hcluster_cli.formats.text import Cells
from hcluster_cli.geometry.memory import require_memory
from hcluster_cli.geometry.metrics import Level
from hcluster_cli.geometry.work import Work
from hcluster_cli.prepare.loose import loose_values
from hcluster_cli.prepare.options import InputOptions
from hcluster_cli.prepare.reader import Reader, Rows, describe_row, open_reader
from hcluster_cli.prepare.scaling import Scaling, drop_incomplete, fit_scaling, nothing_kept_error
from hcluster_cli.prepare.suspicions import refuse_matrix, refuse_totals_column, warn_of_counters


class _Contents(NamedTuple):
    """The input's rows as they stand in the files."""

    ids: np.ndarray
    values: np.ndarray
    lines: list[tuple[str, np.ndarray]]
    """For each block, its file's name and each row's line."""
    levels: np.ndarray
    missing_error: DataError | None


@dataclass(frozen=True)
class Dataset:
    ids: np.ndarray
    """One for every input row."""
    kept: np.ndarray | None
    """The input rows that are in `points`, or None for all."""
    points: np.ndarray
    values: np.ndarray
    """The points before scaling: the same array if there is none."""
    categorical: np.ndarray
    """For each feature, whether its cells are text. Those have no mean and are not scaled."""
    levels: np.ndarray
    """For each feature, its `Level`."""
    feature_names: list[str]
    left_out: dict[str, str]
    tab_separated: bool
    _scaling: Scaling
    _reader: Reader
    _lines: list[tuple[str, np.ndarray]]
    _work: Work

    def unscale(self, points: np.ndarray) -> np.ndarray:
        return self._scaling.unscaled(points)

    def only(self, point_rows: np.ndarray) -> Dataset:
        kept = point_rows if self.kept is None else self.kept[point_rows]
        values = self.values[point_rows]
        points = values if self.points is self.values else self.points[point_rows]
        return replace(self, kept=kept, points=points, values=values)

    def place(self, point_row: int) -> str:
        row = point_row if self.kept is None else int(self.kept[point_row])
        reader = self._reader
        if reader.options.transpose:
            return reader.tables[0].place(reader.tables[0].layout.start.line, reader.numeric[row])
        return describe_row(*_file_and_line(self._lines, row), self.ids[row])

    @property
    def is_numbered(self) -> bool:
        """Whether the ids are only positions: our own, or the row numbers of R or pandas."""
        if self.ids.dtype != object:
            return True
        reader, column = self._reader, self._reader.roles.id
        if reader.options.transpose or reader.options.id is not None or column is None:
            return False
        is_unnamed = reader.survey.names[column].strip().lower() in ("", "unnamed: 0")
        first = int(self.ids[0] == "1")
        return is_unnamed and all(text == str(row) for row, text in enumerate(self.ids, first))

    def loose_values(self, point_rows: np.ndarray) -> np.ndarray:
        """Return all the cells of these rows as rough numbers, whether they are features or not."""
        if self._reader.options.transpose:
            return np.nan_to_num(self.values[point_rows])
        return loose_values(
            self._reader, point_rows if self.kept is None else self.kept[point_rows]
        )

    def typed(self, delimiter: str) -> tuple[list[str], Iterator[Cells]]:
        """The column names, and each input row's cells joined into a line, in blocks."""
        reader = self._reader
        if reader.options.transpose:
            return ["id", *self.feature_names], self._typed_columns(delimiter)
        blocks = self._work.map(lambda job: job[0].grid(job[1]).joined(delimiter), reader.pieces())
        return reader.survey.names, blocks

    def _typed_columns(self, delimiter: str) -> Iterator[Cells]:
        reader = self._reader
        blocks = [table.grid(piece).strings(reader.numeric) for table, piece in reader.pieces()]
        ids = np.array([list(map(str, self.ids))], object)
        yield join_strings(np.concatenate([ids, *blocks]).T, delimiter)


def load(sources: list[Source], options: InputOptions, work: Work) -> Dataset:
    reader = open_reader(sources, options)
    contents = _read_all(reader, work)
    while _guessed_id_repeats(reader, contents):
        reader = reader.without_id()
        contents = _read_all(reader, work)
    ids, values, levels = contents.ids, contents.values, contents.levels
    names, categorical = reader.roles.feature_names, np.array(reader.roles.categorical, bool)
    # A triangle of distances has missing cells, which are not what is wrong with it.
    if not options.points and not categorical.any():
        refuse_matrix(values, reader.name)
    if not options.points and options.transpose:
        refuse_totals_column(names, reader.name)
    if contents.missing_error:
        raise contents.missing_error
    if options.transpose:
        ids, names = _transposed_labels(reader, ids)
        values, categorical = np.ascontiguousarray(values.T), np.zeros(len(names), bool)
        levels = np.full(len(names), Level.INTERVAL)
    else:
        warn_of_counters(values, names, work)
    kept, values = drop_incomplete(values, options.missing)
    if not len(values):
        raise nothing_kept_error()
    scaling = fit_scaling(lambda summary: [work.call(summary, values)], options, names, categorical)
    points = scaling.scaled(scaling.filled(values))
    return Dataset(
        ids=ids,
        kept=kept,
        points=points,
        values=values,
        categorical=categorical,
        levels=levels,
        feature_names=names,
        left_out=reader.roles.left_out,
        tab_separated=reader.tab_separated,
        _scaling=scaling,
        _reader=reader,
        _lines=contents.lines,
        _work=work,
    )


def _read_all(reader: Reader, work: Work) -> _Contents:
    numbers = bytearray()  # It grows in place, where joining blocks would take a second copy.
    ids, categories = [], []
    lines: list[tuple[str, np.ndarray]] = []
    missing_error = None
    for rows in work.map(lambda job: reader.read(*job), reader.pieces()):
        if not lines:
            _check_memory(reader, rows)
        numbers += rows.numbers.tobytes()
        ids += [] if rows.ids is None else [rows.ids]
        categories.append(rows.categories)
        lines.append((rows.table.source.name, rows.grid.lines))
        missing_error = missing_error or reader.missing_error(rows)
        work.progress("Reading", len(lines), None)
    count = sum(len(block) for _, block in lines)
    values = np.frombuffer(numbers).reshape(count, len(reader.numeric))
    levels = np.full(len(reader.roles.features), Level.INTERVAL)
    if len(reader.textual):
        values = _with_text(values, np.concatenate(categories), levels, reader, lines)
    all_ids = np.concatenate(ids) if ids else np.arange(1, count + 1)
    return _Contents(all_ids, values, lines, levels, missing_error)


def _check_memory(reader: Reader, first: Rows) -> None:
    """Judges the whole by the first block. A compressed file is at least as large as it seems."""
    file_bytes = sum(Path(table.source.path).stat().st_size for table in reader.tables)
    if file_bytes > 10 * len(first.grid.text) > 0:
        needed = first.numbers.nbytes * file_bytes // len(first.grid.text)
        way_out = "Choose fewer --columns, or use cure or birch, which read in blocks."
        require_memory(needed, f"Reading {reader.name}", way_out)


def _file_and_line(lines: list[tuple[str, np.ndarray]], row: int) -> tuple[str, int]:
    within = row
    for name, block in lines:
        if within < len(block):
            return name, block[within]
        within -= len(block)
    raise IndexError(row)


def _with_text(
    numbers: np.ndarray,
    texts: np.ndarray,
    levels: np.ndarray,
    reader: Reader,
    lines: list[tuple[str, np.ndarray]],
) -> np.ndarray:
    """Return the numeric and the text features together, and fill in the latter's `levels`."""
    from hcluster_cli.prepare.categories import encode  # This imports pandas.

    def place(column: int, row: int) -> str:
        name, line = _file_and_line(lines, row)
        return f"{name}, line {line}, column {shown(reader.roles.feature_names[column])}"

    is_text = np.array(reader.roles.categorical)
    values = np.empty((len(numbers), len(is_text)))
    values[:, ~is_text] = numbers
    for column, cells in zip(np.flatnonzero(is_text), texts.T, strict=True):
        values[:, column], levels[column] = encode(cells, partial(place, int(column)))
    return values


def _guessed_id_repeats(reader: Reader, contents: _Contents) -> bool:
    if reader.roles.id is None or not reader.roles.id_is_guess:
        return False
    return len(set(contents.ids)) < len(contents.ids)


def _transposed_labels(reader: Reader, row_ids: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The header gives the ids, and the ids give the features' names."""
    prefix = "row_" if reader.roles.id is None else ""
    names = [f"{prefix}{row_id}" for row_id in row_ids.tolist()]
    if reader.tables[0].layout.header is None:
        return np.arange(1, len(reader.numeric) + 1), names
    return np.array(reader.roles.feature_names, object), names
