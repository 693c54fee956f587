"""Whether a table's rows could be the ones that a tree was built from, by any metric or scaling.

Two leaves that merge with each other are near in some view of their rows. In other rows they are
no nearer than any two. This is a permutation test of that: each pair is compared with other
pairs that would be as near by chance.
"""

from collections.abc import Iterator

import numpy as np

from hcluster_cli.metrics.transforms import ranked_rows

from .order import merges_of_two_leaves
from .tree import Dendrogram

FEWEST_PAIRS = 8
"""With fewer, the rows of a tree and other rows are too often alike."""
# More pairs and pairings make the test sharper, and need more of the table's rows to be read.
_MOST_PAIRS = 100
_OTHER_PAIRINGS = 15
_SHIFTS = (-3, -1, 1, 3)
# How often other rows may pass by chance, once there are enough pairs.
_CHANCE = 0.002
# However few the pairs, they pass with these mean wins: 70% of the others are farther apart.
_PLAINLY_NEARER = 0.4


def sibling_leaves(tree: Dendrogram) -> np.ndarray:
    """Return some of the closest pairs of leaves that merge with each other, as two rows.

    Early leaves are preferred, so that a large table need not be read to its end.
    """
    merges = merges_of_two_leaves(tree)
    closest = np.argsort(tree.height[merges], kind="stable")[: max(len(merges) // 2, _MOST_PAIRS)]
    pairs = np.array([tree.left[merges[closest]], tree.right[merges[closest]]])
    return pairs[:, np.sort(np.argsort(pairs.max(axis=0))[:_MOST_PAIRS])]


def exchanged(pairs: np.ndarray) -> np.ndarray:
    """Return several other pairings of the same rows, along a new first axis."""
    shifts = range(1, min(pairs.shape[1], _OTHER_PAIRINGS + 1))
    return np.array([[pairs[0], np.roll(pairs[1], shift)] for shift in shifts])


def shifted(pairs: np.ndarray, rows: int) -> np.ndarray:
    """Return the pairs moved a little up and down the table, along a new first axis.

    In a sorted table, siblings are near in the file, and so are near in any table sorted alike.
    These pairs are as near in the file, and are not siblings.
    """
    return np.array([(pairs + shift) % rows for shift in _SHIFTS])


def are_nearer(values: np.ndarray, pairs: np.ndarray, others: np.ndarray) -> bool:
    """Say if `pairs` of rows of `values` are nearer than the `others`, beyond what chance gives.

    It is enough that they are as wholes, or in one column. They also pass if all are about as
    near, as on a lattice, since then the values cannot tell.
    """
    values = values[:, values.min(axis=0) < values.max(axis=0)]
    if not values.size:
        return True
    ranks, scaled = ranked_rows(values.T).T, values / np.abs(values).max()
    views = [ranks, scaled, *_directions(scaled)]
    for view in views:
        wins = _wins(view, pairs, others, as_wholes=True)
        if wins.mean() >= _PLAINLY_NEARER or _score(wins)[0] >= _critical_score(len(views)):
            return True
        if view is scaled and np.mean(wins == 0) > 0.75:
            return True
    # Few pairs cannot reach the critical score, so there a smaller one has to do.
    enough = min(_critical_score(values.shape[1]), 0.75 * pairs.shape[1] ** 0.5)
    by_column = _wins(values / np.abs(values).max(axis=0), pairs, others, as_wholes=False)
    return bool(_score(by_column).max() >= enough)


def _critical_score(tests: int) -> float:
    """Return the standard score that the best of so many tests rarely reaches by chance."""
    from statistics import NormalDist

    return NormalDist().inv_cdf(1 - _CHANCE / 2 / tests)


def _wins(view: np.ndarray, pairs: np.ndarray, others: np.ndarray, as_wholes: bool) -> np.ndarray:
    """Return for each pair the share of its others that are farther, less those that are nearer."""

    def apart(ends: np.ndarray) -> np.ndarray:
        differences = np.abs(view[ends[0]] - view[ends[1]])
        distances = differences.sum(axis=1, keepdims=True) if as_wholes else differences
        return distances.round(12)  # Rounding errors break no tie.

    own = apart(pairs)
    return np.mean([np.sign(apart(other) - own) for other in others], axis=0)


def _score(wins: np.ndarray) -> np.ndarray:
    """Return the standard score of the mean. By chance that is 0, so squares give the variance."""
    error = np.sqrt(np.mean(wins**2, axis=0) / len(wins))
    return wins.mean(axis=0) / np.maximum(error, 1e-9)


def _directions(values: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the rows as cosine sees them, and then as correlation does."""
    for rows in (values, values - values.mean(axis=1, keepdims=True)):
        yield rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
