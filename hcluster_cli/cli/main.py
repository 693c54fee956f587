"""The command, and the one place where it ends."""

import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

import click

from hcluster_cli.display.terminal import Terminal
from hcluster_cli.errors import HclusterError
from hcluster_cli.runtime.memory import ulimit_room
from hcluster_cli.version import __version__

from .agnes import agnes
from .assign import assign
from .birch import birch
from .compile import compile_kernels
from .cure import cure
from .cut import cut
from .diana import diana
from .invocation import Invocation
from .process import tune_process

# Windows has no SIGHUP.
_STOPPING_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
# With less room than this under a ulimit, an unexpected error is put down to memory.
_NEARLY_NO_ROOM = 32 << 20

EXAMPLES = """\b
Examples:
  hcluster agnes points.csv -k 3                        # id,cluster
  hcluster agnes points.csv --linkage ward > tree.csv   # the merge table
  hcluster cut tree.csv --height 2.5                    # cut it again
"""


@click.group(
    commands=[agnes, diana, cure, birch, cut, assign, compile_kernels],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=EXAMPLES,
)
@click.version_option(__version__, prog_name="hcluster", message="%(prog)s %(version)s")
def hcluster() -> None:
    """Exact, fast hierarchical clustering of a table.

    Each command reads FILE, or standard input if there is none or it is -: CSV or other delimited
    text, Parquet, Arrow, .npy, JSON Lines or a workbook. Several files with the same columns are
    one table. Data goes to standard output, and everything else to standard error.
    """


def execute(arguments: Sequence[str], invocation: Invocation | None = None) -> int:
    """Run a command line, report any failure, and return the exit code."""
    invocation = invocation or Invocation(arguments)
    try:
        return hcluster.main(arguments, "hcluster", standalone_mode=False, obj=invocation) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except HclusterError as error:
        return _fail(str(error), error.exit_code)
    except Exception as error:
        # Near a ulimit, a library that cannot be mapped fails with an error of any kind.
        if isinstance(error, MemoryError) or ulimit_room() < _NEARLY_NO_ROOM:
            return _fail("out of memory. hcluster cure and hcluster birch read in blocks.", 1)
        if isinstance(error, OSError):
            return _fail(f"{error}.", 1)
        raise


def main() -> NoReturn:
    """Run the job in a thread of its own, so that this one is always free to take a signal."""
    tune_process()
    invocation = Invocation(sys.argv[1:])
    for number in _STOPPING_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, partial(_stop, invocation))
    threading.Thread(target=_run_and_exit, args=[invocation]).start()
    while True:
        time.sleep(0.1)  # A signal that reaches another thread is handled when this one wakes.


def _run_and_exit(invocation: Invocation) -> NoReturn:
    code = 1
    try:
        code = execute(invocation.arguments, invocation)
    except SystemExit as leaving:  # As after shell completion.
        code = int(leaving.code or 0)
    except BaseException:
        traceback.print_exc()
    finally:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            with suppress(OSError):
                stream.flush()
        os._exit(code)  # After a failure, other threads may still be in compiled loops.


def _stop(invocation: Invocation, number: int, _: Any) -> NoReturn:
    """End the process at once. The job is not unwound, since compiled code cannot be stopped."""
    try:
        invocation.terminal.pause()
    finally:
        was_finished = invocation.temporary.abandon()
        os._exit(0 if was_finished else 128 + number)


def _fail(message: str, code: int) -> int:
    Terminal().error(message)
    return code
