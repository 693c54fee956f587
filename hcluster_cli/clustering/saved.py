"""A saved model: all that is needed to give new rows the clusters of one cut, and its file."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hcluster_cli.io.models import model_bytes, read_model
from hcluster_cli.io.source import Source
from hcluster_cli.io.table import TableOptions
from hcluster_cli.metrics.transforms import UnitRanges, Whitening
from hcluster_cli.prepare.categories import Coding, Kind
from hcluster_cli.prepare.dates import DateStyle
from hcluster_cli.prepare.fitted import FittedPreparation
from hcluster_cli.prepare.options import Layout, Preparation
from hcluster_cli.prepare.scaling import Scaling
from hcluster_cli.prepare.top_rows import TopRows
from hcluster_cli.prepare.transforms import FittedTransform
from hcluster_cli.version import __version__

from .settings import Cutting, check_settings

_OPTIONS = ("metric", "scale", "missing", "top_rows", "transpose", "points")
_WHITENING = ("whitening_low", "whitening_span", "whitening_axes")


class Labelled(NamedTuple):
    """Points, each with the number of its cluster."""

    points: np.ndarray
    clusters: np.ndarray


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A row takes the cluster of its nearest prototype."""

    layout: Layout
    fitted: FittedPreparation
    kind: str
    """What the prototypes are: "rows", "means" or "representatives"."""
    prototypes: Labelled
    """Rows are as they were prepared. The others are in the coordinates of the metric's `Space`."""
    exceptions: Labelled
    """The prepared rows whose cluster was not that of their nearest mean."""
    max_distance: float
    whitening: Whitening | None
    """For Mahalanobis' distance."""

    @property
    def stored_rows(self) -> int:
        """Return how many of the table's rows the model holds."""
        return len((self.prototypes if self.kind == "rows" else self.exceptions).points)


def saved_bytes(model: SavedModel) -> Iterator[bytes]:
    """Yield the model's file."""
    fitted, options, layout = model.fitted, model.fitted.options, model.layout
    fields = {
        "written_by": __version__,
        "holds_rows": model.stored_rows > 0,
        "prototypes": model.kind,
        "max_distance": _finite_or_none(model.max_distance),
        "options": {name: getattr(options, name) for name in _OPTIONS}
        | {"p": None if options.p is None else str(options.p)}
        | {"transform": options.transform, "na": options.table.na}
        | ({} if options.min_called is None else {"min_called": float(options.min_called)}),
        "table": layout._asdict() | {"list_lengths": list(layout.list_lengths.items())},
        "features": list(fitted.names),
        "codings": [
            {"feature": at, "kind": own.kind.value, "levels": own.levels, **own.dates._asdict()}
            for at, own in fitted.codings.items()
        ],
        "cell_transforms": list(map(_transform_fields, fitted.cell_transforms)),
        "point_transforms": list(map(_transform_fields, fitted.point_transforms)),
        "least_variance": fitted.top and fitted.top.least_variance,
    }
    arrays = {
        "prototypes": model.prototypes.points,
        "clusters": model.prototypes.clusters,
        "exceptions": model.exceptions.points,
        "exception_clusters": model.exceptions.clusters,
        "fill": fitted.scaling.fill,
        "centre": fitted.scaling.centre,
        "spread": fitted.scaling.spread,
    }
    if model.whitening:
        arrays |= zip(_WHITENING, (*model.whitening.ranges, model.whitening.axes), strict=True)
    return model_bytes(fields, {name: own for name, own in arrays.items() if own is not None})


def _finite_or_none(number: float) -> float | None:
    return None if number == np.inf else number


def _transform_fields(transform: FittedTransform) -> dict[str, Any]:
    totals = None if transform.totals is None else transform.totals.tolist()
    return {"name": transform.name, "features": transform.features.tolist(), "totals": totals}


def load_saved(source: Source) -> SavedModel:
    """Read a model, or refuse a file that is none, is damaged, or is of a later version."""
    with source.open() as file:  # This puts any failure down to the file.
        fields, arrays = read_model(file, source.name)
        table, whitening = fields["table"], None
        if _WHITENING[0] in arrays:
            low, span, axes = (arrays[name] for name in _WHITENING)
            whitening = Whitening(UnitRanges(low, span), axes)
        model = SavedModel(
            Layout(**table | {"list_lengths": dict(table["list_lengths"])}),
            _fitted_of(fields, arrays),
            fields["prototypes"],
            Labelled(arrays["prototypes"], arrays["clusters"]),
            Labelled(arrays["exceptions"], arrays["exception_clusters"]),
            np.inf if fields["max_distance"] is None else fields["max_distance"],
            whitening,
        )
        _check_shapes(model)
    return model


def _fitted_of(fields: dict[str, Any], arrays: dict[str, np.ndarray]) -> FittedPreparation:
    given, names = fields["options"], fields["features"]
    options = Preparation(
        **{name: given[name] for name in _OPTIONS},
        p=None if given["p"] is None else float(given["p"]),
        min_called=given.get("min_called"),
        transform=tuple(given["transform"]),
        table=TableOptions(na=tuple(given["na"])),
    )
    check_settings(None, options, Cutting())
    codings = {
        own["feature"]: Coding(
            Kind(own["kind"]), tuple(own["levels"]), DateStyle(*map(own.get, DateStyle._fields))
        )
        for own in fields["codings"]
    }
    return FittedPreparation(
        options,
        names,
        codings,
        list(map(_transform_of, fields["cell_transforms"])),
        None if fields["least_variance"] is None else TopRows(fields["least_variance"]),
        list(map(_transform_of, fields["point_transforms"])),
        Scaling(arrays.get("fill"), arrays.get("centre"), arrays.get("spread"), names),
        expects_new_levels=True,
    )


def _transform_of(fields: dict[str, Any]) -> FittedTransform:
    totals = None if fields["totals"] is None else np.array(fields["totals"], float)
    return FittedTransform(fields["name"], np.array(fields["features"], int), totals)


def _check_shapes(model: SavedModel) -> None:
    """Refuse what would make a kernel, which checks no index, read beyond an array."""
    width = len(model.fitted.point_features)
    if model.kind != "rows" and model.fitted.options.metric == "haversine":
        width = 3
    points, clusters = model.prototypes
    if not len(clusters) or points.shape != (len(clusters), width):
        raise ValueError("its prototypes do not fit its features")
