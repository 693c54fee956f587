"""Cells of text as floats. Arrow parses the plain ones, and `cells` each other spelling once."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hcluster_cli.errors import DataError

from .. import arrow
from . import cells as spelling
from .options import TableOptions


class FaultyCell(Exception):
    """A bad cell, found by code that knows only its row and its place among the columns read."""

    def __init__(self, row: int, index: int, cell: str, cause: str) -> None:
        super().__init__(f"{spelling.shown(cell)} {cause}")
        self.row, self.index, self.cell = row, index, cell


class CellError(DataError):
    """Such a cell, with its place named. More of the file may yet show that it was misjudged."""


class Notation(NamedTuple):
    """How a file spells its numbers."""

    decimal: str | None = None
    doubtful: str = ","
    """Without a `decimal`, the marks that could be either that or a thousands mark."""
    na: Sequence[str] = ()
    currencies: Mapping[int, str] | None = None
    """The one that each of the columns read may have. None allows any."""


class Evidence(NamedTuple):
    """What some cells show of their notation."""

    marks: Counter[str]
    """How many can have only a point, or only a comma, as their decimal mark."""
    currencies: Counter[tuple[int, str]]


def read_numbers(cells: pa.Array, notation: Notation, width: int = 1) -> np.ndarray:
    """Read rows of `width` cells as floats, with NaN for a missing cell."""
    values = _plain_numbers(cells, notation)
    if len(others := np.flatnonzero(~np.isfinite(values))):
        values = values.copy()
        values[others] = _other_numbers(arrow.call("take", cells, others), others, notation, width)
    return without_na(values, notation.na)


def notation_of(options: TableOptions, delimiter: str | None) -> Notation:
    """Return the notation that the options give. Between semicolons, 1.234 often means 1234."""
    return Notation(options.decimal, ".," if delimiter == ";" else ",", options.na)


def without_na(values: np.ndarray, na: Sequence[str]) -> np.ndarray:
    """Return the values with NaN for those that stand for a missing cell, such as -999."""
    for text in na:
        with suppress(ValueError), np.errstate(over="ignore"):
            values = np.where(values == values.dtype.type(float(text)), np.nan, values)
    return values


def _plain_numbers(cells: pa.Array, notation: Notation) -> np.ndarray:
    """Parse the cells that are spelt as programs write numbers, and give NaN for the others."""
    data, offsets = arrow.bytes_of(cells)
    if not len(data):
        return np.full(len(cells), np.nan)
    if notation.decimal == ",":  # The two marks change places, so that a point is not plain.
        cells = arrow.from_bytes(data.tobytes().translate(bytes.maketrans(b".,", b",.")), offsets)
    # To end in a digit is a test that costs little, and that missing cells fail.
    is_plain = (data.take(offsets[1:] - 1) - ord("0") < 10) & (offsets[1:] > offsets[:-1])
    if not notation.decimal and "." in notation.doubtful:
        is_plain &= ~arrow.matches(cells, r"\.[0-9]{3}(e|E|$)")
    try:
        return _parsed(cells, is_plain)
    except pa.ArrowInvalid:
        return _parsed(cells, is_plain & arrow.matches(cells, f"^{spelling.PLAIN}$"))


def _parsed(cells: pa.Array, chosen: np.ndarray) -> np.ndarray:
    return arrow.to_numpy(arrow.cast(arrow.masked(cells, chosen), pa.float64()))


def _other_numbers(
    cells: pa.Array, places: np.ndarray, notation: Notation, width: int
) -> np.ndarray:
    codes, texts = arrow.distinct(cells)
    values, causes = np.full(len(texts), np.nan), {}
    for code, text in enumerate(texts):
        try:
            if text not in notation.na:
                values[code] = spelling.read_number(text, notation.decimal, notation.doubtful)
        except ValueError as error:
            causes[code] = str(error)
    signs = list(map(spelling.currency, texts))
    if causes or (notation.currencies is not None and any(signs)):
        for code, place in zip(codes.tolist(), places.tolist(), strict=True):
            row, index = divmod(place, width)
            if code in causes:
                raise FaultyCell(row, index, texts[code], causes[code])
            usual = signs[code] if notation.currencies is None else notation.currencies.get(index)
            if signs[code] and signs[code] != usual:
                cause = f"is not in {usual}, as the column's other amounts are. Convert it"
                raise FaultyCell(row, index, texts[code], cause)
    return values[codes]


def whole_numbers(cells: pa.Array) -> np.ndarray | None:
    """Read the cells as integers, or return None unless those would be written just so."""
    if not arrow.matches(cells, "^(0|[1-9][0-9]{0,17})$").all():
        return None
    return arrow.to_numpy(arrow.cast(cells, pa.int64()))


def sort_cells(cells: pa.Array, na: Sequence[str]) -> np.ndarray:
    """Say for each cell if it was meant as a number, and in a second row if it is a word."""
    is_number, is_word = kinds = np.ones((2, len(cells)), bool)
    is_number[:] = arrow.matches(cells, f"^{spelling.PLAIN}$")
    is_word ^= is_number
    if is_word.any():
        others = np.flatnonzero(is_word & arrow.matches(cells, spelling.MAY_BE_NO_WORD))
        codes, shapes = _shapes(arrow.call("take", cells, others))
        is_number[others] = np.array(list(map(spelling.is_number, shapes)), bool)[codes]
        is_word[others] = np.array(list(map(spelling.is_word, shapes)), bool)[codes]
    for text in na:
        kinds &= arrow.to_numpy(arrow.call("not_equal", cells, text))
    return kinds


def _shapes(cells: pa.Array) -> tuple[np.ndarray, list[str]]:
    """Code the cells by their text with 1 for each digit but a leading 0, which leaves few."""
    data, offsets = arrow.bytes_of(cells)
    is_digit = data - ord("0") < 10
    follows_digit = np.append(False, is_digit)
    follows_digit[offsets] = False
    is_replaced = is_digit & (follows_digit[:-1] | (data != ord("0")))
    return arrow.distinct(
        arrow.from_bytes(np.where(is_replaced, np.uint8(ord("1")), data), offsets)
    )


def evidence_of(cells: pa.Array, width: int = 1) -> Evidence:
    """Gather what rows of `width` cells show of their decimal mark and their currencies."""
    codes, shapes = _shapes(cells)
    evidence = Evidence(Counter(), Counter())
    for shape, count in zip(shapes, np.bincount(codes).tolist(), strict=True):
        evidence.marks[spelling.decimal_marks(shape)] += count
    signs = np.array([spelling.currency(own) * spelling.is_number(own) for own in shapes], object)
    priced = np.flatnonzero(signs.astype(bool)[codes])
    evidence.currencies.update(zip((priced % width).tolist(), signs[codes[priced]], strict=True))
    return evidence


def decimal_mark(evidence: Iterable[Evidence]) -> str | None:
    """Return the decimal mark that most numbers show, or None if none shows any."""
    marks = sum((own.marks for own in evidence), Counter[str]())
    return ("," if marks[","] > marks["."] else ".") if marks[","] or marks["."] else None


def usual_currencies(evidence: Iterable[Evidence]) -> dict[int, str]:
    """Return each column's commonest currency, or the first of several."""
    counts = sum((own.currencies for own in evidence), Counter[tuple[int, str]]())
    return dict(key for key, _ in reversed(counts.most_common()))
