"""The size of text, and installed fonts for the scripts that matplotlib's own font lacks."""

from collections.abc import Sequence

from matplotlib.font_manager import FontEntry, findfont, fontManager, get_font
from rich.cells import cell_len

MAIN_FAMILY = "DejaVu Sans"
# In characters. Longer names would take their room from the figure.
LONGEST_NAME = 32


def text_width(texts: Sequence[str], size: float) -> float:
    """Estimate the inches that the longest of `texts` takes. Measuring would need a renderer."""
    ems = (0.6 * cell_len(text) + 0.15 * sum(map(str.isupper, text)) for text in texts)
    return max(ems, default=0) * size / 72


def size_to_fit(pitch: float) -> float:
    """Return the size in points for lines of text that are `pitch` inches apart."""
    return min(8.5, 0.88 * 72 * pitch)


def families_for(text: str) -> list[str]:
    """Return font families that between them cover as much of `text` as this machine can."""
    families = [MAIN_FAMILY]
    missing = _absent(set(text), findfont(MAIN_FAMILY))
    for font in sorted(fontManager.ttflist, key=_preference):
        if not missing:
            break
        if font.name in families or font.style != "normal" or font.name.startswith("Last Resort"):
            continue
        still_missing = _absent(missing, font.fname)
        if still_missing != missing:
            families.append(font.name)
            missing = still_missing
    return families


def _preference(font: FontEntry) -> tuple[bool, bool, bool, str, str]:
    return font.weight != 400, "Sans" not in font.name, "Mono" in font.name, font.name, font.fname


def _absent(characters: set[str], path: str) -> set[str]:
    try:
        font = get_font(path)
    except (OSError, RuntimeError):  # Removed or damaged since matplotlib listed it.
        return characters
    return {character for character in characters if not font.get_char_index(ord(character))}
