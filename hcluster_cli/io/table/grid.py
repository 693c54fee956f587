"""What every kind of table has in common: a file comes in chunks, and a chunk is a grid."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa

from .. import arrow
from ..source import Source
from .cells import shown
from .chunks import Chunk, Position
from .numbers import Notation, read_numbers, sort_cells

Columns = Sequence[int] | np.ndarray


class Writable(Protocol):
    """Rows whose cells can be written out again."""

    def arrays(self, columns: Columns | None = None) -> list[pa.Array]:
        """Return these columns, or all, each of the type that the file gives it."""

    def written(self, delimiter: str) -> list[pa.Array]:
        """Return the columns to write as delimited text."""


class Grid(ABC):
    """Some rows that all have the table's columns."""

    lines: np.ndarray
    """The line on which each row starts, or its number in a file that has no lines."""

    def __len__(self) -> int:
        return len(self.lines)

    @abstractmethod
    def rows(self, start: int, stop: int) -> "Grid":
        """Return the rows from `start` up to `stop`."""

    @abstractmethod
    def texts(self, columns: Columns) -> pa.Array:
        """Return the cells of these columns as text, row by row."""

    @abstractmethod
    def arrays(self, columns: Columns | None = None) -> list[pa.Array]:
        """Return these columns, or all, each of the type that the file gives it."""

    def strings(self, columns: Columns) -> np.ndarray:
        """Return the cells of these columns as a table of strings."""
        return arrow.to_numpy(self.texts(columns)).reshape(len(self), len(columns))

    def numbers(self, columns: Columns, notation: Notation) -> np.ndarray:
        """Read these columns as floats, with NaN for a missing cell, or raise a `FaultyCell`."""
        return read_numbers(self.texts(columns), notation, len(columns)).reshape(
            len(self), len(columns)
        )

    def tally(self, columns: Columns, na: Sequence[str]) -> np.ndarray:
        """Count the numbers, and below them the words, in each of these columns."""
        return sort_cells(self.texts(columns), na).reshape(2, len(self), len(columns)).sum(axis=1)

    def written(self, delimiter: str) -> list[pa.Array]:
        """Return the columns to write as delimited text."""
        return self.arrays()


@dataclass(frozen=True, eq=False)
class Table(ABC):
    """One file whose columns are known."""

    source: Source
    header: tuple[str, ...] | None
    width: int
    start: Position
    """Where the rows start."""

    @abstractmethod
    def chunks(self, start: Position | None = None, is_glance: bool = False) -> Iterator[Chunk]:
        """Yield the rows in chunks: all, or from the start of a chunk that `can_resume`.

        For a glance, the chunks are small.
        """

    @abstractmethod
    def grid(self, chunk: Chunk) -> Grid:
        """Return a chunk's rows. This is the costly step, and any thread may take it."""

    @property
    def delimiter(self) -> str | None:
        """Return what parts the cells, if the file is delimited text."""
        return None

    @property
    def types(self) -> Sequence[pa.DataType] | None:
        """Return the type of each column, if the file stores them."""
        return None

    @property
    def list_lengths(self) -> dict[int, int]:
        """Return the columns that hold lists of numbers, each with the length of its first."""
        return {}

    @property
    def index_columns(self) -> tuple[int, ...]:
        """Return the columns that the file calls the index of its rows."""
        return ()

    def share(self, chunk: Chunk) -> float:
        """Return about what share of the rows a chunk has. It errs on the high side."""
        return len(chunk.data) / max(self.source.size, 1)

    def row_place(self, line: int) -> str:
        """Name a row, for an error."""
        return f"{self.source.name}, {self.source.row_noun} {line}"

    def place(self, line: int, column: int) -> str:
        """Name a cell, for an error."""
        name = self.header[column] if self.header else ""
        return f"{self.row_place(line)}, column {shown(name) if name else column + 1}"
