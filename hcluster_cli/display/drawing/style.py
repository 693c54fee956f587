"""The look that all figures share. Lengths are in inches, and sizes of text in points."""

from typing import Any

INK = "#262626"
FAINT_INK = "#666666"
MISSING_COLOUR = "#8c8c8c"
GAP = 0.05
TEXT_SIZE = 8.0
HEADING_SIZE = 9.0
MAIN_FAMILY = "DejaVu Sans"

STYLE: dict[Any, Any] = {
    # A reader of an SVG who lacks the main font gets a narrower one, which overprints nothing.
    "font.sans-serif": [MAIN_FAMILY, "Arial", "Helvetica"],
    # Text stays text, in the TrueType fonts that journals ask for.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "hcluster",
    # Hinting would change a text's width with the resolution, and it is measured only once.
    "text.hinting": "no_hinting",
    "text.parse_math": False,
}
