"""Pseudo-random numbers that depend on a seed and a row's number alone, on any machine."""

from typing import Any

import numpy as np

from .jit import inlined


def row_hashes(seed: int, rows: np.ndarray) -> np.ndarray:
    """Hash each row's number by SplitMix64 (Steele, Lea and Flood 2014). No two are equal."""
    start = _mixed(np.array([seed % 2**64], np.uint64))
    return _mixed(start + (rows.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15))


def text_hashes(data: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Hash the texts between these offsets of some bytes, by tabulation (Zobrist 1970).

    Saved models hold such hashes, so they must never change.
    """
    lengths = np.diff(offsets)
    positions = np.arange(len(data)) - np.repeat(offsets[:-1], lengths)
    keys, possible = positions << 8 | data, 256 * int(lengths.max(initial=0))
    if possible < len(keys):
        terms = row_hashes(0, np.arange(possible)).take(keys)
    else:
        terms = row_hashes(0, keys)
    return np.diff(np.append(np.uint64(0), np.cumsum(terms))[offsets])


def _mixed(state: np.ndarray) -> np.ndarray:
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@inlined
def scrambled(number: Any) -> Any:
    """Return a one-to-one hash of 32 bits, which is cheap enough for an inner loop."""
    mixed = (number * 0x45D9F3B) & 0xFFFFFFFF
    return ((mixed ^ (mixed >> 15)) * 0x2C1B3C6D) & 0xFFFFFFFF
