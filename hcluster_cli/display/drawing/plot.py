"""`--plot`: the dendrogram beside a scatter plot."""

import numpy as np

from hcluster_cli.errors import counted

from ..picture import Picture
from ..projection import plane_of
from ..truncation import Branch, TruncatedTree, tip_cluster, tip_name, truncate
from ..words import shortened
from .branches import draw_row_tree
from .clusters import BAR_WIDTH, LEGEND_WIDTH, MIXED, draw_cluster_bar, draw_legend
from .figure_layout import GAP, HEADING, MARGIN, Box, FigureLayout
from .fonts import LONGEST_NAME, size_to_fit, text_width
from .scatter import draw_scatter

# As many branches as can each have a readable name. The lengths are in inches.
TIPS = 36
SIDE = 5
AXIS_ROOM = 0.9


def draw_plot(picture: Picture) -> FigureLayout:
    """Lay out the dendrogram, the scatter plot and the legend, as far as the picture has them."""
    plane = plane_of(picture)
    labels = picture.rows.labels if picture.rows else None
    if labels is None and picture.cut is not None:
        labels = picture.cut.labels

    truncated = truncate(picture.tree, picture.cut, TIPS) if picture.tree else None
    size = size_to_fit(SIDE / len(truncated.tips)) if truncated else 0
    names = [_name(tip, picture) for tip in truncated.tips] if truncated else []
    tree = Box(MARGIN + 0.1, HEADING + 0.15, 3.2 if plane else 6, SIDE)
    bar = tree._replace(left=tree.right + GAP, width=BAR_WIDTH if picture.cut else 0)
    right = bar.right + text_width(names, size) + GAP if truncated else 0
    scatter = Box(right + AXIS_ROOM, tree.top, SIDE, SIDE)
    right = (scatter.right if plane else right) + MARGIN

    layout = FigureLayout(right + (0 if labels is None else LEGEND_WIDTH), tree.bottom + 0.65)
    notes = []
    if truncated:
        draw_row_tree(layout.axes(tree), truncated, to_scale=False)
        layout.write_beside(bar, names, size)
        if picture.cut:
            clusters = [MIXED if tip.cluster is None else tip.cluster for tip in truncated.tips]
            draw_cluster_bar(layout, bar, np.array(clusters))
        notes = _folding_notes(truncated, picture.leaf_noun)
    if plane:
        marked_labels = picture.representatives.labels if picture.representatives else None
        notes += draw_scatter(layout.axes(scatter), plane, labels, marked_labels)
    if labels is not None:
        marked = plane is not None and plane.representatives is not None
        draw_legend(layout, (right, tree.top), labels, marked)
    layout.head(picture.title, notes)
    return layout


def _name(tip: Branch, picture: Picture) -> str:
    name = shortened(tip_name(tip, picture.leaf_ids, picture.leaf_noun), LONGEST_NAME)
    return f"{name} {tip_cluster(tip)}" if tip.clusters > 1 else name


def _folding_notes(truncated: TruncatedTree, noun: str) -> list[str]:
    leaves = counted(len(truncated.order), noun)
    if len(truncated.tips) == len(truncated.order):
        return [leaves]
    bundled = any(tip.is_bundle for tip in truncated.tips)
    return [
        f"{leaves}, folded into {len(truncated.tips)} branches",
        "A dotted line gathers small side branches" if bundled else "",
    ]
