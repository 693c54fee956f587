"""CURE and BIRCH on a stream: build a small model, then label every row with it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from decimal import Decimal
from functools import partial

import numpy as np

from hcluster_cli.algorithms.kmeans import means_of
from hcluster_cli.dendrogram.cutting import Numbering
from hcluster_cli.errors import UsageError
from hcluster_cli.formats.assignments import assignment_rows, assignments_header, for_all_rows
from hcluster_cli.formats.source import Source
from hcluster_cli.formats.target import Target
from hcluster_cli.geometry.sorting import sort_rows
from hcluster_cli.geometry.work import Work
from hcluster_cli.pipeline import cuts
from hcluster_cli.pipeline.embedding import embedded
from hcluster_cli.pipeline.models import Model, birch_model, cure_model
from hcluster_cli.pipeline.outputs import delimiter_for
from hcluster_cli.pipeline.passes import Labeller, Passes
from hcluster_cli.pipeline.reading import naming_rows
from hcluster_cli.pipeline.request import Birch, Cure, Request
from hcluster_cli.pipeline.result import Result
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

        workers, shared = stack.enter_context(dask_workers(method.scheduler, sources, work))
        stream = stream.with_sources(shared)
    stream = stream.fitted(workers or work.map)
    passes = Passes(stream, request.input.metric, work, workers, request.leaves_units_open)
    # Beyond its block, a row has no line or id to be named by.
    with naming_rows(lambda _: "a row"):
        model = (
            cure_model(request, size, passes, work) if size else birch_model(request, passes, work)
        )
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
    if output.lists_leaves:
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
        if target.reader_left and not output.shows_tree:
            return
        for _ in blocks:  # The other outputs need the clusters' numbers, which come from the rows.
            pass
    cuts.warn_of_fewer(result, request, lambda: len(sort_rows(model.leaves).distinct), work)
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
        groups = np.concatenate(list(work.map(labeller.of, blocks)))
        groups = cuts.regrouped(groups, rows, request, work)
        group_leaves = partial(labeller.of, model.leaves)
        if request.cutting.refine and groups.any():
            means = Labeller(*means_of(points, groups, passes.metric != "euclidean"))
            group_leaves = partial(_refined_leaves, labeller, means, model.leaves)
        assignment = cuts.assignment_of(cut, groups, request.cutting.min_size, group_leaves)
        model.result.assignments.append(assignment)


def _refined_leaves(labeller: Labeller, means: Labeller, leaves: np.ndarray) -> np.ndarray:
    """Give each leaf the group of its nearest mean, as the rows have. Outliers take no part."""
    return np.where(labeller.of(leaves) > 0, means.of(leaves), 0)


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
    for cut, labeller, numbering, size in zip(
        model.cuts, model.labellers, numberings, sizes, strict=True
    ):
        group_leaves = partial(labeller.of, model.leaves)
        assignment = cuts.numbered_assignment(cut, numbering, None, size, group_leaves)
        model.result.assignments.append(assignment)
