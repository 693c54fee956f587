import numpy as np
import pytest

from hcluster_cli.algorithms import planner
from hcluster_cli.algorithms.planner import Algorithm
from hcluster_cli.errors import DataError
from hcluster_cli.metrics import formulas
from hcluster_cli.metrics.space import Space
from hcluster_cli.neighbors.probe import visited_fraction
from tests.algorithms.support import blobs

EUCLIDEAN, GIVEN = formulas.Euclidean(), formulas.Precomputed()


def space(rows, width, formula=EUCLIDEAN):
    """Of any size, and with no memory."""
    return Space(np.broadcast_to(0.0, (rows, width)), formula)


@pytest.mark.parametrize(
    ("linkage", "points", "visited", "expected", "once_compiled"),
    [
        ("average", space(2000, 10), 1, Algorithm.SQUARE, Algorithm.CONDENSED),
        ("single", space(100, 2), 1, Algorithm.FILTER, Algorithm.CONDENSED),
        ("ward", space(10**4, 2), 1e-3, Algorithm.PRODUCTS, Algorithm.KD_TREE),
        ("single", space(10**6, 2), 1e-4, Algorithm.KD_TREE, None),
        ("single", space(10**5, 100), 1, Algorithm.FILTER, None),
        ("single", space(10**5, 9, formulas.Canberra()), 0, Algorithm.COMPILED_FILTER, None),
        ("single", space(10**4, 1, GIVEN), 0, Algorithm.CONDENSED, None),
        ("ward", space(10**6, 2), 1e-4, Algorithm.KD_TREE, None),
        ("ward", space(10**5, 32), 1, Algorithm.PRODUCTS, None),
        ("complete", space(10**5, 2), 1e-3, Algorithm.KD_TREE, None),
        ("complete", space(20_000, 100), 1, Algorithm.CONDENSED, None),
        ("average", space(20_000, 6), 0.05, Algorithm.CONDENSED, None),
        ("average", space(50_000, 6), 0.05, Algorithm.KD_TREE, None),
        ("weighted", space(20_000, 2), 1e-3, Algorithm.CONDENSED, None),
    ],
)
def test_the_choice(linkage, points, visited, expected, once_compiled, monkeypatch):
    monkeypatch.setattr(planner, "visited_fraction", lambda _: visited)
    assert planner.plan_agnes(points, linkage, False).algorithm is expected
    assert planner.plan_agnes(points, linkage, True).algorithm is (once_compiled or expected)


def test_only_a_new_matrix_is_ever_refused(monkeypatch):
    monkeypatch.setattr(planner, "memory_for", lambda needed: 1e9)
    planner.require_room(space(10**6, 100), "ward", Algorithm.PRODUCTS, False)
    planner.require_room(space(10**5, 1, GIVEN), "average", Algorithm.CONDENSED, True)
    planner.require_room(space(10**5, 1, GIVEN), "single", Algorithm.CONDENSED, False)
    for points in (space(10**5, 100), space(10**5, 1, GIVEN)):
        with pytest.raises(DataError, match=r"40\.0 GB.*15,811 rows"):
            planner.require_room(points, "average", Algorithm.CONDENSED, False)


@pytest.mark.parametrize("linkage", ["single", "ward"])
def test_months_in_milliseconds_are_not_left_to_products(linkage):
    points = blobs(8000, 30, centres=1)

    def plan():
        return planner.plan_agnes(Space(points, EUCLIDEAN), linkage, False)

    assert plan().algorithm is not Algorithm.KD_TREE
    points[:, 4] = 1.7e12 + np.random.default_rng(0).integers(12, size=8000) * 2.6e9
    assert plan().algorithm is Algorithm.KD_TREE


def test_the_probe_sees_a_flat_table_through_its_many_columns():
    flat = blobs(20_000, 2).repeat(10, axis=1)
    assert visited_fraction(flat) < 0.01 < 0.1 < visited_fraction(blobs(20_000, 20, centres=1))


def test_the_probe_sees_that_a_search_meets_its_whole_blob():
    assert visited_fraction(blobs(100_000, 32, centres=25)) > 0.01
