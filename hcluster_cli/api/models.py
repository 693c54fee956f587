"""A model from Python: it labels new rows, and is saved and loaded as the command's are."""

import os
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hcluster_cli.clustering.assigning import Assigner
from hcluster_cli.clustering.saved import SavedModel, load_saved, saved_bytes
from hcluster_cli.io.source import open_source
from hcluster_cli.io.target import Targets
from hcluster_cli.runtime.work import current_work

from .arguments import rows_for
from .calls import library_call


@dataclass(frozen=True, eq=False)
class Model:
    """The clusters of one cut, and the preparation of the table that they were found in."""

    _saved: SavedModel
    labels: np.ndarray | None = None
    """The cluster of each row that it was fitted to. A model that was loaded has none."""

    @property
    def columns(self) -> list[str]:
        """Return the names of the features."""
        return list(self._saved.fitted.names)

    @property
    def holds_rows(self) -> bool:
        """Say if the model, and so its file, holds rows of the table."""
        return self._saved.stored_rows > 0

    @library_call
    def assign(
        self,
        X: ArrayLike,
        *,
        max_distance: float | None = None,
        return_distance: bool = False,
        threads: int | None = None,
    ) -> Any:
        """Return each row's cluster, and with `return_distance` a pair of those and the distances.

        A DataFrame's columns are found by name, and an array's go by position.
        """
        saved, work = self._saved, current_work()
        if max_distance is not None and not (isinstance(max_distance, Real) and max_distance >= 0):
            raise ValueError(f"max_distance must be from 0 up to infinity, not {max_distance!r}.")
        rows = rows_for(X, saved, work)
        reach = saved.max_distance if max_distance is None else max_distance
        clusters, distances = np.zeros(len(rows.ids), np.int64), np.full(len(rows.ids), np.nan)
        found = Assigner(saved, reach, len(rows.ids), work).label_held(rows, work)
        clusters[rows.positions], distances[rows.positions] = found
        return (clusters, distances) if return_distance else clusters

    @library_call
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file, whole or not at all."""
        with Targets([]) as targets:
            targets.open(os.fspath(path)).write(saved_bytes(self._saved), is_escaped=True)

    def __repr__(self) -> str:
        saved = self._saved
        clusters = len(np.setdiff1d(saved.prototypes.clusters, [0]))
        return (
            f"<Model of {clusters:,} clusters, by {len(saved.prototypes.clusters):,} {saved.kind}>"
        )


def read(path: str | os.PathLike[str]) -> Model:
    """Return the model in a file."""
    with open_source(os.fspath(path)) as source:
        return Model(load_saved(source))
