"""`--approximate`, the notice before a long exact job, and `hcluster compile`."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score

import hcluster_cli as hc
from hcluster_cli.algorithms import duration, planner
from tests.algorithms.support import blobs


@pytest.fixture
def wide(monkeypatch):
    """A table that is approximated, small as it is."""
    monkeypatch.setattr(planner, "_EXACT_ROWS", 0)
    points = blobs(1500, 70).astype(np.float32)
    np.save("wide.npy", points)
    return points


def test_an_approximate_tree_is_cut_scored_drawn_and_stored_like_any_other(hcluster, wide):
    line = "agnes wide.npy --linkage ward --approximate"
    run = hcluster(f"{line} -k 4 -v --tree tree.csv --plot plot.svg")
    assert "among likely neighbours" in run.err
    assert adjusted_rand_score(run.labels, hc.cut(hc.linkage(wide, "ward"), k=4)) == 1
    assert "approximate" in Path("plot.svg").read_text()
    assert hcluster("cut tree.csv -k 4").labels == run.labels == hcluster(f"{line} -k 4").labels
    (score,) = hcluster(f"{line} -k 4 -f scores").column("calinski_harabasz", float)
    assert score == pytest.approx(calinski_harabasz_score(wide, run.labels), rel=1e-4)


@pytest.mark.parametrize(
    ("linkage", "metric"), [("ward", "euclidean"), ("single", "cosine"), ("average", "correlation")]
)
def test_python_gives_the_commands_approximate_tree(hcluster, wide, linkage, metric):
    run = hcluster(f"agnes wide.npy --approximate --linkage {linkage} --metric {metric}")
    before = wide.copy()
    assert hc.linkage(wide, linkage, metric, approximate=True)[:, 2].tolist() == run.heights
    np.testing.assert_array_equal(wide, before)


@pytest.mark.parametrize(
    "options",
    [
        "--linkage complete",
        "--linkage centroid",
        "--linkage average",
        "--metric manhattan",
        "--missing pairwise",
        "--distances",
    ],
)
def test_what_cannot_be_approximated_is_a_usage_error(hcluster, options):
    assert hcluster(f"agnes iris.csv --approximate {options}").refused(2, "--approximate")


@pytest.mark.parametrize(
    ("line", "way"),
    [
        ("agnes --linkage ward", "Quicker: --approximate;"),
        ("agnes --linkage complete", "--approximate with --linkage ward"),
        ("diana --split splinter", "--split farthest-pair"),
        ("cure", "a smaller --sample"),
    ],
)
def test_a_long_exact_job_says_so_and_names_quicker_ways(hcluster, monkeypatch, line, way):
    points = blobs(900, 20)
    plain = hcluster(line, points)
    assert plain.err == ""
    monkeypatch.setattr(duration, "_MOST_SECONDS_PER_TERM", 1.0)
    monkeypatch.setattr(duration, "_seconds_per_term", lambda: 1e-4)
    told = hcluster(line, points)
    assert told.err.startswith("hcluster: the exact tree will take about ")
    assert way in told.err
    assert told.out == plain.out
    assert hcluster(f"{line} -q", points).err == ""


def command(line, cache):
    settings = {**os.environ, "NUMBA_CACHE_DIR": str(cache), "TMPDIR": str(Path.cwd() / "tmp")}
    Path("tmp").mkdir(exist_ok=True)
    arguments = [Path(sys.executable).with_name("hcluster"), *line.split()]
    return subprocess.run(arguments, env=settings, capture_output=True, text=True)


def test_after_compile_a_large_job_compiles_nothing(folder):
    cache = folder / "cache"
    Path("hcluster_cli.py").write_text("raise SystemExit('another copy ran')")
    filled = command("compile --metric hamming", cache)
    assert (filled.returncode, filled.stdout) == (0, "")
    assert str(cache) in filled.stderr
    assert not list(Path("tmp").iterdir())
    entries = set(cache.rglob("*.nbc"))
    np.save("votes.npy", np.random.default_rng(0).integers(3, size=(6000, 25)))
    for job in ("agnes --linkage average -k 4", "agnes", "diana"):
        assert command(f"{job} votes.npy --metric hamming", cache).returncode == 0
    assert set(cache.rglob("*.nbc")) == entries != set()


def test_compile_fails_where_nothing_can_be_kept(folder):
    failed = command("compile", folder / "iris.csv")
    assert failed.returncode == 1
    assert "NUMBA_CACHE_DIR" in failed.stderr
