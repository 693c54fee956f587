"""Everything that goes to stderr: errors, warnings, progress and the summary."""

import sys
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from hcluster_cli.io.escapes import visible

from .durations import Status, in_words
from .summary import Summary, summary_lines

if TYPE_CHECKING:
    from .screen import Screen

# A shorter job shows no bar, and need not import rich for one.
SECONDS_BEFORE_PROGRESS = 1.0


class Terminal:
    """Safe to call from any thread. Off a terminal it writes plain lines and needs no rich."""

    def __init__(self, quiet: bool = False, verbose: bool = False) -> None:
        self._quiet = quiet
        self._verbose = verbose and not quiet
        # Python sets sys.stderr to None when the descriptor is closed.
        self._interactive = not quiet and sys.stderr is not None and sys.stderr.isatty()
        self.shows_summary = self._interactive or self._verbose
        self._lock = threading.RLock()
        self._started = time.monotonic()
        self._status = Status("working", 0, None, self._started, 0)
        self._bar: Screen | None = None
        self._paused = False
        self._warnings: set[str] = set()
        self._timer = threading.Timer(SECONDS_BEFORE_PROGRESS, self._show_bar)
        self._timer.daemon = True

    def __enter__(self) -> "Terminal":
        if self._interactive:
            self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.pause()

    def progress(self, stage: str, done: float, total: float | None) -> None:
        """Note how far a stage is. This is cheap, since the bar looks only when it redraws."""
        self._status = self._status.updated(stage, done, total)

    def pause(self) -> None:
        """Clear the bar and keep it away, so that other output can use the terminal."""
        with self._lock:
            self._paused = True
            self._timer.cancel()
            if self._bar:
                self._bar.hide_progress()
                self._bar = None

    def explain(self, text: str) -> None:
        """Say what the job has chosen to do, under `-v` only."""
        if self._verbose:
            self._say(f"hcluster: {text}")

    def note(self, text: str) -> None:
        """Say something that is no fault, unless `-q` was given."""
        if not self._quiet:
            self._say(f"hcluster: {text}")

    def announce(self, job: str, seconds: float, quicker: str) -> None:
        """Say that a job will take long, while there is still time to choose another way."""
        self.note(f"{job} will take about {in_words(seconds)}. Quicker: {quicker}.")

    def warn(self, text: str) -> None:
        """Say it once, though a job that reads its input again may find it again."""
        if not self._quiet and text not in self._warnings:
            self._warnings.add(text)
            self._say(f"hcluster: warning: {text}")

    def error(self, text: str) -> None:
        """Report the error that ends the job, even under `-q`."""
        self.pause()
        self._say(f"hcluster: error: {text}")

    def summary(self, summary: Summary) -> None:
        """Show the summary on a terminal, or as plain lines under `-v`."""
        self.pause()
        if self._interactive:
            _open_screen().show_lines(summary_lines(summary))
        elif self._verbose:
            for heading, phrase in summary_lines(summary):
                self._say(f"{heading:>9}  {''.join(text for text, _ in phrase)}")

    def _say(self, text: str) -> None:
        with self._lock, suppress(OSError):  # A message that no one reads must not end the job.
            if self._bar:
                self._bar.say(visible(text))
            elif sys.stderr is not None:
                print(visible(text), file=sys.stderr, flush=True)

    def _show_bar(self) -> None:
        screen = _open_screen()
        with self._lock:
            if not self._paused:
                self._bar = screen
                screen.show_progress(lambda: self._status, self._started)


def _open_screen() -> "Screen":
    from .screen import Screen

    return Screen()
