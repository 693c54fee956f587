"""CURE and BIRCH on a stream: build a small model, then label every row with it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from decimal import Decimal

import numpy as np

from hcluster_cli.dendrogram.cutting import Numbering
from hcluster_cli.errors import UsageError
from hcluster_cli.formats.assignments import assignment_rows, assignments_header, for_all_rows
from hcluster_cli.formats.source import Source
from hcluster_cli.formats.target import Target
from hcluster_cli.geometry.work import Work
from hcluster_cli.pipeline import cuts
from hcluster_cli.pipeline.embedding import embedded
from hcluster_cli.pipeline.models import Model, birch_model, cure_model
from hcluster_cli.pipeline.outputs import delimiter_for
from hcluster_cli.pipeline.passes import Labeller, Passes
from hcluster_cli.pipeline.request import Birch, Cure, Request
from hcluster_cli.pipeline.result import Assignment, Result
from hcluster_cli.pipeline.scattering import shown_representatives
from hcluster_cli.prepare.stream import Stream, open_stream

MOST_ROWS_UNSAMPLED = 20_000
DEFAULT_SAMPLE = 10_000
_EVERY_ROW = Decimal(100)
_ROWS_A_TASK = 1 << 16


def cluster_stream(
    request: Request, sources: list[Source], target: Target, stack: ExitStack, work: Work
) -> Result | None:
    """None if CURE is to cluster the table whole. Assignments that can stream go to `target`."""
    method = request.method
    assert isinstance(method, Cure | Birch)
    if (
        isinstance(method, Cure)
        and _is_whole(method)
        and (method.sample or request.input.transpose)
    ):
        return None
    stream = open_stream(sources, request.input, work)
    size = _sample_size(request, method, stream) if isinstance(method, Cure) else 0
    if size is None:
        return None
    workers = None
    if method.scheduler:
        from hcluster_cli.pipeline.workers import dask_workers

        workers = stack.enter_context(dask_workers(method.scheduler, stream.paths, work))
    passes = Passes(stream.fitted(workers or work.map), request.input.metric, work, workers)
    model = cure_model(request, size, passes, work) if size else birch_model(request, passes, work)
    if model.cuts:
        _assign(model, request, passes, target, work)
    return model.result


def _is_whole(method: Cure) -> bool:
    is_all = isinstance(method.sample, Decimal) and method.sample == _EVERY_ROW
    return not method.drop_outliers and (method.sample is None or is_all)


def _sample_size(request: Request, method: Cure, stream: Stream) -> int | Decimal | None:
    output = request.output
    if method.sample:
        if output.leaf_order:
            raise UsageError("--leaf-order needs every row in the tree: give --sample all.")
        return method.sample
    if stream.count_rows(MOST_ROWS_UNSAMPLED) <= MOST_ROWS_UNSAMPLED:
        return None if _is_whole(method) else _EVERY_ROW
    if output.format in ("merges", "newick", "dendrogram") or output.tree or output.leaf_order:
        raise UsageError(
            f"above {MOST_ROWS_UNSAMPLED:,} rows cure takes a sample, whose tree lacks the other "
            "rows. Give --sample N for that tree, or --sample all for a tree of every row."
        )
    return DEFAULT_SAMPLE


def _assign(model: Model, request: Request, passes: Passes, target: Target, work: Work) -> None:
    result, output = model.result, request.output
    if request.cutting.min_size > 1:
        model = model._replace(labellers=_without_small(model, request.cutting.min_size, passes))
    if output.format in ("clusters", "scores") or output.plot or request.cutting.refine:
        result.rows = result.rows or passes.gathered()
    if result.rows:
        _assign_in_memory(model, request, passes, work)
    else:
        delimiter = delimiter_for(target, result) if output.format == "assignments" else None
        blocks = _labelled_blocks(model, request, passes, delimiter, work)
        if delimiter:
            target.write(blocks)
        else:
            list(blocks)
    if isinstance(request.method, Cure):
        result.representatives = shown_representatives(result, request, passes.stream.unscale)


def _without_small(model: Model, min_size: int, passes: Passes) -> list[Labeller]:
    """A model's sizes are estimates, so the rows are counted before any is written."""
    sizes = [np.zeros(cut.clusters + 1, np.int64) for cut in model.cuts]
    for block in passes.labelled(model.labellers):
        for size, labels in zip(sizes, block.labelings, strict=True):
            size += np.bincount(labels, minlength=len(size))
    return [
        Labeller(targets, labels * (size[labels] >= min_size))
        for (targets, labels), size in zip(model.labellers, sizes, strict=True)
    ]


def _assign_in_memory(model: Model, request: Request, passes: Passes, work: Work) -> None:
    rows = model.result.rows
    assert rows
    assert rows.features
    points = embedded(rows.features.points, passes.metric)
    blocks = np.array_split(points, len(points) // _ROWS_A_TASK + 1)
    for cut, labeller in zip(model.cuts, model.labellers, strict=True):
        labels = np.concatenate(list(work.map(labeller.of, blocks)))
        model.result.assignments.append(cuts.assignment_of(cut, labels, rows, request, work))


def _labelled_blocks(
    model: Model, request: Request, passes: Passes, delimiter: str | None, work: Work
) -> Iterator[bytes]:
    """The assignments' text, if there is a delimiter. Their numbers and sizes go to the result."""
    numberings = [Numbering(cut.clusters) for cut in model.cuts]
    sizes = [np.zeros(cut.clusters + 1, np.int64) for cut in model.cuts]
    append = request.output.append
    if delimiter:
        leading = passes.stream.column_names if append else ["id"]
        yield assignments_header(leading, [cut.name for cut in model.cuts], delimiter, work)
    for block in passes.labelled(model.labellers, delimiter, append):
        columns = []
        for numbering, size, labels in zip(numberings, sizes, block.labelings, strict=True):
            numbers = numbering(labels)
            size += np.bincount(numbers, minlength=len(size))
            columns.append(for_all_rows(numbers, block.kept, block.rows))
        if delimiter and block.leading:
            yield assignment_rows(block.leading, columns, delimiter)
    for cut, numbering, size in zip(model.cuts, numberings, sizes, strict=True):
        model.result.assignments.append(Assignment(cuts.renumbered(cut, numbering), None, size))
