"""The compile cache can never change or stop a job."""

import resource
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage

from tests.algorithms.support import blobs
from tests.commands.processes import finish, start
from tests.conftest import ROOT

# The smallest use of a kernel whose formula is in another file. It says if it had to compile.
PROGRAM = """
import sys
sys.modules["scipy"] = None
import numpy as np
from hcluster_cli.metrics import distances, formulas
from hcluster_cli.runtime.work import Work
work = Work(before_compiling=lambda: print("compiled", end=" "))
exec(open("meanwhile.py").read())
for name in sys.argv[1:]:
    points = np.array([[0.0, 0], [3, 4]])
    with work.running():
        block = distances.distance_block(getattr(formulas, name)(), points, points.T.copy(), True)
    print(block[0, 1])
"""
EDIT = """
from pathlib import Path
path = Path("hcluster_cli/metrics/formulas.py")
path.write_text(path.read_text().replace("return np.abs(a - b)\\n", "return np.abs(a - b) * 2\\n"))
"""


@pytest.fixture
def installed(folder):
    """Runs PROGRAM on a copy of the package, with a cache of its own."""
    shutil.copytree(ROOT / "hcluster_cli", "hcluster_cli", ignore=shutil.ignore_patterns("__*e__"))

    def run(names="Manhattan", meanwhile="", cache=folder / "cache", **options):
        Path("meanwhile.py").write_text(meanwhile)
        env = {"NUMBA_CACHE_DIR": str(cache)} if cache else {}
        code, out, err = finish(start(names, [sys.executable, "-Bc", PROGRAM], env=env, **options))
        assert (code, err) == (0, "")
        return out.split()

    return run


def entries():
    return sorted(path for path in Path("cache").rglob("*") if path.is_file())


def test_an_upgrade_runs_the_new_code(installed):
    assert installed(cache=None) == ["compiled", "7.0"]
    assert installed(cache=None) == ["7.0"]
    exec(EDIT)
    assert installed(cache=None) == ["compiled", "14.0"]


def test_an_upgrade_during_a_job_leaves_no_old_code_under_the_new_name(installed):
    assert installed(meanwhile=EDIT) == ["compiled", "7.0"]
    assert installed() == ["compiled", "14.0"]


def test_a_damaged_entry_is_compiled_again_and_replaced(installed):
    both, anew = "Manhattan Chebyshev", ["compiled", "7.0", "compiled", "4.0"]
    assert installed(both) == anew
    one, other = entries()
    content = one.read_bytes()
    middle = len(content) // 2
    for damaged in ((b"", content), (content[:middle], other.read_bytes()[:-1] + b"?")):
        one.write_bytes(damaged[0])
        other.write_bytes(damaged[1])
        assert installed(both) == anew
    assert installed(both) == ["7.0", "4.0"]


def test_a_full_or_unwritable_cache_is_an_empty_one(installed):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert installed(preexec_fn=limit_files) == ["compiled", "7.0"]
    assert entries() == []
    assert installed(cache="iris.csv/cache") == ["compiled", "7.0"]


def test_only_the_latest_versions_are_kept(installed):
    for version in range(9):
        Path(f"cache/hcluster/{version:016x}").mkdir(parents=True)
    Path("cache/hcluster/notes").mkdir()
    installed()
    assert len(list(Path("cache/hcluster").iterdir())) == 7
    assert Path("cache/hcluster/notes").exists()
    assert len(entries()) == 1


def test_two_first_runs_at_once_with_no_home_each_keep_their_own(folder):
    points = blobs(4600, 20)
    np.savetxt("large.csv", points, "%.17g", ",")
    bare = {"PYTHONPATH": str(ROOT), "NUMBA_CACHE_DIR": str(folder / "cache")}
    metrics = ("cityblock", "chebyshev")
    for _ in ("cold", "warm"):
        line = "agnes large.csv --linkage weighted -o {0}.csv --metric {0}"
        jobs = [start(line.format(metric), env=bare) for metric in metrics]
        assert [finish(job) for job in jobs] == [(0, "", "")] * 2
        for metric in metrics:
            heights = np.loadtxt(f"{metric}.csv", delimiter=",", skiprows=1, usecols=3)
            np.testing.assert_allclose(heights, linkage(points, "weighted", metric)[:, 2])
