"""What the user says about turning a table into points."""

from __future__ import annotations

from dataclasses import dataclass, field

from hcluster_cli.formats.table import TableOptions


@dataclass(frozen=True)
class InputOptions:
    table: TableOptions = field(default_factory=TableOptions)
    id: str | None = None
    columns: tuple[str, ...] = ()
    """As typed: each is a name, a position or a comma list of them. So is each of `exclude`."""
    exclude: tuple[str, ...] = ()
    transpose: bool = False
    missing: str = "error"
    scale: str = "none"
    metric: str = "euclidean"
    points: bool = False
    """Take every row as a point, even if they look like distances or end in totals."""
    ids_only: bool = False
    """Choose no features, so that no cell can be at fault."""
