import gzip
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import Birch, KMeans
from sklearn.metrics import adjusted_rand_score

from hcluster_cli.clustering import settings
from hcluster_cli.runtime.hashing import row_hashes
from sample_data.generate import cure_paper
from tests.algorithms.support import blobs

STREAMING = ["cure --sample 300 --keep-outliers", "birch --micro-clusters 200"]


@pytest.mark.parametrize("options", ["--seed 0", "--seed 1", "--seed 2 --partitions 3"])
def test_cure_finds_the_papers_five_shapes(hcluster, options):
    points, truth = cure_paper(np.random.default_rng(0), 100_000)
    labels = np.array(hcluster(f"cure -k 5 --sample 2500 --drop-outliers {options}", points).labels)
    assert adjusted_rand_score(truth[truth != "noise"], labels[truth != "noise"]) >= 0.95


@pytest.mark.parametrize("sampling", ["random", "farthest"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_every_row_goes_to_its_nearest_representative(hcluster, small_blocks, sampling, metric):
    points, line = blobs(3000, 2), f"cure -k 4 --sample 5% --sampling {sampling} --metric {metric}"
    found = hcluster(f"{line} -f representatives", points)
    targets = np.column_stack([found.column("x0", float), found.column("x1", float)])
    embedded = points / np.linalg.norm(points, axis=1)[:, None] if metric == "cosine" else points
    nearest = np.array(found.labels)[cdist(embedded, targets).argmin(axis=1)]
    assert hcluster(line, points).labels == nearest.tolist()


def test_the_sample_is_the_rows_with_the_smallest_hashes(hcluster, small_blocks):
    run = hcluster("cure --sample 50 --seed 3", blobs(3000, 2))
    ids = {int(text) for text in run.column("left_id") + run.column("right_id") if text}
    assert ids == set(np.argsort(row_hashes(3, np.arange(3000)))[:50] + 1)


def test_a_large_file_is_sampled_for_assignments_only(hcluster, monkeypatch):
    monkeypatch.setattr(settings, "MOST_ROWS_UNSAMPLED", 100)
    monkeypatch.setattr(settings, "DEFAULT_SAMPLE", 60)
    points = blobs(101, 2)
    assert hcluster("cure -k 3", points) == hcluster("cure -k 3 --sample 60", points)
    assert hcluster("cure", points).refused(2, "--sample N", "--sample all")
    assert len(hcluster("cure --sample all", points).heights) == 100
    assert len(hcluster("cure", points[:100]).heights) == 99


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_birch_is_as_tight_as_its_peers_in_any_unit(hcluster, small_blocks, unit):
    points = blobs(8000, 3, centres=12)

    def within(labels):
        labels = np.array(labels)
        return sum(points[labels == c].var(axis=0).sum() * (labels == c).sum() for c in set(labels))

    ours = within(hcluster("birch -k 12 --micro-clusters 400", (points + 1e6) * unit).labels)
    assert ours <= within(Birch(n_clusters=12).fit_predict(points))
    assert ours <= 1.05 * KMeans(12, n_init=5, random_state=0).fit(points).inertia_


@pytest.mark.parametrize("method", STREAMING)
def test_threads_compression_and_other_outputs_change_nothing(hcluster, small_blocks, method):
    line = f"{method} -k 5 --scale zscore --append"
    expected = hcluster(f"{line} --threads 1", blobs(4000, 3))
    Path("data.gz").write_bytes(gzip.compress(Path("data.csv").read_bytes()))
    assert list(dict.fromkeys(expected.labels)) == [1, 2, 3, 4, 5]
    for more in ("data.csv --threads 3", "data.gz", "data.csv --plot p.png"):
        assert hcluster(f"{line} {more}") == expected


@pytest.mark.parametrize("method", STREAMING)
def test_several_files_and_a_bad_cell_in_the_last_block(hcluster, small_blocks, method):
    whole = hcluster(
        f"{method} -k 4", blobs(4000, 2) + np.repeat([[0], [99], [199], [299]], 1000, 0)
    )
    header, *lines = Path("data.csv").read_text().splitlines(keepends=True)
    Path("a.csv.gz").write_bytes(gzip.compress("".join([header, *lines[:1500]]).encode()))
    Path("b.csv").write_text("".join([header, *lines[1500:]]))
    assert hcluster(f"{method} -k 4 a.csv.gz b.csv") == whole
    Path("b.csv").write_text("".join([header, *lines[1500:], "1,oops\n"]))
    assert hcluster(f"{method} -k 4 a.csv.gz b.csv -o out.csv").refused(1, "b.csv, line 2502")
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("method", ["cure --sample 4", "birch"])
def test_places_cluster_across_the_date_line(hcluster, method):
    data = "lon,lat/179.9,10/-179.9,10/0,10/0.3,10/-179.5,10/0.9,10"
    assert hcluster(f"{method} -k 2 --metric haversine", data).labels == [1, 1, 2, 2, 1, 2]
