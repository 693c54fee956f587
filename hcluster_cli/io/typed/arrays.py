"""NumPy's `.npy` files, as tables of numbers without a header."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy

from hcluster_cli.errors import DataError

from ..source import Source
from ..table.chunks import Chunk, Position
from ..table.grid import Columns, Grid, Table
from ..table.numbers import Notation, without_na
from ..table.options import MAX_COLUMNS
from ..text import cells_of
from ..writing import as_arrow
from . import batches


class ArrayGrid(Grid):
    """Rows of numbers."""

    def __init__(self, values: np.ndarray, lines: np.ndarray) -> None:
        self._values, self.lines = values, lines

    def rows(self, start: int, stop: int) -> "ArrayGrid":
        return ArrayGrid(self._values[start:stop], self.lines[start:stop])

    def _chosen(self, columns: Columns) -> np.ndarray:
        is_whole = np.array_equal(columns, np.arange(self._values.shape[1]))
        return self._values if is_whole else self._values.take(np.asarray(columns, int), axis=1)

    def texts(self, columns: Columns) -> pa.Array:
        return cells_of(as_arrow(self._chosen(columns).ravel()))

    def arrays(self, columns: Columns | None = None) -> list[pa.Array]:
        chosen = self._values if columns is None else self._values[:, columns]
        return list(map(as_arrow, chosen.T))

    def numbers(self, columns: Columns, notation: Notation) -> np.ndarray:
        floats = batches.float_type(pa.from_numpy_dtype(self._values.dtype))
        values = self._chosen(columns).astype(floats, copy=False)
        return batches.finite(without_na(values, notation.na), range(1, len(columns) + 1))

    def tally(self, columns: Columns, na: Sequence[str]) -> np.ndarray:
        values = without_na(self._chosen(columns) * 1.0, na)
        return np.array([(~np.isnan(values)).sum(axis=0), np.zeros(len(columns), int)])


@dataclass(frozen=True, eq=False)
class ArrayTable(Table):
    """A position's offset is that of the first value in the file."""

    rows: int
    dtype: np.dtype
    is_by_columns: bool

    @property
    def types(self) -> list[pa.DataType]:
        return [pa.from_numpy_dtype(_arrow_dtype(self.dtype))] * self.width

    def chunks(self, start: Position | None = None, is_glance: bool = False) -> Iterator[Chunk]:
        step = batches.CELLS_PER_CHUNK // (16 if is_glance else 1) // self.width + 1
        step = max(step, 64) if self.is_by_columns else step
        with self.source.open() as file:
            for row in range((start or self.start).line - 1, self.rows, step):
                count = min(step, self.rows - row)
                if self.is_by_columns:
                    values = np.empty((self.width, count), self.dtype)
                    runs = zip(range(row, self.width * self.rows, self.rows), values, strict=True)
                else:
                    values = np.empty((count, self.width), self.dtype)
                    runs = zip([row * self.width], [values], strict=True)
                for first, run in runs:
                    file.seek(self.start.offset + first * self.dtype.itemsize)
                    file.readinto(run.view(np.uint8))  # type: ignore[attr-defined]
                data = values.T if self.is_by_columns else values
                yield Chunk(data, Position(self.start.offset, row + 1), can_resume=True)

    def share(self, chunk: Chunk) -> float:
        return len(chunk.data) / self.rows

    def grid(self, chunk: Chunk) -> ArrayGrid:
        values = np.asarray(chunk.data, _arrow_dtype(self.dtype))
        return ArrayGrid(values, chunk.start.line + np.arange(len(values)))


def _arrow_dtype(dtype: np.dtype) -> np.dtype:
    """Return the nearest type that Arrow computes with, in this machine's order of bytes."""
    if dtype.kind == "f":
        return np.dtype(np.float32 if dtype.itemsize <= 4 else np.float64)
    return np.dtype(np.uint8) if dtype.kind == "b" else dtype.newbyteorder("=")


def open_array(source: Source) -> ArrayTable:
    """Read the header alone, so that an array of objects is refused and never unpickled."""
    with source.open() as file:
        if npy.read_magic(file) == (1, 0):
            shape, is_by_columns, dtype = npy.read_array_header_1_0(file)
        else:
            shape, is_by_columns, dtype = npy.read_array_header_2_0(file)
        offset, size = file.tell(), file.seek(0, 2)
    if dtype.kind not in "biuf" or len(shape) not in (1, 2) or min(shape) < 1:
        raise DataError(
            f"{source.name} is an array of {dtype} with the shape {shape}, not a table of numbers. "
            "Save one with a row for each point and a column for each feature."
        )
    rows, width = (*shape, 1)[:2]
    if width > MAX_COLUMNS:
        raise DataError(f"{source.name} has more than the limit of {MAX_COLUMNS:,} columns.")
    if size != offset + rows * width * dtype.itemsize:
        raise DataError(
            f"Cannot read {source.name}: it is damaged or cut short (its size does not fit one "
            f"array of the shape {shape})."
        )
    return ArrayTable(source, None, width, Position(offset, 1), rows, dtype, is_by_columns)
