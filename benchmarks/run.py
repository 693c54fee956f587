"""Times each headline job beside its peer: `python run.py [PATTERN]`."""

import argparse
import math
import os
import re
import shutil
from functools import cache
from typing import NamedTuple

from harness import (
    WORK,
    dataset,
    heights_agree,
    once,
    ours,
    print_head,
    print_row,
    race,
    theirs,
)


class Job(NamedTuple):
    arguments: str
    rows: int
    width: int
    peer: str = ""
    target: float = 0
    """The least ratio of the peer's time to ours."""
    megabytes: int = 0
    same_tree: bool = False
    shapes: tuple = ("clustered",)
    form: str = "plain"
    """A form of `datasets.py`; or the file name of a tree, which is built first."""


CACHE = WORK / "compiled"
BOTH = ("clustered", "uniform")
MILLION = 1_000_000
AVERAGE, WARD = "agnes --linkage average", "agnes --linkage ward"
COMPLETE = "agnes --linkage complete"
APPROXIMATE, COSINE = "agnes --approximate --linkage", "--metric cosine"
REAL, TEXT = ("glosses", "dictionary"), ("dictionary",)
JOBS = [
    Job(WARD, 15_000, 384, "product ward", 3, 1400, True, REAL),
    Job(f"{AVERAGE} {COSINE}", 15_000, 384, "product average cosine", 3, 1400, True, REAL),
    Job(f"{COMPLETE} {COSINE}", 15_000, 384, "product complete cosine", 3, 1400, True, REAL),
    Job(WARD, 20_000, 784, "product ward", 3, 1000, True, ("fashion",)),
    Job("agnes", 15_000, 384, "product single", 2, 1400, True, ("glosses",)),
    Job("cure --sample all", 15_000, 384, f"hcluster {WARD}", 1 / 3, shapes=REAL),
    Job("diana", 15_000, 384, f"hcluster {WARD}", 1 / 3, shapes=REAL),
    Job(WARD, 100_000, 384, "one_pass", 1 / 3, 1500, False, ("glosses",), "npy"),
    Job(f"{AVERAGE} {COSINE}", 100_000, 384, "one_pass", 1 / 3, 1500, False, ("glosses",), "npy"),
    Job(f"{APPROXIMATE} ward", MILLION, 384, "evoc", 3, 3500, False, TEXT, "npy"),
    Job(f"{APPROXIMATE} single {COSINE}", MILLION, 384, "evoc", 2, 3500, False, TEXT, "npy"),
    Job(f"{APPROXIMATE} average {COSINE}", MILLION, 384, "evoc", 2, 3500, False, TEXT, "npy"),
    Job("birch -k 50", MILLION, 384, "kmeans 50", 2, 1000, False, TEXT, "npy"),
    Job(WARD, 150, 4, "scipy ward", 1.2, 0, True),
    Job(AVERAGE, 2000, 10, "scipy average", 1.1, 0, True, BOTH),
    Job("agnes", MILLION, 2, "quitefastmst", 2, 500, True, BOTH),
    Job("agnes -k 25", MILLION, 2, "quitefastmst_cut 25", 2, 500),
    Job(WARD, MILLION, 2, "quitefastmst", 1, 700, False, BOTH),
    Job("agnes", MILLION, 5, "quitefastmst", 2, 600, True, BOTH),
    Job(COMPLETE, 200_000, 2, "quitefastmst", 1 / 2.5, 400, False, BOTH),
    Job(AVERAGE, 100_000, 2, "quitefastmst", 1 / 4, 500, False, BOTH),
    Job("agnes --linkage centroid", 100_000, 2, "linkage_vector centroid", 5, 400, True),
    Job(
        f"{COMPLETE} --metric manhattan",
        20_000,
        20,
        "fastcluster complete cityblock",
        2,
        2000,
        True,
    ),
    Job(WARD, 100_000, 32),
    Job(WARD, 30_000, 30, shapes=("uniform", "timestamps")),
    Job("diana --split splinter", 4000, 4, "R diana", 100, 0, True),
    Job("diana --split splinter", 50_000, 4, "linkage_vector ward", 1, 400),
    Job("diana", MILLION, 2, "quitefastmst", 1, 600, False, BOTH),
    Job("cure --sample all -k 25", 20_000, 2, "pyclustering 25", 10),
    Job("cure -k 8", 10_000, 40, shapes=BOTH),
    Job("diana", 10_000, 40, shapes=("clustered", "heavy-tails")),
    Job("birch -k 25", MILLION, 2, "sklearn_birch 25", 6),
    Job("birch -k 2..1000", 100_000, 2),
    Job("birch -k 25", 10 * MILLION, 2, megabytes=500),
    Job("cure -k 25", MILLION, 2),
    Job("cure -k 25", 10 * MILLION, 2, megabytes=500),
    Job(f"{AVERAGE} --distances", 10_000, 3, "scipy_matrix average", 1, form="matrix"),
    Job("agnes --distances --height 0.2", MILLION, 1, form="pairs"),
    Job(f"{WARD} -k auto", 20_000, 10, "silhouette_loop ward", 10),
    Job(f"{AVERAGE} --heatmap heatmap.png", 5000, 50, "clustermap average", 2),
    Job("cut -k 25", MILLION, 2, "fcluster 25", 2, form="tree.csv"),
    Job("cut -k 25", MILLION, 2, form="tree.nwk"),
]


def source_of(job, shape):
    if "." not in job.form:
        return dataset(shape, job.rows, job.width, form=job.form)
    once(ours(WARD, dataset(shape, job.rows, job.width), WORK / job.form))
    return WORK / job.form


@cache
def evoc_on(source):
    """It takes minutes, so several jobs share one run. A small table first has it compile."""
    once(theirs("evoc", dataset("dictionary", 20_000, 384, form="npy")))
    return once(theirs("evoc", source))


def measure(job, shape):
    source = source_of(job, shape)
    command = ours(job.arguments, source)
    has_peer = job.peer and (not job.peer.startswith("R ") or shutil.which("Rscript"))
    shutil.rmtree(CACHE, ignore_errors=True)
    cold = once(command)
    if job.peer == "evoc":
        cost, peers = min(once(command), once(command)), [evoc_on(source)]
    else:
        cost, *peers = race(command, *([theirs(job.peer, source)] if has_peer else []))
    cells = [f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB", f"{cold.seconds:.1f} s"]
    is_met = math.isfinite(cost.seconds) and cost.megabytes <= (job.megabytes or math.inf)
    limits = [f"{job.megabytes} MB"] * bool(job.megabytes)
    if not has_peer:
        return [*cells, "", "", "".join(limits), ("met" if is_met else "missed") * len(limits)]
    peer = peers[0]
    ratio = peer.seconds / cost.seconds
    verdict = "met" if is_met and job.target <= ratio < math.inf else "missed"
    if job.same_tree and math.isfinite(ratio):
        verdict += ", equal heights" if heights_agree() else ", OTHER HEIGHTS"
    cells.append(f"{job.peer.split()[0]}: {peer.seconds:.2f} s, {peer.megabytes:.0f} MB")
    return [*cells, f"{ratio:.2f}×", ", ".join([f"{round(job.target, 2):g}×", *limits]), verdict]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the jobs that match")
    given = parser.parse_args()
    os.environ["NUMBA_CACHE_DIR"] = str(CACHE)
    print_head("job", "input", "hcluster", "cold", "peer", "ratio", "target", "")
    for job in JOBS:
        for shape in job.shapes:
            name = f"{job.rows:,}×{job.width} {shape} {job.form}".removesuffix(" plain")
            if re.search(given.pattern, f"{job.arguments} {name}"):
                print_row(f"`{job.arguments}`", name, *measure(job, shape))


if __name__ == "__main__":
    main()
