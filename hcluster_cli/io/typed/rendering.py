"""Typed values as text."""

from collections.abc import Iterator
from typing import Any

import orjson
import pyarrow as pa

from .. import arrow
from ..table.grid import Table
from ..text import delimited_bytes, header_row
from .batches import is_numeric


def json_bytes(value: Any) -> bytes:
    """Write a value as JSON, with bytes in hexadecimal and a type that JSON lacks as text."""
    return orjson.dumps(value, default=_as_string)


def _as_string(value: Any) -> str:
    return value.hex() if isinstance(value, bytes) else str(value)


def json_cells(column: pa.Array) -> pa.Array:
    """Write each list or record as JSON, and bytes in hexadecimal."""
    return arrow.from_strings(list(map(_cell, column.to_pylist())))


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return value.hex() if isinstance(value, bytes) else json_bytes(value).decode()


def as_text(table: Table) -> Iterator[bytes]:
    """Yield a table as CSV, with its index first, or else its last column if only that is text."""
    is_text = [not is_numeric(kind) for kind in table.types or ()]
    leading = table.index_columns or [table.width - 1] * (sum(is_text) == 1 and is_text[-1])
    order = [*leading, *(column for column in range(table.width) if column not in leading)]
    if table.header:
        yield header_row([table.header[column] for column in order], ",")
    for grid in map(table.grid, table.chunks()):
        arrays = grid.arrays()
        yield delimited_bytes([arrays[column] for column in order], ",")
