"""The min-plus product of two matrices: `out[i, j]` is the least `left[i, k] + right[k, j]`.

It is blocked as a matrix product is (Goto and van de Geijn 2008). A minimum does not round, so the
result is the same in NumPy and compiled, and for any threads.
"""

import numpy as np

from .jit import Kernel, inlined
from .lanes import LANES, load, splat, store
from .work import Work

TERMS_PER_STEP = 150
"""NumPy takes about this many terms of the product in the time of one plain loop step."""
_NUMPY_TERMS = 1 << 16
# With fewer terms than this, NumPy is done before the kernel's blocks are set up.
_FEWEST_TERMS_COMPILED = 1 << 13
# A panel of so many rows of `right` stays in the first cache, and a block of `left` in the second.
_DEPTH, _ROWS_PER_TASK, _ROWS_AT_ONCE = 256, 192, 4


def min_plus(
    left: np.ndarray, right: np.ndarray, out: np.ndarray, compiled: bool, work: Work
) -> None:
    """Fill `out` with the product. All three may be views with any strides."""
    if len(right) == 1:
        np.add(left, right, out=out)
    elif not compiled or left.size * right.shape[1] < _FEWEST_TERMS_COMPILED:
        step = max(_NUMPY_TERMS // right.size, 1)
        for row in range(0, len(left), step):
            np.min(left[row : row + step, :, None] + right, axis=1, out=out[row : row + step])
    elif right.shape[1] < min(LANES, len(left)):  # Most lanes would be idle.
        min_plus(right.T, left.T, out.T, compiled, work)
    else:
        _in_blocks(left, right, out, work)


def _in_blocks(left: np.ndarray, right: np.ndarray, out: np.ndarray, work: Work) -> None:
    depth, width = right.shape
    panels = np.empty((-(-width // LANES), depth, LANES))
    whole, rest = divmod(width, LANES)
    panels[:whole] = right[:, : width - rest].reshape(depth, whole, LANES).transpose(1, 0, 2)
    panels[whole:] = np.inf
    panels[whole:, :, :rest] = right[:, width - rest :]

    def multiply(start: int, stop: int) -> None:
        least = np.full((stop - start, len(panels) * LANES), np.inf)
        for first in range(0, depth, _DEPTH):
            _take_in.compiled(left[start:stop, first : first + _DEPTH].copy(), panels, first, least)
        out[start:stop] = least[:, :width]

    work.spans(multiply, len(left), _ROWS_PER_TASK)


@Kernel
def _take_in(block: np.ndarray, panels: np.ndarray, first: int, least: np.ndarray) -> None:
    """Lower `least` by the product of a block and the panels' rows from `first` on."""
    for panel in range(len(panels)):
        for top in range(0, len(block), _ROWS_AT_ONCE):
            _four_rows(block, top, panels[panel, first:], least, panel * LANES)


@inlined
def _four_rows(block: np.ndarray, top: int, panel: np.ndarray, least: np.ndarray, at: int) -> None:
    """Take four rows through a panel. They share each load, and their minima overlap in time."""
    last = len(block) - 1
    a, b = block[top], block[min(top + 1, last)]
    c, d = block[min(top + 2, last)], block[min(top + 3, last)]
    of_a = of_b = of_c = of_d = splat(np.inf)
    for k in range(len(a)):
        others = load(panel[k], 0)
        of_a, of_b = min(of_a, others + a[k]), min(of_b, others + b[k])
        of_c, of_d = min(of_c, others + c[k]), min(of_d, others + d[k])
    for row, own in enumerate((of_a, of_b, of_c, of_d)):
        line = least[min(top + row, last)]
        store(line, at, min(load(line, at), own))
