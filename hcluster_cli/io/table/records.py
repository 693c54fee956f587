"""Rows of cells of text, which may differ in length."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from .. import arrow

WIDE = 64
"""Rows of more cells than this lie row by row. Others may lie column by column."""


class Records(NamedTuple):
    """Rows of any width."""

    cells: pa.Array
    """Without quotes or padding."""
    starts: np.ndarray
    """Each row's first cell."""
    widths: np.ndarray
    lines: np.ndarray
    """The line on which each row starts."""
    stride: int = 1
    """From one cell of a row to the next."""

    def select(self, rows: np.ndarray | slice) -> "Records":
        """Return these of the rows."""
        return self._replace(
            starts=self.starts[rows], widths=self.widths[rows], lines=self.lines[rows]
        )

    def without(self, rows: np.ndarray) -> "Records":
        """Return all rows but these."""
        return self.select(np.delete(np.arange(len(self.lines)), rows)) if len(rows) else self

    def columns(self, columns: Sequence[int] | np.ndarray) -> pa.Array:
        """Return these cells of each row, row by row. Every row must have them."""
        if len(columns) == 1:
            return self.by_columns(columns)
        if len(columns) > WIDE and len(self.starts) and (np.diff(columns) == 1).all():
            return self._runs(self.starts + columns[0], np.full(len(self.starts), len(columns)))
        steps = np.asarray(columns, int) * self.stride
        return arrow.call("take", self.cells, np.add.outer(self.starts, steps).ravel())

    def by_columns(self, columns: Sequence[int] | np.ndarray) -> pa.Array:
        """Return the same cells column by column, without a copy if they lie so already."""
        steps = np.asarray(columns, int) * self.stride
        if len(steps) and len(self.starts) == self.stride > 1 and (np.diff(columns) == 1).all():
            return self.cells[steps[0] : steps[-1] + self.stride]
        return arrow.call("take", self.cells, np.add.outer(steps, self.starts).ravel())

    def cells_from(self, column: int) -> pa.Array:
        """Return each row's cells from this one on."""
        counts = np.maximum(self.widths - column, 0)
        if counts.sum() > WIDE * len(counts):
            return self._runs(self.starts + column, counts)
        origins = np.repeat(self.starts + (self.widths - np.cumsum(counts)) * self.stride, counts)
        return arrow.call("take", self.cells, origins + np.arange(len(origins)) * self.stride)

    def _runs(self, starts: np.ndarray, counts: np.ndarray) -> pa.Array:
        """Copy whole runs of cells, which is quicker than each alone."""
        return pa.concat_arrays(list(map(self.cells.slice, starts.tolist(), counts.tolist())))

    def filled_from(self, column: int) -> np.ndarray:
        """Say for each row if any of its cells from this one on is not empty."""
        stops = np.cumsum(np.maximum(self.widths - column, 0))
        return np.diff(arrow.bytes_of(self.cells_from(column))[1][stops], prepend=0) > 0

    def blank_first(self) -> np.ndarray:
        """Return the rows whose first cell is empty."""
        offsets = arrow.bytes_of(self.cells)[1]
        return np.flatnonzero(offsets.take(self.starts) == offsets[1:].take(self.starts))

    def beginning_with(self, text: str) -> np.ndarray:
        """Return the rows whose first cell begins with the first byte of `text`."""
        data, offsets = arrow.bytes_of(self.cells)
        if not len(data):
            return np.zeros(0, int)
        rows = np.flatnonzero(data.take(offsets[self.starts], mode="clip") == text.encode()[0])
        return rows[offsets[self.starts[rows] + 1] > offsets[self.starts[rows]]]

    def strings(self) -> list[list[str]]:
        """Return each row's cells as strings."""
        cells, stops = self.cells_from(0).to_pylist(), np.cumsum(self.widths).tolist()
        return [cells[start:stop] for start, stop in pairwise([0, *stops])]
