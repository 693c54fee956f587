"""What the user asked for."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal

from hcluster_cli.choices import TREE_FORMATS, UNIT_FREE_METRICS
from hcluster_cli.prepare.options import InputOptions


@dataclass(frozen=True)
class Agnes:
    linkage: str


@dataclass(frozen=True)
class Diana:
    split: str


@dataclass(frozen=True)
class Cure:
    representatives: int
    shrink: float
    sample: int | Decimal | None
    """A number of rows, or a percentage."""
    sampling: str
    partitions: int
    drop_outliers: bool
    scheduler: str | None


@dataclass(frozen=True)
class Birch:
    micro_clusters: int
    scheduler: str | None


@dataclass(frozen=True)
class Stored:
    path: str
    force: bool
    """Whether to join rows by number even if their values do not fit the tree."""


Method = Agnes | Diana | Cure | Birch | Stored


@dataclass(frozen=True)
class Cutting:
    counts: tuple[int, ...] = ()
    heights: tuple[Decimal, ...] = ()
    auto: bool = False
    min_size: int = 1
    refine: bool = False

    @property
    def total(self) -> int:
        return len(self.counts) + len(self.heights) + self.auto


@dataclass(frozen=True)
class Output:
    path: str | None
    format: str
    append: bool
    leaf_order: bool
    tree: str | None
    plot: str | None
    heatmap: str | None

    @property
    def lists_leaves(self) -> bool:
        """Whether a text output holds the tree, or the rows in its order."""
        return self.format in TREE_FORMATS or self.leaf_order or bool(self.tree)

    @property
    def needs_tree(self) -> bool:
        return self.lists_leaves or bool(self.heatmap)

    @property
    def shows_tree(self) -> bool:
        """A plot shows the tree if there is one, and can do without."""
        return self.lists_leaves or self.has_picture

    @property
    def has_picture(self) -> bool:
        return bool(self.plot or self.heatmap)


@dataclass(frozen=True)
class Request:
    method: Method
    files: tuple[str, ...]
    """The table. For a stored tree, there need be none."""
    input: InputOptions
    p: float
    distances: bool
    cutting: Cutting
    output: Output
    seed: int
    arguments: tuple[str, ...]
    """The command line as typed, for a warning that gives the command to run instead."""
    named: frozenset[str]
    """The options that were typed, even with their default values."""

    @property
    def leaves_units_open(self) -> bool:
        """Whether the columns' units sway the tree, and the user has not said that they may."""
        is_swayed = self.input.metric not in UNIT_FREE_METRICS
        return is_swayed and "scale" not in self.named and not isinstance(self.method, Stored)

    @property
    def measures_clusters(self) -> bool:
        """Whether distances are needed once the tree is built."""
        is_measured = self.output.format in ("clusters", "scores")
        return is_measured or self.cutting.auto or self.cutting.refine
