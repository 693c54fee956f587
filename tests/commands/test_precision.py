"""A distance that a float cannot hold is computed another way, or refused. It is never 0."""

from pathlib import Path

import pytest

from tests.algorithms.support import blobs

WITH_NO_DATA_MARK = "x/0.1/0.2/0.4/0.9/-1.7976931348623157e308"


@pytest.mark.parametrize("power", [3, 30, 200, 1e6])
@pytest.mark.parametrize("method", ["agnes", "agnes --linkage complete", "diana"])
def test_a_high_power(hcluster, method, power):
    run = hcluster(f"{method} --metric minkowski --p {power}", "1000/1001/1003/1010")
    assert run.heights == pytest.approx([1, 2, 7] if method == "agnes" else [1, 3, 10], rel=1e-14)


@pytest.mark.parametrize(
    "line",
    [
        *("agnes", "agnes --linkage ward", "agnes --metric sqeuclidean", "agnes --metric gower"),
        *("agnes --metric mahalanobis", "diana", "cure", "cure --sample 2", "birch"),
    ],
)
def test_a_far_value_that_would_make_the_rest_equal_is_named(hcluster, line):
    assert hcluster(f"{line} -k 2", WITH_NO_DATA_MARK).refused(1, "line 6", "-1.79769e+308")


@pytest.mark.parametrize("method", ["cure --sample 50", "birch --micro-clusters 50"])
def test_so_is_one_in_a_late_block(hcluster, small_blocks, method):
    points = blobs(3000, 2)
    points[2900, 1] = 1.7e308
    assert hcluster(f"{method} -k 3", points).refused(1, "line 2902", "1.7e+308")


def test_and_one_in_a_file_of_its_own(hcluster):
    Path("far.csv").write_text("x0,x1\n0,1.7e308\n")
    run = hcluster("birch --micro-clusters 50 --height 1 far.csv", blobs(300, 2))
    assert run.refused(1, "1.7e+308")


@pytest.mark.parametrize("method", ["agnes", "birch"])
@pytest.mark.parametrize("scale", ["zscore", "minmax", "mad"])
def test_or_its_column_if_scaling_would(hcluster, method, scale):
    run = hcluster(f"{method} -k 2 --scale {scale}", "y,x/1,0.1/5,0.2/2,0.4/7,0.9/3,-3.4028235e38")
    assert run.refused(1, "Column 'x'", "missing value")


@pytest.mark.parametrize("metric", ["manhattan", "chebyshev", "minkowski --p 3"])
def test_a_metric_without_squares_holds_both(hcluster, metric):
    heights = hcluster(f"agnes --metric {metric}", WITH_NO_DATA_MARK).heights
    assert heights == pytest.approx([0.1, 0.2, 0.5, 1.7976931348623157e308])


@pytest.mark.parametrize(
    "line",
    [
        *("agnes", "agnes --metric sqeuclidean", "agnes --scale zscore", "agnes --metric gower"),
        *("diana --refine", "cure --sample 7", "birch"),
    ],
)
def test_tiny_probabilities_are_no_fault(hcluster, line):
    data = "p/1e-320/0/1e-300/1e-80/1e-40/0.9/1"
    assert hcluster(f"{line} -k 2", data).labels == [1, 1, 1, 1, 1, 2, 2]


def test_a_height_too_small_for_a_float_is_refused(hcluster):
    assert hcluster("agnes --metric sqeuclidean", "1e-200/3e-200").refused(
        1, "too small for a float"
    )


def test_given_distances_of_any_range(hcluster):
    line = "agnes --distances --linkage"
    assert hcluster(f"{line} ward", "a b 1e-200/a c 1/b c 1").heights[0] == 1e-200
    assert hcluster(f"{line} ward", "a b 1e-320/a c 1/b c 1").heights[0] <= 1e-320
    assert hcluster(f"{line} average", "a b 0.1/a c 1e308/b c 1e308").heights == [0.1, 1e308]
    assert hcluster(f"{line} ward", "a b 0.1/a c 1e308/b c 1e308").refused(1, "squares")
