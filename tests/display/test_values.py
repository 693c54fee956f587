"""The numbers behind the figures."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import cophenet
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.stats import zscore
from sklearn.decomposition import PCA

from hcluster_cli.dendrogram.order import leaf_order
from hcluster_cli.dendrogram.pruning import pruned
from hcluster_cli.display.bins import bins_of, distance_cells, quantile_cells, table_cells
from hcluster_cli.display.colouring import cluster_colours
from hcluster_cli.display.palette import COLOURS
from hcluster_cli.display.projection import on_a_map, principal_components, principal_coordinates
from hcluster_cli.display.scaling import sparse_zeros, z_scores
from hcluster_cli.display.words import shortened_apart
from tests.display.trees import blobs, tree_of

NO_GAPS = np.zeros(0, int)


@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_z_scores_equal_scipys_at_any_magnitude(unit):
    table = blobs(50, 3)
    table[4, 1] = np.nan
    expected = zscore(table, ddof=1, nan_policy="omit")
    np.testing.assert_allclose(z_scores(table * unit), expected, atol=1e-12)


def test_a_constant_column_scores_zero_and_an_empty_one_stays_missing():
    np.testing.assert_equal(z_scores(np.tile([0.1, np.nan], (7, 1))), [[0, np.nan]] * 7)


@pytest.mark.parametrize("columns", [5, 400])
def test_principal_components_equal_scikit_learns(columns):
    points = blobs(120, columns)
    expected = PCA(2, svd_solver="full").fit(points)
    plane = principal_components(np.vstack([points, points[:3]]), columns, 120)
    np.testing.assert_allclose(abs(plane.points[:120]), abs(expected.transform(points)), atol=1e-6)
    np.testing.assert_allclose(plane.points[120:], plane.points[:3])
    assert f"{expected.explained_variance_ratio_[0]:.1%}" in plane.axis_names[0]


@pytest.mark.parametrize("rows", [2, 30, 1000])
def test_principal_coordinates_recover_a_plane(rows):
    points = blobs(rows)
    plane = principal_coordinates(
        lambda some, others: cdist(points[some], points[others]), rows, ""
    )
    np.testing.assert_allclose(pdist(plane.points), pdist(points), atol=1e-6)


def test_a_map_is_true_to_scale_and_whole_across_the_date_line():
    plane = on_a_map(np.array([[59, 179], [61, -179.0]]), ["lat", "lon"])
    assert plane.points.tolist() == [[179, 59], [181, 61]]
    assert plane.aspect == pytest.approx(2)


def test_cells_are_means_in_leaf_order():
    random = np.random.default_rng(0)
    table = random.normal(size=(2000, 1500))
    rows, columns = (bins_of(random.permutation(count), NO_GAPS) for count in table.shape)
    expected = table[rows.order][:, columns.order].reshape(500, 4, 500, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(table_cells(table, rows, columns), expected, atol=1e-12)
    assert "of 4 neighbouring rows" in rows.averaging("row")


def test_no_bin_spans_a_gap():
    bins = bins_of(np.arange(5000), np.array([1, 2, 1234]))
    assert bins.edges[bins.breaks].tolist() == [1, 2, 1234]
    assert np.diff(bins.edges).min() == 1


def test_a_missing_cell_is_not_drawn_as_average():
    rows, columns = bins_of(np.array([1, 0, 2]), NO_GAPS), bins_of(np.array([0]), NO_GAPS)
    cells = table_cells(np.array([[1], [np.nan], [3]]), rows, columns)
    np.testing.assert_equal(cells[:, 0], [np.nan, 1, 3])


def test_distance_cells_follow_leaf_order():
    bins = bins_of(np.array([2, 0, 1]), NO_GAPS)
    cells = distance_cells(lambda first, second: abs(first[:, None] - second), bins)
    assert cells.tolist() == [[0, 2, 1], [2, 0, 1], [1, 1, 0]]


def test_a_group_shows_each_levels_share():
    cells = quantile_cells(np.array([1, np.nan, 0, 1, 5]), [np.arange(4), np.array([4])], 4)
    np.testing.assert_equal(cells, [[0, 1, 1, np.nan], [5] * 4])


def test_only_mostly_zero_counts_are_sparse():
    assert sparse_zeros(np.array([[0, 0, 3, np.nan]])).tolist() == [[True, True, False, False]]
    for table in ([[0.0, 1, 2]], [[0.0, 0, 0, -1, 2]], [[0.0, 0]]):
        assert sparse_zeros(np.array(table)) is None


def test_neighbouring_clusters_differ_in_colour():
    places = np.arange(2.0 * 49).reshape(-1, 2) // 2 // (1, 7) % 7
    labels, order = 10 * np.arange(49) + 3, np.random.default_rng(0).permutation(49)
    colours = cluster_colours(labels, order, lambda one, other: cdist(places[one], places[other]))
    shown = np.array([colours[label] for label in labels])
    assert (shown[order][1:] != shown[order][:-1]).all()
    assert not (shown == shown[:, None])[cdist(places, places) == 1].any()


def test_a_few_clusters_have_their_numbers_colours_unless_those_are_alike():
    assert cluster_colours(np.arange(11), np.arange(11)[::-1]) == dict(enumerate(COLOURS, 1))
    assert len(set(cluster_colours(np.array([3, 13, 20413]), np.arange(3)).values())) == 3


@pytest.mark.parametrize("cells", [8, 16, 32])
def test_long_ids_stay_apart(cells):
    filler = "_" * 40
    ids = [f"{filler}{a}{filler}{b}{filler}{c}{filler}" for a in "ab" for b in "cd" for c in "ef"]
    short = shortened_apart([*ids, ids[0], filler, filler + "_"], cells)
    assert short[0] == short[8]
    assert len(set(short)) == 10
    assert max(map(len, short)) <= cells


def test_long_ids_keep_the_part_in_which_they_differ():
    short = shortened_apart([f"genomes/of/the/week/GCF_{n}_genomic.fna.gz" for n in (17, 28)], 8)
    assert short == ["…GCF_17…", "…GCF_28…"]


@pytest.mark.parametrize("count", [1, 2, 17, 40])
def test_a_pruned_tree_keeps_its_leaves_order_and_heights(count):
    tree = tree_of(blobs(40))
    leaves = np.sort(np.random.default_rng(count).permutation(40)[:count])
    small, merges = pruned(tree, leaves)
    order = leaf_order(tree).order
    assert leaves[leaf_order(small).order].tolist() == order[np.isin(order, leaves)].tolist()
    assert small.height.tolist() == tree.height[merges].tolist()
    if count > 1:
        whole, part = (squareform(cophenet(np.column_stack(own))) for own in (tree, small))
        np.testing.assert_equal(part, whole[np.ix_(leaves, leaves)])
