"""What the drivers ask of a set of clusters, however it finds neighbours."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np

from hcluster_cli.algorithms.merging.slots import Slots
from hcluster_cli.geometry.compiled import inlined


class Steps(Protocol):
    """Searching and merging one cluster at a time. A named tuple of these runs compiled."""

    def find_nearest(self, slots: Slots, slot: int) -> None: ...

    def join_pair(self, slots: Slots, kept: int, gone: int) -> None:
        """Called before `slots` hears of the merge."""

    def survivor(self, slots: Slots, one: Any, other: Any) -> Any:
        """Which of two slots is to hold their union."""


class Clusters:
    """By default, batches are made of single steps."""

    slots: Slots
    steps: Steps
    emptiest = 0.5
    """The share of slots in use at which compacting them pays."""
    overhead = 0
    """How many searches take as long as a round that has nothing to do."""
    patience = 0
    """How many searches rounds may waste before single steps are worth their start-up."""

    def search(self, stale: np.ndarray) -> None:
        """Find the neighbours of these slots, given in ascending order."""
        for slot in stale.tolist():
            self.steps.find_nearest(self.slots, slot)

    def merge(self, kept: np.ndarray, gone: np.ndarray) -> None:
        """Join disjoint pairs, before `slots` hears of it. Only rounds call this."""
        raise NotImplementedError

    def compact(self, live: np.ndarray) -> None:
        """Drop the other slots."""
        raise NotImplementedError


@inlined
def larger(slots: Slots, one: Any, other: Any) -> Any:
    """The slot of the larger cluster, or of the one with the first leaf."""
    excess = slots.size[other] - slots.size[one] + (slots.leaf[other] < slots.leaf[one]) / 2
    return one + (other - one) * (excess > 0)
