import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from tests.algorithms.support import blobs
from tests.commands.processes import environment, finish, start, wait_until


def imported_by(line):
    code, _, log = finish(start(line, env=environment(PYTHONPROFILEIMPORTTIME="1")))
    assert code == 0
    return {row.split("|")[-1].strip() for row in log.splitlines()}


@pytest.mark.parametrize("line", ["--help", "cure --help", "--version"])
def test_help_imports_nothing_heavy(line):
    assert not imported_by(line) & {"numpy", "pandas", "numba", "rich", "matplotlib"}


@pytest.mark.parametrize("method", ["agnes", "agnes --linkage average", "diana", "cure", "birch"])
def test_a_small_job_never_starts_the_compiler(method):
    modules = imported_by(f"{method} outliers.csv -k 3 -f clusters")
    assert "numpy" in modules
    assert not modules & {"numba", "scipy", "matplotlib", "rich"}


def test_a_pipeline_is_silent():
    _, tree, _ = finish(start("agnes", stdin=subprocess.PIPE), "0\n1\n9\n")
    result = finish(start("cut - -k 2 -o /dev/stdout", stdin=subprocess.PIPE), tree)
    assert result == (0, "id,cluster\n1,1\n2,1\n3,2\n", "")


def test_a_closed_pipe_ends_quietly_and_keeps_the_other_outputs():
    process = start("agnes rings.csv --tree tree.nwk")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 0)
    assert Path("tree.nwk").read_text().endswith(";\n")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk(hcluster):
    assert hcluster("agnes points.csv -o /dev/full --tree tree.nwk").refused(1, "No space")
    assert not Path("tree.nwk").exists()


def test_the_input_is_never_replaced(hcluster):
    Path("link.csv").symlink_to("points.csv")
    assert hcluster("agnes points.csv -o link.csv").refused(2, "also the input")
    assert hcluster("agnes absent.csv -o no/folder.csv").refused(1, "no/folder.csv")


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_stops_a_long_job_and_leaves_nothing(folder, number, code):
    np.savetxt("long.csv", blobs(150_000, 2), "%.6f", ",")
    Path("out").mkdir()
    with Path("long.csv").open() as data:
        process = start(
            "diana --split splinter -v -o out/tree.csv",
            stdin=data,
            env=environment(TMPDIR=str(folder / "out")),
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
    assert "splinter" in process.stderr.readline()
    wait_until(lambda: len(list(Path("out").iterdir())) == 2)
    process.send_signal(number)
    assert finish(process) == (code, "", "")
    assert not list(Path("out").iterdir())


def test_two_cold_runs_at_once_with_no_home(folder):
    np.savetxt("large.csv", blobs(40_000, 2), "%.6f", ",")
    bare = {"PYTHONPATH": environment()["PYTHONPATH"], "NUMBA_CACHE_DIR": str(folder / "cache")}
    first, second = [start("agnes large.csv -k 4 --linkage single", env=bare) for _ in range(2)]
    result = finish(first)
    assert result == finish(second)
    assert (result[0], result[1].count("\n"), result[2]) == (0, 40_001, "")


def on_terminal(line, **options):
    ours, theirs = pty.openpty()
    process = start(line, **dict.fromkeys(options, theirs), env=environment(TERM="xterm"))
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    return finish(process), shown.decode()


@pytest.mark.skipif(sys.platform != "linux", reason="reads a pseudo-terminal to its end")
def test_on_a_terminal():
    Path("odd.csv").write_text("[bold]x\x1b[2J,y\n1,2\n2,4\n9,9\n")
    (code, out, _), shown = on_terminal("diana odd.csv -k 2", stderr=True)
    assert (code, out) == (0, "id,cluster\n1,1\n2,1\n3,2\n")
    assert "divisive coefficient" in shown
    assert "[bold]x\\x1b[2J" in shown
    assert on_terminal("diana odd.csv -k 2 -q", stderr=True)[1] == ""
    (code, _, err), _ = on_terminal("agnes -k 2", stdin=True)
    assert (code, "FILE" in err) == (2, True)


def test_shell_completion():
    asking = {"_HCLUSTER_COMPLETE": "bash_complete", "COMP_WORDS": "hcluster agnes --linkage w"}
    _, out, _ = finish(start("", env=environment(**asking, COMP_CWORD="3")))
    assert out.split() == ["plain,weighted", "plain,ward"]
