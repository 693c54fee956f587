"""The optimal leaf order (Bar-Joseph, Gifford and Jaakkola 2001).

Of all ways to flip a tree's branches, it has the least summed distance between neighbouring leaves.
Take two leaves u and w, and the node at which they meet. `cost[u, w]` is the least such sum over
that node's orders which begin with u and end with w. Such an order runs from u to some m within the
left child, steps to some k in the right child, and runs on to w. So a node's costs are two min-plus
products of its children's costs and the distances between the children.

Leaves go by their places in the tree as it came, so that each node is a run. One square holds the
costs above its diagonal, and the distances below.
"""

from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.metrics.space import Space
from hcluster_cli.runtime.jit import worth_compiling
from hcluster_cli.runtime.memory import require_memory
from hcluster_cli.runtime.min_plus import TERMS_PER_STEP, min_plus
from hcluster_cli.runtime.work import Work

from .order import leaf_order, node_sizes
from .tree import Dendrogram

MOST_LEAVES = 25_000
"""Time grows as the cube of the leaves, and so many take up to a few minutes."""
_ROWS_PER_TASK = 256


class _Run(NamedTuple):
    """The places of a node's leaves. Those of its right child begin at `middle`."""

    start: int
    middle: int
    stop: int

    @property
    def whole(self) -> slice:
        return slice(self.start, self.stop)

    @property
    def ends(self) -> list[tuple[slice, slice]]:
        """Return where an order may begin, each with where it must then end."""
        if self.stop - self.start == 1:
            return [(self.whole, self.whole)]
        left, right = slice(self.start, self.middle), slice(self.middle, self.stop)
        return [(left, right), (right, left)]

    def opposite(self, place: int) -> slice:
        """Return where an order that begins at this place must end."""
        return next(far for near, far in self.ends if near.start <= place < near.stop)


def check_orderable(leaves: int) -> None:
    """Refuse a tree that has too many leaves for the time or the memory."""
    way_out = "Leave the option out, or choose fewer rows, as with --top-rows."
    if leaves > MOST_LEAVES:
        raise DataError(
            f"--optimal-order takes at most {MOST_LEAVES:,} rows, since its time grows as their "
            f"cube, and there are {leaves:,}. {way_out}"
        )
    require_memory(9 * leaves**2, f"--optimal-order on {leaves:,} rows", way_out)


def optimally_ordered(tree: Dendrogram, space: Space, work: Work) -> Dendrogram:
    """Return the same merges, with left and right exchanged where that makes the order optimal."""
    if tree.leaves < 3:
        return tree
    order, start, _ = leaf_order(tree)
    middle = np.append(start[: tree.leaves], start[tree.right])
    runs = list(map(_Run, start.tolist(), middle.tolist(), (start + node_sizes(tree)).tolist()))
    merges = zip(tree.left.tolist(), tree.right.tolist(), strict=True)
    children = [(runs[left], runs[right]) for left, right in merges]
    # The root needs only its best order, and so no products.
    terms = [_terms(left, right) for left, right in children[:-1]]
    compiled, square = worth_compiling(sum(terms) / TERMS_PER_STEP), _distances(space, order, work)
    done, total = 0, sum(terms)
    for (left, right), own in zip(children, terms, strict=False):
        _fill_costs(square, left, right, compiled, work)
        work.progress("Ordering the leaves", done := done + own, total)
    is_flipped = _flips(tree, children, square)
    left, right = np.where(is_flipped, (tree.right, tree.left), (tree.left, tree.right))
    return tree._replace(left=left, right=right)


def _terms(left: _Run, right: _Run) -> int:
    pairs = [2 * (run.middle - run.start) * (run.stop - run.middle) for run in (left, right)]
    return pairs[0] * (right.stop - right.start) + pairs[1] * (left.stop - left.start)


def _distances(space: Space, order: np.ndarray, work: Work) -> np.ndarray:
    """Return the square with its distances, in a unit in which no sum of them overflows."""
    count = len(order)
    square = np.empty((count, count))

    def fill(start: int, stop: int) -> None:
        block = space.distances_to(order[:stop], count)(order[start:stop])
        np.multiply(block, 2.0 ** -count.bit_length(), out=square[start:stop, :stop])

    work.spans(fill, count, _ROWS_PER_TASK, "Measuring distances")
    np.fill_diagonal(square, 0.0)  # This is the cost of a leaf's own order.
    return square


def _costs(square: np.ndarray, first: slice, last: slice) -> np.ndarray:
    """Return a view of the costs of the orders from any of `first` to any of `last`."""
    return square[first, last] if first.start <= last.start else square[last, first].T


def _fill_costs(square: np.ndarray, left: _Run, right: _Run, compiled: bool, work: Work) -> None:
    """Fill in the costs of the node that has these two children."""
    for first, inner in left.ends:
        # From each first leaf, through all the left child, to each leaf of the right child.
        steps = square[right.whole, inner].T
        entering = np.empty((first.stop - first.start, right.stop - right.start))
        min_plus(_costs(square, first, inner), steps, entering, compiled, work)
        for entry, last in right.ends:
            own = entering[:, entry.start - right.start : entry.stop - right.start]
            min_plus(own, _costs(square, entry, last), square[first, last], compiled, work)


def _flips(tree: Dendrogram, children: list[tuple[_Run, _Run]], square: np.ndarray) -> np.ndarray:
    """Trace the best order down from the root, and say which merges it takes right child first."""
    # For each node, the places of the first and the last leaf of its order.
    ends = {2 * tree.leaves - 2: _best_ends(square, *children[-1])}
    is_flipped = np.zeros(len(children), bool)
    for merge in reversed(range(len(children))):
        (left, right), (first, last) = children[merge], ends.pop(tree.leaves + merge)
        is_flipped[merge] = first > last
        u, w = min(first, last), max(first, last)
        inner, entry = left.opposite(u), right.opposite(w)
        from_u = _costs(square, slice(u, u + 1), inner)[0]
        to_w = _costs(square, entry, slice(w, w + 1))[:, 0]
        m, k = _best_step(square, inner, from_u, entry, to_w)
        direction = -1 if is_flipped[merge] else 1
        ends[int(tree.left[merge])] = (u, m)[::direction]
        ends[int(tree.right[merge])] = (k, w)[::direction]
    return is_flipped


def _best_ends(square: np.ndarray, left: _Run, right: _Run) -> tuple[int, ...]:
    """Return the first and the last leaf of the best order of the root, with these children."""
    least = [
        np.concatenate([_costs(square, near, far).min(axis=1) for near, far in run.ends])
        for run in (left, right)
    ]
    step = _best_step(square, left.whole, least[0], right.whole, least[1])
    ends = []
    for run, place in zip((left, right), step, strict=True):
        far = run.opposite(place)
        ends.append(far.start + int(_costs(square, slice(place, place + 1), far).argmin()))
    return tuple(ends)


def _best_step(
    square: np.ndarray, inner: slice, before: np.ndarray, entry: slice, after: np.ndarray
) -> tuple[int, int]:
    """Return the step from `inner` to `entry` that is least with the costs before and after it."""
    steps = square[entry, inner]
    parts = range(0, len(steps), _ROWS_PER_TASK)
    entering = [(steps[row : row + _ROWS_PER_TASK] + before).min(axis=1) for row in parts]
    k = int((np.concatenate(entering) + after).argmin())
    return inner.start + int((steps[k] + before).argmin()), entry.start + k
