"""Places on a figure, in inches from its top left corner."""

from typing import NamedTuple

import numpy as np

# A gap between clusters is this wide, unless all the gaps would then take over a share of the room.
_WIDEST_GAP, _MOST_IN_GAPS = 0.06, 0.2
_NO_BREAKS = np.zeros(0, np.int64)


class Box(NamedTuple):
    """A rectangle."""

    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        """Return the position of the right edge."""
        return self.left + self.width

    @property
    def bottom(self) -> float:
        """Return the position of the bottom edge."""
        return self.top + self.height

    @property
    def edges(self) -> tuple[float, float, float, float]:
        """Return the left, top, right and bottom edges."""
        return self.left, self.top, self.right, self.bottom

    def holds(self, other: "Box") -> bool:
        """Say if another box lies wholly within this one."""
        is_within_across = self.left <= other.left and other.right <= self.right
        return is_within_across and self.top <= other.top and other.bottom <= self.bottom


class Track(NamedTuple):
    """Slots of equal length in a line, across or down, with gaps before some of them."""

    starts: np.ndarray
    pitch: float
    """The length of a slot."""

    @property
    def start(self) -> float:
        """Return where the first slot starts."""
        return float(self.starts[0])

    @property
    def stop(self) -> float:
        """Return where the last slot ends."""
        return float(self.starts[-1]) + self.pitch

    @property
    def middles(self) -> np.ndarray:
        """Return the middle of each slot."""
        return self.starts + self.pitch / 2

    def slots_at(self, positions: np.ndarray) -> np.ndarray:
        """Return the slot at each position, or -1 in a gap."""
        slots = np.maximum(np.searchsorted(self.starts, positions, side="right") - 1, 0)
        return np.where(positions <= self.starts[slots] + self.pitch * (1 + 1e-9), slots, -1)


def track_of(start: float, length: float, slots: int, breaks: np.ndarray = _NO_BREAKS) -> Track:
    """Divide a length into slots, with a gap before each of the `breaks`."""
    gap = min(_WIDEST_GAP, _MOST_IN_GAPS * length / max(len(breaks), 1))
    pitch = (length - gap * len(breaks)) / slots
    gaps_before = np.searchsorted(breaks, np.arange(slots), side="right")
    return Track(start + pitch * np.arange(slots) + gap * gaps_before, pitch)


def length_for(slots: int, pitch: float, breaks: int) -> float:
    """Return the length in which `track_of` gives each slot this pitch."""
    return min(slots * pitch + breaks * _WIDEST_GAP, slots * pitch / (1 - _MOST_IN_GAPS))
