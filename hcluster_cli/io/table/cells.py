"""What one cell's text means: a number, a missing value or a word."""

import math
import re
from collections.abc import Sequence

MISSING_CATEGORY = frozenset(
    ["", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"]
)
MISSING = MISSING_CATEGORY | {*"-–—.:", "--", "..", "None", "\\N", "-nan", "#NA", "n.a."}
"""Among numbers more spellings mean nothing: `None` and `-` can be real categories."""
MISSING_ANY_CASE = frozenset(spelling.lower() for spelling in MISSING) | {"missing"}
FAILED_CALLS = "LNF|PLNF|PLOT|PLOT3|PLOT5|LOTSC|NIPH|NIPHEM|ALM|ASM|PAMA"
"""chewBBACA's classes for a locus that has no allele."""

_CURRENCY = r"(?:(?:US|[ACR])?\$|[¢£¥₠-₿]|USD|EUR|GBP|CHF|JPY|kr\.?|zł)"
_UNIT = r"(?:%|‰|°[CF]?|\*+|\s(?:[mck]?[gml]|lbs?|m?s|min|h))"
_EXPONENT = r"(?:[eE][-+]?[0-9]+)?"
_GROUP_MARKS = " '’\u00a0\u202f\u2009"


def _digits(decimal: str) -> str:
    group = f"[{_GROUP_MARKS}{'.' if decimal == ',' else ','}]"
    lakhs = "[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|{lakhs})"
    return rf"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+){_EXPONENT}"


# Patterns are compiled when first used, since most jobs meet plain numbers only.
_DIGITS = {decimal: _digits(decimal) for decimal in ".,"}
_AMOUNT = (
    rf"(?P<bound>[<>≤≥~]=?\s?)?(?P<bracket>\()?(?P<sign>[-+−–])?(?:{_CURRENCY}\s?)?"
    r"(?(sign)|(?P<late_sign>[-−])?)"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,{_GROUP_MARKS}]*[0-9])?\.?{_EXPONENT}|(?i:inf(?:inity)?))"
    rf"(?P<trailing_sign>-)?(?:\s?{_CURRENCY}|\s?(?P<unit>{_UNIT}))?(?(bracket)\))"
)
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_SPREADSHEET_ERRORS = frozenset(["#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"])
PLAIN = rf"-?[0-9]+(?:\.[0-9]+)?{_EXPONENT}"
"""A number as programs write it."""
_PLAIN = re.compile(PLAIN)
MAY_BE_NO_WORD = (
    rf"(?i)^[^\pL]*{_CURRENCY}?[^\pL]*(?:inf|infinity)?{_EXPONENT}[^\pL]*"
    rf"(?:{_CURRENCY}|[a-z]{{1,3}})?[^\pL]*$|^\s*(?:[-<#]?n.{{0,4}}|missing|#.*[!?])\s*$|[！-～]"
)
"""For Arrow: it matches every cell that is a number or missing, and few that are not."""


def _match_amount(cell: str) -> re.Match[str] | None:
    # Of ASCII's small letters, only those of "inf", "kr" and "zł" begin a number.
    if "a" <= cell[:1] <= "z" and cell[0] not in "ikz":
        return None
    cell = cell.strip() if cell.isascii() else cell.strip().translate(_FULL_WIDTH)
    has_digits = any(map(str.isdigit, cell)) or "inf" in cell.lower()
    return re.fullmatch(_AMOUNT, cell) if has_digits else None


def is_missing(cell: str) -> bool:
    """Say if a cell is one of the spellings of a missing number."""
    return cell.strip().lower() in MISSING_ANY_CASE


def is_number(cell: str) -> bool:
    """Say if a cell was meant as a number, even one that is refused, such as `<5` or `12%`."""
    return bool(_PLAIN.fullmatch(cell) or decimal_marks(cell) or cell in _SPREADSHEET_ERRORS)


def is_word(cell: str) -> bool:
    """Say if a cell is neither a number nor missing."""
    return not is_number(cell) and not is_missing(cell)


def is_call(cell: str) -> bool:
    """Say if a cell is one of the words that chewBBACA writes among the numbers of alleles."""
    return bool(re.fullmatch(rf"INF-\*?[0-9]+|{FAILED_CALLS}", cell))


def mostly_numbers(column: Sequence[str]) -> bool:
    """Say if a column has numbers, and at least as many of them as of words."""
    numbers = sum(map(is_number, column))
    return numbers == len(column) or numbers >= max(1, sum(map(is_word, column)))


def has_fraction(cell: str) -> bool:
    """Say if a cell is a number with a point or a comma in it."""
    return ("." in cell or "," in cell) and is_number(cell)


def decimal_marks(cell: str) -> str:
    """Return the decimal marks under which the cell is a number."""
    amount = _match_amount(cell)
    if not amount:
        return ""
    digits = amount["digits"]
    return "".join(mark for mark in ".," if digits.isalpha() or re.fullmatch(_DIGITS[mark], digits))


def have_decimal_commas(cells: Sequence[str]) -> bool:
    """Say if every comma in these cells stands within a number, as a delimiter would not."""
    return all(is_number(cell) and cell[0] != "," for cell in cells if "," in cell)


def read_number(cell: str, decimal: str | None, doubtful: str = ",") -> float:
    """Read a cell, as NaN if it is missing. A ValueError's text goes on from the cell's own.

    Without a `decimal` mark, one that is `doubtful` must not look like a thousands mark.
    """
    is_point = decimal == "." or (decimal is None and "." not in doubtful)
    if is_point and _PLAIN.fullmatch(cell) and math.isfinite(value := float(cell)):
        return value
    if is_missing(cell):
        return math.nan
    cell = cell.removesuffix(",") if decimal == "," else cell
    amount = _match_amount(cell)
    marks = decimal_marks(cell)
    if not amount or not marks or amount["bound"]:
        raise ValueError("is not a number. Mend the cell")
    if amount["unit"]:
        raise ValueError(f"is not a bare number. Remove each {amount['unit'].strip()!r}")
    for mark in doubtful if decimal is None and marks == ".," else "":
        if mark in amount["digits"]:
            raise ValueError(_ambiguity(cell, mark))
    if (mark := decimal or ".") not in marks:
        raise ValueError(
            f"lacks the decimal mark {mark!r}, which the other numbers or --decimal call for. "
            "Mend the cell"
        )
    bare = re.sub(rf"[^\w{mark}+-]", "", amount["digits"]).replace(",", ".")
    if math.isinf(value := float(bare)):
        raise ValueError("is infinite, or too large for a float. Mend the cell")
    signs = amount.group("bracket", "sign", "late_sign", "trailing_sign")
    return -value if any(sign and sign != "+" for sign in signs) else value


def currency(cell: str) -> str:
    """Return the currency signs in a cell."""
    return "".join(re.findall(_CURRENCY, cell))


def _ambiguity(cell: str, mark: str) -> str:
    """Describe the two readings of a cell whose `mark` is ambiguous, for an error."""
    other = "." if mark == "," else ","
    return (
        f"could be {cell.replace(mark, '')} or a fraction. "
        f"Give --decimal '{other}' for the first, --decimal '{mark}' for the second"
    )


def shown(cell: str) -> str:
    """Quote a cell for a message: short, on one line and free of escape codes."""
    return repr(cell if len(cell) <= 40 else cell[:37] + "...")


def list_names(names: Sequence[str]) -> str:
    """List the first few names, for a message."""
    return ", ".join(map(shown, names[:12])) + (", ..." if len(names) > 12 else "")
