"""A row of weight w counts as w rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage

import hcluster_cli as hc
from hcluster_cli.algorithms import planner
from hcluster_cli.algorithms.agnes import agnes
from hcluster_cli.algorithms.planner import Algorithm, Plan
from hcluster_cli.choices import LINKAGES
from hcluster_cli.metrics.measure import measure
from tests.algorithms.support import WORK, blobs, members, planning, tied_sets
from tests.commands.frames import amounts, saved, table, with_gaps

JOBS = [
    *(f"agnes --linkage {name} --scale zscore --missing mean" for name in LINKAGES),
    "agnes --linkage ward --scale robust --missing median --refine",
    "agnes --linkage ward --scale mad --missing drop --metric manhattan",
    "agnes --linkage ward --missing mean --metric cosine --refine",
    "agnes --linkage average --missing mean --metric mahalanobis",
    "agnes --linkage average --missing pairwise --scale zscore",
    "diana --missing median --scale minmax",
    "cure --missing mean --scale zscore",
    "birch --missing mean --scale robust",
]


def weighted(rows=70, seed=0):
    frame = with_gaps(amounts(rows, 4, seed), 0.04, seed)
    return frame.assign(w=np.random.default_rng(seed).integers(1, 7, rows))


@pytest.mark.parametrize("job", JOBS)
def test_whole_weights_give_what_the_repeated_rows_do(hcluster, job):
    frame = weighted()
    saved(frame.loc[frame.index.repeat(frame.w)].drop(columns="w"), "repeated.csv")
    for cut in ("-k 5", "-k 3 --min-size 25", "-k auto"):
        ours, theirs = f"{job} {saved(frame)} --weights w {cut}", f"{job} repeated.csv {cut}"
        assert table(hcluster(ours)).equals(
            table(hcluster(theirs)).drop_duplicates(ignore_index=True)
        )
    for form in ("clusters", "scores", "profile"):
        found, expected = (table(hcluster(f"{line} -f {form}")) for line in (ours, theirs))
        found, expected = (own.drop(columns="size", errors="ignore") for own in (found, expected))
        pd.testing.assert_frame_equal(found, expected, rtol=1e-9)


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("is_whole", [True, False])
def test_halving_all_weights_changes_no_cluster(hcluster, job, is_whole):
    frame = weighted(seed=1)
    frame.w += 2 if is_whole else np.random.default_rng(0).random(70)
    runs = [
        hcluster(f"{job} {saved(frame.assign(w=frame.w * factor))} --weights w -k 2..30")
        for factor in (1, 0.5, 2.0**-20)
    ]
    assert runs[0].code == 0
    assert runs[0].out == runs[1].out == runs[2].out


@pytest.mark.parametrize("name", ["ward", "average", "complete", "centroid"])
@pytest.mark.parametrize("data", ["blobs", "grid", "survey"])
def test_every_back_end_counts_weights_and_breaks_ties_alike(name, data):
    points = blobs(150, 2) if data == "blobs" else tied_sets()[data]
    counts = np.random.default_rng(0).integers(1, 5, len(points))
    owners = np.repeat(np.arange(len(points)), counts)
    repeated = agnes(measure(points[owners], "euclidean"), name, WORK)
    expected = [
        own
        for own, height in zip(members(repeated, owners), repeated.height, strict=True)
        if height
    ]
    algorithms = [Algorithm.SQUARE, Algorithm.CONDENSED, Algorithm.KD_TREE]
    for algorithm in algorithms + [Algorithm.PRODUCTS] * (name in ("ward", "centroid")):
        for factor in (1, 0.5, 2.0**-30):
            with planning("plan_agnes", Plan(algorithm, "", algorithm is Algorithm.SQUARE)):
                tree = agnes(measure(points, "euclidean", weights=counts * factor), name, WORK)
            assert members(tree)[-len(expected) :] == expected
            heights = tree.height[-len(expected) :] / (factor**0.5 if name == "ward" else 1)
            np.testing.assert_allclose(heights, repeated.height[-len(expected) :])


@pytest.mark.parametrize("orders", [3, 30])
def test_weights_of_very_different_sizes(orders):
    points = blobs(900, 12)
    weights = 10.0 ** np.random.default_rng(0).uniform(-orders, orders, 900)
    space = measure(points, "euclidean", weights=weights)
    with planning("plan_agnes", Plan(Algorithm.SQUARE, "", True)):
        expected = agnes(space, "ward", WORK)
    np.testing.assert_allclose(agnes(space, "ward", WORK).height, expected.height, 1e-7)


@pytest.mark.parametrize(
    ("name", "metric"), [("ward", "euclidean"), ("ward", "cosine"), ("average", "cosine")]
)
def test_an_approximate_tree_counts_weights(monkeypatch, name, metric):
    monkeypatch.setattr(planner, "is_exact_as_quick", lambda *_: False)
    points, counts = blobs(800, 8), np.random.default_rng(0).integers(1, 4, 800)
    repeated = hc.linkage(points.repeat(counts, axis=0), name, metric, approximate=True)
    for factor in (1, 0.5):
        tree = hc.linkage(points, name, metric, approximate=True, weights=counts * factor)
        assert (hc.cut(tree, 12).repeat(counts) == hc.cut(repeated, 12)).all()
    if metric == "euclidean":
        assert tree[-1, 2] * 2**0.5 == pytest.approx(linkage(points.repeat(counts, 0), name)[-1, 2])


def test_birch_streams_weights(hcluster, small_blocks):
    frame = pd.DataFrame(blobs(3000, 2)).add_prefix("x")
    frame["w"] = np.random.default_rng(0).uniform(0.01, 0.1, 3000)
    line = "birch t.csv --weights w --micro-clusters 200 -k 4 --scale robust"
    saved(frame)
    labels = hcluster(line).labels
    assert hc.birch(frame, 4, weights="w", micro_clusters=200, scale="robust").tolist() == labels
    assert 0 in hcluster(line.replace("-k 4", "--height 1 --min-size 9")).labels
    saved(frame.assign(w=frame.w / 2))
    assert hcluster(line).labels == labels


def test_a_least_size_of_one_counts_under_fractions(hcluster):
    data = "x,w/0,0.5/1,0.5/10,0.25/11,0.5"
    assert hcluster("agnes --weights w --height 2", data).labels == [1, 1, 2, 2]
    assert hcluster("agnes --weights w --height 2 --min-size 1", data).labels == [1, 1, 0, 0]


def test_weights_from_metadata_serve_distances_and_stored_trees(hcluster):
    frame = weighted().dropna()
    saved(frame[["w"]].iloc[::-1], "w.csv")
    line, cut = "--linkage ward --weights w", "-k 3 --min-size 25"
    expected = hcluster(f"agnes {saved(frame)} {line} {cut} --tree tree.csv").labels
    hcluster(f"agnes {saved(frame.drop(columns='w'), 'bare.csv')} -f distances -o d.csv")
    assert hcluster(f"agnes bare.csv {line} {cut} --metadata w.csv").labels == expected
    assert hcluster(f"agnes d.csv --distances {line} {cut} --metadata w.csv").labels == expected
    assert hcluster(f"cut tree.csv --weights w {cut} --metadata w.csv").labels == expected
    assert hcluster(f"cut tree.csv --weights w {cut} --data t.csv").labels == expected
    assert hcluster(f"cut tree.csv --weights w {cut} --data t.csv -f clusters").err == ""


def test_weights_have_the_files_notation(hcluster):
    assert hcluster("agnes --linkage ward --weights w", "x;w/0;4,0/1;4,0").heights == [2]


@pytest.mark.parametrize("command", ["agnes", "birch"])
@pytest.mark.parametrize("cell", ["0", "-2", "", "many", "1e300"])
def test_a_bad_weight_is_named(hcluster, command, cell):
    run = hcluster(f"{command} -k 1 --weights w", f"x,w/1,2/2,{cell}/3,1")
    assert run.refused(1, "line 3", "'w'")


@pytest.mark.parametrize(
    "line",
    ["diana --split splinter", "cure --sample 5", "cure --drop-outliers", "agnes --transpose"],
)
def test_what_cannot_honour_weights_refuses_them(hcluster, line):
    assert hcluster(f"{line} -k 2 --weights w absent.csv").refused(2, "--weights")
