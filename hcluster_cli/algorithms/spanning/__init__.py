"""Single linkage, whose merges are the edges of a minimum spanning tree (Gower and Ross 1969).

Edges are ordered by length, then by their two ends. No two tie, so the tree is unique, and every
algorithm here gives the same one.
"""

import numpy as np

from hcluster_cli.dendrogram.build import Links, from_links
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.metrics.distances import condensed_matrix
from hcluster_cli.metrics.formulas import Precomputed
from hcluster_cli.metrics.space import Space
from hcluster_cli.runtime.work import Work

from ..planner import Algorithm
from .boruvka import boruvka_on_kd_tree
from .edges import spanning_forest
from .filtering import sample_and_filter
from .matrix import boruvka_on_matrix


def spanning_tree(space: Space, algorithm: Algorithm, work: Work) -> Links:
    """Return the tree's edges in order. The points of `space` may be left in another order."""
    formula = space.ordering
    if algorithm is Algorithm.KD_TREE:
        edges = boruvka_on_kd_tree(formula, space.points, work)
    elif algorithm is not Algorithm.CONDENSED:
        compiled = algorithm is Algorithm.COMPILED_FILTER
        edges = sample_and_filter(Space(space.points, formula), compiled, work)
    elif isinstance(formula, Precomputed):
        given, count, factor = formula.parameter
        edges = boruvka_on_matrix(given, count, work)
        edges = edges._replace(height=edges.height * factor)
    else:
        edges = boruvka_on_matrix(condensed_matrix(formula, space.points, work), space.rows, work)
    return edges._replace(height=space.from_ordering(edges.height))


def tree_of_pairs(
    items: int, first: np.ndarray, second: np.ndarray, distance: np.ndarray
) -> Dendrogram:
    """Return single linkage's tree from some pairs. What they leave apart joins at infinity."""
    return from_links(items, spanning_forest(items, Links(first, second, distance)))
