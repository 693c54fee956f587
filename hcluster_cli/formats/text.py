"""Columns of values to delimited UTF-8 text, with no Python step for each cell."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import orjson

from hcluster_cli.geometry.work import Work

# Few enough that a block's arrays stay in the processor's cache.
CELLS_PER_BLOCK = 1 << 17


class Cells(NamedTuple):
    """A column of rendered cells: their bytes end to end, and where each one ends."""

    data: np.ndarray
    ends: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.ends, prepend=0)

    def spread(self, filled: np.ndarray) -> Cells:
        """These cells in the rows where `filled` is true, and empty ones in between."""
        lengths = np.zeros(len(filled), np.int64)
        lengths[filled] = self.lengths
        return Cells(self.data, np.cumsum(lengths))

    def take(self, rows: np.ndarray) -> Cells:
        ends = self.ends[rows]
        lengths = ends - np.where(rows > 0, self.ends[rows - 1], 0)
        new_ends = np.cumsum(lengths)
        places = np.repeat(ends - new_ends, lengths)
        return Cells(self.data[places + np.arange(len(places))], new_ends)


def stacked(blocks: Sequence[Cells]) -> Cells:
    """One column of the blocks, each below the one before."""
    lengths = np.concatenate([block.lengths for block in blocks])
    return Cells(np.concatenate([block.data for block in blocks]), np.cumsum(lengths))


def text_cells(texts: Sequence[str]) -> Cells:
    """`texts` as they are, with no quoting."""
    joined = "".join(texts)
    sized = texts if joined.isascii() else map(str.encode, texts)
    lengths = np.fromiter(map(len, sized), np.int64, len(texts))
    return Cells(np.frombuffer(joined.encode(), np.uint8), np.cumsum(lengths))


def number_cells(numbers: np.ndarray) -> Cells:
    """The shortest text that reads back as each number. NaN is an empty cell."""
    if not len(numbers):
        return text_cells([])
    is_float = numbers.dtype.kind == "f"
    numbers = np.ascontiguousarray(numbers, np.float64 if is_float else np.int64)
    text = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1] + b","
    if is_float:
        text = text.replace(b".0,", b",")
        if not np.isfinite(numbers).all():
            text = _spell_nulls(text, numbers)
    characters = np.frombuffer(text, np.uint8)
    is_comma = characters == ord(",")
    return Cells(characters[~is_comma], np.flatnonzero(is_comma) - np.arange(len(numbers)))


def _spell_nulls(text: bytes, numbers: np.ndarray) -> bytes:
    """JSON has only `null` for NaN and the infinities."""
    unspelt = numbers[~np.isfinite(numbers)]
    words = np.select([unspelt > 0, unspelt < 0], [b"inf", b"-inf"], b"")
    return text.replace(b"null", b"%b") % tuple(words.tolist())


def render(values: np.ndarray, delimiter: str) -> Cells:
    """Numbers or texts as CSV cells, quoted only as needed. Masked values are empty."""
    if isinstance(values, np.ma.MaskedArray):
        return render(values.compressed(), delimiter).spread(~np.ma.getmaskarray(values))
    if values.dtype.kind in "iuf":
        return number_cells(values)
    return text_cells(quoted(values.tolist(), '"', delimiter + "\r\n"))


def quoted(texts: list[str], quote: str, special: str) -> list[str]:
    """Quote the texts that hold `quote`, which is then doubled, or a `special` character."""
    joined = "".join(texts)
    present = "".join(character for character in quote + special if character in joined)
    if not present:
        return texts
    needs_quotes = re.compile(f"[{re.escape(present)}]").search
    return [
        f"{quote}{text.replace(quote, quote * 2)}{quote}" if needs_quotes(text) else text
        for text in texts
    ]


def join_cells(columns: Sequence[Cells], separators: Sequence[bytes]) -> bytes:
    """Row after row, each column's cell followed by that column's separator."""
    lengths = [column.lengths for column in columns]
    row_lengths = sum(lengths[1:], lengths[0]) + sum(map(len, separators))
    text = np.empty(row_lengths.sum(), np.uint8)
    cursor = np.cumsum(row_lengths) - row_lengths
    for column, length, separator in zip(columns, lengths, separators, strict=True):
        cursor += length
        places = np.repeat(cursor - column.ends, length)
        places += np.arange(len(places))
        text[places] = column.data
        for byte in separator:
            text[cursor] = byte
            cursor += 1
    return text.tobytes()


def join_rows(columns: Sequence[Cells], delimiter: str) -> bytes:
    return join_cells(columns, [delimiter.encode()] * (len(columns) - 1) + [b"\n"])


def header_row(names: Sequence[str], delimiter: str) -> bytes:
    return (delimiter.join(quoted(list(names), '"', delimiter + "\r\n")) + "\n").encode()


def block_bytes(
    block: Callable[[slice], bytes], rows: int, columns: int, work: Work
) -> Iterator[bytes]:
    """The text of `rows` rows, which `block` makes a slice at a time on all threads."""
    step = max(CELLS_PER_BLOCK // columns, 1024)
    slices = [slice(start, min(start + step, rows)) for start in range(0, rows, step)]
    for done, text in enumerate(work.map(block, slices), 1):
        work.progress("Writing", done, len(slices))
        yield text


def table_bytes(
    names: Sequence[str], columns: Sequence[np.ndarray], delimiter: str, work: Work
) -> Iterator[bytes]:
    """A header, then the rows in blocks."""

    def block(rows: slice) -> bytes:
        return join_rows([render(column[rows], delimiter) for column in columns], delimiter)

    yield header_row(names, delimiter)
    yield from block_bytes(block, len(columns[0]), len(columns), work)
