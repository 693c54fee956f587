"""Writes one seeded input: `python datasets.py SHAPE ROWS COLUMNS SEED FORM PATH`."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import real


def clustered(rng, rows, width):
    """25 groups of uneven size and spread, with one row in 20 scattered over the whole range."""
    reach = 50 if width <= 3 else 10
    centres, spreads = rng.uniform(-reach, reach, (25, width)), rng.uniform(0.3, 2, (25, 1))
    shares = 1 / np.arange(1, 26)
    group = rng.choice(25, rows, p=shares / shares.sum())
    points = centres[group] + rng.normal(size=(rows, width)) * spreads[group]
    is_noise = rng.random(rows) < 0.05
    points[is_noise] = rng.uniform(-1.2 * reach, 1.2 * reach, (is_noise.sum(), width))
    return points


def timestamps(rng, rows, width):
    """The month in epoch milliseconds, beside normal columns."""
    points = rng.normal(size=(rows, width))
    points[:, 0] = 1.7e12 + rng.integers(12, size=rows) * 2.6e9
    return points


def repeats(rng, rows, width):
    """Lines of the dictionary, each about 5 times, half of them with a slight change."""
    points = real.dictionary(rng, rows // 5, width)[rng.integers(rows // 5, size=rows)]
    points[::2] += rng.standard_normal(points[::2].shape, np.float32) * 1e-4
    return points


def lattice(rng, rows, width):
    side = int(np.ceil(rows ** (1 / width)))
    return np.column_stack(np.unravel_index(rng.permutation(rows), (side,) * width)) * 1.0


def curve(rng, rows, width):
    along = rng.uniform(0, 20, (rows, 1))
    return np.sin(along * np.arange(1, width + 1) / 3 + np.arange(width)) + along / 10


def sphere(rng, rows, width):
    points = rng.normal(size=(rows, width))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def giant(rng, rows, width):
    return rng.normal(size=(rows, width)) * np.where(rng.random((rows, 1)) < 0.99, 0.01, 100)


def lineages(rng, rows, width):
    """Each isolate descends from an earlier one, with new alleles at a few loci or at many."""
    alleles, latest = np.ones((rows, width), np.int32), np.ones(width, np.int32)
    for row in range(1, rows):
        changes = rng.choice([1, 3, 10, 40, 400, 1500], p=[0.3, 0.3, 0.2, 0.12, 0.06, 0.02])
        loci = rng.choice(width, min(changes, width), replace=False)
        latest[loci] += 1
        alleles[row] = alleles[rng.integers(row)]
        alleles[row, loci] = latest[loci]
    return rng.permutation(alleles)


def write_calls(rng, alleles, path):
    """As chewBBACA does: an allele is INF- where it first comes, and 1% of the calls fail."""
    names = np.arange(alleles.max() + 1).astype(str).astype(object)
    loci = np.arange(alleles.shape[1])
    is_known = np.zeros((len(loci), len(names)), bool)
    with Path(path).open("w") as file:
        print("FILE", *(f"locus{locus}" for locus in loci), sep=",", file=file)
        for row, own in enumerate(alleles):
            cells, is_new = names[own], ~is_known[loci, own]
            cells[is_new], is_known[loci, own] = "INF-" + cells[is_new], True
            cells[rng.random(len(loci)) < 0.01] = "LNF"
            print(f"iso{row}," + ",".join(cells), file=file)


def bundled(name):
    from sklearn import datasets

    return getattr(datasets, f"load_{name}")().data


SHAPES = {
    "clustered": clustered,
    "amounts": lambda rng, rows, width: np.exp(clustered(rng, rows, width) / 4),
    "uniform": lambda rng, rows, width: rng.random((rows, width)),
    "few-values": lambda rng, rows, width: rng.integers(1, 8, (rows, width)) * 1.0,
    "lattice": lattice,
    "growing-gaps": lambda rng, rows, width: np.arange(rows)[:, None] ** 2.0 * np.ones(width),
    "curve": curve,
    "sphere": sphere,
    "heavy-tails": lambda rng, rows, width: rng.standard_cauchy((rows, width)),
    "giant": giant,
    "sorted": lambda rng, rows, width: np.sort(rng.normal(size=(rows, width)), axis=0),
    "places": lambda rng, rows, width: clustered(rng, rows, 2) * (1, 2),
    "timestamps": timestamps,
    "repeats": repeats,
    "lineages": lineages,
    "fashion": real.fashion,
    "glosses": real.glosses,
    "dictionary": real.dictionary,
    "digits": lambda *_: bundled("digits"),
    "cancer": lambda *_: bundled("breast_cancer"),
}


def write(shape, rows, width, seed, form, path):
    rng = np.random.default_rng(seed)
    points = SHAPES[shape](rng, rows, width)
    if form == "npy":
        np.save(path, points.astype(np.float32, copy=False))
        return
    if form == "calls":
        write_calls(rng, points, path)
        return
    if form == "matrix":
        from scipy.spatial.distance import pdist, squareform

        names = [f"s{row}" for row in range(rows)]
        pd.DataFrame(squareform(pdist(points)).round(5), names, names).to_csv(path)
        return
    if form == "pairs":
        ends = np.repeat(np.arange(rows), 3), np.tile([1, 7, 1001], rows)
        pairs = {"a": ends[0], "b": (ends[0] + ends[1]) % rows, "d": rng.random(3 * rows).round(5)}
        pd.DataFrame(pairs).to_csv(path, index=False)
        return
    table = pd.DataFrame(points.astype(float).round(7)).add_prefix("x")
    if shape == "fashion":
        table = table.astype(int)
    if form == "ids":
        table.insert(0, "name", [f"row {row}" for row in range(rows)])
    if form == "gaps":
        table.loc[rng.random(rows) < 0.05, "x0"] = np.nan
    table.to_csv(path, index=False)


if __name__ == "__main__":
    shape, rows, width, seed, form, path = sys.argv[1:]
    write(shape, int(rows), int(width), int(seed), form, path)
