"""What a user may choose about a figure. This module imports no NumPy."""

import re
from dataclasses import dataclass

from hcluster_cli.errors import UsageError

# In inches. No page of a PDF is larger.
SHORTEST_SIDE, LONGEST_SIDE = 2, 200


@dataclass(frozen=True)
class FigureOptions:
    """Each is the command's option of the same name."""

    annotate: tuple[str, ...] = ()
    heatmap_scale: str | None = None
    only: int | None = None
    title: str | None = None
    size: str | None = None
    colours: str | None = None


def parse_size(text: str) -> tuple[float, float]:
    """Read a width and a height in inches, such as "7x4.5"."""
    number = r"\s*([0-9]+\.?[0-9]*|\.[0-9]+)\s*"
    sides = re.fullmatch(f"{number}[xX\N{MULTIPLICATION SIGN}]{number}", text)
    if not sides or not all(SHORTEST_SIDE <= float(own) <= LONGEST_SIDE for own in sides.groups()):
        raise UsageError(
            f"--size {text}: give a width and a height in inches, each from {SHORTEST_SIDE} to "
            f"{LONGEST_SIDE}, such as 7x4.5."
        )
    return float(sides[1]), float(sides[2])
