"""The command, and the one place where it ends."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

import click

from hcluster_cli import __version__
from hcluster_cli.cli.agnes import agnes
from hcluster_cli.cli.birch import birch
from hcluster_cli.cli.cure import cure
from hcluster_cli.cli.cut import cut
from hcluster_cli.cli.diana import diana
from hcluster_cli.cli.process import tune_process
from hcluster_cli.display.terminal import Terminal
from hcluster_cli.errors import HclusterError

EXAMPLES = """\b
Examples:
  hcluster agnes points.csv -k 3                        # id,cluster
  hcluster agnes points.csv --linkage ward > tree.csv   # the merge table
  hcluster cut tree.csv --height 2.5                    # cut it again
"""


class _Stopped(BaseException):
    """A signal, as an exception, so that temporary files are removed on the way out."""


@click.group(
    commands=[agnes, diana, cure, birch, cut],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=EXAMPLES,
)
@click.version_option(__version__, prog_name="hcluster", message="%(prog)s %(version)s")
def hcluster() -> None:
    """Exact, fast hierarchical clustering of a table.

    Each command reads CSV or TSV from FILE, or from standard input if there is none or it is -.
    Several files with the same columns are one table. Data goes to standard output, and
    everything else to standard error.
    """


def execute(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, report any failure, and return the exit code."""
    try:
        return hcluster.main(arguments, "hcluster", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except HclusterError as error:
        return _fail(str(error), error.exit_code)
    except MemoryError:
        return _fail("out of memory. hcluster cure and hcluster birch read in blocks.", 1)
    except OSError as error:
        return _fail(f"{error}.", 1)
    except _Stopped as stop:
        return 128 + stop.args[0]


def main() -> NoReturn:
    tune_process()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    code = execute()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    os._exit(code)  # A compiled loop cannot be interrupted, and must not be waited for.


def _stop(number: int, _: Any) -> NoReturn:
    raise _Stopped(number)


def _fail(message: str, code: int) -> int:
    with suppress(OSError):
        Terminal().error(message)
    return code
