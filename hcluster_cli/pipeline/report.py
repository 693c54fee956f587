"""The summary of a result."""

from __future__ import annotations

from hcluster_cli.dendrogram.scores import coefficient
from hcluster_cli.display.summary import Summary
from hcluster_cli.pipeline.request import Request
from hcluster_cli.pipeline.result import Result


def summary_of(result: Result, request: Request, hints: list[str]) -> Summary:
    origin = result.origin
    value = coefficient(result.tree) if result.tree and result.coefficient_name else None
    is_scored = request.output.format == "scores"
    return Summary(
        rows=origin.rows,
        dropped=origin.dropped,
        features=origin.feature_names,
        left_out=origin.left_out,
        method=result.method,
        cuts=[] if is_scored else [(own.cut.name, own.sizes) for own in result.assignments],
        coefficient=None if value is None else (result.coefficient_name, value),
        hints=hints,
    )
