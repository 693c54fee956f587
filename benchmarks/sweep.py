"""Times many jobs on fresh data and ranks the gaps: `python sweep.py [--seed N] [PATTERN]`.

Each case has an allowance, such as its peer's time. Its gap is our time over that allowance, so
anything above 1 is a miss.
"""

import argparse
import re
from functools import cache
from typing import NamedTuple

from harness import WORK, dataset, once, ours, print_head, print_row, theirs

LINKAGES = ("single", "complete", "average", "weighted", "centroid", "median", "ward")
VECTOR_LINKAGES = ("single", "centroid", "median", "ward")
METRICS = (
    *("sqeuclidean", "cityblock", "chebyshev", "minkowski", "cosine", "correlation"),
    *("mahalanobis", "canberra", "braycurtis", "hamming", "jaccard"),
)
AWKWARD = (
    *("uniform", "few-values", "lattice", "growing-gaps", "curve", "sphere"),
    *("heavy-tails", "giant", "sorted"),
)
WARD, MILLION = "agnes --linkage ward", 1_000_000
LIMIT = 120


class Job(NamedTuple):
    arguments: str
    rows: int
    width: int
    shape: str = "clustered"
    form: str = "plain"

    def __str__(self):
        return f"`{self.arguments}` {self.rows:,}×{self.width} {self.shape} {self.form}"


class Case(NamedTuple):
    job: Job
    peers: tuple = ()
    """No slower than the quickest of these, and twice as fast once that takes 5 s."""
    like: Job | None = None
    """Or at most `times` this job's time, plus `extra` seconds."""
    times: float = 1
    extra: float = 0


def agnes_case(linkage, rows, width, metric="euclidean", shape="clustered"):
    options = f" --metric {metric}" * (metric != "euclidean")
    peers = [f"fastcluster {linkage} {metric}"] * (rows <= 30_000)
    if linkage in VECTOR_LINKAGES and metric == "euclidean" and width <= 10:
        peers.append(f"linkage_vector {linkage}")
    return Case(Job(f"agnes --linkage {linkage}{options}", rows, width, shape), tuple(peers))


def sizes():
    shapes = [(100, 1000), (3000, 1), (3000, 30), (3000, 1000), (5000, 3), (10_000, 2)]
    for rows, width in [*shapes, (10_000, 10), (10_000, 100), (20_000, 5)]:
        yield from (agnes_case(linkage, rows, width) for linkage in LINKAGES)
    for rows, width, shape in ((1797, 64, "digits"), (569, 30, "cancer")):
        yield from (agnes_case(linkage, rows, width, shape=shape) for linkage in LINKAGES)


def metrics():
    for metric in METRICS:
        shape = "few-values" if metric in ("hamming", "jaccard") else "clustered"
        for linkage, rows in (("single", 3000), ("average", 3000), ("single", 10_000)):
            yield agnes_case(linkage, rows, 20, metric, shape)
        yield agnes_case("average", 10_000, 20, metric, shape)
    for metric, width, shape in (("haversine", 2, "places"), ("spearman", 20, "clustered")):
        usual = Job("agnes --linkage complete", 10_000, width, shape)
        yield Case(usual._replace(arguments=f"{usual.arguments} --metric {metric}"), (), usual, 3)
    usual = Job("agnes --linkage average", 10_000, 20)
    for options in ("--metric gower --missing pairwise", "--missing pairwise"):
        yield Case(Job(f"{usual.arguments} {options}", 10_000, 20, form="gaps"), (), usual, 3)


def awkward():
    methods = [f"agnes --linkage {linkage}" for linkage in LINKAGES]
    for method in [*methods, "diana", "diana --split splinter", "cure -k 8", "birch -k 8"]:
        rows = 20_000 if "weighted" in method or "splinter" in method else 100_000
        for shape in AWKWARD:
            yield Case(Job(method, rows, 3, shape), like=Job(method, rows, 3), times=3)


def outputs():
    for method in ("agnes -k 25", f"{WARD} -k 25"):
        usual = Job(method, MILLION, 2)
        formats = ("merges", "newick", "dendrogram", "clusters", "scores")
        for options in (*(f"-f {name}" for name in formats), "--append", "--leaf-order"):
            yield Case(usual._replace(arguments=f"{method} {options}"), like=usual, extra=1)
        for options in ("--plot plot.png", "--heatmap heatmap.png"):
            yield Case(usual._replace(arguments=f"{method} {options}"), like=usual, times=2)
    usual = Job(f"{WARD} -k 25", MILLION, 2)
    cuts = ("-k auto", "-k 2..20", "--height 50", "-k 25 --min-size 500", "-k 25 --refine")
    for options in (*cuts, "-f scores"):
        yield Case(usual._replace(arguments=f"{WARD} {options}"), like=usual, times=2)


def inputs():
    for method in ("agnes -k 25", "birch -k 25", "cure -k 25"):
        usual = Job(method, MILLION, 2)
        for form in ("gzip", "ids", "pipe", "parts"):
            yield Case(usual._replace(form=form), like=usual, times=2)
        for options in ("--missing drop", "--missing mean --scale zscore"):
            yield Case(Job(f"{method} {options}", MILLION, 2, form="gaps"), like=usual, times=2)
    for rows in (300, 3000):
        for linkage in ("single", "average", "ward"):
            job = Job(f"agnes --distances --linkage {linkage}", rows, 3, form="matrix")
            yield Case(job, (f"scipy_matrix {linkage}",))


def growth():
    """Ten times the rows take 15 times as long for n log n, and 120 for n²."""
    methods = [f"agnes --linkage {linkage}" for linkage in (*VECTOR_LINKAGES, "complete")]
    for method in [*methods, "diana", "cure -k 8", "birch -k 8"]:
        yield Case(Job(method, MILLION, 3), like=Job(method, MILLION // 10, 3), times=15)
    for method, width in (("agnes --linkage average", 3), (WARD, 30), ("diana", 30)):
        yield Case(Job(method, 100_000, width), like=Job(method, 10_000, width), times=120)


def command_for(job, seed):
    shape = job.shape, job.rows, job.width, seed
    if job.form == "pipe":
        line = " ".join(map(str, ours(job.arguments, "-")))
        return ["sh", "-c", f"cat {dataset(*shape)} | {line}"]
    if job.form == "parts":
        parts = [dataset(job.shape, job.rows // 4, job.width, seed + part) for part in range(4)]
        return [*ours(job.arguments, parts[0]), *parts[1:]]
    return ours(job.arguments, dataset(*shape, job.form))


@cache
def usual_seconds(job, seed):
    return min(once(command_for(job, seed), LIMIT) for _ in range(2)).seconds


def allowance(case, seed):
    if case.like:
        return usual_seconds(case.like, seed) * case.times + case.extra
    source = dataset(case.job.shape, case.job.rows, case.job.width, seed, case.job.form)
    seconds = min(once(theirs(peer, source)).seconds for peer in case.peers)
    return seconds / 2 if seconds >= 5 else seconds


def measure(case, seed):
    """A run that comes near its allowance may have compiled, so it and its peer get a second."""
    allowed, command = allowance(case, seed), command_for(case.job, seed)
    cost = once(command, LIMIT)
    if 0.8 * allowed < cost.seconds < LIMIT:
        allowed, cost = min(allowed, allowance(case, seed)), min(cost, once(command, LIMIT))
    return (
        cost.seconds / allowed,
        f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB",
        f"{allowed:.2f} s",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the cases that match")
    parser.add_argument("--seed", type=int, default=7)
    given = parser.parse_args()
    WORK.mkdir(exist_ok=True)
    found = []
    print_head("part", "job", "hcluster", "allowed", "gap")
    for part in (sizes, metrics, awkward, outputs, inputs, growth):
        for case in part():
            if re.search(given.pattern, f"{part.__name__} {case.job}"):
                gap, *shown = measure(case, given.seed)
                found.append((gap, part.__name__, case.job, *shown, f"{gap:.2f}"))
                print_row(*found[-1][1:])
    print(f"\n{sum(row[0] > 1 for row in found)} of {len(found)} cases miss. The widest gaps:\n")
    print_head("part", "job", "hcluster", "allowed", "gap")
    for row in sorted(found, reverse=True)[:20]:
        print_row(*row[1:])


if __name__ == "__main__":
    main()
