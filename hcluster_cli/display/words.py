"""Users' text and our own numbers, made safe and short enough to show."""

from collections import defaultdict
from collections.abc import Iterable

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


def shortened_apart(texts: Iterable[object], cells: int) -> list[str]:
    """Fit each text into `cells`, so that those that differ are still told apart."""
    wholes = list(map(visible, texts))
    short = {whole: shortened(whole, cells) for whole in wholes}
    for group in _clashes(short):
        short.update(zip(group, _where_they_differ(group, cells), strict=True))
    # What still clashes differs in too many places to show, and is numbered.
    clashing = [whole for group in _clashes(short) for whole in group]
    for number, whole in enumerate(clashing, 1):
        mark = f" [{number}]"
        short[whole] = shortened(short[whole], cells - len(mark)) + mark
    return [short[whole] for whole in wholes]


def _clashes(short: dict[str, str]) -> list[list[str]]:
    groups = defaultdict(list)
    for whole, text in short.items():
        groups[text].append(whole)
    return [group for group in groups.values() if len(group) > 1]


def _where_they_differ(texts: list[str], cells: int) -> list[str]:
    """Cut off what the texts share at either end, but for as much of its start as has room."""
    start = _shared_start(texts)
    shared_end = _shared_start([text[start:][::-1] for text in texts])
    spare = cells - len("……") - (max(map(len, texts)) - start - shared_end)
    start = max(start - max(spare, 0), 0)
    cores = [text[start : len(text) - shared_end] for text in texts]
    return [shortened("…" * bool(start) + core + "…" * bool(shared_end), cells) for core in cores]


def _shared_start(texts: list[str]) -> int:
    first, last = min(texts), max(texts)
    return next((at for at, own in enumerate(first) if own != last[at]), len(first))
