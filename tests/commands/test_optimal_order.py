"""`--optimal-order` in each output."""

import re

import numpy as np
import pytest
from scipy.cluster import hierarchy

import hcluster_cli as hc

from .frames import amounts, saved, table


def test_every_output_has_the_same_order(hcluster):
    frame = amounts(30)
    job = f"agnes {saved(frame)} --linkage average --optimal-order"
    Z = hc.linkage(frame, "average", optimal_ordering=True)
    wanted = frame.index[hierarchy.leaves_list(Z)].tolist()
    assert wanted != frame.index[hierarchy.leaves_list(hc.linkage(frame, "average"))].tolist()
    assert hcluster(f"{job} -k 3 --leaf-order").column("id") == wanted
    assert hcluster(f"{job} -f distances --leaf-order").column("id") == wanted
    for form in ("newick", "dendrogram"):
        assert re.findall(r"r\d+", hcluster(f"{job} -f {form}").out) == wanted
    assert (table(hcluster(job))[["left", "right"]].to_numpy() == Z[:, :2]).all()

    hcluster(f"{job} -o ordered.csv")
    assert hcluster("cut ordered.csv -k 3 --leaf-order").column("id") == wanted
    hcluster("agnes t.csv --linkage average -o plain.csv")
    again = "cut plain.csv --data t.csv --optimal-order -k 3 --leaf-order"
    assert hcluster(again).column("id") == wanted
    hcluster("agnes t.csv -f distances -o square.csv")
    given = "agnes square.csv --distances --linkage average --optimal-order -k 3 --leaf-order"
    assert hcluster(given).column("id") == wanted


@pytest.mark.parametrize("command", ["agnes --linkage ward", "diana", "cure --keep-outliers"])
def test_points_on_a_line_come_in_their_order_and_keep_their_clusters(hcluster, command):
    points = np.random.default_rng(0).random((25, 1))
    ordered = hcluster(f"{command} -k 3 --optimal-order --leaf-order", points).column("id", int)
    assert abs(np.sign(np.diff(points[np.array(ordered) - 1, 0])).sum()) == 24
    assert hcluster(f"{command} -k 3 --optimal-order", points) == hcluster(
        f"{command} -k 3", points
    )


def test_what_cannot_be_ordered_is_refused(hcluster):
    long = np.arange(25_001.0)[:, None] ** 2
    assert hcluster("agnes --optimal-order", long).refused(1, "at most 25,000", "25,001")
    hcluster("agnes points.csv -o tree.csv")
    assert hcluster("cut tree.csv --optimal-order").refused(2, "--data")
    assert hcluster("cure discs.csv -k 3 --drop-outliers --optimal-order").refused(2, "no tree")
