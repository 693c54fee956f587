"""What clustering gives: a fit over some leaves, and for each cut the clusters of the rows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from hcluster_cli.dendrogram.cutting import Cut, Numbering
from hcluster_cli.dendrogram.tree import Dendrogram, TreeTop
from hcluster_cli.metrics.space import Space
from hcluster_cli.prepare.info import TableInfo
from hcluster_cli.prepare.rows import Rows

from .prototypes import Prototypes

if TYPE_CHECKING:
    from hcluster_cli.dendrogram.support import Support


@dataclass
class Fit:
    """What a method made of its leaves, which are the rows, a sample or micro-clusters."""

    info: TableInfo
    leaves: Rows
    tree: Dendrogram | TreeTop | None
    """CURE has none where it drops outliers."""
    cuts: list[Cut]
    leaf_noun: str
    support: "Support | None" = field(default=None, kw_only=True)
    """For each merge of the tree, if it was bootstrapped."""

    @property
    def whole_tree(self) -> Dendrogram | None:
        """Return the tree if it is whole, and so can be shown."""
        return self.tree if isinstance(self.tree, Dendrogram) else None

    @property
    def merges(self) -> Dendrogram | None:
        """Return a tree that is right at least down to the cuts' clusters, if there is one."""
        return self.tree.padded if isinstance(self.tree, TreeTop) else self.tree


class Partition:
    """The rows' clusters under one cut, numbered from 1 as they first appear among the rows.

    Until then a row has a group, which goes by the cut's own labels. The rows may come in any
    number of batches, and the sizes and numbers are final once all have come.
    """

    def __init__(
        self, cut: Cut, leaf_groups: Callable[[], np.ndarray], prototypes: Prototypes | None
    ) -> None:
        self.cut, self._leaf_groups = cut, leaf_groups
        self.prototypes = prototypes
        """What labelled the rows, unless those are the tree's leaves."""
        self._numbering = Numbering(cut.clusters)
        self.sizes = np.zeros(cut.clusters + 1, np.int64)
        self.weights = np.zeros(cut.clusters + 1)
        """These two go by cluster number, from 0. Rows without weights add none."""

    def add(self, groups: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """Take the groups of the next rows, and return their clusters."""
        labels = self._numbering(groups)
        self.sizes += np.bincount(labels, minlength=len(self.sizes))
        if weights is not None:
            self.weights += np.bincount(labels, weights, len(self.sizes))
        return labels

    def numbered(self, prototypes: Prototypes) -> Prototypes:
        """Return prototypes with clusters for groups, but none for a group that got no row."""
        clusters = self._numbering.number[prototypes.groups]
        is_kept = (clusters > 0) | (prototypes.groups == 0)
        return Prototypes(prototypes.points[is_kept], clusters[is_kept])

    def shown_cut(self) -> Cut:
        """Return the cut with each leaf in the cluster where it ended up, as outputs show it."""
        return self.cut._replace(labels=self._numbering.number[self._leaf_groups()])

    def subtree_labels(self) -> np.ndarray:
        """Return for each leaf the cluster of its subtree. Those that got no row come last."""
        return self._numbering.completed()[self.cut.labels]


@dataclass
class Clustering:
    """A fit, and a partition for each of its cuts."""

    fit: Fit
    partitions: list[Partition]


@dataclass
class HeldClustering(Clustering):
    """A clustering whose rows are in memory, each with its cluster under each cut."""

    rows: Rows
    space: Space | None
    """The rows' space. A stored tree without its data has none."""
    labels: list[np.ndarray]
    stability: np.ndarray | None = None
    """For each cluster of the first cut, by its number, if the rows were resampled."""
