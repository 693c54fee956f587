"""The scripts that a user would write instead: `python peers.py NAME INPUT OUTPUT [SETTING]...`."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd


def points(path):
    return np.load(path) if path.endswith(".npy") else pd.read_csv(path).to_numpy(float)


def save_tree(tree, path):
    pd.DataFrame(tree, columns=["left", "right", "height", "size"]).to_csv(path, index=False)


def save_labels(labels, path):
    pd.Series(labels, name="cluster").to_csv(path, index_label="id")


def scipy(source, target, method, metric="euclidean"):
    from scipy.cluster.hierarchy import linkage

    save_tree(linkage(points(source), method, metric), target)


def scipy_ordered(source, target, method):
    from scipy.cluster.hierarchy import linkage

    save_tree(linkage(points(source), method, optimal_ordering=True), target)


def alleles(source, target):
    """It takes a failed call for an allele, which is wrong, and the quickest that SciPy can do."""
    from fastcluster import linkage
    from scipy.cluster.hierarchy import fcluster
    from scipy.spatial.distance import pdist

    cells = pd.read_csv(source, index_col=0, dtype=object)
    codes, words = pd.factorize(cells.to_numpy().ravel())
    numbers = pd.factorize(pd.Series(words).str.removeprefix("INF-"))[0]
    tree = linkage(pdist(numbers[codes].reshape(cells.shape) * 1.0, "hamming") * cells.shape[1])
    cuts = {height: fcluster(tree, height + 0.5, "distance") for height in (4, 7, 15)}
    pd.DataFrame(cuts, cells.index).to_csv(target)


def scipy_matrix(source, target, method):
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    save_tree(linkage(squareform(pd.read_csv(source, index_col=0).to_numpy()), method), target)


def fastcluster(source, target, method, metric="euclidean"):
    from fastcluster import linkage

    save_tree(linkage(points(source), method, metric), target)


def product(source, target, method, metric="euclidean"):
    """One matrix product gives all distances, which is many times quicker than `pdist`."""
    from fastcluster import linkage
    from scipy.spatial.distance import squareform

    data = points(source)
    if metric == "cosine":
        data = data / np.linalg.norm(data, axis=1, keepdims=True)
        distances = squareform(data @ data.T, checks=False)
        np.subtract(1, distances, out=distances)
        np.maximum(distances, 0, out=distances)
    else:
        data = data - data.mean(axis=0)
        matrix = data @ data.T
        halves = matrix.diagonal() / 2
        matrix -= halves
        matrix -= halves[:, None]
        distances = squareform(matrix, checks=False)
        del matrix
        distances *= -2
        np.sqrt(np.maximum(distances, 0, out=distances), out=distances)
    save_tree(linkage(distances, method, preserve_input=False), target)


def one_pass(source, target):
    """Multiply each pair of rows once in float32, and keep nothing: a floor, not a clustering."""
    data, side = points(source).astype(np.float32, copy=False), 2048
    tile = np.empty((side, side), np.float32)
    for start in range(0, len(data), side):
        for later in range(start, len(data), side):
            rows, others = data[start : start + side], data[later : later + side]
            np.matmul(rows, others.T, out=tile[: len(rows), : len(others)])


def evoc(source, target):
    from evoc import EVoC

    save_labels(EVoC().fit_predict(points(source)), target)


def kmeans(source, target, count):
    from sklearn.cluster import KMeans

    save_labels(KMeans(int(count), random_state=0).fit_predict(points(source)), target)


def nearest_row(source, target, stored):
    """The stored rows and their labels are read from arrays, which is the quickest way."""
    from sklearn.neighbors import KNeighborsClassifier

    rows = np.load(stored)
    model = KNeighborsClassifier(1, n_jobs=-1).fit(rows["points"], rows["labels"])
    save_labels(model.predict(points(source)), target)


def nearest_mean(source, target, stored):
    import pickle

    with Path(stored).open("rb") as file:
        model = pickle.load(file)
    save_labels(
        model.predict(points(source).astype(model.cluster_centers_.dtype, copy=False)), target
    )


def fit_for_assigning(source, target, labels):
    """Store what the two scripts above need. This is not timed."""
    import pickle

    from sklearn.cluster import KMeans

    data, clusters = points(source), pd.read_csv(labels)["cluster"].to_numpy()
    np.savez(f"{target}.npz", points=data, labels=clusters)
    with Path(f"{target}.pickle").open("wb") as file:
        pickle.dump(KMeans(clusters.max(), random_state=0).fit(data), file)


def linkage_vector(source, target, method, metric="euclidean"):
    import fastcluster

    save_tree(fastcluster.linkage_vector(points(source), method, metric), target)


def quitefastmst(source, target):
    from quitefastmst import mst_euclid

    lengths, ends = mst_euclid(points(source))
    edges = {"left": ends[:, 0], "right": ends[:, 1], "height": lengths}
    pd.DataFrame(edges).to_csv(target, index=False)


def quitefastmst_cut(source, target, count):
    from quitefastmst import mst_euclid
    from scipy.sparse import coo_array, csgraph

    lengths, ends = mst_euclid(points(source))
    rows, kept = len(lengths) + 1, len(lengths) + 1 - int(count)
    forest = coo_array((lengths[:kept] + 1, ends[:kept].T), (rows, rows))
    save_labels(csgraph.connected_components(forest, directed=False)[1], target)


def fcluster(source, target, count):
    from scipy.cluster import hierarchy

    tree = pd.read_csv(source, usecols=["left", "right", "height", "size"]).to_numpy()
    save_labels(hierarchy.fcluster(tree, int(count), "maxclust"), target)


def pyclustering(source, target, count):
    from pyclustering.cluster.cure import cure

    job = cure(points(source).tolist(), int(count), 10, 0.3, ccore=True).process()
    labels = {row: label for label, rows in enumerate(job.get_clusters()) for row in rows}
    save_labels(pd.Series(labels).sort_index(), target)


def sklearn_birch(source, target, count):
    from sklearn.cluster import Birch

    save_labels(Birch(n_clusters=int(count)).fit_predict(points(source)), target)


def silhouette_loop(source, target, method):
    from scipy.cluster import hierarchy
    from sklearn.metrics import silhouette_score

    data = points(source)
    tree = hierarchy.linkage(data, method)
    cuts = [hierarchy.fcluster(tree, count, "maxclust") for count in range(2, 21)]
    save_labels(max(cuts, key=lambda labels: silhouette_score(data, labels)), target)


def clustermap(source, target, method):
    import seaborn

    sys.setrecursionlimit(100_000)
    seaborn.clustermap(pd.read_csv(source), method=method, z_score=1).savefig(f"{target}.png")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
