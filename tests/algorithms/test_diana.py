import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from hcluster_cli.algorithms import planner
from hcluster_cli.algorithms.diana import diana, diana_top, division
from hcluster_cli.dendrogram.cutting import cuts_at_counts
from hcluster_cli.metrics.measure import given_distances, measure
from hcluster_cli.runtime.work import Work
from tests.algorithms.support import WORK, blobs, members, naive_diana, planning, tied_sets

SPLITS = ["farthest-pair", "splinter"]


def tree_of(space, split, work, compiled):
    with planning("diana_compiles", compiled):
        return diana(space, split, work)


def assert_equals_naive(tree, distances, split):
    expected = naive_diana(squareform(distances), split)
    assert dict(zip(members(tree), tree.height, strict=True)) == pytest.approx(expected)
    assert np.all(np.diff(tree.height) >= 0)


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(("rows", "width"), [(2, 1), (3, 2), (1100, 2), (300, 15)])
def test_equals_the_definition(split, compiled, rows, width):
    points = blobs(rows, width, seed=rows)
    tree = tree_of(measure(points, "euclidean"), split, WORK, compiled)
    assert_equals_naive(tree, pdist(points), split)


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("metric", ["cityblock", "cosine", "canberra", "braycurtis", "given"])
def test_other_metrics(split, metric):
    points = np.abs(blobs(120, 3))
    distances = pdist(points, "euclidean" if metric == "given" else metric)
    space = (
        given_distances(distances, np.arange(120), WORK)
        if metric == "given"
        else measure(points, metric)
    )
    assert_equals_naive(diana(space, split, WORK), distances, split)


def test_pruning_finds_the_farthest_pair_on_a_circle(monkeypatch):
    monkeypatch.setattr(planner, "_DIANA_UNSORTED_ROWS", 0)
    monkeypatch.setattr(division, "_TERMS_PER_TASK", 100_000)
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, 1500)
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    tree = tree_of(measure(points, "euclidean"), "farthest-pair", WORK, True)
    assert_equals_naive(tree, pdist(points), "farthest-pair")


def test_how_a_search_is_shared_out_breaks_no_tie(monkeypatch):
    space = measure(np.random.default_rng(0).integers(0, 2, (1200, 16)) * 1.0, "hamming")
    alone = tree_of(space, "farthest-pair", Work(1), True)
    monkeypatch.setattr(division, "_TERMS_PER_TASK", 3_000_000)
    shared = tree_of(space, "farthest-pair", Work(3), True)
    assert np.array_equal(np.column_stack(alone), np.column_stack(shared))


@pytest.mark.parametrize("kind", ["normal", "binary", "far"])
def test_ruling_out_by_products_changes_no_split(kind, monkeypatch):
    rng = np.random.default_rng(3)
    points = rng.integers(0, 2, (900, 30)) * 1.0 if kind == "binary" else rng.normal(size=(900, 30))
    space = measure(points + 1e7 * (kind == "far"), "euclidean")
    monkeypatch.setattr(division, "FEWEST_FOR_PRODUCTS", 10)
    by_products = tree_of(space, "farthest-pair", Work(3), True)
    monkeypatch.setattr(division, "FEWEST_FOR_PRODUCTS", 10_000)
    plain = tree_of(space, "farthest-pair", Work(1), True)
    assert np.array_equal(np.column_stack(by_products), np.column_stack(plain))


def test_a_far_outlier_does_not_blur_the_inherited_sums():
    points = np.vstack([blobs(80, 2), [[1e17, 0]]])
    assert_equals_naive(
        diana(measure(points, "euclidean"), "splinter", WORK), pdist(points), "splinter"
    )


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("name", tied_sets())
def test_neither_order_nor_threads_nor_stopping_early_changes_a_cut(split, compiled, name):
    points = tied_sets()[name]
    whole = tree_of(measure(points, "euclidean"), split, Work(1), compiled)
    order = np.random.default_rng(0).permutation(len(points))
    for count in (1, 2, 5, 11):
        with planning("diana_compiles", compiled):
            early = diana_top(measure(points[order], "euclidean"), split, count, Work(3)).padded
        assert early.height[-count:].tolist() == whole.height[-count:].tolist()
        labels = [cuts_at_counts(tree, [count])[0].labels for tree in (whole, early)]
        assert len(set(zip(labels[0][order], labels[1], strict=True))) == count
