"""Reserve the outputs, read, cluster, cut, write: the one place that knows the order.

Steps are imported as they are needed, since most jobs are small and start-up is most of their time.
"""

from __future__ import annotations

from contextlib import ExitStack

from hcluster_cli.display.terminal import Terminal
from hcluster_cli.formats.source import Source, open_source
from hcluster_cli.formats.target import Target, Targets
from hcluster_cli.formats.temporary import TemporaryFiles
from hcluster_cli.geometry.compiled import on_compile
from hcluster_cli.geometry.work import Work
from hcluster_cli.pipeline import outputs, whole
from hcluster_cli.pipeline.advice import advice_on
from hcluster_cli.pipeline.request import Birch, Cure, Request, Stored
from hcluster_cli.pipeline.result import Result


def run(request: Request, work: Work, terminal: Terminal, temporary: TemporaryFiles) -> None:
    """Do the job of a request that has passed its checks."""
    on_compile(terminal.compiling)
    output = request.output
    stored = [request.method.path] if isinstance(request.method, Stored) else []
    with Targets([*stored, *request.files], temporary) as targets, ExitStack() as stack:
        main = targets.open(output.path)
        main.before_sharing_terminal = terminal.pause
        tree, plot, heatmap = (
            None if path is None else targets.open(path)
            for path in (output.tree, output.plot, output.heatmap)
        )
        work.progress("Reading", 0, None)
        paths = [*request.files, *stored]
        sources = [stack.enter_context(open_source(path, temporary)) for path in paths]
        result = _cluster(request, sources, main, stack, terminal.shows_summary, work)
        # Its figures are computed now, so that nothing that the other outputs do can touch them.
        text = outputs.main_bytes(result, request, main, work)
        if tree:
            tree.write(outputs.tree_bytes(result, tree, work))
        if output.has_picture:
            from hcluster_cli.pipeline import pictures

            for target, draw in ((plot, pictures.plot), (heatmap, pictures.heatmap)):
                if target:
                    target.write([draw(result, request, target.path, work)], is_escaped=True)
        main.write(text, is_escaped=output.format == "dendrogram")
    advice = advice_on(result, request)
    for warning in (own for own in advice if own.is_warning):
        work.warn(warning.as_warning(request))
    if terminal.shows_summary and not main.reader_left:
        from hcluster_cli.pipeline.report import summary_of

        hints = [own.as_hint() for own in advice if not own.is_warning]
        terminal.summary(summary_of(result, request, hints))


def _cluster(
    request: Request,
    sources: list[Source],
    main: Target,
    stack: ExitStack,
    summarised: bool,
    work: Work,
) -> Result:
    method = request.method
    if isinstance(method, Stored):
        *data, tree_source = sources
        return whole.cut_stored(request, tree_source, data, method.force, work)
    if isinstance(method, Cure | Birch):
        from hcluster_cli.pipeline.streaming import cluster_stream

        if result := cluster_stream(request, sources, main, stack, work):
            return result
    return whole.cluster_whole(request, sources, summarised, work)
