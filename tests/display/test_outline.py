import numpy as np
import pytest
from scipy.cluster.hierarchy import leaves_list, to_tree

from hcluster_cli.display.truncation import tip_cluster, truncate
from tests.cuts import cut_at_count
from tests.display.trees import blobs, chain, tree_of


def leaves_of(branch, truncated):
    return {int(truncated.order[place]) for span in branch.spans for place in span}


@pytest.mark.parametrize("method", ["single", "average", "centroid", "ward"])
@pytest.mark.parametrize("clusters", [1, 4, 30, 200])
def test_folding_keeps_every_leaf_once_and_only_real_merges(method, clusters):
    tree = tree_of(blobs(600).round(1), method)
    matrix = np.column_stack(tree).astype(float)
    _, nodes = to_tree(matrix, rd=True)
    truncated = truncate(tree, cut_at_count(tree, clusters), 20)

    assert truncated.order.tolist() == leaves_list(matrix).tolist()
    assert len(truncated.tips) <= 30
    drawn = [leaf for tip in truncated.tips for leaf in leaves_of(tip, truncated)]
    assert sorted(drawn) == list(range(600))
    for join in truncated.joins:
        first, second = (leaves_of(part, truncated) for part in join.parts)
        assert first | second == set(nodes[join.node].pre_order())
        assert join.height == nodes[join.node].dist


@pytest.mark.parametrize("method", ["single", "centroid", "ward"])
@pytest.mark.parametrize("clusters", [2, 7, 30])
def test_clusters_that_fit_are_all_shown_apart(method, clusters):
    tree = tree_of(blobs(600), method)
    cut = cut_at_count(tree, clusters)
    truncated = truncate(tree, cut, 20)
    for tip in truncated.tips:
        assert set(cut.labels[list(leaves_of(tip, truncated))]) == {tip.cluster}


def test_stray_leaves_do_not_crowd_out_the_groups_below_them():
    strays = 1000 + np.cumsum(np.arange(100, 300))
    points = np.concatenate([np.linspace(0, 1, 300), np.linspace(50, 51, 300), strays])
    truncated = truncate(tree_of(points, "single"), None, 10)
    groups = [leaves_of(branch, truncated) for branch in truncated.tips + truncated.joins]
    assert set(range(300)) in groups
    assert set(range(300, 600)) in groups
    assert set(range(600, 800)) in groups


def test_a_tip_names_a_cluster_only_as_far_as_it_is_true():
    tree = chain(1000)
    assert tip_cluster(truncate(tree, cut_at_count(tree, 500), 1).tips[0]) == "500 groups"
    assert tip_cluster(truncate(tree, cut_at_count(tree, 50), 1).tips[0]) == "mostly #1"
    assert tip_cluster(truncate(tree, cut_at_count(tree, 1), 1).tips[0]) == "#1"
    assert tip_cluster(truncate(tree, None, 1).tips[0]) == ""
