"""Symbols: cells that are only compared for equality, each coded as a float by its text alone."""

from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa

from hcluster_cli.io import arrow
from hcluster_cli.io.table.cells import PLAIN
from hcluster_cli.io.text import cells_of
from hcluster_cli.runtime.hashing import text_hashes

from .categories import Category, Coding
from .info import TableInfo
from .rows import Rows


def as_symbols(cells: pa.Array) -> np.ndarray:
    """Return a negative float for each text. Two texts share one with a chance of 1 in 2**61."""
    bits = (text_hashes(*arrow.bytes_of(cells)) >> np.uint64(3)) + np.uint64(1 << 60)
    return -bits.view(np.float64)


def write_as_symbols(values: np.ndarray, codings: Mapping[int, Coding]) -> None:
    """Recode the columns of levels so that they compare with each other, and with numbers."""
    for column, coding in codings.items():
        levels = arrow.from_strings(coding.levels)
        symbols = as_symbols(levels)
        for at in np.flatnonzero(arrow.matches(levels, f"^{PLAIN}$")).tolist():
            symbols[at] = float(coding.levels[at])
        codes = np.nan_to_num(values[:, column], nan=-1).astype(int)
        values[:, column] = np.append(symbols, np.nan)[codes]


def symbol_categories(rows: Rows, info: TableInfo, most_levels: int) -> Iterator[Category]:
    """Yield each feature that has few symbols. The text of a hashed one is read from its file."""
    found: dict[int, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}
    for feature, cells in enumerate(rows.values.T):
        given = np.flatnonzero(~np.isnan(cells))
        symbols, firsts, codes = np.unique(cells[given], return_index=True, return_inverse=True)
        if len(symbols) <= most_levels:
            all_codes = np.full(len(cells), -1, np.int8)
            all_codes[given] = codes
            found[feature] = symbols, rows.positions[given[firsts]], all_codes
    hashed = [feature for feature, (symbols, _, _) in found.items() if (symbols < 0).any()]
    columns = info.feature_columns[hashed]
    blocks = [grid.arrays(columns) for _, grid in rows.grids()] if hashed else []
    parts_of = dict(zip(hashed, zip(*blocks, strict=True), strict=True))
    for feature, (symbols, first_rows, codes) in found.items():
        levels = [f"{symbol:.15g}" for symbol in symbols.tolist()]
        if feature in parts_of:
            texts = pa.concat_arrays(list(map(cells_of, parts_of[feature])))
            for at in np.flatnonzero(symbols < 0).tolist():
                levels[at] = texts[first_rows[at]].as_py().removeprefix("INF-")
        yield Category(info.feature_names[feature], codes, levels)
