"""The command `hcluster compile`."""

from typing import Any

import click

from hcluster_cli import choices

from . import options
from .launch import running

EXAMPLES = """\b
Examples:
  hcluster compile
  hcluster compile --metric euclidean --metric cosine
  NUMBA_CACHE_DIR=/var/cache/hcluster hcluster compile -q
"""


@click.command("compile", cls=options.Command, epilog=EXAMPLES)
@options.option(
    "Method",
    "--metric NAME",
    f"The metric of the jobs to come: {', '.join(choices.METRICS)}. It may be repeated.",
    default=("euclidean", "cosine"),
    type=click.Choice(choices.METRICS, case_sensitive=False),
    multiple=True,
)
@options.threads
@options.quiet
def compile_kernels(metric: tuple[str, ...], **given: Any) -> None:
    """Fill the compile cache, so that no later job waits for the compiler.

    The first large job of each kind compiles its loops for some seconds. This does so for all kinds
    at once, as for a container image or a cron host. Compiled code serves only the same versions,
    on the same kind of processor.
    """
    with running(given) as (work, invocation):
        from .rehearsal import fill_cache

        folder = fill_cache(metric, work, invocation.temporary)
        invocation.terminal.pause()
        invocation.terminal.note(f"the compiled code is in {folder}")
