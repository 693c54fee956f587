"""Data, and answers written straight from the definitions."""

from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform

from hcluster_cli.algorithms import planner
from hcluster_cli.runtime.work import Work

WORK = Work(2)


def planning(question, answer):
    """Overrules one of the planner's functions within a block, unless the answer is None."""
    return nullcontext() if answer is None else patch.object(planner, question, lambda *_: answer)


def blobs(rows, width, seed=0, centres=4):
    rng = np.random.default_rng(seed)
    means = rng.normal(size=(centres, width)) * 5
    return means[rng.integers(centres, size=rows)] + rng.normal(size=(rows, width))


def tied_sets():
    rng = np.random.default_rng(5)
    return {
        "grid": np.indices((9, 9)).reshape(2, -1).T * 1.0,
        "tenths": np.indices((7, 8)).reshape(2, -1).T * 0.1,
        "survey": rng.integers(1, 5, size=(120, 2)) * 1.0,
        "growing gaps": np.column_stack([np.arange(90.0) ** 2, np.zeros(90)]),
        "far lattice": 1.7e9 + rng.integers(0, 12, size=(100, 2)),
    }


def members(tree, names=None):
    """Each merge's rows, in the order of merging."""
    sets = [frozenset([row]) for row in (range(tree.leaves) if names is None else names)]
    for left, right in zip(tree.left, tree.right, strict=True):
        sets.append(sets[left] | sets[right])
    return sets[tree.leaves :]


def as_matrix(tree):
    return np.column_stack(tree).astype(float)


def assert_each_merge_was_closest(points, tree, linkage):
    """Replays the merges, which accepts any valid way of breaking ties."""
    points = points - points[0]
    distances = squareform(pdist(points))
    rows = {leaf: [leaf] for leaf in range(len(points))}
    shares = dict(enumerate(np.eye(len(points))))

    def gap(a, b):
        block = distances[np.ix_(rows[a], rows[b])]
        if linkage in ("single", "complete"):
            return block.min() if linkage == "single" else block.max()
        if linkage in ("average", "weighted"):
            return shares[a] @ distances @ shares[b]
        m, n = block.shape
        factor = 2 * m * n / (m + n) if linkage == "ward" else 1
        return np.sqrt(factor) * np.linalg.norm((shares[a] - shares[b]) @ points)

    gaps = {(a, b): distances[a, b] for b in rows for a in range(b)}
    for node, (a, b, height, size) in enumerate(zip(*tree, strict=True), len(points)):
        assert abs(gaps[a, b] - height) <= 1e-9 * height + 1e-12
        assert height <= min(gaps.values()) * (1 + 1e-9) + 1e-12
        share = 0.5 if linkage in ("weighted", "median") else len(rows[a]) / size
        shares[node] = share * shares.pop(a) + (1 - share) * shares.pop(b)
        rows[node] = rows.pop(a) + rows.pop(b)
        gaps = {pair: value for pair, value in gaps.items() if a not in pair and b not in pair}
        gaps.update({(other, node): gap(other, node) for other in rows if other != node})


def naive_diana(distances, split):
    """Each cluster that gets split, with its diameter."""
    heights, waiting = {}, [list(range(len(distances)))]
    while waiting:
        rows = waiting.pop()
        if len(rows) == 1:
            continue
        block = distances[np.ix_(rows, rows)]
        heights[frozenset(rows)] = block.max()
        if split == "farthest-pair":
            a, b = np.unravel_index(block.argmax(), block.shape)
            leaving = block[a] < block[b]
        else:
            leaving = np.arange(len(rows)) == block.sum(axis=1).argmax()
            while (~leaving).sum() > 1:
                stay = block[:, ~leaving].sum(axis=1) / ((~leaving).sum() - 1)
                gain = np.where(leaving, -1, stay - block[:, leaving].mean(axis=1))
                if gain.max() <= 0:
                    break
                leaving[gain.argmax()] = True
        waiting += [list(np.array(rows)[side]) for side in (leaving, ~leaving)]
    return heights


def naive_representatives(points, count, shrink):
    mean = points.mean(axis=0)
    picked = [points[cdist([mean], points).argmax()]]
    while len(picked) < min(count, len(points)):
        picked.append(points[cdist(picked, points).min(axis=0).argmax()])
    return np.array(picked) + shrink * (mean - np.array(picked))


def naive_cure(points, count, shrink):
    """Each merge's rows and height, in order."""
    clusters = {frozenset([row]): points[[row]] for row in range(len(points))}
    gaps = {(a, b): cdist(clusters[a], clusters[b]).min() for a in clusters for b in clusters}
    merges = []
    while len(clusters) > 1:
        gaps = {(a, b): gap for (a, b), gap in gaps.items() if a != b and {a, b} <= clusters.keys()}
        a, b = min(gaps, key=gaps.get)
        merges.append((a | b, gaps[a, b]))
        del clusters[a], clusters[b]
        new = naive_representatives(points[sorted(a | b)], count, shrink)
        gaps.update({(a | b, other): cdist(new, its).min() for other, its in clusters.items()})
        clusters[a | b] = new
    return merges
