"""What has become of each cluster since an earlier run.

Every number that begins is `new` or `split`. Every number that ends is `gone`, or among the
sources of a `merged` cluster. So a number that has been used is in the log or still in use.
"""

from typing import NamedTuple

import numpy as np

from .pairing import Renumbering

KINDS = ("new", "grown", "shrunk", "merged", "split", "gone")
_NEW, _GROWN, _SHRUNK, _MERGED, _SPLIT, _GONE = range(len(KINDS))
_UNCHANGED = -1


class Changes(NamedTuple):
    """An entry for each cluster that has changed, in the order of their numbers."""

    cluster: np.ndarray
    kind: np.ndarray
    """A position in `KINDS`."""
    size: np.ndarray
    added: np.ndarray
    """How many of its rows were in no cluster before."""
    sources: np.ndarray
    """The other earlier clusters that each has rows of; for a merged one, only those that end."""
    offsets: np.ndarray
    """Where each entry's sources begin, and where the last one's end."""


def changes_of(renumbering: Renumbering) -> Changes:
    """List the clusters whose rows are not those that they had."""
    overlap, partner, numbers = renumbering
    sizes, count = overlap.sizes, len(overlap.sizes)
    has_ended = np.ones(len(overlap.earlier_sizes), bool)
    has_ended[partner] = False
    is_foreign, is_absorbed = (
        overlap.earlier != partner[overlap.cluster],
        has_ended[overlap.earlier],
    )
    has_foreign = np.bincount(overlap.cluster[is_foreign], minlength=count) > 0
    has_absorbed = np.bincount(overlap.cluster[is_absorbed], minlength=count) > 0
    added = sizes - np.bincount(overlap.cluster, overlap.shared, count).astype(np.int64)

    rules = [  # The first that holds decides.
        ((partner == 0) & has_foreign, _SPLIT),
        (partner == 0, _NEW),
        (has_absorbed, _MERGED),
        (sizes < overlap.earlier_sizes[partner], _SHRUNK),
        (has_foreign | (added > 0), _GROWN),
    ]
    kind = np.select([holds for holds, _ in rules], [own for _, own in rules], _UNCHANGED)
    changed = np.flatnonzero(kind[1:] != _UNCHANGED) + 1

    is_gone = has_ended.copy()
    is_gone[overlap.earlier] = False
    gone = overlap.earlier_numbers[is_gone]
    listed = np.append(numbers[changed], gone)
    order = np.argsort(listed)

    def column(values: np.ndarray, if_gone: int) -> np.ndarray:
        return np.append(values[changed], np.full(len(gone), if_gone))[order]

    is_source = np.where(has_absorbed[overlap.cluster], is_absorbed, is_foreign)
    owners = numbers[overlap.cluster[is_source]]
    by_owner = np.argsort(owners, kind="stable")
    sources = overlap.earlier_numbers[overlap.earlier[is_source]][by_owner]
    offsets = np.append(owners[by_owner].searchsorted(listed[order]), len(sources))
    return Changes(
        listed[order], column(kind, _GONE), column(sizes, 0), column(added, 0), sources, offsets
    )
