"""Limits on memory and cores decide whether a job runs, and never what it gives."""

import resource
import sys
from pathlib import Path

import numpy as np
import pytest

from hcluster_cli.algorithms import planner
from hcluster_cli.cli import threads
from hcluster_cli.runtime import memory
from hcluster_cli.runtime.cgroups import cgroup_cores, cgroup_room
from tests.algorithms.support import blobs
from tests.commands.processes import environment, finish, start

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")


def cgroups(membership, files):
    Path("membership").write_text(membership)
    for name, text in files.items():
        (Path("root") / name).parent.mkdir(parents=True, exist_ok=True)
        (Path("root") / name).write_text(f"{text}\n")
    return Path("membership"), Path("root")


def test_cgroups_version_2():
    stat = "anon 100000000\nactive_file 3750000000\ninactive_file 0"
    groups = cgroups(
        "0::/jobs/ours\n",
        {
            "jobs/ours/memory.max": "max",
            "jobs/ours/cpu.max": "150000 100000",
            "jobs/cpu.max": "max 100000",
            "jobs/memory.max": 4_000_000_000,
            "jobs/memory.current": 3_850_000_000,
            "jobs/memory.stat": stat,
        },
    )
    assert (cgroup_room(*groups), cgroup_cores(*groups)) == ([3_900_000_000], [2])


def test_cgroups_version_1_as_a_container_sees_them():
    groups = cgroups(
        "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n1:cpuset:/\n",
        {
            "memory/memory.limit_in_bytes": 1000,
            "memory/memory.usage_in_bytes": 900,
            "memory/memory.stat": "active_file 1\ntotal_active_file 500\ntotal_inactive_file 200",
            "cpu/cpu.cfs_quota_us": 50_000,
            "cpu/cpu.cfs_period_us": 100_000,
            "cpu/docker/cpu.cfs_quota_us": -1,
            "cpu/docker/cpu.cfs_period_us": 100_000,
        },
    )
    assert (cgroup_room(*groups), cgroup_cores(*groups)) == ([800], [1])
    assert cgroup_room(Path("absent")) == cgroup_cores(Path("absent")) == []


def test_a_cgroup_refuses_a_job_and_caps_the_default_threads(hcluster, monkeypatch):
    monkeypatch.setattr(memory, "cgroup_room", lambda: [9e9, 20e6])
    assert hcluster("agnes --linkage weighted", blobs(3000, 2)).refused(1, "20 MB is available")
    monkeypatch.setattr("hcluster_cli.runtime.cgroups.cgroup_cores", lambda: [4, 1])
    assert (threads._thread_count(None), threads._thread_count(3)) == (1, 3)


def test_less_memory_never_picks_another_algorithm(hcluster, monkeypatch):
    points = 1000 + np.random.default_rng(0).integers(0, 12, (13_000, 5)) / 100
    monkeypatch.setattr(planner, "memory_for", lambda needed: 400e6)
    run = hcluster("agnes --linkage average --metric manhattan -k 9", points)
    assert run.refused(1, "needs 641 MB", "400 MB is available")


def under(kind, megabytes, line, **variables):
    def limit():
        resource.setrlimit(kind, (megabytes * 1_024_000,) * 2)

    return finish(start(line, preexec_fn=limit, env=environment(**variables)))


@on_linux
@pytest.mark.parametrize(
    ("kind", "megabytes", "more"),
    [
        *((resource.RLIMIT_AS, limit, "") for limit in (60, 150, 250, 350, 450)),
        (resource.RLIMIT_AS, 1000, "--threads 1024"),
        (resource.RLIMIT_DATA, 100, ""),
        (resource.RLIMIT_DATA, 250, ""),
    ],
)
def test_a_tight_ulimit_is_a_clear_refusal(kind, megabytes, more):
    np.savetxt("data.csv", blobs(5000, 3), "%.5f", ",")
    line = f"agnes data.csv --linkage centroid -o out.csv {more}"
    code, _, err = under(kind, megabytes, line, NUMBA_CACHE_DIR="empty")
    assert (code, err.count("\n"), "memory" in err) == (1, 1, True), err
    assert not list(Path().glob("out.csv")) + list(Path().glob(".hcluster*"))


@on_linux
@pytest.mark.parametrize("more", ["", "--threads 5"])
def test_a_ulimit_with_room_changes_nothing(hcluster, more):
    expected = hcluster("agnes --linkage ward", blobs(3000, 30))
    line = f"agnes data.csv --linkage ward {more}"
    assert under(resource.RLIMIT_AS, 800, line) == tuple(expected)
