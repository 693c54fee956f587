"""A whole table in memory, as points."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.formats.source import Source
from hcluster_cli.formats.table.grid import join_strings
from hcluster_cli.formats.text import Cells
from hcluster_cli.geometry.memory import require_memory
from hcluster_cli.geometry.work import Work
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
        within = row
        for name, lines in self._lines:
            if within < len(lines):
                return describe_row(name, lines[within], self.ids[row])
            within -= len(lines)
        raise IndexError(point_row)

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
    ids, values = contents.ids, contents.values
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
    if len(reader.textual):
        values = _with_codes(values, np.concatenate(categories), reader.roles.categorical)
    all_ids = np.concatenate(ids) if ids else np.arange(1, count + 1)
    return _Contents(all_ids, values, lines, missing_error)


def _check_memory(reader: Reader, first: Rows) -> None:
    """Judges the whole by the first block. A compressed file is at least as large as it seems."""
    file_bytes = sum(Path(table.source.path).stat().st_size for table in reader.tables)
    if file_bytes > 10 * len(first.grid.text) > 0:
        needed = first.numbers.nbytes * file_bytes // len(first.grid.text)
        way_out = "Choose fewer --columns, or use cure or birch, which read in blocks."
        require_memory(needed, f"Reading {reader.name}", way_out)


def _with_codes(numbers: np.ndarray, categories: np.ndarray, categorical: list[bool]) -> np.ndarray:
    import pandas as pd

    values = np.empty((len(numbers), len(categorical)))
    values[:, np.logical_not(categorical)] = numbers
    for column, strings in zip(np.flatnonzero(categorical), categories.T, strict=True):
        codes, _ = pd.factorize(strings, sort=True)
        values[:, column] = np.where(codes < 0, np.nan, codes)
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
