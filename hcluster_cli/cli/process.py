"""Settings for a process that does one job and ends. The library changes none of them."""

import ctypes
import gc
import logging
import os
import sys
import threading
from contextlib import suppress
from functools import cache

STACK_BYTES = 8 << 20
"""Of each thread. Otherwise `ulimit -s` decides, and may give too little or gigabytes."""

_BLAS_THREADS = (
    "OPENBLAS_NUM_THREADS",
    "OMP_NUM_THREADS",  # An OpenMP build of OpenBLAS heeds only this one.
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
# The numbers of these settings in glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def tune_process() -> None:
    """Set up threads, imports and the allocator for a single job, before NumPy is imported."""
    # Jobs share their own pool of threads out, and BLAS's would fight it for the cores.
    os.environ.update(dict.fromkeys(_BLAS_THREADS, "1"))
    # Arrow's own allocators would keep a second store of freed memory, and reserve gigabytes.
    os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"
    os.environ["ARROW_IO_THREADS"] = "1"  # It is only handed bytes that have been read.
    os.environ["JE_ARROW_MALLOC_CONF"] = "background_thread:false"
    # This reaches only Dask's local processes, which would complain of a job that a signal ends.
    os.environ.setdefault("PYTHONWARNINGS", "ignore")
    os.environ.pop("MPLBACKEND", None)  # Matplotlib fails to import if it lacks that backend.
    logging.disable()  # Matplotlib would log about its cache folder, and Dask about everything.
    threading.stack_size(STACK_BYTES)
    # Numba imports SciPy if it finds it, for functions that no kernel calls.
    sys.modules["scipy"] = None  # type: ignore[assignment]
    gc.disable()  # Collecting during imports takes a fifth of a small job, and frees nothing.
    if sys.platform == "linux":
        _keep_freed_memory()


@cache
def tune_compiler() -> None:
    """Keep LLVM from unrolling loops of unknown length, which can double the time to compile.

    It changes no result. It cannot be undone, so only a process of our own may set it.
    """
    from llvmlite import binding

    binding.set_option("", "-unroll-runtime=false")


def _keep_freed_memory() -> None:
    """Stop glibc from returning each freed array to the system, for the next to fault in anew."""
    with suppress(AttributeError):  # Other C libraries have no such settings.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)
        mallopt(_M_ARENA_MAX, 1)
