"""The colour that goes with each cluster's number, on the terminal and in figures."""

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


def colour_of(cluster: int) -> str:
    """Return a cluster's colour. Colours repeat, so whatever shows one shows the number too."""
    return COLOURS[(cluster - 1) % len(COLOURS)] if cluster else OUTLIER_COLOUR
