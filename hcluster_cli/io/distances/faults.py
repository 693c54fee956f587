"""The errors that a matrix and a list of pairs have in common."""

import numpy as np

from hcluster_cli.errors import DataError

from ..table.cells import shown


def both(ids: np.ndarray, item: int, other: int) -> str:
    """Name two items, for an error."""
    return f"{shown(str(ids[item]))} and {shown(str(ids[other]))}"


def conflict_error(place: str, pair: str, here: float, earlier: float) -> DataError:
    """Make the error for a pair that is given two different distances."""
    return DataError(
        f"{place}: the distance between {pair} is {here:.15g} here but {earlier:.15g} earlier. "
        "Make the two agree, or keep only one."
    )


def negative_error(place: str, pair: str, distance: float) -> DataError:
    """Make the error for a negative distance."""
    return DataError(f"{place}: the distance between {pair} is negative ({distance:.15g}).")


def similarity_error(place: str, own_value: float) -> DataError:
    """Make the error for an item whose value with itself is that of a perfect similarity."""
    return DataError(
        f"{place}: an item has {own_value:g} with itself, so these look like similarities. "
        f"Convert them to distances first, for instance as {own_value:g} minus each."
    )
