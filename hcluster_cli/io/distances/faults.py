"""The errors that a matrix and a list of pairs have in common."""

import numpy as np

from hcluster_cli.errors import DataError

from ..table.cells import shown

OTHER_FORMS = (
    "For pairs among other columns, name the two ids and their value with -c; for a table of "
    "points, leave out --distances or --similarities."
)


def both(ids: np.ndarray, item: int, other: int) -> str:
    """Name two items, for an error."""
    return f"{shown(str(ids[item]))} and {shown(str(ids[other]))}"


def conflict_error(place: str, pair: str, here: float, earlier: float) -> DataError:
    """Make the error for a pair that is given two different distances."""
    return DataError(
        f"{place}: the distance between {pair} is {here:.15g} here but {earlier:.15g} earlier. "
        "Make the two agree; if they are two directions, give --symmetrize mean, min or max."
    )


def negative_error(place: str, pair: str, distance: float) -> DataError:
    """Make the error for a negative distance."""
    return DataError(f"{place}: the distance between {pair} is negative ({distance:.15g}).")
