"""Figures as bytes. Matplotlib is imported here on first use, silently and with its defaults."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from hcluster_cli.dendrogram.tree import Dendrogram

from .picture import HeatmapTable, LeafDistances, Picture


def plot_bytes(picture: Picture, kind: str) -> bytes:
    """Draw the dendrogram beside a scatter plot, as "png", "svg" or "pdf"."""
    with _matplotlib():
        from .drawing.plot import draw_plot

        return draw_plot(picture).saved(kind)


def heatmap_bytes(
    picture: Picture, row_tree: Dendrogram, content: HeatmapTable | LeafDistances, kind: str
) -> bytes:
    """Draw a table or the distances in the leaf order of `row_tree`, as "png", "svg" or "pdf"."""
    with _matplotlib():
        from .drawing.heatmap import draw_heatmap

        return draw_heatmap(picture, row_tree, content).saved(kind)


@contextmanager
def _matplotlib() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import matplotlib

        from .drawing.figure_layout import STYLE

        with matplotlib.rc_context():
            matplotlib.rcdefaults()
            matplotlib.rcParams.update(STYLE)
            yield
