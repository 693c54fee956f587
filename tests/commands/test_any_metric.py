"""The absolute correlation, pairwise correlations, and Ward's linkage under any metric."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

from hcluster_cli.metrics.measure import EARTH_RADIUS_KM
from tests.commands.frames import amounts, condensed, saved, with_gaps


def correlation_distances(frame, metric):
    r = frame.T.corr("spearman" if metric == "spearman" else "pearson").to_numpy()
    return squareform(1 - (np.abs(r) if metric == "abscorrelation" else r), checks=False)


@pytest.mark.parametrize("metric", ["correlation", "spearman", "abscorrelation"])
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_correlations_equal_pandas(hcluster, metric, gaps):
    frame = with_gaps(amounts(50, 40).round(), gaps) * np.tile([[1], [-1]], (25, 1))
    line = f"agnes {saved(frame)} --metric {metric} --missing pairwise --scale none"
    expected = correlation_distances(frame, metric)
    np.testing.assert_allclose(condensed(hcluster(f"{line} -f distances")), expected, atol=1e-12)
    heights = hcluster(f"{line} --linkage average").heights
    np.testing.assert_allclose(heights, linkage(expected, "average")[:, 2], atol=1e-12)
    heights = hcluster(f"{line} --linkage ward").heights
    np.testing.assert_allclose(heights, linkage(np.sqrt(2 * expected), "ward")[:, 2] ** 2 / 2)


def test_a_pair_that_shares_only_a_flat_stretch_far_from_its_mean(hcluster):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(2, 40))).add_prefix("x")
    expected = 1 - np.corrcoef(frame.iloc[:, :20])[0, 1]
    frame.iloc[0, 20:], frame.iloc[1, 20:] = 1e9, np.nan
    run = hcluster(f"agnes {saved(frame)} --metric correlation --missing pairwise")
    assert run.heights == pytest.approx([expected], abs=1e-12)


@pytest.mark.parametrize("data", ["a,1,2,,/b,3,1,4,1/c,,5,9,2", "a,1,1,7,/b,3,1,4,1/c,5,6,,2"])
def test_a_pair_without_a_correlation_is_named(hcluster, data):
    run = hcluster("agnes --metric correlation --missing pairwise", f"id,w,x,y,z/{data}")
    assert run.refused(1, "(id a)", "(id c)", "undefined")


@pytest.mark.parametrize("rows", [40, 4600])
@pytest.mark.parametrize("metric", ["cityblock", "sqeuclidean", "braycurtis", "cosine"])
def test_ward_on_distances_or_on_chords(hcluster, rows, metric):
    points = amounts(rows, 3).to_numpy(copy=True)
    points[:5] = points[5:10]
    distances = pdist(points, metric)
    expected = linkage(np.sqrt(2 * distances) if metric == "cosine" else distances, "ward")[:, 2]
    found = hcluster(f"agnes --linkage ward --metric {metric}", points).heights
    np.testing.assert_allclose(
        found, expected**2 / 2 if metric == "cosine" else expected, 1e-7, 1e-11
    )


@pytest.mark.parametrize("factor", [1e100, 1e-100])
def test_ward_on_squared_distances_of_any_magnitude(hcluster, factor):
    points = amounts(20, 2).to_numpy()
    found = hcluster("agnes --linkage ward --metric sqeuclidean", points * factor).heights
    np.testing.assert_allclose(found, linkage(pdist(points) ** 2, "ward")[:, 2] * factor**2)


def test_ward_on_the_globe_takes_chords_in_kilometres(hcluster):
    places = np.random.default_rng(0).uniform(-80, 80, (40, 2))
    up, around = np.radians(places.T)
    globe = np.array([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)]).T
    found = hcluster("agnes --linkage ward --metric haversine", places).heights
    np.testing.assert_allclose(found, linkage(globe * EARTH_RADIUS_KM, "ward")[:, 2])


@pytest.mark.parametrize("metric", ["cosine", "correlation", "spearman", "haversine"])
def test_birch_has_wards_heights(hcluster, metric):
    points = np.random.default_rng(1).uniform(-80, 80, (60, 2 if metric == "haversine" else 30))
    line = f"--metric {metric} -k 2..5 -f scores"
    expected = hcluster(f"agnes --linkage ward {line}", points).heights
    np.testing.assert_allclose(hcluster(f"birch {line}", points).heights, expected)


def test_wards_heights_may_exceed_the_metrics_range(hcluster):
    line = "embeddings.csv --metric cosine --height 2.2"
    assert hcluster(f"agnes {line} --linkage average").refused(2, "at most 2")
    assert max(hcluster(f"agnes {line} --linkage ward").labels) > 1
