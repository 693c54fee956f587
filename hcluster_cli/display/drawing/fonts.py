"""Installed fonts for the scripts that matplotlib's own font lacks."""

from __future__ import annotations

from matplotlib.font_manager import FontEntry, findfont, fontManager, get_font

MAIN_FAMILY = "DejaVu Sans"


def families_for(text: str) -> list[str]:
    """Font families that between them cover as much of `text` as this machine can."""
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
