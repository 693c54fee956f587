"""Works out from its head which kind of distance file this is, and where its distances start."""

import re
from collections import Counter
from dataclasses import replace
from itertools import combinations, pairwise

from hcluster_cli.errors import DataError, UsageError

from ..source import Source
from ..table.cells import (
    has_fraction,
    have_decimal_commas,
    is_missing,
    is_number,
    is_word,
    list_names,
)
from ..table.chunks import Position
from ..table.head import Head, split_head
from ..table.layout import find_layout, read_head
from ..table.options import BLANKS, TableOptions
from ..table.selection import column_names, find_columns
from .body import Body
from .forms import Condensed, Form, Matrix, PairList
from .options import DistanceOptions
from .signs import Diagonal, Row, extent, trimmed, value
from .similarities import meaning_of

_COMMENT = re.compile(rb"(?m)^# [^\r\n]*")


def find_form(source: Source, options: TableOptions, given: DistanceOptions) -> Form:
    """Tell a list of pairs from a matrix, and find where its distances start."""
    if given.columns:
        return _chosen_pairs(source, options, given)
    head, start, _ = read_head(source, options)
    sample = _sample(_COMMENT.sub(b"", head), options, start.line)
    lines, diagonal = head.splitlines(keepends=True), Diagonal(given.diagonals)

    def body_from(row: int) -> Body:
        line = sample.lines[row] if row < len(sample.rows) else sample.next_lines[-1]
        offset = start.offset + sum(map(len, lines[: line - start.line]))
        return Body(source, options, given, sample.delimiter, Position(offset, line))

    top = next((at for at in range(len(sample.rows)) if _holds_distances(sample, at)), None)
    if top is None:
        raise DataError(f"{source.name} holds no distances. If it does, give its --delimiter.")
    rows, above = sample.rows[top:], sample.rows[top - 1] if top else None
    if len(rows) > 2 and all(len(row) == 1 and not is_word(row[0]) for row in rows):
        has_header = bool(options.header) and not above
        return Condensed(body_from(top + has_header), " ".join(above or ()))
    if declared := _declared_count(rows, diagonal):
        body = body_from(top + 1)
        return _phylip(body, b"".join(lines[body.start.line - start.line :]) + b"\n", declared)
    if (first := _pair_column(rows, above, diagonal)) is not None:
        has_header = _starts_with_pair_header(rows) if options.header is None else options.header
        width = Counter(map(len, rows)).most_common(1)[0][0]
        heading = _pair_heading(rows, above or [], first, width, source.name)
        body = body_from(top + (has_header and not above))
        return PairList(body, range(first, first + 3), width, heading)

    if above and _begins_triangle(above, rows, diagonal):
        top -= 1
    elif _takes_header(rows, above, body_from(top)):
        top += 1
    rows, above = sample.rows[top:], trimmed(sample.rows[top - 1]) if top else []
    header = above if len(above) > 1 and options.header is not False else None
    if not rows:
        raise DataError(f"{source.name} holds no distances below its header.")
    named = _has_names(rows, header, diagonal)
    return Matrix(body_from(top), [row[named:] for row in rows], named, header)


def _chosen_pairs(source: Source, options: TableOptions, given: DistanceOptions) -> PairList:
    delimiter, header, width, start, options = find_layout(source, options)
    columns = find_columns(given.columns, column_names(header, width), "--columns")
    if len(columns) != 3:
        raise UsageError("--columns: for a list of pairs, name the two ids and then their value.")
    heading = header[columns[2]] if header else ""
    return PairList(Body(source, options, given, delimiter, start), columns, width, heading)


def _pair_heading(rows: list[Row], above: Row, first: int, width: int, name: str) -> str:
    """Return the heading of the values. Refuse a table in which other columns may be meant."""
    header = [""] * (len(above) == width - 1 and first) + above  # R heads no row numbers.
    if len(header) < first + 3 or not 0 <= width - len(trimmed(header)) <= 1:
        return ""
    heading = header[first + 2]
    has_texts = [any(is_word(row[at]) for row in rows if at < len(row)) for at in range(width)]
    has_other_ids = not all(has_texts[first : first + 2]) and sum(has_texts) > 1
    if has_other_ids or (
        not meaning_of(heading) and any(map(meaning_of, header[3 + first :] + header[:first]))
    ):
        raise DataError(
            f"{name} has the columns {list_names(header)}. Name the two ids and their value, as "
            "in -c a,b,distance."
        )
    return heading


def _sample(text: bytes, options: TableOptions, line: int) -> Head:
    """Split the head by the first delimiter that sets numbers apart in its last few rows."""
    if options.delimiter:
        return split_head(text, options.delimiter, options, line)
    blanks = split_head(text, BLANKS, options, line)
    last_rows = blanks.rows[-3:]
    commas_are_decimal = any(len(row) > 1 for row in last_rows) and all(
        map(have_decimal_commas, last_rows)
    )
    for delimiter in "\t;" if commas_are_decimal or options.decimal == "," else "\t;,":
        sample = split_head(text, delimiter, options, line)
        if any(len(row) > 1 and any(map(is_number, row)) for row in sample.rows[-3:]):
            return sample
    return blanks


def _holds_distances(sample: Head, at: int) -> bool:
    """Say if a row is no title. A header of numbers and a mistyped distance count too."""
    row, *below = map(trimmed, sample.rows[at : at + 2])
    header_follows = below and len(below[0]) > 2 and all(map(is_word, below[0][1:]))
    if header_follows and is_word(row[0]) and len(row) != len(below[0]):
        return False
    if len(row) > 2 and row[2] and (row[2][0].isdecimal() or not is_word(row[2])):
        return True
    is_sentence = sample.delimiter == BLANKS and is_word(row[-1])
    return not is_sentence and any(map(is_number, row[1:] or row))


def _declared_count(rows: list[Row], diagonal: Diagonal) -> int | None:
    """Return PHYLIP's count: a lone number on top, unless that is the tip of a triangle."""
    count, *others = filter(None, rows[0])
    if (
        others
        or len(rows) < 2
        or diagonal.is_in(rows)
        or not (count.isdecimal() and len(count) < 10)
    ):
        return None
    is_tip = (
        not any(is_word(row[0]) for row in rows)
        and all(len(trimmed(row)) == length for length, row in enumerate(rows, 1))
        and not (int(count) > 1 and len(rows) > 2 and diagonal.is_in(rows[1:], 1))
    )
    return None if is_tip else int(count)


def _phylip(body: Body, head: bytes, declared: int) -> Matrix:
    diagonal = Diagonal(body.given.diagonals)
    is_spaced = body.delimiter == BLANKS and not head[:1].isspace()
    if is_spaced:
        body = replace(body, wrapped=True, options=replace(body.options, quote='"'))
    rows = _unwrapped(body, head)
    if is_spaced and not _fits_phylip(rows, declared, diagonal):
        strict = replace(body, ten_column_names=True)
        if _fits_phylip(strict_rows := _unwrapped(strict, head), declared, diagonal):
            body, rows = strict, strict_rows
    named = not (len(rows[0]) == declared and diagonal.is_in(rows))
    return Matrix(body, [row[named:] for row in rows], named, declared=declared)


def _unwrapped(body: Body, head: bytes) -> list[Row]:
    rows: list[Row] = []
    for row in split_head(body.as_table_text(head), body.delimiter, body.options).rows:
        if body.wrapped and rows and not row[0]:
            rows[-1] += row[1:]
        else:
            rows.append(row)
    # The head may end in the middle of a row.
    return rows[:-1] if body.wrapped and 2 < len(rows) < head.count(b"\n") - 2 else rows


def _fits_phylip(rows: list[Row], declared: int, diagonal: Diagonal) -> bool:
    """Say if one name and then numbers make a square or a triangle."""
    steps = {len(below) - len(row) for row, below in pairwise(rows)}
    return (
        len(steps) <= 1
        and (len(rows[0]) in (1, declared) or diagonal.is_in(rows[:1], 1))
        and not any(is_word(cell) for row in rows for cell in row[1:3])
    )


def _pair_column(rows: list[Row], above: Row | None, diagonal: Diagonal) -> int | None:
    """Return the column in which the ids start if these rows are pairs, and else None."""
    for first in (0, 1):
        triples = [row[first:] for row in rows if not first or is_number(row[0])]
        fitting = [len(row) > 2 and is_word(row[1]) and not is_word(row[2]) for row in triples]
        if 2 * sum(fitting) > len(rows):
            return first
    # With numbers for ids, only the shape tells.
    width = max(map(len, rows))
    if not all(len(row) > 2 and row[0] and row[1] for row in rows):
        return None
    has_row_numbers = above is not None and width > 3 and (not above[0] or len(above) == width - 1)
    columns = [[row[has_row_numbers + side] for row in rows] for side in (0, 1)]
    is_grouped = any(len(set(column[:3])) == 1 for column in columns)
    if not is_grouped and any(has_fraction(cell) for column in columns for cell in column):
        return None
    if len(rows) > width + 1:
        return int(has_row_numbers)
    is_short_list = (
        width == 3 and not any(map(is_word, columns[0])) and not _is_small_matrix(rows, diagonal)
    )
    return 0 if is_short_list else None


def _is_small_matrix(rows: list[Row], diagonal: Diagonal) -> bool:
    """Say if rows of three cells are a square, perhaps with a header or names."""
    square = rows[-3:]
    if len(square) == 3 and (
        diagonal.is_in(square)
        or all(value(square[a], b) == value(square[b], a) for a, b in combinations(range(3), 2))
    ):
        return True
    return len(rows) in (2, 3) and diagonal.is_in(rows[-2:], 1)


def _starts_with_pair_header(rows: list[Row]) -> bool:
    """Say if the first row is 0, 1, 2, as pandas heads columns that have no names."""
    return rows[0] == ["0", "1", "2"] and len(rows) > 1 and is_word(rows[1][0])


def _begins_triangle(above: Row, rows: list[Row], diagonal: Diagonal) -> bool:
    """Say if `above` is a lower triangle's first name, which has no distances, and no title."""
    if extent(above[1:]) or extent(rows[0][1:]) != 1 or above[0] == rows[0][0]:
        return False
    # If each row's last 0 were its distance to the row above, all the distances would be 0.
    all_zero = diagonal.matches([value(row, at) for row in rows for at in range(1, extent(row))])
    return all_zero or not diagonal.is_in(rows, 1)


def _takes_header(rows: list[Row], above: Row | None, body: Body) -> bool:
    """Say if the first row with numbers is the header."""
    (first, *rest), diagonal = rows, Diagonal(body.given.diagonals)
    if body.options.header is not None:
        return body.options.header and not (above and len(trimmed(above)) > 1)
    if len(rest) > 1 and all(len(row) == len(first) + 1 for row in rest):
        return len(first) > 1  # R leaves out the corner.
    if not rest or len(first) < 2 or diagonal.is_in(rows) or diagonal.is_in(rows, 1):
        return False
    if any(map(is_word, first[1:])):
        return True
    if not first[0] and is_number(rest[0][0]) and _has_blank_diagonal_and_mirror(rest):
        raise DataError(
            f"{body.place(body.start.line)}: these numbers could be ids or distances. "
            "Give --header or --no-header."
        )
    if not is_number(first[0]) and not is_missing(rest[0][0]):
        return not first[0] or {row[0] for row in rest} <= set(first[1:])
    return len(rest[0]) >= len(first) and (diagonal.is_in(rest) or diagonal.is_in(rest, 1))


def _has_blank_diagonal_and_mirror(rows: list[Row]) -> bool:
    return len(rows) > 1 and value(rows[0], 2) == value(rows[1], 1) and is_missing(rows[0][1])


def _has_names(rows: list[Row], header: Row | None, diagonal: Diagonal) -> bool:
    names = [row[0] for row in rows]
    if any(map(is_word, names)) or (diagonal.is_in(rows, 1) and not diagonal.is_in(rows)):
        return True
    if header is None or not all(names) or len(set(names)) < len(names):
        return False
    return not header[0] or len(trimmed(rows[0])) > len(header) or set(names) <= set(header[1:])
