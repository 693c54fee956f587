"""The optimal leaf order, against all flips and against the recurrence written plainly."""

from functools import cache
from itertools import pairwise, product

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import hcluster_cli as hc
from hcluster_cli.runtime.min_plus import min_plus
from hcluster_cli.runtime.work import Work


def length(order, square):
    return sum(square[a, b] for a, b in pairwise(order))


def all_orders(Z):
    orders = [[(leaf,)] for leaf in range(len(Z) + 1)]
    for left, right in Z[:, :2].astype(int):
        pairs = list(product(orders[left], orders[right]))
        orders.append([a + b for a, b in pairs] + [b + a for a, b in pairs])
    return orders[-1]


def least_length(Z, square):
    """Keeps, for each node, the least length from any first leaf to any last one."""

    @cache
    def solved(node):
        if node <= len(Z):
            return [node], np.zeros((1, 1))
        (a, of_a), (b, of_b) = (solved(int(child)) for child in Z[node - len(Z) - 1, :2])
        entering = (of_a[:, :, None] + square[np.ix_(a, b)]).min(axis=1)
        across = (entering[:, :, None] + of_b).min(axis=1)
        never = [np.full(own.shape, np.inf) for own in (of_a, of_b)]
        return a + b, np.block([[never[0], across], [across.T, never[1]]])

    return solved(2 * len(Z))[1].min()


@pytest.mark.parametrize("method", ["single", "average", "ward", "centroid"])
@pytest.mark.parametrize("seed", range(12))
def test_it_is_the_best_of_all_flips(method, seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(2 + seed, 3)).round(0 if seed % 2 else 9)
    square, plain = squareform(pdist(points)), hc.linkage(points, method)
    Z = hc.linkage(points, method, optimal_ordering=True)
    assert (np.sort(Z[:, :2]) == plain[:, :2]).all()
    assert (Z[:, 2:] == plain[:, 2:]).all()
    best = min(length(order, square) for order in all_orders(plain))
    assert length(hierarchy.leaves_list(Z), square) == pytest.approx(best)


@pytest.mark.parametrize(
    ("method", "metric"), [("ward", "euclidean"), ("single", "cityblock"), ("average", "cosine")]
)
def test_a_larger_tree_from_points_or_distances(method, metric):
    points = np.random.default_rng(1).normal(size=(330, 6))
    distances = pdist(points, metric)
    for given in (points, distances):
        Z = hc.linkage(given, method, metric, optimal_ordering=True)
        found = length(hierarchy.leaves_list(Z), squareform(distances))
        assert found == pytest.approx(least_length(Z, squareform(distances)))


def test_distances_whose_sum_is_beyond_a_float():
    distances = pdist(np.random.default_rng(2).random((40, 5)))
    Z, huge = (hc.linkage(distances * factor, "average", "", True) for factor in (1, 2.0**1022))
    assert (Z[:, :2] == huge[:, :2]).all()


@pytest.mark.parametrize("shape", [(1, 900, 17), (500, 300, 3), (203, 515, 33), (3, 40, 160)])
def test_the_compiled_product_equals_numpys(shape):
    rng = np.random.default_rng(0)
    left, right = rng.random(shape[1::-1]).T, rng.random(shape[1:])
    out = np.empty((shape[0], shape[2]))
    min_plus(left, right, out, True, Work(2))
    assert (out == (left[:, :, None] + right).min(axis=1)).all()
