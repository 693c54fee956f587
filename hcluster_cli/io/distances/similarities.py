"""Similarities as distances, and telling the one from the other."""

import re

import numpy as np

from hcluster_cli.errors import DataError

from ..table.cells import shown
from .options import DistanceOptions
from .values import NOISE

_SIMILAR = (
    r"(?i)(?<![a-z])(a[an]i|p?ident|pid|sim|corr?|ibs)(?![a-z])"
    r"|identity|(?<!dis)similarit|correlation"
)
_DISTANT = r"(?i)dist(?!r)|dissim|diverg|(?<![a-z])(1|100) ?-"
_UNTELLING = r"(?i)|v?\d+|val(ue)?s?|score|weight|x"
# Percent identities lie in this range, and distances seldom all do.
_IDENTITIES = 70, 100
_VALUES_PER_STEP = 1 << 16


def meaning_of(heading: str) -> str | None:
    """Return "distances" or "similarities" if a heading says that the values are such."""
    if re.search(_DISTANT, heading):
        return "distances"
    return "similarities" if re.search(_SIMILAR, heading) else None


def mistaken_error(place: str, sign: str, given: DistanceOptions) -> DataError:
    """Make the error for similarities that were given as distances, or the other way round."""
    other = "distances" if given.similarities else "similarities"
    return DataError(
        f"{place}: {sign}, so these look like {other}. Give --{other} instead, or --force if "
        "they are not."
    )


def check_heading(heading: str, name: str, given: DistanceOptions) -> None:
    """Refuse values whose heading calls them the opposite of what the user does."""
    other = "distances" if given.similarities else "similarities"
    if meaning_of(heading) == other and not given.force:
        raise mistaken_error(name, f"the heading is {shown(heading)}", given)


def above_100_error(place: str, value: float) -> DataError:
    """Make the error for a similarity that is neither a share nor a percentage."""
    return DataError(
        f"{place}: the similarity {value:.15g} is above 100. Scale the similarities to at most "
        "1, or turn them into distances and give --distances."
    )


def to_distances(
    values: np.ndarray, own: np.ndarray, heading: str, name: str, given: DistanceOptions
) -> float | None:
    """Turn the values of pairs into distances, in place, and return that of an absent pair.

    `own` has what the items have with themselves, as far as the file says.
    """
    if not given.similarities:
        if not given.force and np.isnan(own).all() and re.fullmatch(_UNTELLING, heading):
            _refuse_identities(values, name, given)
        return given.absent
    greatest = max(np.fmax.reduce(part, initial=0) for part in (values, own))
    top = 100.0 if greatest > 1 + NOISE else 1.0
    for part in np.array_split(values, len(values) // _VALUES_PER_STEP + 1):
        np.maximum(top - part, 0, out=part)
        # 1 - 0.95 is above 0.05 in floats, and would not join at that height.
        decimal = part.round(10)
        np.copyto(part, decimal, where=np.abs(decimal - part) <= 2 * np.spacing(top))
    return top if given.absent is None else given.absent


def _refuse_identities(values: np.ndarray, name: str, given: DistanceOptions) -> None:
    low, high = _IDENTITIES
    if np.fmin.reduce(values, initial=np.inf) < low or np.fmax.reduce(values, initial=0) > high:
        return
    if (values % 1 > 0).any():
        raise mistaken_error(name, f"all values are fractions from {low} to {high}", given)
