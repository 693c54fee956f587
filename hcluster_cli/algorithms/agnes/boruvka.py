"""Single linkage in few columns: Borůvka's rounds on a kd-tree whose nodes know their component."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from hcluster_cli.algorithms.agnes.spanning import contract, in_order
from hcluster_cli.algorithms.merging.slots import FAR
from hcluster_cli.dendrogram.build import Links, concatenate
from hcluster_cli.geometry import kdtree
from hcluster_cli.geometry.compiled import Kernel, inlined
from hcluster_cli.geometry.formulas import Formula, add_term
from hcluster_cli.geometry.kdtree import KdTree
from hcluster_cli.geometry.lanes import LANES, in_any, load, splat, store, where
from hcluster_cli.geometry.work import Work

_LEAF_SIZE = 32
_LEAVES_A_TASK = 512
_MIXED = _UNKNOWN = -1
# A packet is some near points that search together. These are its rows.
_POINT, _COMPONENT, _OUTSIDER, _REACH, _RUNNER_UP, _NEXT_REACH, _COORDINATES = range(7)
_WIDEST_PACKET = 128


class _Forest(NamedTuple):
    tree: KdTree
    points: np.ndarray
    name: np.ndarray
    """Each point's place in the input, which breaks ties."""
    component: np.ndarray
    mark: np.ndarray
    """For each node, the component of all its points, or `_MIXED`."""
    outsider: np.ndarray
    """Each point's nearest in another component, or `_UNKNOWN`."""
    reach: np.ndarray
    """The distance to that outsider if it is known, and else a lower bound."""
    runner_up: np.ndarray
    next_reach: np.ndarray
    """These two take over once the outsider has joined, which spares most second searches."""


def boruvka(formula: Formula, points: np.ndarray, work: Work) -> Links:
    """The minimum spanning tree's edges, in order. Leaves `points` in another order."""
    count = len(points)
    tree, name = kdtree.build(points, _LEAF_SIZE, work)
    component, outsider = np.arange(count, dtype=np.int32), np.full(count, _UNKNOWN, np.int32)
    mark, reach, name = np.empty(2 * tree.leaves, np.int32), np.zeros(count), name.astype(np.int32)
    runners_up = outsider.copy(), np.zeros(count)
    forest = _Forest(tree, points, name, component, mark, outsider, reach, *runners_up)
    _fit_boxes.compiled(tree, points, np.ones(count, bool))
    found, components, number, former = [], count, component.copy(), component.copy()
    while components > 1:
        work.progress("Clustering", 1 - np.log(components) / np.log(count), 1)
        shortest = np.full(components, FAR)
        former, forest = forest.component, forest._replace(component=former)
        renumber = partial(_renumber.compiled, forest, former, number, shortest)
        work.spans(renumber, tree.leaves, tree.leaves // work.threads + 1)
        _mark_inner_nodes.compiled(mark)
        search = partial(_search_leaves.compiled, formula, forest, shortest)
        work.spans(partial(_with_packet, search, points.shape[1]), tree.leaves, _LEAVES_A_TASK)
        holder = np.full(components, _UNKNOWN, np.int32)
        _choose_edges.compiled(forest, shortest, holder)
        number, adding = contract(forest.component.take(outsider.take(holder)))
        ends = holder.take(adding)
        found.append(Links(name.take(ends), name.take(outsider.take(ends)), reach.take(ends)))
        components -= len(adding)
    return in_order(concatenate(found))


def _with_packet(search: Callable[..., None], width: int, low: int, high: int) -> None:
    search(np.empty((_COORDINATES + width, LANES)), low, high)


@Kernel
def _fit_boxes(tree: KdTree, points: np.ndarray, present: np.ndarray) -> None:
    for node in range(len(tree.box) - 1, 0, -1):
        if kdtree.is_leaf(tree, node):
            kdtree.fit_leaf(tree, node, points, points, present)
        else:
            kdtree.fit_node(tree, node)


@Kernel
def _renumber(
    forest: _Forest,
    former: np.ndarray,
    number: np.ndarray,
    shortest: np.ndarray,
    low: int,
    high: int,
) -> None:
    """Mark the leaves, and start each component from the outsiders that are still outside."""
    tree, component, outsider = forest.tree, forest.component, forest.outsider
    for leaf in range((1 << tree.depth) + low, (1 << tree.depth) + high):
        start, stop = kdtree.leaf_span(tree, leaf)
        is_mixed = False
        for point in range(start, stop):
            component[point] = own = number[np.uint32(former[point])]
            is_mixed |= own != component[start]
            while outsider[point] != _UNKNOWN:
                if number[np.uint32(former[np.uint32(outsider[point])])] != own:
                    shortest[own] = min(shortest[own], forest.reach[point])
                    break
                outsider[point], forest.runner_up[point] = forest.runner_up[point], _UNKNOWN
                forest.reach[point] = forest.next_reach[point]
        forest.mark[leaf] = _MIXED if is_mixed else component[start]


@Kernel
def _mark_inner_nodes(mark: np.ndarray) -> None:
    for node in range(len(mark) // 2 - 1, 0, -1):
        mark[node] = mark[2 * node] if mark[2 * node] == mark[2 * node + 1] else _MIXED


@Kernel
def _search_leaves(
    formula: Formula, forest: _Forest, shortest: np.ndarray, packet: np.ndarray, low: int, high: int
) -> None:
    """Threads share `shortest` without a lock: it only prunes, and any value in it is an edge's."""
    tree, width = forest.tree, kdtree.width_of(forest.tree)
    point = kdtree.leaf_span(tree, (1 << tree.depth) + low)[0]
    stop = kdtree.leaf_span(tree, (1 << tree.depth) + high - 1)[1]
    while point < stop:
        count, end = 0, min(point + _WIDEST_PACKET, stop)
        while point < end and count < LANES:
            packet[_POINT, count] = point
            could_be_shortest = forest.reach[point] <= shortest[forest.component[point]]
            count += could_be_shortest & (forest.outsider[point] == _UNKNOWN)
            point += 1
        if not count:
            continue
        for lane in range(LANES):
            member = int(packet[_POINT, min(lane, count - 1)])
            packet[_COMPONENT, lane] = forest.component[member]
            packet[_REACH, lane] = shortest[forest.component[member]]
            for axis in range(width):
                packet[_COORDINATES + axis, lane] = forest.points[member, axis]
        _find_outsiders(formula, forest, packet, int(packet[_POINT, count // 2]))
        for lane in range(count):
            member, outsider = int(packet[_POINT, lane]), int(packet[_OUTSIDER, lane])
            forest.outsider[member], forest.reach[member] = outsider, packet[_REACH, lane]
            forest.runner_up[member] = int(packet[_RUNNER_UP, lane])
            forest.next_reach[member] = packet[_NEXT_REACH, lane]
            own = forest.component[member]
            if outsider != _UNKNOWN and packet[_REACH, lane] < shortest[own]:
                shortest[own] = packet[_REACH, lane]


@inlined
def _find_outsiders(formula: Formula, forest: _Forest, packet: np.ndarray, middle: int) -> None:
    """One walk for all the packet's points, each in a lane. It looks as far as their `_REACH`."""
    tree, width = forest.tree, kdtree.width_of(forest.tree)
    own, limit = load(packet[_COMPONENT], 0), load(packet[_REACH], 0)
    best = second = third = unseen = splat(np.inf)
    nearest = runner_up = name = splat(_UNKNOWN)
    node, pending = kdtree.start_walk(tree, kdtree.leaf_of(tree, middle))
    while node > 0:
        total = splat(0.0)
        for axis in range(width):
            here = load(packet[_COORDINATES + axis], 0)
            total = add_term(formula, total, kdtree.outside_box(tree, node, axis, here, here), 0.0)
        bound = where(own == forest.mark[node], np.inf, formula.finish(total, 0.0))
        if not in_any(bound <= min(limit, second)):
            unseen = min(unseen, bound)
        elif not kdtree.is_leaf(tree, node):
            node, pending = kdtree.step_in(tree, node, pending, forest.points[middle])
            continue
        else:
            start, stop = kdtree.leaf_span(tree, node)
            for other in range(start, stop):
                total = splat(0.0)
                for axis in range(width):
                    here = load(packet[_COORDINATES + axis], 0)
                    total = add_term(formula, total, here, forest.points[other, axis])
                apart = where(own == forest.component[other], np.inf, formula.finish(total, 0.0))
                if not in_any(apart <= second):
                    continue
                wins = (apart < best) | ((apart == best) & (forest.name[other] < name))
                loser, beaten = where(wins, nearest, other), max(best, apart)
                runner_up = where(beaten < second, loser, runner_up)
                second, third = min(second, beaten), min(third, max(second, beaten))
                nearest, name = where(wins, other, nearest), where(wins, forest.name[other], name)
                best = min(best, apart)
        node, pending = kdtree.step_past(node, pending)
    store(packet[_OUTSIDER], 0, where(best < unseen, nearest, _UNKNOWN))
    store(packet[_REACH], 0, min(best, unseen))
    # `third` only tells whether the runner-up is tied, and so needs a search of its own.
    store(packet[_RUNNER_UP], 0, where(second < min(third, unseen), runner_up, _UNKNOWN))
    store(packet[_NEXT_REACH], 0, min(second, unseen))


@Kernel
def _choose_edges(forest: _Forest, shortest: np.ndarray, holder: np.ndarray) -> None:
    """For each component, the point at which its shortest edge starts."""
    for point in range(len(forest.points)):
        own = forest.component[point]
        if forest.reach[point] > shortest[own] or forest.outsider[point] == _UNKNOWN:
            continue
        if holder[own] == _UNKNOWN or _edge(forest, point) < _edge(forest, holder[own]):
            holder[own] = point


@inlined
def _edge(forest: _Forest, point: int) -> tuple[float, int]:
    one, other = forest.name[point], forest.name[forest.outsider[point]]
    return forest.reach[point], min(one, other) << 32 | max(one, other)
