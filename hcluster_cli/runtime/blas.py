"""The matrix product, which all other modules call in place of `@`, and BLAS's own threads."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import numpy as np

# BLAS has one setting for the whole process, so calls that overlap must share one limit. If each
# restored what it had found, the last to end could leave the limit in force.
_lock, _limit = threading.Lock(), ExitStack()
_holders: set[object] = set()


def matmul(left: Any, right: Any) -> Any:
    """Return `left @ right`, without the false warnings that Apple's Accelerate makes NumPy give.

    Accelerate leaves floating-point flags set on finite results. Callers scale their operands, so
    there is no true overflow to report.
    """
    with np.errstate(all="ignore"):
        return np.matmul(left, right)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep BLAS to one thread within the block, since ours would compete with its for the cores."""
    holder = object()
    try:
        with _lock:
            _holders.add(holder)
            if len(_holders) == 1:
                _limit.enter_context(_blas_libraries().limit(limits=1))
        yield
    finally:
        with _lock:
            _holders.discard(holder)
            if not _holders:
                _limit.close()


@cache
def _blas_libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
