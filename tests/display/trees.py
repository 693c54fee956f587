"""Trees and pictures for the display tests, made without the product's algorithms."""

from xml.etree import ElementTree

import numpy as np
from scipy.cluster.hierarchy import linkage

from hcluster_cli.dendrogram.tree import Dendrogram
from hcluster_cli.display.picture import HeatmapTable, Picture, Plane, Scatter
from hcluster_cli.display.scaling import z_scores
from tests.cuts import cut_at_count


def tree_of(points, method="average"):
    points = np.asarray(points, float).reshape(len(points), -1)
    merges = linkage(points, method) if len(points) > 1 else np.zeros((0, 4))
    left, right, _, size = np.ascontiguousarray(merges.T, np.int64)
    return Dendrogram(left, right, merges[:, 2].copy(), size)


def chain(leaves):
    """Each merge adds one leaf, so the tree is as deep as it can be."""
    steps = np.arange(leaves - 1)
    return Dendrogram(steps + 1, np.where(steps, leaves + steps - 1, 0), steps + 1.0, steps + 2)


def blobs(rows, columns=2, clusters=4, seed=0):
    random = np.random.default_rng(seed)
    centres = random.uniform(0, 100, (clusters, columns))
    return centres[random.integers(clusters, size=rows)] + random.normal(size=(rows, columns))


def numbers(tree):
    return np.arange(1, tree.leaves + 1)


def picture_of(points, clusters=None, tree=None):
    tree = tree or tree_of(np.nan_to_num(points))
    return Picture(
        title="a title",
        tree=tree,
        leaf_ids=numbers(tree),
        cut=cut_at_count(tree, clusters) if clusters else None,
    )


def scatter_of(picture, points, names=("x0", "x1")):
    labels = picture.cut.labels if picture.cut else None
    return Scatter(Plane(points[:, [0, -1]], names), picture.leaf_ids, labels)


def table_of(points, names=None):
    names = names or [f"x{column}" for column in range(points.shape[1])]
    return HeatmapTable(z_scores(points), "column", names, tree_of(np.arange(len(names)) ** 2))


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]
