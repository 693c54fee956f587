"""Making a saved model of a clustering."""

from dataclasses import replace

import numpy as np

from hcluster_cli.choices import NORMS
from hcluster_cli.errors import DataError, UsageError
from hcluster_cli.metrics.space import Space
from hcluster_cli.metrics.transforms import Whitening
from hcluster_cli.prepare.fitted import FittedPreparation
from hcluster_cli.prepare.rows import Rows, widened
from hcluster_cli.runtime.sorting import sort_rows
from hcluster_cli.runtime.work import Work

from .assigning import Assigner
from .results import Clustering, HeldClustering
from .saved import Labelled, SavedModel
from .settings import Agnes, Birch, Cutting, Method

# Under these, a row that is farther than the cut's height from every member would not have joined.
_LINKAGES_WITH_REACH = ("single", "complete", "average")
# A model's file has 32 bits for a whole number.
_HIGHEST_NUMBER = 2**31 - 1


def saved_model(
    clustering: Clustering, method: Method | None, cutting: Cutting, work: Work
) -> SavedModel:
    """Return the model of the first cut. Rows that stream must all have been labelled."""
    model, partition = _ranked_model(clustering, method, cutting, work), clustering.partitions[0]
    prototypes, exceptions = (
        Labelled(points, partition.numbers_of(ranks))
        for points, ranks in (model.prototypes, model.exceptions)
    )
    highest = max(own.clusters.max(initial=0) for own in (prototypes, exceptions))
    if highest > _HIGHEST_NUMBER:
        raise DataError(f"a model holds cluster numbers up to {_HIGHEST_NUMBER}, not {highest}.")
    return replace(model, prototypes=prototypes, exceptions=exceptions)


def _ranked_model(
    clustering: Clustering, method: Method | None, cutting: Cutting, work: Work
) -> SavedModel:
    """Return the model with ranks for its clusters."""
    info, partition = clustering.fit.info, clustering.partitions[0]
    top = info.fitted.top and info.fitted.top._replace(positions=None)
    fitted = replace(info.fitted, top=top, expects_new_levels=True)
    space = clustering.space if isinstance(clustering, HeldClustering) else None
    whitening = space.embed if space and isinstance(space.embed, Whitening) else None
    has_reach = isinstance(method, Agnes) and method.linkage in _LINKAGES_WITH_REACH
    reach = float(cutting.heights[0]) if has_reach and cutting.heights else np.inf
    no_rows = Labelled(np.empty((0, len(fitted.point_features))), np.empty(0, int))
    model = SavedModel(info.layout, fitted, "rows", no_rows, no_rows, np.inf, whitening)
    if isinstance(clustering, HeldClustering) and space:
        rows, labels = clustering.rows, clustering.ranks[0]
        if cutting.refine and labels.any():
            return _of_means(model, rows, labels, space, work)
        if not partition.prototypes:
            if method is None and cutting.heights:
                work.warn(
                    "a stored tree does not tell its linkage, so the model takes rows at any "
                    f"distance. To limit that, give assign --max-distance {cutting.heights[0]:f}."
                )
            stored = _distinct(_widened(rows.points, fitted), labels)
            return replace(model, prototypes=stored, max_distance=reach)
    if not partition.prototypes:
        raise UsageError("a model needs the table's points.")
    points, clusters = partition.numbered(partition.prototypes)
    kind = "means" if isinstance(method, Birch) else "representatives"
    return replace(model, kind=kind, prototypes=Labelled(_widened(points, fitted), clusters))


def _of_means(
    model: SavedModel, rows: Rows, labels: np.ndarray, space: Space, work: Work
) -> SavedModel:
    """Keep the means, and the few rows that those would mislabel, such as outliers."""
    from hcluster_cli.algorithms.kmeans import means_of

    options = model.fitted.options
    coordinates = widened(rows.points) if options.metric in NORMS else space.points
    means, clusters = means_of(coordinates, rows.weights, labels, options.is_on_sphere)
    model = replace(
        model, kind="means", prototypes=Labelled(_widened(means, model.fitted), clusters)
    )
    rows = replace(rows, points=_widened(rows.points, model.fitted))
    found = Assigner(model, np.inf, len(labels), work).label_held(rows, work).clusters
    wrong = np.flatnonzero(found != labels)
    return replace(model, exceptions=_distinct(widened(rows.points[wrong]), labels[wrong]))


def _widened(points: np.ndarray, fitted: FittedPreparation) -> np.ndarray:
    """Give points the columns for new levels, in which they are 0."""
    further = int(fitted.is_category.sum()) if fitted.options.level_value else 0
    return np.pad(points, ((0, 0), (0, further))) if further else points


def _distinct(points: np.ndarray, labels: np.ndarray) -> Labelled:
    """Keep one of each point, in sorted order, so that the table's order breaks no tie."""
    rows = sort_rows(points).distinct
    return Labelled(points[rows], labels[rows])
