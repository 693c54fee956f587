"""Chance that depends on a seed and a row's number alone, and so is the same on any machine."""

from __future__ import annotations

import numpy as np


def row_hashes(seed: int, rows: np.ndarray) -> np.ndarray:
    """SplitMix64. No two rows of one seed share a hash."""
    start = _mixed(np.array([seed % 2**64], np.uint64))
    return _mixed(start + (rows.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15))


def _mixed(state: np.ndarray) -> np.ndarray:
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))
