"""Axes: a line, round numbers where they have room, and a name."""

from typing import NamedTuple

import numpy as np

from ..ticks import round_values, tick_texts
from .canvas import Canvas, Label
from .fonts import line_height, widest
from .style import FAINT_INK, GAP, HEADING_SIZE, TEXT_SIZE

# In inches.
_TICK, _PER_TICK = 0.04, 0.55
_MOST_STEPS = 8
ROOM_BELOW = _TICK + 2 * GAP + line_height(TEXT_SIZE) + line_height(HEADING_SIZE)


class Scale(NamedTuple):
    """Puts the values from `low` to `high` at the positions from `start` to `stop`."""

    low: float
    high: float
    start: float
    stop: float

    def at(self, values: np.ndarray | float) -> np.ndarray:
        """Return the position of each value."""
        # Halves cannot overflow when one is taken from another.
        shares = (np.asarray(values) / 2 - self.low / 2) / (self.high / 2 - self.low / 2 or 1)
        return self.start + shares * (self.stop - self.start)

    def ticks(self) -> list[tuple[float, str]]:
        """Return the position and the text of each round value."""
        steps = int(np.clip(abs(self.stop - self.start) / _PER_TICK, 4, _MOST_STEPS))
        values = round_values(self.low, self.high, steps)
        if len(values) < 3:
            values = round_values(self.low, self.high, 2 * steps)
        return list(zip(self.at(np.array(values)).tolist(), tick_texts(values), strict=True))


def room_beside(low: float, high: float) -> float:
    """Return the inches that an upright axis of about this range takes."""
    texts = tick_texts(round_values(low, high, _MOST_STEPS))
    return _TICK + 4 * GAP + max(widest(texts, TEXT_SIZE), 0.3) + line_height(HEADING_SIZE)


def draw_axis_below(canvas: Canvas, scale: Scale, y: float, name: str) -> None:
    """Draw a level axis at `y`."""
    middle, segments = (scale.start + scale.stop) / 2, [[(scale.start, y), (scale.stop, y)]]
    canvas.write_if_free(Label(name, middle, y + ROOM_BELOW, (0.5, 1), HEADING_SIZE))
    ticks = scale.ticks()
    # Neighbouring numbers need a blank between them, or they read as one.
    needed = widest((text for _, text in ticks), TEXT_SIZE) + 2 * GAP
    every = int(needed / abs(ticks[1][0] - ticks[0][0] or 1)) + 1 if len(ticks) > 1 else 1
    for x, text in ticks[::every]:
        segments.append([(x, y), (x, y + _TICK)])
        canvas.write_if_free(Label(text, x, y + _TICK + GAP / 2, (0.5, 0), colour=FAINT_INK))
    canvas.lines(segments, FAINT_INK, 0.6)


def draw_axis_beside(canvas: Canvas, scale: Scale, x: float, name: str) -> None:
    """Draw an upright axis at `x`."""
    middle, segments = (scale.start + scale.stop) / 2, [[(x, scale.start), (x, scale.stop)]]
    ticks, right = scale.ticks(), x - _TICK - GAP / 2
    left = right - widest((text for _, text in ticks), TEXT_SIZE) - GAP
    canvas.write_if_free(Label(name, left, middle, (1, 0.5), HEADING_SIZE, is_upright=True))
    for y, text in ticks:
        segments.append([(x, y), (x - _TICK, y)])
        canvas.write_if_free(Label(text, right, y, (1, 0.5), colour=FAINT_INK))
    canvas.lines(segments, FAINT_INK, 0.6)
