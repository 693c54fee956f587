"""Dates as people spell them, read as days. pandas does the calendar."""

import re
from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.io.table.cells import shown

# Patterns are compiled when first used, since most jobs have no dates.
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_SPELLINGS = (
    r"(?:[12]\d{3}|9999)[-/.]\d\d?[-/.]\d\d?",  # 2020-12-31
    r"[12]\d{3}-(?:0[1-9]|1[0-2])",  # 2020-12
    rf"\d\d?[- ]?{_MONTH}[- ]?(?:\d\d){{1,2}}",  # 31 Dec 2020
    rf"{_MONTH} (?:\d\d?,? )?\d{{4}}",  # December 31, 2020
    r"\d\d?[-/.]\d\d?[-/.][12]\d{3}",  # 31.12.2020
    r"\d\d?/\d\d?/\d\d",  # 12/31/20. With dots or dashes, this would match versions and codes.
)
_TIME = r"[T ]+\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[AP]M|Z|UTC|[-+]\d\d(?::?\d\d)?)?"
_DATE = rf"(?i:(?:{'|'.join(_SPELLINGS)})(?:{_TIME})?)"
# An abbreviation such as CST stands for several zones, so it marks a date and cannot be read.
_ZONE_NAME = r"(?: [A-Z]{3,5})?"
_SEASON = r"[12]\d{3}-(?:00|1[3-9]|[2-9]\d)"
_DAY_AND_MONTH = r"(\d\d?)[-/.](\d\d?)[-/.]"
_SHORT_YEAR = rf"(?i)(\d\d?/\d\d?/|\d\d?[- ]?{_MONTH}[- ]?)(\d\d)(?!\d)"
_MEND = "Write the dates as 2020-12-31, or leave the column out with --exclude."


class DateStyle(NamedTuple):
    """What a column's dates show of how the others in it are to be read."""

    has_day_first: bool = False
    has_month_first: bool = False
    first_year: int = 9999
    last_year: int = 0
    """These two are of the years that have two digits."""

    def with_dates(self, texts: Sequence[str]) -> "DateStyle":
        """Return what these further texts show, together with the earlier ones."""
        texts = [text.strip() for text in texts]
        starts = [_day_and_month(found) for found in _matches(_DAY_AND_MONTH, texts).values()]
        years = list(map(_full_year, _matches(_SHORT_YEAR, texts).values()))
        return DateStyle(
            self.has_day_first or any(first > 12 for first, _ in starts),
            self.has_month_first or any(second > 12 for _, second in starts),
            min([self.first_year, *years]),
            max([self.last_year, *years]),
        )

    def or_else(self, other: "DateStyle") -> "DateStyle":
        """Return this style, with the other's order of day and month if it shows none itself."""
        if self.has_day_first or self.has_month_first:
            return self
        return self._replace(
            has_day_first=other.has_day_first, has_month_first=other.has_month_first
        )


def are_dates(texts: Sequence[str], counts: Sequence[int]) -> bool:
    """Say if most cells of a column are spelt as dates. Each text is in `counts` of them."""
    if any(map(re.compile(_SEASON).fullmatch, texts)):  # Beside 2012-13, 2011-12 is no December.
        return False
    is_date = map(re.compile(_DATE + _ZONE_NAME).fullmatch, texts)
    return 2 * sum(compress(counts, is_date)) > sum(counts)


def read_dates(texts: list[str], style: DateStyle, place: Callable[[int], str]) -> np.ndarray:
    """Return the days since 1970 of a column's texts. `place` names one of them, for errors."""
    import pandas as pd

    is_date = re.compile(_DATE).fullmatch
    spelt = [text if is_date(text) else "" for text in texts]
    spelt = _month_first(_with_centuries(spelt, style, place), style, place)
    moments = pd.to_datetime(spelt, format="mixed", errors="coerce", utc=True)
    if moments.isna().any():
        wrong = int(moments.isna().argmax())
        raise DataError(f"{place(wrong)}: {shown(texts[wrong])} is not a date. {_MEND}")
    return ((moments - pd.Timestamp("1970-01-01", tz="UTC")) / pd.Timedelta(days=1)).to_numpy()


def _matches(pattern: str, texts: Sequence[str]) -> dict[int, re.Match[str]]:
    """Return the match at the start of each text that has one, by the text's position."""
    found = map(re.compile(pattern).match, texts)
    return {at: match for at, match in enumerate(found) if match}


def _day_and_month(start: re.Match[str]) -> tuple[int, int]:
    return int(start[1]), int(start[2])


def _full_year(short: re.Match[str]) -> int:
    """Put a year of two digits into 1950 to 2049. pandas would go by the year that it is run in."""
    return 1950 + (int(short[2]) + 50) % 100


def _with_centuries(texts: list[str], style: DateStyle, place: Callable[[int], str]) -> list[str]:
    short = _matches(_SHORT_YEAR, texts) if style.last_year else {}
    if short and style.last_year - style.first_year > 50:
        at = max(short, key=lambda at: _full_year(short[at]))
        raise DataError(
            f"{place(at)}: the column does not show the century of {shown(texts[at])}. {_MEND}"
        )
    full = list(texts)
    for at, found in short.items():
        full[at] = f"{found[1]}{_full_year(found)}{texts[at][found.end() :]}"
    return full


def _month_first(texts: list[str], style: DateStyle, place: Callable[[int], str]) -> list[str]:
    """Put the month before the day, if the column shows that it has them the other way round."""
    starts = _matches(_DAY_AND_MONTH, texts)
    differing = [at for at, start in starts.items() if len(set(_day_and_month(start))) > 1]
    if differing and style.has_day_first == style.has_month_first:
        at = next((at for at in differing if int(starts[at][2]) > 12), differing[0])
        raise DataError(
            f"{place(at)}: the column does not show whether the day or the month comes first in "
            f"{shown(texts[at])}. {_MEND}"
        )
    ordered = list(texts)
    for at, start in starts.items() if style.has_day_first else ():
        ordered[at] = f"{start[2]}/{start[1]}/{texts[at][start.end() :]}"
    return ordered
