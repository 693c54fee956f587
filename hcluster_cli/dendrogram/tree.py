"""The one value that every method produces and every output reads."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


class Dendrogram(NamedTuple):
    """A SciPy linkage matrix by columns.

    Leaves are 0..n-1. Merge `i` joins nodes `left[i]` and `right[i]`, both below n+i, into node
    n+i. Heights may fall from one merge to the next (an inversion). A tree can be a million deep,
    so nothing may recurse over it.
    """

    left: np.ndarray
    right: np.ndarray
    height: np.ndarray
    size: np.ndarray

    @property
    def leaves(self) -> int:
        return len(self.height) + 1
