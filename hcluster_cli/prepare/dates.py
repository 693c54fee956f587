"""Dates as people spell them, read as days. pandas does the calendar."""

from __future__ import annotations

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from hcluster_cli.errors import DataError
from hcluster_cli.formats.table.cells import shown

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_SPELLINGS = (
    r"[12]\d{3}[-/.]\d\d?[-/.]\d\d?",  # 2020-12-31
    r"[12]\d{3}-(?:0[1-9]|1[0-2])",  # 2020-12
    rf"\d\d?[- ]?{_MONTH}[- ]?(?:\d\d){{1,2}}",  # 31 Dec 2020
    rf"{_MONTH} (?:\d\d?,? )?\d{{4}}",  # December 31, 2020
    r"\d\d?[-/.]\d\d?[-/.][12]\d{3}",  # 31.12.2020
    r"\d\d?/\d\d?/\d\d",  # 12/31/20. With dots or dashes, this would match versions and codes.
)
_TIME = r"[T ]+\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[AP]M|Z|UTC|[-+]\d\d(?::?\d\d)?)?"
_DATE = re.compile(rf"(?:{'|'.join(_SPELLINGS)})(?:{_TIME})?", re.IGNORECASE)
_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]")
_MEND = "Write the dates as 2020-12-31, or leave the column out with --exclude."


def is_date(text: str) -> bool:
    """Say if the text is spelt as a date, whether or not the calendar has that day."""
    return bool(_DATE.fullmatch(text))


def read_dates(texts: list[str], place: Callable[[int], str]) -> np.ndarray:
    """Return the days since 1970 of a column's texts. `place` names one of them, for errors."""
    spelt = [text if is_date(text) else "" for text in _month_first(texts, place)]
    moments = pd.to_datetime(spelt, format="mixed", errors="coerce", utc=True)
    if moments.isna().any():
        wrong = int(moments.isna().argmax())
        raise DataError(f"{place(wrong)}: {shown(texts[wrong])} is not a date. {_MEND}")
    return ((moments - pd.Timestamp("1970-01-01", tz="UTC")) / pd.Timedelta(days=1)).to_numpy()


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
