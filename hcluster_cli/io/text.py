"""Columns of values as delimited UTF-8 text, with no Python step for each cell."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from . import arrow

_WRITTEN = pa.large_binary()
"""The type of cells that are delimited text already."""


def cells_of(column: pa.Array) -> pa.Array:
    """Return a column's values as text, which is empty for a null."""
    if column.type == pa.float64():
        return float_cells(arrow.to_numpy(column))
    if pa.types.is_nested(column.type) or "binary" in str(column.type):
        from .typed.rendering import json_cells

        return json_cells(column)
    cells = arrow.cast(column, arrow.TEXT)
    return arrow.call("coalesce", cells, "") if cells.null_count else cells


def float_cells(numbers: np.ndarray) -> pa.Array:
    """Write each number as the shortest text that reads back as it. NaN is an empty cell.

    Arrow would write 1e+10 for a whole number, and takes over three times as long as orjson.
    """
    import orjson

    text = orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
    if len(unspelt := numbers[~np.isfinite(numbers)]):  # JSON has only `null` for these.
        words = np.select([unspelt > 0, unspelt < 0], [b"inf", b"-inf"], b"")
        text = text.replace(b"null", b"%b") % tuple(words.tolist())
    if (numbers == np.rint(numbers)).any():
        text = (text + b",").replace(b".0,", b",")[:-1]
    return arrow.split(text, b",")[: len(numbers)]


def quoted(cells: pa.Array, quote: str, pattern: str) -> pa.Array:
    """Quote the cells in which `pattern` is found, and double any `quote` within them."""
    needs_quotes = arrow.matches(cells, pattern)
    if not needs_quotes.any():
        return cells
    within = join([quote, arrow.replaced(cells, quote, quote * 2), quote])
    return arrow.call("if_else", needs_quotes, within, cells)


def _csv_quoted(cells: pa.Array, delimiter: str) -> pa.Array:
    """Quote as CSV needs, and also blanks at either end, which would be read back as padding."""
    data = arrow.bytes_of(cells)[0].tobytes()
    if not any(special in data for special in f'"{delimiter}\r\n \t'.encode()):
        return cells
    return quoted(cells, '"', f'["{delimiter}\r\n]|^[ \t]|[ \t]$')


def join(columns: Sequence[pa.Array | str], separator: str = "") -> pa.Array:
    """Join the cells of each row. A string stands for a column of itself."""
    return arrow.call("binary_join_element_wise", *columns, separator)


def joined_cells(cells: pa.Array, width: int, delimiter: str) -> pa.Array:
    """Join each `width` cells as delimited text, which `delimited_bytes` then leaves as it is."""
    offsets = arrow.from_numpy(np.arange(0, len(cells) + 1, width))
    rows = pa.LargeListArray.from_arrays(offsets, _csv_quoted(cells, delimiter))
    return arrow.call("binary_join", rows, delimiter).view(_WRITTEN)


def delimited_bytes(columns: Sequence[pa.Array], delimiter: str) -> bytes:
    """Return lines of delimited text, quoted only as needed."""
    rendered = []
    for column in columns:
        if column.type == _WRITTEN:
            rendered.append(column.view(arrow.TEXT))
        elif pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            rendered.append(cells_of(column))
        else:
            rendered.append(_csv_quoted(cells_of(column), delimiter))
    rendered[-1] = join([rendered[-1], "\n"])
    return arrow.bytes_of(join(rendered, delimiter))[0].tobytes()


def header_row(names: Sequence[str], delimiter: str) -> bytes:
    """Return one line of delimited text with these names."""
    return delimited_bytes(
        [joined_cells(arrow.from_strings(names), len(names), delimiter)], delimiter
    )
