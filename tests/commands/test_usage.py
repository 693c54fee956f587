from pathlib import Path

import pytest

from hcluster_cli.algorithms import planner
from tests.algorithms.support import blobs


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("agnes -k 2 --height 1", "not both"),
        ("agnes -f clusters", "needs a cut"),
        ("agnes --append", "needs a cut"),
        ("agnes -k 2 --append -f merges", "assignments"),
        ("agnes -k 2,3 -f newick", "one cut"),
        ("agnes -k 2,3 --plot p.png", "one cut"),
        ("agnes -k 2 --refine -f newick", "--tree"),
        ("agnes -k 2 --refine --metric manhattan", "mean"),
        ("agnes --plot p.jpg", ".png"),
        ("agnes -o p.png", "--plot"),
        ("agnes -o p.csv.tar.gz", "does not write .tar"),
        ("agnes --tree t.xls", "does not write .xls"),
        ("agnes -f forest", "needs a cut"),
        ("agnes -k 2,3 -f forest", "one cut"),
        ("agnes -k 2 --refine -f forest", "not subtrees"),
        ("birch -k 2 -f forest", "micro-clusters"),
        ("cure -k 2 --drop-outliers --keep-outliers", "not both"),
        ("agnes --height nan", "from 0 up"),
        ("agnes --height 0..9:1e-9", "at most"),
        ("agnes --p 3", "minkowski"),
        ("agnes --distances --scale zscore", "--scale"),
        ("agnes --metric haversine --scale zscore", "degrees"),
        ("agnes --linkage ward --missing pairwise", "--missing drop"),
        ("agnes --delimiter ab", "one ASCII character"),
        ("cure --shrink nan", "not a number"),
        ("cure --sample 0", "10%"),
        ("cure --drop-outliers --height 1", "one -k"),
        ("cure --drop-outliers -k 2 --tree t.nwk", "no tree"),
        ("birch", "needs a cut"),
        ("birch -k 2 -f newick", "micro-clusters"),
        ("birch -k 9 --micro-clusters 5", "--micro-clusters"),
        ("cut -k 2 --refine", "--data"),
    ],
)
def test_impossible_options_are_refused_before_the_input_is_opened(hcluster, line, word):
    assert hcluster(f"{line} absent.csv").refused(2, word)


@pytest.mark.parametrize("method", ["agnes", "diana", "cure", "birch"])
@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("x,y/1,2/3,/5,6", ["line 3", "'y'", "--missing"]),
        ("x,y/1,2/3,inf/5,6", ["line 3", "'inf'"]),
        ("x,y/1,2/3,oops/5,6", ["line 3", "'oops'"]),
        ("x,y/1,2/3,4,5/5,6", ["line 3"]),
        ("x,y", ["no rows"]),
        ("", ["no rows"]),
    ],
)
def test_bad_data_names_its_place_and_leaves_no_file(hcluster, method, data, words):
    assert hcluster(f"{method} -k 1 -o out.csv", data).refused(1, "data.csv", *words)
    assert not list(Path().glob("*out.csv*")) + list(Path().glob(".*"))


def test_a_matrix_that_cannot_fit_is_refused_with_a_way_out(hcluster, monkeypatch):
    monkeypatch.setattr(planner, "memory_for", lambda needed: 20e6)
    points = blobs(3000, 2)
    assert hcluster("agnes --linkage weighted", points).refused(1, "72 MB", "--linkage single")
    assert len(hcluster("agnes --linkage ward", points).heights) == 2999


@pytest.mark.parametrize(
    "line",
    [
        "agnes iris.csv --linkage ward -k 3 --scale zscore --refine",
        "agnes iris.csv --metric gower",
        "diana --distances matrix.csv -k 2",
        "cure discs.csv -k 3 --sample 200",
        "birch iris.csv -k 3 --micro-clusters 40",
        "cure points.csv -k 3 --metric haversine",
    ],
)
def test_every_method_draws(hcluster, line):
    Path("matrix.csv").write_text("0,2,6\n2,0,8\n6,8,0\n")
    assert hcluster(f"{line} --plot p.svg --heatmap h.pdf") == hcluster(line)
    assert "<svg" in Path("p.svg").read_text()
    assert Path("h.pdf").read_bytes().startswith(b"%PDF")


def test_a_plot_needs_no_tree(hcluster):
    assert hcluster("cure points.csv -k 3 --drop-outliers --plot p.png").code == 0
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_a_row_of_units_is_not_filled_in_as_a_point(hcluster):
    data = "id,x,y/,-,-/a,1,2/b,3,/c,5,6"
    assert hcluster("agnes -k 2 --missing mean", data).refused(1, "line 2", "no values")


@pytest.mark.parametrize(
    ("line", "data"),
    [
        ("cut -k 1", "node,left,right,height,size,left_id,right_id/###"),
        ("agnes --distances", "1 2 0.5  3\té0/#"),
    ],
)
def test_what_fuzzing_found(hcluster, line, data):
    assert hcluster(line, data).refused(1, "data.csv")
