"""Rows as markers or, when there are many, as one image."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from hcluster_cli.errors import counted

from ..palette import colour_of, shade_of
from ..projection import Plane
from ..words import shortened
from .clusters import named_clusters, rgba_of

# More markers draw slowly and hide each other, and more as vectors make a heavy SVG or PDF.
MOST_MARKERS = 20_000
MOST_VECTOR_MARKERS = 2_000
PIXELS = 360


def draw_scatter(
    axes: Axes, plane: Plane, labels: np.ndarray | None, representative_labels: np.ndarray | None
) -> list[str]:
    """Draw the rows and any representatives, and return notes on how they were drawn."""
    points, notes = plane.points, [plane.note]
    clusters = np.ones(len(points), np.int64) if labels is None else labels
    whole = ~(np.isnan(points[:, 0]) | np.isnan(points[:, 1]))
    if not whole.all():
        points, clusters = points[whole], clusters[whole]
        notes.append(f"Not drawn: {counted(len(whole) - len(points), 'row')} with a missing value")
    if len(points) > MOST_MARKERS:
        _draw_image(axes, points, clusters)
        notes.append("Stronger colour means more rows")
    else:
        _draw_markers(axes, points, clusters)
    if plane.representatives is not None:
        fill = "white" if representative_labels is None else rgba_of(representative_labels)
        size = np.interp(len(plane.representatives), [50, 500], [22, 7])
        across, up = plane.representatives.T
        axes.scatter(across, up, s=size, c=fill, marker="D", ec="black", lw=0.8, zorder=3)
    if labels is not None and len(points):
        _number_clusters(axes, points, clusters)
    axes.set_xlabel(shortened(plane.axis_names[0], 60))
    axes.set_ylabel(shortened(plane.axis_names[1], 60))
    axes.locator_params(nbins=6)
    return notes


def _draw_markers(axes: Axes, points: np.ndarray, clusters: np.ndarray) -> None:
    """Draw one artist for each colour, with the outliers underneath."""
    size = np.interp(np.log10(len(points) + 1), [1.3, 2.3, 3.7, 4.3], [7.5, 5, 2.4, 1.6])
    shades = shade_of(clusters)
    for shade in np.unique(shades):
        axes.plot(
            *points[shades == shade].T,
            "o",
            color=colour_of(shade),
            markersize=size,
            markeredgewidth=0,
            alpha=0.85,
            rasterized=len(points) > MOST_VECTOR_MARKERS,
        )


def _draw_image(axes: Axes, points: np.ndarray, clusters: np.ndarray) -> None:
    """Give each pixel the commonest colour among its rows, and an opacity that grows with them."""
    (columns, across), (rows, up) = _binned(points[:, 0]), _binned(points[:, 1])
    shades = shade_of(clusters)
    depth = int(shades.max()) + 1
    cells = (rows * PIXELS + columns) * depth + shades
    counts = np.bincount(cells, minlength=PIXELS * PIXELS * depth).reshape(PIXELS, PIXELS, depth)
    image = rgba_of(counts.argmax(axis=2))
    density = np.log1p(counts.sum(axis=2))
    dense = np.quantile(density[density > 0], 0.95)
    image[..., 3] = np.where(density > 0, 0.3 + 0.7 * np.minimum(density / dense, 1), 0)
    axes.use_sticky_edges = False
    axes.imshow(image, extent=(*across, *up), origin="lower", aspect="auto", interpolation="none")
    axes.autoscale()


def _binned(values: np.ndarray) -> tuple[np.ndarray, tuple[float, float]]:
    """Return each value's pixel, and the range that the pixels cover."""
    low, high = float(values.min()), float(values.max())
    if low == high:
        pad = abs(low) / 20 or 1
        low, high = low - pad, high + pad
    pixels = ((values - low) / (high - low) * PIXELS).astype(np.int64)
    return np.minimum(pixels, PIXELS - 1, out=pixels), (low, high)


def _number_clusters(axes: Axes, points: np.ndarray, clusters: np.ndarray) -> None:
    """Put each number by a central member, since a ring's centre may lie in another cluster."""
    for cluster in named_clusters(clusters):
        rows = np.flatnonzero(clusters == cluster)
        members = points[rows[:: len(rows) // 500 + 1]]
        offsets = np.abs(members - np.median(members, axis=0))
        central = (offsets / np.maximum(offsets.max(axis=0), 1e-300)).sum(axis=1).argmin()
        axes.annotate(
            str(cluster),
            tuple(members[central]),
            xytext=(8, 8) if len(rows) < 100 else (0, 0),
            ha="center",
            va="center",
            textcoords="offset points",
            size=10,
            weight="bold",
            path_effects=[withStroke(linewidth=2.5, foreground="white")],
            zorder=4,
        )
