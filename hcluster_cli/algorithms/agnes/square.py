"""The back end for small jobs: a full matrix with Lance-Williams updates, in plain NumPy.

It is done before Numba would have started. Each step is a few NumPy calls on one contiguous row.
"""

import numpy as np

from ..linkages import Linkage
from ..merging.clusters import Clusters
from ..merging.slots import TIE_MARGIN, Slots, offer_all, reordered, set_neighbour, tie_key


class SquareClusters(Clusters):
    """Clusters with a symmetric matrix of linkage distances, which is overwritten."""

    def __init__(self, matrix: np.ndarray, linkage: Linkage, slots: Slots) -> None:
        np.fill_diagonal(matrix, np.inf)
        self._matrix, self._linkage, self.slots = matrix, linkage, slots
        # Added to a row, this hides the inactive slots. Writing their columns would miss the cache.
        self._mask = np.zeros(len(matrix))

    def steps(self) -> "SquareClusters":
        return self

    def find_nearest(self, slots: Slots, slot: int) -> None:
        row = self._matrix[slot] + self._mask
        other = int(row.argmin())
        is_near = row <= row[other] * TIE_MARGIN
        if np.count_nonzero(is_near) == 1:
            set_neighbour(slots, slot, other, row[other], tie_key(slots, slot, other))
        else:
            others = np.flatnonzero(is_near)
            offer_all(slots, np.array([slot]), np.zeros_like(others), others, row[others])

    def merge_pair(self, slots: Slots, one: int, other: int) -> int:
        matrix, weight = self._matrix, slots.weight
        distances = matrix[other], matrix[one], matrix[other, one]
        row = self._linkage.update(*distances, weight[other], weight[one], weight)
        matrix[other] = matrix[:, other] = row
        self._mask[one] = np.inf
        return other

    def compact(self, active: np.ndarray) -> None:
        count = len(active)
        # The new matrix takes the start of the old one's memory. No row overwrites a later one.
        matrix = self._matrix.reshape(-1)[: count * count].reshape(count, count)
        for row, slot in enumerate(active.tolist()):
            matrix[row] = self._matrix[slot].take(active)
        self._matrix, self._mask = matrix, np.zeros(count)
        self.slots = reordered(self.slots, active)
