"""Finds the columns that an option names, by name, by position or by a range of positions."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from hcluster_cli.errors import UsageError

from .cells import list_names, shown


def column_names(header: Sequence[str] | None, width: int) -> list[str]:
    """Return the header's names, or names made up from the positions if there is none."""
    return list(header or (f"column_{column + 1}" for column in range(width)))


def find_columns(lists: tuple[str, ...], names: list[str], option: str) -> list[int]:
    """Find the columns of comma lists. A name that itself holds a comma is taken whole."""
    wanted = [part for text in lists for part in ([text] if text in names else text.split(","))]
    return list(dict.fromkeys(c for part in wanted for c in _find_range(part, names, option)))


def _find_range(text: str, names: list[str], option: str) -> range:
    ends = re.fullmatch(r"([0-9]{1,9})(?:-|\.\.)([0-9]{1,9})", text)
    if ends and text not in names and 1 <= int(ends[1]) <= int(ends[2]) <= len(names):
        return range(int(ends[1]) - 1, int(ends[2]))
    column = find_column(text, names, option)
    return range(column, column + 1)


def find_column(text: str, names: list[str], option: str) -> int:
    """Find one column. A name wins over a position."""
    name = text if text in names else text.strip()
    if names.count(name) > 1:
        raise UsageError(
            f"{option} {shown(text)}: several columns have this name. Give a position."
        )
    if name in names:
        return names.index(name)
    if re.fullmatch("[0-9]{1,9}", name) and 1 <= int(name) <= len(names):
        return int(name) - 1
    raise UsageError(
        f"{option} {shown(text)}: no such column. "
        f"Give a position from 1 to {len(names)}, or one of {list_names(names)}."
    )


def same_names(old: Sequence[str], new: Sequence[str]) -> list[int | None]:
    """Return where each old name is among the new: exactly, or else but for case and padding.

    Names that come several times are paired in order, if they come equally often.
    """
    found: list[int | None] = [None] * len(old)
    spellings: tuple[Callable[[str], str], ...] = str, lambda name: name.strip().casefold()
    for spelt in spellings:
        taken = set(found)
        olds, news = defaultdict(list), defaultdict(list)
        for at in (at for at, own in enumerate(found) if own is None):
            olds[spelt(old[at])].append(at)
        for at in (at for at in range(len(new)) if at not in taken):
            news[spelt(new[at])].append(at)
        for name, places in olds.items():
            if len(places) == len(news[name]):
                for at, place in zip(places, news[name], strict=True):
                    found[at] = place
    return found
