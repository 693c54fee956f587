"""The dendrogram in box-drawing characters: root on the left, a line for each tip."""

from itertools import groupby

import numpy as np
from rich.cells import cell_len
from rich.color import ColorSystem
from rich.style import Style

from hcluster_cli.dendrogram.cutting import Cut
from hcluster_cli.dendrogram.tree import Dendrogram

from .colouring import cluster_colours
from .palette import OUTLIER_COLOUR
from .ticks import round_values
from .truncation import Branch, TruncatedTree, tip_cluster, tip_names, truncate

# In fewer cells, neither the tree nor the names could be read.
NARROWEST = 40
UP, DOWN, LEFT, RIGHT = 1, 2, 4, 8
# Indexed by the sum of the directions in which lines leave a cell.
LINES = " ╵╷│╴┘┐┤╶└┌├─┴┬┼"
FOLDED, BUNDLED, CUT = "═", "╌", "┊"

# Text, and the cluster whose colour it takes.
Span = tuple[str, int | None]


def text_dendrogram(
    tree: Dendrogram,
    ids: np.ndarray,
    cut: Cut | None,
    width: int,
    colour: bool,
    lines: int = 36,
    support: np.ndarray | None = None,
) -> str:
    """Draw the tree at most `width` cells wide, with about `lines` tips if it has more leaves.

    Each merge's `support` is written on the line that leads to it, if that is long enough.
    """
    truncated = truncate(tree, cut, lines)
    width = max(width, NARROWEST)
    clusters = [tip_cluster(tip) for tip in truncated.tips]
    cluster_width = max(map(len, clusters)) + 1 if cut else 0
    name_room = (width - cluster_width) // 2
    names = tip_names(truncated.tips, ids, name_room)
    label_width = max(cluster_width + max(map(cell_len, names)), len("height"))
    canvas = _Canvas(truncated, width - label_width - 1, support)
    rows = [
        [*canvas.row(row), (f" {cluster:<{cluster_width}}{name}", tip.cluster)]
        for row, (tip, cluster, name) in enumerate(
            zip(truncated.tips, clusters, names, strict=True)
        )
    ]
    colours: dict[int | None, str] = {}
    if colour and cut:
        colours.update({0: OUTLIER_COLOUR, **cluster_colours(cut.labels, truncated.order)}.items())
    drawing = [_painted(row, colours) for row in rows]
    return (
        "\n".join([*drawing, *_axis(canvas), *_key(truncated, width, support is not None)]) + "\n"
    )


class _Canvas:
    """The cells of the tree. The last column lies past height 0, so every tip has a stub."""

    def __init__(self, truncated: TruncatedTree, width: int, support: np.ndarray | None) -> None:
        self.top = truncated.top
        self.width = width
        self._links = np.zeros((len(truncated.tips), width), np.uint8)
        self._glyphs = np.full(self._links.shape, " ")
        self._clusters = np.full(self._links.shape, None)
        self.cut_column = None
        if truncated.cut_height is not None and truncated.cut_height <= self.top:
            self.cut_column = min(self.column(truncated.cut_height), width - 3)
            self._glyphs[:, self.cut_column] = CUT

        places = {tip: (row, self._tip_column(tip)) for row, tip in enumerate(truncated.tips)}
        for join in truncated.joins:
            places[join] = self._draw_join(join, [places[part] for part in join.parts])
        for tip in truncated.tips:
            self._draw_tip(tip, *places[tip])
        for join, text in truncated.support_texts(support).items():
            self._write_before(text, *places[join])

    def column(self, height: float) -> int:
        return round((1 - max(height, 0) / self.top) * (self.width - 2))

    def row(self, row: int) -> list[Span]:
        cells = zip(self._links[row], self._glyphs[row], self._clusters[row], strict=True)
        return [(LINES[links] if links else glyph, cluster) for links, glyph, cluster in cells]

    def _branch_column(self, branch: Branch) -> int:
        """Return a branch's column, which rounding never puts on the wrong side of the cut."""
        column = self.column(branch.height)
        if self.cut_column is None:
            return column
        if branch.below_cut:
            return max(column, self.cut_column + 1)
        return max(min(column, self.cut_column - 1), 0)

    def _tip_column(self, tip: Branch) -> int:
        """Return where a tip's own line ends, and the mark for what is folded into it begins."""
        if tip.is_bundle or tip.is_leaf:
            return self.width - 1
        return self._branch_column(tip) + 1

    def _draw_join(self, join: Branch, ends: list[tuple[int, int]]) -> tuple[int, int]:
        (upper, _), (lower, _) = ends
        # A merge lower than its part (an inversion) is drawn level with it.
        column = min(
            self._branch_column(join),
            *(end - (not part.parts) for part, (_, end) in zip(join.parts, ends, strict=True)),
        )
        for part, (row, end) in zip(join.parts, ends, strict=True):
            self._links[row, column:end] |= RIGHT
            self._links[row, column + 1 : end + 1] |= LEFT
            self._clusters[row, column + 1 : end] = part.cluster
            if part.is_bundle:
                self._links[row, column + 1 :] = 0
                self._glyphs[row, column + 1 :] = BUNDLED
        self._links[upper:lower, column] |= DOWN
        self._links[upper + 1 : lower + 1, column] |= UP
        self._clusters[upper : lower + 1, column] = join.cluster
        return (upper + lower) // 2, column

    def _write_before(self, text: str, row: int, column: int) -> None:
        """Write on the line that ends at this cell, if the text would hide nothing but that."""
        cells = slice(max(column - len(text), 0), column)
        if np.count_nonzero(self._links[row, cells] == LEFT | RIGHT) == len(text):
            self._links[row, cells] = 0
            self._glyphs[row, cells] = list(text)

    def _draw_tip(self, tip: Branch, row: int, column: int) -> None:
        self._links[row, column:] = 0
        self._glyphs[row, column:] = _tip_glyph(tip)
        self._clusters[row, column:] = tip.cluster


def _tip_glyph(tip: Branch) -> str:
    if tip.is_bundle:
        return BUNDLED
    return LINES[LEFT | RIGHT] if tip.is_leaf else FOLDED


def _painted(spans: list[Span], colours: dict[int | None, str]) -> str:
    painted = []
    for cluster, run in groupby(spans, key=lambda span: span[1]):
        style = Style(color=colours.get(cluster))
        text = "".join(text for text, _ in run)
        painted.append(style.render(text, color_system=ColorSystem.EIGHT_BIT))
    return "".join(painted)


def _axis(canvas: _Canvas) -> list[str]:
    rule = ["─"] * (canvas.width - 1)
    numbers = ""
    for height in reversed(round_values(0, canvas.top, max(canvas.width // 7, 2))):
        column, number = canvas.column(height), f"{height:g}"
        start = max(column - len(number) // 2, 0)
        if not numbers or start > len(numbers):
            rule[column] = "┬"
            numbers = numbers.ljust(start) + number
    if canvas.cut_column is not None:
        rule[canvas.cut_column] = "┴" if rule[canvas.cut_column] == "─" else "┼"
    return ["".join(rule) + "  height", numbers]


def _key(truncated: TruncatedTree, width: int, has_support: bool) -> list[str]:
    glyphs = {_tip_glyph(tip) for tip in truncated.tips}
    entries = []
    if truncated.cut_height is not None:
        entries.append(f"{CUT} cut at {truncated.cut_height:.4g}")
    if FOLDED in glyphs:
        entries.append(f"{FOLDED} folded branch")
    if BUNDLED in glyphs:
        entries.append(f"{BUNDLED} small side branches")
    if has_support:
        entries.append("numbers on branches: AU in %")
    line = "   ".join(entries)
    return [line] if 0 < len(line) <= width else entries
