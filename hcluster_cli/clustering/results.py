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
    """The rows' clusters under one cut, ranked from 1 as they first appear among the rows.

    Until then a row has a group, which goes by the cut's own labels. The rows may come in any
    number of batches, and the sizes and ranks are final once all have come.

    Outputs show a cluster's number, which is its rank unless it is renumbered. Numbers rise with
    ranks, but may have gaps and be huge, so only ranks may index an array.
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
        """These two go by rank, from 0. Rows without weights add none."""
        self._numbers: np.ndarray | None = None

    def add(self, groups: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """Take the groups of the next rows, and return their clusters' ranks."""
        labels = self._numbering(groups)
        self.sizes += np.bincount(labels, minlength=len(self.sizes))
        if weights is not None:
            self.weights += np.bincount(labels, weights, len(self.sizes))
        return labels

    def renumber(self, numbers: np.ndarray) -> np.ndarray:
        """Give the clusters these numbers, which go by rank. Return each rank's new rank."""
        order = np.append(np.argsort(numbers), np.arange(len(numbers), len(self.sizes)))
        new_rank = np.argsort(order).astype(np.int32)
        self._numbering.number = new_rank[self._numbering.number]
        self.sizes, self.weights = self.sizes[order], self.weights[order]
        # A group that got no row gets no number, since the next run would not know of it.
        self._numbers = np.pad(np.sort(numbers), (0, len(order) - len(numbers)))
        return new_rank

    def numbers_of(self, ranks: np.ndarray) -> np.ndarray:
        """Return the numbers that outputs show for these ranks."""
        return ranks if self._numbers is None else self._numbers[ranks]

    def numbered(self, prototypes: Prototypes) -> Prototypes:
        """Return prototypes with ranks for groups, but none for a group that got no row."""
        clusters = self._numbering.number[prototypes.groups]
        is_kept = (clusters > 0) | (prototypes.groups == 0)
        return Prototypes(prototypes.points[is_kept], clusters[is_kept])

    def shown_cut(self) -> Cut:
        """Return the cut with each leaf in the cluster where it ended up, as outputs show it."""
        return self.cut._replace(labels=self.numbers_of(self.leaf_ranks()))

    def leaf_ranks(self) -> np.ndarray:
        """Return for each leaf the rank of the cluster where it ended up."""
        return self._numbering.number[self._leaf_groups()]

    def subtree_ranks(self) -> np.ndarray:
        """Return for each leaf the rank of its subtree. Those that got no row come last."""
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
    ranks: list[np.ndarray]
    """For each cut, the rank of each point's cluster."""
    stability: np.ndarray | None = None
    """For each cluster of the first cut, by its rank, if the rows were resampled."""

    @property
    def labels(self) -> list[np.ndarray]:
        """Return for each cut the number of each point's cluster, as outputs show it."""
        pairs = zip(self.partitions, self.ranks, strict=True)
        return [partition.numbers_of(ranks) for partition, ranks in pairs]

    def renumber(self, cut: int, numbers: np.ndarray) -> None:
        """Give the clusters of one cut these numbers, which go by rank and start with 0."""
        new_rank = self.partitions[cut].renumber(numbers)
        self.ranks[cut] = new_rank[self.ranks[cut]]
        if cut == 0 and self.stability is not None:
            self.stability = self.stability[np.argsort(numbers)]
