"""A whole table as rows in memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hcluster_cli.errors import DataError, RowError
from hcluster_cli.geometry.memory import require_memory
from hcluster_cli.geometry.metrics import measure
from hcluster_cli.geometry.space import Space
from hcluster_cli.pipeline.request import Request
from hcluster_cli.pipeline.result import Features, Origin, Rows
from hcluster_cli.prepare.dataset import Dataset
from hcluster_cli.prepare.variance import variation_of

# What clustering takes beyond the points: so many copies of them, and so many bytes a row.
_COPIES, _BYTES_A_ROW = 3, 250


@contextmanager
def naming_rows(place: Callable[[int], str]) -> Iterator[None]:
    try:
        yield
    except RowError as error:
        raise DataError(error.cause.format(*map(place, error.rows))) from None


def table_rows(dataset: Dataset, request: Request) -> tuple[Rows, Origin]:
    def space() -> Space:
        require_memory(
            _COPIES * dataset.points.nbytes + _BYTES_A_ROW * len(dataset.points),
            f"A tree of {len(dataset.points):,} rows",
            "hcluster cure and hcluster birch read in blocks.",
        )
        with naming_rows(dataset.place):
            return measure(dataset.points, request.input.metric, request.p, dataset.levels)

    features = Features(dataset.values, dataset.points, ~dataset.categorical)
    rows = Rows(dataset.ids, dataset.kept, features, space, dataset.typed)
    count, names = len(dataset.ids), dataset.feature_names
    dropped = count - len(dataset.points)
    variation = variation_of(dataset.values) if request.leaves_units_open else None
    return rows, Origin(count, dropped, dataset.tab_separated, names, dataset.left_out, variation)
