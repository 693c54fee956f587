"""What every method hands to the outputs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hcluster_cli.dendrogram.cutting import Cut
from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.formats.text import Cells
from hcluster_cli.geometry.space import Space
from hcluster_cli.prepare.variance import Variation

Typed = Callable[[str], tuple[list[str], Iterator[Cells]]]
"""For a delimiter, the input's column names, and its rows as typed, in blocks."""


class Features(NamedTuple):
    """A row for each row that was clustered."""

    values: np.ndarray
    """In the input's units."""
    points: np.ndarray
    """After scaling."""
    is_numeric: np.ndarray
    """For each column."""


@dataclass
class Rows:
    """Rows in memory."""

    ids: np.ndarray
    kept: np.ndarray | None = None
    """Those that were clustered, or None for all."""
    features: Features | None = None
    measure: Callable[[], Space] | None = None
    typed: Typed | None = None

    @cached_property
    def space(self) -> Space | None:
        return self.measure() if self.measure else None

    @property
    def kept_ids(self) -> np.ndarray:
        return self.ids if self.kept is None else self.ids[self.kept]


class Origin(NamedTuple):
    """What is known of the input, even if it is not held."""

    rows: int
    dropped: int = 0
    tab_separated: bool = False
    feature_names: Sequence[str] = ()
    left_out: Mapping[str, str] = {}
    variation: Variation | None = None
    """Of the features, if their units could be an oversight."""


class Assignment(NamedTuple):
    """One answer to the question of who belongs where."""

    cut: Cut
    """The subtrees that the clusters come from, under their numbers. Without a tree, no roots."""
    labels: np.ndarray | None
    """For each row that was clustered, if they are held."""
    sizes: np.ndarray
    """By cluster number, from 0."""
    label_leaves: Callable[[], np.ndarray]
    """Gives the cluster in which each leaf ended up, which need not be that of its subtree."""

    def shown_cut(self) -> Cut:
        """Return the cut with each leaf in the cluster where it ended up, as outputs show it."""
        return self.cut._replace(labels=self.label_leaves())


class Representatives(NamedTuple):
    features: Features
    labels: np.ndarray


@dataclass
class Result:
    method: str
    origin: Origin
    tree: Dendrogram | None
    leaves: Rows
    rows: Rows | None
    """The same as `leaves`, unless those are a sample or summaries. None if they only stream."""
    assignments: list[Assignment] = field(default_factory=list)
    representatives: Representatives | None = None
    coefficient_name: str = ""
    leaf_noun: str = "row"
