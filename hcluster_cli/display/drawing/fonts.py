"""The size of text, and installed fonts for the scripts that matplotlib's own font lacks."""

from collections.abc import Iterable
from functools import cache, lru_cache

from matplotlib.font_manager import FontEntry, FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path

from .style import MAIN_FAMILY

# In characters. Longer names would take their room from the figure.
LONGEST_NAME = 32
# From one line to the next, as a multiple of the text's size.
_LEADING = 1.2
_POINTS_PER_INCH = 72
# The spacing of letters is rounded to pixels, which can lengthen a text by this share.
_SLACK = 1.02


def line_height(size: float) -> float:
    """Return the inches that a line of text of this size takes."""
    return _LEADING * size / _POINTS_PER_INCH


def size_to_fit(pitch: float) -> float:
    """Return the greatest size in points for lines of text that are `pitch` inches apart."""
    return pitch / line_height(1)


def text_width(text: str, size: float) -> float:
    """Return the inches that a line of text takes."""
    return _ems(text) * _SLACK * size / _POINTS_PER_INCH


def widest(texts: Iterable[str], size: float) -> float:
    """Return the inches that the longest of these texts takes."""
    return max((text_width(text, size) for text in texts), default=0)


def wrapped(text: str, size: float, width: float) -> list[str]:
    """Break text into lines of at most `width` inches: at blanks, and else within a word."""
    lines: list[str] = []
    for word in text.split(" "):
        if lines and text_width(f"{lines[-1]} {word}", size) <= width:
            lines[-1] += f" {word}"
            continue
        lines.append("")
        for piece in [word] if text_width(word, size) <= width else word:
            if text_width(lines[-1] + piece, size) > width:
                lines.append("")
            lines[-1] += piece
    return lines


@lru_cache(maxsize=10_000)
def _ems(text: str) -> float:
    font = FontProperties(family=families_for(text), size=1)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


def families_for(text: str) -> list[str]:
    """Return font families that between them cover as much of `text` as this machine can."""
    if text.isascii():
        return ["sans-serif"]
    return list(dict.fromkeys([MAIN_FAMILY, *map(_family_with, text), "sans-serif"]))


@cache
def _family_with(character: str) -> str:
    if _has(findfont(MAIN_FAMILY), character):
        return MAIN_FAMILY
    for font in sorted(fontManager.ttflist, key=_preference):
        is_usable = font.style == "normal" and not font.name.startswith("Last Resort")
        if is_usable and _has(font.fname, character):
            return font.name
    return MAIN_FAMILY


def _preference(font: FontEntry) -> tuple[bool, bool, bool, str, str]:
    return font.weight != 400, "Sans" not in font.name, "Mono" in font.name, font.name, font.fname


def _has(path: str, character: str) -> bool:
    try:
        return bool(get_font(path).get_char_index(ord(character)))
    except (OSError, RuntimeError):  # Removed or damaged since matplotlib listed it.
        return False
