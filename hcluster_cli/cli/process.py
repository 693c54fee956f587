"""Settings for a process that does one job and ends. They must come before NumPy is imported."""

from __future__ import annotations

import ctypes
import gc
import os
import sys
from contextlib import suppress

_BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def tune_process() -> None:
    # Jobs share their own pool of threads out, and BLAS's would fight it for the cores.
    os.environ.update(dict.fromkeys(_BLAS_THREADS, "1"))
    # Numba imports SciPy if it finds it, for functions that no kernel calls.
    sys.modules["scipy"] = None  # type: ignore[assignment]
    gc.disable()  # Collecting during imports takes a fifth of a small job, and frees nothing.
    # Left alone, glibc returns each freed array to the system, and the next one faults in anew.
    with suppress(AttributeError):
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)
        mallopt(_M_ARENA_MAX, 1)
