"""Clusters as colours: the bar beside a dendrogram, and the legend."""

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D

from hcluster_cli.runtime.blas import matmul

from ..palette import COLOURS, OUTLIER_COLOUR, colour_of, shade_of
from ..summary import largest_clusters
from .figure_layout import INK, Box, FigureLayout
from .fonts import size_to_fit

# A longer legend would not fit beside the plot. Widths and heights are in inches.
MOST_NAMED = 25
BAR_WIDTH = 0.24
# In a cluster bar, the label of a branch that holds several clusters.
MIXED = -1
LEGEND_WIDTH = 1.6
LEGEND_LINE = 0.165


def rgba_of(labels: np.ndarray) -> np.ndarray:
    """Return the colour of each cluster number, as red, green, blue and alpha."""
    return to_rgba_array([OUTLIER_COLOUR, *COLOURS])[shade_of(labels)]


def draw_cluster_bar(layout: FigureLayout, bar: Box, labels: np.ndarray) -> None:
    """Draw a bar of the clusters' colours, with a number on each run that is tall enough."""
    colours = rgba_of(labels)
    colours[labels == MIXED] = 1
    axes = layout.image(bar, colours[:, None]).axes
    pitch = bar.height / len(labels)
    starts = np.flatnonzero(np.diff(labels, prepend=labels[0] + 1))
    for start, length in zip(starts, np.diff(starts, append=len(labels)), strict=True):
        number = str(labels[start])
        size = min(size_to_fit(length * pitch), size_to_fit(1.6 * bar.width / len(number)))
        if labels[start] > 0 and size >= 5.5:
            # Neighbours may share a colour, so a gap parts them.
            axes.axhline(start - 0.5, color="white", linewidth=0.8)
            dark = matmul(colours[start, :3], (0.3, 0.59, 0.11)) < 0.55
            layout.write(
                bar.left + bar.width / 2,
                bar.top + (start + length / 2) * pitch,
                number,
                size=size,
                color="white" if dark else "black",
                ha="center",
                va="center_baseline",
            )


def named_clusters(labels: np.ndarray) -> list[int]:
    """Return the clusters to name: all if they are few, else the largest, without specks."""
    sizes = _sizes(labels)
    numbers = sorted(sizes)
    counts = np.array([sizes[number] for number in numbers])
    if len(sizes) - 1 > MOST_NAMED:
        counts[counts < counts[1:].max() / 100] = 0
    return [numbers[rank] for rank in largest_clusters(counts, MOST_NAMED)]


def _sizes(labels: np.ndarray) -> dict[int, int]:
    """Count the outliers and each cluster. Kept numbers may be too large to index an array."""
    numbers, counts = np.unique(labels, return_counts=True)
    return {0: 0} | dict(zip(numbers.tolist(), counts.tolist(), strict=True))


def legend_height(labels: np.ndarray) -> float:
    """Return the inches that the legend of these labels takes."""
    return LEGEND_LINE * (min(len(_sizes(labels)) - 1, MOST_NAMED) + 4)


def draw_legend(
    layout: FigureLayout,
    corner: tuple[float, float],
    labels: np.ndarray,
    representatives: bool = False,
) -> None:
    """Draw the clusters' numbers and sizes below `corner`, and the representatives' marker."""
    sizes = _sizes(labels)
    named = named_clusters(labels)
    entries = [_entry(f"#{cluster}  ({sizes[cluster]:,})", colour_of(cluster)) for cluster in named]
    if unnamed := len(sizes) - 1 - len(named):
        entries.append(_entry(f"and {unnamed:,} more", "none"))
    if sizes[0]:
        entries.append(_entry(f"outliers  ({sizes[0]:,})", OUTLIER_COLOUR))
    if representatives:
        entries.append(_entry("representative", "white"))
        entries[-1].set(marker="D", markersize=5, markeredgecolor="black", markeredgewidth=0.8)
    layout.figure.legend(
        handles=entries,
        title="cluster (size)",
        loc="upper left",
        bbox_to_anchor=layout.point(*corner),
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
