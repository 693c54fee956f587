"""The numbers behind the figures."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.stats import zscore
from sklearn.decomposition import PCA

from hcluster_cli.display.bins import distance_cells, table_cells
from hcluster_cli.display.picture import z_scores
from hcluster_cli.display.projection import classical_scaling, principal_components
from tests.display.trees import blobs


@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_z_scores_equal_scipys_at_any_magnitude(unit):
    table = blobs(50, 3)
    table[4, 1] = np.nan
    expected = np.nan_to_num(zscore(table, ddof=1, nan_policy="omit"))
    np.testing.assert_allclose(z_scores(table * unit), expected, atol=1e-12)


def test_constant_and_empty_columns_score_zero():
    assert not z_scores(np.tile([0.1, np.nan], (7, 1))).any()


@pytest.mark.parametrize("columns", [5, 400])
def test_principal_components_equal_scikit_learns(columns):
    points = blobs(120, columns)
    expected = PCA(2, svd_solver="full").fit(points)
    plane = principal_components(points, points[:3])
    np.testing.assert_allclose(abs(plane.points), abs(expected.transform(points)), atol=1e-6)
    np.testing.assert_allclose(plane.representatives, plane.points[:3])
    assert f"{expected.explained_variance_ratio_[0]:.1%}" in plane.axis_names[0]


@pytest.mark.parametrize("rows", [2, 30, 1000])
def test_classical_scaling_recovers_a_plane(rows):
    points = blobs(rows)
    plane = classical_scaling(lambda first, second: cdist(points[first], points[second]), rows)
    np.testing.assert_allclose(pdist(plane.points), pdist(points), atol=1e-6)


def test_cells_are_mean_scores_in_leaf_order():
    random = np.random.default_rng(0)
    table = random.normal(size=(1500, 1000))
    rows, columns = random.permutation(1500), random.permutation(1000)
    cells = table_cells(table, rows, columns, "row")
    expected = zscore(table, ddof=1)[rows][:, columns].reshape(500, 3, 500, 2).mean(axis=(1, 3))
    np.testing.assert_allclose(cells.values, expected, atol=1e-12)
    assert "3 neighbouring rows" in cells.notes[0]
    assert "2 neighbouring columns" in cells.notes[1]


def test_a_missing_cell_is_not_drawn_as_average():
    cells = table_cells(np.array([[1], [np.nan], [3]]), np.array([1, 0, 2]), np.array([0]), "row")
    np.testing.assert_allclose(cells.values[:, 0], [np.nan, -(0.5**0.5), 0.5**0.5])


def test_distance_cells_follow_leaf_order():
    cells = distance_cells(lambda first, second: abs(first[:, None] - second), np.array([2, 0, 1]))
    assert cells.values.tolist() == [[0, 2, 1], [2, 0, 1], [1, 1, 0]]
