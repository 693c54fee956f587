"""How many threads a job gets, and the memory that they need under a ulimit."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from hcluster_cli.display.terminal import Terminal
from hcluster_cli.runtime.cgroups import usable_cores
from hcluster_cli.runtime.memory import require_ulimit_room, too_large, ulimit_room
from hcluster_cli.runtime.work import Work

from .process import STACK_BYTES, tune_compiler

# OpenBLAS maps a buffer of this size for each thread that is in a matrix product at once.
_BLAS_BUFFER_BYTES = 34 << 20
_THREAD_BYTES = STACK_BYTES + _BLAS_BUFFER_BYTES
# The libraries of NumPy and Arrow, Arrow's thread, and the buffer of the thread that leads the job.
_START_BYTES = (210 << 20) + _BLAS_BUFFER_BYTES
# Unless they are asked for, threads take no more than this share of the room under a ulimit.
_DEFAULT_SHARE = 0.2
# Beyond this many threads, getting all into a product at once takes longer than a small job.
_MOST_RESERVED = 16


@contextmanager
def start_work(threads: int | None, terminal: Terminal) -> Iterator[Work]:
    """Set up a job that reports to the terminal, with as many threads as were asked for."""

    def before_compiling() -> None:
        terminal.progress("compiling for the first time", 0, None)
        tune_compiler()

    callbacks = terminal.progress, terminal.explain, terminal.warn, before_compiling
    with Work(_thread_count(threads), *callbacks, terminal.announce).running() as work:
        _reserve_for_threads(work)
        yield work


def _thread_count(asked: int | None) -> int:
    """Return `asked`, or by default what the cores, CPU quotas and any ulimit allow."""
    require_ulimit_room(_START_BYTES + _THREAD_BYTES, "Starting a job")
    room = ulimit_room() - _START_BYTES
    if asked is None:
        return max(int(min(usable_cores(), room * _DEFAULT_SHARE / _THREAD_BYTES)), 1)
    if asked * _THREAD_BYTES > room:
        way_out = "Give fewer threads, or raise the limit that ulimit -v or -d sets."
        raise too_large(asked * _THREAD_BYTES, room, f"--threads {asked}", way_out)
    return asked


def _reserve_for_threads(work: Work) -> None:
    """Map the threads' stacks and BLAS buffers before the data can take the room under a ulimit.

    OpenBLAS ends the process if it gets no buffer, whereas NumPy raises a MemoryError.
    """
    if ulimit_room() == math.inf:
        return
    import numpy as np

    from hcluster_cli.runtime.blas import matmul

    square = np.ones((256, 256))
    helpers = min(work.threads, _MOST_RESERVED)
    products = [0] * (helpers + 1)
    begun, ended = threading.Event(), threading.Event()

    def multiply(thread: int) -> None:
        # Each goes on until all have been at it for a while, so that all hold a buffer at once.
        begun.wait()
        while min(products) < 8 and not ended.is_set():
            matmul(square, square)
            products[thread] += 1

    try:
        for thread in range(helpers):
            work.start(multiply, thread).add_done_callback(lambda _: ended.set())
        begun.set()
        multiply(helpers)
    finally:
        ended.set()
        begun.set()
