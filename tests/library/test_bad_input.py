"""Bad input from Python raises a ValueError that names the row, in Python's terms."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform

import hcluster_cli as hc
from tests.algorithms.support import blobs

POINTS = blobs(8, 2)
TREE = np.array([[0, 1, 1.0, 2], [2, 3, 2.0, 3]])


def changed(values, at, new):
    values = values.copy()
    values[at] = new
    return values


def frame(cell):
    return pd.DataFrame({"x": [1, 2, cell], "y": [4, 5, 7]}, index=["a", "b", "c--d"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hc.linkage(changed(POINTS, (5, 1), np.nan)), "row 5, column 1: a missing value"),
        (lambda: hc.diana(changed(POINTS, (3, 0), np.inf)), "row 3, column 0: an infinite"),
        (lambda: hc.birch(frame(None), 2), r"row 2 \(index c--d\), column x: a missing"),
        (lambda: hc.cure(frame("many"), 2), r"row 2 .*column x: 'many' is not a real"),
        (lambda: hc.linkage(POINTS * 1j), "row 0, column 0: .* is not a real number"),
        (lambda: hc.linkage(changed(POINTS, 6, 0), metric="cosine"), "^row 6 is all zeros"),
        (
            lambda: hc.birch(changed(blobs(140_000, 2), 139_000, 0), 2, metric="cosine"),
            "^row 139000 ",
        ),
        (lambda: hc.linkage([[0, 0], [91, 0]], metric="haversine"), "^row 1 has latitude 91"),
        (
            lambda: hc.linkage(changed(pdist(POINTS), 8, -1)),
            "row 1 and row 3: -1.0 is not a distance",
        ),
        (lambda: hc.diana(changed(pdist(POINTS), 0, np.nan)), "row 0 and row 1: nan"),
        (lambda: hc.linkage([[1, 2], [3, 4], [5]]), "^row 2: the rows differ in length"),
        (lambda: hc.linkage(csr_array(POINTS)), "toarray"),
        (
            lambda: hc.linkage(POINTS, "ward", missing="pairwise"),
            'Use missing="mean", or method="av',
        ),
        (lambda: hc.cut(TREE, "auto", min_size=9), "1 cluster of .* Lower min_size"),
        (lambda: hc.linkage(np.ones(4)), "no condensed matrix"),
        (lambda: hc.linkage([]), "no condensed matrix"),
        (lambda: hc.linkage(np.ones((0, 2))), "shape"),
        (lambda: hc.linkage(np.ones((2, 2, 2))), "shape"),
        (lambda: hc.cure(pdist(POINTS), 2), "shape"),
        (lambda: hc.linkage(POINTS, "wart"), "^method must be one of single"),
        (lambda: hc.linkage(POINTS, "median", "cityblock"), '"median" is defined for the euclid'),
        (lambda: hc.linkage(POINTS, "median", np.dot), "is defined for the euclidean"),
        (lambda: hc.linkage(POINTS, p=3), '^p is the power of metric="minkowski"'),
        (lambda: hc.linkage(POINTS, metric="minkowski", p=0), "^p must be above 0"),
        (lambda: hc.linkage(pdist(POINTS), scale="zscore"), "for a table"),
        (lambda: hc.linkage(POINTS, missing="drop"), "remove incomplete rows"),
        (lambda: hc.linkage(POINTS, threads=0), "^threads must be"),
        (lambda: hc.bootstrap(POINTS), "stability"),
        (lambda: hc.diana(POINTS, split="half"), "^split must be"),
        (lambda: hc.cure(POINTS), "^give k or height"),
        (lambda: hc.cure(POINTS, 2, shrink=2), "^shrink must be"),
        (lambda: hc.cure(POINTS, 2, sample="most"), "^sample most"),
        (lambda: hc.cure(POINTS, 2, metric="gower"), "^metric must be one of euclidean, cosine"),
        (lambda: hc.birch(POINTS, 5, micro_clusters=4), "^k must be from 1 to micro_clusters"),
        (lambda: hc.cut(TREE, k=4), "give from 1 to 3"),
        (lambda: hc.cut(TREE, k=2.5), "^k must be a whole number"),
        (lambda: hc.cut(TREE, k=2, height=1), "not both"),
        (lambda: hc.cut(TREE, height=np.nan), "^height must be"),
        (lambda: hc.cut(TREE, k=2, min_size=2), "Lower k or min_size"),
        (lambda: hc.cut(TREE[:, :3], 2), "four columns"),
        (lambda: hc.cut(changed(TREE, (1, 0), 4), 2), "row 1, column left: 4 is not an earlier"),
        (
            lambda: hc.cut(changed(TREE, (1, 0), 1), 2),
            "column right: 1 is merged more than once|column left: 1 is merged",
        ),
        (
            lambda: hc.cut(changed(TREE, (0, 1), np.nan), 2),
            "row 0, column right: nan is not a whole",
        ),
        (lambda: hc.to_newick(changed(TREE, (1, 2), -1)), "row 1, column height"),
        (lambda: hc.to_newick(TREE, ["a", "b"]), "3 leaves, but there are 2 ids"),
    ],
)
def test_the_message(call, message):
    with pytest.raises(ValueError, match=message) as raised:
        call()
    assert " --" not in str(raised.value)


def test_doubts_are_warnings_at_the_callers_line():
    with pytest.warns(UserWarning, match="square of distances") as square:
        hc.linkage(squareform(pdist(POINTS)))
    with pytest.warns(UserWarning, match="^k=2 falls inside a tie") as tie:
        hc.cut(hc.linkage([[0], [1], [2], [3]]), k=2)
    with pytest.warns(UserWarning, match="only 2 distinct") as fewer:
        hc.birch([[1], [1], [5], [5]], k=3)
    assert {caught[0].filename for caught in (square, tie, fewer)} == {__file__}
