"""Rows as markers or, when there are many, as one image."""

import sys

import numpy as np
from matplotlib.colors import to_rgba_array

from hcluster_cli.errors import counted

from ..picture import Picture, Scatter
from ..words import shortened
from .axis import Scale, draw_axis_below, draw_axis_beside, room_beside
from .canvas import Canvas
from .clusters import shades_of
from .fonts import text_width
from .geometry import Box, track_of
from .point_labels import label_points
from .style import GAP, HEADING_SIZE

# More markers draw slowly and hide each other, and more as vectors make a heavy SVG or PDF.
MOST_MARKERS = 20_000
MOST_VECTOR_MARKERS = 2_000
MOST_NAMED_POINTS = 40
PIXELS = 360
# The share of its points' range that an axis has to spare at each end, and with names.
_PADDING, _PADDING_FOR_NAMES = 0.05, 0.12
_LONGEST_AXIS_NAME = 60


class ScatterPlot:
    """The rows that have both coordinates, and any representatives."""

    def __init__(self, picture: Picture, scatter: Scatter) -> None:
        self._picture, self._scatter = picture, scatter
        points, self._representatives = np.split(scatter.plane.points, [len(scatter.ids)])
        self._whole = np.flatnonzero(~np.isnan(points).any(axis=1))
        self._points = points[self._whole]
        self._is_named = len(self._points) <= MOST_NAMED_POINTS
        padding = _PADDING_FOR_NAMES if self._is_named else _PADDING
        shown = np.concatenate([self._points, self._representatives])
        self._ranges = [_padded_range(values, padding) for values in shown.T]
        self.beside = room_beside(*self._ranges[1])
        """The inches that the upright axis takes."""
        self.notes = [scatter.plane.note]
        if lacking := len(points) - len(self._points):
            self.notes.append(f"Not drawn: {counted(lacking, 'row')} with a missing value")
        if len(self._points) > MOST_MARKERS:
            self.notes.append("Stronger colour means more rows")

    def natural_width(self, height: float) -> float:
        """Return the width that suits this height: the same, or more for a wide map."""
        if (aspect := self._scatter.plane.aspect) is None:
            return height
        across, up = (high - low for low, high in self._ranges)
        return height * float(np.clip(across / (up * aspect), 1, 1.5))

    def draw(self, canvas: Canvas, box: Box) -> None:
        """Draw the points within the box, and their axes outside it."""
        across, up = self._scales(box)
        names = self._scatter.plane.axis_names
        draw_axis_below(canvas, across, box.bottom + GAP, _fitted(names[0], box.width))
        draw_axis_beside(canvas, up, box.left - GAP, _fitted(names[1], box.height))

        def placed(points: np.ndarray) -> np.ndarray:
            return np.column_stack([across.at(points[:, 0]), up.at(points[:, 1])])

        spots, labels = placed(self._points), self._scatter.labels
        clusters = np.ones(len(spots), np.int64) if labels is None else labels[self._whole]
        colours, shades = shades_of(self._picture, clusters)
        if len(spots) > MOST_MARKERS:
            _draw_image(canvas, box, spots, colours, shades)
        else:
            size = np.interp(np.log10(len(spots) + 1), [1.3, 2.3, 3.7, 4.3], [7, 5, 2.4, 1.6])
            is_image = len(spots) > MOST_VECTOR_MARKERS
            for shade, colour in enumerate(colours):
                own = spots[shades == shade]
                canvas.markers(own, colour, float(size), alpha=0.85, rasterized=is_image)
        colours, shades = shades_of(self._picture, self._scatter.representative_labels)
        size = np.interp(len(shades), [50, 500], [4.7, 2.6])
        for shade, colour in enumerate(colours):
            canvas.markers(placed(self._representatives[shades == shade]), colour, float(size), "D")

        ids = self._scatter.ids[self._whole] if self._is_named else None
        is_numbered = labels is not None and not self._picture.names_every_leaf
        label_points(canvas, box, spots, ids, clusters if is_numbered else None, self._picture)

    def _scales(self, box: Box) -> tuple[Scale, Scale]:
        """Fit the ranges to the box. To keep an aspect, the one with room to spare is widened."""
        (left, right), (bottom, top) = self._ranges
        if (aspect := self._scatter.plane.aspect) is not None:
            per_inch = max((right - left) / box.width, (top - bottom) * aspect / box.height)
            left, right = _about((left + right) / 2, per_inch * box.width)
            bottom, top = _about((bottom + top) / 2, per_inch * box.height / aspect)
        return Scale(left, right, box.left, box.right), Scale(bottom, top, box.bottom, box.top)


def _about(middle: float, length: float) -> tuple[float, float]:
    return _finite(middle - length / 2), _finite(middle + length / 2)


def _finite(value: float) -> float:
    return max(-sys.float_info.max, min(value, sys.float_info.max))


def _padded_range(values: np.ndarray, share: float) -> tuple[float, float]:
    low, high = (float(values.min()), float(values.max())) if len(values) else (0, 0)
    padding = high * share - low * share or abs(low) * share or 1
    return _finite(low - padding), _finite(high + padding)


def _fitted(name: str, width: float) -> str:
    """Shorten an axis's name to this width."""
    choices = (shortened(name, cells) for cells in range(_LONGEST_AXIS_NAME, 0, -1))
    return next((text for text in choices if text_width(text, HEADING_SIZE) <= width), "")


def _draw_image(
    canvas: Canvas, box: Box, spots: np.ndarray, colours: list[str], shades: np.ndarray
) -> None:
    """Give each pixel the commonest colour among its rows, and an opacity that grows with them."""
    shares = (spots - (box.left, box.top)) / (box.width, box.height)
    columns, rows = np.clip((shares * PIXELS).astype(np.int64), 0, PIXELS - 1).T
    depth = len(colours)
    cells = (rows * PIXELS + columns) * depth + shades
    counts = np.bincount(cells, minlength=PIXELS * PIXELS * depth).reshape(PIXELS, PIXELS, depth)
    image = to_rgba_array(colours)[counts.argmax(axis=2)]
    density = np.log1p(counts.sum(axis=2))
    dense = np.quantile(density[density > 0], 0.95)
    image[..., 3] = np.where(density > 0, 0.3 + 0.7 * np.minimum(density / dense, 1), 0)
    down, across = track_of(box.top, box.height, PIXELS), track_of(box.left, box.width, PIXELS)
    canvas.cells(down, across, image)
