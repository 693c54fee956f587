import io
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from hcluster_cli.display.figures import heatmap_bytes, plot_bytes
from hcluster_cli.display.palette import colour_of
from hcluster_cli.display.picture import Annotation, Plane, Scatter
from tests.display.trees import blobs, chain, picture_of, scatter_of, table_of, texts, tree_of


def both(picture, points, kind="svg", names=None):
    plot = plot_bytes(picture, scatter_of(picture, points, names or ("x0", "x1")), kind)
    return plot, heatmap_bytes(picture, picture.tree, table_of(points, names), kind)


def where(png, colour):
    """The rows and the columns of the pixels that have this colour."""
    return np.nonzero(abs(imread(io.BytesIO(png))[..., :3] - to_rgb(colour)).max(axis=2) < 0.003)


@pytest.mark.parametrize(
    ("kind", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_the_same_picture_has_the_same_bytes(kind, start, monkeypatch):
    points = blobs(8)
    first = both(picture_of(points, 2), points, kind)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    assert both(picture_of(points, 2), points, kind) == first
    assert all(figure.startswith(start) and b"/Type3" not in figure for figure in first)


def test_clusters_keep_their_numbers_and_colours():
    points = np.array([[50.0], [0], [51], [1], [20]])
    picture = picture_of(points, 3)
    numbers = np.array([0, 3, 17, 10**15 + 2])
    picture = replace(picture, cut=picture.cut._replace(labels=numbers[picture.cut.labels]))
    for svg in both(picture, points):
        assert {"#3  (2)", "#17  (2)", f"#{numbers[3]}  (1)", "17"} <= set(texts(svg))
    for png in both(picture, points, "png"):
        assert all(len(where(png, colour_of(number))[0]) for number in numbers[1:])


def test_users_text_is_drawn_as_typed():
    ids, points = np.array([r"$\frac{$", "<b>&", "東京", "a\x00b"], object), blobs(4)
    bar = Annotation("_$k$", np.array([0, 1, 0, np.nan]), ["_low", "\x1b$y$"])
    picture = replace(picture_of(points, 2), leaf_ids=ids, title="$_$\n", annotations=[bar])
    for svg in both(picture, points, names=["$^$", "y"]):
        assert {r"$\frac{$", "<b>&", "東京", r"a\x00b", r"$_$\n", "$^$"} <= set(texts(svg))
        assert {"_$k$", "_low", r"\x1b$y$", "missing"} <= set(texts(svg))


def test_columns_follow_their_tree():
    points = blobs(6, 3)
    picture, table = picture_of(points), table_of(points)._replace(column_tree=tree_of([0, 9, 1]))
    shown = texts(heatmap_bytes(picture, picture.tree, table, "svg"))
    assert [text for text in shown if text.startswith("x")] == ["x1", "x0", "x2"]


@pytest.mark.parametrize("rows", [20, 900], ids=["shapes", "image"])
def test_cells_lie_beside_their_cluster_and_a_gap_parts_them(rows):
    points = np.repeat([[0.0] * 5, [1.0] * 5], [rows // 4, rows * 3 // 4], axis=0)
    picture = replace(picture_of(points, 2), title="")
    table = table_of(points)._replace(values=points, scale="none")
    png = heatmap_bytes(picture, picture.tree, table, "png", "spring")
    spans = []
    for cluster, colour in ((1, "#ff00ff"), (2, "#ffff00")):
        # Legends are too narrow to fill many pixels of a line.
        cells = np.flatnonzero(np.bincount(where(png, colour)[0]) > 200)
        bar = np.flatnonzero(np.bincount(where(png, colour_of(cluster))[0]) > 25)
        assert abs(cells[[0, -1]] - bar[[0, -1]]).max() <= 2
        spans.append(cells[[0, -1]].tolist())
    upper, lower = sorted(spans)
    assert lower[0] - upper[1] > 5


def test_a_deep_tree_with_many_clusters_is_summarised():
    points = blobs(100_000)
    plot, heatmap = both(picture_of(points, 1000, chain(100_000)), points)
    assert "and 999 more" in texts(plot)
    assert "neighbouring rows" in " ".join(texts(heatmap))
    assert len(plot) < 1_000_000


@pytest.mark.parametrize(
    "points",
    [np.ones((1, 1)), np.ones((1, 3)), np.zeros((4, 2)), np.array([[1, np.nan], [np.nan, 2]])],
    ids=["one cell", "one row", "identical", "no whole row"],
)
def test_degenerate_tables_are_drawn(points):
    for svg in both(picture_of(points, 1), points):
        assert f"#1  ({len(points)})" in texts(svg)


def test_a_tree_without_points_is_drawn_alone():
    shown = texts(plot_bytes(picture_of(blobs(5)), None, "svg"))
    assert "height" in shown
    assert "x0" not in shown


def test_a_samples_tree_goes_with_all_rows_and_the_representatives():
    points, labels = blobs(42), np.repeat([0, 1, 2], [5, 15, 20])
    scatter = Scatter(Plane(points, ("x", "y")), np.arange(40), labels, np.array([1, 2]))
    shown = texts(plot_bytes(picture_of(points[:10], 2), scatter, "svg"))
    assert {"#2  (20)", "outliers  (5)", "representative"} <= set(shown)


def test_support_labels_the_nodes_that_have_it():
    points = np.array([[0.0], [1], [10], [13], [30]])
    picture = replace(picture_of(points), support=np.array([0.971, np.nan, 0.63, 1]))
    for svg in both(picture, points):
        assert {"97", "63"} <= set(texts(svg))
        assert not {"nan", "100"} & set(texts(svg))


def test_a_plane_keeps_its_aspect():
    corners = np.array([[0.0, 0], [10, 0], [0, 1], [10, 1]])
    scatter = Scatter(Plane(np.tile(corners, (20, 1)), ("x", "y"), aspect=2), np.arange(80))
    picture = replace(picture_of(corners), tree=None, cluster_colours={1: "#ff0000"})
    down, across = where(plot_bytes(picture, scatter, "png"), "#ff0000")
    marker = np.count_nonzero(np.unique(down) < down.mean())
    assert (np.ptp(across) - marker) / (np.ptp(down) - marker) == pytest.approx(5, rel=0.03)


def test_neither_settings_nor_a_missing_cache_are_noticed(tmp_path):
    (tmp_path / "matplotlibrc").write_text(
        "text.usetex: True\nfigure.facecolor: red\nnonsense: 1\n"
    )
    script = (
        "import sys; from tests.display.trees import blobs, picture_of\n"
        "from hcluster_cli.cli.process import tune_process; tune_process()\n"
        "from hcluster_cli.display.figures import plot_bytes\n"
        "from dataclasses import replace\n"
        "picture = replace(picture_of(blobs(5), 2), title='\\U0010fffd')\n"
        "sys.stdout.buffer.write(plot_bytes(picture, None, 'png'))"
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
    assert result.stdout == plot_bytes(
        replace(picture_of(blobs(5), 2), title="\U0010fffd"), None, "png"
    )


def test_a_branch_of_many_clusters_takes_no_ones_number():
    picture = picture_of(blobs(500), 400, chain(500))
    picture = replace(picture, leaf_ids=np.full(500, "leaf"))
    shown = texts(
        plot_bytes(
            replace(picture, cut=picture.cut._replace(labels=picture.cut.labels + 7000)),
            None,
            "svg",
        )
    )
    assert any(text.endswith("groups") for text in shown)
    numbers = {text for text in shown if text.isdigit() and int(text) > 7000}
    assert numbers == {"7001"}
