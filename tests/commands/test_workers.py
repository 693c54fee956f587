"""A real scheduler and worker processes, on loopback."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from distributed import Client

from hcluster_cli.cli import workers
from hcluster_cli.io.source import open_source
from tests.algorithms.support import blobs
from tests.commands.processes import finish, start, wait_until

LOOPBACK = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("workers") / "large.csv"
    np.savetxt(path, blobs(300_000, 3), "%.17g", ",")
    return path


@contextmanager
def cluster(size):
    """The scheduler's address, a client, and the processes: the scheduler, then the workers."""
    module = [sys.executable, "-m"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    line = f"distributed.cli.dask_scheduler {LOOPBACK} --port 0 --scheduler-file at.json"
    processes = [start(line, module, **quiet)]
    try:
        wait_until(lambda: Path("at.json").exists() and Path("at.json").read_text().endswith("}"))
        address = json.loads(Path("at.json").read_text())["address"]
        line = f"distributed.cli.dask_worker {address} {LOOPBACK} --nthreads 1 --no-nanny"
        processes += [start(line, module, **quiet) for _ in range(size)]
        with Client(address, set_as_default=False) as client:
            wait_until(lambda: len(client.nthreads()) == size)
            yield address, client, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def is_busy(client):
    return any(client.processing().values())


def test_workers_give_the_same_bytes_even_if_one_is_killed(large):
    lines = [f"cure {large} -k 4 --sample 500", f"birch {large} -k 4 --scale zscore --append"]
    lines.append(f"birch {large} -k 4 --scale robust --save-model m")
    lines.append(f"assign m {large} --keep 2")
    expected = [finish(start(line)) for line in lines]
    assert [code for code, _, _ in expected] == [0] * 4
    with cluster(2) as (address, client, processes):
        assert finish(start(f"{lines[0]} --scheduler {address}")) == expected[0]
        for line, output in zip(lines[2:], expected[2:], strict=True):
            assert finish(start(f"{line} --scheduler {address}")) == output
        job = start(f"{lines[1]} --scheduler {address}")
        wait_until(lambda: is_busy(client))
        processes[1].kill()
        assert finish(job) == expected[1]
    assert finish(start(f"{lines[0]} --scheduler local")) == expected[0]


def test_a_lost_scheduler_leaves_no_file(large):
    with cluster(1) as (address, client, processes):
        job = start(f"birch {large} -k 4 --scale mad --scheduler {address} -o out.csv")
        wait_until(lambda: is_busy(client))
        client.close()
        processes[0].kill()
        code, _, err = finish(job)
    assert (code, err.count("\n"), "lost" in err) == (1, 1, True), err
    assert not list(Path().glob("*out.csv*")) + list(Path().glob(".hcluster*"))


def test_no_workers(hcluster, monkeypatch):
    monkeypatch.setattr(workers, "SECONDS_WITHOUT_WORKERS", 0.3)
    with cluster(0) as (address, _, _):
        assert hcluster(f"birch iris.csv -k 3 --scheduler {address}").refused(1, "no workers")


class Elsewhere:
    """A client whose one worker finds another file under each path."""

    def __init__(self, path):
        self.path = path

    def run(self, function, paths):
        return {"tcp://other": function([self.path])}


def test_workers_must_see_the_same_file():
    with open_source("iris.csv") as source:
        for path, fault in (("points.csv", "has another file at"), ("absent", "cannot read")):
            with pytest.raises(workers.DataError, match=rf"tcp://other {fault} .*iris\.csv"):
                workers._check_workers(Elsewhere(path), [source])


def test_a_worker_may_read_its_own_copy_until_that_changes():
    copy = shutil.copy("iris.csv", "copy.csv")
    with open_source("iris.csv") as source:
        (shared,) = workers._check_workers(Elsewhere(copy), [source])
    on_worker = replace(shared, path=copy)
    with on_worker.open() as file:
        assert file.read() == Path("iris.csv").read_bytes()
    os.truncate(copy, 100)
    with pytest.raises(workers.DataError, match="changed while"), on_worker.open() as file:
        file.read()


def test_an_input_that_changes_under_the_workers_is_an_error(large):
    shutil.copy(large, "input.csv")
    with cluster(1) as (address, client, _):
        job = start(f"birch input.csv -k 4 --scale mad --scheduler {address} -o out.csv")
        wait_until(lambda: is_busy(client))
        Path(shutil.copy(large, "next.csv")).replace("input.csv")
        code, _, err = finish(job)
    assert (code, err.count("\n"), "changed while" in err) == (1, 1, True), err
    assert not Path("out.csv").exists()


def test_without_dask_the_error_gives_the_install_command(hcluster, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert hcluster("birch iris.csv -k 3 --scheduler local").refused(1, "hcluster-cli[dask]")
