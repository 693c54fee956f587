import gzip

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage

from hcluster_cli.errors import DataError
from hcluster_cli.io.merges import merge_columns
from hcluster_cli.io.writing import table_bytes
from hcluster_cli.runtime.work import Work
from tests.cuts import cut_at_count
from tests.formats.support import AWKWARD_IDS, chain, linkage_of, load_tree, texts, tree_of

# Users keep such files: every later release must read this text.
STORED = """\
node,left,right,height,size,left_id,right_id
4,0,2,0.5,2,007,"b,c"
5,1,3,2,2,NA,d
6,4,5,7.25,4,,
"""
LINKAGE = [[0, 2, 0.5, 2], [1, 3, 2, 2], [4, 5, 7.25, 4]]
IDS = texts("007", "NA", "b,c", "d")
SEMICOLONS = STORED.replace(",", ";").replace('"b;c"', "b,c").replace(".", ",")


def written(tree, ids, cuts=(), delimiter=","):
    return b"".join(table_bytes(merge_columns(tree, ids, cuts), delimiter, Work(2))).decode()


def test_the_stored_form_is_written():
    assert written(tree_of(LINKAGE), IDS) == STORED


def test_each_cut_has_a_column_that_is_empty_above_it():
    tree = tree_of(LINKAGE)
    two = cut_at_count(tree, 2)
    cuts = [two._replace(name="two"), cut_at_count(tree, 3)._replace(name="three")]
    cuts += [two._replace(name="moved", labels=np.array([1, 2, 1, 1]))]
    cuts += [two._replace(name="outliers", labels=np.zeros(4, int))]
    ends = [line.split(",")[-4:] for line in written(tree, IDS, cuts).splitlines()]
    assert ends[0] == ["two", "three", "moved", "outliers"]
    assert ends[1:] == [["1", "1", "1", "0"], ["2", "", "", "0"], ["", "", "", ""]]


@pytest.mark.parametrize(
    "data",
    [
        STORED,
        STORED.rstrip(),
        "\n" + STORED + "\n",
        STORED.replace("\n", "\r"),
        STORED.replace("\n", ",cluster\n"),
        STORED.replace(",,\n", "\n"),
        STORED.replace("node,left", '"Node", LEFT'),
        STORED.replace("5,1,3", "5.0,1,3"),
        "".join(STORED.splitlines(keepends=True)[line] for line in (0, 3, 1, 2)),
        "".join(f"x,{line}\n" for line in STORED.splitlines()),
        "\ufeff" + (SEMICOLONS + ";;;;;;\n").replace("\n", "\r\n"),
        gzip.compress(STORED.encode(), mtime=0),
    ],
)
def test_the_stored_form_is_read_however_it_was_saved(tmp_path, data):
    tree, ids, tab_separated = load_tree(tmp_path, data)
    assert (linkage_of(tree).tolist(), ids.tolist(), tab_separated) == (LINKAGE, list(IDS), False)


@pytest.mark.parametrize("seed", range(40))
def test_any_tree_with_any_ids_survives(tmp_path, seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(rng.integers(2, 30), 2)) * 10.0 ** rng.integers(-100, 100)
    tree = tree_of(linkage(points, rng.choice(["single", "centroid"])))
    ids = rng.choice(texts(*AWKWARD_IDS), tree.leaves)
    delimiter = ",\t"[seed % 2]
    text = written(tree, ids, [cut_at_count(tree, 2)], delimiter)
    read, read_ids, tab_separated = load_tree(tmp_path, text)
    assert np.array_equal(linkage_of(read), linkage_of(tree))
    assert (read_ids.tolist(), tab_separated) == (ids.tolist(), delimiter == "\t")


@pytest.mark.parametrize("name", AWKWARD_IDS)
def test_a_lone_leaf_keeps_its_id(tmp_path, name):
    tree, ids, _ = load_tree(tmp_path, written(tree_of([]), texts(name)))
    assert (tree.leaves, ids.tolist()) == (1, [name])


@pytest.mark.parametrize("last", ["03", "3.0", "+3", " 3", "4", "3" * 20, "٣"])
def test_ids_that_are_nearly_row_numbers_stay_text(tmp_path, last):
    assert str(load_tree(tmp_path, written(chain(3), texts("1", "2", last)))[1][2]) == last


def test_a_deep_tree_of_row_numbers_survives(tmp_path):
    tree, rows = chain(50_000), np.arange(1, 50_001)
    read, ids, _ = load_tree(tmp_path, written(tree, rows))
    assert np.array_equal(linkage_of(read), linkage_of(tree))
    assert ids.dtype == np.int64
    assert np.array_equal(ids, rows)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("6,4,5,7.25,4,,\n", "", "line 2, column node.*rows missing"),
        ("5,1,3", "5,1,6", "line 3, column right: 6 is not an earlier node"),
        ("5,1,3", "5,-1,3", "line 3, column left: -1"),
        ("5,1,3", "5,0,3", "column left: 0 is merged more than once"),
        ("5,1,3", "5,1.5,3", "line 3, column left: '1.5' is not a whole number"),
        ("7.25,4", "7.25,5", "line 4, column size"),
        ("7.25", "high", "line 4, column height: 'high' is not a number"),
        ("7.25", "nan", "line 4, column height: nan is not a distance"),
        ("7.25", "-1", "line 4, column height"),
        ('"b,c"', '"b,c', "line 2: a quotation mark is left open"),
        (",size", "", "no column size"),
        (STORED[STORED.index("4") :], "", "no rows"),
        (STORED, "x,y\n1,2\n", "neither Newick nor a merge table"),
        (STORED, "\n", "is empty"),
    ],
)
def test_what_is_no_tree_is_refused(tmp_path, old, new, message):
    with pytest.raises(DataError, match=message):
        load_tree(tmp_path, STORED.replace(old, new))
