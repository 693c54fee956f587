"""An input that changes while it is read gives an error, never a mixture."""

import gzip
import os
from pathlib import Path

import numpy as np
import pytest

from hcluster_cli.io import source
from tests.algorithms.support import blobs
from tests.commands.processes import finish, start


def cut_short(path, _):
    os.truncate(path, path.read_bytes().rindex(b"\n", 0, path.stat().st_size // 2) + 1)


def replaced(path, other):
    Path("next").write_bytes(other)
    Path("next").replace(path)


def rewritten_with_its_old_time(path, other):
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:  # The file system's clock is coarse.
        path.write_bytes(other)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("change", [cut_short, replaced, rewritten_with_its_old_time])
@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("agnes --linkage ward --append", "data.csv"),
        ("diana", "data.gz"),
        ("cure --sample 30 --scale zscore", "data.csv"),
        ("birch --micro-clusters 30", "data.gz"),
        ("agnes --distances", "matrix.csv"),
        ("birch --micro-clusters 30", "data.parquet"),
        ("agnes --append", "data.npy"),
        ("cut", "tree.csv"),
        ("cut tree.csv --append --data", "data.csv"),
    ],
)
def test_a_change_before_any_reading_of_the_file(hcluster, monkeypatch, line, name, change):
    hcluster("agnes -o tree.csv", blobs(100, 2))
    Path("data.gz").write_bytes(gzip.compress(Path("data.csv").read_bytes(), 0))
    hcluster("agnes -k 1 --append -o data.parquet data.csv")
    np.save("data.npy", blobs(100, 2))
    Path("matrix.csv").write_text("0,1,5\n1,0,6\n5,6,0\n")
    path, opened, real_open = Path(name), [], source.Source.open
    original = path.read_bytes()

    def changing_at(moment):
        def opening(self):
            opened.extend([self] * (self.name == name))
            if self.name == name and len(opened) == moment:
                change(path, original.replace(b"5", b"4"))
            return real_open(self)

        opened.clear()
        path.write_bytes(original)
        monkeypatch.setattr(source.Source, "open", opening)
        return hcluster(f"{line} {name} -k 2 -q -o out.csv")

    assert changing_at(None).code == 0
    Path("out.csv").unlink()
    assert len(opened) > 1
    for moment in range(1, len(opened) + 1):
        assert changing_at(moment).refused(1, f"{name} changed while it was being read")
        assert not Path("out.csv").exists()


@pytest.mark.parametrize("change", [cut_short, replaced])
def test_a_change_once_the_output_has_started(change):
    np.savetxt("long.csv", blobs(60_000, 12), "%.17g", ",")
    process = start("birch long.csv -k 3 --micro-clusters 50 --threads 1")
    assert process.stdout.readline() == "id,cluster\n"
    change(Path("long.csv"), Path("long.csv").read_bytes().replace(b"5", b"4"))
    code, _, err = finish(process)
    assert (code, err.count("\n"), "changed while" in err) == (1, 1, True), err
