"""Annotations as bars of colour along the rows or the columns, each with its legend."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
from matplotlib.colors import to_rgba_array

from ..bins import quantile_cells
from ..picture import Annotation
from ..words import shortened_apart
from .canvas import Canvas, Label
from .fonts import LONGEST_NAME, widest
from .geometry import Track, track_of
from .gradients import Gradient, range_without_tails, without_palest
from .legends import Entry, Legend
from .style import GAP, MISSING_COLOUR, TEXT_SIZE

SHARES = 12
"""Across a bar, a group of leaves has so many cells to divide among its values."""
# In inches.
_THICKNESS = 0.15
BAR_PITCH = _THICKNESS + 0.03
_KEY_HEIGHT = 0.7
# None is a cluster's colour or a grey, and neighbours differ in lightness as well as in hue.
_LEVEL_COLOURS = (
    *("#99ddcc", "#332288", "#eecc33", "#aa3377", "#77aadd", "#225522", "#ffaabb", "#994400"),
    *("#bbcc33", "#004466", "#ee8866", "#c2a5e8", "#cc2222", "#22bbbb", "#eeeeaa", "#111111"),
    *("#ee44bb", "#55bb44", "#c49c74", "#3355ee"),
)
_RARE_COLOUR = "#e0e0e0"
_GRADIENTS = ("Greens", "Purples", "Oranges", "Blues", "RdPu")


class Bar(NamedTuple):
    """An annotation with its colours."""

    values: np.ndarray
    colouring: Gradient | np.ndarray
    """For a category, each level's colour and then that of a missing cell."""
    legend: Legend

    def colours(self, groups: list[np.ndarray]) -> np.ndarray:
        """Return a row of colours for each group of leaves."""
        cells = quantile_cells(self.values, groups, SHARES)
        if isinstance(self.colouring, Gradient):
            return self.colouring.colours(cells)
        return self.colouring[np.nan_to_num(cells, nan=-1).astype(int)]


def bars_of(annotations: Sequence[Annotation]) -> list[Bar]:
    """Colour annotations, each going on in the palette from where the one before stopped."""
    palette, gradients, bars = cycle(_LEVEL_COLOURS), cycle(_GRADIENTS), []
    titles = shortened_apart((own.name for own in annotations), LONGEST_NAME)
    for title, own in zip(titles, annotations, strict=True):
        if own.levels is None:
            bars.append(_number_bar(title, own, next(gradients)))
        else:
            colours = list(islice(palette, min(len(own.levels), len(_LEVEL_COLOURS))))
            bars.append(_category_bar(title, own.values, own.levels, colours))
    return bars


def _number_bar(title: str, annotation: Annotation, colour_map: str) -> Bar:
    low, high = range_without_tails(annotation.values)
    gradient = Gradient(without_palest(colour_map, 0.12), low, high)
    legend = gradient.legend(title, annotation.values, _KEY_HEIGHT)
    if annotation.is_date:
        first, last = (str(np.datetime64(int(day // 1), "D")) for day in (low, high))
        before = "≤ " * bool((annotation.values < low).any())
        after = "≥ " * bool((annotation.values > high).any())
        legend = legend._replace(ticks=[(0, before + first), (1, after + last)])
    if np.isnan(annotation.values).all():
        legend = Legend(title, legend.entries)
    return Bar(annotation.values, gradient, legend)


def _category_bar(title: str, codes: np.ndarray, levels: Sequence[str], palette: list[str]) -> Bar:
    """Give the levels that occur a colour each, or the commonest if the colours are too few."""
    present, counts = np.unique(codes[~np.isnan(codes)].astype(int), return_counts=True)
    named = np.sort(present[np.argsort(-counts, kind="stable")[: len(palette)]]).tolist()
    # Where it can, a level keeps its colour in a picture of one cluster.
    colour_of = dict(zip(named if len(levels) > len(palette) else range(len(levels)), palette))  # noqa: B905
    texts = shortened_apart((levels[level] for level in named), LONGEST_NAME)
    entries = [Entry(text, colour_of[level]) for text, level in zip(texts, named, strict=True)]
    if rare := len(present) - len(named):
        entries.append(Entry(f"{rare:,} more", _RARE_COLOUR))
    if np.isnan(codes).any():
        entries.append(Entry("missing", MISSING_COLOUR))
    colours = [colour_of.get(level, _RARE_COLOUR) for level in range(len(levels))]
    return Bar(codes, to_rgba_array([*colours, MISSING_COLOUR]), Legend(title, entries))


def title_room(bars: Sequence[Bar]) -> float:
    """Return the inches that the bars' titles take beyond their ends."""
    return widest((bar.legend.title for bar in bars), TEXT_SIZE) + GAP


def draw_row_bars(
    canvas: Canvas, bars: Sequence[Bar], left: float, rows: Track, groups: list[np.ndarray]
) -> None:
    """Draw upright bars side by side, with their titles below."""
    for at, bar in enumerate(bars):
        colours, start = bar.colours(groups), left + at * BAR_PITCH
        canvas.cells(rows, track_of(start, _THICKNESS, colours.shape[1]), colours)
        middle = start + _THICKNESS / 2
        canvas.write(Label(bar.legend.title, middle, rows.stop + GAP, (0.5, 0), is_upright=True))


def draw_column_bars(
    canvas: Canvas, bars: Sequence[Bar], top: float, columns: Track, groups: list[np.ndarray]
) -> None:
    """Draw level bars one below another, with their titles on the right."""
    for at, bar in enumerate(bars):
        colours, start = bar.colours(groups).swapaxes(0, 1), top + at * BAR_PITCH
        canvas.cells(track_of(start, _THICKNESS, len(colours)), columns, colours)
        canvas.write(Label(bar.legend.title, columns.stop + GAP, start + _THICKNESS / 2))
