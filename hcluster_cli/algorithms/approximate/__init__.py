"""A whole tree from likely neighbours alone, for tables too large to compare every pair.

Only points that share a cell of `neighbors/cells.py` are compared. The height of a merge is the
true linkage distance of its two clusters, but those may not have been the closest pair.
"""

import math

import numpy as np

from hcluster_cli.dendrogram.build import from_distinct_links
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.metrics.distances import cached_rows, cached_slices
from hcluster_cli.metrics.space import Space
from hcluster_cli.metrics.weights import folded, working_scale
from hcluster_cli.runtime.sorting import sort_rows
from hcluster_cli.runtime.work import Work

from .. import planner
from ..agnes import agnes, heights_of
from ..linkages import LINKAGES

# The largest coordinate is scaled to 2**this, so that sums of squares are far from float32's ends.
_SCALED_BITS = 30
# Rows up to this cosine distance apart are near duplicates. Those are often what users are after.
_NEAR_DUPLICATE = 0.055


def approximate_agnes(
    space: Space, linkage: str, work: Work, overwrite: bool = False
) -> Dendrogram:
    """Return a tree under single or Ward linkage, or under average linkage of squared distances.

    With `overwrite`, the space's source may be destroyed, which halves the memory.
    """
    rows = sort_rows(space.source)
    if planner.is_exact_as_quick(space, rows.distinct, linkage):
        work.explain("the exact tree is as quick as an approximate one")
        return agnes(space, linkage, work)
    work.explain(f"{linkage} linkage among likely neighbours, from overlapping cells")
    points, exponent = _working_points(space, overwrite, work)
    if linkage == "single":
        from .spanning import likely_spanning_tree

        links = likely_spanning_tree(points, rows, work)
        heights = space.in_units(space.from_ordering(np.ldexp(links.height, 2 * exponent)))
    else:
        from .merging import merge_likely_neighbours

        near = np.ldexp(_NEAR_DUPLICATE / space.factor, -2 * exponent)
        near = near if linkage == "average" else -np.inf
        weights = folded(rows, space.weights)
        scale = working_scale(weights)
        links = merge_likely_neighbours(
            points, rows, weights / scale, LINKAGES[linkage], near, work
        )
        heights = heights_of(np.ldexp(links.height, 2 * exponent), LINKAGES[linkage], space, scale)
    del points  # It is as large as the table.
    return from_distinct_links(rows, links._replace(height=heights))


def _working_points(space: Space, overwrite: bool, work: Work) -> tuple[np.ndarray, int]:
    """Return the points in an array of our own, and the power of two that has divided them.

    They are float32 if the table's values are, which halves the memory and the time to read it.
    """
    source = space.source
    precision = np.float32 if _fits_float32(source) else np.float64
    largest = 1.0 if space.transform else max(source.max(), -source.min())
    exponent = math.frexp(largest)[1] - _SCALED_BITS
    points = source if overwrite and source.dtype == precision else np.empty_like(source, precision)

    def fill(start: int, stop: int) -> None:
        part = space.points_at(np.arange(start, stop)) if space.transform else source[start:stop]
        np.multiply(part, 2.0**-exponent, out=points[start:stop], dtype=float, casting="same_kind")

    work.spans(fill, space.rows, cached_rows(space.width), "Preparing")
    return points, exponent


def _fits_float32(table: np.ndarray) -> bool:
    parts = (table[part] for part in cached_slices(*table.shape))
    with np.errstate(over="ignore"):
        return table.dtype == np.float32 or all((own.astype("f4") == own).all() for own in parts)
