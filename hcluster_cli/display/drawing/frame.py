"""What surrounds a figure's body: its title and caption above, and its legends on the right.

A figure takes the room that it needs, or else is fitted to a given size. If that would leave the
body too little, everything shrinks alike, text too, so no size makes one text run into another.
"""

from collections.abc import Sequence
from typing import NamedTuple

from hcluster_cli.errors import UsageError

from ..picture import Picture
from ..words import shortened
from .canvas import Canvas, Label
from .fonts import line_height, wrapped
from .geometry import Box
from .legends import Legend
from .style import FAINT_INK, INK, TEXT_SIZE

_MARGIN, _BETWEEN_LEGENDS = 0.2, 0.2
_TITLE_SIZE, _LONGEST_TITLE = 12, 300
_SHRINKING = 0.95
# Below this, the smallest text would be under one point, which matplotlib will not draw.
_LEAST_ZOOM = 0.25


class Needs(NamedTuple):
    """The width and height in inches that a body would like, and those that it cannot go below."""

    natural: tuple[float, float]
    least: tuple[float, float]
    legends_from: float = 0
    """How far below the body's top the legends begin."""


class _Layout(NamedTuple):
    heading: list[Label]
    body: Box
    legends: list[tuple[Legend, float, float]]
    """Each has the position of its top left corner."""


def framed(
    picture: Picture, notes: Sequence[str], legends: Sequence[Legend], needs: Needs
) -> tuple[Canvas, Box]:
    """Draw the title, the caption and the legends, and return the room that is left."""
    caption = " ".join(f"{note}." for note in [*notes, *picture.notes] if note)
    tallest = needs.legends_from + max((legend.height for legend in legends), default=0)
    width, height = picture.size or _natural_size(picture.title, caption, legends, needs, tallest)
    zoom = 1.0
    while True:
        layout = _laid_out(picture.title, caption, legends, needs, width / zoom, height / zoom)
        is_wide = layout.body.width >= needs.least[0]
        if not picture.size or (is_wide and layout.body.height >= max(needs.least[1], tallest)):
            break
        zoom *= _SHRINKING
    if zoom < _LEAST_ZOOM:
        raise UsageError(
            f"--size {width:g}x{height:g} is too small for this picture's names and legends. Give "
            f"about {width / zoom / 2:.0f}x{height / zoom / 2:.0f} or more, or leave it out."
        )
    canvas = Canvas(width / zoom, height / zoom, zoom)
    for label in layout.heading:
        canvas.write(label)
    for legend, left, top in layout.legends:
        legend.draw(canvas, left, top)
    if picture.size:
        return canvas, layout.body
    return canvas, layout.body._replace(height=needs.natural[1])


def _natural_size(
    title: str, caption: str, legends: Sequence[Legend], needs: Needs, tallest: float
) -> tuple[float, float]:
    height = max(needs.natural[1], tallest)
    legends_width = _in_columns(legends, height - needs.legends_from)[1]
    width = needs.natural[0] + legends_width + 2 * _MARGIN
    return width, _heading(title, caption, width)[1] + height + _MARGIN


def _laid_out(
    title: str, caption: str, legends: Sequence[Legend], needs: Needs, width: float, height: float
) -> _Layout:
    heading, top = _heading(title, caption, width)
    body_height = height - top - _MARGIN
    corners, legends_width = _in_columns(legends, body_height - needs.legends_from)
    body = Box(_MARGIN, top, width - legends_width - 2 * _MARGIN, body_height)
    placed = [
        (legend, body.right + across, top + needs.legends_from + down)
        for legend, (across, down) in zip(legends, corners, strict=True)
    ]
    return _Layout(heading, body, placed)


def _heading(title: str, caption: str, width: float) -> tuple[list[Label], float]:
    """Return the lines of the title and the caption, and the position below them."""
    labels, top = [], _MARGIN
    parts = (shortened(title, _LONGEST_TITLE), _TITLE_SIZE, INK), (caption, TEXT_SIZE, FAINT_INK)
    for text, size, colour in parts if title else ():
        for line in wrapped(text, size, width - 2 * _MARGIN):
            labels.append(Label(line, _MARGIN, top, (0, 0), size, colour))
            top += 1.1 * line_height(size)
        top += 0.06
    return labels, top + 0.06 * bool(labels)


def _in_columns(legends: Sequence[Legend], room: float) -> tuple[list[tuple[float, float]], float]:
    """Stack legends in columns of this height. Return their corners, and the width of all."""
    corners, left, top, right = [], _BETWEEN_LEGENDS, 0.0, 0.0
    for legend in legends:
        if top and top + legend.height > room + 1e-9:
            left, top = right + _BETWEEN_LEGENDS, 0
        corners.append((left, top))
        top, right = top + legend.height + _BETWEEN_LEGENDS, max(right, left + legend.width)
    return corners, right
