"""How a table becomes points."""

from dataclasses import dataclass, field

from hcluster_cli import choices
from hcluster_cli.io.table import TableOptions


@dataclass(frozen=True)
class Preparation:
    """The columns to use, the treatment of missing cells, the scaling and the metric."""

    metric: str = "euclidean"
    p: float | None = None
    """The power of the metric "minkowski", which is 2 if none is given."""
    scale: str = "none"
    missing: str = "error"
    table: TableOptions = field(default_factory=TableOptions)
    id: str | None = None
    columns: tuple[str, ...] = ()
    """As typed: each is a name, a position or a comma list of them. So is each of `exclude`."""
    exclude: tuple[str, ...] = ()
    transpose: bool = False
    points: bool = False
    """Take every row as a point, even if they look like distances or end in totals."""
    ids_only: bool = False
    """Choose no features, so that no cell can be at fault."""

    @property
    def is_on_sphere(self) -> bool:
        """Say if the metric puts the points on the unit sphere, where means must stay too."""
        return self.metric in choices.SPHERE_METRICS
