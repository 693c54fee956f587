"""Times allele profiles, resampling, the optimal order and the heatmap: `python biology.py`."""

import argparse
import csv
import re
from statistics import mean

from harness import OURS, THEIRS, WORK, dataset, once, ours, print_head, print_row, race, theirs

AVERAGE = "agnes --linkage average"
SAMPLES = WORK / "samples.csv"


def lung():
    once(theirs("R lung", "none"))
    return THEIRS.rename(WORK / "lung.csv")


def annotated_table():
    source = dataset("clustered", 5000, 50)
    rows = (f"x{column},{'ab'[column % 2]},{'cdef'[column % 4]}\n" for column in range(50))
    SAMPLES.write_text("id,treatment,cell\n" + "".join(rows))
    return source


def mean_difference(column, key):
    """Of the two outputs' rows, when both are sorted by the `key`."""

    def values(path):
        with path.open() as file:
            rows = sorted(csv.DictReader(file), key=lambda row: float(row[key]))
        return [float(row[column]) for row in rows]

    difference = mean(abs(a - b) for a, b in zip(values(OURS), values(THEIRS), strict=True))
    return f"{column} differs by {difference:.4f}"


PVCLUST = "--transpose --metric correlation --bootstrap 1000"
STABILITY = "agnes --linkage ward -k 8 -f clusters --stability 100"
ALLELES = "agnes --metric alleles --height 4,7,15"
HEATMAP = f"-k 4 --metadata {SAMPLES} --annotate treatment,cell --heatmap ours.png"
# Each has its name, our arguments, its input, the peer, and the columns to compare with their key.
JOBS = [
    ("bootstrap", f"{AVERAGE} {PVCLUST}", lung, "R pvclust 1000", ["au height", "bp height"]),
    (
        "stability",
        STABILITY,
        lambda: dataset("clustered", 2000, 30),
        "R clusterboot 8",
        ["stability size"],
    ),
    (
        "optimal order 4,000×30",
        f"{AVERAGE} --optimal-order",
        lambda: dataset("clustered", 4000, 30),
        "scipy_ordered average",
        [],
    ),
    (
        "optimal order 20,000×30",
        f"{AVERAGE} --optimal-order",
        lambda: dataset("clustered", 20_000, 30),
        "",
        [],
    ),
    (
        "alleles 5,000×3,000",
        ALLELES,
        lambda: dataset("lineages", 5000, 3000, form="calls"),
        "alleles",
        [],
    ),
    (
        "alleles 20,000×3,000",
        ALLELES,
        lambda: dataset("lineages", 20_000, 3000, form="calls"),
        "",
        [],
    ),
    ("heatmap", f"{AVERAGE} {HEATMAP}", annotated_table, f"R pheatmap {SAMPLES}", []),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the jobs that match")
    pattern = parser.parse_args().pattern
    WORK.mkdir(exist_ok=True)
    print_head("job", "hcluster", "peer", "ratio", "")
    for name, arguments, make_source, peer, compared in JOBS:
        if not re.search(pattern, name):
            continue
        source = make_source()
        command = ours(arguments, source)
        once(command)  # This compiles.
        (cost,) = race(command)
        cells = [f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB"]
        if peer:
            (its,) = race(theirs(peer, source))
            cells += [f"{its.seconds:.2f} s, {its.megabytes:.0f} MB"]
            cells += [f"{its.seconds / cost.seconds:.1f}×"]
        print_row(name, *cells, "; ".join(mean_difference(*own.split()) for own in compared))


if __name__ == "__main__":
    main()
