"""The matrix product, which every other module calls in place of the `@` operator."""

from __future__ import annotations

from typing import Any

import numpy as np


def matmul(left: Any, right: Any) -> Any:
    """Return `left @ right`, without the false warnings that Apple's Accelerate makes NumPy give.

    Accelerate leaves floating-point flags set on finite results. Callers scale their operands, so
    there is no true overflow to report.
    """
    with np.errstate(all="ignore"):
        return np.matmul(left, right)
