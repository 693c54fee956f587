"""Times `assign` beside its peers, and what preparing and describing add: `python segments.py`."""

import argparse
import re

from harness import (
    HCLUSTER,
    OURS,
    THEIRS,
    WORK,
    dataset,
    once,
    ours,
    print_head,
    print_row,
    race,
    theirs,
)

MILLION = 1_000_000
WARD = "agnes --linkage ward"
# The arguments of `time_assignment`.
ASSIGNMENTS = [
    *(
        (shape, 5, "plain", 100_000, "-k 25", MILLION, "nearest_row", 2)
        for shape in ("clustered", "uniform")
    ),
    *(
        ("glosses", 384, form, 15_000, "-k 50", 100_000, "nearest_row", 2)
        for form in ("plain", "npy")
    ),
    *(
        ("glosses", 384, form, 15_000, "-k 50 --refine", 100_000, "nearest_mean", 1)
        for form in ("plain", "npy")
    ),
    ("clustered", 5, "plain", 100, "-k 4", 100, "", 1),
    ("clustered", 5, "plain", 100_000, "-k 4 --refine", 100, "", 1),
    ("clustered", 5, "plain", 100_000, "-k 4", 100, "", 1),
]
ADDITIONS = [
    *(f"--transform {name}" for name in ("log", "logcpm", "hellinger", "clr")),
    "--scale robust",
    "--transform log --missing median --scale robust",
    "-f profile",
]


def cell(cost):
    return f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB"


def time_assignment(shape, width, form, stored, options, rows, peer, target):
    old, new = dataset(shape, stored, width, form=form), dataset(shape, rows, width, form=form)
    model = WORK / "segments.model"
    once(ours(f"{WARD} {options} --save-model {model}", old))
    other = ours(f"{WARD} {options.removesuffix(' --refine')}", new, THEIRS)
    if peer:
        once(theirs(f"fit_for_assigning {OURS}", old))
        other = theirs(f"{peer} {THEIRS}.{'npz' if peer == 'nearest_row' else 'pickle'}", new)
    command = [HCLUSTER, "assign", model, new, "-q", "-o", OURS]
    cost, its = race(command, other, budget=40, most=5 if peer else 40)
    against = "means" if "refine" in options else f"{stored:,} rows"
    name = f"{rows:,}×{width} {shape} {form}".removesuffix(" plain")
    ratio = its.seconds / cost.seconds
    print_row(
        name,
        against,
        cell(cost),
        f"{peer or 'clustering'}: {cell(its)}",
        f"{ratio:.2f}×",
        f"{target}×",
    )


def time_additions(command):
    source = dataset("amounts", MILLION, 10)
    costs = race(*(ours(f"{command} {own}", source) for own in ["", *ADDITIONS]), budget=60, most=3)
    for options, cost in zip(["", *ADDITIONS], costs, strict=True):
        print_row(f"`{command} {options}`", cell(cost), f"{cost.seconds - costs[0].seconds:+.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the jobs that match")
    pattern = parser.parse_args().pattern
    print_head("new rows", "against", "`assign`", "beside", "ratio", "target")
    for job in ASSIGNMENTS:
        if re.search(pattern, " ".join(map(str, job))):
            time_assignment(*job)
    print_head("1,000,000×10 amounts", "hcluster", "added")
    for command in ("cure -k 25", "birch -k 25", "agnes -k 25 -c 1,2"):
        if re.search(pattern, command):
            time_additions(command)


if __name__ == "__main__":
    main()
