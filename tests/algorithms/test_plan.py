import re

import pytest

from hcluster_cli.algorithms.agnes.plan import Algorithm, Job, choose, matrix_bytes, refusal
from hcluster_cli.geometry.crowding import crowding
from tests.algorithms.support import blobs


def job(linkage, rows, width, crowding=1.0, **changes):
    has_moments = linkage in ("ward", "centroid", "median")
    return Job(linkage, rows, width, True, True, has_moments, 1.0, crowding)._replace(**changes)


@pytest.mark.parametrize(
    ("job", "expected"),
    [
        (job("average", 2000, 10), Algorithm.SQUARE),
        (job("single", 10**6, 2, 1e-4), Algorithm.TREE),
        (job("single", 10**5, 100), Algorithm.SIEVE),
        (job("single", 10**5, 9, is_euclidean=False, is_norm=False), Algorithm.COMPILED_SIEVE),
        (job("ward", 10**6, 2, 1e-4), Algorithm.TREE),
        (job("ward", 10**5, 32), Algorithm.PRODUCTS),
        (job("complete", 10**5, 2, 1e-3), Algorithm.TREE),
        (job("complete", 20_000, 100), Algorithm.TRIANGLE),
        (job("average", 20_000, 6, 0.05), Algorithm.TRIANGLE),
        (job("average", 50_000, 6, 0.05), Algorithm.TREE),
        (job("weighted", 20_000, 2, 1e-3), Algorithm.TRIANGLE),
    ],
)
def test_the_choice(job, expected):
    assert choose(job).algorithm is expected


def test_only_a_matrix_is_ever_refused():
    assert matrix_bytes(job("ward", 10**6, 100), Algorithm.PRODUCTS) == 0
    given = job("average", 10**5, 1, held=4 * 10**5 * (10**5 - 1))
    assert matrix_bytes(given, Algorithm.TRIANGLE) == 0
    large = job("average", 10**5, 100)
    error = refusal(large, matrix_bytes(large, Algorithm.TRIANGLE), 1e9)
    assert re.search(r"40\.0 GB.*15,811 rows", str(error))


def test_the_probe_sees_a_flat_table_through_its_many_columns():
    flat = blobs(20_000, 2).repeat(10, axis=1)
    assert crowding(flat) < 0.01 < 0.1 < crowding(blobs(20_000, 20, centres=1))


def test_the_probe_sees_that_a_search_meets_its_whole_blob():
    assert crowding(blobs(100_000, 32, centres=25)) > 0.01
