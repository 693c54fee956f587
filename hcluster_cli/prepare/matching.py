"""Finds a saved model's columns in a new table, by name and in any order."""

from collections.abc import Sequence
from typing import NamedTuple

from hcluster_cli.errors import DataError, counted
from hcluster_cli.io.table.cells import list_names, shown
from hcluster_cli.io.table.selection import same_names

from .fitted import FittedPreparation
from .options import Layout


class Expected(NamedTuple):
    """What a saved model asks of a table."""

    layout: Layout
    fitted: FittedPreparation


def find_named(
    wanted: Sequence[int], old: Sequence[str], new: Sequence[str], table: str, noun: str = "column"
) -> list[int]:
    """Return where the `wanted` of the old names are among the new, or refuse the table."""
    found = same_names(old, new)
    lacking = [old[at] for at in wanted if found[at] is None]
    for name in (name for name in lacking[:1] if name in new):
        raise DataError(
            f"{table} has {counted(new.count(name), noun)} named {shown(name)}, and the model's "
            f"table had {old.count(name)}, so it is unclear which is meant."
        )
    if lacking:
        raise DataError(
            f"{table} lacks the {noun}{'s' * (len(lacking) > 1)} {list_names(lacking)}, which the "
            f"model needs. It has {list_names(new)}."
        )
    return [place for at in wanted if (place := found[at]) is not None]


def find_features(old: Layout, new: Layout, table: str) -> list[int]:
    """Return the new table's columns that are the model's features, in the model's order."""
    if not old.has_header and not new.has_header and len(old.names) != len(new.names):
        raise DataError(
            f"{table} has {counted(len(new.names), 'column')}, and the model's table had "
            f"{len(old.names):,}. That had no header, so they must be the same."
        )
    features = find_named(old.features, old.names, new.names, table)
    for before, column in zip(old.features, features, strict=True):
        lengths = old.list_lengths.get(before, 1), new.list_lengths.get(column, 1)
        if lengths[0] != lengths[1]:
            raise DataError(
                f"{table}, column {shown(new.names[column])} has {counted(lengths[1], 'number')} "
                f"in each row, and the model needs {lengths[0]:,}."
            )
    return features
