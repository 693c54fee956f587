import re

import numpy as np
import pytest
from rich.cells import cell_len
from rich.text import Text

from hcluster_cli.display.text_tree import text_dendrogram
from hcluster_cli.display.words import shortened
from tests.cuts import cut_at_count, cut_at_height
from tests.display.trees import blobs, chain, numbers, tree_of

AWKWARD_IDS = np.array(
    ["東京都" * 30, "[red]a", "\x1b[2Jb", "c\nd", "\u202eabc", "x" * 500], object
)


def test_a_small_tree_is_drawn_to_scale():
    tree = tree_of([0, 2, 10], "single")
    ids = np.array(["a", "b", "c"], object)
    assert text_dendrogram(tree, ids, cut_at_height(tree, 4), 41, False).splitlines() == [
        "┌───────────────────────────────── #2 c",
        "└───────────────────────┬───────── #1 a",
        "                ┊       └───────── #1 b",
        "┬───────┬───────┼───────┬───────┬  height",
        "8       6       4       2       0",
        "┊ cut at 4",
    ]


@pytest.mark.parametrize("width", [40, 60, 200])
def test_awkward_ids_fit_and_stay_text(width):
    tree = tree_of(blobs(6))
    drawing = text_dendrogram(tree, AWKWARD_IDS, cut_at_count(tree, 2), width, False)
    assert max(map(cell_len, drawing.splitlines())) <= width
    for shown in ["[red]a", r"\x1b[2Jb", r"c\nd", r"\u202eabc", "東京", "x…x"]:
        assert shown in drawing
    assert "\x1b" not in drawing


def test_colour_changes_nothing_but_the_colour():
    tree = tree_of(blobs(100))
    plain, painted = (
        text_dendrogram(tree, numbers(tree), cut_at_count(tree, 4), 80, colour)
        for colour in (False, True)
    )
    assert Text.from_ansi(painted).plain.splitlines() == plain.splitlines()
    assert len(set(re.findall(r"38;5;(\d+)m", painted))) == 4


@pytest.mark.parametrize(
    "tree",
    [
        tree_of([5]),
        tree_of([5, 6]),
        tree_of(np.zeros(200)),
        tree_of(np.arange(200), "single"),
        tree_of(blobs(300, 8, 1), "centroid"),
        chain(100)._replace(height=np.arange(1, 100) * 1e300),
        chain(100)._replace(height=np.arange(1, 100) * 1e-300),
        chain(100_000),
    ],
    ids=["one", "two", "zeros", "ties", "inversions", "huge", "tiny", "deep"],
)
@pytest.mark.parametrize("width", [40, 100])
def test_every_row_is_drawn_or_counted(tree, width):
    ids = np.full(tree.leaves, "leaf", object)
    for cut in [None, cut_at_count(tree, min(3, tree.leaves)), cut_at_height(tree, np.inf)]:
        drawing = text_dendrogram(tree, ids, cut, width, False)
        folded = [int(count) for count in re.findall(r"\((\d+) rows", drawing.replace(",", ""))]
        assert sum(folded) + drawing.count("leaf") == tree.leaves
        assert max(map(len, drawing.splitlines())) <= width


def test_shortening_keeps_both_ends():
    assert shortened("sample_from_plate_0007", 11) == "sampl…_0007"
    assert shortened("東京都千代田区", 9) == "東京…田区"
    assert shortened("short", 5) == "short"


def test_support_is_written_on_the_branches():
    tree, support = tree_of([0, 2, 10, 11, 30]), np.array([0.5, np.nan, 0.987, 1])
    drawing = text_dendrogram(tree, np.array(list("abcde")), None, 60, False, support=support)
    assert re.findall("─([0-9]+)[┬┤┼]", drawing) in (["99", "50"], ["50", "99"])
    assert "AU" in drawing
