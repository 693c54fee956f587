"""Noticing ids that occur more than once, since no later join can tell such rows apart."""

import numpy as np

from hcluster_cli.runtime.work import Work

from .table.cells import shown


class RepeatedIds:
    """Takes the ids block by block, and warns of the first one that comes again."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self._keys = np.empty(0, np.int64)
        """Sorted: the ids so far if they are numbers, and else their 64-bit hashes."""
        self._has_warned = False

    def add(self, ids: np.ndarray) -> None:
        """Compare these ids with each other and with all that came before."""
        if self._has_warned:
            return
        keys = np.fromiter(map(hash, ids), np.int64, len(ids)) if ids.dtype == object else ids
        self._keys = np.concatenate([self._keys, keys])
        if (self._keys[1:] > self._keys[:-1]).all():  # As row numbers are.
            return
        self._keys.sort()
        repeated = self._keys[1:][self._keys[1:] == self._keys[:-1]]
        if len(repeated):
            self._has_warned = True
            first = ids[np.isin(keys, repeated).argmax()]
            self._work.warn(
                f"the id {shown(str(first))} is repeated, so the output cannot be joined by id, "
                "as cut --data does. Make the ids distinct; in a table, --id can name others."
            )
