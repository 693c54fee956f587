"""Cells as an image, made at the output's own resolution so that nothing blurs their edges."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase

from .geometry import Track


class CellImage(Artist):
    """Gives each pixel the colour of the cell at its centre, and leaves the gaps clear."""

    def __init__(self, rows: Track, columns: Track, colours: np.ndarray) -> None:
        super().__init__()
        self._rows, self._columns = rows, columns
        # A gap is slot -1, which is this padding.
        self._colours = np.pad(np.round(255 * colours).astype(np.uint8), ((0, 1), (0, 1), (0, 0)))

    def draw(self, renderer: RendererBase) -> None:
        """Hand the pixels to the renderer, which takes the bottom row first."""
        rows, columns, zoom = self._rows, self._columns, renderer.get_image_magnification()
        corners = [(columns.start, rows.stop), (columns.stop, rows.start)]
        low, high = np.round(self.get_transform().transform(corners) * zoom)
        width, height = np.maximum(high - low, 1).astype(int)
        pixels = self._colours.take(_slots(columns, width), axis=1)[_slots(rows, height)[::-1]]
        context = renderer.new_gc()
        renderer.draw_image(context, low[0] / zoom, low[1] / zoom, pixels)
        context.restore()


def _slots(track: Track, pixels: int) -> np.ndarray:
    centres = (np.arange(pixels) + 0.5) / pixels
    return track.slots_at(track.start + centres * (track.stop - track.start))
