"""What other systems lack or do differently, as far as it can be staged on this one."""

import ast
import sys
from pathlib import Path

from tests.commands.processes import environment, finish, start
from tests.conftest import ROOT

WITHOUT_UNIX_CALLS = """
import ctypes, os, signal, sys
import click, numpy, hcluster_cli.cli.run
del signal.SIGHUP, os.fchown, os.fchmod
vars(os).pop("sched_getaffinity", None)
sys.modules["resource"] = ctypes.CDLL = None
sys.platform = "other"
from hcluster_cli.cli.main import main
main()
"""
BLAS_THREADS = """
from hcluster_cli.cli.process import tune_process
tune_process()
import os, numpy, threadpoolctl
print({pool["num_threads"] for pool in threadpoolctl.threadpool_info()} | {1})
print(os.environ["OMP_NUM_THREADS"])
"""


def test_it_runs_without_the_calls_that_windows_lacks():
    command = [sys.executable, "-c", WITHOUT_UNIX_CALLS]
    code, out, _ = finish(start("--help", command))
    assert (code, "agnes" in out) == (0, True)
    Path("out.csv").write_text("old")
    with Path("points.csv").open() as points:
        assert finish(start("agnes -k 3 -o out.csv", command, stdin=points)) == (0, "", "")
    assert Path("out.csv").read_text().startswith("id,cluster\na,1\n")


def test_every_build_of_blas_is_kept_to_one_thread():
    env = environment(OMP_NUM_THREADS="4", OPENBLAS_NUM_THREADS="4")
    assert finish(start("", [sys.executable, "-c", BLAS_THREADS], env=env)) == (0, "{1}\n1\n", "")


def test_no_product_bypasses_the_guard_against_accelerates_false_warnings():
    for path in (ROOT / "hcluster_cli").rglob("*.py"):
        nodes = ast.walk(ast.parse(path.read_text()))
        assert not any(isinstance(node, ast.MatMult) for node in nodes), path
