import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from hcluster_cli.algorithms.birch import combine, summarise
from hcluster_cli.algorithms.kmeans import kmeans, refined
from hcluster_cli.clustering.model import Prototypes
from hcluster_cli.metrics.measure import measure
from hcluster_cli.neighbors.nearest import nearest_targets
from tests.algorithms.support import WORK, blobs


@pytest.mark.parametrize(("factor", "offset"), [(1, 0), (1e200, 0), (1e-200, 0), (1, 1e9)])
@pytest.mark.parametrize("width", [2, 9, 70])
def test_summaries_keep_the_count_mean_and_spread(factor, offset, width):
    points = blobs(6000, width)
    blocks = [summarise(block * factor + offset, 100) for block in np.split(points, 12)]
    size, mean, spread = combine(blocks, 100, WORK)
    mean, spread = (mean - offset) / factor, spread / factor
    assert len(size) == 100
    assert size.sum() == 6000
    np.testing.assert_allclose(size @ mean / 6000, points.mean(axis=0), atol=1e-6)
    between = np.square(mean - points.mean(axis=0)).sum(axis=1)
    assert size @ (between + spread**2) / 6000 == pytest.approx(points.var(axis=0).sum())


def test_few_distinct_rows_become_one_summary_each():
    points = np.random.default_rng(0).integers(0, 3, (900, 2)) * 0.1
    found = summarise(points, 50)
    assert sorted(map(tuple, found.mean)) == sorted(map(tuple, np.unique(points, axis=0)))
    assert not found.spread.any()


@pytest.mark.parametrize("seed", range(3))
def test_kmeans_ends_where_scikit_learns_does(seed):
    rng = np.random.default_rng(seed)
    points, weights = rng.random((3000, 3)), rng.integers(1, 4, 3000) * 1.0
    start = cdist(points, points[:7]).argmin(axis=1)
    centres = [np.average(points[start == c], 0, weights[start == c]) for c in range(7)]
    expected = KMeans(7, init=centres, n_init=1, tol=0, max_iter=999).fit(points, None, weights)
    labels, found = kmeans(points, weights, start, False, WORK)
    assert labels.tolist() == expected.labels_.tolist()
    np.testing.assert_allclose(found, expected.cluster_centers_)


def test_refining_keeps_every_cluster_and_the_outliers():
    points = np.array([[0.0], [10], [1], [9], [50]])
    labels = refined(measure(points, "euclidean"), np.array([1, 1, 2, 3, 0]), False, WORK)
    assert sorted(set(labels)) == [0, 1, 2, 3]
    assert labels[-1] == 0


@pytest.mark.parametrize("offset", [0, 1.7e9])
def test_the_nearest_target_is_exact_and_the_first_of_equals(offset):
    rng = np.random.default_rng(1)
    points, targets = rng.integers(0, 30, (2, 400, 2)) + np.array([offset, 0.0])
    squares = cdist(points, targets, "sqeuclidean")
    found = nearest_targets(points, targets, WORK)
    assert found.target.tolist() == squares.argmin(axis=1).tolist()
    assert np.all(found.runner_up <= np.sort(squares, axis=1)[:, 1])
    huge = Prototypes(targets * 2.0**900, np.arange(400)).nearest(points * 2.0**900)
    assert huge.tolist() == found.target.tolist()
