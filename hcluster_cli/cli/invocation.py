"""What a running command shares with the thread that waits for signals."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hcluster_cli.display.terminal import Terminal
from hcluster_cli.io.temporary import TemporaryFiles


@dataclass
class Invocation:
    """One run of the command."""

    arguments: Sequence[str]
    """The command line, without the program's name."""
    temporary: TemporaryFiles = field(default_factory=TemporaryFiles)
    terminal: Terminal = field(default_factory=Terminal)
    """Replaced once the options have said how much it is to show."""
