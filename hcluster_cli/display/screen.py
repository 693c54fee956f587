"""The progress bar and the summary as rich draws them on a terminal."""

import time
from collections.abc import Callable, Iterable

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from hcluster_cli.io.escapes import visible

from .durations import Status, in_words
from .summary import Phrase


class Screen:
    """Takes only `Text`, never strings, so that nothing is read as markup."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False)
        self._live: Live | None = None

    def show_progress(self, status: Callable[[], Status], started: float) -> None:
        """Start a bar that asks `status` whenever it redraws."""
        if self._console.is_dumb_terminal:
            return
        self._live = Live(
            console=self._console,
            get_renderable=lambda: _bar(status(), started, self._console.width),
            refresh_per_second=5,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start(refresh=True)

    def hide_progress(self) -> None:
        """Stop the bar, and clear its line."""
        if self._live:
            self._live.stop()

    def say(self, text: str) -> None:
        """Write a line above the bar."""
        self._console.print(Text(text), soft_wrap=True)

    def show_lines(self, lines: Iterable[tuple[str, Phrase]]) -> None:
        """Show the summary's lines, with their headings aligned."""
        grid = Table.grid(padding=(0, 2))
        grid.add_column(style="bold", justify="right", no_wrap=True)
        grid.add_column(overflow="fold")
        for heading, phrase in lines:
            grid.add_row(Text(heading), Text.assemble(*phrase))
        self._console.print(grid)


def _bar(status: Status, started: float, width: int) -> Table:
    (stage, done, total, *_), now = status, time.monotonic()
    seconds_left = status.seconds_left(now)
    left = "" if seconds_left is None else f", {in_words(seconds_left)} left"
    share = f"{min(done / total, 1):4.0%}" if total else ""
    grid = Table.grid(padding=(0, 1))
    grid.add_row(
        Text(visible(stage), no_wrap=True, overflow="ellipsis"),
        ProgressBar(total or None, done, width=min(40, width // 3)),
        Text(f"{share} {in_words(now - started)}{left}", no_wrap=True),
    )
    return grid
