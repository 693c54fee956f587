"""Reading the cells of a caller's array or DataFrame, which is never written to."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from hcluster_cli.errors import DataError, UsageError
from hcluster_cli.io.table.cells import list_names, shown
from hcluster_cli.io.table.selection import find_columns
from hcluster_cli.prepare.categories import (
    TextFeature,
    Texts,
    Vocabulary,
    coded,
    joined_texts,
)
from hcluster_cli.prepare.fitted import FittedPreparation, may_be_missing
from hcluster_cli.prepare.rows import Rows
from hcluster_cli.runtime.work import Work

_MEND = "Fill it in, or give --missing mean, median or pairwise with a named metric."


def shape_of(table: Any) -> tuple[int, ...]:
    """Return the shape of an array, a DataFrame or nested lists."""
    if hasattr(table, "toarray"):
        raise DataError("a sparse matrix is not taken. Pass its toarray().")
    try:
        return np.shape(table)
    except ValueError:
        row = next((at for at, own in enumerate(table) if np.size(own) != np.size(table[0])), 0)
        raise DataError(f"row {row}: the rows differ in length.") from None


class Table:
    """An array or a DataFrame, whose cells can be named."""

    def __init__(self, table: Any) -> None:
        if len(shape := shape_of(table)) != 2 or 0 in shape:
            raise DataError(f"expected a table with a row for each point, not the shape {shape}.")
        self.is_frame, self.rows = hasattr(table, "iloc"), shape[0]
        self.names = list(map(str, table.columns if self.is_frame else range(shape[1])))
        self._cells: Any = table
        if not self.is_frame and not isinstance(table, np.ndarray):
            # NumPy would turn every number into text if one cell were text.
            cells = np.asarray(table)
            self._cells = np.array(table, object) if cells.dtype.kind in "US" else cells

    def place(self, row: int, column: int | None = None) -> str:
        """Name a row or a cell, for an error."""
        index = self._cells.index[row] if self.is_frame else row
        cell = "" if column is None else f", column {self.names[column]}"
        return f"row {row}{f' (index {index})' if index != row else ''}{cell}"

    def dtype_kinds(self) -> list[str]:
        """Return NumPy's letter for the type of each of a DataFrame's columns. Dates are "M"."""
        if not self.is_frame:
            return []
        from pandas.api.types import infer_dtype

        kinds = [kind.kind for kind in self._cells.dtypes]
        for column in (at for at, kind in enumerate(kinds) if kind == "O"):
            if infer_dtype(self._cells.iloc[:, column]) in ("date", "datetime"):
                kinds[column] = "M"
        return kinds

    def find(self, lists: Iterable[str], keyword: str) -> list[int]:
        """Find the columns of comma lists, by name alone: a position from 1 would mislead here."""
        for name in (
            own for text in lists for own in ([text] if text in self.names else text.split(","))
        ):
            if name.strip() not in self.names and name not in self.names:
                raise UsageError(
                    f"{keyword}: there is no column {shown(name)} among {list_names(self.names)}."
                )
        return find_columns(tuple(lists), self.names, keyword)

    def aligned(self, given: Any) -> Any:
        """Return a Series in the order of the rows, if it has a DataFrame's labels in another."""
        if not (self.is_frame and hasattr(given, "iloc")) or given.index.equals(self._cells.index):
            return given
        has_all = given.index.is_unique and self._cells.index.isin(given.index).all()
        return given.loc[self._cells.index] if has_all else given

    def numbers(self, columns: list[int]) -> np.ndarray:
        """Return these columns as floats, without a copy if they are all of them."""
        cells = self._cells
        if columns != list(range(len(self.names))):
            cells = cells.iloc[:, columns] if self.is_frame else cells[:, columns]

        def place(cell: int) -> str:
            return self.place(cell // len(columns), columns[cell % len(columns)])

        return as_floats(cells, place, keeps_float32=True)

    def texts(self, columns: list[int]) -> Texts:
        """Return these columns as text."""
        import pandas as pd

        frame, codes = pd.DataFrame(self._cells), []
        words: list[str] = []
        for column in columns:
            own, levels = pd.factorize(frame.iloc[:, column])
            codes.append(np.where(own >= 0, own + len(words), -1))
            words += map(str, levels)
        return joined_texts([Texts(np.column_stack(codes), words)])

    def has_words(self, column: int) -> bool:
        """Say if a column has any text."""
        cells = np.asarray(self._cells.iloc[:, column] if self.is_frame else self._cells[:, column])
        return cells.dtype.kind in "OUS" and any(isinstance(own, str | bytes) for own in cells)

    def _calls(self, columns: list[int]) -> np.ndarray:
        from hcluster_cli.io.arrow import from_strings
        from hcluster_cli.prepare.alleles import compact, read_calls

        codes, words = self.texts(columns)
        calls = read_calls(from_strings([*words, ""]))  # The last word is for the code -1.
        if calls.is_stray.any():
            alleles, odd = calls.tally(codes)
            for row, at in np.argwhere(calls.is_stray[codes] & (odd <= alleles))[:1].tolist():
                cell = shown(words[codes[row, at]])
                raise DataError(f"{self.place(row, columns[at])}: {cell} is no allele call.")
        return compact(calls.numbers)[codes]

    def read(
        self,
        features: list[int],
        texts: dict[int, TextFeature],
        fitted: FittedPreparation,
        work: Work,
    ) -> tuple[Rows, FittedPreparation]:
        """Return the rows of these columns, and the preparation with the codings of the `texts`."""
        if fitted.options.metric == "alleles":
            values = self._calls(features)
            return Rows(np.arange(self.rows), values, values, place=self.place), fitted
        values = self.numbers([column for column in features if column not in texts])
        if texts:
            is_text, columns = (
                np.isin(features, list(texts)),
                [at for at in features if at in texts],
            )
            cells, vocabulary = self.texts(columns), Vocabulary([texts[at] for at in columns])
            vocabulary.add(cells)
            codings, numbers = vocabulary.codings(work.warn), values
            fitted = replace(
                fitted, codings=dict(zip(np.flatnonzero(is_text).tolist(), codings, strict=True))
            )
            values = np.empty((self.rows, len(features)))
            values[:, ~is_text] = numbers
            values[:, is_text] = coded(cells, codings, lambda at, row: self.place(row, columns[at]))
        if not np.isfinite([values.min(), values.max()]).all():
            for row, at in np.argwhere(np.isinf(values))[:1].tolist():
                raise DataError(f"{self.place(row, features[at])}: an infinite value.")
            mend = "Fill it in." if fitted.expects_new_levels else _MEND  # A model's rule is set.
            may_lack = may_be_missing(fitted.options, fitted.is_category)
            for row, at in np.argwhere(np.isnan(values) & ~may_lack)[:1].tolist():
                raise DataError(f"{self.place(row, features[at])}: a missing value. {mend}")
        return Rows(np.arange(self.rows), values, values, place=self.place), fitted


def as_floats(given: Any, place: Callable[[int], str], keeps_float32: bool = False) -> np.ndarray:
    """Return contiguous floats, with NaN for any that are missing or masked."""
    cells = np.asarray(given)
    if cells.dtype.kind not in "biuf":
        import pandas as pd

        cells = np.where(pd.isna(cells), np.nan, cells.astype(object))
        for at, cell in enumerate(cells.flat):
            if not isinstance(cell, Real | Decimal | np.bool_):
                raise DataError(f"{place(at)}: {cell!r:.40} is not a real number.")
    is_kept = keeps_float32 and cells.dtype == np.float32
    values = np.ascontiguousarray(cells, np.float32 if is_kept else np.float64)
    return np.where(given.mask, np.nan, values) if isinstance(given, np.ma.MaskedArray) else values
