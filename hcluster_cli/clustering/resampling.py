"""What the bootstrap and stability share: seeded draws, and many small jobs on all threads."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from hcluster_cli.algorithms.duration import LONG_SECONDS
from hcluster_cli.runtime.hashing import row_hashes
from hcluster_cli.runtime.work import Work

Task = TypeVar("Task")
Value = TypeVar("Value")

# A tree of more rows keeps all threads busy by itself, and several at once would multiply memory.
_MOST_ROWS_SIDE_BY_SIDE = 5_000
# With fewer rows in all the resamples together, NumPy is done before Numba would have started.
_FEWEST_ROWS_COMPILED = 20_000
# The pace is known after this many seconds. The first task of each thread includes compiling.
_SECONDS_TO_JUDGE = 3.0


def drawn_counts(seed: int, resamples: range, draws: int, items: int) -> np.ndarray:
    """Draw with replacement, and return for each resample how often it has each item.

    A resample depends on the seed and its own number alone. `draws` is at most twice `items`.
    """
    numbers = np.add.outer(np.array(resamples) * (2 * items), np.arange(draws))
    shift = np.uint64(32)
    drawn = ((row_hashes(seed, numbers) >> shift) * np.uint64(items) >> shift).astype(np.int64)
    drawn += np.arange(len(resamples))[:, None] * items
    return np.bincount(drawn.ravel(), minlength=len(resamples) * items).reshape(-1, items)


def run_all(
    function: Callable[[Task, Work], Value],
    tasks: Sequence[Task],
    rows: int,
    resamples: int,
    work: Work,
) -> Iterator[Value]:
    """Yield `function` of each task, which gets a silent `Work` of its own for trees of `rows`."""
    is_side_by_side = rows <= _MOST_ROWS_SIDE_BY_SIDE
    is_eager = rows * resamples >= _FEWEST_ROWS_COMPILED

    def run(task: Task) -> Value:
        own = Work(1 if is_side_by_side else work.threads, compiles_eagerly=is_eager)
        own.before_compiling = work.before_compiling
        with own.running():
            return function(task, own)

    started, is_judged = time.perf_counter(), False
    for done, value in enumerate((work.map if is_side_by_side else map)(run, tasks), 1):
        if done <= work.threads:
            started = time.perf_counter()
        elif not is_judged and (seconds := time.perf_counter() - started) > _SECONDS_TO_JUDGE:
            is_judged, left = True, seconds / (done - work.threads) * (len(tasks) - done)
            if left > LONG_SECONDS:
                work.announce("resampling", left, "fewer resamples")
        work.progress("Resampling", done, len(tasks))
        yield value
