"""Points that are only compared for equality, as bit planes (O'Neil and Quass 1997).

Each cell gets a small whole number as its code, and the columns go in groups of 61. A group becomes
one coordinate for each bit of its codes, and a last one that says which of its cells are there.
A coordinate is a float of which only the bits matter, as `formulas.PackedHamming` reads them.
"""

import numpy as np

from hcluster_cli.runtime.work import Work

# With fewer columns, packing saves less than it costs.
_FEWEST_COLUMNS = 16
# The other three bits keep the float finite and normal, so that rows sort. The sign marks the last.
_GROUP, _NORMAL, _SIGN = 61, np.uint64(1 << 61), np.uint64(1 << 63)
_MOST_CODES = 1 << 16
_CELLS_PER_TASK = 1 << 18


def packed(points: np.ndarray, work: Work) -> np.ndarray | None:
    """Return the points packed, or None if the columns are too few or their values too many."""
    rows, width = points.shape
    if width < _FEWEST_COLUMNS or not rows:
        return None
    step, groups = _CELLS_PER_TASK // width + 1, -(-width // _GROUP)
    if (codes := _codes(points, step, work)) is None:
        return None
    greatest = np.maximum.reduceat(codes.max(axis=0), np.arange(0, width, _GROUP))
    depths = np.array([code.bit_length() for code in greatest.tolist()])
    lasts = np.cumsum(depths + 1) - 1
    words = np.empty((rows, lasts[-1] + 1), np.uint64)

    def pack(start: int, stop: int) -> None:
        own, padded = words[start:stop], _in_groups(codes[start:stop], groups)
        for bit in range(depths.max()):
            deep = np.flatnonzero(depths > bit)
            own[:, lasts[deep] - 1 - bit] = _as_words(padded & (1 << bit) != 0)[:, deep]
        own[:, lasts] = _as_words(_in_groups(~np.isnan(points[start:stop]), groups)) | _SIGN
        own |= _NORMAL

    work.spans(pack, rows, step)
    return words.view(np.float64)


def _codes(points: np.ndarray, step: int, work: Work) -> np.ndarray | None:
    """Return each cell itself if its column has small whole numbers alone, and else its rank."""
    codes = np.empty(points.shape, np.uint16)

    def take_as_codes(start: int, stop: int) -> np.ndarray:
        """Fill in some rows, and say in which columns that has changed a value."""
        cells = points[start:stop]
        is_given = ~np.isnan(cells)
        with np.errstate(invalid="ignore"):
            codes[start:stop] = cells.astype(np.uint16) * is_given
        return ((codes[start:stop] != cells) & is_given).any(axis=0)

    def take_ranks(column: int) -> bool:
        """Fill in a column, and say if its ranks fit."""
        cells = points[:, column].copy()
        given = np.flatnonzero(~np.isnan(cells))
        values, codes[given, column] = np.unique(cells[given], return_inverse=True)
        return len(values) <= _MOST_CODES

    needs_ranks = np.any(work.spans(take_as_codes, len(points), step), axis=0)
    fits = list(work.map(take_ranks, np.flatnonzero(needs_ranks).tolist()))
    return codes if all(fits) else None


def _in_groups(cells: np.ndarray, groups: int) -> np.ndarray:
    """Return each row with its groups filled up by zeros, to the 64 bits of a word."""
    whole = np.pad(cells, ((0, 0), (0, groups * _GROUP - cells.shape[1])))
    padded = np.zeros((len(cells), groups, 64), cells.dtype)
    padded[..., :_GROUP] = whole.reshape(len(cells), groups, _GROUP)
    return padded.reshape(len(cells), -1)


def _as_words(flags: np.ndarray) -> np.ndarray:
    return np.packbits(flags, axis=1, bitorder="little").view("<u8")
