"""Keeping the clusters' numbers from one run to the next."""

from collections.abc import Mapping
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from hcluster_cli.dendrogram.changes import KINDS, Changes, changes_of
from hcluster_cli.dendrogram.cutting import by_first_appearance
from hcluster_cli.dendrogram.pairing import MOST_DIGITS, renumbering_of
from hcluster_cli.errors import DataError, UsageError

from .calls import library_call


@library_call
def renumber(
    labels: Mapping[Any, int],
    earlier: Mapping[Any, int],
    *,
    highest: int = 0,
    return_changes: bool = False,
) -> np.ndarray | tuple[np.ndarray, dict[str, list]]:
    """Give clusters the numbers that their rows had `earlier`, and return each row's number.

    Both arguments map ids to clusters, as a dict or a Series does, and 0 is no cluster. Any other
    cluster gets a number above all earlier ones and above `highest`. The changes are the columns
    `cluster`, `change`, `from`, `size` and `added` of the command's log.
    """
    from hcluster_cli.io.ids import earlier_rows, id_cells, in_id_order  # This imports Arrow.

    if not _is_cluster(highest):
        raise UsageError(f"highest must be a whole number from 0, not {highest!r}.")
    (names, groups), (earlier_names, numbers) = _items(labels, "labels"), _items(earlier, "earlier")
    if not len(names):
        raise DataError("labels has no rows.")
    ids = id_cells(names)
    found = earlier_rows(ids, id_cells(earlier_names), "labels", "earlier")
    ranks = by_first_appearance(np.unique(np.append(groups, 0)).searchsorted(groups))
    renumbering = renumbering_of(ranks, numbers, found, partial(in_id_order, ids), int(highest))
    kept = renumbering.numbers[ranks]
    return (kept, _as_lists(changes_of(renumbering))) if return_changes else kept


def _is_cluster(value: Any) -> bool:
    is_number = isinstance(value, int | float | np.integer | np.floating)
    return is_number and 0 <= value < 10**MOST_DIGITS and value == int(value)


def _items(given: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids as text, and their clusters."""
    if not hasattr(given, "items"):
        raise UsageError(f"{name} must map ids to clusters, as dict(zip(ids, clusters)) does.")
    ids, clusters = [], []
    for key, cluster in given.items():
        if not _is_cluster(cluster):
            raise DataError(f"{name}: the cluster of {key!r} is not a whole number from 0.")
        ids.append(str(key))
        clusters.append(int(cluster))
    return np.array(ids, object), np.array(clusters, np.int64)


def _as_lists(changes: Changes) -> dict[str, list]:
    sources, offsets = changes.sources.tolist(), changes.offsets.tolist()
    return {
        "cluster": changes.cluster.tolist(),
        "change": [KINDS[kind] for kind in changes.kind.tolist()],
        "from": [sources[start:stop] for start, stop in pairwise(offsets)],
        "size": changes.size.tolist(),
        "added": changes.added.tolist(),
    }
