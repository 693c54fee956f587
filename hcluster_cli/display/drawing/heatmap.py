"""`--heatmap`: the table or the distances in leaf order, between their dendrograms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.errors import counted

from ..bins import Bins, bins_of, distance_cells, table_cells
from ..picture import MOST_NAMED_LEAVES, HeatmapTable, LeafDistances, Picture
from ..truncation import TruncatedTree, truncate
from ..words import shortened_apart
from .axis import ROOM_BELOW
from .bars import BAR_PITCH, Bar, bars_of, draw_column_bars, draw_row_bars, title_room
from .branches import ROOM_ABOVE, SUPPORT_NOTE, Extents, draw_column_tree, draw_row_tree
from .canvas import Canvas
from .clusters import cluster_bar_width, cluster_legend, draw_cluster_bar
from .fonts import LONGEST_NAME, line_height
from .frame import Needs, framed
from .geometry import Box, Track, length_for, track_of
from .gradients import cell_colours
from .legends import Legend
from .names import ROOMY_PITCH, SMALLEST_SIZE, Names
from .style import GAP

# More branches than these run together, and more names make a figure too long unless it is asked.
TIPS = 120
MOST_NAMES = 160
# In inches.
_TREE_WIDTH, _NARROWEST_TREE, _TREE_HEIGHT = 1.4, 0.9, 0.65
_SHORTEST_SIDE, _USUAL_SIDE, _LEAST_SIDE = 2.4, 7.0, 1.5
_ROW_PITCH, _COLUMN_PITCH, _LEAST_PITCH = 0.26, 0.42, 0.085


class _Side(NamedTuple):
    """The rows or the columns of the heatmap."""

    truncated: TruncatedTree
    bins: Bins
    names: Names
    bars: Sequence[Bar]
    natural_length: float

    def track(self, start: float, length: float) -> Track:
        return track_of(start, length, len(self.bins.edges) - 1, self.bins.breaks)

    def names_along(self, length: float, are_required: bool = False) -> Names:
        return self.names.fitted(self.track(0, length).pitch, are_required)

    def room_for_names(self, length: float) -> float:
        return self.names_along(length).room_below(self.track(0, length).pitch)

    def tips(self, track: Track) -> Extents:
        """Put each tip beside its own leaves."""
        edges, tips = self.bins.edges, self.truncated.tips
        ends = np.array([(tip.spans[0].start, tip.spans[0].stop) for tip in tips])
        slots = np.searchsorted(edges, ends - (0, 1), side="right") - 1
        shares = (ends - edges[slots]) / np.diff(edges)[slots]
        positions = track.starts[slots] + shares * track.pitch
        return dict(zip(tips, map(tuple, positions.tolist()), strict=True))


def draw_heatmap(
    picture: Picture,
    row_tree: Dendrogram,
    content: HeatmapTable | LeafDistances,
    colour_map: str | None = None,
) -> Canvas:
    """Lay out the heatmap between its two dendrograms, with its bars and legends."""
    table = content if isinstance(content, HeatmapTable) else None
    # The columns' bars come first, and so keep their colours whatever the rows' are.
    of_columns = table.annotations if table else ()
    bars = bars_of([*of_columns, *picture.annotations])
    rows = _row_side(picture, row_tree, bars[len(of_columns) :])
    columns = _column_side(picture, table, bars[: len(of_columns)]) if table else None
    columns = columns or rows._replace(bars=[])
    colours, key, notes = _cells(content, rows.bins, columns.bins, picture.leaf_noun, colour_map)
    legends = [key, *(bar.legend for bar in bars)]
    if picture.cut:
        legends.append(cluster_legend(picture, picture.cut.labels))
    notes.append(SUPPORT_NOTE if picture.support is not None else "")

    layout = _Layout(picture, rows, columns)
    canvas, body = framed(picture, notes, legends, layout.needs())
    layout.draw(canvas, body, colours)
    return canvas


def _row_side(picture: Picture, tree: Dendrogram, bars: Sequence[Bar]) -> _Side:
    is_named = picture.names_every_leaf or _has_room(tree.leaves, picture.size, 1)
    truncated = truncate(tree, picture.cut, tree.leaves if is_named else TIPS)
    least_pitch = ROOMY_PITCH * 0.8 if picture.names_every_leaf else _LEAST_PITCH
    return _side(truncated, picture.leaf_ids if is_named else None, bars, _ROW_PITCH, least_pitch)


def _column_side(picture: Picture, table: HeatmapTable, bars: Sequence[Bar]) -> _Side:
    tree = table.column_tree
    is_named = _has_room(tree.leaves, picture.size, 0)
    truncated = truncate(tree, None, tree.leaves if is_named else TIPS)
    names = table.column_names if is_named else None
    return _side(truncated, names, bars, _COLUMN_PITCH, _LEAST_PITCH)


def _has_room(names: int, size: tuple[float, float] | None, side: int) -> bool:
    """Say if so many names might fit along a side of the figure."""
    might_fit = size[side] / line_height(SMALLEST_SIZE) if size else 0
    return names <= min(max(MOST_NAMES, might_fit), MOST_NAMED_LEAVES)


def _side(
    truncated: TruncatedTree,
    names: Sequence[str] | np.ndarray | None,
    bars: Sequence[Bar],
    pitch: float,
    least_pitch: float,
) -> _Side:
    """Give a few names `pitch` inches each, and let more share the room while they can be read."""
    order, bins = truncated.order, bins_of(truncated.order, truncated.gaps)
    if names is None:
        return _Side(truncated, bins, Names([]), bars, _USUAL_SIDE)
    pitch = max(min(pitch, _USUAL_SIDE / len(order)), least_pitch)
    length = max(length_for(len(order), pitch, len(bins.breaks)), _SHORTEST_SIDE)
    texts = shortened_apart((names[leaf] for leaf in order.tolist()), LONGEST_NAME)
    return _Side(truncated, bins, Names(texts), bars, length)


def _cells(
    content: HeatmapTable | LeafDistances, rows: Bins, columns: Bins, noun: str, colours: str | None
) -> tuple[np.ndarray, Legend, list[str]]:
    """Return the cells' colours, their legend, and what the caption says of them."""
    extent = counted(len(rows.order), noun)
    if not isinstance(content, HeatmapTable):
        sampling = f"Cells show {len(rows.middles):,} of them, evenly spaced in leaf order"
        notes = [extent, "" if rows.are_leaves else sampling]
        return *cell_colours(distance_cells(content, rows), "distance", None, colours), notes
    cells = table_cells(content.values, rows, columns)
    zeros = None if content.zeros is None else table_cells(content.zeros, rows, columns) == 1
    extent += f" by {counted(len(columns.order), 'column')}"
    notes = [extent, rows.averaging(noun), columns.averaging("column")]
    return *cell_colours(cells, content.scale, zeros, colours), notes


class _Layout(NamedTuple):
    """The grid, with a tree and bars to its left and above it, and names on its other sides."""

    picture: Picture
    rows: _Side
    columns: _Side

    @property
    def bars_width(self) -> float:
        clusters = cluster_bar_width(self.picture)
        return GAP + clusters + GAP * bool(clusters) + BAR_PITCH * len(self.rows.bars)

    @property
    def above(self) -> float:
        return max(_TREE_HEIGHT + GAP + BAR_PITCH * len(self.columns.bars), ROOM_ABOVE)

    def beside(self, row_names: Names) -> float:
        return max(row_names.room, title_room(self.columns.bars))

    def below(self, names_room: float) -> float:
        return max(names_room, title_room(self.rows.bars), ROOM_BELOW + GAP)

    def needs(self) -> Needs:
        width, height = self.columns.natural_length, self.rows.natural_length
        tree = _TREE_WIDTH * (1 if self.picture.support is None else 2)
        across = self.bars_width + self.beside(self.rows.names_along(height))
        down = self.above + self.below(self.columns.room_for_names(width))
        # At another size the names may be larger, or upright.
        most_across = self.bars_width + self.beside(self.rows.names) + _NARROWEST_TREE
        most_down = self.above + self.below(self.columns.names.room)
        sides = np.clip([width / 3, height / 3], _LEAST_SIDE, _SHORTEST_SIDE).tolist()
        least = most_across + sides[0], most_down + sides[1]
        return Needs((tree + across + width, down + height), least, self.above)

    def grid(self, body: Box) -> tuple[Box, Names]:
        """Return the room for the cells, and the rows' names at a size that fits beside it."""
        rows, columns, are_required = self.rows, self.columns, self.picture.names_every_leaf
        if not self.picture.size:
            width, height = columns.natural_length, rows.natural_length
            names = rows.names_along(height)
        else:
            # Each side's names take room from the other, so the columns' count at their longest.
            least_height = body.height - self.above - self.below(columns.names.room)
            names = rows.names_along(least_height, are_required)
            shared = body.width - self.bars_width - self.beside(names)
            width = shared - max(shared / 4, _NARROWEST_TREE)
            height = body.height - self.above - self.below(columns.room_for_names(width))
        left = body.right - self.beside(names) - width
        return Box(left, body.top + self.above, width, height), names

    def draw(self, canvas: Canvas, body: Box, colours: np.ndarray) -> None:
        picture, rows, columns = self
        grid, row_names = self.grid(body)
        down, across = rows.track(grid.top, grid.height), columns.track(grid.left, grid.width)
        canvas.cells(down, across, colours, ruled=min(down.pitch, across.pitch) > _LEAST_PITCH)
        row_names.write_beside(canvas, grid.right, down)
        columns.names_along(grid.width).write_below(canvas, grid.bottom, across)

        tree = grid._replace(left=body.left, width=grid.left - self.bars_width - body.left)
        draw_cluster_bar(canvas, picture, tree.right + GAP, down, rows.bins.members)
        bars_left = grid.left - BAR_PITCH * len(rows.bars)
        draw_row_bars(canvas, rows.bars, bars_left, down, rows.bins.members)
        bars_top = grid.top - BAR_PITCH * len(columns.bars)
        draw_column_bars(canvas, columns.bars, bars_top, across, columns.bins.members)

        above = grid._replace(top=body.top, height=_TREE_HEIGHT)
        draw_column_tree(canvas, above, columns.truncated, columns.tips(across))
        draw_row_tree(canvas, tree, rows.truncated, rows.tips(down), picture)
