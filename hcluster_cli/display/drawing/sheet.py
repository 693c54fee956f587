"""A figure laid out by hand in inches, so that it is drawn only once."""

from __future__ import annotations

import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.text import Text
from rich.cells import cell_len

from hcluster_cli.display.drawing.fonts import families_for
from hcluster_cli.display.words import shortened

INK = "#333333"
FAINT_INK = "#666666"
MARGIN = 0.25
GAP = 0.05
HEADING = 0.85
LONGEST_NAME = 32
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
    """Inches from the sheet's top left corner."""

    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height


class Sheet:
    def __init__(self, width: float, height: float) -> None:
        self.width = width
        self.height = height
        self.figure = Figure(figsize=(width, height), dpi=150)

    def axes(self, box: Box) -> Axes:
        corner = self.point(box.left, box.bottom)
        return self.figure.add_axes((*corner, box.width / self.width, box.height / self.height))

    def image(self, box: Box, values: np.ndarray) -> AxesImage:
        axes = self.axes(box)
        axes.set_axis_off()
        return axes.imshow(values, aspect="auto", interpolation="none")

    def point(self, left: float, top: float) -> tuple[float, float]:
        return left / self.width, 1 - top / self.height

    def write(self, left: float, top: float, text: str, **style: Any) -> None:
        self.figure.text(*self.point(left, top), text, **{"va": "center", **style})

    def head(self, title: str, notes: Sequence[str]) -> None:
        """Fill the top `HEADING` inches."""
        self.write(MARGIN, 0.3, shortened(title, int(self.width * 9)), size=12)
        subtitle = " ".join(f"{note}." for note in notes if note)
        self.write(MARGIN, 0.45, subtitle, size=8, color=FAINT_INK, va="top", wrap=True)

    def write_beside(self, box: Box, names: Sequence[str], size: float) -> None:
        """A name for each equal row of `box`. Plain text costs far less than ticks."""
        for row, name in enumerate(names):
            top = box.top + (row + 0.5) * box.height / len(names)
            self.write(box.right + GAP, top, name, size=size, va="center_baseline")

    def write_below(self, box: Box, names: Sequence[str], size: float) -> None:
        level = text_width(names, size) * len(names) < box.width
        for column, name in enumerate(names):
            left = box.left + (column + 0.5) * box.width / len(names)
            angle = 0 if level else 90
            self.write(
                left, box.bottom + GAP, name, size=size, rotation=angle, ha="center", va="top"
            )

    def saved(self, kind: str) -> bytes:
        texts = [*self.figure.texts]
        for axes in self.figure.axes:
            texts += [axes.xaxis.label, axes.yaxis.label]
        _set_fonts(texts)
        output = io.BytesIO()
        self.figure.savefig(output, format=kind, **SAVE_OPTIONS[kind])
        return output.getvalue()


def text_width(texts: Sequence[str], size: float) -> float:
    """About the inches that the longest of `texts` takes: measuring would need a renderer."""
    ems = (0.6 * cell_len(text) + 0.15 * sum(map(str.isupper, text)) for text in texts)
    return max(ems, default=0) * size / 72


def size_to_fit(pitch: float) -> float:
    """The size in points for lines of text that are `pitch` inches apart."""
    return min(8.5, 0.88 * 72 * pitch)


def _set_fonts(texts: list[Text]) -> None:
    foreign = [text for text in texts if not text.get_text().isascii()]
    families = families_for("".join(text.get_text() for text in foreign))
    for text in foreign:
        text.set_fontfamily(families)
