"""Features whose cells are text, as numbers: categories, TRUE and FALSE, and dates."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError, counted
from hcluster_cli.io.table.cells import list_names, shown

from .dates import DateStyle, are_dates, read_dates

MOST_LEVELS = 1_000
"""The limit for a category that takes a column for each level."""


class Kind(Enum):
    """What a feature's texts mean."""

    CATEGORY = "category"
    LOGICAL = "logical"
    DATE = "date"


class Category(NamedTuple):
    """A column of levels."""

    name: str
    codes: np.ndarray
    """Each row's position in `levels`, or -1 if its cell is missing."""
    levels: list[str]


class TextColumn(NamedTuple):
    """Some cells of one feature."""

    codes: np.ndarray
    """Each cell's position in `words`, or -1 if it is missing."""
    words: list[str]
    counts: np.ndarray
    """How many cells have each word, which is at least 1."""


class Texts(NamedTuple):
    """The cells of the features that are text, with a column of `codes` for each."""

    codes: np.ndarray
    """Each cell's position in `words`, or -1 if it is missing."""
    words: list[str]

    def column(self, column: int) -> TextColumn:
        """Return one feature's cells, with only its own words."""
        codes = self.codes[:, column]
        used, counts = np.unique(codes[codes >= 0], return_counts=True)
        own = np.where(codes >= 0, np.searchsorted(used, codes), -1)
        return TextColumn(own, [self.words[code] for code in used.tolist()], counts)


def joined_texts(parts: Iterable[Texts]) -> Texts:
    """Return the rows of all the parts, with one list of words."""
    code_of: dict[str, int] = {}
    blocks = []
    for codes, words in parts:
        new_codes = [code_of.setdefault(word, len(code_of)) for word in words]
        blocks.append(np.array([*new_codes, -1], np.int32)[codes])
    return Texts(np.concatenate(blocks), list(code_of))


@dataclass(frozen=True)
class Coding:
    """How a feature's texts become numbers.

    Levels are numbered in sorted order, FALSE and TRUE are 0 and 1, and dates are days. A level
    that is not known has the number after the last.
    """

    kind: Kind
    levels: tuple[str, ...] = ()
    dates: DateStyle = field(default_factory=DateStyle)

    def numbers(self, column: TextColumn, place: Callable[[int], str]) -> np.ndarray:
        """Return the cells as numbers, with NaN for a missing one. `place` names a row's cell."""

        def place_of_word(word: int) -> str:
            return place(int(np.argmax(column.codes == word)))

        words = [word.strip() for word in column.words]
        if self.kind is Kind.DATE:
            numbers = read_dates(words, self.dates, place_of_word)
        elif self.kind is Kind.LOGICAL:
            for at, word in enumerate(words):
                if word.lower() not in ("true", "false", "t", "f"):
                    raise DataError(f"{place_of_word(at)}: {shown(word)} is not TRUE or FALSE.")
            numbers = np.array([word[0] in "Tt" for word in words], float)
        else:
            numbers = np.array(list(map(self.code_of, column.words)), float)
        return np.append(numbers, np.nan)[column.codes]

    def code_of(self, word: str) -> int:
        """Return the level that a word is or, failing that, the only one that it respells."""
        if word in self._codes:
            return self._codes[word]
        return self._loose_codes.get(_loosely(word), len(self.levels))

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {level: code for code, level in enumerate(self.levels)}

    @cached_property
    def _loose_codes(self) -> dict[str, int]:
        spellings = list(map(_loosely, self.levels))
        uses = Counter(spellings)
        return {text: code for code, text in enumerate(spellings) if uses[text] == 1}


def _loosely(word: str) -> str:
    """Drop what saving a file again may change: letter case, padding, and the last 0 of 3.0."""
    text = word.strip().casefold()
    return text.rstrip("0").rstrip(".,") if re.fullmatch(r"-?[0-9]+[.,][0-9]+", text) else text


def coded(texts: Texts, codings: Sequence[Coding], place: Callable[[int, int], str]) -> np.ndarray:
    """Return a column of numbers for each coding. `place` names a cell by its column and row."""
    numbers = np.empty(texts.codes.shape)
    for at, coding in enumerate(codings):
        numbers[:, at] = coding.numbers(texts.column(at), partial(place, at))
    return numbers


class TextFeature(NamedTuple):
    """What is known of a feature before its texts are read."""

    name: str
    kind: Kind | None = None
    """None leaves it to the texts."""
    most_levels: float = np.inf
    known: Coding | None = None
    """The coding of a saved model, to which no level is added."""


class Vocabulary:
    """Takes the texts of a table's rows in any number of parts, and then gives their codings."""

    def __init__(self, features: Sequence[TextFeature]) -> None:
        self._features = features
        self._counts = [Counter[str]() for _ in features]
        self._styles = [DateStyle() for _ in features]

    def add(self, texts: Texts) -> None:
        """Take further rows. Of dates only the style is kept, since they may all differ."""
        for at, (name, kind, most_levels, known) in enumerate(self._features):
            _, words, counts = texts.column(at)
            cells = dict(zip(words, counts.tolist(), strict=True))
            if kind is Kind.DATE:
                self._styles[at] = self._styles[at].with_dates(words)
            elif not known:
                self._counts[at].update(cells)
            elif kind is Kind.CATEGORY and len(self._counts[at]) <= MOST_LEVELS:
                unseen = [word for word in words if known.code_of(word) == len(known.levels)]
                self._counts[at].update({word: cells[word] for word in unseen})
            if not known and len(self._counts[at]) > most_levels:
                raise DataError(
                    f"Column {shown(name)} has over {most_levels:,} levels, and each would take a "
                    "column. Join the rare ones, take it out of --categories, or use agnes "
                    "--metric gower."
                )

    def codings(self, warn: Callable[[str], None]) -> list[Coding]:
        """Return each feature's coding, and warn of levels that are new or look alike."""
        codings, has_warned = [], False  # An alignment may respell a level in every column.
        for feature, counts, style in zip(self._features, self._counts, self._styles, strict=True):
            if not feature.known:
                codings.append(_fit_coding(feature.kind, counts, style))
                if feature.kind is Kind.CATEGORY and not has_warned:
                    has_warned = _warn_of_respellings(feature.name, codings[-1].levels, warn)
                continue
            codings.append(replace(feature.known, dates=style.or_else(feature.known.dates)))
            if counts:
                rows = "over " * (len(counts) > MOST_LEVELS) + counted(counts.total(), "row")
                warn(
                    f"column {shown(feature.name)} has {list_names(sorted(counts))} in {rows}, "
                    "which the model never saw. That is taken as far from all its levels."
                )
        return codings


def _warn_of_respellings(name: str, levels: Sequence[str], warn: Callable[[str], None]) -> bool:
    """Warn of the first two levels that look alike, and say if there are any."""
    first_spelling: dict[str, str] = {}
    for level in levels:
        if (other := first_spelling.setdefault(_loosely(level), level)) != level:
            warn(f"column {shown(name)} has {shown(other)} and {shown(level)}, as two levels.")
            return True
    return False


def _fit_coding(kind: Kind | None, counts: Counter[str], style: DateStyle) -> Coding:
    if kind is None:
        words = [word.strip() for word in counts]
        if {word.lower() for word in words} <= {"true", "false"} or set(words) <= {"T", "F"}:
            return Coding(Kind.LOGICAL, ("FALSE", "TRUE"))
        if are_dates(words, list(counts.values())):  # As among numbers, a stray word is an error.
            kind, style = Kind.DATE, style.with_dates(words)
    if kind is Kind.DATE:
        return Coding(kind, dates=style)
    return Coding(Kind.CATEGORY, tuple(sorted(counts)))
