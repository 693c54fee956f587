"""Tells titles, the header and the first row of data apart."""

import re
from itertools import pairwise
from typing import NamedTuple

from hcluster_cli.errors import DataError

from .cells import has_fraction, is_number, is_word, shown
from .head import Head

_YEARS = range(1800, 2201)
_HEADS_IDS = r"(?i)(.*[ _.-])?(id|name)"
_HEADS_NAMES = r"(?i)(.*[ _.-])?(id|name|code|country|region|state)"
_ONLY_A_HEADING = r"(?i)(\w+_)?(id|name)|(sample|gene|patient|subject|customer)[ .-]?(id|name)?"
_HEADS_ISOLATES = r"(?i)file|sample|isolate|strain"
_REMARK_MARKS = "%@!"
_PLAINLY = 0.9
"""The share of cells below a numbered heading that must be unlike it."""


class Heading(NamedTuple):
    """The names of the columns, if the table has a header, and where its data starts."""

    names: list[str] | None
    first_row: int
    """The head's first row of data."""


def find_heading(head: Head, header: bool | None, name: str) -> Heading:
    """Find the header below any titles. A `header` that is not None says whether there is one."""
    if header is False:
        return Heading(None, 0)
    top = _first_below_titles(head)
    row = head.rows[top]
    is_short = len(row) == head.width - 1 and head.used[-1] == len(row)
    if header is None:
        header = _is_short_header(head, row) if is_short else _is_header(head, top)
    if header is None:
        raise DataError(
            f"{name}, line {head.lines[top]}: {shown(head.delimiter.join(row[:20]))} could be "
            "a header or data. Give --header or --no-header, or --skip-rows if it is a title."
        )
    if not header:
        return Heading(None, top)
    return Heading(["", *row] if is_short else row, top + 1)


def names_columns(head: Head, row: list[str]) -> bool:
    """Say if the row has the table's width, no gaps, and a word above a numeric column."""
    return (
        head.used[-1] < len(row)
        and not any(row[head.width :])
        and all(row[column] for column in head.used[1:])
        and any(map(is_word, head.over_numbers(row)))
    )


def _first_below_titles(head: Head) -> int:
    """Return the first row below the preamble. It never passes one that could be data."""
    rows = head.rows
    top = 0
    while top + 1 < len(rows) and _is_title(head, top):
        top += 1
    header, is_parted = None, False
    for index, row in enumerate(rows[top:], top):
        if _could_be_data(head, row):
            # A row of numbers below a preamble may be the header, and not the first row.
            is_numbered = header is None and _is_numbered_header(head, index) is not False
            has_ids = header is not None and _has_heading(rows[header], _HEADS_IDS)
            is_header = is_numbered or (_heads_ids_alone(head, index) and not has_ids)
            if is_header and top < index < len(rows) - 1:
                header = index
            break
        if not names_columns(head, row):
            is_parted = is_parted or len(row) != head.width
        elif any(is_number(cell) and not _is_year(cell) for cell in row):
            break  # A row with a stray word, unless it is the first.
        elif header is None or _outranks(row, rows[header], is_parted):
            header, is_parted = index, False
    return top if header is None else header


def _outranks(row: list[str], earlier: list[str], is_parted: bool) -> bool:
    """Say if a row of words is the header rather than an earlier one, and so is no faulty data."""
    heads_ids, earlier_does = (_has_heading(own, _HEADS_IDS) for own in (row, earlier))
    return is_parted if heads_ids == earlier_does else heads_ids


def _has_heading(row: list[str], pattern: str) -> bool:
    return any(re.fullmatch(pattern, cell) for cell in row)


def _could_be_data(head: Head, row: list[str]) -> bool:
    """Say if a line could be a row. One that is too short must at least begin as the rows do."""
    if not head.looks_like_data(row):
        return False
    if len(row) >= head.width or (0 in head.numeric and is_number(row[0])):
        return True
    return any(_outline(row[0]) == _outline(below[0]) for below in head.body)


def _outline(cell: str) -> list[tuple[bool, bool, bool]]:
    return [(own.isupper(), own.islower(), own.isdigit()) for own in cell]


def _is_title(head: Head, index: int) -> bool:
    row, below = head.rows[index : index + 2]
    filled = [column for column, cell in enumerate(row) if cell]
    if not is_word(row[filled[0]]):
        return False
    header_follows = names_columns(head, below) and not any(map(is_number, below))
    if head.gap_follows(index) and not head.gap_follows(index + 1) and header_follows:
        return not head.looks_like_data(row)
    if row[0].startswith("#") and len(row) not in (head.width, head.width - 1):
        return True
    if row[0] and row[0][0] in _REMARK_MARKS and not _could_be_data(head, row):
        goes_on = below[0][:1] in (row[0][0], "@") and not head.looks_like_data(below)
        if goes_on or (len(row) == 1 < head.width):
            return True
    if len(filled) > 1 or filled[0] > head.used[0] or len(head.used) == 1:
        return False
    # One cell alone could also be R's header for one column, or an id without its values.
    could_be_header = head.width == 2 and len(row) == 1
    could_be_id = filled[0] not in head.numeric and (len(row) > 1 or " " not in row[0])
    return (
        head.gap_follows(index)
        or not head.looks_like_data(below)
        or not (could_be_header or could_be_id)
    )


def _is_short_header(head: Head, row: list[str]) -> bool | None:
    """Say if a row is R's header, which lacks a heading for the row names; None if unsure."""
    numbers = sum(map(is_number, row))
    if numbers and (0 in head.numeric or numbers == len(row) - 1):
        return False
    first_column = [below[0] for below in head.body]
    repeats = len(set(first_column)) < len(first_column)
    could_be_measured = 0 in head.numeric and (repeats or any(map(has_fraction, first_column)))
    return None if could_be_measured else True


def _is_header(head: Head, top: int) -> bool | None:
    """Say if a row is the header, or return None if it could be either."""
    row = head.rows[top]
    if top + 1 == len(head.rows):
        return not any(map(is_number, row))
    corner = head.used[0]
    blank_corner = corner < len(row) and not row[corner]
    if blank_corner or any(map(is_word, head.over_numbers(row))):
        return None if _is_damaged_data(head, row, _rows_below(head, top)) else True
    if head.numeric:  # Doses, times and wavelengths are told by the heading of the ids beside them.
        is_numbered = _is_numbered_header(head, top)
        return _heads_ids_alone(head, top) if is_numbered is False else is_numbered
    return _is_text_header(row, _rows_below(head, top, not _has_heading(row, _HEADS_IDS)))


def _heads_ids_alone(head: Head, top: int) -> bool:
    """Say if a row starts with what can only be a heading, and no row below starts so."""
    first = head.used[0]
    cells = [row[first] for row in [head.rows[top], *_rows_below(head, top)] if first < len(row)]
    if not cells or not is_word(cells[0]) or not re.fullmatch(_ONLY_A_HEADING, cells[0]):
        return False
    return not any(cell.startswith(cells[0]) for cell in cells[1:])


def _rows_below(head: Head, top: int, with_repeats: bool = False) -> list[list[str]]:
    """Return the later rows of the table's width. A header may come again among them."""
    later = [row for row in head.rows[top + 1 :] if len(row) == head.width]
    return later if with_repeats else [row for row in later if row != head.rows[top]] or later


def _is_text_header(row: list[str], below: list[list[str]]) -> bool | None:
    """Judge without numbers: a category comes again below, and a column's name does not."""
    columns = [set(column) for column in zip(*below, strict=True)]
    if any(cell and cell in column for cell, column in zip(row, columns, strict=False)):
        return False
    repeating = sum(len(column) < len(below) for column in columns if column != {""})
    heads_ids = _has_heading(row, _HEADS_IDS) or _has_heading(row[:1], _HEADS_ISOLATES)
    return True if repeating >= 2 or heads_ids else None


def _is_damaged_data(head: Head, row: list[str], below: list[list[str]]) -> bool:
    """Say if the row is like those below but for one gap or stray word among measurements."""
    columns = [column for column in head.numeric if column < len(row)]
    odd = [column for column in columns if not is_number(row[column])]
    if len(odd) != 1:
        return False
    numbers = [row[column] for column in columns if column != odd[0]]
    # Among whole numbers, a word or blank in the corner, a year or a heading of ids shows a header.
    has_sign = (
        odd == head.used[:1]
        or not row[0]
        or any(map(_is_year, numbers))
        or _has_heading(row, _ONLY_A_HEADING)
    )
    if has_sign and not any(has_fraction(other[odd[0]]) for other in below):
        return False
    if any(map(has_fraction, numbers)):
        return True
    is_numbering = numbers[:1] == ["0"] or numbers[:2] == ["1", "2"]
    columns.remove(odd[0])
    alike = (any(_same_shape(row[column], other[column]) for other in below) for column in columns)
    return bool(numbers) and not is_numbering and all(alike)


def _same_shape(number: str, other: str) -> bool:
    return len(number) == len(other) and not has_fraction(other)


def _is_numbered_header(head: Head, top: int) -> bool | None:
    """Say if a row of whole numbers is a header of years or of counts, or return None if unsure."""
    headings = head.over_numbers(head.rows[top])
    below = [cell for row in _rows_below(head, top) for cell in head.over_numbers(row)]
    if not headings or not all(
        cell.isascii() and cell.isdigit() and len(cell) < 9 for cell in headings
    ):
        return False
    numbers = [int(cell) for cell in headings]
    steps = {after - before for before, after in pairwise(numbers)}
    are_years = all(number in _YEARS for number in numbers) and (
        steps <= set(range(1, 11)) or steps == {-1}
    )
    are_counted = steps == {1} and numbers[0] in (0, 1)
    if not are_years and not are_counted:
        return False
    values = [cell for cell in below if is_number(cell)]
    unlike = [has_fraction(cell) or (are_years and not _is_year(cell)) for cell in values]
    plainly_different = sum(unlike) >= _PLAINLY * len(values)
    names_ids = _has_heading(head.rows[top], _HEADS_NAMES)
    if numbers[0] == 0 or len(numbers) >= (2 if are_years else 6) or (are_years and names_ids):
        return True if plainly_different else None
    # A lone year, or 1,2,3, is too little to make a header: at most it makes a doubt.
    doubtful = plainly_different and len(below) >= 3 * len(numbers) and len(numbers) != 2
    return None if doubtful else False


def _is_year(cell: str) -> bool:
    return len(cell) == 4 and cell.isdecimal() and int(cell) in _YEARS
