"""Borůvka's algorithm on a kd-tree, for few columns (after March, Ram and Gray 2010).

In each round, every component finds its shortest edge to another. Three things spare searches:

- A node whose points are all in the searcher's own component is skipped whole.
- A point keeps its two nearest points outside its component. While one of them is still outside,
  it needs no search; once both have joined, their distance remains as a lower bound.
- A point whose lower bound exceeds its component's shortest edge so far does not search at all.

The points that do search go in packets of near ones, which walk the tree together in SIMD lanes.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from hcluster_cli.dendrogram.build import Links, concatenate
from hcluster_cli.metrics.distances import add_term
from hcluster_cli.metrics.formulas import Formula
from hcluster_cli.neighbors import kdtree
from hcluster_cli.runtime.jit import Kernel, inlined
from hcluster_cli.runtime.lanes import LANES, in_any, load, splat, store, where
from hcluster_cli.runtime.work import Work

from .edges import contract, in_order

# Larger leaves mean fewer boxes to test, and more points to measure.
_LEAF_SIZE = 32
# Larger tasks cost fewer calls, and share the work less evenly.
_LEAVES_PER_TASK = 512
# A packet's points come from a run of this many. A longer run fills more lanes, with points that
# are farther apart and so visit more nodes between them.
_PACKET_SPAN = 128
# Above every distance, and below the infinity that marks a point of the searcher's own component.
_NO_EDGE = 1e300
_MIXED = _UNKNOWN = -1
# The rows of a packet, which has a column for each lane. All are floats, as lanes are.
_POINT, _COMPONENT, _LIMIT, _NEAREST, _DISTANCE, _SECOND, _SECOND_DISTANCE, _COORDINATES = range(8)


class _Forest(NamedTuple):
    """The points in the kd-tree's order, and what each knows of the other components."""

    tree: kdtree.KdTree
    points: np.ndarray
    origin: np.ndarray
    """Each point's place in the input, which breaks ties."""
    component: np.ndarray
    node_component: np.ndarray
    """For each node, the component of all its points, or `_MIXED`."""
    nearest: np.ndarray
    """Each point's nearest in another component, or `_UNKNOWN`."""
    distance: np.ndarray
    """The distance to `nearest` if that is known, and else a lower bound of it."""
    second: np.ndarray
    second_distance: np.ndarray
    """These two take over once `nearest` has joined the point's component. If `second` is
    `_UNKNOWN`, its distance is again a lower bound."""


def boruvka_on_kd_tree(formula: Formula, points: np.ndarray, work: Work) -> Links:
    """Return the edges of the minimum spanning tree, in order. `points` is sorted in place."""
    count, width = points.shape
    tree, origin = kdtree.build(points, _LEAF_SIZE, work)
    kdtree.fit_to_points(tree, points)
    # `old` has the components of the round before, and `new_of` maps those to this round's.
    # Each round swaps `old` with the forest's `component`, which `_begin_round` then fills anew.
    component, old, new_of = np.tile(np.arange(count, dtype=np.int32), (3, 1))
    nearest, second = np.full((2, count), _UNKNOWN, np.int32)
    node_component = np.empty(2 * tree.leaves, np.int32)
    candidates = nearest, np.zeros(count), second, np.zeros(count)
    forest = _Forest(tree, points, origin.astype(np.int32), component, node_component, *candidates)

    def search(low: int, high: int) -> None:
        packet = np.empty((_COORDINATES + width, LANES))
        _search_leaves.compiled(formula, forest, shortest, packet, low, high)

    found, components = [], count
    while components > 1:
        work.progress("Clustering", 1 - np.log(components) / np.log(count), 1)
        shortest = np.full(components, _NO_EDGE)
        old, forest = forest.component, forest._replace(component=old)
        begin = partial(_begin_round.compiled, forest, old, new_of, shortest)
        work.spans(begin, tree.leaves, tree.leaves // work.threads + 1)
        _mark_inner_nodes.compiled(forest.node_component)
        work.spans(search, tree.leaves, _LEAVES_PER_TASK)
        starts = np.full(components, _UNKNOWN, np.int32)
        _choose_edges.compiled(forest, shortest, starts)
        new_of, adding = contract(forest.component.take(nearest.take(starts)))
        starts = starts.take(adding)
        edges = Links(starts, nearest.take(starts), forest.distance.take(starts))
        found.append(edges.renamed(forest.origin))
        components -= len(adding)
    return in_order(concatenate(found))


@Kernel
def _begin_round(
    forest: _Forest, old: np.ndarray, new_of: np.ndarray, shortest: np.ndarray, low: int, high: int
) -> None:
    """Renumber the points of some leaves, and start `shortest` from the edges that still lead out.

    Other points' components are read through `old`, since other threads are renumbering them.
    """
    tree, component, nearest = forest.tree, forest.component, forest.nearest
    for leaf in range((1 << tree.depth) + low, (1 << tree.depth) + high):
        start, stop = kdtree.leaf_span(tree, leaf)
        is_mixed = False
        for point in range(start, stop):
            component[point] = own = new_of[np.uint32(old[point])]
            is_mixed |= own != component[start]
            while nearest[point] != _UNKNOWN:
                if new_of[np.uint32(old[np.uint32(nearest[point])])] != own:
                    shortest[own] = min(shortest[own], forest.distance[point])
                    break
                nearest[point], forest.second[point] = forest.second[point], _UNKNOWN
                forest.distance[point] = forest.second_distance[point]
        forest.node_component[leaf] = _MIXED if is_mixed else component[start]


@Kernel
def _mark_inner_nodes(node_component: np.ndarray) -> None:
    for node in range(len(node_component) // 2 - 1, 0, -1):
        left, right = node_component[2 * node], node_component[2 * node + 1]
        node_component[node] = left if left == right else _MIXED


@Kernel
def _search_leaves(
    formula: Formula, forest: _Forest, shortest: np.ndarray, packet: np.ndarray, low: int, high: int
) -> None:
    """Search for those points of some leaves that could have their component's shortest edge.

    Threads share `shortest` without a lock: it only prunes, and any value in it is a true edge's.
    """
    tree, width = forest.tree, kdtree.width_of(forest.tree)
    point = kdtree.leaf_span(tree, (1 << tree.depth) + low)[0]
    stop = kdtree.leaf_span(tree, (1 << tree.depth) + high - 1)[1]
    while point < stop:
        # Each point is written to the next free lane, and keeps it only if it has to search.
        count, end = 0, min(point + _PACKET_SPAN, stop)
        while point < end and count < LANES:
            packet[_POINT, count] = point
            could_be_shortest = forest.distance[point] <= shortest[forest.component[point]]
            count += could_be_shortest & (forest.nearest[point] == _UNKNOWN)
            point += 1
        if not count:
            continue
        for lane in range(LANES):  # Spare lanes repeat the last point.
            member = int(packet[_POINT, min(lane, count - 1)])
            packet[_COMPONENT, lane] = forest.component[member]
            packet[_LIMIT, lane] = shortest[forest.component[member]]
            for axis in range(width):
                packet[_COORDINATES + axis, lane] = forest.points[member, axis]
        _search_packet(formula, forest, packet, int(packet[_POINT, count // 2]))
        for lane in range(count):
            member, nearest = int(packet[_POINT, lane]), int(packet[_NEAREST, lane])
            forest.nearest[member], forest.distance[member] = nearest, packet[_DISTANCE, lane]
            forest.second[member] = int(packet[_SECOND, lane])
            forest.second_distance[member] = packet[_SECOND_DISTANCE, lane]
            own = forest.component[member]
            if nearest != _UNKNOWN and packet[_DISTANCE, lane] < shortest[own]:
                shortest[own] = packet[_DISTANCE, lane]


@inlined
def _search_packet(formula: Formula, forest: _Forest, packet: np.ndarray, middle: int) -> None:
    """Find each lane's two nearest points in other components, in one walk from the `middle` one.

    `_LIMIT` is how far each lane need look, and a node is entered if any lane needs it.
    `unvisited` is the least bound of the nodes passed over, so a point that was found is certainly
    the nearest only if it is nearer than that.
    """
    tree, width = forest.tree, kdtree.width_of(forest.tree)
    own, limit = load(packet[_COMPONENT], 0), load(packet[_LIMIT], 0)
    to_nearest = to_second = to_third = unvisited = splat(np.inf)
    nearest = second = nearest_origin = splat(_UNKNOWN)
    node, pending = kdtree.start_search(tree, middle)
    while node > 0:
        total = splat(0.0)
        for axis in range(width):
            here = load(packet[_COORDINATES + axis], 0)
            total = add_term(formula, total, kdtree.outside_box(tree, node, axis, here, here), 0.0)
        bound = where(own == forest.node_component[node], np.inf, formula.finish(total, 0.0))
        if not in_any(bound <= min(limit, to_second)):
            unvisited = min(unvisited, bound)
        elif not kdtree.is_leaf(tree, node):
            node, pending = kdtree.descend(tree, node, pending, forest.points[middle])
            continue
        else:
            start, stop = kdtree.leaf_span(tree, node)
            for other in range(start, stop):
                total = splat(0.0)
                for axis in range(width):
                    here = load(packet[_COORDINATES + axis], 0)
                    total = add_term(formula, total, here, forest.points[other, axis])
                to_other = where(own == forest.component[other], np.inf, formula.finish(total, 0.0))
                if not in_any(to_other <= to_second):
                    continue
                # `other` contends with the nearest, and the loser then contends with the second.
                origin = forest.origin[other]
                wins_tie = (to_other == to_nearest) & (origin < nearest_origin)
                wins = (to_other < to_nearest) | wins_tie
                loser, to_loser = where(wins, nearest, other), max(to_nearest, to_other)
                to_third = min(to_third, max(to_second, to_loser))
                second = where(to_loser < to_second, loser, second)
                to_second = min(to_second, to_loser)
                nearest = where(wins, other, nearest)
                nearest_origin = where(wins, origin, nearest_origin)
                to_nearest = min(to_nearest, to_other)
        node, pending = kdtree.next_pending(node, pending)
    store(packet[_NEAREST], 0, where(to_nearest < unvisited, nearest, _UNKNOWN))
    store(packet[_DISTANCE], 0, min(to_nearest, unvisited))
    # A second that ties with the third was not chosen by origin, so it is left for a later search.
    store(packet[_SECOND], 0, where(to_second < min(to_third, unvisited), second, _UNKNOWN))
    store(packet[_SECOND_DISTANCE], 0, min(to_second, unvisited))


@Kernel
def _choose_edges(forest: _Forest, shortest: np.ndarray, starts: np.ndarray) -> None:
    """Fill in, for each component, the point at which its shortest edge starts.

    Every component gets one: a search passes over only nodes beyond the shortest edge so far, or
    beyond its own second find, so the truly shortest edge and all its ties are known for certain.
    """
    for point in range(len(forest.points)):
        own = forest.component[point]
        if forest.distance[point] > shortest[own] or forest.nearest[point] == _UNKNOWN:
            continue
        if starts[own] == _UNKNOWN or _edge_order(forest, point) < _edge_order(forest, starts[own]):
            starts[own] = point


@inlined
def _edge_order(forest: _Forest, point: int) -> tuple[float, int]:
    """Return the length and the `edge_key` of the edge from a point to its nearest."""
    one, other = forest.origin[point], forest.origin[forest.nearest[point]]
    return forest.distance[point], min(one, other) << 32 | max(one, other)
