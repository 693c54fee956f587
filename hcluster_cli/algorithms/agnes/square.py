"""Any linkage on a full matrix, in plain NumPy: for inputs too small to be worth compiling."""

from __future__ import annotations

from typing import Any

import numpy as np

from hcluster_cli.algorithms.agnes.linkages import Linkage
from hcluster_cli.algorithms.merging.clusters import Clusters
from hcluster_cli.algorithms.merging.slots import (
    TIE_MARGIN,
    Slots,
    offer_all,
    reordered,
    set_neighbour,
    tie_key,
)


class SquareClusters(Clusters):
    def __init__(self, gaps: np.ndarray, linkage: Linkage, slots: Slots) -> None:
        np.fill_diagonal(gaps, np.inf)
        self._gaps, self._linkage = gaps, linkage
        self.slots, self.steps = slots, self
        # Added to a row, this hides the empty slots; writing their columns would miss the cache.
        self._hidden = np.zeros(len(gaps))

    def find_nearest(self, slots: Slots, slot: int) -> None:
        row = self._gaps[slot] + self._hidden
        other = int(row.argmin())
        near = row <= row[other] * TIE_MARGIN
        if np.count_nonzero(near) == 1:
            set_neighbour(slots, slot, other, row[other], tie_key(slots, slot, other))
        else:
            others = np.flatnonzero(near)
            offer_all(slots, np.array([slot]), np.zeros_like(others), others, row[others])

    def join_pair(self, slots: Slots, kept: int, gone: int) -> None:
        gaps, size = self._gaps, slots.size
        row = self._linkage.combine(
            gaps[kept], gaps[gone], gaps[kept, gone], size[kept], size[gone], size
        )
        gaps[kept] = gaps[:, kept] = row
        self._hidden[gone] = np.inf

    def survivor(self, slots: Slots, one: Any, other: Any) -> Any:
        return other

    def compact(self, live: np.ndarray) -> None:
        count = len(live)
        gaps = self._gaps.reshape(-1)[: count * count].reshape(count, count)
        for row, slot in enumerate(live.tolist()):
            gaps[row] = self._gaps[slot].take(live)
        self._gaps, self._hidden = gaps, np.zeros(count)
        self.slots = reordered(self.slots, live)
