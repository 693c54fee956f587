import os
import pty
import signal
import subprocess
import sys
import tempfile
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


@pytest.mark.parametrize(
    "line",
    [
        "agnes rings.csv",
        "cure points.csv --sample 4 -k 2",
        "cure rings.csv --sample 99 -k 2 --keep-outliers --append",
    ],
)
def test_a_closed_pipe_ends_quietly_and_keeps_the_other_outputs(hcluster, line):
    hcluster(f"{line} --tree expected.nwk")
    process = start(f"{line} --tree tree.nwk")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 0)
    assert Path("tree.nwk").read_text() == Path("expected.nwk").read_text()


def test_a_pipe_that_closes_in_the_middle_of_a_stream():
    np.savetxt("long.csv", blobs(300_000, 2), "%.6f", ",")
    process = start("birch long.csv -k 3 --micro-clusters 50")
    assert process.stdout.readline() == "id,cluster\n"
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 0)


def test_a_warning_that_no_one_reads_loses_no_file():
    process = start("agnes points.csv -k 16 -v -o out.csv")
    process.stderr.close()
    assert process.wait() == 0
    assert Path("out.csv").read_text().count("\n") == 17


@pytest.mark.parametrize("name", ["-", "/dev/stdin", "/dev/fd/0"])
def test_standard_input_may_be_a_deleted_file_as_a_long_here_document_is(name):
    with tempfile.TemporaryFile() as document:
        document.write(b"read by the shell\n" + b"0\n1\n9\n")
        document.seek(18)
        result = finish(start(f"agnes {name} -k 2", stdin=document))
    assert result == (0, "id,cluster\n1,1\n2,1\n3,2\n", "")


@pytest.mark.parametrize(
    ("line", "closed"), [("agnes", 0), ("agnes iris.csv -o a.csv --tree -", 1)]
)
def test_a_closed_standard_stream_is_not_mistaken_for_another_file(line, closed):
    code, _, err = finish(start(line, preexec_fn=lambda: os.close(closed)))
    assert (code, "it is closed" in err) == (1, True), err


def test_nor_is_a_descriptor_that_was_not_passed_in():
    for line in ("agnes /dev/fd/3", "agnes iris.csv -o a.csv --tree /dev/fd/3"):
        code, _, err = finish(start(line))
        assert (code, "/dev/fd/3: it is closed" in err) == (1, True), err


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
    for _ in range(50):  # `timeout` sends two, and an impatient user more.
        process.send_signal(number)
    assert finish(process) == (code, "", "")
    assert not list(Path("out").iterdir())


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


@pytest.mark.skipif(sys.platform != "linux", reason="reads a pseudo-terminal to its end")
@pytest.mark.parametrize(
    "line",
    [
        *(
            "agnes -k 2",
            "agnes",
            "agnes -f newick",
            "agnes -f distances",
            "birch -k 2 --append",
        ),
        "agnes -k 2 -o out.csv --tree /dev/stdout",
    ],
)
def test_control_codes_are_escaped_on_a_terminal_and_only_there(line):
    Path("odd.csv").write_text("id,x\na\x1b[2J\x9b,1\nb,2\nc,9\n")
    (code, _, _), shown = on_terminal(f"{line} odd.csv", stdout=True)
    _, piped, _ = finish(start(f"{line} odd.csv"))
    assert (code, "a\x1b[2J\x9b" in piped) == (0, True)
    assert shown.replace("\r\n", "\n") == piped.replace("\x1b", r"\x1b").replace("\x9b", r"\x9b")


def test_shell_completion():
    asking = {"_HCLUSTER_COMPLETE": "bash_complete", "COMP_WORDS": "hcluster agnes --linkage w"}
    _, out, _ = finish(start("", env=environment(**asking, COMP_CWORD="3")))
    assert out.split() == ["plain,weighted", "plain,ward"]
