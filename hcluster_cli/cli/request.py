"""What a command line asks for. Nothing outside `cli/` sees this."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from hcluster_cli.choices import TREE_FORMATS, UNIT_FREE_METRICS
from hcluster_cli.clustering.settings import Cutting, Extras, Method
from hcluster_cli.display.options import FigureOptions
from hcluster_cli.io.distances.options import DistanceOptions
from hcluster_cli.prepare.options import Preparation

if TYPE_CHECKING:
    from hcluster_cli.prepare.info import TableInfo

# Up to this size, a profile takes too little time to be noticed, and the summary always has one.
_MOST_CELLS_PROFILED = 2_000_000


@dataclass(frozen=True)
class TreeFile:
    """What `cut` has in place of a method."""

    path: str
    force: bool
    """Whether to join rows by number even if their values do not fit the tree."""


@dataclass(frozen=True)
class Output:
    """The main output, and the paths of the others."""

    path: str | None
    format: str
    append: bool
    leaf_order: bool
    tree: str | None
    plot: str | None
    heatmap: str | None
    save_model: str | None
    keep: tuple[str, ...]
    representative_by: str | None
    compare: str | None
    numbers_from: str | None
    changes: str | None

    @property
    def lists_leaves(self) -> bool:
        """Say if a text output holds the tree, or the rows in its order."""
        return self.format in TREE_FORMATS or self.leaf_order or bool(self.tree)

    @property
    def needs_tree(self) -> bool:
        """Say if an output cannot do without the tree."""
        return self.lists_leaves or bool(self.heatmap)

    @property
    def shows_tree(self) -> bool:
        """Say if an output shows the tree where there is one, as a plot does."""
        return self.needs_tree or bool(self.plot)

    @property
    def has_picture(self) -> bool:
        """Say if anything is to be drawn."""
        return bool(self.plot or self.heatmap)


@dataclass(frozen=True)
class Request:
    """The library's settings, and the options that concern the command alone."""

    method: Method | TreeFile
    files: tuple[str, ...]
    """The table. For a stored tree, there need be none."""
    preparation: Preparation
    cutting: Cutting
    extras: Extras
    output: Output
    figure: FigureOptions
    distances: DistanceOptions | None
    """How to take the values, if the file holds distances or similarities and not points."""
    metadata: str | None
    scheduler: str | None
    arguments: tuple[str, ...]
    """The command line as typed, for a warning that gives the command to run instead."""
    named: frozenset[str]
    """The options that were typed, even with their default values."""

    @property
    def inputs(self) -> list[str]:
        """Return the files to cluster, with a stored tree last."""
        stored = [self.method.path] if isinstance(self.method, TreeFile) else []
        return [*self.files, *stored]

    @property
    def all_inputs(self) -> list[str]:
        """Return every file to be read."""
        return self.inputs if self.metadata is None else [*self.inputs, self.metadata]

    @property
    def leaves_units_open(self) -> bool:
        """Say if the columns' units sway the tree, and the user has not said that they may."""
        is_swayed = self.preparation.metric not in UNIT_FREE_METRICS
        return is_swayed and "scale" not in self.named

    @property
    def measures_clusters(self) -> bool:
        """Say if the cuts or an output need the points once the tree is built."""
        is_measured = self.output.format in ("clusters", "scores", "distances")
        return (
            is_measured or self.cutting.auto or self.cutting.refine or bool(self.output.save_model)
        )

    def is_profiled(self, info: "TableInfo", rows: int, summarises: bool) -> bool:
        """Say if the output or the summary tells what marks each cluster."""
        cells = rows * max(len(info.column_names), len(info.feature_names))
        return self.output.format == "profile" or (summarises and cells <= _MOST_CELLS_PROFILED)
