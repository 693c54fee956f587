import numpy as np
import pytest
from scipy.cluster.hierarchy import cophenet, leaves_list, linkage
from scipy.spatial.distance import squareform

from hcluster_cli.errors import DataError
from hcluster_cli.io.newick import forest_bytes, newick_bytes
from hcluster_cli.runtime.work import Work
from tests.cuts import cut_at_count
from tests.formats.support import AWKWARD_IDS, chain, linkage_of, load_tree, texts, tree_of

STORED = "((E_coli:1,'it''s':1):3.5,007:4.5);\n"
LINKAGE = [[0, 1, 2, 2], [3, 2, 9, 3]]
IDS = texts("E_coli", "it's", "007")


def written(tree, ids, cut=None):
    return b"".join(newick_bytes(tree, ids, cut, Work(2))).decode()


def test_the_stored_form(tmp_path):
    assert written(tree_of(LINKAGE), IDS) == STORED
    tree, ids, _ = load_tree(tmp_path, STORED)
    assert (linkage_of(tree).tolist(), ids.tolist()) == (LINKAGE, list(IDS))


@pytest.mark.parametrize(
    ("clusters", "text"),
    [
        (1, "((((1:1,2:1):1,3:2):3,4:5):0);\n"),
        (2, "(((1:1,2:1):1,3:2):3,4:5);\n"),
        (3, "((1:1,2:1):4,3:5,4:5);\n"),
        (4, "(1:5,2:5,3:5,4:5);\n"),
    ],
)
def test_a_forest_gives_the_root_a_child_for_each_cluster(clusters, text):
    tree = chain(4)._replace(height=np.array([2.0, 4, 10]))
    roots = cut_at_count(tree, clusters).roots
    assert b"".join(forest_bytes(tree, np.arange(1, 5), roots, Work())).decode() == text


@pytest.mark.parametrize(
    ("labels", "text"),
    [
        ([1, 1, 1, 1], "(((1:1,2:1):1,3:2):3,4:5)cluster_1;\n"),
        ([1, 1, 1, 2], "(((1:1,2:1):1,3:2)cluster_1:3,4:5);\n"),
        ([2, 2, 1, 1], "(((1:1,2:1)cluster_2:1,3:2):3,4:5);\n"),
        ([1, 1, 2, 1], "(((1:1,2:1):1,3:2):3,4:5);\n"),
        ([0, 0, 0, 1], "(((1:1,2:1):1,3:2):3,4:5);\n"),
    ],
)
def test_a_cut_only_labels_the_nodes_that_are_exactly_clusters(labels, text):
    tree = chain(4)._replace(height=np.array([2.0, 4, 10]))
    cut = cut_at_count(tree, 1)._replace(labels=np.array(labels))
    assert written(tree, np.arange(1, 5), cut) == text


@pytest.mark.parametrize("seed", range(40))
def test_any_tree_with_any_ids_survives(tmp_path, seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(rng.integers(2, 30), 5)) * 10.0 ** rng.integers(-100, 100)
    original = linkage(points, rng.choice(["single", "ward", "centroid"]))
    ids = rng.choice(texts(*AWKWARD_IDS), len(points))
    tree, read_ids, _ = load_tree(tmp_path, written(tree_of(original), ids))
    order = leaves_list(original)
    assert read_ids.tolist() == ids[order].tolist()
    expected = squareform(cophenet(original))[np.ix_(order, order)]
    np.testing.assert_allclose(squareform(cophenet(linkage_of(tree))), expected, rtol=1e-14)


@pytest.mark.parametrize("name", AWKWARD_IDS)
def test_a_lone_leaf_keeps_its_id(tmp_path, name):
    tree, ids, _ = load_tree(tmp_path, written(tree_of([]), texts(name)))
    assert (tree.leaves, list(map(str, ids))) == (1, [name])


def test_a_deep_tree_survives(tmp_path):
    tree, ids = chain(70_000), texts(*(f"é_{leaf}" for leaf in range(70_000)))
    read, read_ids, _ = load_tree(tmp_path, written(tree, ids))
    np.testing.assert_allclose(linkage_of(read), linkage_of(tree), rtol=1e-12)
    assert np.array_equal(read_ids, ids)


def test_small_heights_are_exact_under_a_high_root(tmp_path):
    tree = chain(3)._replace(height=np.array([1e-12, 1e12]))
    assert load_tree(tmp_path, written(tree, IDS))[0].height.tolist() == [1e-12, 1e12]


@pytest.mark.parametrize(
    ("text", "ids", "merges"),
    [
        ("a;", ["a"], []),
        ("(a_b:1, c d :2)", ["a_b", "c d"], [[0, 1, 3, 2]]),
        ('("Mus musculus":1,"it\'s ""x""":2)"top";', ["Mus musculus", 'it\'s "x"'], [[0, 1, 3, 2]]),
        ('(5"nail:1,b:2);', ['5"nail', "b"], [[0, 1, 3, 2]]),
        ("(:1,:2);", [1, 2], [[0, 1, 3, 2]]),
        ("(a:.5,b:+1.)root:7;", ["a", "b"], [[0, 1, 1.5, 2]]),
        ("(a:-2,b:1);", ["a", "b"], [[0, 1, 0, 2]]),
        ("[&R] (a[it's,(]:[x[y]]1,\r\n'[b]':2E0[z]);[end]\n", ["a", "[b]"], [[0, 1, 3, 2]]),
        ("(((a:1):2)x:3,b:1);", ["a", "b"], [[0, 1, 7, 2]]),
        ("(a:1,b:2,c:5);", list("abc"), [[0, 1, 7, 2], [3, 2, 7, 3]]),
        ("((a:1,b:4)95/0.9:1,c:1);", list("abc"), [[0, 1, 5, 2], [3, 2, 6, 3]]),
        # The root is lower than its child, and still comes after it.
        ("((a:5,b:5):0,c:1);", list("abc"), [[0, 1, 10, 2], [3, 2, 6, 3]]),
        ("((a:2,b:2):1,(c:1,d:1):2);", list("abcd"), [[2, 3, 2, 2], [0, 1, 4, 2], [5, 4, 6, 4]]),
        ("((a:1,b:1):2,(c:1,d:1):2);", list("abcd"), [[0, 1, 2, 2], [2, 3, 2, 2], [4, 5, 6, 4]]),
    ],
)
def test_other_programs_trees(tmp_path, text, ids, merges):
    tree, read_ids, _ = load_tree(tmp_path, text)
    assert (read_ids.tolist(), linkage_of(tree).tolist()) == (ids, merges)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("((a,b),c);", "line 1, column 4: a branch has no length"),
        ("((a:1,b:1),c:1);", "column 11: the branch above the clade from 'a' to 'b' has no length"),
        ("(x:1,(a:1,(b:1,c:1):1));", "the clade from 'a' to 'c' has no length"),
        ("((a:1,b):1,c:1);", "the branch above 'b' has no length"),
        ("(:1,);", "the branch above leaf 2 has no length"),
        ('(a:1,"b:1);', "column 6: this quote is never closed"),
        ("(a:1,\né:x);", "line 2, column 4: the branch length 'x' is not a number"),
        ("(a:true,b:1);", "'true' is not a number"),
        ("(a:1_0,b:1);", "is not a number"),
        ("(a:1e999,b:1);", "too large"),
        ("(a:-1e999,b:1e999);", "too large"),
        ("(a:1e308,b:1e308);", "too large"),
        ("((a:1,b:1):1,c:1", "cut short"),
        ("(a:1,b:1));", "column 10.*out of place"),
        ("(a:1:2,b:1);", "out of place"),
        ("(a:1,'b:1);", "column 6: this quote is never closed"),
        ("(a:1,b:1[);", "column 9: this Newick comment is never closed"),
        ("(a:1,b:1);\n(a:1,b:1);", "line 2.*one tree"),
        ("[only a comment]", "no tree"),
        ("#NEXUS\nbegin trees;\nend;", "NEXUS"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        load_tree(tmp_path, text)
