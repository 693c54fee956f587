"""The options for pictures, from the command line to what is drawn."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import pdist, squareform
from scipy.stats import zscore

from hcluster_cli.cli import pictures
from hcluster_cli.dendrogram.order import leaf_order
from tests.display.trees import blobs, texts

GENES = "agnes counts.csv --transform logcpm --top-rows 50 --metric correlation --linkage average"
MIXED = "id,size,kind,ok/a,1,x,TRUE/b,2,x,TRUE/c,1,y,FALSE/d,3,y,TRUE/e,9,z,FALSE"


@pytest.fixture
def shown(hcluster):
    """Runs a job that draws p.svg, and returns that picture's texts."""

    def run(line, data=None):
        done = hcluster(line, data)
        assert done.code == 0, done.err
        return texts(Path("p.svg").read_bytes())

    return run


@pytest.fixture
def given(hcluster, monkeypatch):
    """Runs a job, and returns the picture and the scatter or the table that it would draw."""

    def run(line, data=None):
        found = []
        monkeypatch.setattr(pictures, "plot_bytes", lambda *own: found.extend(own[:2]) or b"")
        monkeypatch.setattr(pictures, "heatmap_bytes", lambda *own: found.extend(own[:3:2]) or b"")
        done = hcluster(line, data)
        assert done.code == 0, done.err
        return found

    return run


def test_the_gene_heatmap_shows_pattern_and_treatment(given):
    line = f"{GENES} -k 4 --metadata samples.csv --annotate treatment,cell --heatmap p.svg"
    picture, table = given(line)
    counts = pd.read_csv("counts.csv", index_col=0)
    expected = zscore(np.log2(1 + 1e6 * counts / counts.sum()).loc[picture.leaf_ids].values, 1, 1)
    np.testing.assert_allclose(table.values, expected, atol=1e-9)
    heights = cophenet(linkage(expected.T, "average", "correlation"))
    np.testing.assert_allclose(cophenet(np.column_stack(table.column_tree)), heights)
    samples = pd.read_csv("samples.csv", index_col=0).loc[table.column_names]
    for bar in table.annotations:
        assert [bar.levels[int(code)] for code in bar.values] == samples[bar.name].tolist()
    assert (len(table.annotations), picture.annotations) == (2, [])


@pytest.mark.parametrize(("option", "axis"), [("", 0), ("--heatmap-scale row", 1)])
def test_the_scale_can_be_chosen(given, option, axis):
    points = blobs(9, 4)
    _, table = given(f"agnes --heatmap p.svg {option}", points)
    np.testing.assert_allclose(table.values, zscore(points, axis, 1))
    np.testing.assert_equal(
        given("agnes --heatmap p.svg --heatmap-scale none", points)[1].values, points
    )


def test_columns_are_ordered_optimally_too(given):
    def length(option):
        _, table = given(f"agnes --linkage average --heatmap p.svg {option}", blobs(12, 20, 12))
        return np.linalg.norm(
            np.diff(table.values[:, leaf_order(table.column_tree).order]), axis=0
        ).sum()

    assert length("--optimal-order") < length("")


@pytest.mark.parametrize(
    ("line", "data", "note"),
    [
        ("birch iris.csv -k 3", None, "ward linkage, euclidean"),
        ("cure iris.csv -k 3 --metric cosine", None, "average linkage, cosine"),
        (
            "agnes --metric cosine --linkage single",
            "a,b,c/1,2,5/1,3,4/1,7,1",
            "single linkage, euclidean",
        ),
    ],
)
def test_the_caption_says_if_the_columns_were_clustered_otherwise(given, line, data, note):
    assert f"Columns: {note}" in given(f"{line} --heatmap p.svg", data)[0].notes


def test_the_scatter_follows_the_metric(given):
    points = np.array([[0, 0], [1, 1], [2, 4], [5, 5.0]])
    assert given("agnes --plot p.svg", points)[1].plane.points.tolist() == points.tolist()
    plane = given("agnes --metric manhattan --plot p.svg", points)[1].plane
    np.testing.assert_allclose(pdist(plane.points), pdist(points, "cityblock"))
    assert given("agnes --metric haversine --plot p.svg", points)[1].plane.aspect > 1


def test_gowers_pictures_use_its_categories(given):
    apart = squareform(pdist(given("agnes --metric gower --plot p.svg", MIXED)[1].plane.points))
    assert apart[0, 2] > 3 * apart[0, 1]
    picture, _ = given("agnes --metric gower --heatmap p.svg", MIXED)
    assert [bar.name for bar in picture.annotations] == ["kind", "ok"]


def test_categories_alone_are_drawn_by_their_distances(shown, hcluster):
    line = "agnes --metric gower -c kind,ok -k 2"
    assert "distance" in shown(f"{line} --heatmap p.svg", MIXED)
    drawn = shown(f"{line} --plot p.svg", MIXED)
    assert "coordinate 1" in drawn
    assert drawn.count("e") == 2  # Few rows are named in the scatter plot as well as in the tree.
    assert hcluster(f"{line} --heatmap p.svg --heatmap-scale row", MIXED).refused(2, "distances")


def test_zeros_of_a_sparse_table_are_set_apart(shown):
    assert "absent (0)" in shown("agnes --metric braycurtis --heatmap p.svg", np.eye(4) * 3)


def test_numbers_dates_and_missing_cells_are_annotated(shown):
    Path("m.csv").write_text("id,day,dose\na,2024-01-05,10\nb,2024-03-01,\nc,2024-02-01,30\n")
    drawn = shown("agnes --metadata m.csv --annotate day,dose --plot p.svg", "id,x/a,1/b,2/c,4")
    assert {"2024-01-05", "2024-03-01", "20", "missing"} <= set(drawn)


def test_a_transposed_tables_own_columns_annotate_its_features(given):
    data = "gene,kind,s1,s2,s3/g1,up,1,2,9/g2,flat,1,1,1/g3,down,9,3,1"
    _, table = given("agnes --transpose --top-rows 2 --annotate kind --heatmap p.svg", data)
    (bar,) = table.annotations
    assert [bar.levels[int(code)] for code in bar.values] == ["up", "down"]


@pytest.mark.parametrize("method", ["agnes", "cure --sample 20", "birch --micro-clusters 10"])
def test_bars_go_with_the_leaves_of_any_method(given, method):
    data = "x,side/" + "/".join(f"{row + row % 2 * 1000},{'ab'[row % 2]}" for row in range(60))
    picture, table = given(f"{method} -k 2 --annotate side --heatmap p.svg", data)
    assert (picture.annotations[0].values == 1).tolist() == (table.values[:, 0] > 0).tolist()


@pytest.mark.parametrize("option", ["--plot", "--heatmap"])
def test_one_cluster_has_every_leaf_named(shown, hcluster, option):
    data = "id,x,y/" + "/".join(f"r{row},{row + row // 170 * 999},{row % 7}" for row in range(200))
    drawn = shown(f"agnes -k 2 --only 1 --title Mine {option} p.svg", data)
    assert {text for text in drawn if text[0] == "r"} == {f"r{row}" for row in range(170)}
    assert "Mine" in drawn
    assert hcluster(f"agnes -k 2 --only 1 --size 5x3 {option} p.svg", data).refused(2, "--size")


def test_colours_are_for_the_cells_or_else_for_the_clusters(given):
    line = "agnes iris.csv --linkage ward -k 2 --colours Set1"
    assert given(f"{line} --plot p.svg")[0].cluster_colours == {1: "#e41a1c", 2: "#377eb8"}
    assert given(f"{line} --heatmap p.svg")[0].cluster_colours[1] != "#e41a1c"


def test_support_reaches_the_pictures(given, hcluster):
    line = f"{GENES} --transpose --bootstrap 2"
    np.testing.assert_allclose(
        given(f"{line} --plot p.svg")[0].support, hcluster(line).column("au", float)
    )
    assert "AU in %" in hcluster(f"{line} -f dendrogram").out


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        *(
            (own, 2, "--plot FILE")
            for own in ("--annotate a", "--only 1", "--title ''", "--size 5x5", "--colours gray")
        ),
        ("--plot p.svg --heatmap-scale row", 2, "--heatmap FILE"),
        *(
            (f"--plot p.svg --size {own}", 2, "from 2 to 200")
            for own in ("7", "1x5", "5x201", "nanx4")
        ),
        ("--heatmap p.svg --colours Viridis", 2, "Try viridis"),
        ("--plot p.svg --colours gray", 2, "give -k"),
        ("--plot p.svg --only 1", 2, "needs a cut"),
        ("--plot p.svg -k 3 --only 4", 2, "no such cluster"),
        ("--plot p.svg --height 1.9 --only 40", 1, "This cut has 1"),
        ("--heatmap p.svg --metadata samples.csv --annotate dose", 2, "treatment"),
        ("--plot p.svg --metadata samples.csv --annotate cell", 2, "needs a --heatmap"),
        ("--heatmap p.svg --metadata samples.csv --annotate S1", 2, "names none"),
        ("--heatmap p.svg --metadata samples.csv", 1, "none of the table's ids"),
    ],
)
def test_what_cannot_be_drawn_is_refused(hcluster, options, code, words):
    assert hcluster(f"{GENES} {options}").refused(code, words)
    assert not Path("p.svg").exists()


def test_a_cluster_too_large_to_name_is_refused(hcluster):
    assert hcluster("agnes -k 1 --only 1 --plot p.svg", blobs(1001)).refused(1, "up to 1,000")


def test_metadata_stays_with_the_rows_though_a_column_of_it_names_the_features(given):
    Path("m.csv").write_text("id,best\na,x\nb,y\nc,x\n")
    line = "agnes --metadata m.csv --annotate best --heatmap p.svg"
    picture, table = given(line, "id,x,y/a,1,0/b,0,2/c,4,1/d,5,5")
    np.testing.assert_equal(picture.annotations[0].values, [0, 1, 0, np.nan])
    assert table.annotations == []
