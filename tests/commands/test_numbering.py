"""Numbers that last from run to run, and the log of their changes."""

import gzip
import re
from pathlib import Path

import numpy as np
import pytest

from tests.commands.numbering import WEEKLY, logged, numbers_in, rows_of, snapshot, write_places
from tests.conftest import ROOT
from tests.naive_numbers import naive_changes, naive_numbers

JOB = "agnes week.csv --height 1 --min-size 2"
FIRST = {"a": 0, "b": 1, "c": 10, "d": 11, "e": 50}
SECOND = {"f": 30, "g": 31, "d": 11, "c": 10, "b": 1, "a": 0, "e": 50}
KEPT = [3, 3, 2, 2, 1, 1, 0]


def test_twenty_weeks(hcluster):
    random, cuts = np.random.default_rng(15), {"cluster_h2": 2, "cluster_h5": 5}
    places, earlier = {}, {cut: {} for cut in cuts}
    ever, expected, runs = {cut: {0} for cut in cuts}, [], 0
    job = "agnes week.csv --height 2,5 --min-size 2"
    for week in range(20):
        if week % 5 != 4:  # Every fifth week, the rows are only shuffled.
            places = {name: own for name, own in places.items() if random.random() > 0.15}
            places |= {f"w{week}_{at}": int(random.integers(300)) for at in range(22)}
        places = {name: places[name] for name in random.permutation(list(places)).tolist()}
        write_places(places)
        plain, before = hcluster(job), snapshot().get("log.csv")
        assert hcluster(f"{job} {WEEKLY}") == (0, "", "")
        lines = []
        for cut in cuts:
            labels = dict(zip(places, plain.column(cut, int), strict=True))
            numbers = naive_numbers(labels, earlier[cut], max(ever[cut]))
            assert numbers_in("clusters.csv", cut) == numbers
            assert not (set(numbers.values()) - set(earlier[cut].values())) & ever[cut] - {0}
            for number, change, sources, size, added in naive_changes(numbers, earlier[cut]):
                sources = " ".join(map(str, sources))
                lines.append(f"{runs + 1},{cut},{number},{change},{sources},{size},{added}")
            earlier[cut], ever[cut] = numbers, ever[cut] | set(numbers.values())
        expected, runs = expected + lines, runs + bool(lines)
        assert logged() == expected
        assert (Path("log.csv").read_bytes() == before) == (week % 5 == 4)
    kinds = {row["change"] for row in rows_of("log.csv")}
    assert kinds == {"new", "grown", "shrunk", "merged", "split", "gone"}


def test_the_stored_log_is_what_is_written(hcluster):
    first = {"a": 0, "b": 1, "c": 8, "d": 9, "e": 30, "f": 34, "g": 38, "h": 42, "i": 60, "j": 61}
    first |= {"k": 70, "l": 71, "m": -8, "n": -7}
    second = {name: own for name, own in first.items() if name not in "kl"}
    second |= {"c": 6, "m": -4, "e": 28, "f": 31, "o": 3, "p": 62}
    for places in (first, second, second | {"q": 35}):
        write_places(places)
        assert hcluster(f"agnes week.csv --height 5,20 --min-size 2 {WEEKLY}") == (0, "", "")
    stored = ROOT / "tests" / "formats" / "stored" / "changes-1.csv"
    assert Path("log.csv").read_bytes() == stored.read_bytes()


def test_a_number_is_not_used_again_after_its_cluster_has_become_too_small(hcluster):
    for places in (FIRST, FIRST | {"d": 20}, FIRST):
        write_places(places)
        assert hcluster(f"{JOB} {WEEKLY}") == (0, "", "")
    assert logged()[2:] == ["2,cluster,2,gone,,0,0", "3,cluster,3,new,,2,2"]


def test_a_first_run_without_clusters_starts_the_log(hcluster):
    for places in ({"a": 0, "e": 50}, {"a": 0, "e": 50}, FIRST):
        write_places(places)
        assert hcluster(f"{JOB} {WEEKLY}") == (0, "", "")
    assert logged() == ["1,cluster,1,new,,2,2", "1,cluster,2,new,,2,2"]


def test_a_log_that_starts_late_covers_the_numbers_that_end(hcluster):
    write_places(FIRST)
    Path("clusters.csv").write_text("id,cluster\na,40\nb,40\nc,7\nd,7\ne,0\ny,90\nz,90\n")
    assert "log.csv is begun now" in hcluster(f"{JOB} {WEEKLY}").err
    assert hcluster(f"{JOB} {WEEKLY}") == (0, "", "")
    assert logged() == ["1,cluster,90,gone,,0,0"]
    write_places(SECOND)
    hcluster(f"{JOB} {WEEKLY}")
    assert "2,cluster,91,new,,2,2" in logged()


def test_a_dropped_row_is_in_no_cluster(hcluster):
    places = {"z": 2, **FIRST}
    for place in (2, "", "", 2):
        write_places(places | {"z": place})
        assert hcluster(f"{JOB} --missing drop {WEEKLY}").code == 0
    assert logged()[2:] == ["2,cluster,1,shrunk,,2,0", "3,cluster,1,grown,,3,1"]


@pytest.mark.parametrize("name", ["a.tsv", "a.csv.gz", "a.parquet", "a.jsonl", "a.xlsx", "a.zip"])
@pytest.mark.parametrize("options", ["", "--append"])
def test_each_format_is_read_back(hcluster, name, options):
    write_places({"007": 20, "7": 21, "gap": "", **FIRST}, heading="isolate")
    job = f"{JOB} --missing drop --numbers-from {name}"
    assert hcluster(f"{job} {options} -o {name}").code == 0
    write_places({"7": 70, "007": 0.5, **SECOND}, heading="isolate")
    assert hcluster(job).labels == [0, 2, 4, 4, 3, 3, 2, 2, 0]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffid;cluster\r\na;1\r\nb;1\r\n;\r\n\r\nc;2\r\nd;2\r\ne;\r\n;\r\n;",
        '"","ID","Cluster"\n"1","a",1\n"2","b",1\n"3","c",2\n"4","d",2\n"5","e",NA\n',
        "cluster,x,isolate name\n1.0,0,a\n1.0,0,b\n2.0,0,c\n2.0,0,d\n,0,e\n",
        "id,cluster,x,cluster_2\na,8,0,1\nb,8,0,1\nc,9,0,2\nd,9,0,2\n",
    ],
    ids=["spreadsheet", "R", "pandas, other heading", "appended to a column of that name"],
)
def test_assignments_that_were_saved_anew(hcluster, text):
    write_places(SECOND)
    Path("old.csv").write_bytes(text.encode())
    run = hcluster(f"{JOB} --numbers-from old.csv")
    assert (run.labels, run.err) == (KEPT, "")


def test_a_compressed_log_and_dated_assignments(hcluster):
    write_places(FIRST)
    hcluster(f"{JOB} --numbers-from 1.csv --changes log.tsv.gz -o 1.csv")
    write_places(SECOND)
    assert hcluster(f"{JOB} --numbers-from 1.csv --changes log.tsv.gz").labels == KEPT
    assert gzip.decompress(Path("log.tsv.gz").read_bytes()).endswith(
        b"2\tcluster\t3\tnew\t\t2\t2\n"
    )


def test_rows_without_ids_go_by_their_numbers_with_a_warning(hcluster):
    job = f"agnes --height 1 {WEEKLY}"
    assert hcluster(job + " --append", "x/0/1/9").refused(2, "no ids", "--append")
    assert hcluster(job, "x/0/1/9") == (0, "", "")
    assert "no ids" in hcluster(job, "x/0/1/9/10").err
    assert logged()[2:] == ["2,cluster,2,grown,,2,1"]
    assert hcluster(job, "x/1/9/10").refused(1, "no ids", "lacks 1 row")


def give_other_numbers(hcluster, job, cuts=("cluster",), step=100_000_007):
    """Write a job's clusters to old.csv under large numbers, in reverse. Return that mapping."""
    plain = hcluster(job)
    other = {0: 0} | {number: (20 - number) * step for number in range(1, 20)}
    columns = [
        plain.column("id"),
        *([other[own] for own in plain.column(cut, int)] for cut in cuts),
    ]
    lines = [["id", *cuts], *zip(*columns, strict=True)]
    Path("old.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    return other


@pytest.fixture
def blobs():
    random = np.random.default_rng(0)
    points = random.normal(size=(60, 2)) + 12 * random.integers(3, size=(60, 1))
    points[-1] = 90, -90
    rows = [f"p{at},{x},{y},{'ab'[at % 2]},{at % 3 + 1}\n" for at, (x, y) in enumerate(points)]
    Path("blobs.csv").write_text("id,x,y,kind,w\n" + "".join(rows))
    return "blobs.csv --columns x,y"


@pytest.mark.parametrize(
    "job",
    [
        "agnes {} -k auto",
        "agnes {} -k 3 --min-size 2 --refine",
        "diana {} -k 4",
        "cure {} -k 4 --keep-outliers",
        "cure {} -k 3 --sample 30 --min-size 3",
        "birch {} -k 4",
        "birch {} -k 4 --refine",
        "cut tree.csv --data {} --height 5",
    ],
)
def test_every_method_keeps_numbers_and_saves_them(hcluster, blobs, job):
    hcluster(f"agnes {blobs} -o tree.csv")
    job = job.format(blobs)
    give_other_numbers(hcluster, job)
    expected = list(numbers_in("old.csv").values())
    assert hcluster(f"{job} --numbers-from old.csv --save-model m.model").labels == expected
    assigned = hcluster("assign m.model blobs.csv -v")
    assert assigned.labels == expected
    assert f"#{max(expected)}=" in assigned.err


def test_each_of_several_cuts_has_its_own_numbers(hcluster, blobs):
    job, cuts = f"birch {blobs} -k 2,4", ("cluster_2", "cluster_4")
    give_other_numbers(hcluster, job, cuts)
    assert hcluster(f"{job} --numbers-from old.csv").out == Path("old.csv").read_text()


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("agnes", "--append"),
        ("agnes", "-f merges"),
        ("agnes", "-f clusters --stability 5 --representative-by w --keep kind"),
        ("agnes", "-f profile"),
        ("cure", "-f representatives"),
        ("cure --sample 30", "-f representatives"),
    ],
)
def test_tables_differ_only_in_their_numbers(hcluster, blobs, method, options):
    job = f"{method} {blobs} -k 3 --min-size 2"
    other = give_other_numbers(hcluster, job, step=10**15)
    hcluster(f"{job} {options} -o plain.csv")
    assert hcluster(f"{job} {options} --numbers-from old.csv -o kept.csv").code == 0
    expected = rows_of("plain.csv")
    for row in expected:
        row["cluster"] = row["cluster"] and str(other[int(row["cluster"])])
    if next(iter(expected[0])) == "cluster":
        expected.sort(key=lambda row: int(row["cluster"]))
    assert rows_of("kept.csv") == expected


def test_trees_the_summary_and_pictures_show_the_numbers(hcluster, blobs):
    job = f"agnes {blobs} -k 3 --min-size 2 --weights w"
    other = give_other_numbers(hcluster, job, step=10**15)
    kept = f"{job} --numbers-from old.csv"

    def renumbered(text):
        return re.sub(r"(#|cluster_)(\d+)", lambda own: f"{own[1]}{other[int(own[2])]}", text)

    for options in ("-f newick", "-f forest"):
        assert hcluster(f"{kept} {options}").out == renumbered(hcluster(f"{job} {options}").out)
    for options, pattern in (("-f dendrogram", r"#\d+"), ("-v --compare kind", r"#\d+\S*")):
        shown, plain = ("".join(hcluster(f"{own} {options}")[1:]) for own in (kept, job))
        found = [set(re.findall(pattern, text)) for text in (shown, plain)]
        assert found[0] == set(map(renumbered, found[1])) != set()
    scores = [hcluster(f"{own} -f scores").column("silhouette", float) for own in (kept, job)]
    assert scores[0] == pytest.approx(scores[1])
    assert hcluster(f"{kept} --plot p.svg --heatmap h.svg").code == 0
    for name in ("p.svg", "h.svg"):
        assert all(str(other[own]) in Path(name).read_text() for own in (1, 2, 3))


def test_a_model_refuses_a_number_that_it_cannot_hold(hcluster, blobs):
    give_other_numbers(hcluster, f"agnes {blobs} -k 3", step=10**15)
    run = hcluster(f"agnes {blobs} -k 3 --numbers-from old.csv --save-model m.model")
    assert run.refused(1, "up to 2147483647")
