"""The log of changes as a stored format."""

import numpy as np
import pytest

from hcluster_cli.dendrogram.changes import Changes
from hcluster_cli.errors import DataError
from hcluster_cli.io.change_log import log_bytes, read_log
from hcluster_cli.io.source import open_source
from hcluster_cli.runtime.work import Work
from tests.conftest import ROOT

# Users keep such files: every later release must read this one, and add to it.
STORED = (ROOT / "tests" / "formats" / "stored" / "changes-1.csv").read_text()
MERGED = Changes(*map(np.array, ([1], [3], [15], [0], [3, 4], [0, 2])))
LINE = "4,cluster_h5,1,merged,3 4,15,0\n"


def added_to(path, text):
    path.write_bytes(text.encode())
    with open_source(str(path)) as source:
        log = read_log(source, Work())
        return log, b"".join(log_bytes(log, {"cluster_h5": MERGED}, Work())).decode()


def as_by_a_spreadsheet(text):
    return text.replace(",", ";").replace("\n", "\r\n")


def with_notes(text):
    return "".join(f",{line}\n" for line in text.splitlines())


@pytest.mark.parametrize(
    ("text", "added"),
    [
        (STORED, LINE),
        (STORED.rstrip(), "\n" + LINE),
        (STORED.replace(",", "\t"), LINE.replace(",", "\t")),
        (STORED.replace("\n", "\r"), LINE.replace("\n", "\r")),
        ("\ufeff" + as_by_a_spreadsheet(STORED + ",,,,,,\n\n"), as_by_a_spreadsheet(LINE)),
        (as_by_a_spreadsheet(STORED.rstrip()), as_by_a_spreadsheet("\n" + LINE)),
        ("Note" + with_notes(STORED).replace("run,cut", "Run,Cut"), with_notes(LINE)),
        ("".join(STORED.splitlines(True)[:1] + STORED.splitlines(True)[:0:-1]), LINE),
    ],
    ids=["as written", "no end", "tabs", "CR", "empty rows", "CRLF, no end", "notes", "sorted"],
)
def test_version_1_is_read_and_added_to(tmp_path, text, added):
    log, written = added_to(tmp_path / "log.csv", text)
    highest = {name: own.highest for name, own in log.cuts.items()}
    assert (log.last_run, highest) == (3, {"cluster_h5": 7, "cluster_h20": 2})
    assert written == text + added


def test_a_number_that_is_only_a_source_counts(tmp_path):
    log, _ = added_to(tmp_path / "log.csv", STORED.replace("2 6", "2 60"))
    assert log.of_cut("cluster_h5").highest == 60


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("change,", "what,", "not a log of changes"),
        ("gone", "lost", "line 13, column 'change'"),
        ("2 6", "2-Jun", "line 10, column 'from'"),
        ("3,cluster_h5,3", "3,cluster_h5,", "line 16, column 'cluster'"),
        ("3,cluster_h5", "3,h5", "line 16, column 'cut'"),
        ("grown,,15,1\n", "gro", "line 17: 4 cells"),
    ],
)
def test_a_damaged_log_is_refused(tmp_path, old, new, words):
    with pytest.raises(DataError, match=words):
        added_to(tmp_path / "log.csv", STORED.replace(old, new))
