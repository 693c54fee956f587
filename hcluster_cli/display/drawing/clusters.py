"""Clusters as colours, and the legend that names them."""

from __future__ import annotations

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D

from hcluster_cli.display.drawing.sheet import INK, Sheet
from hcluster_cli.display.palette import COLOURS, OUTLIER_COLOUR, colour_of, shade_of
from hcluster_cli.display.summary import largest_clusters

MOST_NAMED = 25
LEGEND_WIDTH = 1.6
LEGEND_LINE = 0.165


def rgba_of(labels: np.ndarray) -> np.ndarray:
    return to_rgba_array([OUTLIER_COLOUR, *COLOURS])[shade_of(labels)]


def named_clusters(labels: np.ndarray) -> list[int]:
    return largest_clusters(np.bincount(labels), MOST_NAMED)


def legend_height(labels: np.ndarray) -> float:
    return LEGEND_LINE * (min(int(labels.max()), MOST_NAMED) + 4)


def draw_legend(
    sheet: Sheet, corner: tuple[float, float], labels: np.ndarray, representatives: bool = False
) -> None:
    sizes = np.bincount(labels)
    named = named_clusters(labels)
    entries = [_entry(f"#{cluster}  ({sizes[cluster]:,})", colour_of(cluster)) for cluster in named]
    if unnamed := np.count_nonzero(sizes[1:]) - len(named):
        entries.append(_entry(f"and {unnamed:,} more", "none"))
    if sizes[0]:
        entries.append(_entry(f"outliers  ({sizes[0]:,})", OUTLIER_COLOUR))
    if representatives:
        entries.append(_entry("representative", "white"))
        entries[-1].set(marker="D", markersize=5, markeredgecolor="black", markeredgewidth=0.8)
    sheet.figure.legend(
        handles=entries,
        title="cluster (size)",
        loc="upper left",
        bbox_to_anchor=sheet.point(*corner),
        alignment="left",
        frameon=False,
        fontsize=8,
        labelcolor=INK,
        labelspacing=0.4,
        handlelength=1,
        borderpad=0,
        borderaxespad=0,
    )


def _entry(text: str, colour: str) -> Line2D:
    return Line2D([], [], label=text, color=colour, linestyle="", marker="s", markersize=7)
