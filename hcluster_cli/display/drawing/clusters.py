"""Clusters as colours: the bar beside a dendrogram, and the legend."""

from itertools import groupby

import numpy as np
from matplotlib.colors import to_rgb, to_rgba_array

from ..bins import quantile_cells
from ..picture import Picture
from .bars import SHARES
from .canvas import Canvas, Label
from .fonts import size_to_fit, text_width
from .geometry import Track, track_of
from .legends import Entry, Legend
from .names import SMALLEST_SIZE
from .style import GAP, TEXT_SIZE

# A longer legend would not fit beside the plot.
MOST_NAMED = 50
_NARROWEST_BAR = 0.2
_MIXED_COLOUR = "#ececec"


def shades_of(picture: Picture, labels: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Return the colours of these labels, the outliers' first, and each label's among them."""
    clusters, positions = np.unique(labels, return_inverse=True)
    colours = [picture.colour_of(cluster) for cluster in clusters.tolist()]
    shade_of = {colour: shade for shade, colour in enumerate(dict.fromkeys(colours))}
    shades = np.array([shade_of[colour] for colour in colours], np.int64)
    return list(shade_of), shades[positions].reshape(labels.shape)


def cluster_bar_width(picture: Picture) -> float:
    """Return the inches that the bar of clusters takes, which has room for the longest number."""
    if picture.cut is None:
        return 0
    return max(text_width(str(picture.cut.labels.max()), TEXT_SIZE) + GAP, _NARROWEST_BAR)


def draw_cluster_bar(
    canvas: Canvas, picture: Picture, left: float, rows: Track, groups: list[np.ndarray]
) -> None:
    """Draw the clusters of each group of leaves, with a number on each run that is tall enough."""
    if picture.cut is None:
        return
    width, labels = cluster_bar_width(picture), quantile_cells(picture.cut.labels, groups, SHARES)
    colours, shades = shades_of(picture, labels)
    cells, medians = to_rgba_array(colours)[shades], labels[:, labels.shape[1] // 2]
    # A few cells cannot give the shares of many clusters, and would be mere noise.
    cells[np.count_nonzero(np.diff(labels), axis=1) >= SHARES / 2] = to_rgba_array(_MIXED_COLOUR)
    canvas.cells(rows, track_of(left, width, labels.shape[1]), cells)
    prevailing = (medians * ((labels == medians[:, None]).mean(axis=1) > 0.5)).tolist()
    for cluster, run in groupby(range(len(groups)), key=prevailing.__getitem__):
        slots = list(run)
        top, bottom = rows.starts[slots[0]], rows.starts[slots[-1]] + rows.pitch
        size = min(size_to_fit(bottom - top), TEXT_SIZE)
        if cluster and size >= SMALLEST_SIZE:
            ink, middle = _ink_on(picture.colour_of(cluster)), (top + bottom) / 2
            canvas.write(Label(str(cluster), left + width / 2, middle, (0.5, 0.5), size, ink))


def _ink_on(colour: str) -> str:
    red, green, blue = to_rgb(colour)
    return "white" if 0.3 * red + 0.59 * green + 0.11 * blue < 0.55 else "black"


def named_clusters(labels: np.ndarray) -> dict[int, int]:
    """Return the sizes of the clusters to name: all of few, else the largest, without specks."""
    clusters, sizes = np.unique(labels[labels > 0], return_counts=True)
    largest = np.sort(np.argsort(-sizes, kind="stable")[:MOST_NAMED])
    if len(clusters) > MOST_NAMED:
        largest = largest[sizes[largest] >= sizes.max() / 100]
    return dict(zip(clusters[largest].tolist(), sizes[largest].tolist(), strict=True))


def cluster_legend(picture: Picture, labels: np.ndarray, representatives: bool = False) -> Legend:
    """List the clusters' numbers and sizes, and the representatives' marker."""
    named = named_clusters(labels)
    entries = [Entry(f"#{own}  ({size:,})", picture.colour_of(own)) for own, size in named.items()]
    if unnamed := len(np.unique(labels[labels > 0])) - len(named):
        entries.append(Entry(f"and {unnamed:,} more", "none"))
    if outliers := np.count_nonzero(labels == 0):
        entries.append(Entry(f"outliers  ({outliers:,})", picture.colour_of(0)))
    if representatives:
        entries.append(Entry("representative", "white", is_marker=True))
    return Legend("cluster (size)", entries)
