import io
import subprocess
import sys
import time

import numpy as np
import pytest
from rich.text import Text

from hcluster_cli.display import durations
from hcluster_cli.display import terminal as terminal_module
from hcluster_cli.display.durations import Status
from hcluster_cli.display.summary import Summary
from hcluster_cli.display.terminal import Terminal

SUMMARY = Summary(
    rows=1500,
    dropped=2,
    features=["[red]a", "b\x1b[2J"],
    left_out={"species": "text"},
    method="agnes; agglomerative coefficient 0.912",
    cuts=[("cluster", np.array([8, 1200, 290]))],
    hints=["try --scale zscore"],
)


class FakeTerminal(io.StringIO):
    def isatty(self):
        return True

    def wait_for(self, text):
        for _ in range(1000):
            if text in self.getvalue():
                return True
            time.sleep(0.01)
        return False


def attach_terminal(monkeypatch, delay):
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(terminal_module, "SECONDS_BEFORE_PROGRESS", delay)
    monkeypatch.setattr(sys, "stderr", FakeTerminal())
    return sys.stderr


def say_everything(**options):
    with Terminal(**options) as terminal:
        terminal.progress("reading", 1, 2)
        terminal.explain("why")
        terminal.warn("careful\x1b[2J")
        terminal.summary(SUMMARY)
        terminal.error("bad\nid")


def test_off_a_terminal_only_warnings_and_errors_are_written(capsys):
    say_everything()
    assert capsys.readouterr() == (
        "",
        "hcluster: warning: careful\\x1b[2J\nhcluster: error: bad\\nid\n",
    )


def test_quiet_leaves_only_errors(monkeypatch):
    screen = attach_terminal(monkeypatch, 0)
    say_everything(quiet=True)
    assert screen.getvalue() == "hcluster: error: bad\\nid\n"


def test_verbose_explains_and_sums_up_off_a_terminal(capsys):
    say_everything(verbose=True)
    lines = capsys.readouterr().err.splitlines()
    assert lines[0] == "hcluster: why"
    assert [line.strip() for line in lines[2:-1]] == [
        "rows  1,500 (2 dropped for missing values)",
        r"columns  [red]a, b\x1b[2J",
        "left out  species (text)",
        "method  agnes; agglomerative coefficient 0.912",
        "clusters  2:  #1=1,200  #2=290  outliers=8",
        "hint  try --scale zscore",
    ]


def test_many_clusters_are_summed_up_by_the_largest(capsys):
    Terminal(verbose=True).summary(Summary(rows=9, cuts=[("cluster", np.arange(1001))]))
    written = capsys.readouterr().err
    assert "1,000, the largest:" in written
    assert written.count("#") == 10
    assert "#1000=1,000" in written


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_quick_work_gets_a_summary_and_no_bar(monkeypatch, no_colour):
    monkeypatch.delenv("NO_COLOR", raising=False)
    if no_colour:
        monkeypatch.setenv("NO_COLOR", no_colour)
    screen = attach_terminal(monkeypatch, 1000)
    say_everything()
    written = screen.getvalue()
    assert r"[red]a, b\x1b[2J" in Text.from_ansi(written).plain
    assert "reading" not in written
    assert ("\x1b[38;" in written) != bool(no_colour)


def test_the_bar_appears_unasked_follows_the_work_and_restores_the_cursor(monkeypatch):
    screen = attach_terminal(monkeypatch, 0)
    with Terminal() as terminal:
        assert screen.wait_for("working")
        terminal.progress("compiling for the first time", 0, None)
        assert screen.wait_for("compiling for the first time")
        terminal.progress("reading [b].csv", 1, 4)
        assert screen.wait_for("25%")
        terminal.warn("[red]careful")
    assert "reading [b].csv" in screen.getvalue()
    assert "hcluster: warning: [red]careful\n" in screen.getvalue()
    assert "\x1b[?25h" in screen.getvalue()


def test_the_bar_tells_the_time_left_once_a_stage_has_a_rate(monkeypatch):
    screen = attach_terminal(monkeypatch, 0)
    monkeypatch.setattr(durations, "_SECONDS_TO_SETTLE", 0)
    with Terminal() as terminal:
        terminal.progress("measuring", 0, 10**9)
        terminal.progress("measuring", 1, 10**9)
        assert screen.wait_for("days left")


def test_time_left_goes_by_the_current_stage_alone():
    status = Status("measuring", 10, 100, first_time=50, first_done=10)
    assert status.seconds_left(60) is None
    later = status.updated("measuring", 40, 100)
    assert later.seconds_left(51) is None
    assert later.seconds_left(60) == 20
    assert later.updated("merging", 50, 100).first_done == 50
    assert later.updated("measuring", 5, 100).first_done == 5


def test_lengths_of_time_in_words():
    said = [durations.in_words(seconds) for seconds in (4.4, 119, 200, 9000, 1e6)]
    assert said == ["4 s", "119 s", "3 min", "2 hours", "12 days"]


def test_off_a_terminal_nothing_heavy_is_imported():
    script = (
        "import sys; from hcluster_cli.display.terminal import Terminal\n"
        "with Terminal() as terminal: terminal.warn('x')\n"
        "print(sorted({'numpy', 'pandas', 'rich'} & set(sys.modules)))"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "[]\n"
