"""Blocks of columns as Parquet, JSON Lines or a workbook. Text is always stored as text."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, count
from typing import Any

import pyarrow as pa

from hcluster_cli.errors import DataError

from .. import arrow
from ..sink import Sink
from ..text import cells_of
from .batches import is_numeric
from .rendering import json_bytes

Blocks = Iterable[list[pa.Array]]

# Larger row groups compress better, and take more memory to write.
_BYTES_PER_ROW_GROUP = 8 << 20
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767


def _distinct(names: Sequence[str]) -> list[str]:
    """Number the names that come again, since a reader would keep only one of their columns."""
    taken = set(names)
    renamed: dict[str, None] = {}
    for name in names:
        if name in renamed:
            name = next(free for free in (f"{name}_{n}" for n in count(2)) if free not in taken)
        taken.add(name)
        renamed[name] = None
    return list(renamed)


def parquet_bytes(names: Sequence[str], blocks: Blocks) -> Iterator[bytes]:
    """Yield a Parquet file, a row group at a time."""
    from pyarrow import parquet

    names, sink = _distinct(names), Sink()
    batches = (pa.RecordBatch.from_arrays(list(map(_usual, block)), names) for block in blocks)
    first = next(batches, pa.record_batch([pa.nulls(0)] * len(names), names))
    waiting: list[pa.RecordBatch] = []
    with parquet.ParquetWriter(sink, first.schema, write_page_checksum=True) as writer:
        for batch in chain([first], batches):
            if sum(own.nbytes for own in waiting) >= _BYTES_PER_ROW_GROUP:
                writer.write_table(pa.Table.from_batches(waiting))
                waiting = []
                yield sink.emptied()
            waiting.append(batch)
        writer.write_table(pa.Table.from_batches(waiting))
    yield sink.emptied()


def _usual(column: pa.Array) -> pa.Array:
    return arrow.cast(column, pa.string()) if column.type == arrow.TEXT else column


def json_lines_bytes(names: Sequence[str], blocks: Blocks) -> Iterator[bytes]:
    """Yield an object for each row. A value that JSON lacks, such as an infinite one, is null."""
    names = _distinct(names)
    for block in blocks:
        rows = zip(*map(_json_values, block), strict=True)
        yield b"".join([json_bytes(dict(zip(names, row))) + b"\n" for row in rows])  # noqa: B905


def _json_values(column: pa.Array) -> list:
    is_temporal = pa.types.is_temporal(column.type)
    return (arrow.cast(column, arrow.TEXT) if is_temporal else column).to_pylist()


def workbook_bytes(names: Sequence[str], blocks: Blocks) -> Iterator[bytes]:
    """Yield a workbook of one sheet, which is built in memory."""
    from xlsxwriter import Workbook

    if len(names) > _SHEET_COLUMNS:
        raise _too_large(f"{_SHEET_COLUMNS:,} columns")
    held, rows = [], 1
    for block in blocks:  # All are counted before the slow part begins.
        held.append((rows, block))
        if (rows := rows + len(block[0])) > _SHEET_ROWS:
            raise _too_large(f"{_SHEET_ROWS:,} rows")
    file = io.BytesIO()
    workbook = Workbook(file, {"in_memory": True})
    workbook.set_properties({"created": datetime(2000, 1, 1)})  # So runs give the same bytes.
    sheet = workbook.add_worksheet()
    sheet.freeze_panes(1, 0)
    for column, name in enumerate(names):
        _write_text(sheet, 0, column, name)
    for first, block in held:
        for column, array in enumerate(block):
            _write_column(sheet, first, column, array)
    workbook.close()
    yield file.getvalue()


def _write_column(sheet: Any, first: int, column: int, array: pa.Array) -> None:
    is_whole, is_truth = pa.types.is_integer(array.type), pa.types.is_boolean(array.type)
    for row, text in enumerate(cells_of(array).to_pylist(), first):
        if is_truth and text:
            sheet.write_boolean(row, column, text == "true")
        # A spreadsheet would round a whole number of over 15 digits.
        elif is_numeric(array.type) and text[-1:].isdigit() and not (is_whole and len(text) > 15):
            sheet.write_number(row, column, float(text))
        elif text:
            _write_text(sheet, row, column, text)


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if len(text) > _CELL_CHARACTERS:
        raise _too_large(f"{_CELL_CHARACTERS:,} characters in a cell")
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take this for markup.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text)


def _too_large(limit: str) -> DataError:
    return DataError(f"A workbook holds at most {limit}. Write .csv or .parquet instead.")


WRITERS: dict[str, Callable[[Sequence[str], Blocks], Iterator[bytes]]] = {
    ".parquet": parquet_bytes,
    ".jsonl": json_lines_bytes,
    ".ndjson": json_lines_bytes,
    ".xlsx": workbook_bytes,
}
