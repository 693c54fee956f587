"""Numbers as colours: those of a heatmap's cells, and those of an annotation."""

from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Colormap, ListedColormap, to_rgba

from ..ticks import round_values, tick_texts
from .axis import Scale
from .legends import Entry, Legend
from .style import MISSING_COLOUR

# Colours stop at this z-score, so that one outlier does not bleach the rest.
_STRONGEST_SCORE = 3
_ZERO_COLOUR = "#ececec"
_STEPS_IN_LEGEND = 64
_KEY_HEIGHT = 1.2


class Gradient(NamedTuple):
    """A colour map over a range of values. Those beyond the range have the colour of its end."""

    colour_map: Colormap
    low: float
    high: float

    def colours(self, values: np.ndarray) -> np.ndarray:
        """Return each value's colour as red, green, blue and alpha."""
        colours = self.colour_map(np.clip(Scale(self.low, self.high, 0, 1).at(values), 0, 1))
        colours[np.isnan(values)] = to_rgba(MISSING_COLOUR)
        return colours

    def legend(self, title: str, values: np.ndarray, height: float) -> Legend:
        """Return the legend of these values, which says if some are missing or out of range."""
        scale = Scale(self.low, self.high, 0, 1)
        ends = (self.low, "≤", values < self.low), (self.high, "≥", values > self.high)
        # These come first, and so take the place of any round number that is too near.
        ticks = [
            (float(scale.at(end)), f"{sign} {tick_texts([end])[0]}")
            for end, sign, beyond in ends
            if beyond.any()
        ]
        ticks += scale.ticks()
        entries = [Entry("missing", MISSING_COLOUR)] if np.isnan(values).any() else []
        steps = self.colours(np.linspace(self.low / 2, self.high / 2, _STEPS_IN_LEGEND) * 2)
        return Legend(title, entries, steps, ticks, height)


def without_palest(name: str, share: float) -> Colormap:
    """Return a map that runs from pale to dark, without the share that is too near white."""
    return ListedColormap(colormaps[name](np.linspace(share, 1, 256)))


def _value_range(values: np.ndarray) -> tuple[float, float]:
    """Return the least and the greatest of the values that are not missing, or else zeros."""
    present = values[~np.isnan(values)]
    return (float(present.min()), float(present.max())) if len(present) else (0, 0)


def cell_colours(
    cells: np.ndarray, scale: str, zeros: np.ndarray | None, colour_map: str | None
) -> tuple[np.ndarray, Legend]:
    """Colour a heatmap's cells, whose `scale` is "row", "column", "none" or "distance".

    The `zeros` of a sparse table have a colour of their own, and all others a strong one. Else the
    zeros would be near the mean, and like it near white.
    """
    is_scored = scale in ("row", "column")
    shown = cells if zeros is None else cells[~zeros]
    low, high = range_without_tails(shown) if scale == "none" else _value_range(shown)
    if is_scored:
        low, high = np.clip([low, high], -_STRONGEST_SCORE, _STRONGEST_SCORE).tolist()
    if zeros is not None:
        # Where all presences are alike, they take the strong end.
        usual, low = without_palest("YlGnBu", 0.3), low if low < high else min(0, high - 1)
    elif is_scored or low < 0 < high:
        limit = max(-low, high) or 1
        usual, low, high = colormaps["RdBu_r"], -limit, limit
    else:
        usual = colormaps["viridis"]
    gradient = Gradient(colormaps[colour_map] if colour_map else usual, low, high)
    title = {"none": "value", "distance": "distance"}.get(scale, f"z-score by {scale}")
    colours, legend = gradient.colours(cells), gradient.legend(title, shown, _KEY_HEIGHT)
    if zeros is not None:
        colours[zeros] = to_rgba(_ZERO_COLOUR)
        legend = legend._replace(entries=[Entry("absent (0)", _ZERO_COLOUR), *legend.entries])
    return colours, legend


def range_without_tails(values: np.ndarray) -> tuple[float, float]:
    """Return the values' range, or round ends within it if a few would take most of the colours."""
    low, high = _value_range(values)
    if low < high:
        inner_low, inner_high = np.nanquantile(values, [0.02, 0.98], method="nearest").tolist()
        if 0 < inner_high - inner_low < (high - low) / 2:
            ticks = round_values(inner_low, inner_high, 4)
            step = ticks[1] - ticks[0] if len(ticks) > 1 else inner_high - inner_low
            return max(low, ticks[0] - step), min(high, ticks[-1] + step)
    return low, high
