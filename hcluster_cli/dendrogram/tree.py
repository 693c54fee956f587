"""The one value that every method produces and every output reads."""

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
        """Return the number of leaves."""
        return len(self.height) + 1


class TreeTop(NamedTuple):
    """A tree that was built from its root only down to some clusters. No output may show it."""

    padded: Dendrogram
    """Each of those clusters is a node at its true height. The merges below are placeholders."""
