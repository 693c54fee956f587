"""Allele calls as numbers that are equal where the alleles are.

A call's number depends on its own text alone, so that chunks, files and saved models agree without
a dictionary. Allele 7 is 7, a call that failed is NaN, and a hash or other text is negative.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hcluster_cli.io import arrow
from hcluster_cli.io.table.cells import FAILED_CALLS, MISSING_ANY_CASE
from hcluster_cli.io.table.grid import Columns, Grid
from hcluster_cli.io.table.numbers import FaultyCell

from .symbols import as_symbols

_NEW_OR_LOCAL = r"^(inf-)?\*?"
_NO_CALLS = [*FAILED_CALLS.lower().split("|"), *MISSING_ANY_CASE]
# These patterns are for cells in small letters. The first takes in SeqSphere's "? (failed)".
_NO_ALLELE = r"^(\?.*|0+([.,]0*)?|-[0-9]+([.,]0*)?)$"
_NUMBER = r"^[0-9]{1,15}(\.0*)?$"
_HASH = r"^([0-9a-f]+|[0-9a-z+/=_-]{20,})$"
_NO_NAME = r"^([^0-9]*|[0-9]*[.,][0-9]+)$"
_GREATEST_FLOAT32 = 1 << 24


class Calls(NamedTuple):
    """What some cells say."""

    numbers: np.ndarray
    is_odd: np.ndarray
    """Whether each is neither missing, a whole number nor a hash."""
    is_stray: np.ndarray
    """Whether it is besides a plain word or a fraction, which no scheme names an allele by."""

    def tally(self, codes: np.ndarray) -> np.ndarray:
        """Count the alleles, and below them the odd cells, in each column of their positions."""
        is_allele = ~np.isnan(self.numbers) & ~self.is_odd
        return np.array([own[codes].sum(axis=0) for own in (is_allele, self.is_odd)])


def read_calls(cells: pa.Array, na: Sequence[str] = ()) -> Calls:
    """Read cells of text. Those in `na` are missing too."""
    small = arrow.call("ascii_lower", arrow.call("ascii_trim_whitespace", cells))
    unprefixed = arrow.compute.ReplaceSubstringOptions(_NEW_OR_LOCAL, "", max_replacements=1)
    bare = arrow.call("replace_substring_regex", small, options=unprefixed)
    spellings = arrow.from_strings([*_NO_CALLS, *map(str.lower, na)])
    is_listed = arrow.call("is_in", small, options=arrow.compute.SetLookupOptions(spellings))
    is_called = ~(arrow.to_numpy(is_listed) | arrow.matches(bare, _NO_ALLELE))
    is_number = is_called & arrow.matches(bare, _NUMBER)
    numbers = arrow.to_numpy(arrow.cast(arrow.masked(bare, is_number), pa.float64()))
    is_odd, is_stray = np.zeros((2, len(cells)), bool)
    if len(others := np.flatnonzero(is_called & ~is_number)):
        numbers, texts = numbers.copy(), arrow.call("take", bare, others)
        numbers[others] = as_symbols(texts)
        is_odd[others] = ~arrow.matches(texts, _HASH)
        is_stray[others] = is_odd[others] & arrow.matches(texts, _NO_NAME)
    return Calls(numbers, is_odd, is_stray)


def compact(numbers: np.ndarray) -> np.ndarray:
    """Return calls as float32 if that holds them exactly, which halves a large table."""
    is_large = (numbers < 0) | (numbers > _GREATEST_FLOAT32)
    return numbers if is_large.any() else numbers.astype(np.float32)


def _distinct_calls(grid: Grid, columns: Columns, na: Sequence[str]) -> tuple[np.ndarray, Calls]:
    """Return a table of each cell's position among the distinct ones, and what those say."""
    encoded = arrow.call("dictionary_encode", grid.texts(columns))
    codes = arrow.to_numpy(encoded.indices).reshape(len(grid), len(columns))
    return codes, read_calls(encoded.dictionary, na)


def tally_calls(grid: Grid, columns: Columns, na: Sequence[str]) -> np.ndarray:
    """Count the alleles, and below them the other words, in each of these columns."""
    codes, calls = _distinct_calls(grid, columns, na)
    return calls.tally(codes)


def calls_in(
    grid: Grid, columns: Columns, na: Sequence[str], takes_words: np.ndarray, is_surveyed: bool
) -> np.ndarray:
    """Read these columns, or raise a `FaultyCell` for a word in one that is not known to take any.

    Before the table `is_surveyed`, any odd cell may be the sign of a column that is no locus.
    """
    codes, calls = _distinct_calls(grid, columns, na)
    is_faulty = calls.is_stray if is_surveyed else calls.is_odd
    if is_faulty.any():
        for row, index in np.argwhere(is_faulty[codes] & ~takes_words)[:1].tolist():
            cell = grid.rows(row, row + 1).strings([columns[index]])[0, 0]
            raise FaultyCell(row, index, cell, "is no allele's number or hash. Mend the cell")
    return compact(calls.numbers).take(codes)
