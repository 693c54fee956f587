"""What `--approximate` gives up, and what awkward tables cost it: `python approximation.py`.

Exact trees are kept in the work folder, since they take most of the time.
"""

import argparse

import numpy as np
import pandas as pd
from harness import OURS, WORK, dataset, once, ours, print_head, print_row, race
from scipy.cluster.hierarchy import fcluster

REAL = {"glosses": (100_000, 384), "dictionary": (100_000, 384), "fashion": (60_000, 784)}
METHODS = ("ward", "single --metric cosine", "average --metric cosine")
HEIGHTS = (0.05, 0.15, 0.3)


def trees(source, method):
    """The exact and the approximate linkage matrix, and the second one's seconds."""
    exact = WORK / f"exact-{method.split()[0]}-{source.stem}.csv"
    if not exact.exists():
        once(ours(f"agnes --linkage {method}", source, exact))
    cost = once(ours(f"agnes --approximate --linkage {method}", source))
    columns = ["left", "right", "height", "size"]
    return *(pd.read_csv(path)[columns].to_numpy(float) for path in (exact, OURS)), cost.seconds


def sum_of_squares(points, labels):
    means = pd.DataFrame(points).groupby(labels).transform("mean").to_numpy()
    return np.square(points - means).sum(dtype=float)


def pairs_within(*labelings):
    sizes = np.unique(np.column_stack(labelings), axis=0, return_counts=True)[1]
    return (sizes * (sizes - 1) // 2).sum()


def quality():
    rows = []
    print_head("Ward's sum of squares over the exact tree's", "k = 20", "n/50", "n/10", "n/2")
    for shape, size in REAL.items():
        source = dataset(shape, *size, form="npy")
        points, (*both, _) = np.load(source), trees(source, "ward")
        cells = []
        for count in (20, size[0] // 50, size[0] // 10, size[0] // 2):
            exact, rough = (sum_of_squares(points, fcluster(z, count, "maxclust")) for z in both)
            cells.append(f"{rough / exact - 1:+.1%}")
        print_row(shape, *cells)
        for method in METHODS[1:]:
            *both, _ = trees(source, method)
            cells = []
            for height in HEIGHTS:
                exact, rough = (fcluster(z, height, "distance") for z in both)
                cells.append(f"{pairs_within(exact, rough) / pairs_within(exact):.2%}")
            rows.append((f"{method.split()[0]}, {shape}", *cells))
    print()
    print_head("pairs kept, of those that the exact cut joins", *HEIGHTS)
    for row in sorted(rows):
        print_row(*row)


def awkward():
    shapes = ("dictionary", "repeats", "giant", "uniform", "clustered")
    print_head("seconds for 100,000×384", *shapes)
    for method in METHODS:
        sources = [dataset(shape, 100_000, 384, form="npy") for shape in shapes]
        commands = [ours(f"agnes --approximate --linkage {method}", own) for own in sources]
        print_row(method, *(f"{cost.seconds:.1f}" for cost in race(*commands)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["quality", "awkward"])
    chosen = parser.parse_args().part
    for part in (quality, awkward):
        if chosen in (None, part.__name__):
            part()
            print()
