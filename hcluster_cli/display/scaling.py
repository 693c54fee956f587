"""The numbers that a heatmap colours."""

import numpy as np

# Undoing a scaling leaves a zero within this share of the largest value.
_ROUNDING = 1e-13


def scaled(values: np.ndarray, scale: str) -> np.ndarray:
    """Return z-scores by "row" or by "column", or for "none" the values."""
    if scale == "none":
        return values
    return z_scores(values.T).T if scale == "row" else z_scores(values)


def z_scores(values: np.ndarray) -> np.ndarray:
    """Standardise each column. A constant one becomes 0, and a missing cell stays missing."""
    missing = np.isnan(values)
    counts = len(values) - missing.sum(axis=0)
    # Going through 0..1 makes a constant column exactly 0 and keeps squares within a float.
    scores = values / 2
    scores -= np.fmin.reduce(scores, axis=0)
    scores[missing] = 0
    largest = scores.max(axis=0)
    scores /= np.where(largest > 0, largest, 1)
    scores -= scores.sum(axis=0) / np.maximum(counts, 1)
    scores[missing] = 0
    deviation = np.sqrt(np.einsum("ij,ij->j", scores, scores) / np.maximum(counts - 1, 1))
    scores /= np.where(deviation > 0, deviation, 1)
    scores[missing] = np.nan
    return scores


def sparse_zeros(values: np.ndarray) -> np.ndarray | None:
    """Say which cells are 0, if at least half are and none is negative, as in sparse counts."""
    tolerance = _ROUNDING * np.fmax.reduce(values, axis=None)
    zeros = values <= tolerance
    is_sparse = zeros.size / 2 <= np.count_nonzero(zeros) < zeros.size
    return zeros if is_sparse and not (values < -tolerance).any() else None
