"""What is said about a result that is right, and probably not what the user wanted."""

from pathlib import Path

import numpy as np
import pytest

from tests.algorithms.support import blobs


def in_groups(*sizes):
    """One column, with groups of these sizes far apart."""
    rng = np.random.default_rng(0)
    return np.concatenate([rng.random((size, 1)) + 50 * at**2 for at, size in enumerate(sizes)])


def rerun(hcluster, run):
    """Run the command that ends the only warning."""
    assert (run.code, run.err.count("\n")) == (0, 1), run.err
    assert run.err.startswith("hcluster: warning: ")
    return hcluster(run.err.partition("Run instead: hcluster ")[2])


@pytest.mark.parametrize(
    ("sizes", "warns"),
    [
        ((140, 1, 1), True),
        ((19, 1), True),
        ((18, 1), False),
        ((197, 3), True),
        ((196, 4), False),
        ((51, 48, 1), True),
        ((50, 49, 1), False),
    ],
)
def test_single_linkage_that_only_finds_outliers(hcluster, sizes, warns):
    run = hcluster(f"agnes -k {len(sizes)}", in_groups(*sizes))
    assert np.bincount(run.labels)[1:].tolist() == list(sizes)
    assert run.err.endswith(" data.csv --linkage ward\n") if warns else run.err == ""


@pytest.mark.parametrize(
    "line",
    ["-k 3", "-k 2..4", "-k 3 --metric manhattan", "-k 3 --missing pairwise", "-k 3 -o 'a b' --"],
)
def test_the_command_to_run_instead_runs(hcluster, line):
    again = rerun(hcluster, hcluster(f"agnes {line}", in_groups(140, 1, 1)))
    assert (again.code, again.err) == (0, "")


@pytest.mark.parametrize("line", ["-k 3 --linkage single", "--height 9", "-k 3 -q", ""])
def test_naming_the_linkage_or_giving_no_k_silences_it(hcluster, line):
    assert hcluster(f"agnes {line}", in_groups(140, 1, 1)).err == ""


@pytest.mark.parametrize("more", ["", "--sample 300", "--tree t.nwk", "-k 2,3"])
def test_outliers_under_cure(hcluster, more):
    line = f"cure -k 3 {more}"
    assert rerun(hcluster, hcluster(line, in_groups(201, 30, 20, 4))).err == ""
    assert hcluster(f"{line} --keep-outliers", in_groups(201, 30, 20, 4)).err == ""
    assert hcluster(line, in_groups(100, 100, 4)).err == ""
    assert hcluster(line, in_groups(280, 10, 5)).err == ""


def with_variances(*variances, rows=2000):
    points = np.random.default_rng(0).normal(size=(rows, len(variances)))
    return points / points.std(axis=0) * np.sqrt(variances) + 1e6


@pytest.mark.parametrize(
    "method", ["agnes --linkage ward", "diana", "cure --sample 9 --keep-outliers", "birch"]
)
@pytest.mark.parametrize(
    ("variances", "warns"),
    [
        ((5, 90.1, 4.9), True),
        ((5, 89.9, 5.1), False),
        ((0.09, 99.91), True),
        ((0.11, 99.89), False),
        ((0, 1, 0), False),
    ],
)
def test_a_column_that_swamps_the_rest(hcluster, small_blocks, method, variances, warns):
    run = hcluster(f"{method} -k 2", with_variances(*variances, rows=600))
    assert ("x1 has" in run.err and rerun(hcluster, run).err == "") if warns else run.err == ""


def test_units_are_no_matter_if_named_or_harmless_or_in_few_rows(hcluster):
    for more in ("--scale none", "--metric gower", "--metric mahalanobis"):
        assert hcluster(f"agnes {more}", with_variances(1, 1e4, 1, rows=20)).err == ""
    assert "--scale zscore" in hcluster("agnes", with_variances(1, 1e4, 1, rows=20)).err
    assert hcluster("agnes", with_variances(1, 1e4, 1, rows=19)).err == ""


def test_in_few_rows_the_summary_hints_instead(hcluster):
    run = hcluster("agnes -k 2 -v", "id,cents,kg/a,1,1/b,2,2/c,3,1/d,4,3/e,5,1/f,6,2/g,9000,1")
    assert "warning" not in run.err
    assert "Try --linkage ward." in run.err
    assert "cents has 99.9% of the variance" in run.err


def test_many_even_clusters_get_no_hint(hcluster):
    sizes = [8, *[50] * 39]
    assert "hint" not in hcluster("agnes --linkage ward -k 40 -v", in_groups(*sizes)).err
    assert "hint" in hcluster("agnes --linkage ward -k 2 -v", in_groups(200, 2)).err


@pytest.mark.parametrize("method", ["agnes --linkage average", "diana", "cure", "birch"])
def test_auto_passes_over_cuts_that_only_part_outliers(hcluster, method):
    points = np.vstack([in_groups(100, 100), [[1e5], [1e5 + 1]]])
    assert hcluster(f"{method} -k auto", points).labels == [1] * 100 + [2] * 100 + [3] * 2


def test_so_does_the_widest_gap_unless_there_is_no_other_cut(hcluster):
    hcluster("agnes -o tree.csv", np.vstack([in_groups(100, 100), [[1e5]]]))
    assert max(hcluster("cut tree.csv -k auto").labels) == 3
    assert hcluster("diana -k auto", np.append(np.zeros(99), 5)[:, None]).labels == [1] * 99 + [2]


@pytest.mark.parametrize("method", ["birch", "cure --sample 6", "cure --drop-outliers"])
@pytest.mark.parametrize("more", ["", "-f clusters"])
def test_fewer_clusters_than_k_are_explained(hcluster, method, more):
    run = hcluster(f"{method} -k 4 {more}", "1/1/1/5/5/5")
    assert max(run.labels) == 2
    assert run.err.count("\n") == 1
    assert "-k 4 gives 2 clusters: there are only 2 distinct" in run.err


def test_also_if_refining_leaves_one_too_small(hcluster):
    run = hcluster("diana -k 2 --min-size 3 --refine", "0/4.9/4.9/4.9/5.1/10/10.1")
    assert max(run.labels) == 1
    assert "--min-size 3" in run.err


@pytest.mark.parametrize("method", ["agnes", "diana", "cure", "cure --sample 2", "birch"])
def test_repeated_ids(hcluster, method):
    run = hcluster(f"{method} -k 2", "name,x/A,1/A,2/B,9")
    assert run.column("id") == ["A", "A", "B"]
    assert (run.err.count("\n"), "'A' is repeated" in run.err) == (1, True)


def test_repeated_ids_far_apart_in_a_matrix_and_in_a_tree(hcluster, small_blocks):
    rows = [f"r{row},{value}" for row, value in enumerate(blobs(3000, 1)[:, 0])]
    assert hcluster("birch -k 2", "/".join(["id,x", *rows])).err == ""
    assert "'r7' is repeated" in hcluster("birch -k 2", "/".join(["id,x", *rows, "r7,0"])).err
    assert "'a' is repeated" in hcluster("agnes --distances", "a,0,1,5/a,1,0,6/b,5,6,0").err
    for leaf in ("a", "7"):
        Path("tree.nwk").write_text(f"(({leaf}:1,3:1):1,{leaf}:2);")
        assert f"'{leaf}' is repeated" in hcluster("cut tree.nwk -k 2").err


@pytest.mark.parametrize("method", ["agnes", "cure", "birch -k 2"])
def test_a_counting_column_is_warned_of_once(hcluster, method):
    run = hcluster(method, np.column_stack([np.arange(30), blobs(30, 1)]))
    assert run.err.count("only counts the rows") == 1


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (
            "agnes --metric hamming --height 4,7,15",
            "a share of the columns, not a count, at most 1",
        ),
        ("diana --metric jaccard --height 0.5,2", "at most 1"),
        ("agnes --metric gower --height 20", "at most 1"),
        ("agnes --metric braycurtis --height 50", "at most 1"),
        ("agnes --metric canberra --height 3", "at most 2"),
        ("cure --metric cosine --height 5", "at most 2"),
        ("agnes --metric haversine --height 50000", "kilometres"),
    ],
)
def test_a_height_beyond_the_metrics_range_is_refused(hcluster, line, words):
    assert hcluster(line, "x,y/1,2/3,1/9,9").refused(2, words)


def test_also_by_cut_if_the_tree_has_that_range(hcluster):
    line = "cut tree.csv --height 4,7 --metric hamming --data data.csv"
    hcluster("agnes --metric hamming -o tree.csv", "x,y/1,2/3,1/9,9")
    assert hcluster(line).refused(2, "at most 1")
    hcluster("agnes -o tree.csv", "x,y/1,2/3,1/9,9")
    assert hcluster(line).column("cluster_h4", int) == [1, 1, 2]


def test_one_within_it_is_not(hcluster):
    assert hcluster("agnes --metric hamming --height 1", "x,y/1,2/3,1/9,9").labels == [1, 1, 1]
    assert hcluster("agnes --metric braycurtis --height 3", "x/1/-1.5/-1.6").labels == [1, 2, 2]


def test_a_chosen_column_is_never_ignored(hcluster):
    data = "lat,lon,pop/10,20,5/11,21,7/50,60,9"
    assert hcluster("agnes --metric haversine -c lat,lon,pop", data).refused(2, "'pop'")
    assert hcluster("agnes --metric haversine -k 2", data).labels == [1, 1, 2]
