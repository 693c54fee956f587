"""No text covers another or leaves the page, as matplotlib itself measures it."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.text import Text

from hcluster_cli.display.drawing.canvas import Canvas
from hcluster_cli.display.figures import heatmap_bytes, plot_bytes
from hcluster_cli.display.picture import Annotation
from hcluster_cli.errors import UsageError
from tests.display.trees import blobs, picture_of, scatter_of, table_of

SIZES = [None, (3, 3), (3.4, 6), (7, 3), (3, 30), (25, 2.5), (11, 8.5)]


def check_texts(canvas, _kind):
    """Stands in for saving. It returns the figure's size and its texts."""
    figure = canvas.figure
    figure.set_dpi(150)
    renderer = RendererAgg(1, 1, 150)
    texts = [artist for artist in figure.artists if isinstance(artist, Text)]
    edges = np.array([text.get_window_extent(renderer).extents for text in texts])
    assert (edges[:, :2] >= 0).all()
    assert (edges[:, 2:] <= figure.bbox.size).all()
    shared = np.minimum(edges[:, None, 2:], edges[:, 2:]) - np.maximum(
        edges[:, None, :2], edges[:, :2]
    )
    pairs = np.argwhere(np.triu((shared > 0.5).all(axis=2), 1))
    assert [(texts[one].get_text(), texts[other].get_text()) for one, other in pairs] == []
    return tuple(figure.get_size_inches()), {text.get_text() for text in texts}


def annotations(count):
    codes = np.where(np.arange(count) % 7, np.arange(count) % 23, np.nan)
    levels = [f"Wide Level {number}" for number in range(23)]
    return [Annotation("a category's long name", codes, levels), Annotation("dose", codes * 1e5)]


@pytest.mark.parametrize("size", SIZES, ids=str)
@pytest.mark.parametrize(("rows", "columns", "clusters"), [(8, 8, 2), (90, 30, 40)])
def test_labels_never_overprint(monkeypatch, size, rows, columns, clusters):
    monkeypatch.setattr(Canvas, "saved", check_texts)
    points = blobs(rows, columns) * 1e-3 + 1e3
    picture = picture_of(points, clusters)
    picture = replace(
        picture,
        title="A title that goes on " * 4 + "W" * 40,
        leaf_ids=np.array([f"WMW_Ågy_{row}" + "m" * (row % 5) * 7 for row in range(rows)], object),
        cut=picture.cut._replace(labels=picture.cut.labels * 5103),
        support=np.linspace(0, 1, rows - 1),
        annotations=annotations(rows),
        size=size,
    )
    table = table_of(points, [f"SRR10395{column:02}" for column in range(columns)])
    table = table._replace(annotations=annotations(columns))
    scatter = scatter_of(picture, points, ("across " * 12, "up " * 30))
    for inches, texts in (
        plot_bytes(picture, scatter, "png"),
        heatmap_bytes(picture, picture.tree, table, "png"),
    ):
        assert size is None or inches == pytest.approx(size)
        assert {"dose", "height"} <= texts
        assert rows > 8 or "WMW_Ågy_5" in texts


def test_a_size_that_cannot_hold_the_legends_is_refused():
    picture = replace(picture_of(blobs(50)), annotations=annotations(50) * 12, size=(2, 2))
    with pytest.raises(UsageError, match="too small"):
        plot_bytes(picture, None, "png")
