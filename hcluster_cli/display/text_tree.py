"""The dendrogram in box-drawing characters: root on the left, a line for each tip."""

import math
from itertools import groupby

import numpy as np
from rich.cells import cell_len
from rich.color import ColorSystem
from rich.style import Style

from hcluster_cli.dendrogram.cutting import Cut
from hcluster_cli.dendrogram.tree import Dendrogram

from .palette import colour_of
from .truncation import Branch, TruncatedTree, tip_cluster, tip_name, truncate
from .words import shortened

# In fewer cells, neither the tree nor the names could be read.
NARROWEST = 40
UP, DOWN, LEFT, RIGHT = 1, 2, 4, 8
# Indexed by the sum of the directions in which lines leave a cell.
LINES = " ╵╷│╴┘┐┤╶└┌├─┴┬┼"
FOLDED, BUNDLED, CUT = "═", "╌", "┊"

# Text, and the cluster whose colour it takes.
Span = tuple[str, int | None]


def text_dendrogram(
    tree: Dendrogram, ids: np.ndarray, cut: Cut | None, width: int, colour: bool, lines: int = 36
) -> str:
    """Draw the tree at most `width` cells wide, with about `lines` tips if it has more leaves."""
    truncated = truncate(tree, cut, lines)
    width = max(width, NARROWEST)
    clusters = [tip_cluster(tip) for tip in truncated.tips]
    cluster_width = max(map(len, clusters)) + 1 if cut else 0
    name_room = (width - cluster_width) // 2
    names = [shortened(tip_name(tip, ids), name_room) for tip in truncated.tips]
    label_width = max(cluster_width + max(map(cell_len, names)), len("height"))
    canvas = _Canvas(truncated, width - label_width - 1)
    rows = [
        [*canvas.row(row), (f" {cluster:<{cluster_width}}{name}", tip.cluster)]
        for row, (tip, cluster, name) in enumerate(
            zip(truncated.tips, clusters, names, strict=True)
        )
    ]
    drawing = [_painted(row, colour) for row in rows]
    return "\n".join([*drawing, *_axis(canvas), *_key(truncated, width)]) + "\n"


class _Canvas:
    """The cells of the tree. The last column lies past height 0, so every tip has a stub."""

    def __init__(self, truncated: TruncatedTree, width: int) -> None:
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

    def _draw_tip(self, tip: Branch, row: int, column: int) -> None:
        self._links[row, column:] = 0
        self._glyphs[row, column:] = _tip_glyph(tip)
        self._clusters[row, column:] = tip.cluster


def _tip_glyph(tip: Branch) -> str:
    if tip.is_bundle:
        return BUNDLED
    return LINES[LEFT | RIGHT] if tip.is_leaf else FOLDED


def _painted(spans: list[Span], colour: bool) -> str:
    painted = []
    for cluster, run in groupby(spans, key=lambda span: span[1]):
        style = Style(color=colour_of(cluster) if colour and cluster is not None else None)
        text = "".join(text for text, _ in run)
        painted.append(style.render(text, color_system=ColorSystem.EIGHT_BIT))
    return "".join(painted)


def _axis(canvas: _Canvas) -> list[str]:
    rule = ["─"] * (canvas.width - 1)
    numbers = ""
    for height in reversed(_round_heights(canvas.top, max(canvas.width // 7, 2))):
        column, number = canvas.column(height), f"{height:g}"
        start = max(column - len(number) // 2, 0)
        if not numbers or start > len(numbers):
            rule[column] = "┬"
            numbers = numbers.ljust(start) + number
    if canvas.cut_column is not None:
        rule[canvas.cut_column] = "┴" if rule[canvas.cut_column] == "─" else "┼"
    return ["".join(rule) + "  height", numbers]


def _round_heights(top: float, most: int) -> list[float]:
    """Return multiples of 1, 2 or 5 times a power of ten up to `top`, in at most `most` steps."""
    power = 10.0 ** max(math.floor(math.log10(top) - math.log10(most)), -323)
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if top / (power * factor) <= most)
    return [step * count for count in range(int(top / step + 1e-9) + 1)]


def _key(truncated: TruncatedTree, width: int) -> list[str]:
    glyphs = {_tip_glyph(tip) for tip in truncated.tips}
    entries = []
    if truncated.cut_height is not None:
        entries.append(f"{CUT} cut at {truncated.cut_height:.4g}")
    if FOLDED in glyphs:
        entries.append(f"{FOLDED} folded branch")
    if BUNDLED in glyphs:
        entries.append(f"{BUNDLED} small side branches")
    line = "   ".join(entries)
    return [line] if 0 < len(line) <= width else entries
