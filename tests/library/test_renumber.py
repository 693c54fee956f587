"""`renumber`, beside the definition."""

import numpy as np
import pandas as pd
import pytest

import hcluster_cli as hc
from tests.naive_numbers import naive_changes, naive_numbers


def lines_of(changes):
    return list(zip(*changes.values(), strict=True))


@pytest.mark.parametrize("clusters", [1, 3, 12])
def test_random_runs_equal_the_definition(clusters):
    random = np.random.default_rng(clusters)
    for _ in range(150):
        ids = [f"r{at}" for at in random.permutation(random.integers(3, 40))]
        numbers = np.append(0, random.integers(1, 10**17, clusters))
        labels = {name: int(random.integers(clusters + 1)) for name in ids[1:]}
        earlier = {name: int(random.choice(numbers)) for name in sorted(ids[:-1])}
        highest = int(random.choice([0, 10**17 + 5]))
        kept, changes = hc.renumber(labels, earlier, highest=highest, return_changes=True)
        expected = naive_numbers(labels, earlier, highest)
        assert kept.tolist() == list(expected.values())
        assert lines_of(changes) == naive_changes(expected, earlier)


def test_a_long_chain_of_ties_is_paired_in_turn():
    rows = range(20_000)
    kept = hc.renumber(
        {row: row // 2 + 1 for row in rows}, {row: (row + 1) // 2 + 1 for row in rows}
    )
    assert kept.tolist() == [row // 2 + 1 for row in rows]


def test_a_tie_goes_to_the_lower_number_and_then_to_the_least_id():
    assert hc.renumber({"a": 1, "b": 1}, {"a": 9, "b": 4}).tolist() == [4, 4]
    assert hc.renumber({"b": 1, "a": 2}, {"a": 4, "b": 4}).tolist() == [5, 4]


def test_a_member_swapped_at_equal_size_is_growth():
    _, changes = hc.renumber({"a": 1, "c": 1}, {"a": 4, "b": 4}, return_changes=True)
    assert lines_of(changes) == [(4, "grown", [], 2, 1)]


def test_series_and_a_first_run():
    labels = pd.Series([7, 0, 3, 7], index=list("abcd"))
    assert hc.renumber(labels, {}).tolist() == [1, 0, 2, 1]
    assert hc.renumber(labels, pd.Series({"c": 5.0})).tolist() == [6, 0, 5, 6]


@pytest.mark.parametrize(
    ("labels", "earlier", "words"),
    [
        ([1, 2], {}, "must map ids"),
        ({}, {}, "no rows"),
        ({"a": -1}, {}, "not a whole number"),
        ({"a": 1}, {"a": np.nan}, "not a whole number"),
        ({"a": 1}, {"b": 1}, "shares no id"),
        (pd.Series([1, 2], index=["a", "a"]), {}, "repeated"),
        ({"a": 1, "b": 2}, {"a": 10**18 - 1}, "18 digits"),
    ],
)
def test_bad_input(labels, earlier, words):
    with pytest.raises(ValueError, match=words):
        hc.renumber(labels, earlier)
