import csv
import io
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from hcluster_cli.cli.main import execute
from hcluster_cli.io.table import chunks
from hcluster_cli.prepare import dataset
from tests.conftest import ROOT


class Run(NamedTuple):
    code: int
    out: str
    err: str

    def column(self, name, kind=str):
        assert self.code == 0, self.err
        delimiter = "\t" if "\t" in self.out.partition("\n")[0] else ","
        return [
            kind(row[name]) for row in csv.DictReader(io.StringIO(self.out), delimiter=delimiter)
        ]

    @property
    def labels(self):
        return self.column("cluster", int)

    @property
    def heights(self):
        return self.column("height", float)

    def refused(self, code, *words):
        """Whether it failed with a short message that has these words, and wrote nothing."""
        assert (self.code, self.out) == (code, ""), self.err
        assert self.err.startswith("hcluster: error: ")
        assert self.err.count("\n") == 1
        return all(word in self.err for word in words) or pytest.fail(self.err)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test works in a folder of its own, with the sample files in it."""
    for sample in (ROOT / "sample_data").glob("*.?sv"):
        shutil.copy(sample, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def hcluster(capfd):
    """Runs a command line in this process. `data` becomes its file: text, or an array's rows."""

    def run(line, data=None):
        if isinstance(data, str):
            Path("data.csv").write_text(data.replace("/", "\n") + "\n")
        elif data is not None:
            names = ",".join(f"x{axis}" for axis in range(data.shape[1]))
            np.savetxt("data.csv", data, "%.17g", ",", header=names, comments="")
        code = execute([*shlex.split(line), *["data.csv"] * (data is not None)])
        return Run(code, *capfd.readouterr())

    return run


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 1 << 14)
    monkeypatch.setattr(dataset, "_CELLS_PER_BATCH", 1 << 10)
