"""--save-model and assign."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from hcluster_cli.choices import (
    BIRCH_METRICS,
    CURE_METRICS,
    LINKAGES,
    METRICS,
    METRICS_WITH_MEANS,
    PAIRWISE_METRICS,
)
from hcluster_cli.io import target
from hcluster_cli.metrics.measure import measure
from hcluster_cli.neighbors import search
from tests.algorithms.support import WORK
from tests.commands.frames import amounts, saved, table, with_gaps
from tests.conftest import ROOT

STORED = ROOT / "tests" / "formats" / "stored"
JOBS = [
    *(f"agnes --linkage {name} -k 4" for name in LINKAGES),
    *(f"agnes --linkage average -k 6 --metric {name}" for name in METRICS),
    *(f"agnes --linkage ward -k 4 --refine --metric {name}" for name in METRICS_WITH_MEANS),
    *(f"birch -k 5 --micro-clusters 30 --metric {name}" for name in BIRCH_METRICS),
    *(f"cure -k 4 --sample 50 --metric {name}" for name in CURE_METRICS),
    "agnes --metric minkowski --p 150 --height 4",
    "agnes --metric minkowski --p inf --height 0",
    "agnes --height 3 --min-size 3",
    "agnes --height 3 --min-size 3 --refine",
    "agnes --height 0.01 --min-size 99 --refine",
    "agnes --linkage ward -k auto --transform hellinger --scale robust",
    "agnes --linkage ward -k 3 --transform logcpm --top-rows 30 --metric correlation",
    "agnes -k 3 --transform logcpm --top-rows 30 --transpose --transform clr --scale zscore",
    "agnes -k 3 --linkage ward --weights x7 --metric mahalanobis",
    "diana -k 4",
    "diana -k 4 --split splinter --refine",
    "cure -k 4",
    "cure -k 3 --drop-outliers",
    "cure -k 3 --sample 40 --refine --scale minmax",
    "birch --height 30 --min-size 8 --micro-clusters 40",
    "birch -k 3 --transform sqrt --scale robust --plot p.png",
]


def labels_of(run):
    return run.column("id"), run.column("cluster")


@pytest.mark.parametrize("job", JOBS)
def test_the_original_file_gets_its_own_labels(hcluster, small_blocks, job):
    frame = amounts(150, 2 if "haversine" in job else 8).clip(upper=80)
    frame = frame.round() + 1 if "alleles" in job else frame
    frame = frame.round() % 3 if "hamming" in job or "jaccard" in job else frame
    expected = hcluster(f"{job} {saved(frame)} --save-model m")
    assert labels_of(hcluster("assign m t.csv")) == labels_of(expected)
    shuffled = frame.iloc[::-1, ::-1].assign(**{} if "transpose" in job else {"further": 1.5})
    found = hcluster(f"assign m {saved(shuffled)}")
    assert [own[::-1] for own in labels_of(found)] == list(labels_of(expected))


@pytest.mark.parametrize("metric", [own for own in PAIRWISE_METRICS if own != "alleles"])
def test_rows_with_gaps_get_their_own_labels(hcluster, metric):
    frame = with_gaps(amounts(60, 14), 0.15)
    frame.iloc[1] = frame.iloc[0].where(np.arange(14) > 3)  # These two are 0 apart.
    line = f"agnes {saved(frame)} --metric {metric} --missing pairwise --linkage complete -k 60"
    expected = hcluster(f"{line} --save-model m").labels
    found = hcluster("assign m t.csv")
    assert found.labels == expected
    assert set(found.column("distance")) == {"0"}


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine", "canberra", "mahalanobis"])
def test_new_rows_take_the_nearest_stored_row_as_the_model_prepares_them(hcluster, metric):
    old, new = with_gaps(amounts(80)), with_gaps(amounts(30, seed=1))
    options = f"--transform log --missing median --scale zscore --metric {metric}"
    labels = np.array(hcluster(f"agnes {saved(old)} {options} -k 9 --save-model m").labels)
    old, new = (np.log1p(own).fillna(np.log1p(old).median()) for own in (old, new))
    old, new = ((own - old.mean()) / old.std() for own in (old, new))
    settings = {"VI": np.linalg.inv(old.cov())} if metric == "mahalanobis" else {}
    distances = cdist(new, old, metric, **settings)
    found = table(hcluster(f"assign m {saved(with_gaps(amounts(30, seed=1)))}"))
    assert list(found) == ["id", "cluster", "distance"]
    assert found.cluster.tolist() == labels[distances.argmin(axis=1)].tolist()
    np.testing.assert_allclose(found.distance, distances.min(axis=1))


def test_refined_clusters_keep_means_and_no_rows(hcluster):
    old, new = amounts(), amounts(seed=1)
    labels = hcluster(f"agnes {saved(old)} --linkage ward -k 4 --refine --save-model m").labels
    assert json.loads(Path("m").read_bytes().partition(b"\n")[0])["holds_rows"] is False
    distances = cdist(new, old.groupby(labels).mean())
    found = table(hcluster(f"assign m {saved(new)}"))
    assert found.cluster.tolist() == (distances.argmin(axis=1) + 1).tolist()
    np.testing.assert_allclose(found.distance, distances.min(axis=1))
    assert "60 of the table's rows" in hcluster("agnes t.csv -k 4 --save-model m -v").err
    assert b'"holds_rows":true' in Path("m").read_bytes()
    assert b"r17" not in Path("m").read_bytes()


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev"])
@pytest.mark.parametrize(("targets", "width"), [(1, 1), (40, 2), (3000, 2), (900, 7), (300, 20)])
def test_every_search_finds_the_first_nearest(monkeypatch, metric, targets, width):
    rng = np.random.default_rng(targets)
    stored, points = (rng.integers(-9, 9, (count, width)) / 2 for count in (targets, 400))
    points[-1] = 1e13
    distances = cdist(points, stored, metric)
    for compiled, visited in ((False, 1), (True, 1), (True, 0)):
        monkeypatch.setattr(search, "worth_compiling", lambda _, answer=compiled: answer)
        monkeypatch.setattr(search, "visited_fraction", lambda _, answer=visited: answer)
        index = search.TargetSearch(measure(stored, metric), 400, WORK)
        assert index.nearest(points[:-1])[0].tolist() == distances[:-1].argmin(axis=1).tolist()
        np.testing.assert_allclose(index.nearest(points)[1], distances.min(axis=1))


@pytest.mark.parametrize("offset", [0, 1e9])
def test_leading_axes_find_the_same_rows(offset):
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(128, 128)) / np.arange(1, 129)[:, None]
    stored, points = (rng.normal(size=(count, 128)) @ mixing + offset for count in (4000, 900))
    stored[3000:3050], points[:80] = stored[:50], stored[:80]
    points[500:] += rng.normal(size=(400, 128)) * 9  # For these, the axes prove nothing.
    index = search.TargetSearch(measure(stored, "euclidean"), 10**6, WORK)
    assert "principal axes" in index.description
    assert index.nearest(points)[0].tolist() == cdist(points, stored).argmin(axis=1).tolist()


@pytest.mark.parametrize(
    ("fitted", "given", "labels"),
    [
        ("--height 2", "", [1, 1, 0, 2]),
        ("--height 2 --linkage average", "", [1, 1, 0, 2]),
        ("--height 2 --linkage ward", "", [1, 1, 1, 2]),
        ("-k 2", "", [1, 1, 1, 2]),
        ("-k 2", "--max-distance 0.5", [1, 0, 0, 2]),
        ("--height 2", "--max-distance none", [1, 1, 1, 2]),
    ],
)
def test_a_row_beyond_reach_is_cluster_0(hcluster, fitted, given, labels):
    hcluster(f"agnes {fitted} --save-model m", "x/0/1/10/11")
    assert hcluster(f"assign m {given}", "x/0.5/3/3.1/11").labels == labels


@pytest.mark.parametrize(
    "job", ["agnes", "agnes --refine", "agnes --metric manhattan", "birch", "agnes --metric gower"]
)
def test_a_new_level_is_one_from_all_levels(hcluster, job):
    hcluster(f"{job} -k 2 --categories c --save-model m", "x,c/0,a/0,a/9,b/9,b")
    run = hcluster("assign m", "c,x/b,9/ A,0/new,0/new,9")
    assert run.labels == [2, 1, 1, 2]
    far = 0.5 if "gower" in job else 1
    assert run.column("distance", float) == pytest.approx([0, 0, far, far])
    assert "'c' has 'new' in 2 rows" in run.err


def test_gower_tells_the_sides_apart_beyond_its_range(hcluster):
    hcluster("agnes --metric gower -k 2 --save-model m", "x,c/1,u/2,u/10,u/11,u")
    run = hcluster("assign m", "x,c/21,u/1011,v/-19,u")
    assert run.labels == [2, 2, 1]
    assert run.column("distance", float) == pytest.approx([0.5, 50.5, 1])


def test_a_new_file_is_read_by_what_the_model_knows(hcluster):
    old = "id;day;n;site/a;25.03.2020;1;u/b;04.03.2020;-9;u/c;01.12.2020;3;v"
    hcluster("agnes -c day,n --na -9 --missing mean -k 3 --save-model m", old)
    run = hcluster("assign m", "Monthly export//SITE,N,Day/w,-9,04.03.2020/x,3,01.12.2020")
    assert run.out == "id,cluster,distance\n1,2,0\n2,3,0\n"
    assert hcluster("assign m", "day,n,id/2020-03-04,,z").out.endswith("z,2,0\n")


@pytest.mark.parametrize("name", ["new.parquet", "new.jsonl", "new.csv.gz", "new.xlsx"])
def test_any_kind_of_file_with_appended_cells(hcluster, name):
    line = "agnes customers.csv --missing drop --categories plan --scale zscore -k 3"
    expected = table(hcluster(f"{line} --append --save-model m.gz"))
    assert hcluster(f"{line} --keep plan,orders,income,age -o {name}").code == 0
    found = table(hcluster(f"assign m.gz {name} --append"))
    assert found.cluster_2.equals(expected.cluster)
    assert list(found)[-3:] == ["cluster", "cluster_2", "distance"]


@pytest.mark.parametrize("second", ["b.csv", "b.parquet"])
def test_each_file_has_its_own_order_of_columns(hcluster, small_blocks, second):
    frame = amounts(700).round(2).assign(plan=list("abc") * 233 + ["a"]).reset_index()
    frame.to_csv("t.csv", index=False)
    hcluster("agnes t.csv --categories plan --linkage ward -k 4 --save-model m")
    frame[:300].to_csv("a.csv", index=False)
    rest = frame[300:].iloc[:, ::-1].rename(columns=str.upper)
    rest.to_csv(second, index=False) if "csv" in second else rest.to_parquet(second, index=False)
    expected = table(hcluster("assign m t.csv --append"))
    assert table(hcluster(f"assign m a.csv {second} --append")).equals(expected)
    if "parquet" in second:
        frame[300:].to_parquet(second, index=False)
        assert table(hcluster(f"birch a.csv {second} -k 2 --append")).iloc[:, :-1].equals(frame)


def test_arrays_go_by_position_and_lists_by_length(hcluster):
    points = amounts(50, 6).to_numpy(np.float32)
    np.save("a.npy", points)
    np.save("wider.npy", np.hstack([points, points]))
    expected = hcluster("agnes a.npy -k 3 --save-model m").labels
    assert hcluster("assign m a.npy").labels == expected
    assert hcluster("assign m wider.npy").refused(1, "12 columns")
    pd.DataFrame({"v": list(points)}).to_parquet("a.parquet")
    pd.DataFrame({"v": list(points[:, :5])}).to_parquet("short.parquet")
    assert hcluster("agnes a.parquet -k 3 --save-model m").labels == expected
    assert hcluster("assign m a.parquet").labels == expected
    assert hcluster("assign m short.parquet").refused(1, "'v'", "5 numbers")


def test_a_stored_tree_gives_a_model(hcluster):
    expected = hcluster("agnes iris.csv --linkage ward --scale zscore -k 3 --tree t.nwk").labels
    assert hcluster("cut t.nwk --data iris.csv --scale zscore -k 3 --save-model m").code == 0
    assert hcluster("assign m iris.csv").labels == expected
    line = "cut t.nwk --data iris.csv --scale zscore --height 10 --save-model m"
    assert "--max-distance 10." in hcluster(line).err


@pytest.mark.parametrize("output", ["", "-o out.csv"])
@pytest.mark.parametrize(
    ("last", "words"),
    [
        ("-1,2", ["line 1502", "'x'", "negative"]),
        ("0,0", ["line 1502", "zeros"]),
        ("1,", ["line 1502", "'y'", "--missing drop."]),
        ("1,oops", ["line 1502", "'oops'"]),
    ],
)
def test_a_late_bad_row_leaves_nothing_written(hcluster, small_blocks, output, last, words):
    hcluster("agnes -k 2 --transform log --metric cosine --save-model m", "x,y/1,2/3,1/5,9")
    run = hcluster(f"assign m {output}", "x,y/" + "1,2/" * 1500 + last)
    assert run.refused(1, *words)
    assert "--exclude" not in run.err
    assert not Path("out.csv").exists()


def test_a_late_row_that_changes_how_the_file_is_read(hcluster, small_blocks):
    hcluster("agnes -k 2 --save-model m", "x,y/1,2/3,1/5,9")
    rows = "/".join(f"n{row};{row % 7};1" for row in range(30_000))
    run = hcluster("assign m", f"tag;x;y/{rows}/n5;1;2,5")
    assert run.column("id") == list(map(str, range(1, 30_002)))
    assert run.out.endswith("30001,1,0.5\n")
    assert run.err == ""


def test_output_that_waits_in_a_file_is_whole(hcluster, small_blocks, monkeypatch):
    hcluster(f"agnes {saved(amounts(900))} -k 3 --save-model m")
    expected = hcluster("assign m t.csv --append")
    monkeypatch.setattr(target, "_BYTES_HELD", 1000)
    assert hcluster("assign m t.csv --append") == expected


def test_missing_columns_and_cells(hcluster):
    hcluster("agnes -k 2 --save-model m", "x,y,z/1,2,3.5/3,1,0/5,9,2")
    assert hcluster("assign m", "z,x,w/1,2,3").refused(1, "lacks the column 'y'")
    assert hcluster("assign m", "z,x,y,x/1,2,3,4").refused(1, "2 columns named 'x'")
    assert hcluster("assign m --missing drop", "z,x,y/1,2,").out == "id,cluster,distance\n1,,\n"
    assert hcluster("assign m", "x,y,z/1,2,1e200").refused(1, "line 2")


def test_a_damaged_or_newer_model_is_refused(hcluster):
    hcluster("agnes points.csv -k 3 --scale zscore --save-model m")
    whole = Path("m").read_bytes()
    for at in range(0, len(whole), 7):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            Path("bad").write_bytes(damaged)
            assert hcluster("assign bad points.csv").refused(1, "bad")
    Path("bad").write_bytes(whole.replace(b'"version":1', b'"version":2'))
    assert hcluster("assign bad points.csv").refused(1, "version 2", "Upgrade")
    assert hcluster("assign points.csv m").refused(1, "no model")
    assert hcluster("agnes m").refused(1, "hcluster assign")


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("agnes points.csv --save-model m", "one cut"),
        ("agnes points.csv -k 2,3 --save-model m", "one cut"),
        ("agnes snps.tsv --distances -k 2 --save-model m", "table of points"),
        ("cut t.csv -k 2 --save-model m", "--data"),
        ("assign points.csv iris.csv -o points.csv", "also the input"),
        ("assign m iris.csv -o t.nwk", "a table"),
        ("assign - -", "only once"),
    ],
)
def test_impossible_models(hcluster, line, word):
    assert hcluster(line).refused(2, word)


def test_the_model_depends_on_neither_threads_nor_the_order_of_rows(hcluster):
    frame, line = with_gaps(amounts()), "agnes t.csv -k 1 --missing median --scale zscore"
    saved(frame)
    hcluster(f"{line} --save-model a --threads 1 -o {os.devnull}")
    saved(frame.iloc[::-1])
    hcluster(f"{line} --save-model b --threads 3")
    assert Path("a").read_bytes() == Path("b").read_bytes()


@pytest.mark.parametrize("path", sorted(STORED.glob("*.model")), ids=lambda path: path.name)
def test_stored_models_still_open(hcluster, path):
    found = table(hcluster(f"assign {path} {STORED / 'newcomers.csv'}"))
    pd.testing.assert_frame_equal(found, pd.read_csv(path.with_suffix(".csv")), rtol=1e-9)
