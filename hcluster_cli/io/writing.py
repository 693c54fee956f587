"""Writing a table, block by block, as delimited text, JSON Lines, Parquet or a workbook."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from hcluster_cli.runtime.work import Work

from . import arrow
from .names import TYPED_SUFFIXES
from .text import delimited_bytes, header_row

# Few enough that a block's arrays stay in the processor's cache.
CELLS_PER_BLOCK = 1 << 17

Column: TypeAlias = np.ndarray | pa.Array
"""NaN and a masked value are empty cells."""
NamedColumns = Sequence[tuple[str, Column]]


def as_arrow(column: Column) -> pa.Array:
    """Return a column as an Arrow array, with a null for each empty cell."""
    if not isinstance(column, np.ndarray):
        return column
    # Naming `np.ma` imports it, which takes a twentieth of a small job.
    if type(column) is not np.ndarray and isinstance(column, np.ma.MaskedArray):
        filling = "" if column.dtype == object else 0
        return arrow.from_numpy(column.filled(filling), ~np.ma.getmaskarray(column))
    return arrow.from_numpy(column, ~np.isnan(column) if column.dtype.kind == "f" else None)


def blocks_bytes(
    names: Sequence[str], blocks: Iterable[Sequence[Column]], form: str, work: Work
) -> Iterator[bytes]:
    """Yield a table of these blocks of rows. Its `form` is a delimiter or a file's suffix."""
    if form in TYPED_SUFFIXES:
        from .typed.writers import WRITERS

        yield from WRITERS[form](names, (list(map(as_arrow, block)) for block in blocks))
        return
    yield header_row(names, form)
    yield from work.map(partial(_lines, form), blocks)


def _lines(delimiter: str, block: Sequence[Column]) -> bytes:
    return delimited_bytes(list(map(as_arrow, block)), delimiter)


def table_bytes(named: NamedColumns, form: str, work: Work) -> Iterator[bytes]:
    """Yield a table of these named columns."""
    names, columns = zip(*named, strict=True)
    parts = block_slices(len(columns[0]), len(columns), work)
    return blocks_bytes(names, ([column[rows] for column in columns] for rows in parts), form, work)


def block_slices(rows: int, columns: int, work: Work) -> Iterator[slice]:
    """Yield the runs of rows in which a table is written, and report the progress."""
    step = max(CELLS_PER_BLOCK // columns, 1024)
    for start in range(0, rows, step):
        work.progress("Writing", start, rows)
        yield slice(start, min(start + step, rows))
