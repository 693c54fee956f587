"""What a user may choose about a figure. This module imports no NumPy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FigureOptions:
    """Each is the command's option of the same name."""

    annotate: tuple[str, ...] = ()
    heatmap_scale: str | None = None
    only: int | None = None
    title: str | None = None
    size: str | None = None
    colours: str | None = None
