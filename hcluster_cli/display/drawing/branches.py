"""A truncated tree as lines, with a wedge for each folded branch."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from ..palette import colour_of
from ..truncation import Branch, TruncatedTree
from .figure_layout import INK


def draw_branches(
    axes: Axes, truncated: TruncatedTree, to_scale: bool, upright: bool = False
) -> None:
    """Draw the tree with its root on the left, or on top if `upright`.

    Tips lie beside their own leaves if `to_scale`, and are evenly spaced otherwise.
    """
    tips = {
        tip: tip.spans[0] if to_scale else range(row, row + 1)
        for row, tip in enumerate(truncated.tips)
    }
    places = {tip: (slot.start + slot.stop) / 2 for tip, slot in tips.items()}
    for join in truncated.joins:
        places[join] = sum(places[part] for part in join.parts) / 2
    turn = slice(None, None, -1 if upright else 1)
    width = float(np.interp(len(tips), [20, 100], [1.2, 0.7]))

    edges = [(join, part) for join in truncated.joins for part in join.parts]
    stems = [[(join.height, places[part]), (part.height, places[part])] for join, part in edges]
    bars = [[(join.height, places[part]) for part in join.parts] for join in truncated.joins]
    lines = LineCollection(
        list(np.reshape(stems + bars, (-1, 2, 2))[..., turn]),
        colors=[_colour(part) for _, part in edges] + list(map(_colour, truncated.joins)),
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

    length = len(truncated.order) if to_scale else len(tips)
    if upright:
        axes.set(xlim=(0, length), ylim=(0, 1.02 * truncated.top))
    else:
        axes.set(xlim=(1.02 * truncated.top, 0), ylim=(length, 0))


def draw_row_tree(axes: Axes, truncated: TruncatedTree, to_scale: bool) -> None:
    """Draw the branches over a height axis, crossed by the cut."""
    draw_branches(axes, truncated, to_scale)
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
    axes.patch.set_visible(False)
    axes.locator_params(axis="x", nbins=4)
    axes.set_xlabel("height")
    height = truncated.cut_height
    if height is not None and height <= truncated.top:
        axes.axvline(height, color=INK, linestyle=(0, (4, 3)), linewidth=0.8, clip_on=False)
        axes.annotate(
            f"cut at {height:.4g}",
            (height, 1),
            xycoords=("data", "axes fraction"),
            xytext=(0, 3),
            textcoords="offset points",
            ha="right" if height < truncated.top / 2 else "left",
            size=8,
        )


def _wedge(height: float, middle: float, breadth: int) -> np.ndarray:
    return np.array([(height, middle), (0, middle - 0.42 * breadth), (0, middle + 0.42 * breadth)])


def _colour(branch: Branch) -> str:
    return INK if branch.cluster is None else colour_of(branch.cluster)
