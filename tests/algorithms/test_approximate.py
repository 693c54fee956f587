import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist

from hcluster_cli.algorithms.agnes import agnes
from hcluster_cli.algorithms.approximate import approximate_agnes
from hcluster_cli.metrics.measure import measure
from hcluster_cli.runtime.work import Work
from tests.algorithms.support import WORK, as_matrix, blobs, members, planning

METHODS = [("ward", "euclidean"), ("single", "euclidean"), ("average", "cosine")]
EACH_METHOD = pytest.mark.parametrize(("linkage", "metric"), METHODS)


def rough_tree(points, linkage, metric, work=WORK):
    with planning("is_exact_as_quick", False):
        return approximate_agnes(measure(points, metric), linkage, work)


def embeddings(rows, seed=0):
    """Unit vectors around 40 topics, of which every tenth has a near duplicate."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(40, 48))[rng.integers(40, size=rows)] + rng.normal(size=(rows, 48))
    points[::10] = points[1::10] + rng.normal(size=points[::10].shape) * 0.2
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def awkward_tables():
    rng = np.random.default_rng(2)
    noise = rng.normal(size=(2500, 20))
    return {
        "two rows": noise[:2],
        "repeats": noise[rng.integers(1200, size=2500)],
        "giant": noise * np.where(rng.random((2500, 1)) < 0.99, 1e-3, 100),
        "far groups": noise + 1e4 * rng.normal(size=(3, 20))[rng.integers(3, size=2500)],
        "all ties": np.eye(900),
        "binary": np.column_stack([noise > 0, np.ones(2500)]) * 1.0,
        "huge": noise * 1e150,
        "tiny": noise * 1e-150,
    }


def sum_of_squares(points, labels):
    clusters = [points[labels == own] for own in set(labels)]
    return sum(own.var(axis=0).sum() * len(own) for own in clusters)


@EACH_METHOD
@pytest.mark.parametrize("name", awkward_tables())
def test_any_table_gets_a_whole_tree_without_inversions(name, linkage, metric):
    points = awkward_tables()[name]
    matrix = as_matrix(rough_tree(points, linkage, metric))
    assert hierarchy.is_valid_linkage(matrix)
    assert hierarchy.is_monotonic(matrix)
    assert matrix[-1, 3] == len(points)
    assert np.count_nonzero(matrix[:, 2] == 0) == len(points) - len(np.unique(points, axis=0))


@EACH_METHOD
def test_neither_threads_nor_the_order_of_rows_changes_the_tree(linkage, metric):
    points, order = embeddings(4000), np.random.default_rng(1).permutation(4000)
    first = rough_tree(points, linkage, metric, Work(1))
    second = rough_tree(points[order], linkage, metric, Work(3))
    np.testing.assert_array_equal(second.height, first.height)
    assert members(second, order) == members(first)


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_wards_sum_of_squares_is_close_to_the_exact_trees(precision):
    points = embeddings(5000).astype(precision)
    trees = hierarchy.linkage(points, "ward"), as_matrix(rough_tree(points, "ward", "euclidean"))
    for count in (20, 100, 500, 2500):
        exact, rough = (hierarchy.fcluster(tree, count, "maxclust") for tree in trees)
        assert sum_of_squares(points, rough) <= 1.03 * sum_of_squares(points, exact)


@pytest.mark.parametrize("linkage", ["single", "average"])
def test_near_duplicates_are_grouped_as_in_the_exact_tree(linkage):
    points = embeddings(5000)
    trees = hierarchy.linkage(points, linkage, "cosine"), rough_tree(points, linkage, "cosine")
    exact, rough = trees[0], as_matrix(trees[1])
    joined = [{tuple(sorted(row[:2])) for row in tree if row[2] <= 0.05} for tree in (exact, rough)]
    assert len(joined[0]) == 500
    assert joined[1] == joined[0]


def test_single_linkage_never_joins_sooner_than_the_exact_tree():
    points = embeddings(4000)
    exact = hierarchy.linkage(points)[:, 2]
    rough = rough_tree(points, "single", "euclidean").height
    assert np.all(rough >= exact * (1 - 1e-6))
    assert rough.sum() <= 1.001 * exact.sum()


def test_a_height_is_the_linkage_distance_unless_a_part_is_higher():
    points = embeddings(1500)
    tree = rough_tree(points, "average", "cosine")
    rows = [[row] for row in range(1500)] + [list(own) for own in members(tree)]
    heights = np.append(np.zeros(1500), tree.height)
    for left, right, height in zip(tree.left, tree.right, tree.height, strict=True):
        distance = cdist(points[rows[left]], points[rows[right]], "cosine").mean()
        assert height == pytest.approx(max(distance, heights[left], heights[right]))


def test_the_table_is_left_alone_unless_it_may_be_overwritten():
    points = embeddings(1000).astype(np.float32)
    before = points.copy()
    kept = rough_tree(points, "ward", "euclidean")
    np.testing.assert_array_equal(points, before)
    with planning("is_exact_as_quick", False):
        overwritten = approximate_agnes(measure(points, "euclidean"), "ward", WORK, overwrite=True)
    np.testing.assert_array_equal(as_matrix(overwritten), as_matrix(kept))


@pytest.mark.parametrize(("rows", "width"), [(500, 30), (20_000, 2)])
def test_the_tree_is_exact_where_that_is_as_quick(rows, width):
    space = measure(blobs(rows, width), "euclidean")
    rough, exact = approximate_agnes(space, "ward", WORK), agnes(space, "ward", WORK)
    np.testing.assert_array_equal(as_matrix(rough), as_matrix(exact))
