"""Times `hcluster_cli.linkage` beside SciPy and fastcluster: `python library.py [PATTERN]`.

Each is called once untimed, so that our kernels are compiled, and then its best time counts.
"""

import re
import sys
import timeit
from functools import partial

import fastcluster
import numpy as np
from harness import print_head, print_row
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from sklearn.datasets import make_blobs

import hcluster_cli
from hcluster_cli.choices import LINKAGES

# fastcluster also has a form without a matrix, for points under these linkages.
VECTOR_LINKAGES = ("single", "centroid", "median", "ward")
SMALL, LARGE = 100, 10_000


def inputs():
    for rows in (SMALL, LARGE):
        for width in (2, 10, 100):
            points = make_blobs(rows, width, centers=25, cluster_std=2.0, random_state=1)[0]
            yield f"{rows:,}×{width}", rows, points
        noise = np.random.default_rng(1).normal(size=(rows, 10))
        yield f"{rows:,}×10 noise", rows, noise
        yield f"{rows:,} condensed", rows, pdist(noise)


def main():
    pattern = sys.argv[1] if len(sys.argv) > 1 else ""
    print_head("linkage", "input", "hcluster", "SciPy", "fastcluster", "its vector form", "lead")
    for name, rows, given in inputs():
        for method in (own for own in LINKAGES if re.search(pattern, f"{own} {name}")):
            functions = [hcluster_cli.linkage, hierarchy.linkage, fastcluster.linkage]
            if given.ndim == 2 and method in VECTOR_LINKAGES:
                functions.append(fastcluster.linkage_vector)
            calls = [partial(function, given, method) for function in functions]
            np.testing.assert_allclose(calls[0](), calls[1](), rtol=1e-9)
            repeats = 200 if rows == SMALL else 2
            times = [min(timeit.repeat(call, number=1, repeat=repeats)) * 1e3 for call in calls]
            ours, best = times[0], min(times[1:3])
            lead = f"{best - ours:+.2f} ms" if rows == SMALL else f"{best / ours:.1f}×"
            cells = [f"{time:,.2f} ms" if rows == SMALL else f"{time:,.0f} ms" for time in times]
            print_row(method, name, *cells, *[""] * (4 - len(cells)), lead)


if __name__ == "__main__":
    main()
