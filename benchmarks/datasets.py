"""Writes one seeded input: `python datasets.py SHAPE ROWS COLUMNS SEED FORM PATH`."""

import sys

import numpy as np
import pandas as pd


def clustered(rng, rows, width):
    centres = rng.uniform(-10, 10, (25, width)) * (5 if width <= 3 else 1)
    return centres[rng.integers(25, size=rows)] + rng.normal(size=(rows, width))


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


def bundled(name):
    from sklearn import datasets

    return getattr(datasets, f"load_{name}")().data


SHAPES = {
    "clustered": clustered,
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
    "digits": lambda *_: bundled("digits"),
    "cancer": lambda *_: bundled("breast_cancer"),
}


def write(shape, rows, width, seed, form, path):
    rng = np.random.default_rng(seed)
    points = SHAPES[shape](rng, rows, width)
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
    table = pd.DataFrame(points.round(7)).add_prefix("x")
    if form == "ids":
        table.insert(0, "name", [f"row {row}" for row in range(rows)])
    if form == "gaps":
        table.loc[rng.random(rows) < 0.05, "x0"] = np.nan
    table.to_csv(path, index=False)


if __name__ == "__main__":
    shape, rows, width, seed, form, path = sys.argv[1:]
    write(shape, int(rows), int(width), int(seed), form, path)
