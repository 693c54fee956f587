"""The names of the leaves, in text as large as their slots allow."""

from collections.abc import Sequence
from typing import NamedTuple

from hcluster_cli.errors import UsageError

from .canvas import Canvas, Label
from .fonts import line_height, size_to_fit, widest
from .geometry import Track
from .style import GAP, TEXT_SIZE

SMALLEST_SIZE = 4.0
"""In points, before any shrinking of the whole figure. Smaller text could not be read."""
ROOMY_PITCH = 1.05 * line_height(TEXT_SIZE)
"""The inches from one name to the next where the figure may take what it needs."""


class Names(NamedTuple):
    """A name for each slot of a track, or none at all."""

    texts: Sequence[str]
    size: float = TEXT_SIZE

    @property
    def room(self) -> float:
        """Return the inches that they take, away from the track."""
        return widest(self.texts, self.size) + GAP

    def fitted(self, pitch: float, are_required: bool = False) -> "Names":
        """Return the names at the size for slots of this pitch, or none if that is too small."""
        size = min(size_to_fit(pitch), self.size)
        if size >= SMALLEST_SIZE:
            return Names(self.texts, size)
        if are_required:
            raise UsageError(
                f"--size has no room for the {len(self.texts):,} names of --only. Give a greater "
                "height, or leave --size out."
            )
        return Names([])

    def are_level(self, pitch: float) -> bool:
        """Say if they fit side by side below columns of this pitch."""
        return self.room + GAP <= pitch

    def room_below(self, pitch: float) -> float:
        """Return the inches that they take below columns of this pitch."""
        return line_height(self.size) + GAP if self.are_level(pitch) else self.room

    def write_beside(self, canvas: Canvas, left: float, rows: Track) -> None:
        """Write them to the right of `left`."""
        for text, middle in zip(self.texts, rows.middles.tolist(), strict=False):
            canvas.write(Label(text, left + GAP, middle, size=self.size))

    def write_below(self, canvas: Canvas, top: float, columns: Track) -> None:
        """Write them below `top`, upright if they would not fit level."""
        is_upright = not self.are_level(columns.pitch)
        for text, middle in zip(self.texts, columns.middles.tolist(), strict=False):
            canvas.write(Label(text, middle, top + GAP, (0.5, 0), self.size, is_upright=is_upright))
