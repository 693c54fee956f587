"""Users' text and our own numbers, made safe and short enough to show."""

from hcluster_cli.io.escapes import visible


def brief(number: float) -> str:
    """Write a number with four significant digits, or with all those before its point."""
    return f"{number:.0f}" if 1000 <= abs(number) < 1e12 else f"{number + 0.0:.4g}"


def shortened(text: object, cells: int) -> str:
    """Fit text into `cells` by cutting out its middle, since ids tend to differ at the ends."""
    from rich.cells import cell_len

    whole = visible(text)
    if len(whole) <= 4 * cells and cell_len(whole) <= cells:
        return whole
    for kept in range(min(cells, len(whole)) - 1, 0, -1):
        short = whole[: kept - kept // 2] + "…" + whole[len(whole) - kept // 2 :]
        if cell_len(short) <= cells:
            return short
    return "…"
