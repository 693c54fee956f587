"""Whether a table's rows could be the ones that a tree was built from, by any metric or scaling.

Two leaves that merge with each other are near in some view of their rows. In other rows they are
no nearer than any two. This is a permutation test of that: each pair is compared with the same
rows in other pairings.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from hcluster_cli.dendrogram.tree import Dendrogram

FEWEST_PAIRS = 8
"""With fewer, the rows of a tree and other rows are too often alike."""
_MOST_PAIRS = 100
_OTHER_PAIRINGS = 15
# How often other rows may pass by chance, once there are enough pairs.
_CHANCE = 0.002
# However few the pairs, they pass if this share of the other pairings is farther apart.
_PLAINLY_NEARER = 0.7


def sibling_leaves(tree: Dendrogram) -> np.ndarray:
    """Return some of the closest pairs of leaves that merge with each other, as two rows.

    Early leaves are preferred, so that a large table need not be read to its end.
    """
    merges = np.flatnonzero(np.maximum(tree.left, tree.right) < tree.leaves)
    closest = np.argsort(tree.height[merges], kind="stable")[: max(len(merges) // 2, _MOST_PAIRS)]
    pairs = np.array([tree.left[merges[closest]], tree.right[merges[closest]]])
    return pairs[:, np.sort(np.argsort(pairs.max(axis=0))[:_MOST_PAIRS])]


def are_nearer_than_chance(values: np.ndarray) -> bool:
    """Say if each row of the first half is nearer than chance to its partner in the second half.

    It is enough that they are as wholes, or in one column. If no column varies, they pass.
    """
    values = values[:, values.min(axis=0) < values.max(axis=0)]
    pairs, columns = len(values) // 2, values.shape[1]
    if not columns:
        return True
    ranks = _ranks(values)
    for view in (ranks, *_directions(values)):
        advantage, score = _advantage(view, as_wholes=True)
        if advantage[0] >= _PLAINLY_NEARER or score[0] >= _critical_score(3):
            return True
    advantage, score = _advantage(ranks, as_wholes=False)
    # Few pairs cannot reach the critical score, so there a smaller one has to do.
    return bool(score.max() >= min(_critical_score(columns), 0.75 * pairs**0.5))


def _critical_score(tests: int) -> float:
    """Return the standard score that the best of so many tests rarely reaches by chance."""
    from statistics import NormalDist

    return NormalDist().inv_cdf(1 - _CHANCE / 2 / tests)


def _advantage(view: np.ndarray, as_wholes: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the share of other pairings that are farther apart, and its standard score."""
    first, second = np.split(view, 2)

    def apart(shift: int) -> np.ndarray:
        differences = np.abs(first - np.roll(second, shift, axis=0))
        return differences.sum(axis=1, keepdims=True) if as_wholes else differences

    own, shifts = apart(0), range(1, min(len(first), _OTHER_PAIRINGS + 1))
    wins = np.mean([np.sign(apart(shift) - own) for shift in shifts], axis=0)  # From -1 to 1.
    # By chance the wins are about 0, so their mean square stands for their variance.
    error = np.sqrt(np.mean(wins**2, axis=0) / len(wins))
    return (1 + wins.mean(axis=0)) / 2, wins.mean(axis=0) / np.maximum(error, 1e-9)


def _ranks(values: np.ndarray) -> np.ndarray:
    """Return each cell's rank in its column. Equal cells share the mean of their ranks."""
    ranks = [
        np.searchsorted(ascending, column) + np.searchsorted(ascending, column, "right")
        for column, ascending in zip(values.T, np.sort(values, axis=0).T, strict=True)
    ]
    return np.transpose(ranks) / 2


def _directions(values: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the rows as cosine sees them, and then as correlation does."""
    values = values / np.abs(values).max()
    for rows in (values, values - values.mean(axis=1, keepdims=True)):
        yield rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
