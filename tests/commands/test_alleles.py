"""Allele profiles, and Hamming's distance on text, against counts made from the definition."""

import hashlib
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

import hcluster_cli as hc
from hcluster_cli.io import arrow
from hcluster_cli.metrics.distances import condensed_matrix, distance_block
from hcluster_cli.metrics.formulas import PackedHamming
from hcluster_cli.metrics.measure import measure
from hcluster_cli.prepare.symbols import as_symbols
from hcluster_cli.runtime.work import Work

from .frames import condensed, saved, table

FAILED = ["0", "-", "", "LNF", "PLOT3", "PLOT5", "NIPH", "NIPHEM", "ALM", "ASM", "LOTSC", "PAMA"]
DISTANCES = "agnes --metric alleles -f distances"
SPELLINGS = {
    "numbers": str,
    "large numbers": lambda allele: str(2**24 + allele),
    "64-bit hashes": lambda allele: str(2**63 + allele),
    "hex hashes": lambda allele: hashlib.sha1(bytes([allele])).hexdigest(),
    "hashes like floats": lambda allele: f"{allele}e999",
}


def calls(rows=40, loci=30, spell=str, seed=0):
    rng = np.random.default_rng(seed)
    cells = np.vectorize(spell, [object])(rng.integers(1, 5, (rows, loci)).astype(object))
    cells = np.where(rng.random(cells.shape) < 0.1, "INF-" + cells, cells)
    cells = np.where(rng.random(cells.shape) < 0.1, rng.choice(FAILED, cells.shape), cells)
    ids = pd.Index([f"iso{row}" for row in range(rows)], name="FILE")
    return pd.DataFrame(cells, ids).add_prefix("locus")


def naive(frame):
    rows = [
        [None if cell in FAILED else cell.removeprefix("INF-") for cell in row]
        for row in frame.to_numpy()
    ]
    return [
        sum(a != b for a, b in zip(*pair, strict=True) if a and b) for pair in combinations(rows, 2)
    ]


@pytest.mark.parametrize("loci", [12, 31])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_distances_equal_a_naive_count(hcluster, spelling, loci):
    frame = calls(loci=loci, spell=SPELLINGS[spelling])
    expected = naive(frame)
    assert condensed(hcluster(f"{DISTANCES} {saved(frame)}")).tolist() == expected
    heights = linkage(expected, "single")[:, 2].tolist()
    assert hcluster("agnes t.csv --metric alleles").heights == heights
    assert hc.linkage(frame, "single", "alleles")[:, 2].tolist() == heights


def test_every_layout_gives_the_same_distances(hcluster, small_blocks):
    frame = calls(rows=200)
    frame.iloc[-1, 3] = "9f86d081"  # The first hash comes in the last chunk.
    expected = naive(frame)
    frame.to_parquet("t.parquet")
    frame.T.to_csv("turned.csv")
    frame.to_csv("t.tsv", sep=";")
    for source in (saved(frame), "t.parquet", "t.tsv", "turned.csv --transpose"):
        assert condensed(hcluster(f"{DISTANCES} {source}")).tolist() == expected


def test_spellings_of_one_allele(hcluster):
    data = "FILE,a/1,7/2,INF-7/3,*7/4,INF-*7/5,7.0/6,007/7,inf-7/8,lnf/9,-1/10,x/11,8"
    run = hcluster(f"{DISTANCES} --min-called 0 --na x", data)
    assert table(run)["11"].tolist() == [1] * 7 + [0] * 4


@pytest.mark.parametrize("width", [16, 61, 300])
def test_packed_points_count_alike_in_each_loop(width):
    rng = np.random.default_rng(width)
    points = rng.choice([1, 2, 65_536, 70_000, -2.5, np.nan], (70, width))
    points[:, ::2] = rng.choice([0, 1, 65_535, np.nan], points[:, ::2].shape)
    space = measure(points, "alleles")
    assert isinstance(space.formula, PackedHamming)
    expected = (np.abs(points[:, None] - points) > 0).sum(axis=2)
    for compiled in (False, True):
        for rows in (3, 70):
            found = distance_block(space.formula, space.points[:rows], space.columns(), compiled)
            assert (found == expected[:rows]).all()
    assert (condensed_matrix(space.formula, space.points, Work(1)) == squareform(expected)).all()


def test_a_column_of_too_many_values_is_not_packed():
    points = np.arange(65_537.0)[:, None] * np.ones(16)
    space = measure(points, "hamming")
    assert space.between(np.array([0]), np.array([0, 65_536])).tolist() == [[0, 1]]


def test_the_order_of_rows_breaks_no_tie(hcluster):
    frame, line = calls(rows=60), "--metric alleles --linkage average -k 5"
    first = table(hcluster(f"agnes {saved(frame)} {line}"))
    second = table(hcluster(f"agnes {saved(frame.sample(frac=1, random_state=0))} {line}"))
    assert len(first.merge(second, on="id").groupby(["cluster_x", "cluster_y"])) == 5


def test_a_row_with_few_calls_is_a_missing_row(hcluster):
    data = "FILE,a,b,c,d/A,1,1,1,1/B,2,2,2,2/half,1,1,0,LNF/poor,LNF,-,0,1"
    line = "agnes --metric alleles --height 0"
    assert hcluster(line, data).refused(1, "id poor", "1 of 4", "--min-called")
    assert hcluster(f"{line} --missing pairwise", data).refused(1, "id poor")
    assert hcluster(f"{line} --missing drop", data).column("cluster") == ["1", "2", "1", ""]
    assert hcluster(f"{line} --min-called 0.25", data).labels == [1, 2, 1, 1]
    stricter = hcluster(f"{line} --missing drop --min-called 0.75", data)
    assert stricter.column("cluster") == ["1", "2", "", ""]


def test_a_locus_that_no_row_has_counts_as_not_called(hcluster):
    data = "FILE,a,b,c,/A,1,LNF,,/B,2,LNF,,"
    assert hcluster("agnes --metric alleles", data).refused(1, "1 of 3")


def test_what_is_no_locus_rides_along(hcluster):
    frame = calls()
    described = frame.assign(country=["Peru", "Chile"] * 20, day="2026-03-01", ST=range(40))
    run = hcluster(f"{DISTANCES} {saved(described)}")
    assert (condensed(run).tolist(), run.err) == (naive(frame), "")
    run = hcluster(f"{DISTANCES} {saved(frame.assign(ward='W7'))}")
    assert "'ward' is left out" in run.err


@pytest.mark.parametrize("heading", ["ST", "#Name", "Isolate", "Nummer"])
def test_numbers_in_the_first_column_are_ids(hcluster, heading):
    frame = calls().set_axis(pd.Index(range(900, 100, -20), name=heading))
    run = hcluster(f"{DISTANCES} {saved(frame)}")
    assert (run.column("id")[0], condensed(run).tolist()) == ("900", naive(frame))


@pytest.mark.parametrize(
    ("options", "data", "code", "words"),
    [
        ("", "FILE,a,b/A,1,1/B,2,FAILED/C,2,2", 1, ["line 3", "'FAILED'", "--na"]),
        ("", "FILE,a,b/A,1,1/B,2,1.5/C,2,2", 1, ["line 3", "'1.5'"]),
        ("", "A,INF-1,LNF,1/B,2,1,1/C,2,2,1", 1, ["--no-header"]),
        ("--scale zscore", "FILE,a/A,1", 2, ["--scale"]),
        ("--missing mean", "FILE,a/A,1", 2, ["--missing mean"]),
        ("--metric hamming --min-called 0.9", "FILE,a/A,1", 2, ["--min-called"]),
    ],
)
def test_refusals(hcluster, options, data, code, words):
    assert hcluster(f"agnes --metric alleles {options}", data).refused(code, *words)


@pytest.mark.parametrize("spelling", ["numbers", "hex hashes"])
def test_a_model_labels_new_isolates(hcluster, spelling):
    frame = calls(spell=SPELLINGS[spelling])
    line = "--metric alleles -k 6 --min-called 0.6 --save-model m"
    labels = np.array(hcluster(f"agnes {saved(frame[:30])} {line}").labels)
    assert hcluster("assign m t.csv").labels == labels.tolist()
    found = table(hcluster(f"assign m {saved(frame[30:].iloc[:, ::-1])}"))
    assert found["distance"].tolist() == squareform(naive(frame))[30:, :30].min(axis=1).tolist()
    assert hc.load("m").assign(frame[30:]).tolist() == found["cluster"].tolist()
    frame.iloc[-1, :13] = "LNF"
    assert hcluster(f"assign m {saved(frame)}").refused(1, "id iso39")


def test_hashes_never_change():
    """Saved models hold them."""
    found = as_symbols(arrow.from_strings(["9f86d081", "", "9f86d081"] * 200))
    assert {float.hex(own) for own in found[::3]} == {"-0x1.8bc693558f24bp-442"}
    assert as_symbols(arrow.from_strings(["9f86d081"]))[0] == found[0]


def test_a_profile_names_alleles_as_the_file_does(hcluster):
    data = "FILE,a,b/A,INF-7,c0ffee/B,7,c0ffee/C,2,decade"
    found = table(hcluster("agnes --metric alleles -k 2 -f profile", data)).query("value == 1")
    assert sorted(found["level"]) == ["2", "7", "c0ffee", "decade"]


@pytest.mark.parametrize("width", [5, 40])
def test_hamming_compares_text(hcluster, width):
    codes = np.random.default_rng(0).integers(0, 5, (30, width))
    ids = pd.Index([f"s{row}" for row in range(30)], name="id")
    frame = pd.DataFrame(np.array(list("ACGT-"))[codes], ids).add_prefix("site")
    frame["site0"] = codes[:, 0]
    frame["site1"] = np.array(["1", "2", "3", "4", "INF-5"])[codes[:, 1]]
    expected = pdist(codes, "hamming")
    frame.T.to_csv("turned.csv", index_label="id")
    for source in (saved(frame), "turned.csv --transpose"):
        found = condensed(hcluster(f"agnes {source} --metric hamming -f distances"))
        np.testing.assert_allclose(found, expected)
    heights = hc.linkage(frame, "single", "hamming")[:, 2]
    np.testing.assert_allclose(heights, linkage(expected, "single")[:, 2])


def test_hamming_meets_a_word_late(hcluster, small_blocks):
    frame = pd.DataFrame(np.random.default_rng(0).integers(1, 3, (120, 300))).add_prefix("x")
    expected = frame.copy()
    expected.iloc[-1, 5] = 9
    frame = expected.astype(str).replace("9", "other")
    found = condensed(hcluster(f"agnes {saved(frame)} --metric hamming -f distances"))
    np.testing.assert_allclose(found, pdist(expected, "hamming"))


def test_a_gap_in_transposed_text_is_not_filled(hcluster):
    data = "id,a,b,c/p1,A,C,1/p2,A,G,/p3,T,T,2"
    assert hcluster("agnes --metric hamming --transpose --missing mean", data).refused(1, "missing")
