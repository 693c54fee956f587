"""The Python interface gives SciPy's answers, and the command's."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

import hcluster_cli as hc
from hcluster_cli.choices import LINKAGES
from hcluster_cli.cli.main import execute
from tests.algorithms.support import blobs, naive_diana, tied_sets
from tests.conftest import ROOT

IRIS = pd.read_csv(ROOT / "sample_data/iris.csv").select_dtypes("number")


@pytest.fixture
def command(tmp_path, capfd):
    def run(line, frame):
        frame.to_csv(tmp_path / "data.csv", index=False)
        assert execute([*line.split(), str(tmp_path / "data.csv"), "-q"]) == 0
        return capfd.readouterr().out

    return run


def table(text):
    return pd.read_csv(io.StringIO(text))


@pytest.mark.parametrize("method", LINKAGES)
@pytest.mark.parametrize(("rows", "width"), [(2, 1), (3, 2), (100, 4), (1100, 20), (2400, 2)])
def test_linkage_equals_scipys_on_points_and_on_condensed_matrices(method, rows, width):
    points = blobs(rows, width, seed=rows)
    for given in (points, pdist(points)):
        found = hc.linkage(given, method)
        assert (found.dtype, found.flags.c_contiguous) == (np.float64, True)
        np.testing.assert_allclose(found, hierarchy.linkage(given, method), rtol=1e-9)


@pytest.mark.parametrize(
    "metric", ["cityblock", "cosine", "seuclidean", "jensenshannon", lambda a, b: abs(a - b).max()]
)
def test_scipys_arguments_by_position_and_by_name(metric):
    points = np.abs(blobs(60, 4))
    if metric == "jensenshannon":
        with pytest.raises(ValueError, match=r"jensenshannon.*pdist"):
            hc.linkage(points, "average", metric)
        return
    expected = hierarchy.linkage(points, "average", metric)
    np.testing.assert_allclose(hc.linkage(points, "average", metric, False), expected)
    np.testing.assert_allclose(hc.linkage(y=points, method="average", metric=metric), expected)


def test_anything_that_numpy_takes_for_a_table():
    points = np.random.default_rng(0).integers(0, 1000, (30, 3))
    expected = hc.linkage(points * 1.0, "ward")
    strided = np.repeat(points * 1.0, 2, axis=1)[:, ::2]
    frame = pd.DataFrame(points).astype({0: "Int64", 1: "float32"})
    for given in (points, points.tolist(), np.asfortranarray(points), strided, frame):
        assert np.array_equal(hc.linkage(given, "ward"), expected)
    assert np.array_equal(hc.linkage(pdist(points).tolist()), hc.linkage(pdist(points)))


@pytest.mark.parametrize("method", LINKAGES)
@pytest.mark.parametrize("name", tied_sets())
def test_ties_break_as_in_the_command(method, name, command):
    frame = pd.DataFrame(tied_sets()[name], columns=["x", "y"])
    merges = table(command(f"agnes --linkage {method}", frame))
    np.testing.assert_allclose(hc.linkage(frame, method), merges.iloc[:, 1:5], rtol=1e-12)


@pytest.mark.parametrize("split", ["farthest-pair", "splinter"])
def test_diana_equals_the_definition(split):
    points = blobs(80, 3)
    heights = sorted(naive_diana(squareform(pdist(points)), split).values())
    for given in (points, pdist(points)):
        found = hc.diana(given, split=split)
        assert hierarchy.is_valid_linkage(found)
        np.testing.assert_allclose(found[:, 2], heights)


def test_cut_gives_scipys_clusters_numbered_as_they_appear():
    tree = hierarchy.linkage(blobs(200, 2), "average")
    for found, expected in (
        (hc.cut(tree, k=7), hierarchy.fcluster(tree, 7, "maxclust")),
        (hc.cut(tree, height=2.0), hierarchy.fcluster(tree, 2.0, "distance")),
    ):
        assert found.tolist() == (pd.factorize(expected)[0] + 1).tolist()
    several = hc.cut(tree, k=range(2, 5))
    assert several.shape == (200, 3)
    assert np.array_equal(several[:, 1], hc.cut(tree, 3))
    sizes = np.bincount(hc.cut(tree, height=1.0, min_size=6))
    assert sizes[0] > 0
    assert sizes[1:].min() >= 6


@pytest.mark.parametrize(
    ("line", "call"),
    [
        (
            "agnes --linkage ward --scale zscore -k 3",
            lambda: hc.cut(hc.linkage(IRIS, "ward", scale="zscore"), 3),
        ),
        (
            "agnes --metric minkowski --p 3 -k 2",
            lambda: hc.cut(hc.linkage(IRIS, metric="minkowski", p=3), 2),
        ),
        ("diana --height 2 --min-size 9", lambda: hc.cut(hc.diana(IRIS), height=2, min_size=9)),
        (
            "cure -k 3 --representatives 4 --shrink 0.5",
            lambda: hc.cure(IRIS, 3, representatives=4, shrink=0.5),
        ),
        ("cure -k 3 --sample 40% --seed 2", lambda: hc.cure(IRIS, k=3, sample="40%", seed=2)),
        ("cure -k 3 --drop-outliers", lambda: hc.cure(IRIS, k=3, drop_outliers=True)),
        ("cure -k auto --refine", lambda: hc.cure(IRIS, k="auto", refine=True)),
        (
            "birch -k 4 --micro-clusters 20 --metric cosine",
            lambda: hc.birch(IRIS, k=4, micro_clusters=20, metric="cosine"),
        ),
    ],
)
def test_keywords_are_the_commands_options(line, call, command):
    assert call().tolist() == table(command(line, IRIS))["cluster"].tolist()


@pytest.mark.parametrize("missing", ["mean", "pairwise"])
def test_missing_cells_as_the_command_treats_them(missing, command):
    frame = IRIS.mask(np.random.default_rng(0).random(IRIS.shape) < 0.03)
    merges = table(command(f"agnes --linkage average --missing {missing}", frame))
    for given in (frame, frame.astype("Float64"), np.ma.masked_invalid(frame)):
        np.testing.assert_allclose(
            hc.linkage(given, "average", missing=missing), merges.iloc[:, 1:5]
        )


def test_gower_takes_a_frames_text_logicals_and_dates(command):
    frame = pd.DataFrame(
        {
            "x": [0.0, 1, 4, 2.5, 9],
            "kind": ["a", "b", None, "a", "b"],
            "paid": [False, False, True, True, False],
            "joined": pd.to_datetime(
                ["2020-01-01", "2020-01-02", "2024-06-30", None, "2021-05-05"]
            ),
        }
    )
    merges = table(command("agnes --metric gower --missing pairwise", frame))
    np.testing.assert_allclose(
        hc.linkage(frame, metric="gower", missing="pairwise"), merges.iloc[:, 1:5]
    )


@pytest.mark.parametrize("method", [hc.birch, hc.cure])
def test_a_model_labels_a_large_array(method):
    truth = np.random.default_rng(0).integers(4, size=150_000)
    points = np.random.default_rng(1).normal(size=(len(truth), 2)) + 20 * truth[:, None]
    options = {"sample": 500} if method is hc.cure else {"micro_clusters": 200}
    labels = method(points, 4, threads=1, **options)
    assert adjusted_rand_score(truth, labels) == 1
    assert np.array_equal(method(points, 4, threads=3, **options), labels)


def test_newick_is_the_commands(command):
    frame = pd.DataFrame({"name": ["E_coli", "a b", "it's", "007"], "x": [0, 1, 5, 11]})
    tree = hc.linkage(frame[["x"]], "average")
    assert hc.to_newick(tree, frame["name"]) == command("agnes --linkage average -f newick", frame)
    assert hc.to_newick(hc.linkage([[0], [2]])) == "(1:1,2:1);\n"


def test_one_row_has_no_merges_and_one_cluster():
    tree = hc.linkage([[1.0, 2.0]])
    assert (tree.shape, hc.cut(tree, 1).tolist(), hc.to_newick(tree, ["a"])) == (
        (0, 4),
        [1],
        "(a:0);\n",
    )
