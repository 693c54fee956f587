"""`--bootstrap` and `--stability`, against SciPy on the same resamples."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from scipy.stats import norm

import hcluster_cli as hc
from hcluster_cli.clustering.resampling import drawn_counts
from hcluster_cli.dendrogram.support import fitted_support

from .frames import amounts, saved, table, with_gaps


def samples(rows=12, width=40, seed=0):
    """Three groups that are just far enough apart to be in doubt."""
    rng = np.random.default_rng(seed)
    values = 9 + rng.normal(size=(3, width))[np.arange(rows) % 3] * 0.7
    return amounts(rows, width) * 0 + values + rng.normal(size=(rows, width))


def clades(Z):
    members = [frozenset([leaf]) for leaf in range(len(Z) + 1)]
    for left, right in Z[:, :2].astype(int):
        members.append(members[left] | members[right])
    return members[len(Z) + 1 :]


def naive_support(Z, points, tree_of, repeats):
    width, wanted = points.shape[1], clades(Z)
    sizes, found = [width * tenths // 10 for tenths in range(5, 15)], np.zeros((len(Z), 10))
    for scale, size in enumerate(sizes):
        for counts in drawn_counts(0, range(scale * repeats, (scale + 1) * repeats), size, width):
            seen = set(clades(tree_of(np.repeat(points, counts, axis=1))))
            found[:, scale] += [clade in seen for clade in wanted]
    return fitted_support(found, np.full(10, repeats), np.array(sizes) / width)


def pairwise_correlation(points):
    return squareform(1 - pd.DataFrame(points.T).corr().to_numpy(), checks=False)


@pytest.mark.parametrize(
    ("method", "metric"),
    [
        *((method, "euclidean") for method in ("single", "ward", "centroid", "weighted")),
        *(("average", metric) for metric in ("correlation", "cosine", "braycurtis", "canberra")),
        ("ward", "cityblock"),
        ("complete", "sqeuclidean"),
    ],
)
def test_support_is_that_of_scipys_trees(method, metric):
    points = samples().to_numpy()
    Z, *found = hc.bootstrap(points, method, metric, 15)
    wanted = naive_support(Z, points, lambda own: hierarchy.linkage(pdist(own, metric), method), 15)
    assert np.allclose(found, wanted)
    assert ((wanted.au > 0.05) & (wanted.au < 0.95)).any()


def test_support_with_gaps_and_for_methods_without_batches():
    points, gapped = samples().to_numpy(), with_gaps(samples()).to_numpy()
    for table_, options, tree_of in [
        (
            gapped,
            {"metric": "correlation", "missing": "pairwise"},
            lambda own: hierarchy.linkage(pairwise_correlation(own), "average"),
        ),
        (points, {"method": "diana"}, hc.diana),
        (points, {"metric": "spearman"}, lambda own: hc.linkage(own, "average", "spearman")),
    ]:
        Z, *found = hc.bootstrap(table_, resamples=10, **options)
        assert np.allclose(found, naive_support(Z, table_, tree_of, 10))


def test_the_fit_finds_a_known_distance_and_curvature():
    scales, (v, c) = np.arange(5, 15) / 10, (-0.9, 0.4)
    shares = np.array([norm.sf(v * scales**0.5 + c / scales**0.5), np.ones(10), np.zeros(10)])
    au, bp = fitted_support(shares * 1000, np.full(10, 1000), scales)
    assert au == pytest.approx([norm.cdf(c - v), 1, 0])
    assert bp == pytest.approx([norm.cdf(-v - c), 1, 0])


def test_draws_are_even_and_independent():
    counts = drawn_counts(3, range(4000), 50, 50)
    assert (counts.sum(axis=1) == 50).all()
    assert np.abs(counts.mean(axis=0) - 1).max() < 0.07
    assert (counts == 0).mean() == pytest.approx(0.98**50, abs=0.005)


def test_repeated_rows_are_as_their_weights():
    frame, weights = samples(), np.arange(12) % 3 + 1
    _, au, _ = hc.bootstrap(frame, "ward", resamples=30, weights=weights)
    _, repeated, _ = hc.bootstrap(np.repeat(frame.to_numpy(), weights, 0), "ward", resamples=30)
    assert repeated == pytest.approx([1] * 12 + au.tolist())


def test_each_output_has_the_support(hcluster):
    job = f"agnes {saved(samples())} --linkage average --bootstrap 50"
    merges = table(hcluster(job))
    assert np.allclose(merges[["au", "bp"]].T, hc.bootstrap(samples(), resamples=50)[1:])
    clusters = table(hcluster(f"{job} -k 3 -f clusters --tree t.nwk"))
    assert len(clusters.merge(merges, on=["height", "size", "au", "bp"])) == 3
    labels = re.findall(r"\)([^:;]*)", Path("t.nwk").read_text())
    assert sorted(map(float, labels)) == pytest.approx(sorted(merges.au), abs=0.00051)
    hcluster(f"{job} -o tree.csv")
    plain = hcluster("agnes t.csv --linkage average -k 3")
    assert hcluster("cut tree.csv -k 3").labels == plain.labels


@pytest.mark.parametrize("option", ["--bootstrap 40", "--stability 20"])
def test_only_the_seed_changes_the_figures(hcluster, option):
    frame, job = samples(18), f"--linkage ward -k 3 -f clusters {option}"
    first = hcluster(f"agnes {saved(frame)} {job} --threads 1")
    assert first == hcluster(f"agnes t.csv {job} --threads 3")
    assert first != hcluster(f"agnes t.csv {job} --seed 1")
    shuffled = hcluster(f"agnes {saved(frame.sample(frac=1, random_state=0))} {job}")
    figures = [
        table(run).set_index("medoid").sort_index().iloc[:, 2:5] for run in (first, shuffled)
    ]
    assert np.allclose(*figures)


def test_resamples_without_a_distance_are_left_out_or_refused(hcluster):
    frame = samples()
    frame.iloc[0, 3:] = 0
    job = "--metric correlation --linkage average --bootstrap 40"
    run = hcluster(f"agnes {saved(frame)} {job}")
    assert (run.code, "not counted" in run.err) == (0, True)
    frame.iloc[0, 1:] = frame.iloc[1, :-1] = 0
    assert hcluster(f"agnes {saved(frame)} {job}").refused(1, "nearly constant", "--stability")


def test_stability_is_that_of_scipys_clusters():
    points = np.random.default_rng(0).normal(size=(40, 3))
    points = points[np.argsort(points[:, 0])]
    labels, found = hc.stability(points, "average", k=5, resamples=30)
    wanted = np.zeros(6)
    for counts in drawn_counts(0, range(30), 40, 40):
        old = labels[counts > 0]
        new = hierarchy.fcluster(hierarchy.linkage(points[counts > 0], "average"), 5, "maxclust")
        for own in range(1, 6):
            pairs = [(old == own, new == other) for other in set(new)]
            wanted[own] += max((a & b).sum() / (a | b).sum() for a, b in pairs) / 30
    assert np.isnan(found[0])
    assert found[1:] == pytest.approx(wanted[1:])


@pytest.mark.parametrize(
    "job",
    [
        "agnes --linkage ward -k 3 --refine",
        "agnes --height 8 --min-size 3",
        "agnes --metric gower -k auto",
        "diana -k 3 --split splinter",
        "cure -k 3 --sample 40",
        "birch -k 3 --micro-clusters 20",
    ],
)
def test_far_groups_are_stable_under_every_method(hcluster, job):
    points = np.random.default_rng(0).normal(size=(90, 2)) + 30 * np.eye(3, 2)[np.arange(90) % 3]
    run = hcluster(f"{job} --stability 10 -f clusters", points)
    assert run.column("stability", float) == [1, 1, 1]


def test_stability_of_given_distances_is_that_of_their_points(hcluster):
    frame = amounts(30).sort_values("x0").set_axis([f"r{row:02}" for row in range(30)])
    hcluster(f"agnes {saved(frame)} -f distances -o square.csv")
    job = "--linkage complete -k 6 --stability 20 -f clusters"
    given = hcluster(f"agnes square.csv --distances {job}").column("stability", float)
    assert given == hcluster(f"agnes t.csv {job}").column("stability", float)
    assert min(given) < 1


def test_a_resample_may_have_fewer_clusters_than_k(hcluster):
    for cut in ("-k 16", "-k 3 --min-size 5"):
        found = table(hcluster(f"agnes points.csv {cut} --stability 20 -f clusters")).stability
        assert 0 < found.min() < 1


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("iris.csv --bootstrap 10", 1, "--stability"),
        ("iris.csv --bootstrap 10 -k 3", 2, "-f clusters"),
        ("iris.csv --bootstrap 10 --metric mahalanobis", 2, "repeats columns"),
        ("snps.tsv --distances --bootstrap 10", 2, "--stability"),
        ("iris.csv --stability 10", 2, "one cut"),
        ("iris.csv --stability 10 -k 3", 2, "--format clusters"),
        ("iris.csv --bootstrap 2000000", 2, "at most"),
    ],
)
def test_what_cannot_be_resampled_is_refused(hcluster, line, code, words):
    assert hcluster(f"agnes {line}").refused(code, words)
