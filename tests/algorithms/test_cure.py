import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist

from hcluster_cli.algorithms.cure import Shrinking, cure, cure_without_outliers, representatives_of
from hcluster_cli.algorithms.planner import Algorithm
from hcluster_cli.metrics.measure import measure
from hcluster_cli.neighbors import farthest_first
from hcluster_cli.neighbors.farthest_first import farthest_sample
from hcluster_cli.runtime.hashing import row_hashes
from hcluster_cli.runtime.work import Work
from tests.algorithms.support import (
    WORK,
    blobs,
    members,
    naive_cure,
    naive_representatives,
    planning,
    tied_sets,
)

COMPILED = [Algorithm.KD_TREE, Algorithm.LISTS]
EACH_SEARCH = pytest.mark.parametrize("search", [Algorithm.PRODUCTS, *COMPILED])


def tree_of(points, shrinking, work, search=None, partitions=1):
    with planning("plan_cure", search):
        return cure(measure(points, "euclidean"), shrinking, partitions, work)


@EACH_SEARCH
@pytest.mark.parametrize(("count", "shrink"), [(10, 0.3), (3, 0.5), (2, 0.0)])
def test_equals_the_definition(search, count, shrink):
    points = blobs(130, 2, seed=count)
    tree = tree_of(points, Shrinking(count, shrink), WORK, search)
    rows, heights = zip(*naive_cure(points, count, shrink), strict=True)
    assert members(tree) == list(rows)
    np.testing.assert_allclose(tree.height, heights)


@EACH_SEARCH
@pytest.mark.parametrize(
    ("settings", "same_as"), [(Shrinking(4, 1.0), "centroid"), (Shrinking(999, 0.0), "single")]
)
def test_the_extremes_are_linkages(search, settings, same_as):
    points = blobs(400, 2)
    tree = tree_of(points, settings, WORK, search)
    np.testing.assert_allclose(tree.height, linkage(points, same_as)[:, 2])


@pytest.mark.parametrize("name", tied_sets())
@pytest.mark.parametrize("partitions", [1, 3])
@pytest.mark.parametrize("search", COMPILED)
def test_neither_order_nor_search_changes_the_tree(search, name, partitions):
    points, settings = tied_sets()[name], Shrinking(10, 0.3)
    order = np.random.default_rng(0).permutation(len(points))
    first = tree_of(points, settings, Work(1), Algorithm.PRODUCTS, partitions)
    second = tree_of(points[order], settings, Work(3), search, partitions)
    twins = len(points) - len(np.unique(points, axis=0))
    np.testing.assert_allclose(second.height, first.height)
    assert members(second, order)[twins:] == members(first)[twins:]


@pytest.mark.parametrize(
    ("kind", "shrinking", "partitions"),
    [
        ("normal", Shrinking(10, 0.3), 1),
        ("normal", Shrinking(1, 0.8), 1),
        ("cauchy", Shrinking(5, 0.2), 1),
        ("blobs", Shrinking(10, 0.3), 3),
        ("blobs", Shrinking(3, 0.0), 1),
    ],
)
def test_lists_give_the_tree_of_plain_products_in_many_columns(kind, shrinking, partitions):
    rng, shape = np.random.default_rng(1), (1300, 35)
    tables = {"normal": rng.normal(size=shape), "cauchy": rng.standard_cauchy(shape)}
    points = tables.get(kind, blobs(*shape, centres=9))
    plain = tree_of(points, shrinking, WORK, Algorithm.PRODUCTS, partitions)
    listed = tree_of(points, shrinking, WORK, Algorithm.LISTS, partitions)
    np.testing.assert_allclose(listed.height, plain.height)
    assert members(listed) == members(plain)


def test_lists_set_the_same_outliers_aside():
    space, found = measure(blobs(1300, 20, centres=6), "euclidean"), []
    for search in (Algorithm.PRODUCTS, Algorithm.LISTS):
        with planning("plan_cure", search):
            found.append(cure_without_outliers(space, Shrinking(10, 0.3), 2, 6, WORK))
    assert (found[0] == 0).any()
    np.testing.assert_array_equal(*found)


@pytest.mark.parametrize(("factor", "offset"), [(1e300, 0), (1e-300, 0), (1, 2.0**40)])
def test_any_magnitude_and_offset(factor, offset):
    points = np.round(blobs(60, 2) * 4096) / 4096
    moved = tree_of(points * factor + offset, Shrinking(10, 0.3), WORK)
    np.testing.assert_allclose(moved.height / factor, [h for _, h in naive_cure(points, 10, 0.3)])


def test_representatives_of_each_cluster():
    points, labels = blobs(90, 3), np.arange(90) % 3
    found, owners = representatives_of(points, labels, Shrinking(5, 0.4))
    assert owners.tolist() == [1] * 5 + [2] * 5
    for cluster in (1, 2):
        expected = naive_representatives(points[labels == cluster], 5, 0.4)
        np.testing.assert_allclose(found[owners == cluster], expected)


@pytest.mark.parametrize("compiled", [False, True])
def test_farthest_sampling(compiled, monkeypatch):
    monkeypatch.setattr(farthest_first, "worth_compiling", lambda steps: compiled)
    points = blobs(3000, 2)
    picks = [row_hashes(7, np.arange(3000)).argmin()]
    apart = cdist(points[picks], points)[0]
    while len(picks) < 300:
        picks.append(apart.argmax())
        apart = np.minimum(apart, cdist(points[picks[-1:]], points)[0])
    assert farthest_sample(points, 300, 7, WORK).tolist() == sorted(picks)


def test_farthest_sampling_never_repeats_a_row():
    assert len(set(farthest_sample(np.zeros((9, 2)), 6, 0, WORK))) == 6
