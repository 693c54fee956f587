"""The option values that click has no type for."""

import re
from decimal import Decimal, InvalidOperation
from typing import Any

import click

from hcluster_cli.clustering.settings import parse_sample

# Each cut is a column of the output, so a mistyped range must not ask for millions.
MOST_CUTS = 1_000
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|"}
_BLANK_NAMES = ("blank", "blanks", "space", "whitespace")


class Counts(click.ParamType):
    """The value of `-k`."""

    name = "N"

    def convert(self, value: Any, param: Any, context: Any) -> str | tuple[int, ...]:
        """Read "auto", or a list of numbers and ranges."""
        if value.strip().lower() == "auto":
            return "auto"
        counts: list[int] = []
        for part in value.split(","):
            ends = re.fullmatch(r"\s*([0-9]{1,18})(?:\.\.([0-9]{1,18}))?\s*", part)
            span = range(int(ends[1]), int(ends[2] or ends[1]) + 1) if ends else range(0)
            if not span or span[0] < 1:
                self.fail(
                    f"{part!r}: give a whole number from 1 to the number of rows, "
                    "a list (2,3,5), a rising range (2..6) or auto."
                )
            counts += span[: MOST_CUTS + 1]
        return _distinct(self, counts)


class Heights(click.ParamType):
    """The value of `--height`."""

    name = "H"

    def convert(self, value: Any, param: Any, context: Any) -> tuple[Decimal, ...]:
        """Read a list of heights and ranges, as decimals so that steps add up exactly."""
        heights = []
        for part in value.split(","):
            ends, _, step_text = part.partition(":")
            numbers = [_decimal(text) for text in (*ends.split("..", 1), step_text or "1")]
            start, stop, step = numbers[0], numbers[-2], numbers[-1]
            if start is None or stop is None or not step or stop < start:
                self.fail(
                    f"{part!r}: give a number from 0 up, a list (5,10), or a rising range with "
                    "a step of 1 or its own (1..5, 0.5..2:0.5)."
                )
            steps = int(min((stop - start) / step, Decimal(MOST_CUTS)))
            heights += [(start + step * i).normalize() for i in range(steps + 1)]
        return _distinct(self, heights)


class Sample(click.ParamType):
    """The value of `--sample`."""

    name = "N|P%|all"

    def convert(self, value: Any, param: Any, context: Any) -> int | Decimal:
        """Read a number of rows, or a percentage."""
        return parse_sample(value)


class Delimiter(click.ParamType):
    """The value of `--delimiter`."""

    name = "CHAR"

    def convert(self, value: Any, param: Any, context: Any) -> str:
        """Read a character, or its name."""
        name = value.lower()
        delimiter = " " if name in _BLANK_NAMES else _DELIMITER_NAMES.get(name, value)
        if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
            self.fail(f"{value!r}: give one ASCII character, or tab, or blanks.")
        return delimiter


class Quote(click.ParamType):
    """The value of `--quote`."""

    name = "CHAR|none"

    def get_metavar(self, param: Any, ctx: Any) -> str:
        """Return the name as it is, since `none` is typed in lower case."""
        return self.name

    def convert(self, value: Any, param: Any, context: Any) -> str:
        """Read a character, or "none" as no character."""
        if value.lower() == "none":
            return ""
        if len(value) != 1 or not value.isascii() or value.isalnum() or value in " \t\r\n\0.-+":
            self.fail(f"{value!r}: give one ASCII punctuation mark, or none.")
        return value


class Number(click.FloatRange):
    """A float within a range."""

    def convert(self, value: Any, param: Any, context: Any) -> float:
        """Read the number, and refuse NaN too."""
        number = super().convert(value, param, context)
        if number != number:  # NaN passes every comparison that would refuse it.
            self.fail(f"{value} is not a number.")
        return number


class Reach(Number):
    """The value of `--max-distance`."""

    def __init__(self) -> None:
        super().__init__(min=0)

    def convert(self, value: Any, param: Any, context: Any) -> float:
        """Read a distance, or "none" as no limit."""
        return super().convert("inf" if str(value).lower() == "none" else value, param, context)


def _decimal(text: str) -> Decimal | None:
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    is_in_range = number.is_finite() and number >= 0 and abs(number.adjusted()) < 400
    return abs(number) if is_in_range else None


def _distinct(kind: click.ParamType, values: list[Any]) -> tuple[Any, ...]:
    if len(values) > MOST_CUTS:
        kind.fail(f"give at most {MOST_CUTS:,} cuts.")
    return tuple(dict.fromkeys(values))
