"""Lengths of time in words, and the time that a stage of a job has left."""

import time
from typing import NamedTuple

# Before a stage has run so long, its rate says little.
_SECONDS_TO_SETTLE = 2.0


class Status(NamedTuple):
    """How far a stage is."""

    stage: str
    done: float
    total: float | None
    first_time: float
    first_done: float
    """When the stage first reported, and how much it had done by then."""

    def updated(self, stage: str, done: float, total: float | None) -> "Status":
        """Return the status after a new report. One that is not a step forward starts afresh."""
        if (stage, total) == (self.stage, self.total) and done >= self.done:
            return self._replace(done=done)
        return Status(stage, done, total, time.monotonic(), done)

    def seconds_left(self, now: float) -> float | None:
        """Return how long the stage will still take at its rate so far, if that can be told."""
        elapsed, progress = now - self.first_time, self.done - self.first_done
        if not self.total or progress <= 0 or elapsed < _SECONDS_TO_SETTLE:
            return None
        return max(self.total - self.done, 0) / progress * elapsed


def in_words(seconds: float) -> str:
    """Return a rounded length of time, in the largest unit of which it has at least two."""
    for unit, length in (("days", 86_400), ("hours", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} s"
