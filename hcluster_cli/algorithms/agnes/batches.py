"""Many small trees in one call, for the bootstrap. From Python, each would be mostly overhead."""

import numpy as np

from hcluster_cli.runtime.jit import ListKernel
from hcluster_cli.runtime.vectors import overwrite, update
from hcluster_cli.runtime.work import Work

from ..linkages import Linkage
from ..merging.drivers import merge_closest
from ..merging.slots import MergeLog, Slots, new_slots, restore
from .condensed import CondensedClusters, MatrixSteps, rewind


def clades_of_each(
    matrices: np.ndarray, linkage: Linkage, weights: np.ndarray, keys: np.ndarray
) -> np.ndarray:
    """Cluster each condensed matrix of linkage distances, and return each merge's sum of `keys`."""
    count = len(weights)
    fresh, slots = (new_slots(weights, np.arange(count)) for _ in range(2))
    steps = CondensedClusters(np.empty(matrices.shape[1]), linkage, slots, Work()).steps()
    first, second, tie = np.empty((3, count - 1), np.int64)
    log = MergeLog(first, second, np.empty(count - 1), tie)
    clades = np.empty((len(matrices), count - 1), np.uint64)
    _merge_each.compiled(matrices, steps, fresh, slots, log, keys, clades)
    return clades


@ListKernel
def _merge_each(
    matrices: np.ndarray,
    steps: MatrixSteps,
    fresh: Slots,
    slots: Slots,
    log: MergeLog,
    keys: np.ndarray,
    clades: np.ndarray,
) -> None:
    for tree in range(len(matrices)):
        update(overwrite, steps.matrix, matrices[tree], 0.0)
        rewind(steps)
        restore(slots, fresh)
        for slot in range(len(keys)):
            steps.find_nearest(slots, slot)
        merge_closest(steps, slots, log, 0, len(keys) - 1)
        sums = keys.copy()
        for merge in range(len(keys) - 1):
            one, other = log.first[merge], log.second[merge]
            # A union goes by the first of its leaves.
            clades[tree, merge] = sums[min(one, other)] = sums[one] + sums[other]
