"""Check, reserve the outputs, read, cluster, cut, write: the one place that knows the order.

Steps are imported as they are needed, since most jobs are small and start-up is most of their time.
"""

from __future__ import annotations

from contextlib import ExitStack

from hcluster_cli.display.terminal import Terminal
from hcluster_cli.formats.source import open_source
from hcluster_cli.formats.target import Target, Targets
from hcluster_cli.geometry.compiled import on_compile
from hcluster_cli.geometry.work import Work
from hcluster_cli.pipeline import outputs, whole
from hcluster_cli.pipeline.checks import check
from hcluster_cli.pipeline.request import Birch, Cure, Request, Stored
from hcluster_cli.pipeline.result import Result


def run(request: Request, threads: int, terminal: Terminal) -> None:
    check(request)
    work = Work(threads, terminal.progress, terminal.explain, terminal.warn)
    on_compile(terminal.compiling)
    output = request.output
    stored = [request.method.path] if isinstance(request.method, Stored) else []
    with Targets([*stored, *request.files]) as targets, ExitStack() as stack:
        main = targets.open(output.path)
        main.before_sharing_terminal = terminal.pause
        tree, plot, heatmap = (
            None if path is None else targets.open(path)
            for path in (output.tree, output.plot, output.heatmap)
        )
        result = _cluster(request, main, stack, terminal.shows_summary, work)
        if tree:
            tree.write(outputs.tree_bytes(result, tree, work))
        if output.has_picture:
            from hcluster_cli.pipeline import pictures

            for target, draw in ((plot, pictures.plot), (heatmap, pictures.heatmap)):
                if target:
                    target.write([draw(result, request, target.path, work)])
        try:
            main.write(outputs.main_bytes(result, request, main, work))
        except BrokenPipeError:
            return  # The reader has what it wants, and the other outputs are still whole.
    if terminal.shows_summary:
        from hcluster_cli.pipeline.report import summary_of

        terminal.summary(summary_of(result, request))


def _cluster(
    request: Request, main: Target, stack: ExitStack, summarised: bool, work: Work
) -> Result:
    method = request.method
    work.progress("Reading", 0, None)
    sources = [stack.enter_context(open_source(path)) for path in request.files]
    if isinstance(method, Stored):
        return whole.cut_stored(
            request, stack.enter_context(open_source(method.path)), sources, work
        )
    if isinstance(method, Cure | Birch):
        from hcluster_cli.pipeline.streaming import cluster_stream

        if result := cluster_stream(request, sources, main, stack, work):
            return result
    return whole.cluster_whole(request, sources, summarised, work)
