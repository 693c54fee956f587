"""A clustering as the figures want it: its leaves, its rows on a plane, and its table."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hcluster_cli import choices
from hcluster_cli.clustering.model import Model, coordinates_of
from hcluster_cli.clustering.prototypes import Prototypes
from hcluster_cli.clustering.results import Clustering, HeldClustering
from hcluster_cli.display import projection
from hcluster_cli.display.picture import Annotation, Plane, Scatter
from hcluster_cli.metrics.measure import measure
from hcluster_cli.metrics.space import Space
from hcluster_cli.prepare.rows import Rows, widened

MOST_CATEGORY_BARS = 8
"""A heatmap has room for so many features that are categories. With more, it shows distances."""


def shows_distances(is_category: np.ndarray) -> bool:
    """Say if a heatmap of these features is one of the rows' distances, and not of the table."""
    return bool(is_category.all() or is_category.sum() > MOST_CATEGORY_BARS)


class Pictured:
    """Gives the parts of a clustering that figures show."""

    def __init__(self, clustering: Clustering) -> None:
        self._fit, self._fitted = clustering.fit, clustering.fit.info.fitted
        self._held = clustering if isinstance(clustering, HeldClustering) else None
        self.numeric = np.flatnonzero(~self._fitted.is_category)
        """The features that are not categories."""

    @cached_property
    def leaf_space(self) -> Space | None:
        """Return the leaves' space, unless they are known by their ids alone."""
        if self._held and not isinstance(self._fit, Model):
            return self._held.space
        if isinstance(self._fit, Model) and self._fitted.options.is_on_sphere:
            return measure(self._fit.coordinates, "euclidean")  # Chords order pairs as angles do.
        return self._space_of(self._fit.leaves.points)

    def _space_of(self, points: np.ndarray) -> Space:
        options = self._fitted.options
        return measure(points, options.metric, options.p or 2, self._fitted.levels)

    def rows_of_leaves(self, rows: Rows) -> np.ndarray:
        """Return the point of `rows` that each leaf is, or for a micro-cluster its nearest one."""
        fit, positions = self._fit, np.arange(len(rows.points))
        if not isinstance(fit, Model):
            return positions
        if fit.leaf_noun == "micro-cluster":
            coordinates = coordinates_of(rows, self._fitted.options.metric)
            return Prototypes(coordinates, positions).nearest(fit.coordinates)
        position_of = dict(zip(rows.kept_ids.tolist(), positions.tolist(), strict=True))
        return np.array([position_of[own] for own in fit.leaves.kept_ids.tolist()])

    def numbers(self, rows: Rows) -> np.ndarray:
        """Return the numeric features as they were clustered, but for their scaling."""
        fitted = self._fitted
        is_transformed = bool(fitted.options.transform)
        table = fitted.unscaled(rows.points) if is_transformed else fitted.with_fills(rows.values)
        return widened(table if len(self.numeric) == table.shape[1] else table[:, self.numeric])

    def number_names(self) -> list[str]:
        """Name a feature's transform with it, if only some have that. The title names others."""
        fitted = self._fitted
        names = list(fitted.names)
        for transform in fitted.cell_transforms:
            is_of_some = len(transform.features) < len(fitted.amounts)
            for feature in transform.features.tolist() if is_of_some else ():
                names[feature] = f"{transform.name} {names[feature]}"
        return [names[feature] for feature in self.numeric.tolist()]

    def categories(self) -> list[Annotation]:
        """Return the leaves' features that are categories."""
        fitted, values = self._fitted, self._fit.leaves.values
        return [
            Annotation(
                fitted.names[feature],
                widened(values[:, feature]),
                fitted.codings[feature].levels or ("FALSE", "TRUE"),
            )
            for feature in np.flatnonzero(fitted.is_category).tolist()
        ]

    def scatter(self, only: int | None, representatives: Rows | None) -> Scatter | None:
        """Put the rows, or those of the cluster `only`, on a plane that follows the metric.

        Each representative's id is its cluster. Rows that are not held are shown by the leaves.
        """
        held = self._held
        if held and not held.space:
            return None
        rows, labels = self._fit.leaves, None
        if held:
            rows, labels = held.rows, held.labels[0] if len(held.labels) == 1 else None
        chosen = np.arange(len(rows.points))
        if only is not None and labels is not None:
            chosen = np.flatnonzero(labels == only)
            rows, labels = rows.keeping(chosen), labels[chosen]
            if representatives:
                representatives = representatives.sample(
                    np.flatnonzero(representatives.ids == only)
                )
        plane = self._plane([rows, representatives] if representatives else [rows], chosen)
        scatter = Scatter(plane, rows.kept_ids, labels)
        if representatives:
            return scatter._replace(representative_labels=representatives.ids)
        return scatter

    def _plane(self, parts: Sequence[Rows], chosen: np.ndarray) -> Plane:
        """Place the first part, which is the `chosen` rows, and then any representatives."""
        options, features = self._fitted.options, len(self._fitted.names)
        metric, count = options.metric, len(chosen)
        is_euclidean = metric in ("euclidean", "sqeuclidean", "minkowski")
        is_euclidean = is_euclidean and options.p in (None, 2) and features > 0
        is_few = features == len(self.numeric) <= 2
        is_line = features == 1 and metric in choices.NORMS
        if is_few and (is_euclidean or is_line or metric == "haversine"):
            values, names = _stacked(list(map(self.numbers, parts))), self.number_names()
            if metric == "haversine":
                return projection.on_a_map(values, names)
            if is_line:
                return projection.against_row_number(values, names[0], count)
            return Plane(values, (names[0], names[1]))
        if is_euclidean:
            points = widened(_stacked([part.points for part in parts]))
            return projection.principal_components(points, features, count)
        space = self._held.space if self._held and len(parts) == 1 else None
        if space is None:
            space = self._space_of(_stacked([part.points for part in parts]))
            chosen = np.arange(space.rows)
        return projection.principal_coordinates(
            lambda first, second: space.between(chosen[first], chosen[second]),
            len(chosen),
            metric if features else "given",
        )


def _stacked(parts: list[np.ndarray]) -> np.ndarray:
    """Return the rows of all the parts, without a copy if there is only one."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
