"""An outline as lines, with a wedge for each folded branch."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from hcluster_cli.display.drawing.sheet import INK
from hcluster_cli.display.outline import Branch, Outline
from hcluster_cli.display.palette import colour_of


def draw_branches(axes: Axes, outline: Outline, to_scale: bool, upright: bool = False) -> None:
    """The root is on the left, or on top if `upright`.

    Tips lie beside their own leaves if `to_scale`, and are evenly spaced otherwise.
    """
    tips = {
        tip: tip.spans[0] if to_scale else range(row, row + 1)
        for row, tip in enumerate(outline.tips)
    }
    places = {tip: (slot.start + slot.stop) / 2 for tip, slot in tips.items()}
    for join in outline.joins:
        places[join] = sum(places[part] for part in join.parts) / 2
    turn = slice(None, None, -1 if upright else 1)
    width = float(np.interp(len(tips), [20, 100], [1.2, 0.7]))

    edges = [(join, part) for join in outline.joins for part in join.parts]
    stems = [[(join.height, places[part]), (part.height, places[part])] for join, part in edges]
    bars = [[(join.height, places[part]) for part in join.parts] for join in outline.joins]
    lines = LineCollection(
        list(np.reshape(stems + bars, (-1, 2, 2))[..., turn]),
        colors=[_colour(part) for _, part in edges] + list(map(_colour, outline.joins)),
        linestyles=[":" if part.is_bundle else "-" for _, part in edges] + ["-"] * len(bars),
        linewidths=width,
        clip_on=False,
    )
    axes.add_collection(lines, autolim=False)

    folded = [tip for tip in tips if not (tip.is_bundle or tip.is_leaf)]
    corners = [_wedge(tip.height, places[tip], len(tips[tip]))[:, turn] for tip in folded]
    colours = list(map(_colour, folded))
    wedges = PolyCollection(corners, facecolors=colours, edgecolors=colours, alpha=0.55, lw=0.4)
    axes.add_collection(wedges, autolim=False)

    length = len(outline.order) if to_scale else len(tips)
    if upright:
        axes.set(xlim=(0, length), ylim=(0, 1.02 * outline.top))
    else:
        axes.set(xlim=(1.02 * outline.top, 0), ylim=(length, 0))


def draw_row_tree(axes: Axes, outline: Outline, to_scale: bool) -> None:
    """The branches over a height axis, crossed by the cut."""
    draw_branches(axes, outline, to_scale)
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
    axes.patch.set_visible(False)
    axes.locator_params(axis="x", nbins=4)
    axes.set_xlabel("height")
    height = outline.cut_height
    if height is not None and height <= outline.top:
        axes.axvline(height, color=INK, linestyle=(0, (4, 3)), linewidth=0.8, clip_on=False)
        axes.annotate(
            f"cut at {height:.4g}",
            (height, 1),
            xycoords=("data", "axes fraction"),
            xytext=(0, 3),
            textcoords="offset points",
            ha="right" if height < outline.top / 2 else "left",
            size=8,
        )


def _wedge(height: float, middle: float, breadth: int) -> np.ndarray:
    return np.array([(height, middle), (0, middle - 0.42 * breadth), (0, middle + 0.42 * breadth)])


def _colour(branch: Branch) -> str:
    return INK if branch.cluster is None else colour_of(branch.cluster)
