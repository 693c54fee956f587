"""How a job uses the machine: its threads, and the callbacks through which it reports."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from hcluster_cli.errors import DataError

Item = TypeVar("Item")
Result = TypeVar("Result")


def _ignore(*_: Any) -> None:
    pass


@dataclass
class Work:
    """Long steps run in the pool, so that the main thread stays free to take Ctrl-C."""

    threads: int = 1
    progress: Callable[[str, float, float | None], None] = _ignore
    """Takes the stage, how much of it is done, and its total if that is known."""
    explain: Callable[[str], None] = _ignore
    """Takes a sentence for `-v`."""
    warn: Callable[[str], None] = _ignore

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.threads)

    def start(self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        try:
            return self._pool.submit(function, *arguments)
        except RuntimeError:
            raise DataError("the system allows no more threads. Give fewer --threads.") from None

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        return self.start(function, *arguments).result()

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Results in order, with few enough under way that memory stays bounded.

        `function` must not use this Work's pool itself.
        """
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(self.start(function, item))
            if len(pending) > 2 * self.threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def spans(
        self, function: Callable[[int, int], Result], count: int, step: int, stage: str = ""
    ) -> list[Result]:
        """Call `function(start, stop)` over `range(count)` in steps, on all threads.

        A single step is taken to be short, and runs in the calling thread.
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
