"""How one job uses the machine: its threads, when it compiles, and how it reports."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from typing import Any, TypeVar

from hcluster_cli.errors import DataError

Item = TypeVar("Item")
Value = TypeVar("Value")


def _ignore(*_: Any) -> None:
    pass


@dataclass
class Work:
    """The resources and callbacks of one job. With one thread, all runs in the caller's."""

    threads: int = 1
    progress: Callable[[str, float, float | None], None] = _ignore
    """Takes the stage, how much of it is done, and its total if that is known."""
    explain: Callable[[str], None] = _ignore
    """Takes a sentence on what the job chose to do, and why."""
    warn: Callable[[str], None] = _ignore
    before_compiling: Callable[[], None] = _ignore
    """Is called for each kernel that is not in the compile cache."""
    announce: Callable[[str, float, str], None] = _ignore
    """Takes a long job, the seconds that it will take, and the ways that would be quicker."""
    compiles_eagerly: bool = False
    """Whether the time to start Numba counts for nothing, as in a program of many calls."""
    has_compiled: bool = False
    """Whether this job has used a compiled kernel or is sure to, and so pays for Numba anyway."""
    plain_steps: Counter[str] = field(default_factory=Counter)
    """The steps that each of some tasks has taken so far, for `worth_compiling_by_now`."""

    def __post_init__(self) -> None:
        self._pool = ThreadPoolExecutor(self.threads)  # It starts threads only on demand.

    @contextmanager
    def running(self) -> Iterator["Work"]:
        """Make this the `current_work` within a block, and end its threads afterwards."""
        token, is_finished = _current.set(self), False
        try:
            yield self
            is_finished = True  # A failure is reported at once, without waiting for other tasks.
        finally:
            _current.reset(token)
            self._pool.shutdown(wait=is_finished, cancel_futures=True)

    def start(self, function: Callable[..., Value], *arguments: Any) -> Future[Value]:
        """Run `function` in the pool, in the caller's context."""
        try:
            return self._pool.submit(copy_context().run, function, *arguments)
        except RuntimeError:
            raise DataError("the system allows no more threads. Give fewer --threads.") from None

    def map(self, function: Callable[[Item], Value], items: Iterable[Item]) -> Iterator[Value]:
        """Yield `function` of each item in order, with few enough under way to bound memory.

        `function` must not wait for this pool itself, or all threads could be left waiting.
        """
        if self.threads == 1:
            yield from map(function, items)
            return
        pending: deque[Future[Value]] = deque()
        for item in items:
            pending.append(self.start(function, item))
            if len(pending) > 2 * self.threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def spans(
        self, function: Callable[[int, int], Value], count: int, step: int, stage: str = ""
    ) -> list[Value]:
        """Call `function(start, stop)` over `range(count)` in steps, and return the results.

        Several steps run on all threads, and report their progress if there is a `stage`.
        """
        if count <= step:
            return [function(0, count)] if count else []
        results = []
        starts = range(0, count, step)
        for result in self.map(lambda start: function(start, min(start + step, count)), starts):
            results.append(result)
            if stage:
                self.progress(stage, len(results), len(starts))
        return results

    def triangle(
        self, function: Callable[[int, int], Value], count: int, step: int, stage: str
    ) -> Iterator[Value]:
        """Do as `spans` does, for rows that each meet all later ones, and yield the results."""
        starts = range(0, count, step)
        results = self.map(lambda start: function(start, min(start + step, count)), starts)
        for start, result in zip(starts, results, strict=True):
            self.progress(stage, count**2 - max(count - start - step, 0) ** 2, count**2)
            yield result


_current: ContextVar[Work] = ContextVar("work")


def current_work() -> Work:
    """Return the job that this thread is working for. Jobs in other threads have their own."""
    return _current.get(None) or Work()
