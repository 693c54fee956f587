"""Figures as bytes. Matplotlib is imported here on first use, silently and with its defaults."""

from __future__ import annotations

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.display.picture import Picture


def plot_bytes(picture: Picture, kind: str) -> bytes:
    """The dendrogram beside a scatter plot, as "png", "svg" or "pdf"."""
    with _matplotlib():
        from hcluster_cli.display.drawing.plot import draw_plot

        return draw_plot(picture).saved(kind)


def heatmap_bytes(picture: Picture, column_tree: Dendrogram | None, kind: str) -> bytes:
    """`column_tree` clusters the columns of `z_scores(picture.leaf_points)`."""
    with _matplotlib():
        from hcluster_cli.display.drawing.heatmap import draw_heatmap

        return draw_heatmap(picture, column_tree).saved(kind)


@contextmanager
def _matplotlib() -> Iterator[None]:
    # Matplotlib logs about its cache folder, and fails to import if told of a backend it lacks.
    for library in ("matplotlib", "fontTools"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    os.environ.pop("MPLBACKEND", None)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import matplotlib

        from hcluster_cli.display.drawing.sheet import STYLE

        with matplotlib.rc_context():
            matplotlib.rcdefaults()
            matplotlib.rcParams.update(STYLE)
            yield
