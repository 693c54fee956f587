"""Single linkage in few columns: Borůvka's rounds on a kd-tree whose nodes know their component."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from hcluster_cli.algorithms.agnes.spanning import contract, in_order
from hcluster_cli.dendrogram.build import Links, concatenate
from hcluster_cli.geometry import kdtree
from hcluster_cli.geometry.compiled import Kernel, inlined
from hcluster_cli.geometry.formulas import Formula, add_term
from hcluster_cli.geometry.kdtree import KdTree
from hcluster_cli.geometry.work import Work

_LEAF_SIZE = 24
_LEAVES_A_TASK = 512
_MIXED = _UNKNOWN = -1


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


def boruvka(formula: Formula, points: np.ndarray, work: Work) -> Links:
    """The minimum spanning tree's edges, in order. Leaves `points` in another order."""
    count = len(points)
    tree, name = kdtree.build(points, _LEAF_SIZE, work)
    component, outsider = np.arange(count, dtype=np.int32), np.full(count, _UNKNOWN, np.int32)
    mark = np.empty(2 * tree.leaves, np.int32)
    forest = _Forest(tree, points, name, component, mark, outsider, np.zeros(count))
    _fit_boxes.compiled(tree, points, np.ones(count, bool))
    found, components, number = [], count, component.copy()
    while components > 1:
        work.progress("Clustering", 1 - np.log(components) / np.log(count), 1)
        shortest = np.full(components, np.inf)
        relabel = partial(_relabel.compiled, forest, number)
        work.spans(relabel, count, count // work.threads + 1)
        _prepare_round.compiled(forest, shortest)
        search = partial(_search_leaves.compiled, formula, forest, shortest)
        work.spans(search, tree.leaves, _LEAVES_A_TASK)
        holder = np.full(components, _UNKNOWN)
        _choose_edges.compiled(forest, shortest, holder)
        number, adding = contract(component[outsider[holder]])
        ends = holder[adding]
        found.append(Links(name[ends], name[outsider[ends]], forest.reach[ends]))
        components -= len(adding)
    return in_order(concatenate(found))


@Kernel
def _fit_boxes(tree: KdTree, points: np.ndarray, present: np.ndarray) -> None:
    for node in range(len(tree.box) - 1, 0, -1):
        if kdtree.is_leaf(tree, node):
            kdtree.fit_leaf(tree, node, points, points, present)
        else:
            kdtree.fit_node(tree, node)


@Kernel
def _relabel(forest: _Forest, number: np.ndarray, start: int, stop: int) -> None:
    component = forest.component[start:stop]
    for point in range(len(component)):
        component[point] = number[np.uint32(component[point])]


@Kernel
def _prepare_round(forest: _Forest, shortest: np.ndarray) -> None:
    """Mark the nodes, and start each component from the outsiders that are still outside."""
    tree, component, mark, outsider = forest.tree, forest.component, forest.mark, forest.outsider
    for node in range(len(mark) - 1, 0, -1):
        if not kdtree.is_leaf(tree, node):
            mark[node] = mark[2 * node] if mark[2 * node] == mark[2 * node + 1] else _MIXED
            continue
        start, stop = kdtree.leaf_span(tree, node)
        is_mixed = False
        for point in range(start, stop):
            own = component[point]
            is_mixed |= own != component[start]
            if outsider[point] == _UNKNOWN:
                continue
            if component[outsider[point]] == own:
                outsider[point] = _UNKNOWN
            else:
                shortest[own] = min(shortest[own], forest.reach[point])
        mark[node] = _MIXED if is_mixed else component[start]


@Kernel
def _search_leaves(
    formula: Formula, forest: _Forest, shortest: np.ndarray, low: int, high: int
) -> None:
    """Threads share `shortest` without a lock: it only prunes, and any value in it is an edge's."""
    tree = forest.tree
    for leaf in range((1 << tree.depth) + low, (1 << tree.depth) + high):
        start, stop = kdtree.leaf_span(tree, leaf)
        for point in range(start, stop):
            own = forest.component[point]
            if forest.outsider[point] == _UNKNOWN and forest.reach[point] <= shortest[own]:
                _find_outsider(formula, forest, leaf, point, shortest[own])
                if forest.outsider[point] != _UNKNOWN:
                    shortest[own] = min(shortest[own], forest.reach[point])


@inlined
def _find_outsider(formula: Formula, forest: _Forest, leaf: int, point: int, limit: float) -> None:
    tree, points, component, name = forest.tree, forest.points, forest.component, forest.name
    here, own = points[point], component[point]
    nearest, best, unseen = _UNKNOWN, np.inf, np.inf
    node, pending = kdtree.start_walk(tree, leaf)
    while node > 0:
        if forest.mark[node] != own:
            bound = formula.finish(kdtree.total_to_box(formula, tree, node, here, here), 0.0)
            if bound > min(limit, best):
                unseen = min(unseen, bound)
            elif not kdtree.is_leaf(tree, node):
                node, pending = kdtree.step_in(tree, node, pending, here)
                continue
            else:
                start, stop = kdtree.leaf_span(tree, node)
                for other in range(start, stop):
                    total = 0.0
                    for axis in range(kdtree.width_of(tree)):
                        total = add_term(formula, total, here[axis], points[other, axis])
                    apart = formula.finish(total, 0.0) if component[other] != own else np.inf
                    if apart == best and apart < np.inf and name[other] < name[nearest]:
                        nearest = other
                    nearest, best = (other, apart) if apart < best else (nearest, best)
        node, pending = kdtree.step_past(node, pending)
    forest.outsider[point] = nearest if best < unseen else _UNKNOWN
    forest.reach[point] = min(best, unseen)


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
