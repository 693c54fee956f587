"""The command `hcluster compile`."""

import click

from hcluster_cli import choices
from hcluster_cli.display.terminal import Terminal

from . import options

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
def compile_kernels(metric: tuple[str, ...], threads: int | None, quiet: bool) -> None:
    """Fill the compile cache, so that no later job waits for the compiler.

    The first large job of each kind compiles its loops for some seconds. This does so for all kinds
    at once, as for a container image or a cron host. Compiled code serves only the same versions,
    on the same kind of processor.
    """
    invocation = click.get_current_context().obj
    with Terminal(quiet) as terminal:
        from .threads import start_work

        invocation.terminal = terminal
        with start_work(threads, terminal) as work:
            from .rehearsal import fill_cache

            folder = fill_cache(metric, work, invocation.temporary)
        terminal.pause()
        terminal.note(f"the compiled code is in {folder}")
