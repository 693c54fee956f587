"""Legends, each of which knows its size before it is drawn."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .canvas import Canvas, Label
from .fonts import line_height, text_width, widest
from .geometry import Box, track_of
from .style import GAP, HEADING_SIZE, TEXT_SIZE

# In inches.
_HEADING, _LINE, _SWATCH, _BETWEEN_COLUMNS = 0.2, 0.16, 0.12, 0.15
_INDENT = _SWATCH + 1.5 * GAP
_LONGEST_COLUMN = 27


class Entry(NamedTuple):
    """What a colour means."""

    text: str
    colour: str
    is_marker: bool = False


class Legend(NamedTuple):
    """A title over a gradient, or over swatches, or over both."""

    title: str
    entries: Sequence[Entry] = ()
    gradient: np.ndarray | None = None
    """Its colours, from the lowest value up."""
    ticks: Sequence[tuple[float, str]] = ()
    """Each is a share of the way up the gradient, and its text."""
    gradient_height: float = 0

    @property
    def width(self) -> float:
        """Return the inches that it takes across."""
        columns = math.ceil(len(self.entries) / self._lines) if self.entries else 0
        ticks = _INDENT + widest((text for _, text in self.ticks), TEXT_SIZE)
        entries = columns * self._column_width - _BETWEEN_COLUMNS
        return max(text_width(self.title, HEADING_SIZE), ticks, entries)

    @property
    def height(self) -> float:
        """Return the inches that it takes down."""
        return self._above_entries + _LINE * self._lines

    @property
    def _above_entries(self) -> float:
        # A tick at either end of a gradient juts out by half a line.
        return _HEADING + (0 if self.gradient is None else self.gradient_height + _LINE)

    @property
    def _lines(self) -> int:
        columns = max(math.ceil(len(self.entries) / _LONGEST_COLUMN), 1)
        return math.ceil(len(self.entries) / columns)

    @property
    def _column_width(self) -> float:
        texts = (entry.text for entry in self.entries)
        return _INDENT + widest(texts, TEXT_SIZE) + _BETWEEN_COLUMNS

    def draw(self, canvas: Canvas, left: float, top: float) -> None:
        """Draw it from this top left corner."""
        canvas.write(Label(self.title, left, top, (0, 0), HEADING_SIZE))
        if self.gradient is not None:
            bar = Box(left, top + _HEADING + _LINE / 3, _SWATCH, self.gradient_height)
            self._draw_gradient(canvas, bar, self.gradient)
        for at, entry in enumerate(self.entries):
            column, line = divmod(at, self._lines)
            x = left + column * self._column_width
            y = top + self._above_entries + line * _LINE + line_height(TEXT_SIZE) / 2
            if entry.is_marker:
                canvas.markers([(x + _SWATCH / 2, y)], entry.colour, 5, "D")
            else:
                canvas.fill([Box(x, y - _SWATCH / 2, _SWATCH, _SWATCH)], entry.colour)
            canvas.write(Label(entry.text, x + _INDENT, y))

    def _draw_gradient(self, canvas: Canvas, bar: Box, colours: np.ndarray) -> None:
        steps = track_of(bar.top, bar.height, len(colours))
        canvas.cells(steps, track_of(bar.left, bar.width, 1), colours[::-1, None])
        for share, text in self.ticks:
            y = bar.bottom - share * bar.height
            if label := canvas.first_free([Label(text, bar.left + _INDENT, y)]):
                canvas.lines([[(bar.right, y), (bar.right + GAP / 2, y)]], label.colour, 0.5)
                canvas.write(label)
