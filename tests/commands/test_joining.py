"""Stored trees, and the data that `cut` joins to them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.algorithms.support import blobs
from tests.conftest import ROOT

STORED = ROOT / "tests" / "formats" / "stored"


@pytest.mark.parametrize("path", sorted(STORED.glob("0.*")), ids=lambda path: path.name)
def test_what_a_release_stored_opens_whole(hcluster, path):
    """Each file is as that release wrote it, from isolates.csv by average linkage."""
    data = STORED / "isolates.csv"
    run = hcluster(f"cut {path} -k 3 --data {data}")
    assert (run.labels, run.err) == ([1, 1, 2, 1, 2, 3], "")
    assert sorted(hcluster(f"cut {path} -k 3").column("id")) == sorted(
        pd.read_csv(data, dtype=str).id
    )
    # A cut used to put every cluster straight under the root, as `-f forest` does.
    between = 4594 if path.name == "0.1.0-cut.nwk" else 5975 / 6
    assert hcluster(f"cut {path}").heights == pytest.approx([3, 7, 11.5, between, 4594])


def test_a_forest_is_what_a_cut_used_to_write(hcluster):
    run = hcluster(f"agnes {STORED / 'isolates.csv'} --linkage average -k 3 -f forest")
    assert run.out == (STORED / "0.1.0-cut.nwk").read_text().replace("'E_coli'", "E_coli")


def test_a_cut_leaves_newick_true(hcluster):
    run = hcluster("agnes --height 5 -f newick", "0/10/1000")
    assert run.out == "(3:495,(1:5,2:5):490);\n"
    run = hcluster("agnes --height 10 -f newick", "0/10/1000")
    assert run.out == "(3:495,(1:5,2:5)cluster_1:490);\n"
    assert hcluster("cut", run.out).heights == [10, 990]


def test_underscores_are_read_as_they_are(hcluster):
    run = hcluster("cut -k 2", "((iso_1:1,iso_2:1):4,iso_3:5);")
    assert run.out == "id,cluster\niso_1,1\niso_2,1\niso_3,2\n"


def test_data_joins_by_the_exact_id_and_else_with_blanks_for_underscores(hcluster):
    Path("tree.nwk").write_text("((a_1:1,'b 1':1):4,(c_1:2,'c 1':2):3);")
    line = "cut tree.nwk -k 3 --data"
    run = hcluster(line, "id,x/c 1,0/b_1,1/c_1,2/a 1,3")
    assert (run.out, run.err) == ("id,cluster\nc 1,1\nb_1,2\nc_1,3\na 1,2\n", "")
    run = hcluster(line, "id,x/a 1,0/a_1,1/b 1,2/c_1,3/c 1,4")
    assert run.column("cluster") == ["", "1", "1", "2", "3"]
    assert hcluster(line, "id,x/a_1,1/b 1,2/c_1,3").refused(1, "'c 1' has no row")


def test_a_sample_at_an_inner_node_is_named(hcluster):
    Path("tree.nwk").write_text("((s1:1,(s2:5)s3:1)95:2,s5:9);")
    assert (
        "'s3' as the label of an inner"
        in hcluster("cut tree.nwk -k 2 --data", "id/s1/s2/s3/s5").err
    )
    assert hcluster("cut tree.nwk -k 2 --data", "id/s1/s2/s5").err == ""


@pytest.mark.parametrize("width", [1, 2, 10])
@pytest.mark.parametrize("more", ["", "--append", "-f clusters"])
def test_other_rows_do_not_join_by_number(hcluster, width, more):
    points = blobs(400, width)
    hcluster("agnes -o tree.csv", points[:200])
    line = f"cut tree.csv -k 3 {more}"
    assert hcluster(f"{line} --data", points[200:]).refused(1, "no ids", "--force")
    assert hcluster(f"{line} --data", points[199::-1]).refused(1, "no ids")
    assert hcluster(f"{line} --force --data", points[200:]).code == 0


def test_other_rows_that_are_sorted_alike_get_a_warning(hcluster):
    own, other = (points[np.argsort(points[:, 0])] for points in np.split(blobs(600, 3), 2))
    for points in (np.indices((15, 20)).reshape(2, -1).T / 10, own[:, :1], own):
        hcluster("agnes --linkage ward -o tree.csv", points)
        assert hcluster("cut tree.csv -k 1 --data", points)[::2] == (0, "")
    assert "sorted alike" in hcluster("cut tree.csv -k 3 --data", other).err


def test_nor_by_rs_row_numbers_though_ids_are_trusted(hcluster):
    hcluster("agnes -o tree.nwk", blobs(200, 3))
    other = pd.DataFrame(blobs(200, 3, seed=1), range(1, 201), list("xyz"))
    other.to_csv("other.csv")
    assert hcluster("cut tree.nwk -k 3 --data other.csv").refused(1, "no ids")
    other.to_csv("other.csv", index_label="id")
    assert len(hcluster("cut tree.nwk -k 3 --data other.csv").labels) == 200


@pytest.mark.parametrize(
    "built",
    ["", "--scale zscore", "--metric cosine", "--metric spearman", "-c x3,x4", "--metric gower"],
)
def test_the_same_rows_join_however_the_tree_was_built(hcluster, small_blocks, built):
    rng = np.random.default_rng(0)
    points = rng.lognormal(size=(300, 8)) * 10.0 ** rng.integers(0, 3, 8)
    expected = hcluster(f"agnes --linkage average -k 3 --tree tree.csv {built}", points).labels
    text = Path("data.csv").read_text().replace(",", ";").replace(".", ",")
    Path("saved.csv").write_text(text.replace("\n1,", "\noops", 3))
    for name in ("data.csv", "saved.csv"):
        assert hcluster(f"cut tree.csv -k 3 --data {name}").labels == expected
