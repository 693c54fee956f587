import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata
from sklearn.metrics.pairwise import haversine_distances

from hcluster_cli.choices import METRICS
from tests.algorithms.support import blobs


def expected_distances(points, metric):
    if metric == "spearman":
        return pdist(rankdata(points, axis=1), "correlation")
    if metric == "abscorrelation":
        return 1 - np.abs(1 - pdist(points, "correlation"))
    if metric == "haversine":
        return squareform(haversine_distances(np.radians(points)), checks=False) * 6371.0088
    if metric == "gower":
        return pdist(points / np.ptp(points, axis=0), "cityblock") / points.shape[1]
    if metric == "jaccard":
        return pdist(points != 0, metric)
    options = {"p": 3} if metric == "minkowski" else {}
    return pdist(points, {"manhattan": "cityblock"}.get(metric, metric), **options)


@pytest.mark.parametrize("metric", [own for own in METRICS if own != "alleles"])
def test_every_metric_equals_its_reference(hcluster, metric):
    points = blobs(60, 2) * 5 if metric == "haversine" else blobs(60, 9)
    is_tied = metric in ("hamming", "jaccard", "spearman")
    points = np.round(points / 3) if is_tied else points
    distances, options = expected_distances(points, metric), " --p 3" * (metric == "minkowski")
    for method in ["single"] if is_tied else ["single", "average", "complete"]:
        found = hcluster(f"agnes --linkage {method} --metric {metric}{options}", points).heights
        np.testing.assert_allclose(found, linkage(distances, method)[:, 2], rtol=1e-9, atol=1e-14)
    top = hcluster(f"diana --metric {metric}{options}", points).heights[-1]
    assert top == pytest.approx(distances.max())


@pytest.mark.parametrize(
    ("metric", "data", "words"),
    [
        ("correlation", "id,x,y/a,1,2/b,3,3", ["id b", "same value"]),
        ("mahalanobis", "x,y/1,2/2,4/4,8/5,10", ["singular"]),
        ("haversine", "lat,lon/10,20/95,20", ["line 3", "latitude 95"]),
        ("braycurtis", "x,y/0,0/1,2/0,0", ["line 2", "line 4"]),
    ],
)
def test_undefined_distances(hcluster, metric, data, words):
    assert hcluster(f"agnes --metric {metric}", data).refused(1, *words)


def test_gower_on_iris_equals_rs_daisy(hcluster):
    """The figures are those of R 4.2.2 with cluster 2.1.4."""
    run = hcluster("agnes iris.csv --metric gower --linkage average -v")
    assert run.heights[-3:] == pytest.approx([0.203849110266, 0.381116836158, 0.558432429379])
    assert "agglomerative coefficient 0.950" in run.err
