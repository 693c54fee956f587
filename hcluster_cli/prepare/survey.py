"""What a table's cells show of its types and its notation: its first rows, or all of them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

import numpy as np

from hcluster_cli.io import arrow
from hcluster_cli.io.table import numbers
from hcluster_cli.io.table.cells import PLAIN
from hcluster_cli.io.table.files import map_grids
from hcluster_cli.io.table.grid import Grid, Table
from hcluster_cli.io.table.options import TableOptions
from hcluster_cli.runtime.work import Work

from .inference import ColumnTypes, infer_types, sample_rows, tally_of
from .options import Preparation

Value = TypeVar("Value")
_PLAIN_CELL = f"^({PLAIN})?$"


class _Found(NamedTuple):
    file: int
    delimiter: str | None
    evidence: numbers.Evidence


class Survey:
    """A look at the files of one table."""

    def __init__(self, tables: list[Table], work: Work, is_whole: bool) -> None:
        self.tables, self.is_whole = tables, is_whole
        self._work, self._sample = work, sample_rows(tables)

    def _map(self, function: Callable[[int, Grid], Value]) -> Iterable[Value]:
        """Yield `function` of each run of rows that is looked at, and of its file's number."""
        if not self.is_whole:
            return [function(file, grid) for file, grid in self._sample]
        return map_grids(self.tables, function, self._work)

    def column_types(self, options: Preparation) -> ColumnTypes:
        """Judge what each column holds."""
        columns = np.arange(self.tables[0].width)
        tallies = self._map(lambda _, grid: tally_of(grid, columns, options))
        tally = sum(tallies, np.zeros((2, len(columns)), int))
        return infer_types(self.tables[0], [grid for _, grid in self._sample], tally, options)

    def notations(self, columns: np.ndarray, options: TableOptions) -> list[numbers.Notation]:
        """Return how each file spells the numbers in these columns."""

        def gather(file: int, grid: Grid) -> _Found:
            delimiter = self.tables[file].delimiter
            cells = grid.texts(columns if delimiter else [])
            # Plain numbers are read alike whatever they show, so a first look can pass them by.
            if not self.is_whole and delimiter != ";" and arrow.matches(cells, _PLAIN_CELL).all():
                cells = cells[:0]
            return _Found(file, delimiter, numbers.evidence_of(cells, len(columns)))

        found = list(self._map(gather)) if any(table.delimiter for table in self.tables) else []
        currencies = numbers.usual_currencies(own.evidence for own in found)
        notations = []
        for file, table in enumerate(self.tables):
            decimal = "." if table.source.as_text else options.decimal
            decimal = decimal or numbers.decimal_mark(
                own.evidence for own in found if own.file == file
            )
            if not decimal and self.is_whole:  # It goes by the other files with its delimiter.
                alike = (own.evidence for own in found if own.delimiter == table.delimiter)
                decimal = numbers.decimal_mark(alike)
            notation = numbers.notation_of(options, table.delimiter)
            notations.append(notation._replace(decimal=decimal, currencies=currencies))
        return notations
