"""How strongly resampled trees support each clade, which is the set of leaves under a merge.

The multiscale bootstrap (Shimodaira 2002) counts a clade in resamples of several sizes. With r the
relative size, it fits -Φ⁻¹(share) = v√r + c/√r, where v is a distance to the boundary of the
clade's region and c that boundary's curvature. The figures are those of R's pvclust (Suzuki and
Shimodaira 2006).
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from .order import leaf_order
from .tree import Dendrogram

# A share within this of 0 or 1 tells nothing of the curve, and a fit needs so many others.
_CERTAIN, _FEWEST_SCALES = 0.001, 3
_NORMAL = NormalDist()


class Support(NamedTuple):
    """Two probabilities for each merge of a tree."""

    au: np.ndarray
    """The approximately unbiased p-value, Φ(c - v)."""
    bp: np.ndarray
    """The bootstrap probability at the table's own size, Φ(-v - c)."""


def clade_hashes(tree: Dendrogram, keys: np.ndarray) -> np.ndarray:
    """Return each merge's sum of its leaves' random keys, modulo 2**64, which names its clade."""
    order, start, _ = leaf_order(tree)
    before = np.zeros(tree.leaves + 1, np.uint64)
    np.cumsum(keys[order], out=before[1:])
    first = start[tree.leaves :]
    return before[first + tree.size] - before[first]


def fitted_support(found: np.ndarray, trials: np.ndarray, scales: np.ndarray) -> Support:
    """Fit each clade's curve. `found` has a row for a clade, and a count for each of the scales."""
    shares = found / trials
    is_used = (shares > _CERTAIN) & (shares < 1 - _CERTAIN)
    # Rounding can make scales equal, and one scale alone fits no curve.
    has_curve = (is_used.sum(axis=1) >= _FEWEST_SCALES) & (
        np.where(is_used, scales, 0).max(axis=1) > np.where(is_used, scales, np.inf).min(axis=1)
    )
    au, bp = np.tile((shares.mean(axis=1) >= 0.5) * 1.0, (2, 1))
    design = np.column_stack([np.sqrt(scales), 1 / np.sqrt(scales)])
    for clade in np.flatnonzero(has_curve).tolist():
        used = is_used[clade]
        share = shares[clade, used]
        z = -np.array(list(map(_NORMAL.inv_cdf, share)))
        # The standard error of z, by the delta method.
        error = np.sqrt(share * (1 - share) / trials[used]) / list(map(_NORMAL.pdf, z))
        v, c = np.linalg.lstsq(design[used] / error[:, None], z / error, rcond=None)[0]
        au[clade], bp[clade] = _NORMAL.cdf(c - v), _NORMAL.cdf(-v - c)
    return Support(au, bp)
