"""Whatever goes wrong, the assignments and the log change together or not at all."""

import errno
import os
import signal
import sys
from pathlib import Path

import pytest

from hcluster_cli.cli import outputs
from tests.commands.numbering import WEEKLY, logged, numbers_in, snapshot, write_places
from tests.commands.processes import finish, start, wait_until

JOB = "agnes week.csv --height 1"
PLACES = {"a": 0, "b": 1, "007": 10}
SECOND_RUN = "2,cluster,3,new,,1,1"


@pytest.fixture(autouse=True)
def second_week(hcluster, folder):
    write_places(PLACES)
    assert hcluster(f"{JOB} {WEEKLY}").code == 0
    write_places(PLACES | {"d": 20})


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        ("--numbers-from no.csv", 1, "no.csv does not exist. For a first run"),
        ("--numbers-from no.csv --changes log.csv -o no.csv", 1, "though the log"),
        (WEEKLY.replace("log.csv", "iris.csv"), 1, "not a log"),
        (WEEKLY.replace("log.csv", "week.csv"), 2, "also the input"),
        (WEEKLY.replace("log.csv", "./clusters.csv"), 2, "also the input"),
        (WEEKLY.replace("log.csv", "-"), 2, "must be a file"),
        (WEEKLY.replace("log.csv", "log.xlsx"), 2, "the log is text"),
        (f"{WEEKLY} --tree log.csv", 2, "Two outputs"),
        ("--numbers-from clusters.csv --changes log.csv -o log.csv", 2, "Two outputs"),
        ("--numbers-from clusters.csv --tree clusters.csv", 2, "also the input"),
        ("--numbers-from clusters.csv -f clusters -o clusters.csv", 2, "would be lost"),
        ("--numbers-from clusters.csv --changes log.csv -f clusters", 2, "--changes is for"),
        ("--numbers-from log.csv", 1, "id"),
        ("--numbers-from iris.csv", 1, "no column 'cluster'"),
        (f"{WEEKLY} --height 1,2", 1, "no column 'cluster_h1'"),
        (f"{WEEKLY} --plot no/p.png", 1, "folder does not exist"),
    ],
)
def test_refusals_change_nothing(hcluster, options, code, words):
    before = snapshot()
    assert hcluster(f"{JOB} {options}").refused(code, words)
    assert snapshot() == before


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no rows"),
        ("id,cluster\n", "no rows"),
        ("cluster\n1\n2\n", "no column of ids"),
        ("id,cluster\nx,1\ny,1\n", "shares no id"),
        ("id,cluster\na,1\na,2\n", "'a' is repeated in clusters.csv"),
        ("id,cluster\na,1\nb,1\n7,2\n", "'007' where clusters.csv has '7'"),
        ("id,cluster\na,1\nb,-1\n", "line 3, column 'cluster'"),
        ("id,cluster\na,1\nb,1.5\n", "not a whole number"),
        ("id,cluster\na,1\nb\n", "line 3: 1 cell"),
        ("id,cluster\na,1\n\xe9,1\n", "Save it as UTF-8"),
        ("cluster,size,height,medoid\n1,2,1,a\n", "holds no assignments"),
    ],
)
def test_bad_earlier_assignments(hcluster, text, words):
    Path("clusters.csv").write_text(text, "latin-1")
    before = snapshot()
    assert hcluster(f"{JOB} {WEEKLY}").refused(1, words)
    assert snapshot() == before


def test_a_repeated_id_is_refused_in_the_first_run_too(hcluster):
    run = hcluster("agnes -k 2 --id id --numbers-from new.csv -o new.csv", "id,x/a,0/a,1/b,5")
    assert run.refused(1, "'a' is repeated in the table")


@pytest.mark.parametrize("is_first", [False, True])
@pytest.mark.parametrize("failing", ["log.csv", "clusters.csv"])
def test_a_rename_that_fails(hcluster, monkeypatch, failing, is_first):
    def replace(draft, place):
        if place.name == failing:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        os.replace(draft, place)  # noqa: PTH105 - this stands in for that

    for name in ("log.csv", "clusters.csv") * is_first:
        Path(name).unlink()
    monkeypatch.setattr(Path, "replace", replace)
    before = snapshot()
    assert hcluster(f"{JOB} {WEEKLY}").refused(1, f"Cannot write {failing}")
    assert snapshot() == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk(hcluster):
    before = snapshot()
    assert hcluster(f"{JOB} {WEEKLY} -o /dev/full").refused(1, "No space")
    assert snapshot() == before


def test_a_closed_pipe_adds_nothing_to_the_log():
    before, (reading, writing) = snapshot(), os.pipe()
    os.close(reading)
    process = start(f"{JOB} --numbers-from clusters.csv --changes log.csv", stdout=writing)
    os.close(writing)
    code, _, err = finish(process)
    assert (code, "closed early" in err, snapshot()) == (1, True, before)


def after_the_first_rename(statement):
    """Return a command that runs a statement once the log is in place, and then waits a little."""
    code = f"""
import os, pathlib, time
def replace(draft, place):
    os.replace(draft, place)
    if place.name == "log.csv":
        {statement}
        time.sleep(0.3)
pathlib.Path.replace = replace
from hcluster_cli.cli.main import main
main()"""
    return [sys.executable, "-c", code]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_between_the_renames_lets_both_happen(number):
    command = after_the_first_rename(f"os.kill(os.getpid(), {int(number)})")
    assert finish(start(f"{JOB} {WEEKLY}", command)) == (0, "", "")
    assert (numbers_in("clusters.csv")["d"], logged()[2:]) == (3, [SECOND_RUN])


def test_a_kill_between_the_renames_uses_no_number_twice(hcluster):
    command = after_the_first_rename("os.kill(os.getpid(), 9)")
    assert finish(start(f"{JOB} {WEEKLY}", command))[0] == -9
    assert "d" not in numbers_in("clusters.csv")
    write_places(PLACES | {"e": 30})
    assert "is not what run 2 of log.csv wrote" in hcluster(f"{JOB} {WEEKLY}").err
    assert logged()[2:] == [SECOND_RUN, "3,cluster,4,new,,1,1"]
    assert hcluster(f"{JOB} {WEEKLY}") == (0, "", "")


@pytest.mark.parametrize("options", [WEEKLY, WEEKLY.replace("--changes log.csv", "")])
def test_of_two_overlapping_runs_the_later_changes_nothing(hcluster, monkeypatch, options):
    def overtaken(*arguments):
        monkeypatch.setattr(outputs, "main_bytes", main_bytes)
        assert hcluster(f"agnes other.csv --height 1 {options}").code == 0
        return main_bytes(*arguments)

    write_places(PLACES | {"e": 30}, "other.csv")
    main_bytes = outputs.main_bytes
    monkeypatch.setattr(outputs, "main_bytes", overtaken)
    assert hcluster(f"{JOB} {options}").refused(1, "changed during this run")
    assert numbers_in("clusters.csv") == {"a": 1, "b": 1, "007": 2, "e": 3}
    assert logged()[2:] == [SECOND_RUN] * ("--changes" in options)


def test_a_run_that_starts_between_another_s_renames_changes_nothing(hcluster):
    write_places(PLACES | {"e": 30}, "other.csv")
    first = start(f"{JOB} {WEEKLY}", after_the_first_rename("time.sleep(0.5)"))
    wait_until(lambda: SECOND_RUN in logged())
    second = hcluster(f"agnes other.csv --height 1 {WEEKLY}")
    assert finish(first) == (0, "", "")
    # On a slow machine the second run starts after the first, and is then right to go on.
    assert logged()[2:] == [SECOND_RUN] or second == (0, "", "")
    assert numbers_in("clusters.csv").get("e") == (4 if second.code == 0 else None)


def test_a_small_job_imports_neither_numba_nor_pandas():
    command = [sys.executable, "-X", "importtime", "-m", "hcluster_cli"]
    code, _, err = finish(start(f"{JOB} {WEEKLY}", command))
    imported = {line.rpartition("|")[2].strip() for line in err.splitlines()}
    assert (code, logged()[2:]) == (0, [SECOND_RUN])
    assert not imported & {"numba", "pandas", "pyarrow.compute"}
