"""CURE's representatives, as the outputs show them."""

from __future__ import annotations

from hcluster_cli.algorithms import cure
from hcluster_cli.pipeline.embedding import Unscale, as_features, embedded
from hcluster_cli.pipeline.request import Cure, Request
from hcluster_cli.pipeline.result import Representatives, Result


def settings_of(request: Request) -> cure.Cure:
    method = request.method
    assert isinstance(method, Cure)
    return cure.Cure(method.representatives, method.shrink, method.partitions)


def shown_representatives(
    result: Result, request: Request, unscale: Unscale
) -> Representatives | None:
    """If an output shows them."""
    is_shown = request.output.format == "representatives" or request.output.plot
    if not is_shown or len(result.assignments) != 1:
        return None
    assert result.leaves.features
    assignment = result.assignments[0]
    # A sample's representatives are those of its subtrees, since they are what labelled the rows.
    labels = assignment.label_leaves() if result.rows is result.leaves else assignment.cut.labels
    metric = request.input.metric
    points = embedded(result.leaves.features.points, metric)
    found, owners = cure.representatives_of(points, labels, settings_of(request))
    return Representatives(as_features(found, metric, unscale), owners)
