"""Fills the compile cache by running a job of each kind on made-up tables.

A kernel is compiled for the types that it meets, so only the command itself can tell what a job
needs. The jobs run as processes of their own, since Numba compiles on one thread of a process.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from hcluster_cli import choices
from hcluster_cli.errors import DataError
from hcluster_cli.io.temporary import TemporaryFiles
from hcluster_cli.neighbors.kdtree import MOST_COLUMNS_UNROLLED
from hcluster_cli.runtime.jit import import_compiler
from hcluster_cli.runtime.work import Work

# A kd-tree has kernels for each of these widths. The last stands for all greater ones.
_TREE_WIDTHS = range(1, MOST_COLUMNS_UNROLLED + 2)
_METRICS_FOR_TREES = (*choices.NORMS, *choices.SPHERE_METRICS, "mahalanobis")


class _Table(NamedTuple):
    """The shape of a made-up table, which is just large enough to need the kernels wanted."""

    rows: int
    width: int
    kind: str = "plane"
    """A "plane" suits a kd-tree, "noise" does not, and "widening" gaps call for the heap."""
    precision: str = "float64"

    def save(self, file: BinaryIO) -> None:
        points = np.random.default_rng(0).random((self.rows, self.width))
        if self.kind == "plane":
            points[:, 2:] = 1 + points[:, 2:] / 1e4
        if self.kind == "noise":  # Few values, so that not all distances tie under Hamming.
            points[:, 2:] = np.floor(points[:, 2:] * 4)
        if self.kind == "calls":
            points = np.ceil(points * 4)
        if self.kind == "widening":
            points = points[0] + np.linspace(0, 1, self.rows)[:, None] ** 2 * points[1]
        np.save(file, points.astype(self.precision))


_LONG = _Table(300_000, 2)
# Some loops over a tree or over clusters' members are compiled only for this many rows.
_JOBS_FOR_ANY_METRIC = [
    (_Table(1_000_000, 2), "agnes -k 9"),
    (_Table(60_000, 2), "agnes --linkage average"),
]
_MODEL_OF = f"agnes -k 9 -o {os.devnull} --save-model - --metric"
_Jobs = Iterator[tuple[_Table, str]]
"""Each is a table, and a command line that lacks the table and the metric."""


def _linkages_for(metric: str) -> list[str]:
    needs_means = choices.EUCLIDEAN_LINKAGES
    return [own for own in choices.LINKAGES if metric == "euclidean" or own not in needs_means]


def _jobs_in_few_columns(metric: str) -> _Jobs:
    fewest = 3 if metric in choices.ANGLES else 1
    for width in [2] if metric == "haversine" else _TREE_WIDTHS[fewest - 1 :]:
        for linkage in _linkages_for(metric):
            if linkage != "weighted":
                yield _Table(30_000, width), f"agnes --linkage {linkage}"
        if metric in choices.CURE_METRICS:
            yield _Table(30_000, width), "cure --sample all -k 9"
    if metric in choices.CURE_METRICS:
        yield _Table(60_000, max(fewest, 2)), "birch -k 2..60"
        yield _Table(60_000, max(fewest, 2)), "cure --sampling farthest -k 9"


def _jobs_on_all_pairs(metric: str) -> _Jobs:
    widths = [2] if metric == "haversine" else [40, 70]  # Wider matrices have their own formula.
    for width in widths:
        for linkage in _linkages_for(metric):
            yield _Table(4600, width, "noise"), f"agnes --linkage {linkage} -k 9 -f clusters"
    noise, widening = _Table(4600, widths[-1], "noise"), _Table(4600, widths[-1], "widening")
    if metric in _METRICS_FOR_TREES:
        yield from ((widening, f"agnes --linkage {own}") for own in _linkages_for(metric))
    yield from ((noise, f"diana --split {split}") for split in choices.SPLITS)
    yield noise, "diana -k auto"
    yield _Table(4600, widths[0]), "agnes --optimal-order"
    if metric in choices.COUNTS:  # Few columns are not packed, and many are measured by panels.
        for width in (12, 1500):
            for line in ("agnes", "agnes --linkage average", "diana"):
                yield _Table(4600, width, "noise"), f"{line} -k 9 -f clusters"
    for linkage in _linkages_for(metric):
        yield _Table(2000, widths[0]), f"agnes --linkage {linkage} -k 9 -f clusters --stability 10"
        if metric not in ("haversine", "mahalanobis"):
            yield _Table(400, 40), f"agnes --linkage {linkage} --bootstrap 5"
    if metric in choices.CURE_METRICS:
        yield noise, "cure --sample all --drop-outliers -k 9"


def _tables_to_assign(metric: str) -> list[_Table]:
    """Return tables that other jobs have too. Assigning them searches a kd-tree, or all pairs."""
    jobs = _jobs_in_few_columns(metric) if metric in _METRICS_FOR_TREES else ()
    narrow = {table for table, line in jobs if line == "agnes --linkage single"}
    return [*sorted(narrow), _suited(next(_jobs_on_all_pairs(metric))[0], metric)]


def _suited(table: _Table, metric: str) -> _Table:
    return table._replace(kind="calls") if metric == "alleles" else table


def _jobs_for(metric: str) -> _Jobs:
    if metric in _METRICS_FOR_TREES:
        yield from _jobs_in_few_columns(metric)
    yield from ((_suited(table, metric), line) for table, line in _jobs_on_all_pairs(metric))
    if metric in ("euclidean", "cosine", "correlation"):
        by_means = "ward" if metric == "euclidean" else "average"
        for precision in ("float32", "float64"):
            table = _Table(16_000, 70, "noise", precision)
            for linkage in ("single", by_means):
                yield table, f"agnes --approximate --linkage {linkage}"


def fill_cache(metrics: Sequence[str], work: Work, temporary: TemporaryFiles) -> Path:
    """Compile what large jobs under these metrics need, and return the cache's folder."""
    import_compiler()
    from hcluster_cli.runtime.cache import writable_folder

    if (folder := writable_folder()) is None:
        raise DataError("no folder can hold the compiled code. Name one in NUMBA_CACHE_DIR.")
    jobs = [(table, f"{line} --metric {own}") for own in metrics for table, line in _jobs_for(own)]
    jobs += _JOBS_FOR_ANY_METRIC
    with ExitStack() as stack:

        def new_file(write: Callable[..., None]) -> Path:
            path, descriptor = temporary.create(Path(tempfile.gettempdir()), 0o600)
            stack.callback(temporary.remove, path)
            with os.fdopen(descriptor, "wb") as file:
                write(file)
            return path

        paths = {table: new_file(table.save) for table in {_LONG, *(table for table, _ in jobs)}}
        lines = [[*line.split(), str(paths[table])] for table, line in jobs]
        for metric in metrics:
            for table in _tables_to_assign(metric):
                model = new_file(partial(_run, [*_MODEL_OF.split(), metric, str(paths[table])]))
                lines.append(["assign", str(model), str(paths[table])])
        for form in ("merges", "newick"):
            tree = new_file(partial(_run, ["agnes", str(paths[_LONG]), "-f", form]))
            lines.append(["cut", str(tree), "-k", "9", "--min-size", "9"])
        for done, _ in enumerate(work.map(_run, lines)):
            work.progress("Compiling", done + 1, len(lines))
    return folder


def _run(arguments: list[str], output: Any = subprocess.DEVNULL) -> None:
    # With -m, a checkout in the current folder would run, and fill its own cache in place of ours.
    script = f"import sys; sys.path[:] = {sys.path!r}; import hcluster_cli.cli.main as m; m.main()"
    command = [sys.executable, "-c", script, *arguments, "-q", "--threads", "1"]
    ended = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
    if ended.returncode:
        raise DataError(f"a trial of hcluster {' '.join(arguments)} failed: {ended.stderr.strip()}")
