"""A figure laid out by hand in inches, so that it is drawn only once."""

import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.text import Text

from ..words import shortened
from .fonts import families_for, text_width

INK = "#333333"
FAINT_INK = "#666666"
# In inches.
MARGIN = 0.25
GAP = 0.05
HEADING = 0.85
STYLE: dict[Any, Any] = {
    "axes.edgecolor": FAINT_INK,
    "axes.formatter.limits": (-4, 7),
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "svg.hashsalt": "hcluster",
    "text.color": INK,
    "text.parse_math": False,
    "xtick.color": FAINT_INK,
    "xtick.labelsize": 8,
    "ytick.color": FAINT_INK,
    "ytick.labelsize": 8,
}
# No dates, so that the same picture has the same bytes.
SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 2}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}


class Box(NamedTuple):
    """A rectangle, in inches from the figure's top left corner."""

    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        """Return the position of the right edge."""
        return self.left + self.width

    @property
    def bottom(self) -> float:
        """Return the position of the bottom edge."""
        return self.top + self.height


class FigureLayout:
    """A matplotlib figure on which everything is placed in inches."""

    def __init__(self, width: float, height: float) -> None:
        self.width = width
        self.height = height
        self.figure = Figure(figsize=(width, height), dpi=150)

    def axes(self, box: Box) -> Axes:
        """Add axes that fill the box."""
        corner = self.point(box.left, box.bottom)
        return self.figure.add_axes((*corner, box.width / self.width, box.height / self.height))

    def image(self, box: Box, values: np.ndarray) -> AxesImage:
        """Add an image of these values that fills the box."""
        axes = self.axes(box)
        axes.set_axis_off()
        return axes.imshow(values, aspect="auto", interpolation="none")

    def point(self, left: float, top: float) -> tuple[float, float]:
        """Turn inches from the top left into matplotlib's shares from the bottom left."""
        return left / self.width, 1 - top / self.height

    def write(self, left: float, top: float, text: str, **style: Any) -> None:
        """Write text at a position, centred on it vertically unless `style` says otherwise."""
        self.figure.text(*self.point(left, top), text, **{"va": "center", **style})

    def head(self, title: str, notes: Sequence[str]) -> None:
        """Fill the top `HEADING` inches."""
        self.write(MARGIN, 0.3, shortened(title, int(self.width * 9)), size=12)
        subtitle = " ".join(f"{note}." for note in notes if note)
        self.write(MARGIN, 0.45, subtitle, size=8, color=FAINT_INK, va="top", wrap=True)

    def write_beside(self, box: Box, names: Sequence[str], size: float) -> None:
        """Write a name for each equal row of `box`. Plain text costs far less than ticks."""
        for row, name in enumerate(names):
            top = box.top + (row + 0.5) * box.height / len(names)
            self.write(box.right + GAP, top, name, size=size, va="center_baseline")

    def write_below(self, box: Box, names: Sequence[str], size: float) -> None:
        """Write a name for each equal column of `box`, upright if they would not fit level."""
        level = text_width(names, size) * len(names) < box.width
        for column, name in enumerate(names):
            left = box.left + (column + 0.5) * box.width / len(names)
            angle = 0 if level else 90
            self.write(
                left, box.bottom + GAP, name, size=size, rotation=angle, ha="center", va="top"
            )

    def saved(self, kind: str) -> bytes:
        """Return the figure as "png", "svg" or "pdf"."""
        texts = [*self.figure.texts]
        for axes in self.figure.axes:
            texts += [axes.xaxis.label, axes.yaxis.label]
        _set_fonts(texts)
        output = io.BytesIO()
        self.figure.savefig(output, format=kind, **SAVE_OPTIONS[kind])
        return output.getvalue()


def _set_fonts(texts: list[Text]) -> None:
    foreign = [text for text in texts if not text.get_text().isascii()]
    families = families_for("".join(text.get_text() for text in foreign))
    for text in foreign:
        text.set_fontfamily(families)
