"""Type inference: what each column holds, by the counts of its numbers and its words."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum
from itertools import compress
from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.io import arrow
from hcluster_cli.io.kinds import WORKBOOK
from hcluster_cli.io.table.cells import MISSING_CATEGORY
from hcluster_cli.io.table.grid import Columns, Grid, Table
from hcluster_cli.io.table.selection import column_names

from .alleles import read_calls, tally_calls
from .dates import are_dates
from .options import Preparation

FEWEST_COUNTED = 20
"""Among fewer rows, a column that counts them could well do so by chance."""
# A larger sample takes longer, and less often has to be corrected by reading the files again.
_SAMPLE_CELLS = 20_000


class ColumnType(Enum):
    """What a column holds."""

    NUMBERS = "numbers"
    """At least half of the cells that are not missing, or lists of numbers."""
    TEXT = "text"
    NESTED = "nested"
    EMPTY = "empty"


class ColumnTypes(NamedTuple):
    """The name, the type and the first cell of each column."""

    names: list[str]
    has_header: bool
    kinds: list[ColumnType]
    first_row: list[str]
    list_lengths: dict[int, int]
    index_columns: tuple[int, ...]
    distinct: frozenset[int]
    """The text columns in which no cell is known to be blank or to come twice."""
    has_row_numbers: bool
    """Whether the first column has no heading and counts the rows, as far as is known."""
    dates: frozenset[int]
    """The text columns that may hold dates, if those were sought."""
    is_mostly_text: bool
    """Whether most columns after the first are text."""


def sample_rows(tables: Sequence[Table]) -> list[tuple[int, Grid]]:
    """Return the table's first rows, each run of them with the number of its file."""
    wanted = max(_SAMPLE_CELLS // tables[0].width, FEWEST_COUNTED)
    sample = []
    for at, table in enumerate(tables):
        for grid in filter(len, map(table.grid, table.chunks(is_glance=True))):
            sample.append((at, grid.rows(0, wanted)))
            wanted -= len(grid)
            if wanted <= 0 or table.width > _SAMPLE_CELLS:
                return sample
    if not sample:
        source = tables[0].source
        mend = " Name another sheet with --sheet." if source.kind == WORKBOOK else ""
        raise DataError(f"{source.name} has no rows below its header.{mend}")
    return sample


def tally_of(grid: Grid, columns: Columns, options: Preparation) -> np.ndarray:
    """Count the numbers or alleles, and below them the words, in each of these columns."""
    if options.metric == "alleles":
        return tally_calls(grid, columns, options.table.na)
    return grid.tally(columns, options.table.na)


def kinds_of(tally: np.ndarray, options: Preparation) -> list[ColumnType]:
    """Judge columns by their `tally_of`. Under Hamming's distance, one word makes all text."""
    numbers, words = tally
    is_text = words > (0 if options.metric == "hamming" else numbers)
    return [
        ColumnType.TEXT if own else ColumnType.NUMBERS if count else ColumnType.EMPTY
        for own, count in zip(is_text.tolist(), numbers.tolist(), strict=True)
    ]


def infer_types(
    table: Table, sample: list[Grid], tally: np.ndarray, options: Preparation
) -> ColumnTypes:
    """Judge every column by its `tally`, and by a sample whether it could be the id."""
    kinds, first_row = kinds_of(tally, options), np.full(table.width, "", object)
    if table.types:
        from hcluster_cli.io.typed.batches import is_nested

        for column, kind in enumerate(table.types):
            kinds[column] = ColumnType.NESTED if is_nested(kind) else kinds[column]
    single = np.delete(np.arange(table.width), list(table.list_lengths))
    first_row[single] = sample[0].rows(0, 1).strings(single)[0]
    texts = [column for column, kind in enumerate(kinds) if kind is ColumnType.TEXT]
    is_mostly_text = 2 * sum(map(bool, texts)) >= table.width
    if options.metric == "alleles" and 0 not in texts and _may_be_isolates(first_row[0], sample):
        texts.insert(0, 0)
    cells = np.concatenate([grid.strings(texts) for grid in sample]).T.tolist()
    distinct = [at for at, own in zip(texts, cells, strict=True) if len({"", *own}) > len(own)]
    is_numbered = False
    if table.delimiter and not table.header and ColumnType.NUMBERS in kinds[1:]:
        is_numbered = first_row[0] in ("0", "1") and counts_from(sample[0], int(first_row[0]))
    names = column_names(table.header, table.width)
    return ColumnTypes(
        names,
        bool(table.header),
        kinds,
        first_row.tolist(),
        table.list_lengths,
        table.index_columns,
        frozenset(distinct),
        is_numbered,
        frozenset(compress(texts, map(_may_be_dates, cells)) if options.columns else ()),
        is_mostly_text,
    )


def _may_be_isolates(first_cell: str, sample: list[Grid]) -> bool:
    """Say if a first column that could be a locus is rather the id, should all its cells differ."""
    is_hash = read_calls(arrow.from_strings([first_cell])).numbers[0] < 0
    return bool(is_hash) or sum(map(len, sample)) >= FEWEST_COUNTED


def _may_be_dates(cells: list[str]) -> bool:
    counts = Counter(cell.strip() for cell in cells if cell not in MISSING_CATEGORY)
    return not counts or are_dates(list(counts), list(counts.values()))


def counts_from(grid: Grid, first: int) -> bool:
    """Say if the first column counts the rows from this number on."""
    numbers = arrow.cast(arrow.from_numpy(np.arange(first, first + len(grid))), arrow.TEXT)
    return bool(grid.texts([0]).equals(numbers))
