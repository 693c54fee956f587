"""A figure on which everything is placed by hand in inches, so that it is drawn only once.

It has none of matplotlib's axes, which are slow and place text of their own. So the canvas knows
where all text is, and a label that may be left out is written only where it covers no other.
"""

import io
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from .fonts import families_for, line_height, text_width
from .geometry import Box, Track
from .raster import CellImage
from .style import INK, TEXT_SIZE

# No dates, so that the same picture has the same bytes.
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 2}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}
# Dots per inch, of a PNG and of the images within the others, up to so many pixels in all.
_RESOLUTIONS, _MOST_PIXELS = {"png": 150, "svg": 300, "pdf": 300}, 60_000_000
# More cells as shapes would draw slowly, and make a heavy SVG or PDF.
_MOST_VECTOR_CELLS = 4_000
# How far down its line a text's baseline is.
_BASELINE = 0.78
_ALIGNMENTS = {0: "left", 0.5: "center", 1: "right"}


class Label(NamedTuple):
    """A line of text, and the point to which it is anchored."""

    text: str
    x: float
    y: float
    anchor: tuple[float, float] = (0, 0.5)
    """That point's place in the text's box, across and down: 0, 0.5 or 1."""
    size: float = TEXT_SIZE
    colour: str = INK
    is_upright: bool = False
    """Whether it reads upwards."""

    @property
    def box(self) -> Box:
        """Return the room that it takes."""
        width, height = text_width(self.text, self.size), line_height(self.size)
        if self.is_upright:
            width, height = height, width
        return Box(self.x - self.anchor[0] * width, self.y - self.anchor[1] * height, width, height)


class Canvas:
    """A figure of `width` by `height` inches, which is saved at `zoom` times that size."""

    def __init__(self, width: float, height: float, zoom: float = 1) -> None:
        self.box, self.zoom = Box(0, 0, width, height), zoom
        self.figure = Figure(figsize=(width * zoom, height * zoom))
        to_shares = Affine2D().scale(1 / width, -1 / height).translate(0, 1)
        self._transform = to_shares + self.figure.transFigure
        self._taken = np.empty((0, 4))

    def write(self, label: Label) -> None:
        """Write text for which the layout has made room."""
        box, (across, down) = label.box, label.anchor
        if label.is_upright:
            x, y, along = box.left + _BASELINE * box.width, label.y, 1 - down
        else:
            x, y, along = label.x, box.top + _BASELINE * box.height, across
        text = Text(x, y, label.text, color=label.colour, size=label.size * self.zoom)
        text.set(family=families_for(label.text), ha=_ALIGNMENTS[along], va="baseline")
        text.set(rotation=90 * label.is_upright, rotation_mode="anchor")
        self._add(text)
        self.reserve([box])

    def first_free(self, choices: Iterable[Label], within: Box | None = None) -> Label | None:
        """Return the first of these labels that would cover nothing, if any would."""
        for label in choices:
            left, top, right, bottom = (box := label.box).edges
            is_apart = (self._taken[:, :2] >= (right, bottom)) | (self._taken[:, 2:] <= (left, top))
            if is_apart.any(axis=1).all() and (within or self.box).holds(box):
                return label
        return None

    def write_if_free(self, *choices: Label) -> None:
        """Write the first of these labels that covers nothing, or else none."""
        if label := self.first_free(choices):
            self.write(label)

    def reserve(self, boxes: Iterable[Box]) -> None:
        """Keep later labels off these boxes."""
        self._taken = np.vstack([self._taken, *(box.edges for box in boxes)])

    def lines(self, segments: Any, colours: Any, width: float, dashes: Any = "-") -> None:
        """Draw segments, each a pair of points. Their `width` is in points."""
        lines = LineCollection(segments, colors=colours, linewidths=width * self.zoom)
        lines.set(linestyle=dashes, capstyle="projecting" if dashes == "-" else "butt")
        self._add(lines)

    def polygons(self, corners: Any, colours: Any, **style: Any) -> None:
        """Fill polygons."""
        self._add(PolyCollection(corners, facecolors=colours, **{"linewidths": 0, **style}))

    def fill(self, boxes: Sequence[Box], colours: Any, **style: Any) -> None:
        """Fill boxes."""
        edges = np.reshape([box.edges for box in boxes], (-1, 4))
        self.polygons(edges[:, [[0, 1], [2, 1], [2, 3], [0, 3]]], colours, **style)

    def markers(
        self, points: Any, colour: str, size: float, shape: str = "o", **style: Any
    ) -> None:
        """Mark points. The shape "D", which is a diamond, has a black edge."""
        markers = Line2D(*np.transpose(points), linestyle="", marker=shape, color=colour, **style)
        markers.set(markersize=size * self.zoom, markeredgecolor="black")
        markers.set_markeredgewidth(0.8 * self.zoom * (shape == "D"))
        self._add(markers)

    def cells(self, rows: Track, columns: Track, colours: np.ndarray, ruled: bool = False) -> None:
        """Fill a grid with colours as red, green, blue and alpha, with white rules if `ruled`."""
        if len(rows.starts) * len(columns.starts) > _MOST_VECTOR_CELLS:
            self._add(CellImage(rows, columns, colours))
            return
        tops, lefts = rows.starts.tolist(), columns.starts.tolist()
        boxes = [Box(left, top, columns.pitch, rows.pitch) for top in tops for left in lefts]
        # Without an edge of the cell's own colour, viewers show seams between cells.
        style = {"edgecolors": "white" if ruled else "face", "linewidths": 0.3 * self.zoom}
        self.fill(boxes, colours.reshape(-1, 4), antialiaseds=ruled, **style)

    def saved(self, kind: str) -> bytes:
        """Return the figure as "png", "svg" or "pdf"."""
        finest = math.isqrt(int(_MOST_PIXELS / self.figure.get_size_inches().prod()))
        output, resolution = io.BytesIO(), min(_RESOLUTIONS[kind], finest)
        self.figure.savefig(output, format=kind, dpi=resolution, **_SAVE_OPTIONS[kind])
        return output.getvalue()

    def _add(self, artist: Artist) -> None:
        """Add an artist above all the earlier ones, but below any text."""
        artist.set_transform(self._transform)
        artist.set_zorder(isinstance(artist, Text))
        artist.set_clip_on(False)
        self.figure.add_artist(artist)
