"""The manual's examples work without a warning, and the man pages are current."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from docs.make_man import MAN, pages
from hcluster_cli.cli.main import hcluster as group
from tests.commands.processes import environment
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNABLE = re.compile(r"^```(sh|console|make|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def shell(line):
    path = f"{Path(sys.executable).parent}:/usr/bin:/bin"
    done = subprocess.run(line, shell=True, env=environment(PATH=path), capture_output=True)
    assert done.returncode == 0, (line, done.stderr)
    assert done.stderr == b"", line
    return done.stdout.decode()


@pytest.mark.parametrize(
    "page", [page for page in PAGES if RUNNABLE.search(page.read_text())], ids=lambda p: p.name
)
def test_the_examples(page, hcluster):
    Path("sample_data").symlink_to(".")
    for kind, text in RUNNABLE.findall(page.read_text()):
        if kind == "console":
            for line, shown in re.findall(r"\$ (.*)\n((?:[^$].*\n)*)", text):
                assert shell(line) == shown, line
        else:
            Path("example").write_text(text)
            shell({"sh": "sh -e", "make": "make -f", "python": "python"}[kind] + " example")
    for line in re.findall(r"\| `hcluster (\w+ \w+\.[ct]sv.*)` \|", page.read_text()):
        run = hcluster(line)
        assert (run.code, run.err) == (0, ""), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in target.read_text().lower()


def test_the_man_pages_are_current():
    assert {path.name: path.read_text() for path in MAN.iterdir()} == pages(), "run: make man"


def test_the_examples_in_the_help(hcluster):
    np.save("embeddings.npy", np.random.default_rng(0).normal(size=(50, 8)))
    for name in ("tree.csv", "tree.nwk"):
        hcluster(f"agnes iris.csv -o {name}")
    hcluster("agnes cards.csv --missing mean -k 4 --save-model segments.model")
    commands = [own for name, own in group.commands.items() if name != "compile"]  # It is slow.
    lines = [line for command in commands for line in command.epilog.splitlines()]
    for line in lines:
        if line.startswith("  hcluster") and "*" not in line:
            run = hcluster(line.removeprefix("  hcluster"))
            assert (run.code, run.err) == (0, ""), line
