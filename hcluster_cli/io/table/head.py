"""The first rows of a table under one delimiter, and which delimiter suits them best."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from .cells import have_decimal_commas, is_call, is_number, is_word, mostly_numbers
from .options import BLANKS, TableOptions
from .splitting import line_breaks, split_records

_DELIMITERS = ("\t", ";", ",", "|", BLANKS)
"""In order of preference."""
# Judging more cells is slower, and seldom changes the verdict.
_CELLS_SCORED = 50
_BODY_CELLS = 4_000


@dataclass(frozen=True)
class Head:
    """The first rows of a file, split by one delimiter."""

    delimiter: str
    rows: list[list[str]]
    """Without the empty ones."""
    lines: list[int]
    next_lines: list[int]
    """The line after each row's end."""
    preamble: int = 0
    """How many rows are known to lie above the numbers, though they may hold some."""

    @cached_property
    def first_numeric(self) -> int:
        """Return the first row that holds a number, or 0."""
        below = enumerate(self.rows[self.preamble :], self.preamble)
        return next((index for index, row in below if any(map(is_number, row))), 0)

    @cached_property
    def width(self) -> int:
        """Return the commonest number of cells. The row above the numbers settles a tie."""
        counts = Counter(map(len, self.rows[self.first_numeric :]))
        above = len(self.rows[self.first_numeric - 1]) if self.first_numeric else 0
        return max(counts, key=lambda width: (counts[width], width == above), default=0)

    @cached_property
    def body(self) -> list[list[str]]:
        """Return the rows that are most likely data: of the usual width, and not the first such."""
        rows = [row for row in self.rows[self.first_numeric :] if len(row) == self.width]
        return rows[1:] if len(rows) > 1 and not self.first_numeric else rows

    @cached_property
    def used(self) -> list[int]:
        """Return the columns that are not empty."""
        return [i for i, column in enumerate(zip(*self.body, strict=True)) if any(column)]

    @cached_property
    def numeric(self) -> list[int]:
        """Return the columns that are mostly numbers."""
        rows = self.body[: max(3, _BODY_CELLS // max(self.width, 1))]
        return [i for i, column in enumerate(zip(*rows, strict=True)) if mostly_numbers(column)]

    def over_numbers(self, row: list[str]) -> list[str]:
        """Return a row's cells in the numeric columns."""
        return [row[column] for column in self.numeric if column < len(row)]

    def looks_like_data(self, row: list[str]) -> bool:
        """Say if a row has a number, and no word but allele calls, in the numeric columns."""
        cells = self.over_numbers(row)
        return any(map(is_number, cells)) and all(map(is_call, filter(is_word, cells)))

    def gap_follows(self, index: int) -> bool:
        """Say if an empty line comes between this row and the next."""
        return index + 1 < len(self.rows) and self.lines[index + 1] > self.next_lines[index]


def split_head(data: bytes, delimiter: str, options: TableOptions, first_line: int = 1) -> Head:
    """Split the first lines of a file by one delimiter."""
    records = split_records(data, delimiter, options.quote_mark, first_line)
    rows = records.strings()
    if spellings := set(filter(is_word, options.na)):
        rows = [["NA" if cell in spellings else cell for cell in row] for row in rows]
    lines = [*records.lines.tolist(), first_line + line_breaks(data)]
    filled = [i for i, row in enumerate(rows) if any(row)]
    return Head(
        delimiter,
        [rows[i] for i in filled],
        [lines[i] for i in filled],
        [lines[i + 1] for i in filled],
    )


def best_split(data: bytes, options: TableOptions, first_line: int = 1) -> Head:
    """Split the first lines of a file by the delimiter that was given, or that suits them best."""
    if options.delimiter:
        return split_head(data, options.delimiter, options, first_line)
    present = [mark for mark in _DELIMITERS if mark.encode() in data]
    if "\t" in present and BLANKS not in present:
        present.append(BLANKS)
    heads = [split_head(data, delimiter, options, first_line) for delimiter in present]
    tables = [head for head in heads if head.width > 1 or is_triangle(head)]
    best = max(tables, key=_merit) if len(tables) > 1 else next(iter(tables), None)
    if best and not (best.delimiter == "," and len(best.rows[0]) == 1):
        return best
    column = split_head(data, ";", options, first_line)
    if _is_headed_column(column):
        return column
    return best or split_head(data, ",", options, first_line)


def _is_headed_column(head: Head) -> bool:
    """Say if this is one heading over cells such as `1,5`, whose commas are no delimiters."""
    if not head.first_numeric or head.width > 1:
        return False
    heading, *below = (row[0] for row in head.rows[head.first_numeric - 1 :])
    has_commas = any("," in cell for cell in below)
    return has_commas and "," not in heading and not any(map(is_word, below))


def _merit(head: Head) -> tuple[bool, float, bool, int, int]:
    """Rate a split: the right one gives numbers, even rows, a fitting header, and most digits."""
    rows = head.rows[head.first_numeric :]
    evenness = sum(len(row) == head.width for row in rows) / len(rows)
    above = len(head.rows[head.first_numeric - 1]) if head.first_numeric else 0
    header_fit = {head.width: 2, head.width - 1: 1}.get(above, 0)
    cells = [cell for row in rows[:_CELLS_SCORED] for cell in row[:_CELLS_SCORED]]
    numbers = [cell for cell in cells if is_number(cell)]
    digits = sum(map(len, numbers))
    # Names hold blanks and numbers too, so blanks outscore a comma only as in `1,5 2,5`.
    if head.delimiter == BLANKS:
        commas = sum("," in cell for cell in cells)
        if commas <= len(rows[:_CELLS_SCORED]) or not have_decimal_commas(cells):
            digits = 0
    # A name may hold commas, but hardly every row a tab that parts nothing.
    parts_tabs = not all("\t" in "".join(row) for row in rows)
    return bool(numbers), round(evenness, 1), parts_tabs, header_fit, digits


def is_triangle(head: Head) -> bool:
    """Say if the rows have a distance file's shape: a triangle, or PHYLIP's count on top."""
    widths = [len(row) for row in head.rows]
    if len(widths) < 3:
        return False
    count = head.rows[0][0] if widths[0] == 1 else ""
    steps = {after - before for before, after in pairwise(widths[1:])}
    is_square = steps == {0} and widths[1] > 3 and count == str(widths[1] - 1)
    return is_square or (
        steps in ({1}, {-1}) and (len(widths) > 3 or widths[2] - widths[0] in (2, -2))
    )
