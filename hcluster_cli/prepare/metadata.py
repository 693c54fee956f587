"""A second table, joined by id, whose columns ride along and are never features."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from hcluster_cli.errors import DataError
from hcluster_cli.io import arrow
from hcluster_cli.io.source import Source
from hcluster_cli.io.table.cells import shown
from hcluster_cli.io.table.files import open_table
from hcluster_cli.io.table.grid import Grid, Table
from hcluster_cli.io.table.options import TableOptions
from hcluster_cli.io.table.selection import column_names
from hcluster_cli.io.text import cells_of
from hcluster_cli.runtime.work import Work

from .reader import Reader
from .roles import is_id_name


@dataclass
class Metadata:
    """The file's columns but its id. It counts the rows that are looked up, and those not found."""

    table: Table
    names: list[str]
    columns: list[pa.Array]
    row_of_id: dict[str, int]
    is_of_features: bool = False
    """Whether its ids name the table's features, and not its rows."""
    sought: int = 0
    lacking: int = 0
    first_lacking: str = ""

    @property
    def name(self) -> str:
        """Return what messages call the file."""
        return self.table.source.name

    def rows_of(self, ids: np.ndarray) -> np.ndarray:
        """Return the row that has each id, or -1."""
        texts = ids.tolist() if ids.dtype == object else list(map(str, ids.tolist()))
        rows = np.fromiter((self.row_of_id.get(text, -1) for text in texts), np.int64, len(ids))
        lacking = np.flatnonzero(rows < 0)
        if len(lacking) and not self.lacking:
            self.first_lacking = texts[lacking[0]]
        self.sought, self.lacking = self.sought + len(ids), self.lacking + len(lacking)
        return rows

    def cells(self, rows: np.ndarray, columns: Iterable[int]) -> list[pa.Array]:
        """Return these columns for these rows, with nulls for -1."""
        places = arrow.from_numpy(rows, rows >= 0)
        return [arrow.call("take", self.columns[column], places) for column in columns]

    def report(self, work: Work) -> None:
        """Refuse a file that has none of the ids that were sought, and warn if it lacks some."""
        if self.lacking == self.sought > 0:
            raise DataError(
                f"{self.name} has none of the table's ids, such as {shown(self.first_lacking)}. "
                "Put them in its first column, or name the table's own with --id. A file that "
                "describes the table's columns is for --annotate with --heatmap."
            )
        if self.lacking:
            work.warn(
                f"{self.name} has no row for {self.lacking:,} of {self.sought:,} ids, such as "
                f"{shown(self.first_lacking)}. Their metadata is empty."
            )


def read_metadata(
    source: Source,
    options: TableOptions,
    id_name: str,
    some_ids: np.ndarray,
    feature_names: Sequence[str] = (),
) -> Metadata:
    """Read the file, whose layout is its own. Its id column is the one with most of `some_ids`.

    If it has more of the `feature_names` than of those, it describes the features. So it does if it
    has as many, and they are fewer.
    """
    table = open_table(
        source, TableOptions(header=True, encoding=options.encoding, quote=options.quote)
    )
    header, grids = table.header, list(map(table.grid, table.chunks()))
    if not header or not sum(map(len, grids)):
        raise DataError(f"{source.name} needs a header, and rows below it.")
    key, found = _id_column(table, grids, list(map(str, some_ids.tolist())), id_name)
    is_of_features = False
    if feature_names:
        feature_key, features_found = _id_column(table, grids, list(feature_names), "")
        is_tied = features_found == found > 0 and len(feature_names) < len(some_ids)
        if is_of_features := features_found > found or is_tied:
            key = feature_key
    ids = np.concatenate([grid.strings([key])[:, 0] for grid in grids]).tolist()
    lines = np.concatenate([grid.lines for grid in grids])
    row_of_id: dict[str, int] = {}
    for row, text in enumerate(ids):
        if text and (earlier := row_of_id.setdefault(text, row)) != row:
            raise DataError(
                f"{table.place(lines[row], key)}: the id {shown(text)} appears twice, also in "
                f"{source.row_noun} {lines[earlier]}. Keep one row for each id."
            )
    columns = list(map(pa.concat_arrays, zip(*(grid.arrays() for grid in grids), strict=True)))
    del columns[key]
    return Metadata(table, [*header[:key], *header[key + 1 :]], columns, row_of_id, is_of_features)


def _id_column(table: Table, grids: list[Grid], ids: list[str], name: str) -> tuple[int, int]:
    """Return the column that has most of these ids, or has some and their name, and how many."""
    header = column_names(table.header, table.width)
    sought = arrow.compute.SetLookupOptions(arrow.from_strings(ids))

    def merit(column: int) -> tuple[bool, int, bool]:
        cells = pa.concat_arrays([grid.texts([column]) for grid in grids])
        found = arrow.call("is_in", arrow.call("unique", cells), options=sought).true_count
        has_the_name = header[column].casefold() == name.casefold()
        return found > 0 and has_the_name, found, is_id_name(header[column])

    merits = {own: merit(own) for own in range(table.width) if own not in table.list_lengths}
    key = max(merits, key=merits.__getitem__, default=0)
    return key, merits[key][1] if merits else 0


def transposed_riders(reader: Reader, work: Work) -> Metadata | None:
    """Return a transposed table's other columns, which describe what are now its features."""
    roles, names = reader.roles, reader.types.names
    others = sorted(set(range(len(names))) - {*roles.features, roles.id})
    if not others:
        return None
    grids = [grid for _, grid in reader.grids(work)]
    if roles.id is None:
        ids = [f"row_{row + 1}" for row in range(sum(map(len, grids)))]
    else:
        ids = np.concatenate([grid.strings([roles.id])[:, 0] for grid in grids]).tolist()
    parts = zip(*(grid.arrays(others) for grid in grids), strict=True)
    columns = [pa.concat_arrays(list(map(cells_of, own))) for own in parts]
    row_of_id = {text: row for row, text in enumerate(ids)}
    return Metadata(reader.tables[0], [names[own] for own in others], columns, row_of_id, True)
