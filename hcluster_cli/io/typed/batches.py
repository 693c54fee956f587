"""A table whose rows come as Arrow's record batches, and whose columns keep their types."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from .. import arrow
from ..table.grid import Columns, Grid, Table
from ..table.numbers import FaultyCell, Notation, without_na
from ..text import cells_of

CELLS_PER_CHUNK = 1 << 19
"""More than a chunk of text has, since each column of each batch costs a call."""


def is_numeric(kind: pa.DataType) -> bool:
    """Say if a type is that of one number."""
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def is_list(kind: pa.DataType) -> bool:
    """Say if a type is that of a list."""
    return hasattr(kind, "value_field") and not pa.types.is_map(kind)


def is_vector(kind: pa.DataType) -> bool:
    """Say if a type is that of a list of numbers."""
    return is_list(kind) and is_numeric(kind.value_type)


def is_nested(kind: pa.DataType) -> bool:
    """Say if a type is that of records or of lists of lists, which no row of features can hold."""
    return pa.types.is_nested(kind.value_type if is_list(kind) else kind)


def float_type(kind: pa.DataType) -> type[np.floating]:
    """Return the smaller of NumPy's floats, if that holds each number of this type exactly."""
    kind = kind.value_type if is_list(kind) else kind
    is_small = is_numeric(kind) and kind.bit_width <= (32 if pa.types.is_floating(kind) else 16)
    return np.float32 if is_small else np.float64


def plain_type(kind: pa.DataType) -> pa.DataType:
    """Return the type without an encoding that Arrow's kernels would have to undo."""
    if isinstance(kind, pa.BaseExtensionType):
        return plain_type(kind.storage_type)
    if pa.types.is_dictionary(kind):
        return plain_type(kind.value_type)
    # Large binary cells would pass for delimited text that has been written already.
    others = {"halffloat": pa.float32(), "string_view": pa.string(), "large_binary": pa.binary()}
    return others.get(str(kind), kind)


class BatchGrid(Grid):
    """Rows in a record batch."""

    def __init__(self, batch: pa.RecordBatch, lines: np.ndarray, lengths: dict[int, int]) -> None:
        self._batch, self.lines, self._lengths = batch, lines, lengths

    def rows(self, start: int, stop: int) -> "BatchGrid":
        return BatchGrid(self._batch[start:stop], self.lines[start:stop], self._lengths)

    def _column(self, column: int) -> pa.Array:
        array = self._batch.column(int(column))
        return arrow.cast(array, plain_type(array.type))

    def arrays(self, columns: Columns | None = None) -> list[pa.Array]:
        chosen = range(self._batch.num_columns) if columns is None else columns
        return list(map(self._column, chosen))

    def texts(self, columns: Columns) -> pa.Array:
        parts = [cells_of(self._column(column)) for column in columns]
        if len(parts) < 2:
            return parts[0] if parts else arrow.from_strings([])
        by_row = np.arange(len(self) * len(parts)).reshape(len(parts), -1).T.ravel()
        return arrow.call("take", pa.concat_arrays(parts), by_row)

    def tally(self, columns: Columns, na: Sequence[str]) -> np.ndarray:
        counts = np.zeros((2, len(columns)), int)
        for index, array in enumerate(map(self._column, columns)):
            if is_numeric(array.type):
                values = without_na(_floats(array), na)
                counts[0, index] = np.count_nonzero(~np.isnan(values))
            elif pa.types.is_nested(array.type):
                counts[int(not is_vector(array.type)), index] = len(array) - array.null_count
            else:
                blanks = arrow.compute.SetLookupOptions(arrow.from_strings(["", *na]))
                is_blank = arrow.call("is_in", cells_of(array), options=blanks)
                counts[1, index] = is_blank.false_count
        return counts

    def numbers(self, columns: Columns, notation: Notation) -> np.ndarray:
        chosen = self._batch.select(list(map(int, columns)))
        if len(columns) > 1 and set(chosen.schema.types) in ({pa.float32()}, {pa.float64()}):
            values = np.asarray(memoryview(chosen.to_tensor(null_to_nan=True, row_major=False)))
            return finite(without_na(values, notation.na), range(1, len(columns) + 1))
        parts = [self._values(index, column, notation) for index, column in enumerate(columns)]
        if len(parts) == 1:
            values = parts[0].T
        else:  # Joining along the other axis would write one number to each line of the cache.
            values = np.concatenate(parts or [np.empty((0, len(self)))]).T
        return finite(without_na(values, notation.na), np.cumsum([len(part) for part in parts]))

    def _values(self, index: int, column: int, notation: Notation) -> np.ndarray:
        """Return a row for each of the column's features."""
        array = self._column(column)
        if is_numeric(array.type):
            return _floats(array)[None]
        if not is_vector(array.type):  # Other files have numbers here.
            try:
                return super().numbers([column], notation._replace(currencies=None)).T
            except FaultyCell as fault:
                fault.index = index
                raise
        length, lengths = (
            self._lengths[column],
            arrow.to_numpy(arrow.call("list_value_length", array)),
        )
        is_given = lengths == length
        for row in np.flatnonzero(~is_given & (lengths >= 0))[:1]:
            cause = f"is a list of {lengths[row]:.0f} where the first has {length}. Make them equal"
            raise FaultyCell(row, index, cells_of(array[row : row + 1])[0].as_py(), cause)
        given = _floats(arrow.call("list_flatten", array)).reshape(int(is_given.sum()), length)
        if is_given.all():
            return given.T
        values = np.full((len(array), length), np.nan, given.dtype)
        values[is_given] = given
        return values.T


def _floats(array: pa.Array) -> np.ndarray:
    if pa.types.is_decimal(array.type):  # By way of its digits, it gives the nearest float.
        array = arrow.cast(arrow.cast(array, arrow.TEXT), pa.float64())
    return arrow.to_numpy(array).astype(float_type(array.type), copy=False)


def finite(values: np.ndarray, stops: Columns) -> np.ndarray:
    """Return the values unless one is infinite. Each column's features end at one of `stops`."""
    if (is_infinite := np.isinf(values)).any():
        row, feature = divmod(int(is_infinite.argmax()), values.shape[1])
        index = int(np.searchsorted(stops, feature, "right"))
        raise FaultyCell(row, index, str(values[row, feature]), "is infinite. Mend the cell")
    return values


@dataclass(frozen=True, eq=False)
class BatchTable(Table):
    """A file with a schema."""

    schema: pa.Schema
    lengths: dict[int, int]

    @cached_property
    def types(self) -> list[pa.DataType]:
        return list(map(plain_type, self.schema.types))

    @property
    def list_lengths(self) -> dict[int, int]:
        return self.lengths


def first_lengths(table: BatchTable) -> dict[int, int]:
    """Return the length of the first list that is not empty in each column of lists of numbers."""
    lengths = {at: 0 for at, kind in enumerate(table.types) if is_vector(kind)}
    chunks = chain(islice(table.chunks(is_glance=True), 1), table.chunks())
    for grid in map(table.grid, chunks if lengths else ()):
        for column, array in enumerate(grid.arrays()):
            if lengths.get(column) == 0:
                own = arrow.to_numpy(arrow.call("list_value_length", array))
                lengths[column] = int(next(iter(own[own > 0]), 0))
        if all(lengths.values()):
            break
    return lengths
