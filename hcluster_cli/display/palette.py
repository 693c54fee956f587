"""The one colour of each cluster, on the terminal and in figures."""

from typing import Any

# Okabe and Ito's colours for colour-blind readers, then four that differ from them in lightness.
# Black and yellow are left out, as each vanishes on one kind of terminal.
COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#882255",
    "#ddcc77",
    "#6a51c4",
    "#667722",
)
OUTLIER_COLOUR = "#a0a0a0"


def shade_of(cluster: Any) -> Any:
    """Return the lowest cluster number that has the same colour, for a number or an array."""
    return ((cluster - 1) % len(COLOURS) + 1) * (cluster > 0)


def colour_of(cluster: int) -> str:
    """Return a cluster's colour. Colours repeat, so whatever shows one shows the number too."""
    return (OUTLIER_COLOUR, *COLOURS)[shade_of(cluster)]
