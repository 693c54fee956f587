"""Single steps for the back end of `products.py`: each search bounds all clusters, in a kernel."""

from typing import NamedTuple

import numpy as np

from hcluster_cli.neighbors.bounds import ABSENT, Frame, place_one
from hcluster_cli.runtime.jit import jitable, with_methods
from hcluster_cli.runtime.vectors import add_scaled, overwrite, update

from ..merging.slots import Slots, begin_search, larger_first, offer
from .moments import MomentGeometry, added_to_squares
from .neighbour_lists import NeighbourLists


@with_methods
class ProductSteps(NamedTuple):
    """The `Steps` of `ProductClusters`."""

    geometry: MomentGeometry
    frame: Frame
    rows: np.ndarray
    columns: np.ndarray
    """The rows of the `ProductBounds` and their transpose, which single steps keep equal."""
    lists: NeighbourLists
    products: np.ndarray
    """Scratch space."""

    def find_nearest(self, slots: Slots, slot: int) -> None:
        # Slots are sorted by a coordinate, so the next ones soon give a tight limit.
        limit = _scan(self, slots, slot, slot + 1, len(slots.leaf), begin_search(slots, slot))
        _scan(self, slots, slot, 0, slot, limit)

    def merge_pair(self, slots: Slots, one: int, other: int) -> int:
        kept, gone = larger_first(slots, one, other)
        centre, residue, spread = self.geometry.centres
        self.geometry.absorb(slots, kept, gone, len(self.frame.origin))
        added = added_to_squares(self.geometry.linkage, spread[kept])
        place_one(self.frame, centre[kept], residue[kept], added, self.rows[kept])
        update(overwrite, self.columns[:, kept], self.rows[kept], 0.0)
        self.rows[gone, -2] = self.columns[-2, gone] = ABSENT
        self.lists.parent[gone], self.lists.unlisted_bound[kept] = kept, 0.0
        return kept


@jitable
def _scan(
    steps: ProductSteps, slots: Slots, slot: int, start: int, stop: int, limit: float
) -> float:
    """Offer the slots from `start` up to `stop` whose bounds are within the limit; return that."""
    geometry, query, width = steps.geometry, steps.rows[slot], len(steps.frame.origin)
    products, squares = steps.products[: stop - start], steps.columns[width, start:stop]
    products[:] = 0
    for axis in range(width):
        update(add_scaled, products, steps.columns[axis, start:stop], query[axis])
    weight, weights = slots.weight[slot], slots.weight[start:stop]
    own_square, per_unit = query[width], 1 / steps.frame.scale**2
    for i in range(len(products)):
        square = (own_square + squares[i] - 2.0 * products[i]) * per_unit
        bound = geometry.lower_bound(square, weight, weights[i], 0.0)
        if bound <= limit and slots.is_active[start + i]:
            distance = geometry.measure(slots, slot, start + i, limit, width)
            limit = offer(slots, slot, start + i, distance)
    return limit
