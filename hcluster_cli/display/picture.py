"""What the figures show, free of matplotlib so that it costs nothing to import."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from hcluster_cli.dendrogram.cutting import Cut
from hcluster_cli.dendrogram.pruning import pruned
from hcluster_cli.dendrogram.tree import Dendrogram

from .palette import colour_of

LeafDistances = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Takes two arrays of leaves and gives the distances between them, a row for each of the first."""

MOST_NAMED_LEAVES = 1_000
"""No figure names more rows or columns, whatever its size."""


class Annotation(NamedTuple):
    """A value for each row or for each column, to be drawn as a bar along them."""

    name: str
    values: np.ndarray
    """Numbers, or positions in `levels`. NaN is a missing cell."""
    levels: Sequence[str] | None = None
    is_date: bool = False
    """Whether the numbers are days since 1970."""

    def take(self, chosen: np.ndarray) -> "Annotation":
        """Return the annotation of the `chosen` rows or columns alone."""
        return self._replace(values=self.values[chosen])


class Plane(NamedTuple):
    """Points with two coordinates, and the words that say what those are."""

    points: np.ndarray
    axis_names: tuple[str, str]
    note: str = ""
    aspect: float | None = None
    """The length of a unit upwards over that of a unit across, if it matters."""


class Scatter(NamedTuple):
    """Rows on a plane. There may be more of them than the tree has leaves."""

    plane: Plane
    """Its points are the rows, and then the representatives."""
    ids: np.ndarray
    labels: np.ndarray | None = None
    representative_labels: np.ndarray = np.zeros(0, np.int64)


class HeatmapTable(NamedTuple):
    """A row of values for each leaf, and what is known of the columns."""

    values: np.ndarray
    """As they are coloured."""
    scale: str
    """Whether they are z-scores by "row" or by "column", or else "none"."""
    column_names: Sequence[str]
    column_tree: Dendrogram
    annotations: Sequence[Annotation] = ()
    zeros: np.ndarray | None = None
    """The cells that hold a count of 0, if the table is sparse."""


@dataclass(frozen=True)
class Picture:
    """What both figures show of the leaves, and how they look."""

    title: str
    """An empty one leaves out the caption too."""
    tree: Dendrogram | None
    """Without one, a plot is the scatter alone."""
    leaf_ids: np.ndarray
    cut: Cut | None = None
    """Its clusters' numbers may be any, however large and far apart."""
    leaf_noun: str = "row"
    """What a leaf is, such as "micro-cluster"."""
    support: np.ndarray | None = None
    """Each merge's AU, or NaN."""
    annotations: Sequence[Annotation] = ()
    notes: Sequence[str] = ()
    """Further sentences for the caption."""
    names_every_leaf: bool = False
    size: tuple[float, float] | None = None
    """In inches. Without one, the figure takes the room that it needs."""
    cluster_colours: Mapping[int, str] = field(default_factory=dict)

    def colour_of(self, cluster: int) -> str:
        """Return a cluster's colour in this picture."""
        return self.cluster_colours.get(cluster) or colour_of(cluster)

    def of_leaves(self, leaves: np.ndarray) -> "Picture":
        """Return the picture of these leaves alone, which are in rising order and all named."""
        if self.tree is None:
            return self
        tree, merges = pruned(self.tree, leaves)
        support, cut = self.support, self.cut
        if support is not None:  # Support is for a whole clade, and not for a part of it.
            support = np.where(tree.size == self.tree.size[merges], support[merges], np.nan)
        if cut is not None:
            root = np.array([2 * tree.leaves - 2])
            cut = cut._replace(labels=cut.labels[leaves], roots=root, height=np.inf)
        return replace(
            self,
            tree=tree,
            leaf_ids=self.leaf_ids[leaves],
            cut=cut,
            support=support,
            annotations=[own.take(leaves) for own in self.annotations],
            names_every_leaf=True,
        )
