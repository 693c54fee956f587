"""A truncated tree as lines, with a wedge for each folded branch."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..picture import Picture
from ..truncation import Branch, TruncatedTree
from .axis import Scale, draw_axis_below
from .canvas import Canvas, Label
from .fonts import line_height
from .geometry import Box
from .style import FAINT_INK, GAP, INK, TEXT_SIZE

ROOM_ABOVE = line_height(TEXT_SIZE) + GAP
"""The inches that the cut's label takes above a tree of rows."""
SUPPORT_NOTE = "Red numbers are AU, in %"
_SUPPORT_COLOUR, _SUPPORT_SIZE = "#b2182b", 6.5
# In inches, between a number and a line.
_CLEARANCE = 0.02

Extents = dict[Branch, tuple[float, float]]
"""Where each tip starts and stops along the leaves."""
_Line = tuple[list[tuple[float, float]], str]


class _Drawn(NamedTuple):
    nodes: dict[Branch, tuple[float, float]]
    """Each branch's position along the heights, and along the leaves."""
    segments: np.ndarray


def draw_column_tree(canvas: Canvas, box: Box, truncated: TruncatedTree, tips: Extents) -> None:
    """Draw a tree with its root on top."""
    heights = Scale(0, truncated.top, box.bottom, box.top)
    _draw_branches(canvas, truncated, tips, heights, lambda _: INK, is_upright=True)


def draw_row_tree(
    canvas: Canvas, box: Box, truncated: TruncatedTree, tips: Extents, picture: Picture
) -> None:
    """Draw a tree with its root on the left, over a height axis and crossed by the cut."""

    def colour_of(branch: Branch) -> str:
        return INK if branch.cluster is None else picture.colour_of(branch.cluster)

    heights = Scale(0, truncated.top, box.right, box.left)
    drawn = _draw_branches(canvas, truncated, tips, heights, colour_of)
    draw_axis_below(canvas, heights, box.bottom + GAP, "height")
    if (height := truncated.cut_height) is not None and height <= truncated.top:
        x, y = float(heights.at(height)), box.top - GAP
        canvas.lines([[(x, y), (x, box.bottom + GAP)]], FAINT_INK, 0.7, (0, (4, 3)))
        canvas.reserve([Box(x, box.top, 0, box.height)])
        choices = [Label(f"cut at {height:.4g}", x, y, (own, 1)) for own in (0.5, 1, 0)]
        above = Box(box.left - GAP, 0, box.width + 2 * GAP, box.top)
        canvas.write_if_free(canvas.first_free(choices, above) or choices[0])
    _write_support(canvas, truncated.support_texts(picture.support), drawn)


def _draw_branches(
    canvas: Canvas,
    truncated: TruncatedTree,
    tips: Extents,
    heights: Scale,
    colour_of: Callable[[Branch], str],
    is_upright: bool = False,
) -> _Drawn:
    nodes = {tip: (float(heights.at(tip.height)), sum(ends) / 2) for tip, ends in tips.items()}
    for join in truncated.joins:
        nodes[join] = float(heights.at(join.height)), sum(nodes[own][1] for own in join.parts) / 2
    solid: list[_Line] = []
    dotted: list[_Line] = []
    for join in truncated.joins:
        corners = [(nodes[join][0], nodes[part][1]) for part in join.parts]
        for part, corner in zip(join.parts, corners, strict=True):
            (dotted if part.is_bundle else solid).append(([corner, nodes[part]], colour_of(part)))
        solid.append((corners, colour_of(join)))

    turn = slice(None, None, -1 if is_upright else 1)
    width = float(np.interp(len(tips), [20, 100], [1.0, 0.7]))
    for lines, dashes in ((solid, "-"), (dotted, ":")):
        if lines:
            segments, colours = zip(*lines, strict=True)
            canvas.lines(np.array(segments)[..., turn], colours, width, dashes)
    folded = [tip for tip in tips if not (tip.is_bundle or tip.is_leaf)]
    wedges = [_wedge(nodes[tip], heights.start, tips[tip])[:, turn] for tip in folded]
    tints = list(map(colour_of, folded))
    canvas.polygons(wedges, tints, edgecolors=tints, alpha=0.55, linewidths=0.4 * canvas.zoom)
    return _Drawn(nodes, np.array([segment for segment, _ in solid + dotted]))


def _wedge(apex: tuple[float, float], base: float, extent: tuple[float, float]) -> np.ndarray:
    reach = 0.42 * (extent[1] - extent[0])
    return np.array([apex, (base, apex[1] - reach), (base, apex[1] + reach)])


def _write_support(canvas: Canvas, texts: dict[Branch, str], drawn: _Drawn) -> None:
    """Write each number by its node: on either side of the stem, or else within the fork."""
    if not texts:
        return
    corners, sides = drawn.segments.min(axis=1), np.ptp(drawn.segments, axis=1)
    canvas.reserve(Box(*own) for own in np.hstack([corners, sides]).tolist())
    for join, text in texts.items():
        x, y = drawn.nodes[join]
        places = [
            (x - _CLEARANCE, y - _CLEARANCE / 2, (1, 1)),
            (x - _CLEARANCE, y + _CLEARANCE / 2, (1, 0)),
            (x + _CLEARANCE, y, (0, 0.5)),
        ]
        sizes = _SUPPORT_SIZE, 0.75 * _SUPPORT_SIZE
        canvas.write_if_free(
            *(Label(text, *place, size, _SUPPORT_COLOUR) for size in sizes for place in places)
        )
