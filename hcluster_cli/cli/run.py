"""The order of a job: reserve the outputs, read, cluster, write, and report."""

from contextlib import ExitStack

from hcluster_cli.clustering.labelling import StreamedClustering
from hcluster_cli.clustering.results import HeldClustering
from hcluster_cli.display.terminal import Terminal
from hcluster_cli.io.extras import require_extra
from hcluster_cli.io.repeats import RepeatedIds
from hcluster_cli.io.source import open_source
from hcluster_cli.io.target import Targets
from hcluster_cli.io.temporary import TemporaryFiles
from hcluster_cli.runtime.work import Work

from . import assignments, outputs
from .advice import advice_on
from .inputs import cluster_sources
from .report import summary_of
from .request import Request


def run(request: Request, work: Work, terminal: Terminal, temporary: TemporaryFiles) -> None:
    """Do the job of a request that has passed its checks."""
    output = request.output
    with Targets(request.all_inputs, temporary) as targets, ExitStack() as stack:
        main = targets.open(output.path)
        main.before_sharing_terminal = terminal.pause
        others = output.tree, output.plot, output.heatmap
        tree, plot, heatmap = (None if path is None else targets.open(path) for path in others)
        if ".xlsx" in (main.suffix, tree and tree.suffix):
            require_extra("xlsxwriter", "Writing a workbook")
        work.progress("Reading", 0, None)
        sources = [stack.enter_context(open_source(path, temporary)) for path in request.inputs]
        joined = request.metadata and stack.enter_context(open_source(request.metadata, temporary))
        clustering = cluster_sources(request, sources, stack, terminal.shows_summary, work)
        if isinstance(clustering, HeldClustering) and not request.distances:
            RepeatedIds(work).add(clustering.rows.ids)
        metadata = assignments.metadata_for(clustering, joined, work) if joined else None
        # Rows that stream must come first, since they number the clusters for all other outputs.
        if isinstance(clustering, StreamedClustering) and clustering.partitions:
            assignments.stream_rows(clustering, request, metadata, main, work)
        # The main output is computed before the others, so that they cannot affect it. It is
        # written after them, so that nothing is on standard output if one of them fails.
        text = outputs.main_bytes(clustering, request, metadata, main, work)
        if tree:
            tree.write(outputs.tree_bytes(clustering, tree, work))
        if output.has_picture:
            from . import pictures

            for target, draw in ((plot, pictures.plot), (heatmap, pictures.heatmap)):
                if target:
                    work.progress("Drawing", 0, None)
                    target.write([draw(clustering, request, target.path, work)], is_escaped=True)
        main.write(text, is_escaped=output.format == "dendrogram")
    advice = advice_on(clustering, request)
    for warning in (own for own in advice if own.is_warning):
        work.warn(warning.as_warning(request))
    if terminal.shows_summary and not main.reader_left:
        hints = [own.as_hint() for own in advice if not own.is_warning]
        terminal.summary(summary_of(clustering, request, hints))
