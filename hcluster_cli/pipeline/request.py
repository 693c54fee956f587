"""What the user asked for."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal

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
    def shows_tree(self) -> bool:
        tree_format = self.format in ("merges", "newick", "dendrogram")
        return tree_format or self.leaf_order or bool(self.tree) or self.has_picture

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

    @property
    def measures_clusters(self) -> bool:
        """Whether distances are needed once the tree is built."""
        is_measured = self.output.format in ("clusters", "scores")
        return is_measured or self.cutting.auto or self.cutting.refine
