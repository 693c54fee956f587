"""Dates as people spell them, read as days. pandas does the calendar."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from hcluster_cli.errors import DataError
from hcluster_cli.io.table.cells import shown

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
_DATE = re.compile(rf"(?:{'|'.join(_SPELLINGS)})(?:{_TIME})?", re.IGNORECASE)
# An abbreviation such as CST stands for several zones, so it marks a date and cannot be read.
_ZONE_NAME = re.compile(r" [A-Z]{3,5}$")
_SEASON = re.compile(r"[12]\d{3}-(?:00|1[3-9]|[2-9]\d)")
_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]")
_SHORT_YEAR = re.compile(rf"(\d\d?/\d\d?/|\d\d?[- ]?{_MONTH}[- ]?)(\d\d)(?!\d)", re.IGNORECASE)
_MEND = "Write the dates as 2020-12-31, or leave the column out with --exclude."


def are_dates(texts: list[str], counts: np.ndarray) -> bool:
    """Say if most cells of a column are spelt as dates. Each text is in `counts` of them."""
    if any(map(_SEASON.fullmatch, texts)):  # Beside 2012-13, 2011-12 is no December.
        return False
    is_date = [bool(_DATE.fullmatch(_ZONE_NAME.sub("", text))) for text in texts]
    return bool(2 * counts[is_date].sum() > counts.sum())


def read_dates(texts: list[str], place: Callable[[int], str]) -> np.ndarray:
    """Return the days since 1970 of a column's texts. `place` names one of them, for errors."""
    spelt = [text if _DATE.fullmatch(text) else "" for text in texts]
    spelt = _month_first(_with_centuries(spelt, place), place)
    moments = pd.to_datetime(spelt, format="mixed", errors="coerce", utc=True)
    if moments.isna().any():
        wrong = int(moments.isna().argmax())
        raise DataError(f"{place(wrong)}: {shown(texts[wrong])} is not a date. {_MEND}")
    return ((moments - pd.Timestamp("1970-01-01", tz="UTC")) / pd.Timedelta(days=1)).to_numpy()


def _with_centuries(texts: list[str], place: Callable[[int], str]) -> list[str]:
    """Put years of two digits into 1950 to 2049. pandas would go by the year that it is run in."""
    short = {at: found for at, text in enumerate(texts) if (found := _SHORT_YEAR.match(text))}
    years = {at: 1950 + (int(found[2]) + 50) % 100 for at, found in short.items()}
    if years and max(years.values()) - min(years.values()) > 50:
        at = max(years, key=years.__getitem__)
        raise DataError(
            f"{place(at)}: the column does not show the century of {shown(texts[at])}. {_MEND}"
        )
    full = list(texts)
    for at, found in short.items():
        full[at] = f"{found[1]}{years[at]}{texts[at][found.end() :]}"
    return full


def _month_first(texts: list[str], place: Callable[[int], str]) -> list[str]:
    """Put the month before the day, if the column shows that it has them the other way round."""
    starts = {at: start for at, text in enumerate(texts) if (start := _DAY_AND_MONTH.match(text))}
    differing = [at for at, start in starts.items() if int(start[1]) != int(start[2])]
    day_first = [at for at in differing if int(starts[at][1]) > 12]
    month_first = [at for at in differing if int(starts[at][2]) > 12]
    if differing and bool(day_first) == bool(month_first):
        at = (month_first or differing)[0]
        raise DataError(
            f"{place(at)}: the column does not show whether the day or the month comes first in "
            f"{shown(texts[at])}. {_MEND}"
        )
    if not day_first:
        return texts
    return [
        _DAY_AND_MONTH.sub(r"\2/\1/", text, count=1) if at in starts else text
        for at, text in enumerate(texts)
    ]
