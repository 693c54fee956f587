"""The order of a job: reserve the outputs, read, cluster, write, and report."""

from contextlib import ExitStack
from dataclasses import replace

from hcluster_cli.clustering.labelling import StreamedClustering
from hcluster_cli.clustering.results import Clustering, HeldClustering
from hcluster_cli.display.terminal import Terminal
from hcluster_cli.io.extras import require_extra
from hcluster_cli.io.repeats import RepeatedIds
from hcluster_cli.io.source import open_source
from hcluster_cli.io.target import Target, Targets
from hcluster_cli.io.temporary import TemporaryFiles
from hcluster_cli.runtime.work import Work

from . import assignments, outputs
from .advice import advice_on
from .descriptions import Descriptions
from .inputs import Inputs
from .report import summary_of
from .request import Request, TreeFile


def run(request: Request, work: Work, terminal: Terminal, temporary: TemporaryFiles) -> None:
    """Do the job of a request that has passed its checks."""
    output = request.output
    with Targets(request.all_inputs, temporary) as targets, ExitStack() as stack:
        main = targets.open(output.path)
        main.before_sharing_terminal = terminal.pause
        kept_numbers = None
        if output.numbers_from is not None:
            from .numbering import KeptNumbers

            kept_numbers = KeptNumbers(
                output, output.numbers_from, targets, main, stack, temporary, work
            )
        others = output.tree, output.save_model, output.plot, output.heatmap
        tree, model, plot, heatmap = (
            None if path is None else targets.open(path) for path in others
        )
        if ".xlsx" in (main.suffix, tree and tree.suffix):
            require_extra("xlsxwriter", "Writing a workbook")
        work.progress("Reading", 0, None)
        sources = [stack.enter_context(open_source(path, temporary)) for path in request.inputs]
        metadata = None
        if request.metadata is not None:
            metadata = stack.enter_context(open_source(request.metadata, temporary))
        inputs = Inputs(request, metadata, stack, terminal.shows_summary, work)
        clustering, riders = inputs.cluster(sources)
        descriptions = None
        if isinstance(clustering, HeldClustering):
            if kept_numbers:  # With these, every method holds its rows.
                kept_numbers.renumber(clustering)
            descriptions = Descriptions(clustering, riders, request, work)
            if not request.distances and not kept_numbers:
                RepeatedIds(work).add(clustering.rows.ids)
        # Rows that stream must come first, since they number the clusters for all other outputs.
        if isinstance(clustering, StreamedClustering) and clustering.partitions:
            assignments.stream_rows(clustering, output, riders, main, work)
        # The main output is computed before the others, so that they cannot affect it. It is
        # written after them, so that nothing is on standard output if one of them fails.
        text, is_escaped = outputs.main_bytes(clustering, request, descriptions, main, work)
        if tree:
            tree.write(outputs.tree_bytes(clustering, tree, work))
        saved = _save_model(clustering, request, model, work) if model else ""
        if output.has_picture:
            from . import pictures

            for target, draw in ((plot, pictures.plot), (heatmap, pictures.heatmap)):
                if target:
                    work.progress("Drawing", 0, None)
                    picture = draw(clustering, riders, request, target.path, work)
                    target.write([picture], is_escaped=True)
        # It may read the input again, and so comes while a failure still leaves nothing written.
        summary = summary_of(clustering, request, descriptions) if terminal.shows_summary else None
        main.write(text, is_escaped)
    advice = advice_on(clustering, request)
    for warning in (own for own in advice if own.is_warning):
        work.warn(warning.as_warning(request))
    if summary and not main.reader_left:
        hints = [own.as_hint() for own in advice if not own.is_warning]
        terminal.summary(replace(summary, hints=hints, saved=saved))


def _save_model(clustering: Clustering, request: Request, target: Target, work: Work) -> str:
    """Write the model, and return what the summary says of it."""
    from hcluster_cli.clustering.saved import saved_bytes
    from hcluster_cli.clustering.saving import saved_model

    method = None if isinstance(request.method, TreeFile) else request.method
    model = saved_model(clustering, method, request.cutting, work)
    target.write(saved_bytes(model))
    rows = f"{model.stored_rows:,} of the table's rows" if model.stored_rows else "no rows"
    others = "" if model.kind == "rows" else f"{len(model.prototypes.clusters):,} {model.kind} and "
    return f"{target.name} holds {others}{rows}"
