"""How a table becomes points."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from hcluster_cli import choices
from hcluster_cli.io.table import TableOptions


class Transform(NamedTuple):
    """One `--transform`."""

    name: str
    columns: tuple[str, ...]
    """A comma list as typed, or nothing for all the numeric features."""


class Layout(NamedTuple):
    """The columns of the table that a model was fitted to. Each is known by its position."""

    names: list[str]
    has_header: bool
    id: int | None
    features: list[int]
    list_lengths: Mapping[int, int]


@dataclass(frozen=True)
class Preparation:
    """The columns to use, their transforms, the treatment of missing cells, and the metric."""

    metric: str = "euclidean"
    p: float | None = None
    """The power of the metric "minkowski", which is 2 if none is given."""
    scale: str = "none"
    missing: str = "error"
    min_called: float | None = None
    """Under the metric "alleles", the least share of its loci that a row needs; 0.5 if none."""
    transform: tuple[str, ...] = ()
    """As typed: each is a name, which a colon and a comma list of columns may follow."""
    top_rows: int | None = None
    table: TableOptions = field(default_factory=TableOptions)
    id: str | None = None
    weights: str | None = None
    answer: str | None = None
    """The column that the clusters are compared with. It is no feature unless it is named one."""
    columns: tuple[str, ...] = ()
    """As typed: each is a name, a position or a comma list of them. So are the next two."""
    exclude: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    transpose: bool = False
    points: bool = False
    """Take every row as a point, even if they look like distances or end in totals."""
    ids_only: bool = False
    """Choose no features, so that no cell can be at fault."""

    @property
    def is_on_sphere(self) -> bool:
        """Say if the metric puts the points on the unit sphere, where means must stay too."""
        return self.metric in choices.SPHERE_METRICS

    @property
    def transforms(self) -> list[Transform]:
        """Return the transforms in the order in which they were given."""
        parts = (text.partition(":") for text in self.transform)
        return [Transform(name.strip().lower(), (own,) * len(colon)) for name, colon, own in parts]

    @property
    def level_value(self) -> float | None:
        """Return what marks a row's level, if a category takes a column for each of its levels.

        It puts two levels 1 apart.
        """
        return {"euclidean": 0.5**0.5, "manhattan": 0.5, "cityblock": 0.5}.get(self.metric)
