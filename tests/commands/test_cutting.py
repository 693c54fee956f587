from pathlib import Path

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, leaves_list, linkage
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score, silhouette_score

from tests.algorithms.support import blobs

POINTS = blobs(200, 3, seed=4)


@pytest.mark.parametrize("method", ["single", "ward", "centroid", "median"])
def test_lists_and_ranges_equal_scipys_cuts(hcluster, method):
    tree = linkage(POINTS, method)
    run = hcluster(f"agnes --linkage {method} --height 0.5..1.5:0.5,4", POINTS)
    for height in (0.5, 1, 1.5, 4):
        found = run.column(f"cluster_h{height}")
        assert adjusted_rand_score(found, fcluster(tree, height, "distance")) == 1
    run = hcluster(f"agnes --linkage {method} -k 2..4,150", POINTS)
    for count in (2, 3, 4, 150):
        labels = run.column(f"cluster_{count}", int)
        assert list(dict.fromkeys(labels)) == list(range(1, count + 1))
        assert labels == hcluster(f"agnes --linkage {method} -k {count}", POINTS).labels


@pytest.mark.parametrize("method", ["agnes", "diana", "cure", "cure --sample 7", "birch"])
def test_small_groups_are_outliers(hcluster, method):
    data = "900/0/1/2/20/21/22"
    assert hcluster(f"{method} -k 2 --min-size 3", data).labels == [0, 1, 1, 1, 2, 2, 2]
    assert hcluster(f"{method} --height 5 --min-size 4", data).labels == [0] * 7
    assert hcluster(f"{method} -k 3 --min-size 3", data).refused(1, "the most is 2")


@pytest.mark.parametrize(
    "method", ["agnes --linkage ward", "diana", "cure", "cure --sample 90", "birch"]
)
def test_scores_and_auto_follow_scikit_learn(hcluster, method):
    scores, cuts = hcluster(f"{method} -f scores", POINTS), hcluster(f"{method} -k 2..20", POINTS)
    labelings = [cuts.column(f"cluster_{count}") for count in range(2, 21)]
    widths = [silhouette_score(POINTS, labels) for labels in labelings]
    assert scores.column("k", int) == list(range(2, 21))
    assert scores.column("silhouette", float) == pytest.approx(widths)
    ratios = [calinski_harabasz_score(POINTS, labels) for labels in labelings]
    assert scores.column("calinski_harabasz", float) == pytest.approx(ratios)
    assert hcluster(f"{method} -k auto", POINTS).column("cluster") == labelings[np.argmax(widths)]


def test_without_points_auto_takes_the_widest_gap(hcluster):
    hcluster("agnes -o tree.csv", "0/1/50/52/110")
    assert hcluster("cut tree.csv -k auto").labels == [1, 1, 2, 2, 3]
    assert hcluster("cut tree.csv -f scores -k 3").out.endswith("\n3,2,47,,\n")


@pytest.mark.parametrize("method", ["agnes --linkage complete", "cure --sample 50", "birch"])
def test_the_table_of_clusters(hcluster, method):
    line = f"{method} -k 4 --scale minmax"
    labels, table = np.array(hcluster(line, POINTS).labels), hcluster(f"{line} -f clusters", POINTS)
    scaled = POINTS / np.ptp(POINTS, axis=0)
    members = [np.flatnonzero(labels == cluster) for cluster in table.labels]
    assert table.column("size", int) == [len(rows) for rows in members]
    medoids = [rows[cdist(scaled[rows], scaled[rows]).sum(axis=1).argmin()] + 1 for rows in members]
    assert table.column("medoid", int) == medoids
    assert table.column("x1", float) == pytest.approx([POINTS[rows, 1].mean() for rows in members])


def test_a_clusters_height_is_that_of_its_subtree(hcluster):
    assert hcluster("agnes -k 3 -f clusters", "50/0/53/1/20").heights == [3, 1, 0]


@pytest.mark.parametrize(
    "method", ["agnes", "diana", "cure --sample 40", "birch --micro-clusters 9"]
)
def test_after_refining_each_row_is_nearest_to_its_own_mean(hcluster, method):
    labels = np.array(hcluster(f"{method} -k 6 --refine", POINTS).labels)
    means = [POINTS[labels == cluster].mean(axis=0) for cluster in range(1, 7)]
    assert (cdist(POINTS, means).argmin(axis=1) + 1).tolist() == labels.tolist()
    assert list(dict.fromkeys(labels)) == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("append", ["", "--append"])
def test_leaf_order_is_scipys(hcluster, append):
    run = hcluster(f"agnes --linkage ward -k 3 --leaf-order {append}", POINTS)
    order = leaves_list(linkage(POINTS, "ward"))
    expected = POINTS[order, 0] if append else order + 1
    assert run.column("x0" if append else "id", float) == expected.tolist()


@pytest.mark.parametrize("method", ["agnes", "cure --sample 3", "birch", "birch --refine"])
def test_append_keeps_the_cells_and_the_dropped_rows(hcluster, method):
    data = 'id,x,cluster/a,1.50,"p,q"/b,NA,r/c,2,s/d,9e0,t'
    run = hcluster(f"{method} -k 2 --append --missing drop", data)
    assert run.out == 'id,x,cluster,cluster_2\na,1.50,"p,q",1\nb,NA,r,\nc,2,s,1\nd,9e0,t,2\n'
    assert "cluster_2" in run.err


def test_the_extension_chooses_the_text(hcluster):
    for name in ("out.tsv", "out.nwk", "out.txt"):
        hcluster(f"agnes -k 2 -o {name}", "id\tx/a\t0/b\t2/c\t9")
    assert (
        Path("out.tsv").read_text()
        == Path("out.txt").read_text()
        == "id\tcluster\na\t1\nb\t1\nc\t2\n"
    )
    assert Path("out.nwk").read_text() == "(c:3.5,(a:1,b:1)cluster_1:2.5);\n"


def test_cut_joins_its_data_by_id(hcluster):
    hcluster("agnes -o tree.csv", "id,x/a,0/b,2/c,9")
    Path("notes.csv").write_text("id,note\nc,x\nz,\nb,y\na,y\n")
    run = hcluster("cut tree.csv -k 2 --data notes.csv --append")
    assert run.out == "id,note,cluster\nc,x,1\nz,,\nb,y,2\na,y,2\n"
    assert "no leaf" in run.err
    Path("units.csv").write_text("id,weight\nc,1\nb,5 kg\na,2\n")
    assert hcluster("cut tree.csv -k 2 --data units.csv").labels == [1, 2, 2]
    for rows, fault in (("a,1\nb,2", "no row"), ("a,1\nb,2\nc,3\nc,4", "several rows")):
        Path("other.csv").write_text(f"id,x\n{rows}\n")
        assert hcluster("cut tree.csv -k 2 --data other.csv").refused(1, "'c'", fault)


def test_cut_notices_a_forgotten_scale(hcluster):
    direct = hcluster("agnes iris.csv --linkage ward --scale zscore -k 3 -f clusters --tree t.csv")
    line = "cut t.csv --data iris.csv -k 3 -f clusters"
    assert hcluster(f"{line} --scale zscore") == direct
    assert "--scale" in hcluster(line).err


def test_absent_pairs_serve_only_single_linkage_at_a_height(hcluster):
    pairs = "a,b,1/b,c,4/d,e,2"
    run = hcluster("agnes --distances --height 2,99", pairs)
    assert run.out == "id,cluster_h2,cluster_h99\na,1,1\nb,1,1\nc,2,1\nd,3,2\ne,3,2\n"
    for line in ("agnes -k 2", "agnes --height 2 --linkage average", "diana --height 2", "agnes"):
        assert hcluster(f"{line} --distances", pairs).refused(1, "No distance")


def test_distances_survive_clustering_for_the_scores(hcluster):
    points = blobs(40, 2)
    np.savetxt("matrix.csv", cdist(points, points), "%.17g", ",")
    for method in ("agnes --linkage average", "diana"):
        given = hcluster(f"{method} matrix.csv --distances -f scores").column("silhouette", float)
        assert given == pytest.approx(
            hcluster(f"{method} -f scores", points).column("silhouette", float)
        )
