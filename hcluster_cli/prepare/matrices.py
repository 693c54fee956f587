"""Telling a matrix of distances or of similarities from a table of points."""

import numpy as np

from hcluster_cli.errors import DataError

CORNER = 300
"""A matrix is told by a corner of this size, so that a large one need not be held or copied."""


def matrix_kind(values: np.ndarray) -> str | None:
    """Return "distances" or "similarities" if the table looks like a matrix of those."""
    if len(values) < 3 or len(values) != values.shape[1]:
        return None
    has_gaps = np.isnan(values[0, :CORNER][-1] + values[:CORNER, 0][-1])
    corner = np.nan_to_num(values[:CORNER, :CORNER])
    size, diagonal = np.abs(corner).max(), corner.diagonal()
    if not size or not _is_symmetric_or_triangle(corner / size, has_gaps):
        return None
    if (np.abs(diagonal) <= 1e-6 * size).all() and corner.min() >= -1e-6 * size:
        return "distances"
    tops = [np.allclose(diagonal, top) and size <= top * (1 + 1e-6) for top in (1, 100)]
    return "similarities" if any(tops) and np.ptp(corner) else None


def refuse_matrix(values: np.ndarray, file_name: str) -> None:
    """Refuse a table that looks like a matrix of distances or of similarities."""
    if (kind := matrix_kind(values)) == "distances":
        raise DataError(
            f"{file_name} looks like a distance matrix. Give --distances (agnes, diana) if it is "
            "one, or --points to cluster its rows as points."
        )
    if kind == "similarities":
        raise DataError(
            f"{file_name} looks like a matrix of similarities. Give --similarities (agnes, "
            "diana) if it is one, or --points to cluster its rows as points."
        )


def _is_symmetric_or_triangle(corner: np.ndarray, has_gaps: bool) -> bool:
    """Say if it is either. A triangle filled up with zeros counts only where chance is unlikely."""
    if np.allclose(corner, corner.T, rtol=1e-2, atol=1e-4):
        return True
    is_triangle = not np.triu(corner, 1).any() or not np.tril(corner, -1).any()
    is_full = int(np.count_nonzero(corner)) >= len(corner) * (len(corner) - 1) // 2
    return is_triangle and (has_gaps or (is_full and len(corner) > 3))
