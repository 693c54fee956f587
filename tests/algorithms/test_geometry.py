import numpy as np
import pytest
from scipy.spatial.distance import cdist

from hcluster_cli.metrics.distances import distance_block
from hcluster_cli.metrics.measure import Level, measure
from hcluster_cli.neighbors.bounds import product_bounds
from hcluster_cli.neighbors.near_pairs import near_pairs
from hcluster_cli.runtime.sorting import sort_by
from tests.algorithms.support import WORK, blobs

WHOLE = ["euclidean", "minkowski", "canberra", "braycurtis", "hamming", "jaccard", "gower"]
WITH_GAPS = ["chebyshev", "canberra", "gower"]


@pytest.mark.parametrize(
    ("metric", "has_gaps"), [(name, False) for name in WHOLE] + [(name, True) for name in WITH_GAPS]
)
def test_compiled_distances_equal_numpys(metric, has_gaps):
    rng = np.random.default_rng(1)
    points = rng.integers(0, 4, (45, 9)) * rng.random(9)
    points[:, 1:][rng.random((45, 8)) < 0.2 * has_gaps] = np.nan
    space = measure(points, metric, 3)
    for start in (0, 29, 30, 44):
        blocks = [
            distance_block(space.formula, space.points, space.columns()[:, start:].copy(), compiled)
            for compiled in (False, True)
        ]
        np.testing.assert_allclose(*blocks, rtol=1e-14)


@pytest.mark.parametrize("has_gaps", [False, True])
@pytest.mark.parametrize("compiled", [False, True])
def test_a_high_power_and_logical_columns_plain_and_compiled(has_gaps, compiled):
    rng = np.random.default_rng(2)
    points = np.column_stack([10.0 ** rng.uniform(-9, 3, (40, 2)), rng.integers(0, 2, (40, 2))])
    points[:, 1:][rng.random((40, 3)) < 0.2 * has_gaps] = np.nan
    apart = np.ma.masked_invalid(np.abs(points[:, None] - points))

    def found(space):
        return space.in_units(
            distance_block(space.formula, space.points, space.columns(), compiled)
        )

    greatest = np.maximum(apart.max(axis=2), 1e-300)
    powers = ((apart / greatest[..., None]) ** 200).mean(axis=2) * 4
    expected = greatest * powers ** (1 / 200)
    np.testing.assert_allclose(found(measure(points, "minkowski", 200)), expected, rtol=1e-14)

    levels = np.array([Level.INTERVAL] * 2 + [Level.LOGICAL] * 2)
    apart[(points[:, None] + points == 0) & (levels == Level.LOGICAL)] = np.ma.masked
    expected = (apart / (np.nanmax(points, axis=0) - np.nanmin(points, axis=0))).mean(axis=2)
    np.testing.assert_allclose(found(measure(points, "gower", levels=levels)), expected, atol=1e-15)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_every_pair_under_a_threshold_is_listed_with_a_lower_bound(offset):
    points = blobs(1500, 12, centres=9) + offset
    weights = np.random.default_rng(0).integers(1, 4, 1500) * 1.0
    bounds = product_bounds(points)
    thresholds, (owner, other, bound) = near_pairs(bounds, weights, WORK)
    factors = 2 / (1 / weights + 1 / weights[:, None])
    true = cdist(points, points, "sqeuclidean") * factors * bounds.unit + np.diag([np.inf] * 1500)
    assert 20 < len(owner) / 1500 < 120
    assert (bound <= true[owner, other]).all()
    true[owner, other] = np.inf
    assert (true.min(axis=1) >= thresholds).all()


@pytest.mark.parametrize("seed", range(5))
def test_sorting_is_lexical_and_stable(seed):
    rng = np.random.default_rng(seed)
    values = [0.0, -0.0, 1.0, 1 + 2.0**-52, -1.0, 5e-324, np.inf, -np.inf, 1e300]
    keys = [rng.choice(values, 300), 2**60 + rng.integers(3, size=300)][:: 1 if seed % 2 else -1]
    order, differs = sort_by(keys)
    assert order.tolist() == np.lexsort(keys[::-1]).tolist()
    assert differs.sum() == len(set(zip(*keys, strict=True)))
