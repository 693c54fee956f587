"""Figures as bytes. Matplotlib is imported here on first use, silently and with its defaults."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from hcluster_cli.dendrogram.tree import Dendrogram

from .palette import COLOURS
from .picture import HeatmapTable, LeafDistances, Picture, Scatter

# A map of no more colours than this is a list of distinct ones, and not a gradient.
_MOST_QUALITATIVE = 20


def plot_bytes(picture: Picture, scatter: Scatter | None, kind: str) -> bytes:
    """Draw the dendrogram beside a scatter plot, as "png", "svg" or "pdf"."""
    with _styled():
        from .drawing.plot import draw_plot

        return draw_plot(picture, scatter).saved(kind)


def heatmap_bytes(
    picture: Picture,
    row_tree: Dendrogram,
    content: HeatmapTable | LeafDistances,
    kind: str,
    colour_map: str | None = None,
) -> bytes:
    """Draw a table or the distances in the leaf order of `row_tree`, as "png", "svg" or "pdf"."""
    with _styled():
        from .drawing.heatmap import draw_heatmap

        return draw_heatmap(picture, row_tree, content, colour_map).saved(kind)


def colour_map_names() -> list[str]:
    """Return the names of matplotlib's colour maps."""
    with _styled():
        from matplotlib import colormaps

        return list(colormaps)


def palette_of(colour_map: str, clusters: int) -> list[str]:
    """Return a map's own colours if they are few, and else evenly spaced ones for the clusters."""
    with _styled():
        from matplotlib import colormaps
        from matplotlib.colors import to_hex

        colours = colormaps[colour_map]
        if colours.N <= _MOST_QUALITATIVE:
            return [to_hex(colours(at)) for at in range(colours.N)]
        # The ends of many maps are too near white to be seen.
        shares = np.linspace(0.1, 0.9, min(max(clusters, 1), len(COLOURS)))
        return [to_hex(colours(share)) for share in shares.tolist()]


@contextmanager
def _styled() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import matplotlib

        from .drawing.style import STYLE

        with matplotlib.rc_context():
            matplotlib.rcdefaults()
            matplotlib.rcParams.update(STYLE)
            yield
