"""Points that are only compared for equality, packed four cells to a coordinate.

A packed coordinate is a float whose bits are four fields, as `formulas.PackedHamming` reads them.
Packed rows sort as the plain ones do, but for their missing cells.
"""

import numpy as np

from hcluster_cli.runtime.work import Work

from .formulas import CALLED_BIT, FIELDS

# With fewer columns, packing saves less than it costs. With more, a field's count could overflow.
_FEWEST_COLUMNS, _MOST_COLUMNS = 16, FIELDS * ((1 << 15) - 1)
# Within these two fields, the float is neither subnormal nor infinite.
_MISSING, _GREATEST = 0x0010, 0x7FEF
_CELLS_PER_TASK = 1 << 18


def packed(points: np.ndarray, work: Work) -> np.ndarray | None:
    """Return the points packed, or None if their columns or values are too few or too many."""
    rows, width = points.shape
    if not _FEWEST_COLUMNS <= width <= _MOST_COLUMNS or not rows:
        return None
    fields = np.full((rows, width + -width % FIELDS), _MISSING, np.uint16)
    # The first cell of each four is the most significant.
    place = np.arange(width) ^ (FIELDS - 1 if np.little_endian else 0)
    most_codes = _GREATEST - CALLED_BIT + 1

    def take_as_codes(start: int, stop: int) -> np.ndarray:
        """Fill in some rows, and say which columns have a value that is no small whole number."""
        cells = points[start:stop]
        is_missing = np.isnan(cells)
        with np.errstate(invalid="ignore"):
            codes = cells.astype(np.uint16) & (CALLED_BIT - 1)
        own = fields[start:stop]
        own[:, :width] = np.where(is_missing, _MISSING, codes | CALLED_BIT)
        if np.little_endian:
            own.reshape(-1, FIELDS)[:] = own.reshape(-1, FIELDS)[:, ::-1]
        return (((codes != cells) | (codes >= most_codes)) & ~is_missing).any(axis=0)

    def take_ranks(column: int) -> bool:
        """Fill in a column by the ranks of its values, and say if those fit."""
        cells = points[:, column].copy()
        called = np.flatnonzero(~np.isnan(cells))
        values, ranks = np.unique(cells[called], return_inverse=True)
        fields[called, place[column]] = ranks + CALLED_BIT
        return len(values) <= most_codes

    needs_ranks = np.any(work.spans(take_as_codes, rows, _CELLS_PER_TASK // width + 1), axis=0)
    fits = list(work.map(take_ranks, np.flatnonzero(needs_ranks).tolist()))
    return fields.view(np.float64) if all(fits) else None
