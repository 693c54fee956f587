"""Kinds of fault that other clustering tools have had."""

from pathlib import Path

import numpy as np
import pytest

from hcluster_cli.choices import LINKAGES

TREE_METHODS = [
    *(f"agnes --linkage {linkage}" for linkage in LINKAGES),
    *("diana", "diana --split splinter", "cure"),
]
METHODS = [*TREE_METHODS, "birch"]


@pytest.mark.parametrize("method", METHODS)
def test_the_sixteen_points(hcluster, method):
    run = hcluster(f"{method} points.csv -k 3")
    assert run.column("id") == list("abcdefghijkmnopq")
    assert run.labels == [1] * 6 + [2] * 5 + [3] * 5
    assert run.err == ""


def test_a_far_point_stays_alone(hcluster):
    labels = hcluster("agnes -k 4", Path("points.csv").read_text() + "l,100,2").labels
    assert labels == [1] * 6 + [2] * 5 + [3] * 5 + [4]


@pytest.mark.parametrize("method", METHODS)
def test_a_cut_inside_a_tie(hcluster, method):
    run = hcluster(f"{method} -k 3", "0/1/10/11")
    assert set(run.labels) == {1, 2, 3}
    assert "tie" in run.err


@pytest.mark.parametrize("method", TREE_METHODS)
def test_a_shuffled_grid(hcluster, method):
    grid = np.indices((10, 10)).reshape(2, -1).T
    order = np.random.default_rng(0).permutation(100)
    line = f"{method} --scale zscore"
    assert hcluster(line, grid[order]).heights == hcluster(line, grid).heights
    first, second = (hcluster(f"{line} -k 7", points).labels for points in (grid, grid[order]))
    assert len(set(zip(np.array(first)[order], second, strict=True))) == 7


@pytest.mark.parametrize("count", ["0", "-1", "1.5", "5", "3..2", "2,x"])
@pytest.mark.parametrize("method", ["agnes", "diana", "cure", "birch"])
def test_an_impossible_k(hcluster, method, count):
    assert hcluster(f"{method} -k {count}", "0/1/10/11").refused(2, "from 1 to")


def test_a_cut_at_a_merges_height(hcluster):
    assert hcluster("agnes --height 2", "0/2/7").labels == [1, 1, 2]
    assert hcluster("agnes --height 0.1", "0.7/0.8/7").labels == [1, 1, 2]


def test_clusters_are_numbered_as_they_appear(hcluster):
    line, data = "agnes --linkage average -k 3", "50/0/51/1/20"
    assert hcluster(line, data).labels == [1, 2, 1, 2, 3]
    drawing = hcluster(f"{line} -f dendrogram", data).out
    assert all(f"#{label} {row}\n" in drawing for row, label in enumerate([1, 2, 1, 2, 3], 1))


@pytest.mark.parametrize("method", ["agnes", "agnes --linkage average", "diana", "cure"])
def test_no_height_below_zero(hcluster, method):
    assert hcluster(f"{method} --metric cosine", "1,1,1/2,2,2").heights == [0]


def test_a_large_offset(hcluster):
    assert hcluster("agnes --no-header", "1700000000/1700000001/1700000005").heights == [1, 4]


def test_a_deep_tree_in_every_format(hcluster):
    points = np.arange(100_000.0)[:, None] ** 2
    run = hcluster("agnes --tree tree.nwk -o tree.csv --plot p.png --heatmap h.png", points)
    assert (run.code, run.err) == (0, "")
    for stored in ("tree.csv", "tree.nwk"):
        assert hcluster(f"cut {stored} -k 2 --data data.csv").labels == [1] * 99_999 + [2]
    # The last gaps are the widest: 199,997 and 199,995, and 199,993 within the large cluster.
    line = "cut tree.csv -k 3 -f"
    assert hcluster(f"{line} newick").out.startswith("(100000:99998.5,(99999:99997.5,(99998:")
    assert hcluster(f"{line} newick").out.endswith(")cluster_1:1):1);\n")
    assert hcluster(f"{line} forest").out.startswith("(100000:99998.5,99999:99998.5,(99998:")
    assert "#3 100000\n" in hcluster(f"{line} dendrogram").out
    assert hcluster(f"{line} clusters").out.endswith("\n1,99998,199993,\n2,1,0,\n3,1,0,\n")
    assert hcluster(f"{line} scores").out.endswith("\n3,199993,2,,\n")
    assert hcluster(f"{line} merges").column("cluster") == ["1"] * 99_997 + ["", ""]
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_evenly_spaced_points_need_no_matrix(hcluster):
    assert set(hcluster("agnes", np.arange(1.0, 100_001)[:, None]).heights) == {1}


@pytest.mark.parametrize("method", METHODS)
def test_one_row(hcluster, method):
    assert hcluster(f"{method} -k 1", "5").out == "id,cluster\n1,1\n"
    assert hcluster(f"{method} -k auto", "5").labels == [1]
    for name in ("tree.csv", "tree.nwk") if method != "birch" else ():
        hcluster(f"{method} -o {name}", "name,x/only,5")
        assert hcluster(f"cut {name} -k 1").out == "id,cluster\nonly,1\n"


def test_a_matrix_is_not_taken_for_points(hcluster):
    matrix = "0,2,6/2,0,8/6,8,0"
    for method in ("agnes", "diana", "cure -k 2", "birch -k 2"):
        assert hcluster(method, matrix).refused(1, "--distances", "--points")
    assert hcluster("agnes --linkage average --distances", matrix).heights == [2, 7]


def test_similarities_are_not_taken_for_distances(hcluster):
    assert hcluster("agnes --distances", "1,.2,.6/.2,1,.8/.6,.8,1").refused(1, "similarities")


def test_phylips_lower_triangle(hcluster):
    run = hcluster("agnes --distances --linkage average", "4/A/B 1/C 4 9/D 5 10 7")
    assert run.heights == pytest.approx([1, 6.5, 22 / 3])


def test_ward_on_distances(hcluster):
    expected = pytest.approx([2, 10.392304845])
    assert hcluster("agnes --linkage ward", "0/2/10").heights == expected
    assert hcluster("agnes --linkage ward --distances", "0,2,10/2,0,8/10,8,0").heights == expected
    assert hcluster("agnes --linkage ward --metric manhattan", "0/2/10").heights == expected
    assert hcluster("agnes --linkage median --metric manhattan", "0/2/10").refused(2, "average")


@pytest.mark.parametrize("name", ["tree.csv", "tree.tsv.gz", "tree.nwk"])
def test_ids_stay_text(hcluster, name):
    ids, data = ["007", "7", "1e3", "NA"], "id,x/007,1/7,2/1e3,4/NA,8"
    for method in ("birch", "cure --sample 3", f"agnes --tree {name}"):
        assert hcluster(f"{method} -k 2", data).column("id") == ids
    hcluster(f"cut {name} -k 2 -o again.csv")
    assert sorted(row.split(",")[0] for row in Path("again.csv").read_text().split()[1:]) == sorted(
        ids
    )
    assert hcluster(f"cut {name} -k 2 --data data.csv").column("id") == ids


@pytest.mark.parametrize("method", ["agnes", "diana", "cure", "cure --sample 2", "birch"])
def test_an_undefined_distance_names_its_row(hcluster, method):
    run = hcluster(f"{method} -k 1 --metric cosine", "id,x,y/a,1,2/b,0,0/c,3,1")
    assert run.refused(1, "line 3", "id b", "cosine")


def test_missing_cells_pairwise(hcluster):
    assert hcluster("agnes --missing pairwise", "0,0,NA/3,4,9").heights == pytest.approx(
        [6.1237243]
    )


def test_newick_leaves_underscores_bare_and_halves_heights(hcluster):
    run = hcluster("agnes --linkage average -f newick", "name,x/E_coli,0/b,2/c,10")
    assert run.out == "(c:4.5,(E_coli:1,b:1):3.5);\n"


def test_cures_scattered_points(hcluster):
    run = hcluster("cure -k 1 --representatives 3 --shrink 0.5 -f representatives", "x/0/1/4/11")
    assert run.column("x", float) == [7.5, 2, 4]


def test_an_outlier_takes_no_cluster(hcluster):
    run = hcluster("cure -k 2 --drop-outliers", "0/1/2/10/11/12/100")
    assert run.labels == [1, 1, 1, 2, 2, 2, 2]
