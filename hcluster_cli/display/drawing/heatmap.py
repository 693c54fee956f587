"""`--heatmap`: the table or the distances in leaf order, between their dendrograms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps

from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.errors import counted

from ..bins import bin_middles, distance_cells, table_cells
from ..picture import HeatmapTable, LeafDistances, Picture
from ..truncation import TruncatedTree, truncate
from ..words import shortened
from .branches import draw_branches, draw_row_tree
from .clusters import BAR_WIDTH, LEGEND_WIDTH, draw_cluster_bar, draw_legend, legend_height
from .figure_layout import GAP, HEADING, MARGIN, Box, FigureLayout
from .fonts import LONGEST_NAME, size_to_fit, text_width

# More branches or names than these run together. Widths and heights are in inches.
TIPS = 120
MOST_NAMES = 160
TREE_WIDTH = 1.7
TREE_HEIGHT = 0.9
KEY_HEIGHT = 1.5
# Colours stop at this z-score, so that one outlier does not bleach the rest.
STRONGEST_SCORE = 3


class Side(NamedTuple):
    """The rows or the columns of the heatmap."""

    truncated: TruncatedTree
    order: np.ndarray
    names: list[str]
    """Empty if there are too many to read."""
    inches: float

    @property
    def text_size(self) -> float:
        """Return the size of the names, in points."""
        return size_to_fit(self.inches / len(self.order))

    @property
    def name_room(self) -> float:
        """Return the inches that the names take."""
        return text_width(self.names, self.text_size) + 0.1


def draw_heatmap(
    picture: Picture, row_tree: Dendrogram, content: HeatmapTable | LeafDistances
) -> FigureLayout:
    """Lay out the heatmap between its two dendrograms, with its colour key and legend."""
    rows = _side(truncate(row_tree, picture.cut, TIPS), picture.leaf_ids, pitch=0.28)
    extent = counted(len(rows.order), picture.leaf_noun)
    if isinstance(content, HeatmapTable):
        columns = _side(truncate(content.column_tree, None, TIPS), picture.feature_names, pitch=0.9)
        cells = table_cells(content.values, rows.order, columns.order, picture.leaf_noun)
        extent += f" by {counted(len(columns.order), 'column')}"
    else:
        columns, cells = rows, distance_cells(content, rows.order)

    tree = Box(MARGIN + 0.1, HEADING + TREE_HEIGHT + GAP, TREE_WIDTH, rows.inches)
    bar = tree._replace(left=tree.right + GAP, width=BAR_WIDTH if picture.cut else 0)
    grid = bar._replace(left=bar.right + GAP * bool(bar.width), width=columns.inches)
    key = Box(grid.right + rows.name_room + MARGIN, grid.top, 0.16, KEY_HEIGHT)
    legend_top = key.bottom + 0.3
    bottom = max(
        grid.bottom + max(columns.name_room, 0.45),
        legend_top + (legend_height(picture.cut.labels) if picture.cut else 0),
    )

    layout = FigureLayout(key.left + LEGEND_WIDTH, bottom + MARGIN)
    layout.head(picture.title, [extent, *cells.notes])
    draw_row_tree(layout.axes(tree), rows.truncated, to_scale=True)
    _draw_columns(layout, grid, columns)
    layout.write_beside(grid, rows.names, rows.text_size)
    _draw_cells(layout, grid, key, cells.values, scores=isinstance(content, HeatmapTable))
    if picture.cut:
        draw_cluster_bar(layout, bar, picture.cut.labels[bin_middles(rows.order)])
        draw_legend(layout, (key.left, legend_top), picture.cut.labels)
    return layout


def _side(truncated: TruncatedTree, names: Sequence[str] | np.ndarray, pitch: float) -> Side:
    """Give a few names `pitch` inches each, and let more share the room while they can be read."""
    order = truncated.order
    if len(order) > MOST_NAMES:
        return Side(truncated, order, [], 7)
    inches = max(2.4, min(pitch * len(order), 6.5), 0.075 * len(order))
    return Side(
        truncated, order, [shortened(names[i], LONGEST_NAME) for i in order.tolist()], inches
    )


def _draw_columns(layout: FigureLayout, grid: Box, columns: Side) -> None:
    layout.write_below(grid, columns.names, columns.text_size)
    axes = layout.axes(grid._replace(top=HEADING, height=TREE_HEIGHT))
    axes.set_axis_off()
    draw_branches(axes, columns.truncated, to_scale=True, upright=True)


def _draw_cells(
    layout: FigureLayout, grid: Box, key: Box, values: np.ndarray, scores: bool
) -> None:
    largest = np.nan_to_num(np.abs(values)).max() or 1
    limit = min(largest, STRONGEST_SCORE) if scores else largest
    image = layout.image(grid, values)
    image.set_cmap(colormaps["RdBu_r" if scores else "viridis"].with_extremes(bad="#555555"))
    image.set_clim(-limit if scores else 0, limit)
    clipped = "both" if largest > limit else "neither"
    colour_key = layout.figure.colorbar(image, cax=layout.axes(key), extend=clipped)
    colour_key.ax.locator_params(nbins=6)
    name = "z-score by column" if scores else "distance"
    layout.write(key.left, key.top - 0.12, name, va="baseline")
