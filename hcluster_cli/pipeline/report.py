"""The summary of a result, with hints about the two commonest disappointments."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from hcluster_cli.dendrogram.scores import coefficient
from hcluster_cli.display.summary import Summary
from hcluster_cli.pipeline.request import Agnes, Cure, Request
from hcluster_cli.pipeline.result import Result

_UNIT_FREE_METRICS = ("mahalanobis", "canberra", "hamming", "jaccard", "haversine", "gower")
_ROWS_JUDGED = 50_000


def summary_of(result: Result, request: Request) -> Summary:
    origin = result.origin
    value = coefficient(result.tree) if result.tree and result.coefficient_name else None
    is_scored = request.output.format == "scores"
    return Summary(
        rows=origin.rows,
        dropped=origin.dropped,
        features=origin.feature_names,
        left_out=origin.left_out,
        method=result.method,
        cuts=[] if is_scored else [(cut.name, sizes) for cut, _, sizes in result.assignments],
        coefficient=None if value is None else (result.coefficient_name, value),
        hints=[*_outlier_hint(result, request), *_scale_hint(result, request)],
    )


def _outlier_hint(result: Result, request: Request) -> Iterator[str]:
    if len(result.assignments) != 1 or request.cutting.heights or request.cutting.min_size > 1:
        return
    sizes = result.assignments[0].sizes[1:]
    if len(sizes) < 2 or sizes.min() > max(1, sizes.sum() / 100) or sizes.max() < 5 * sizes.min():
        return
    method, ways = request.method, [f"--min-size {max(sizes.min() + 1, sizes.sum() // 50)}"]
    if isinstance(method, Agnes) and method.linkage != "ward":
        ways.insert(0, f"--linkage {'ward' if request.input.metric == 'euclidean' else 'complete'}")
    if isinstance(method, Cure) and not method.drop_outliers:
        ways.insert(0, "--drop-outliers")
    yield f"outliers may have taken a cluster. Try {' or '.join(ways)}."


def _scale_hint(result: Result, request: Request) -> Iterator[str]:
    features, options = result.leaves.features, request.input
    if not features or options.scale != "none" or options.metric in _UNIT_FREE_METRICS:
        return
    values = np.ma.masked_invalid(features.values[:: len(features.values) // _ROWS_JUDGED + 1])
    variances = np.ma.filled((values / (np.abs(values).max() or 1)).var(axis=0), 0.0)
    if np.count_nonzero(variances) > 1 and (share := variances.max() / variances.sum()) > 0.9:
        name = result.origin.feature_names[int(variances.argmax())]
        yield f"{name} has {share:.0%} of the variance and swamps the rest. Try --scale zscore."
