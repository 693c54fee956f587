"""`--heatmap`: the table or the distances in leaf order, between their dendrograms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps

from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.display.bands import band_middles, distance_cells, table_cells
from hcluster_cli.display.drawing.branches import draw_branches, draw_row_tree
from hcluster_cli.display.drawing.clusters import (
    BAR_WIDTH,
    LEGEND_WIDTH,
    draw_cluster_bar,
    draw_legend,
    legend_height,
)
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
from hcluster_cli.display.outline import Outline, fold
from hcluster_cli.display.picture import Picture
from hcluster_cli.display.words import counted, shortened

TIPS = 120
MOST_NAMES = 160
TREE_WIDTH = 1.7
TREE_HEIGHT = 0.9
KEY_HEIGHT = 1.5
STRONGEST_SCORE = 3


class Side(NamedTuple):
    """The rows or the columns of the heatmap."""

    outline: Outline | None
    order: np.ndarray
    names: list[str]
    """Empty if there are too many to read."""
    inches: float

    @property
    def text_size(self) -> float:
        return size_to_fit(self.inches / len(self.order))

    @property
    def name_room(self) -> float:
        return text_width(self.names, self.text_size) + 0.1


def draw_heatmap(picture: Picture, column_tree: Dendrogram | None) -> Sheet:
    assert picture.tree
    outline = fold(picture.tree, picture.cut, TIPS)
    rows = _side(outline, picture.leaf_ids, pitch=0.28)
    extent = counted(len(rows.order), picture.leaf_noun)
    if picture.leaf_points is not None:
        column_outline = None if column_tree is None else fold(column_tree, None, TIPS)
        columns = _side(column_outline, picture.feature_names, pitch=0.9)
        cells = table_cells(picture.leaf_points, rows.order, columns.order, picture.leaf_noun)
        extent += f" by {counted(len(columns.order), 'column')}"
    else:
        assert picture.distances is not None
        columns = rows
        cells = distance_cells(picture.distances, rows.order)

    tree = Box(MARGIN + 0.1, HEADING + 0.15, TREE_WIDTH, rows.inches)
    if columns.outline:
        tree = tree._replace(top=HEADING + TREE_HEIGHT + GAP)
    bar = tree._replace(left=tree.right + GAP, width=BAR_WIDTH if picture.cut else 0)
    grid = bar._replace(left=bar.right + GAP * bool(bar.width), width=columns.inches)
    key = Box(grid.right + rows.name_room + MARGIN, grid.top, 0.16, KEY_HEIGHT)
    legend_top = key.bottom + 0.3
    bottom = max(
        grid.bottom + max(columns.name_room, 0.45),
        legend_top + (legend_height(picture.cut.labels) if picture.cut else 0),
    )

    sheet = Sheet(key.left + LEGEND_WIDTH, bottom + MARGIN)
    sheet.head(picture.title, [extent, *cells.notes])
    draw_row_tree(sheet.axes(tree), outline, to_scale=True)
    _draw_columns(sheet, grid, columns)
    sheet.write_beside(grid, rows.names, rows.text_size)
    _draw_cells(sheet, grid, key, cells.values, scores=picture.leaf_points is not None)
    if picture.cut:
        draw_cluster_bar(sheet, bar, picture.cut.labels[band_middles(rows.order)])
        draw_legend(sheet, (key.left, legend_top), picture.cut.labels)
    return sheet


def _side(outline: Outline | None, names: Sequence[str] | np.ndarray, pitch: float) -> Side:
    """A few names get `pitch` inches each; more share the room, down to a size that can be read."""
    order = outline.order if outline else np.arange(len(names))
    if len(order) > MOST_NAMES:
        return Side(outline, order, [], 7)
    inches = max(2.4, min(pitch * len(order), 6.5), 0.075 * len(order))
    return Side(outline, order, [shortened(names[i], LONGEST_NAME) for i in order.tolist()], inches)


def _draw_columns(sheet: Sheet, grid: Box, columns: Side) -> None:
    sheet.write_below(grid, columns.names, columns.text_size)
    if columns.outline:
        axes = sheet.axes(grid._replace(top=HEADING, height=TREE_HEIGHT))
        axes.set_axis_off()
        draw_branches(axes, columns.outline, to_scale=True, upright=True)


def _draw_cells(sheet: Sheet, grid: Box, key: Box, values: np.ndarray, scores: bool) -> None:
    largest = np.nan_to_num(np.abs(values)).max() or 1
    limit = min(largest, STRONGEST_SCORE) if scores else largest
    image = sheet.image(grid, values)
    image.set_cmap(colormaps["RdBu_r" if scores else "viridis"].with_extremes(bad="#555555"))
    image.set_clim(-limit if scores else 0, limit)
    clipped = "both" if largest > limit else "neither"
    colour_key = sheet.figure.colorbar(image, cax=sheet.axes(key), extend=clipped)
    colour_key.ax.locator_params(nbins=6)
    name = "z-score by column" if scores else "distance"
    sheet.write(key.left, key.top - 0.12, name, va="baseline")
