"""Similarities, absent pairs, two directions, and the further forms of distances."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

ANI = "3/A/B\t99.9/C\t80.1\t80.2"


def test_blanks_before_commas(hcluster):
    text = ",a ,b ,c/a ,0 ,7 ,12/b ,7 ,0 ,9/c ,12 ,9 ,0"
    assert hcluster("agnes --distances", text).heights == [7, 9]


@pytest.mark.parametrize(
    "text",
    [
        ANI,
        ",A,B,C/A,100,99.9,80.1/B,99.9,100,80.2/C,80.1,80.2,100",
        "100,99.9,80.1/99.9,100,80.2/80.1,80.2,100",
        "100/99.9,100/80.1,80.2,100",
        "A,100/B,99.9,100/C,80.1,80.2,100",
        "A,100,99.9,80.1/B,100,80.2/C,100",
        "3/A 100 99.9 80.1/B 99.9 100 80.2/C 80.1 80.2 100",
        "A B 99.9/A C 80.1/B C 80.2",
        "A A 99.99/A B 99.9/A C 80.1/B C 80.2",
        "query,reference,ANI/A,B,99.9/A,C,80.1/B,C,80.2",
        "99.9/80.1/80.2",
    ],
)
def test_similarities_in_every_form(hcluster, text):
    assert hcluster("agnes --similarities", text).heights == [0.1, 19.8]
    assert hcluster("agnes --distances -k 2", text).refused(1, "--similarities", "--force")
    assert hcluster("agnes --distances --force", text).heights == [80.1, 80.2]


def test_a_height_is_met_exactly(hcluster):
    assert hcluster("agnes --similarities --height 0.05", "a b 0.95/b c 0.9").labels == [1, 1, 2]
    assert hcluster("diana --similarities", "a b 1.0000001/a c -1/b c 0").heights == [0, 2]


@pytest.mark.parametrize(
    "text",
    [
        "from,to,km/A,B,99.9/A,C,80.1/B,C,80.2",
        "A A 0/A B 99.9/A C 80.1/B C 80.2",
        "A,0/B,99.9,0/C,80.1,80.2,0",
        "A B 99/A C 80/B C 81",
    ],
)
def test_distances_that_only_lie_in_the_range_of_identities(hcluster, text):
    assert hcluster("agnes --distances -k 2", text).labels == [1, 2, 1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a b 100.5/a c 1", ["line 1", "above 100"]),
        ("a,100,101/b,101,100", ["line 1", "above 100"]),
        ("a,0,0.2/b,0.2,0", ["--distances"]),
        ("a a 0/a b 0.2", ["--distances"]),
        ("one,other,distance/a,b,0.2", ["--distances"]),
    ],
)
def test_what_is_no_similarity(hcluster, text, words):
    assert hcluster("agnes --similarities", text).refused(1, *words)


@pytest.mark.parametrize("text", ["a b 96/b a 94/c b 90", ",a,b,c/a,100,96,NA/b,94,100,/c,,90,100"])
def test_directions_are_averaged_and_an_absent_pair_is_unlike(hcluster, text):
    job = "agnes --similarities --linkage complete"
    assert hcluster(job, text).heights == [5, 100]
    assert hcluster(f"{job} --absent 30 --symmetrize min", text).heights == [4, 30]


@pytest.mark.parametrize("text", ["a b 2/b a 4/b c 7", ",a,b,c/a,0,2,/b,4,0,7/c,,7,0"])
def test_absent_pairs_and_two_directions_of_distances(hcluster, text):
    assert hcluster("agnes --distances", text).refused(1, "--symmetrize")
    for how, height in (("min", 2), ("mean", 3), ("max", 4)):
        job = f"agnes --distances --symmetrize {how}"
        assert hcluster(job, text).refused(1, "--absent")
        assert hcluster(f"{job} --absent 9 --linkage average", text).heights == [height, 8]
    assert hcluster(f"{job} --absent 5 --height 4.5", text).labels == [1, 1, 2]
    assert hcluster(f"{job} --absent 5 --height 5", text).labels == [1, 1, 1]


def test_a_sparse_list_of_similarities_needs_no_matrix(hcluster):
    text = "/".join(f"g{item} g{item + 1} {99.5 - item % 2 * 20}" for item in range(199_999))
    assert max(hcluster("agnes --similarities --height 5", text).labels) == 100_000


@pytest.mark.parametrize("seed", range(12))
def test_pairs_among_other_columns(hcluster, seed):
    frame = pd.DataFrame({"reference": list("aabbc"), "querry": list("bcacc"), "count": 7})
    frame = frame.assign(ani=[0.99, 0.8, 0.97, 0.75, 1], alignment_coverage=[0.1, 0.9, 0.2, 0.8, 1])
    frame[np.random.default_rng(seed).permutation(frame.columns)].to_csv("t.csv", index=False)
    assert hcluster("agnes t.csv --similarities -c reference,querry,ani").heights == [0.02, 0.2]
    unaided = hcluster("agnes t.csv --similarities")
    assert unaided.refused(1, "-c") if unaided.code else unaided.heights == [0.02, 0.2]


def test_three_columns_must_be_named(hcluster):
    assert hcluster("agnes --distances -c 1,2", "a b 1/a c 2").refused(2, "two ids")
    assert hcluster("agnes --distances -c 3,2,1", "1 a b/2 a c/4 b c").heights == [1, 2]


@pytest.mark.parametrize("keep", [np.tril, np.triu])
def test_a_triangle_of_zeros_is_no_second_direction(hcluster, keep):
    distances = pdist(np.random.default_rng(0).random((9, 2))) / 2
    heights = pytest.approx(linkage(distances, "average")[:, 2])
    np.savetxt("d", keep(squareform(distances)), delimiter="\t")
    np.savetxt("s", keep(1 - squareform(distances)), delimiter="\t")
    assert hcluster("agnes d --distances --linkage average").heights == heights
    assert hcluster("agnes s --similarities --linkage average").heights == heights


def test_distances_in_any_kind_of_file(hcluster):
    distances = pdist(np.random.default_rng(0).random((9, 2)))
    ids = [f"s{item}" for item in range(9)]
    square = pd.DataFrame(squareform(distances), ids, ids)
    pairs = square.stack().rename_axis(["a", "b"]).reset_index(name="d")
    np.savetxt("condensed.txt", distances)
    pd.DataFrame({"d": distances}).to_csv("condensed.csv", index=False)
    np.save("condensed.npy", distances)
    np.save("square.npy", square)
    square.to_parquet("square.parquet")
    square.to_excel("square.xlsx")
    pairs.to_parquet("pairs.parquet")
    pairs.to_json("pairs.jsonl", orient="records", lines=True)
    for stem, suffixes in {
        "condensed": "txt csv npy",
        "square": "npy parquet xlsx",
        "pairs": "parquet jsonl",
    }.items():
        for suffix in suffixes.split():
            found = hcluster(f"agnes {stem}.{suffix} --distances --linkage ward").heights
            assert found == pytest.approx(linkage(distances, "ward")[:, 2]), (stem, suffix)


def test_a_column_of_the_wrong_length(hcluster):
    assert hcluster("agnes --distances", "1/2/3/4").refused(1, "4 values", "n(n-1)/2")


def test_a_late_decimal_mark_counts(hcluster, small_blocks):
    text = "/".join(f"g{item};g{item + 1};7" for item in range(5000)) + "/g0;g2;"
    assert hcluster("agnes --distances --height 2", text + "1.234").refused(1, "--decimal")
    assert hcluster("agnes --distances --height 2", text + "1,5").labels[:3] == [1, 2, 1]


@pytest.mark.parametrize(
    "options", ["--absent 1", "--symmetrize min", "--force", "--distances --similarities"]
)
def test_options_that_need_distances(hcluster, options):
    assert hcluster(f"agnes iris.csv {options}").refused(2, "--distances")
