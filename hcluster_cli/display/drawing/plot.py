"""`--plot`: the dendrogram beside a scatter plot."""

from __future__ import annotations

import numpy as np

from hcluster_cli.display.drawing.branches import draw_row_tree
from hcluster_cli.display.drawing.clusters import (
    BAR_WIDTH,
    LEGEND_WIDTH,
    MIXED,
    draw_cluster_bar,
    draw_legend,
)
from hcluster_cli.display.drawing.scatter import draw_scatter
from hcluster_cli.display.drawing.sheet import (
    GAP,
    HEADING,
    LONGEST_NAME,
    MARGIN,
    Box,
    Sheet,
    size_to_fit,
    text_width,
)
from hcluster_cli.display.outline import Branch, Outline, fold, tip_cluster, tip_name
from hcluster_cli.display.picture import Picture
from hcluster_cli.display.projection import plane_of
from hcluster_cli.display.words import counted, shortened

TIPS = 36
SIDE = 5
AXIS_ROOM = 0.9


def draw_plot(picture: Picture) -> Sheet:
    plane = plane_of(picture)
    labels = picture.labels
    if labels is None and picture.cut is not None:
        labels = picture.cut.labels

    outline = fold(picture.tree, picture.cut, TIPS) if picture.tree else None
    size = size_to_fit(SIDE / len(outline.tips)) if outline else 0
    names = [_name(tip, picture) for tip in outline.tips] if outline else []
    tree = Box(MARGIN + 0.1, HEADING + 0.15, 3.2 if plane else 6, SIDE)
    bar = tree._replace(left=tree.right + GAP, width=BAR_WIDTH if picture.cut else 0)
    right = bar.right + text_width(names, size) + GAP if outline else 0
    scatter = Box(right + AXIS_ROOM, tree.top, SIDE, SIDE)
    right = (scatter.right if plane else right) + MARGIN

    sheet = Sheet(right + (0 if labels is None else LEGEND_WIDTH), tree.bottom + 0.65)
    notes = []
    if outline:
        draw_row_tree(sheet.axes(tree), outline, to_scale=False)
        sheet.write_beside(bar, names, size)
        if picture.cut:
            clusters = [MIXED if tip.cluster is None else tip.cluster for tip in outline.tips]
            draw_cluster_bar(sheet, bar, np.array(clusters))
        notes = _folding_notes(outline, picture.leaf_noun)
    if plane:
        notes += draw_scatter(sheet.axes(scatter), plane, labels, picture.representative_labels)
    if labels is not None:
        marked = plane is not None and plane.representatives is not None
        draw_legend(sheet, (right, tree.top), labels, marked)
    sheet.head(picture.title, notes)
    return sheet


def _name(tip: Branch, picture: Picture) -> str:
    name = shortened(tip_name(tip, picture.leaf_ids, picture.leaf_noun), LONGEST_NAME)
    return f"{name} {tip_cluster(tip)}" if tip.clusters > 1 else name


def _folding_notes(outline: Outline, noun: str) -> list[str]:
    leaves = counted(len(outline.order), noun)
    if len(outline.tips) == len(outline.order):
        return [leaves]
    bundled = any(tip.is_bundle for tip in outline.tips)
    return [
        f"{leaves}, folded into {len(outline.tips)} branches",
        "A dotted line gathers small side branches" if bundled else "",
    ]
