"""A call leaves its input, its process and other libraries as they were."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from threadpoolctl import threadpool_info, threadpool_limits

import hcluster_cli as hc
from hcluster_cli.runtime.jit import worth_compiling
from tests.algorithms.support import blobs
from tests.conftest import ROOT

UNTOUCHED_PROCESS = """
import gc, logging, os, signal, sys, threading, warnings
from collections import namedtuple
import hcluster_cli as hc
assert "numpy" not in sys.modules
import numba, numpy as np, scipy.cluster.hierarchy
from llvmlite import binding

def state():
    return (dict(os.environ), gc.isenabled(), logging.root.manager.disable, threading.stack_size(),
        signal.getsignal(signal.SIGINT), np.geterr(), threading.active_count())

binding.set_option = None
np.seterr(all="raise")
points = np.random.default_rng(0).normal(size=(2400, 2))
before = state()
trees = [hc.linkage(points * 1e-200, method) for method in ("single", "ward")]
assert state() == before

# These fields are named as our kernels' methods are, and these functions take our SIMD vectors.
Record = namedtuple("Record", "term add measure update")
@numba.njit
def own(record, values):
    total = record.term + record.add + record.measure
    return total + max(1, 2, record.update) + np.sqrt(values).sum()
assert own(Record(1.0, 2, 3.0, 4), np.ones(3)) == 13
assert np.allclose(scipy.cluster.hierarchy.linkage(points, "ward")[:, 2], trees[1][:, 2] * 1e200)
"""


def test_the_process_and_the_callers_numba_are_untouched():
    done = subprocess.run([sys.executable, "-c", UNTOUCHED_PROCESS], cwd=ROOT, capture_output=True)
    assert (done.returncode, done.stderr.decode()) == (0, "")


def test_no_call_decides_whether_a_later_job_compiles():
    hc.linkage(blobs(100, 2))
    assert not worth_compiling(100_000)


@pytest.mark.parametrize(
    "call",
    [
        lambda table: hc.linkage(table, "ward", missing="mean"),
        lambda table: hc.linkage(table[1:], "single"),
        lambda table: hc.diana(table[1:]),
        lambda table: hc.cure(table[1:], 3, sample=50, sampling="farthest", scale="mad"),
        lambda table: hc.birch(table, 3, missing="mean", refine=True),
    ],
)
def test_a_table_is_not_changed(call):
    table = blobs(2400, 2)
    table[0, 0] = np.nan
    before = table.copy()
    call(table)
    np.testing.assert_array_equal(table, before)


@pytest.mark.parametrize("method", ["single", "average", "ward"])
def test_a_condensed_matrix_is_not_changed_and_may_be_read_only(method):
    distances = pdist(blobs(90, 2))
    tree, before = hc.linkage(distances, method), distances.copy()
    distances.flags.writeable = tree.flags.writeable = False
    assert np.array_equal(distances, before)
    assert np.array_equal(hc.linkage(distances, method), tree)
    assert hc.cut(tree, 3).max() == 3


def test_calls_from_several_threads_overlap_and_restore_blas():
    jobs = [
        (blobs(rows, 20, seed=rows), method)
        for rows in (90, 1100)
        for method in ("single", "average", "ward", "centroid")
    ]
    barrier = threading.Barrier(len(jobs))

    def run(job):
        barrier.wait()
        return [hc.linkage(*job) for _ in range(3)]

    with threadpool_limits(2, "blas"), ThreadPoolExecutor(len(jobs)) as pool:
        before = threadpool_info()
        for job, trees in zip(jobs, pool.map(run, jobs), strict=True):
            np.testing.assert_allclose(trees, [hierarchy.linkage(*job)] * 3, rtol=1e-9)
        assert threadpool_info() == before


def test_blas_has_one_thread_during_a_call_and_its_own_after_a_failure():
    seen = []

    def metric(one, other):
        seen.extend(
            pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]
        )
        raise KeyError

    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        with pytest.raises(KeyError):
            hc.linkage(blobs(3, 2), metric=metric)
        assert (set(seen) <= {1}, threadpool_info()) == (True, before)
