import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import calinski_harabasz_score, silhouette_score

from hcluster_cli.dendrogram import scores
from hcluster_cli.metrics.measure import measure
from hcluster_cli.neighbors.medoids import medoids
from hcluster_cli.runtime.sorting import group_rows
from tests.algorithms.support import WORK, blobs


def labelings(points):
    nested = [cdist(points, points[:6]).argmin(axis=1) // step + 1 for step in (1, 2, 3)]
    crossing = (points[:, 0] > 0) + 1
    crossing[0] = 3
    return [*nested, crossing, np.where(points[:, 1] > 3, 0, nested[0])]


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine"])
def test_scores_equal_scikit_learns(metric):
    points = blobs(400, 5)
    cuts = labelings(points)
    inside = [(points[labels > 0], labels[labels > 0]) for labels in cuts]
    np.testing.assert_allclose(
        scores.silhouettes(measure(points, metric), cuts, 0, WORK),
        [silhouette_score(*pair, metric=metric) for pair in inside],
    )
    np.testing.assert_allclose(
        scores.calinski_harabasz(points + 1e6, cuts),
        [calinski_harabasz_score(*pair) for pair in inside],
    )


def test_a_sampled_silhouette_is_close_and_ignores_the_order_of_rows(monkeypatch):
    monkeypatch.setattr(scores, "SILHOUETTE_ROWS", 1000)
    points = blobs(4000, 3)
    labels, order = labelings(points)[0], np.random.default_rng(0).permutation(4000)
    found = [
        scores.silhouettes(measure(points[rows], "euclidean"), [labels[rows]], 0, WORK)
        for rows in (order, np.arange(4000))
    ]
    assert found[0] == pytest.approx(found[1])
    assert found[0] == pytest.approx(silhouette_score(points, labels), abs=0.03)


def test_one_cluster_has_no_score():
    points, partitions = blobs(9, 2), [np.ones(9, int)]
    assert np.isnan(scores.silhouettes(measure(points, "euclidean"), partitions, 0, WORK))
    assert np.isnan(scores.calinski_harabasz(points, partitions))


@pytest.mark.parametrize(
    "metric",
    ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "minkowski", "cosine", "canberra"],
)
@pytest.mark.parametrize("rounded", [False, True])
def test_medoids_equal_a_naive_search(metric, rounded):
    points = np.round(blobs(1500, 3)) + 0.5 if rounded else blobs(1500, 3)
    labels = np.repeat(np.arange(7), [1, 2, 3, 3, 40, 251, 1200])
    found = medoids(measure(points, metric, 3), group_rows(labels), WORK)
    for cluster, medoid in enumerate(found):
        rows = np.flatnonzero(labels == cluster)
        options = {"p": 3} if metric == "minkowski" else {}
        sums = cdist(points[rows], points[rows], metric, **options).sum(axis=1)
        assert medoid == rows[np.argmax(sums <= sums.min() * (1 + 1e-12) + 1e-14)]
