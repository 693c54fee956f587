import html
import io
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.dom import minidom

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread
from scipy.spatial.distance import cdist

from hcluster_cli.display.figures import heatmap_bytes, plot_bytes
from hcluster_cli.display.palette import colour_of
from hcluster_cli.display.picture import HeatmapTable, Scattered
from tests.display.trees import blobs, chain, picture_of, tree_of


def texts(svg):
    """Matplotlib draws text as paths, and keeps each string in a comment."""
    minidom.parseString(svg)
    return [html.unescape(text) for text in re.findall(r"<!-- (.*?) -->", svg.decode())]


def both(picture, kind="svg"):
    content = picture.distances
    if picture.rows:
        content = HeatmapTable(picture.rows.values, tree_of(np.arange(len(picture.feature_names))))
    return plot_bytes(picture, kind), heatmap_bytes(picture, picture.tree, content, kind)


@pytest.mark.parametrize(
    ("kind", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_the_same_picture_has_the_same_bytes(kind, start, monkeypatch):
    picture = picture_of(blobs(8), 2)
    first = both(picture, kind)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    assert both(picture, kind) == first
    assert all(figure.startswith(start) for figure in first)


def test_clusters_keep_their_numbers_and_colours():
    picture = picture_of(np.array([[50.0], [0], [51], [1], [20]]), 3)
    for svg in both(picture):
        assert {"#1  (2)", "#2  (2)", "#3  (1)"} <= set(texts(svg))
    for png in both(picture, "png"):
        pixels = imread(io.BytesIO(png))[::3, ::3, :3]
        shown = [(abs(pixels - to_rgb(colour_of(c))).max(axis=2) < 0.003).any() for c in (1, 2, 3)]
        assert all(shown)


def test_users_text_is_drawn_as_typed():
    ids = np.array([r"$\frac{$", "<b>&", "東京", "a\x00b"], object)
    picture = replace(
        picture_of(blobs(4), 2), leaf_ids=ids, title="$_$", feature_names=["$^$", "y"]
    )
    for svg in both(picture):
        assert {r"$\frac{$", "<b>&", "東京", r"a\x00b", "$_$", "$^$"} <= set(texts(svg))


def test_columns_follow_their_tree():
    picture = picture_of(blobs(6, 3))
    table = HeatmapTable(picture.rows.values, tree_of([0, 9, 1]))
    shown = texts(heatmap_bytes(picture, picture.tree, table, "svg"))
    assert [text for text in shown if text.startswith("x")] == ["x1", "x0", "x2"]


def test_a_deep_tree_with_many_clusters_is_summarised():
    plot, heatmap = both(picture_of(blobs(100_000), 1000, chain(100_000)))
    assert "and 999 more" in texts(plot)
    assert "mean of 200 neighbouring rows" in " ".join(texts(heatmap))
    assert len(plot) < 1_000_000


@pytest.mark.parametrize(
    "points",
    [np.ones((1, 1)), np.ones((1, 3)), np.zeros((4, 2)), np.array([[1, np.nan], [np.nan, 2]])],
    ids=["one cell", "one row", "identical", "no whole row"],
)
def test_degenerate_tables_are_drawn(points):
    for svg in both(picture_of(points, 1)):
        assert f"#1  ({len(points)})" in texts(svg)


def test_distances_are_scaled_and_shown_as_they_are():
    points = blobs(10)
    picture = replace(
        picture_of(points, 2),
        rows=None,
        distances=lambda rows, columns: cdist(points[rows], points[columns]),
    )
    plot, heatmap = both(picture)
    assert "coordinate 1" in texts(plot)
    assert "distance" in texts(heatmap)


def test_a_tree_without_points_is_drawn_alone():
    shown = texts(plot_bytes(replace(picture_of(blobs(5)), rows=None), "svg"))
    assert "height" in shown
    assert "x0" not in shown


def test_a_samples_tree_goes_with_all_rows_and_the_representatives():
    points = blobs(40, 3)
    picture = replace(
        picture_of(points[:10], 2),
        rows=Scattered(points, points, np.repeat([0, 1, 2], [5, 15, 20])),
        representatives=Scattered(points[:2], points[:2], np.array([1, 2])),
    )
    assert {"#2  (20)", "outliers  (5)", "representative"} <= set(texts(plot_bytes(picture, "svg")))


def test_neither_settings_nor_a_missing_cache_are_noticed(tmp_path):
    (tmp_path / "matplotlibrc").write_text(
        "text.usetex: True\nfigure.facecolor: red\nnonsense: 1\n"
    )
    script = (
        "import sys; from tests.display.trees import blobs, picture_of\n"
        "from hcluster_cli.cli.process import tune_process; tune_process()\n"
        "from hcluster_cli.display.figures import plot_bytes\n"
        "picture = picture_of(blobs(5), 2); picture.title = '\\U0010fffd'\n"
        "sys.stdout.buffer.write(plot_bytes(picture, 'png'))"
    )
    environment = {
        "HOME": "/dev/null",
        "MPLBACKEND": "absent",
        "PYTHONPATH": str(Path(__file__).parents[2]),
    }
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, cwd=tmp_path, env=environment
    )
    assert result.stderr == b""
    assert result.stdout == plot_bytes(replace(picture_of(blobs(5), 2), title="\U0010fffd"), "png")
