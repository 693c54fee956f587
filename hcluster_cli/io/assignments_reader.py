"""Reading the assignments of an earlier run, in any form that they are written in."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hcluster_cli.errors import DataError
from hcluster_cli.runtime.work import Work

from . import arrow
from .merges import COLUMNS as MERGE_COLUMNS
from .read_back import folded_header, open_written, read_cells
from .source import Source
from .table.cells import list_names, shown
from .table.grid import Table


class Assignments(NamedTuple):
    """Rows by their ids, with their numbers under each cut. An empty cell is 0."""

    ids: pa.Array
    labels: list[np.ndarray]


def read_assignments(
    source: Source, cuts: Sequence[str], ids: pa.Array, id_name: str | None, work: Work
) -> Assignments:
    """Read the columns of these cuts, for a table that has these `ids` under `id_name`."""
    table = open_written(source, cuts[0])
    header = folded_header(table)
    if set(MERGE_COLUMNS).issubset(header) or header[:2] == ["cluster", "size"]:
        raise DataError(f"{source.name} describes clusters or merges, and holds no assignments.")
    columns = [_cut_column(table, name, cuts) for name in cuts]
    others = [at for at in range(table.width) if at not in columns and at not in table.list_lengths]
    id_names = ["id"] if id_name is None else [id_name.strip().casefold(), "id"]
    named = [at for name in id_names for at in others if header[at] == name]
    if not (candidates := named or others):
        raise DataError(f"{source.name} has no column of ids.")
    cells = read_cells(table, [*candidates, *columns], work)
    if not len(cells.lines):
        raise DataError(f"{source.name} has no rows.")

    def shared(column: int) -> int:
        found = arrow.call("unique", cells.columns[column])
        if not named and column:  # A measurement may equal an id by chance.
            found = arrow.call("filter", found, arrow.matches(found, "[^0-9.]"))
        return arrow.call("is_in", found, options=arrow.compute.SetLookupOptions(ids)).true_count

    key = max(candidates, key=shared) if len(set(candidates)) > 1 else candidates[0]
    labels = [cells.whole_numbers(column, may_be_empty=True) for column in columns]
    return Assignments(cells.columns[key], labels)


def _cut_column(table: Table, name: str, cuts: Sequence[str]) -> int:
    """Find a cut's column. If the input had its heading, it is a later one with a number after."""
    header = folded_header(table)
    if name not in header:
        raise DataError(
            f"{table.source.name} has no column {shown(name)}, only "
            f"{list_names(table.header or ())}. Give the cuts that wrote it; to start a further "
            "cut, add an empty column with that heading."
        )
    headings = [name]
    for numbered in (f"{name}_{number}" for number in count(2)):
        if numbered not in cuts and numbered not in header:
            break
        if numbered not in cuts:
            headings.append(numbered)
    return max(at for at, heading in enumerate(header) if heading in headings)
