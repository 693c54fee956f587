"""What the drivers ask of a back end, which knows the linkage distances between clusters."""

from abc import ABC, abstractmethod
from typing import Protocol

import numpy as np

from .slots import Slots

# A round's own passes over this many slots take as long as one search.
_SLOTS_PER_SEARCH = 32


class Steps(Protocol):
    """Searching and merging one cluster at a time. If it is a named tuple, it runs compiled."""

    def find_nearest(self, slots: Slots, slot: int) -> None:
        """Give the slot its nearest neighbour."""

    def merge_pair(self, slots: Slots, one: int, other: int) -> int:
        """Merge two clusters, and return which slot holds the union. `slots` is updated later."""


class Clusters(ABC):
    """A back end. It may reorder or replace `slots` when it is made, and in `compact`."""

    slots: Slots
    compaction_share = 0.5
    """The share of active slots at which to drop the rest. Higher trades copies for scans."""
    round_overhead = 0
    """How many searches take as long as a round that has nothing to do."""

    @property
    def heap_overhead(self) -> float:
        """Return how many searches take as long as loading the kernel for single steps."""
        return 0

    @abstractmethod
    def steps(self) -> Steps:
        """Return the single steps, which are valid until another method is called."""

    @abstractmethod
    def compact(self, active: np.ndarray) -> None:
        """Drop all slots but these."""

    def search(self, stale: np.ndarray) -> None:
        """Find the neighbours of these slots, which are in ascending order."""
        steps = self.steps()
        for slot in stale.tolist():
            steps.find_nearest(self.slots, slot)

    def search_for_round(self, stale: np.ndarray) -> float:
        """Do `search`, and return the round's cost in searches.

        A back end may `postpone` any slots, so long as the closest pair of all is not among them.
        """
        self.search(stale)
        return len(stale) + len(self.slots.leaf) / _SLOTS_PER_SEARCH + self.round_overhead

    def merge_pairs(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Do `Steps.merge_pair` for disjoint pairs. Only back ends that run in rounds need it."""
        raise NotImplementedError
