from itertools import groupby

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage as scipy_linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics.pairwise import haversine_distances

from hcluster_cli.algorithms import planner
from hcluster_cli.algorithms.agnes import agnes, products
from hcluster_cli.algorithms.merging import drivers
from hcluster_cli.algorithms.merging.spatial import KdTreeClusters
from hcluster_cli.algorithms.planner import Algorithm
from hcluster_cli.algorithms.spanning import tree_of_pairs
from hcluster_cli.metrics.measure import given_distances, measure
from hcluster_cli.runtime.work import Work
from tests.algorithms.support import (
    WORK,
    as_matrix,
    assert_each_merge_was_closest,
    blobs,
    members,
    planning,
    tied_sets,
)

MATRICES = [Algorithm.SQUARE, Algorithm.CONDENSED]
MOMENTS = [*MATRICES, Algorithm.KD_TREE, Algorithm.PRODUCTS]
ALGORITHMS = {
    "single": [Algorithm.CONDENSED, Algorithm.FILTER, Algorithm.KD_TREE],
    "complete": [*MATRICES, Algorithm.KD_TREE],
    "average": [*MATRICES, Algorithm.KD_TREE],
    "weighted": MATRICES,
    "centroid": MOMENTS,
    "median": MOMENTS,
    "ward": MOMENTS,
}
EVERY_WAY = [(name, way) for name, ways in ALGORITHMS.items() for way in ways]


@pytest.fixture(autouse=True)
def late_hand_over(monkeypatch):
    monkeypatch.setattr(planner, "CLUSTERS_FOR_MEAN_DISTANCES", 12)


@pytest.fixture
def merges_by(monkeypatch):
    """Says "rounds" or "heap" for each batch of merges made."""
    ways = []

    def watch(name, way):
        method = getattr(drivers.Merger, name)

        def watched(merger, *arguments):
            before, result = merger.remaining, method(merger, *arguments)
            ways.extend([way] * (merger.remaining < before))
            return result

        monkeypatch.setattr(drivers.Merger, name, watched)

    watch("_merge_reciprocal", "rounds")
    watch("_merge_by_heap", "heap")
    return ways


def cluster(points, linkage, algorithm=None, metric="euclidean", work=WORK):
    return tree_by(algorithm, measure(points, metric, 3), linkage, work)


def tree_by(algorithm, space, linkage, work=WORK):
    with planning(
        "plan_agnes", algorithm and planner.Plan(algorithm, "", algorithm is Algorithm.SQUARE)
    ):
        return agnes(space, linkage, work)


@pytest.mark.parametrize(("linkage", "algorithm"), EVERY_WAY)
@pytest.mark.parametrize(("rows", "width"), [(2, 2), (3, 2), (700, 2), (300, 7)])
def test_each_algorithm_builds_scipys_tree(linkage, algorithm, rows, width):
    points = blobs(rows, width, seed=rows)
    found = as_matrix(cluster(points, linkage, algorithm))
    np.testing.assert_allclose(found, scipy_linkage(points, linkage), rtol=1e-10)


@pytest.mark.parametrize(
    ("linkage", "metric", "algorithm"),
    [
        ("average", "cosine", Algorithm.PRODUCTS),
        ("average", "sqeuclidean", Algorithm.KD_TREE),
        ("average", "cityblock", Algorithm.KD_TREE),
        ("complete", "chebyshev", Algorithm.KD_TREE),
        ("complete", "braycurtis", Algorithm.CONDENSED),
        ("single", "minkowski", Algorithm.KD_TREE),
        ("single", "canberra", Algorithm.FILTER),
        ("single", "canberra", Algorithm.COMPILED_FILTER),
    ],
)
def test_other_metrics_on_the_fast_paths(linkage, metric, algorithm):
    points = np.abs(blobs(1400, 7))
    distances = pdist(points, metric, **({"p": 3} if metric == "minkowski" else {}))
    found = cluster(points, linkage, algorithm, metric)
    np.testing.assert_allclose(found.height, scipy_linkage(distances, linkage)[:, 2], rtol=1e-9)


@pytest.mark.parametrize("exponent", [-900, -201, 0, 200, 900])
def test_the_last_pass_of_average_linkage_is_right_to_rounding(exponent):
    points = blobs(1500, 2) * 10.0 ** np.random.default_rng(0).uniform(-9, 9, (1500, 1))
    found = cluster(np.ldexp(points, exponent), "average", Algorithm.KD_TREE)
    expected = np.ldexp(scipy_linkage(points, "average")[:, 2], exponent)
    np.testing.assert_allclose(found.height, expected, rtol=1e-13)


@pytest.mark.parametrize("algorithm", [Algorithm.KD_TREE, Algorithm.CONDENSED])
def test_average_linkage_on_the_globe(algorithm):
    places = np.random.default_rng(0).uniform([-90, -180], [90, 180], (400, 2))
    angles = squareform(haversine_distances(np.radians(places)), checks=False)
    found = cluster(places, "average", algorithm, "haversine").height
    expected = scipy_linkage(angles, "average")[:, 2]
    np.testing.assert_allclose(found / found[-1], expected / expected[-1], rtol=1e-9)


@pytest.mark.parametrize("linkage", ALGORITHMS)
@pytest.mark.parametrize("name", tied_sets())
def test_ties_are_broken_validly_and_always_alike(linkage, name):
    points = tied_sets()[name]
    first = cluster(points, linkage)
    assert_each_merge_was_closest(points, first, linkage)
    twins = np.count_nonzero(first.height == 0)
    for seed, algorithm in enumerate(ALGORITHMS[linkage]):
        order = np.random.default_rng(seed).permutation(len(points))
        tree = cluster(points[order], linkage, algorithm, work=Work(seed + 1))
        np.testing.assert_allclose(tree.height, first.height, rtol=1e-10)
        assert members(tree, order)[twins:] == members(first)[twins:]


@pytest.mark.parametrize(
    ("linkage", "algorithm"),
    [("ward", Algorithm.KD_TREE), ("ward", Algorithm.PRODUCTS), ("average", Algorithm.CONDENSED)],
)
def test_rounds_and_the_heap_can_take_turns(linkage, algorithm, monkeypatch, merges_by):
    monkeypatch.setattr(drivers, "_SEARCHES_PER_MERGE", 0)
    monkeypatch.setattr(KdTreeClusters, "heap_overhead", 0)
    monkeypatch.setattr(products, "_TERMS_TO_LOAD", 0)
    points = blobs(500, 2)
    found = as_matrix(cluster(points, linkage, algorithm))
    np.testing.assert_allclose(found, scipy_linkage(points, linkage), rtol=1e-10)
    turns = [way for way, _ in groupby(merges_by)]
    assert turns[:3] == ["rounds", "heap", "rounds"]


@pytest.mark.parametrize(("linkage", "algorithm"), EVERY_WAY)
@pytest.mark.parametrize(("factor", "offset"), [(1e300, 0), (1e-300, 0), (1, 2.0**40)])
def test_any_magnitude_and_offset(linkage, algorithm, factor, offset):
    points = np.round(blobs(60, 2) * 4096) / 4096
    found = cluster(points * factor + offset, linkage, algorithm).height
    np.testing.assert_allclose(found / factor, scipy_linkage(points, linkage)[:, 2], rtol=1e-9)


@pytest.mark.parametrize("linkage", ["single", "ward", "centroid"])
def test_products_resolve_tight_clusters_far_apart(linkage):
    points = blobs(400, 20) * 1e-6 + np.repeat(blobs(4, 20) * 100, 100, axis=0)
    algorithm = Algorithm.FILTER if linkage == "single" else Algorithm.PRODUCTS
    found = as_matrix(cluster(points, linkage, algorithm))
    np.testing.assert_allclose(found, scipy_linkage(points, linkage), rtol=1e-9)


@pytest.mark.parametrize("linkage", ALGORITHMS)
def test_given_distances(linkage):
    distances = pdist(blobs(150, 3))
    spanning = [Algorithm.CONDENSED, Algorithm.FILTER, Algorithm.COMPILED_FILTER]
    for algorithm in spanning if linkage == "single" else MATRICES:
        tree = tree_by(algorithm, given_distances(distances, np.arange(150), WORK), linkage)
        np.testing.assert_allclose(as_matrix(tree), scipy_linkage(distances, linkage), rtol=1e-9)


def test_weights_count_as_repeated_rows():
    points, weights = blobs(40, 2), np.random.default_rng(0).integers(1, 5, 40)
    tree = agnes(measure(points, "euclidean", weights=weights * 1.0), "ward", WORK)
    expected = scipy_linkage(np.repeat(points, weights, axis=0), "ward")[-39:, 2]
    np.testing.assert_allclose(tree.height, expected)


def test_absent_pairs_stay_unlinked():
    pairs = np.array([0, 0, 1, 3]), np.array([1, 2, 2, 4]), np.array([1.0, 5, 2, 3])
    assert tree_of_pairs(6, *pairs).height.tolist() == [1, 2, 3, np.inf, np.inf]


@pytest.mark.parametrize(("linkage", "metric"), [("ward", "euclidean"), ("average", "sqeuclidean")])
@pytest.mark.parametrize(("centres", "by_heap"), [(3, False), (30, False), (30, True)])
def test_neighbour_lists_change_no_merge(linkage, metric, centres, by_heap, monkeypatch, merges_by):
    monkeypatch.setattr(products, "_TERMS_TO_LOAD", -1e18 if by_heap else 1e18)
    points = blobs(4200, 24, centres=centres)
    found = as_matrix(cluster(points, linkage, Algorithm.PRODUCTS, metric))
    np.testing.assert_allclose(found, scipy_linkage(points, linkage, metric), rtol=1e-9)
    assert ("heap" in merges_by) == by_heap


@pytest.mark.parametrize(("linkage", "metric"), [("ward", "euclidean"), ("average", "sqeuclidean")])
@pytest.mark.parametrize("seed", range(12))
def test_postponed_searches_change_no_merge(linkage, metric, seed, monkeypatch):
    monkeypatch.setattr(products, "_TERMS_PER_ROUND", 0)
    monkeypatch.setattr(products, "_FEWEST_FOR_PAIRS", 40)
    rng = np.random.default_rng(seed)
    rows, width = rng.integers(50, 900), rng.integers(3, 60)
    points = [
        blobs(rows, width, seed) * 10.0 ** rng.uniform(-3, 3, (rows, 1)),
        rng.integers(0, 2, (rows, width)) * 1.0,
        blobs(rows, width, seed)[rng.integers(rows // 2, size=rows)],
        np.eye(rows // 4),
    ][seed % 4]
    found = cluster(points, linkage, Algorithm.PRODUCTS, metric)
    expected = cluster(points, linkage, Algorithm.CONDENSED, metric)
    np.testing.assert_allclose(found.height, expected.height, rtol=1e-10)
    assert members(found) == members(expected)


@pytest.mark.parametrize("linkage", ["single", "ward"])
def test_many_ties_in_many_columns(linkage):
    points = np.random.default_rng(3).integers(0, 2, (1500, 14)) * 1.0
    trees = [cluster(points, linkage, way) for way in ALGORITHMS[linkage]]
    assert all(members(tree) == members(trees[0]) for tree in trees[1:])
