"""What is computed depends neither on what is written, nor on how the job is run."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from hcluster_cli.algorithms import planner
from tests.algorithms.support import blobs

METHODS = [
    *("agnes --linkage single", "agnes --linkage average", "agnes --linkage ward"),
    *("agnes --linkage centroid", "diana", "diana --split splinter", "cure", "cure --sample 25"),
    *("birch", "birch --micro-clusters 20"),
]
CUTS = ["-k 3", "-k 7", "-k auto", "-k 4 --refine", "-k 2 --min-size 4", "--height 3"]
EXTRAS = [
    "-v",
    "-q",
    "--threads 1",
    "--threads 3",
    "-o /dev/stdout",
    "--tree t.csv",
    "--tree t.nwk",
]


def labelled_nodes(newick):
    """The leaves under each node that is labelled as a cluster."""
    open_nodes, found = [set()], {}
    for mark, label in re.findall(r"([(),])([^(),:;]*)", newick):
        if mark == ")":
            leaves = open_nodes.pop()
            open_nodes[-1] |= leaves
            found |= {int(label.removeprefix("cluster_")): leaves} if label else {}
        else:
            open_nodes += [set()] * (mark == "(")
            open_nodes[-1] |= {int(label)} if label else set()
    return found


@pytest.mark.parametrize("seed", range(60))
def test_further_outputs_and_flags_change_no_figure(hcluster, small_blocks, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    monkeypatch.setenv("COLUMNS", str(rng.integers(40, 200)))
    points = blobs(rng.integers(30, 90), rng.integers(2, 5), seed)
    points = np.round(points / 2) if rng.random() < 0.4 else points
    job = f"{METHODS[seed % len(METHODS)]} {CUTS[seed // len(METHODS)]}"
    extras = [extra for extra in EXTRAS if "birch" not in job or "--tree" not in extra]
    extras += ["--plot p.svg", "--heatmap h.svg"] * (seed % 7 == 0)

    runs = {}
    for kind in ("assignments", "clusters", "scores"):
        runs[kind] = hcluster(f"{job} -f {kind}", points)
        assert runs[kind].code == 0, runs[kind].err
        for _ in range(2):
            more = " ".join(rng.choice(extras, rng.integers(1, 4), replace=False))
            assert hcluster(f"{job} -f {kind} {more}", points)[:2] == runs[kind][:2], more

    labels, table = np.array(runs["assignments"].labels), runs["clusters"]
    assert hcluster(f"{job} --append", points).labels == labels.tolist()
    assert table.column("size", int) == np.unique(labels, return_counts=True)[1].tolist()
    assert runs["scores"].column("k", int) == [labels.max()]
    if "birch" in job:
        return
    hcluster(f"{job} --tree t.nwk", points)
    newick = Path("t.nwk").read_text()
    leaves = {int(leaf) for leaf in re.findall(r"[(,](\d+):", newick)}
    heights = dict(zip(table.labels, table.column("height"), strict=True))
    for cluster, under in labelled_nodes(newick).items():
        assert under == leaves & set(np.flatnonzero(labels == cluster) + 1)
        assert heights[cluster] != ""
    uncut = hcluster(f"{METHODS[seed % len(METHODS)]} -f newick", points).out
    assert re.sub(r"cluster_\d+", "", newick) == uncut


@pytest.mark.parametrize("more", ["", "-v", "--tree t.csv"])
def test_dianas_heights_are_diameters(hcluster, more):
    assert hcluster(f"diana -k 3 -f clusters {more}", "0/1/10/12/100/103").heights == [1, 2, 3]


@pytest.mark.parametrize("split", ["farthest-pair", "splinter"])
@pytest.mark.parametrize("count", [2, 9, 30, 45])
def test_diana_stops_early_with_the_same_clusters_among_twins(hcluster, monkeypatch, split, count):
    points = np.random.default_rng(count).integers(0, 5, (50, 2))
    line = f"diana --split {split} -k {count} -f clusters"
    early = hcluster(line, points)
    monkeypatch.setattr(planner, "DIANA_SINGLE_SPLITS", 0)
    assert hcluster(line, points) == early


def test_a_refined_cluster_has_a_height_only_if_it_is_a_subtree(hcluster):
    run = hcluster("agnes -k 2 --refine -f clusters", "0/1/2/3/4/5/6/7/8/10")
    assert (run.column("size"), run.column("height")) == (["6", "4"], ["1", ""])


def test_nor_has_one_that_birch_has_corrected(hcluster):
    points = blobs(200, 2, centres=1)
    ward = hcluster("agnes --linkage ward -k 2 -f clusters", points)
    birch = hcluster("birch -k 2 -f clusters", points)
    assert birch.column("size") != ward.column("size")
    assert birch.column("height") == ["", ""]
    assert hcluster("birch -k 2 -f clusters", "0/1/10/12").heights == [1, 2]


def test_the_order_of_pairs_breaks_no_tie(hcluster):
    partners = set()
    for pairs in ("a b 5/b c 5/a c 10", "b c 5/a b 5/a c 10", "c a 10/c b 5/b a 5"):
        run = hcluster("agnes --distances --linkage complete --height 7", pairs)
        cluster = dict(zip(run.column("id"), run.labels, strict=True))
        partners.add(tuple(end for end in "ac" if cluster[end] == cluster["b"]))
    assert partners in ({("a",)}, {("c",)})


@pytest.mark.parametrize("method", [method for method in METHODS if method[0] in "ad"])
@pytest.mark.parametrize("form", ["matrix", "pairs"])
def test_the_order_of_a_matrix_changes_nothing(hcluster, method, form):
    rng = np.random.default_rng(1)
    square = squareform(pdist(rng.integers(0, 4, (30, 3)), "cityblock") / 10)

    def answers(order):
        lines = [f"s{a},s{b},{square[a, b]}" for a in order for b in order]
        if form == "matrix":
            lines = [f"s{a}," + ",".join(map(str, square[a, order])) for a in order]
        line, text = f"{method} --distances -k 6", "/".join(lines)
        run, table = hcluster(line, text), hcluster(f"{line} -f clusters", text)
        assert run.column("id") == [f"s{a}" for a in order]
        medoids = dict(zip(table.labels, table.column("medoid"), strict=True))
        medoid_of = dict(zip(run.column("id"), map(medoids.get, run.labels), strict=True))
        return medoid_of, hcluster(f"{line} -f merges", text).heights

    assert answers(rng.permutation(30)) == answers(rng.permutation(30))
