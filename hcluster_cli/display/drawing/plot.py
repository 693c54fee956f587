"""`--plot`: the dendrogram beside a scatter plot."""

import numpy as np

from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.errors import counted

from ..picture import MOST_NAMED_LEAVES, Picture, Scatter
from ..truncation import STRETCH, tip_cluster, tip_names, truncate
from .axis import ROOM_BELOW
from .bars import BAR_PITCH, bars_of, draw_row_bars, title_room
from .branches import ROOM_ABOVE, SUPPORT_NOTE, draw_row_tree
from .canvas import Canvas
from .clusters import cluster_bar_width, cluster_legend, draw_cluster_bar
from .fonts import LONGEST_NAME
from .frame import Needs, framed
from .geometry import Box, length_for, track_of
from .names import ROOMY_PITCH, Names
from .scatter import ScatterPlot
from .style import GAP

# As many branches as can each have a readable name along a side. The lengths are in inches.
TIPS = 36
SIDE = 5
_TREE_WIDTH, _LONE_TREE_WIDTH = 3.2, 6
_BETWEEN = 0.25
# The share of their usual lengths that a given size must leave the tree and the scatter plot.
_LEAST_SHARE = 0.35


class _TreePanel:
    """The dendrogram with evenly spaced tips, and then their bars and names."""

    def __init__(self, picture: Picture, tree: Dendrogram) -> None:
        self._picture = picture
        self._truncated = truncate(tree, picture.cut, _tips_wanted(picture, tree))
        tips = self._truncated.tips
        self.bars = bars_of(picture.annotations)
        names = tip_names(tips, picture.leaf_ids, LONGEST_NAME, picture.leaf_noun)
        mixtures = [f" {tip_cluster(tip)}" * (tip.clusters > 1) for tip in tips]
        self._names = Names([name + own for name, own in zip(names, mixtures, strict=True)])
        starts = [tip.spans[0].start for tip in tips]
        self._breaks = np.flatnonzero(np.isin(starts, self._truncated.gaps))
        clusters = cluster_bar_width(picture)
        self._to_bars = GAP + clusters + GAP * bool(clusters and self.bars)
        self._to_names = self._to_bars + BAR_PITCH * len(self.bars)
        self.beside = self._to_names + self._names.room
        """The inches to the right of the branches."""
        self.length = max(length_for(len(tips), 0.85 * ROOMY_PITCH, len(self._breaks)), SIDE)

    def notes(self) -> list[str]:
        tips, leaves = self._truncated.tips, len(self._truncated.order)
        folding = f", folded into {len(tips)} branches" if len(tips) < leaves else ""
        is_bundled = any(tip.is_bundle for tip in tips)
        return [
            counted(leaves, self._picture.leaf_noun) + folding,
            "A dotted line gathers small side branches" if is_bundled else "",
            SUPPORT_NOTE if self._picture.support is not None else "",
        ]

    def draw(self, canvas: Canvas, tree: Box) -> None:
        picture, truncated = self._picture, self._truncated
        rows = track_of(tree.top, tree.height, len(truncated.tips), self._breaks)
        groups = list(map(truncated.leaves_of, truncated.tips))
        names = self._names.fitted(rows.pitch, picture.names_every_leaf)
        names.write_beside(canvas, tree.right + self._to_names, rows)
        draw_cluster_bar(canvas, picture, tree.right + GAP, rows, groups)
        draw_row_bars(canvas, self.bars, tree.right + self._to_bars, rows, groups)
        extents = [(start, start + rows.pitch) for start in rows.starts.tolist()]
        tips = dict(zip(truncated.tips, extents, strict=True))
        draw_row_tree(canvas, tree, truncated, tips, picture)


def _tips_wanted(picture: Picture, tree: Dendrogram) -> int:
    if picture.names_every_leaf:
        return tree.leaves
    if not picture.size:
        return TIPS
    # The heading and the axis take about two inches of a given height.
    return int(np.clip(TIPS * (picture.size[1] - 2) / SIDE, TIPS / 2, MOST_NAMED_LEAVES / STRETCH))


def draw_plot(picture: Picture, scatter: Scatter | None) -> Canvas:
    """Lay out the dendrogram, the scatter plot and the legends, as far as the picture has them."""
    tree = _TreePanel(picture, picture.tree) if picture.tree else None
    points = ScatterPlot(picture, scatter) if scatter else None
    bars = tree.bars if tree else []
    legends = [bar.legend for bar in bars]
    if scatter and scatter.labels is not None:
        is_marked = bool(len(scatter.representative_labels))
        legends.insert(0, cluster_legend(picture, scatter.labels, is_marked))
    elif picture.cut:
        legends.insert(0, cluster_legend(picture, picture.cut.labels))

    # The branches and the points share what the names, the bars and the axes leave.
    tree_width = (_TREE_WIDTH if points else _LONE_TREE_WIDTH) if tree else 0
    shared = tree_width + (points.natural_width(SIDE) if points else 0)
    across = (tree.beside if tree else 0) + (points.beside + _BETWEEN if points else 0)
    down = ROOM_ABOVE + max(ROOM_BELOW + GAP, title_room(bars))
    length = tree.length if tree else SIDE
    least = across + _LEAST_SHARE * shared, down + _LEAST_SHARE * SIDE
    needs = Needs((across + shared, down + length), least, ROOM_ABOVE)
    notes = [*(tree.notes() if tree else []), *(points.notes if points else [])]
    canvas, body = framed(picture, notes, legends, needs)

    stretch = (body.width - across) / shared
    branches = Box(body.left, body.top + ROOM_ABOVE, tree_width * stretch, body.height - down)
    if tree:
        tree.draw(canvas, branches)
    if points:
        width = (shared - tree_width) * stretch
        # Beside a long tree, the points keep their usual shape.
        height = min(branches.height, max(1.5 * width, SIDE))
        points.draw(canvas, Box(body.right - width, branches.top, width, height))
    return canvas
