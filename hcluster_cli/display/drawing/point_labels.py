"""Text among the points of a scatter plot, each in the nearest place that is free."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..picture import Picture
from ..words import shortened_apart
from .canvas import Canvas, Label
from .clusters import named_clusters
from .geometry import Box
from .style import FAINT_INK

_LONGEST_NAME, _NAME_SIZE = 28, 7
# In inches: a marker's radius, and the distances from it at which a label is tried.
_RADIUS = 0.045
_REACHES = (0.07, 0.16, 0.28, 0.42, 0.58, 0.76, 0.96, 1.2)
_DIRECTIONS = (0, 180, 90, 270, 45, 135, 315, 225, 20, 160, 340, 200, 70, 110, 290, 250)
# A number would hide too much of a smaller cluster, and goes beside it.
_FEWEST_COVERED = 100
# With no more points than this to a cluster, a number covers none of them.
_MOST_AVOIDED = 8


class _Wanted(NamedTuple):
    """A label in each place that it could take, the best first."""

    choices: Iterable[Label]
    spot: tuple[float, float]
    edge_colour: str


def label_points(
    canvas: Canvas,
    box: Box,
    spots: np.ndarray,
    ids: np.ndarray | None,
    clusters: np.ndarray | None,
    picture: Picture,
) -> None:
    """Name the points and number their clusters, with a line to any label that had to move."""
    numbers = [] if clusters is None else list(_numbers(spots, clusters, picture))
    if ids is not None or len(spots) <= _MOST_AVOIDED * len(numbers):
        side = 2 * _RADIUS
        canvas.reserve(Box(x - _RADIUS, y - _RADIUS, side, side) for x, y in spots.tolist())
    names = [] if ids is None else list(_names(spots, ids))
    leaders, backings, edges = [], [], []
    for choices, spot, edge_colour in names + numbers:
        if label := canvas.first_free(choices, box):
            canvas.write(label)
            backings.append(label.box)
            edges.append(edge_colour)
            if math.dist(spot, (label.x, label.y)) > 1.5 * _REACHES[0]:
                leaders.append([spot, (label.x, label.y)])
    canvas.lines(leaders, FAINT_INK, 0.4)
    # A backing keeps other labels' lines, and the points, from striking a text through.
    canvas.fill(backings, "#ffffffd9", edgecolors=edges, linewidths=0.8 * canvas.zoom)


def _names(spots: np.ndarray, ids: np.ndarray) -> Iterator[_Wanted]:
    for name, (x, y) in zip(shortened_apart(ids, _LONGEST_NAME), spots.tolist(), strict=True):
        yield _Wanted(_around(Label(name, x, y, size=_NAME_SIZE)), (x, y), "none")


def _numbers(spots: np.ndarray, clusters: np.ndarray, picture: Picture) -> Iterator[_Wanted]:
    """Put each number by a central member, since a ring's centre may lie in another cluster."""
    sizes = named_clusters(clusters)
    text_size = float(np.interp(len(sizes), [10, 30], [9, 6.5]))
    for cluster, size in sizes.items():
        members = spots[clusters == cluster][:: size // 500 + 1]
        offsets = np.abs(members - np.median(members, axis=0)).sum(axis=1)
        x, y = members[offsets.argmin()].tolist()
        central = Label(f" {cluster} ", x, y, (0.5, 0.5), text_size)
        choices = [central] * (size >= _FEWEST_COVERED) + list(_around(central))
        yield _Wanted(choices, (x, y), picture.colour_of(cluster))


def _around(label: Label) -> Iterator[Label]:
    """Yield the label in rings about its point, each time with its nearest side towards that."""
    for reach in _REACHES:
        for angle in map(math.radians, _DIRECTIONS):
            across, down = math.cos(angle), -math.sin(angle)
            anchor = (1 - round(across)) / 2, (1 - round(down)) / 2
            yield label._replace(
                x=label.x + reach * across, y=label.y + reach * down, anchor=anchor
            )
