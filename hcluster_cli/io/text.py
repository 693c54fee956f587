"""Columns of values to delimited UTF-8 text, with no Python step for each cell."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import orjson

from hcluster_cli.runtime.work import Work

# Few enough that a block's arrays stay in the processor's cache.
CELLS_PER_BLOCK = 1 << 17
# Rows are padded to the widest while they are joined. Beyond this many bytes they go in halves.
_MOST_ROOM = 1 << 23


class Cells(NamedTuple):
    """A column of rendered cells, each a stretch of `data`."""

    data: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    def spread(self, filled: np.ndarray) -> "Cells":
        """Put these cells in the rows where `filled` is true, with empty ones in between."""
        rows, (starts, lengths) = np.flatnonzero(filled), np.zeros((2, len(filled)), np.int64)
        starts[rows], lengths[rows] = self.starts, self.lengths
        return Cells(self.data, starts, lengths)

    def take(self, rows: np.ndarray | slice) -> "Cells":
        """Return these of the cells."""
        return Cells(self.data, self.starts[rows], self.lengths[rows])


def end_to_end(data: np.ndarray, lengths: np.ndarray, between: int = 0) -> Cells:
    """Return cells that follow each other in `data`, `between` bytes apart."""
    return Cells(data, np.cumsum(lengths + between) - (lengths + between), lengths)


def stacked(blocks: Sequence[Cells]) -> Cells:
    """Return one column of the blocks, each below the one before."""
    offsets = np.cumsum([0, *(len(block.data) for block in blocks)])
    return Cells(
        np.concatenate([block.data for block in blocks]),
        np.concatenate([block.starts + at for block, at in zip(blocks, offsets, strict=False)]),
        np.concatenate([block.lengths for block in blocks]),
    )


def text_cells(texts: Sequence[str]) -> Cells:
    """Render `texts` as they are, with no quoting."""
    joined = "".join(texts)
    sized = texts if joined.isascii() else map(str.encode, texts)
    lengths = np.fromiter(map(len, sized), np.int64, len(texts))
    return end_to_end(np.frombuffer(joined.encode(), np.uint8), lengths)


def number_cells(numbers: np.ndarray) -> Cells:
    """Render each number as the shortest text that reads back as it. NaN is an empty cell."""
    if not len(numbers):
        return text_cells([])
    is_float = numbers.dtype.kind == "f"
    numbers = np.ascontiguousarray(numbers, np.float64 if is_float else np.int64)
    text = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)
    if is_float and not np.isfinite(numbers).all():
        text = _spell_nulls(text, numbers)
    characters = np.frombuffer(text, np.uint8)
    is_border = characters == ord(",")
    is_border[[0, -1]] = True
    borders = np.flatnonzero(is_border)
    starts, ends = borders[:-1] + 1, borders[1:]
    lengths = ends - starts
    if is_float:  # A whole number needs no `.0`.
        lengths -= 2 * ((characters.take(ends - 2) == ord(".")) & (numbers == np.rint(numbers)))
    return Cells(characters, starts, lengths)


def _spell_nulls(text: bytes, numbers: np.ndarray) -> bytes:
    """Spell out NaN and the infinities, for which JSON has only `null`."""
    unspelt = numbers[~np.isfinite(numbers)]
    words = np.select([unspelt > 0, unspelt < 0], [b"inf", b"-inf"], b"")
    return text.replace(b"null", b"%b") % tuple(words.tolist())


def render(values: np.ndarray, delimiter: str) -> Cells:
    """Render numbers or texts as CSV cells, quoted only as needed. Masked values are empty."""
    # Naming `np.ma` imports it, which takes a twentieth of a small job.
    if type(values) is not np.ndarray and isinstance(values, np.ma.MaskedArray):
        return render(values.compressed(), delimiter).spread(~np.ma.getmaskarray(values))
    if values.dtype.kind in "iuf":
        return number_cells(values)
    return text_cells(_csv_quoted(values.tolist(), delimiter))


def _csv_quoted(texts: list[str], delimiter: str) -> list[str]:
    """Quote as CSV needs, and also blanks at either end, which would be read back as padding."""
    texts = quoted(texts, '"', delimiter + "\r\n")
    joined = "\0".join(["", *texts, ""])
    blanks = [blank for blank in " \t" if blank in joined]
    if not any(f"\0{blank}" in joined or f"{blank}\0" in joined for blank in blanks):
        return texts
    return [text if text == text.strip(" \t") else f'"{text}"' for text in texts]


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
    """Join the columns row after row, with each cell followed by its column's separator."""
    rows, widths = len(columns[0].lengths), [int(cells.lengths.max(initial=0)) for cells in columns]
    room = sum(widths) + sum(map(len, separators))
    if rows > 1 and rows * room > _MOST_ROOM:
        halves = slice(rows // 2), slice(rows // 2, None)
        return b"".join(join_cells([c.take(half) for c in columns], separators) for half in halves)
    # Each cell is copied in one step, as if it were its column's widest. The next covers the rest.
    text, starts = np.empty(rows * room, np.uint8), np.arange(rows) * room
    cursor = starts.copy()
    for cells, width, separator in zip(columns, widths, separators, strict=True):
        if width:
            _windows(text, width)[cursor] = widened(cells, width)
            cursor += cells.lengths
        for byte in separator:
            text[cursor] = byte
            cursor += 1
    is_used = _windows(np.arange(2 * room) < room, room)[room - (cursor - starts)]
    return text[is_used.view(bool)].tobytes()


def _windows(data: np.ndarray, width: int) -> np.ndarray:
    """View the runs of `width` bytes from each position on as single items."""
    return np.ndarray(len(data) - width + 1, f"V{width}", data, strides=1)


def widened(cells: Cells, width: int) -> np.ndarray:
    """Return each cell as an item of `width` bytes, filled up with whatever follows it."""
    fits = cells.starts.max(initial=0) + width <= len(cells.data)
    data = cells.data if fits else np.append(cells.data, np.empty(width, np.uint8))
    return _windows(data, width)[cells.starts]


def join_rows(columns: Sequence[Cells], delimiter: str) -> bytes:
    """Join the columns into lines of delimited text."""
    return join_cells(columns, [delimiter.encode()] * (len(columns) - 1) + [b"\n"])


def texts_of(cells: Cells) -> list[str]:
    """Return the cells as strings."""
    return join_cells([cells], [b"\0"]).decode().split("\0")[:-1]


def header_row(names: Sequence[str], delimiter: str) -> bytes:
    """Return one line of delimited text with these names."""
    return (delimiter.join(_csv_quoted(list(names), delimiter)) + "\n").encode()


def block_slices(rows: int, columns: int, work: Work) -> Iterator[slice]:
    """Yield the runs of rows in which a table is written, and report the progress."""
    step = max(CELLS_PER_BLOCK // columns, 1024)
    for start in range(0, rows, step):
        work.progress("Writing", start, rows)
        yield slice(start, min(start + step, rows))


def table_bytes(
    named: Sequence[tuple[str, np.ndarray]], delimiter: str, work: Work
) -> Iterator[bytes]:
    """Yield a table of these named columns: its header, and then its rows in blocks."""
    names, columns = zip(*named, strict=True)

    def block(rows: slice) -> bytes:
        return join_rows([render(column[rows], delimiter) for column in columns], delimiter)

    yield header_row(names, delimiter)
    yield from work.map(block, block_slices(len(columns[0]), len(columns), work))
