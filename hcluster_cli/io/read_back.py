"""Reading back a table that hcluster wrote, which a spreadsheet or a script may have saved anew."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from hcluster_cli.dendrogram.pairing import MOST_DIGITS
from hcluster_cli.errors import DataError
from hcluster_cli.runtime.work import Work

from . import arrow, kinds
from .source import Source
from .table.cells import shown
from .table.files import map_grids, open_table
from .table.grid import Grid, Table
from .table.options import TableOptions

DIGITS = f"[0-9]{{1,{MOST_DIGITS}}}"
# The reader's messages suggest options, which apply to the table that is clustered alone.
_MENDS = {
    r"Name its encoding.*": "Save it as UTF-8.",
    r"; if the layout was misjudged.*": ".",
    r" If it is UTF-16 text.*": " Save it as UTF-8.",
}


@dataclass(frozen=True)
class Cells:
    """Some of a table's columns as text, by their positions."""

    table: Table
    lines: np.ndarray
    columns: dict[int, pa.Array]

    def require(self, column: int, pattern: str, expected: str) -> None:
        """Refuse the first cell of a column that the pattern does not match whole."""
        cells = self.columns[column]
        for row in np.flatnonzero(~arrow.matches(cells, f"^({pattern})$"))[:1].tolist():
            place = self.table.place(self.lines[row], column)
            raise DataError(f"{place}: {shown(cells[row].as_py())} is not {expected}.")

    def whole_numbers(self, column: int, may_be_empty: bool = False) -> np.ndarray:
        """Read a column of counts or cluster numbers. An empty cell is 0."""
        cells = self.columns[column]
        if not arrow.matches(cells, f"^{DIGITS}$").all():
            # Where cells are empty, pandas saves 3 as 3.0, and R writes NA.
            pattern = rf"{DIGITS}(\.0+)?" + "|NA|" * may_be_empty
            self.require(column, pattern, f"a whole number from 0, of up to {MOST_DIGITS} digits")
            cells = arrow.call("if_else", arrow.matches(cells, "^(NA|)$"), "0", cells)
            fraction = arrow.compute.ReplaceSubstringOptions(r"\.0+$", "")
            cells = arrow.call("replace_substring_regex", cells, options=fraction)
        return arrow.to_numpy(arrow.cast(cells, pa.int64()))


def folded_header(table: Table) -> list[str]:
    """Return the headings without capitals and outer blanks."""
    return [name.strip().casefold() for name in table.header or ()]


def open_written(source: Source, heading: str) -> Table:
    """Open a table that should have this heading, by which its delimiter is then told."""
    for delimiter in ",\t;" if source.kind == kinds.TEXT else "":
        with suppress(DataError):  # If no delimiter serves, the fault comes again below.
            table = open_table(source, TableOptions(delimiter, header=True))
            if heading in folded_header(table):
                return table
    with _without_options():
        return open_table(source, TableOptions(header=True))


def read_cells(table: Table, columns: Sequence[int], work: Work) -> Cells:
    """Read these columns, without the rows in which all of them are empty."""

    def read(_: int, grid: Grid) -> tuple[np.ndarray, list[pa.Array]]:
        cells = [grid.texts([column]) for column in columns]
        is_filled = np.any([np.diff(arrow.bytes_of(own)[1]) > 0 for own in cells], axis=0)
        return grid.lines[is_filled], [arrow.call("filter", own, is_filled) for own in cells]

    no_rows = np.zeros(0, np.int64), [arrow.from_strings([])] * len(columns)
    with _without_options():
        lines, blocks = zip(no_rows, *map_grids([table], read, work), strict=True)
    whole = map(pa.concat_arrays, zip(*blocks, strict=True))
    return Cells(table, np.concatenate(lines), dict(zip(columns, whole, strict=True)))


@contextmanager
def _without_options() -> Iterator[None]:
    try:
        yield
    except DataError as error:
        message = str(error)
        for pattern, mend in _MENDS.items():
            message = re.sub(pattern, mend, message)
        raise DataError(message) from None
