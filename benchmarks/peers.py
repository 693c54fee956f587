"""The scripts that a user would write instead: `python peers.py NAME INPUT OUTPUT [SETTING]...`."""

import sys

import pandas as pd


def points(path):
    return pd.read_csv(path).to_numpy()


def save_tree(tree, path):
    pd.DataFrame(tree, columns=["left", "right", "height", "size"]).to_csv(path, index=False)


def save_labels(labels, path):
    pd.Series(labels, name="cluster").to_csv(path, index_label="id")


def scipy(source, target, method, metric="euclidean"):
    from scipy.cluster.hierarchy import linkage

    save_tree(linkage(points(source), method, metric), target)


def scipy_matrix(source, target, method):
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    save_tree(linkage(squareform(pd.read_csv(source, index_col=0).to_numpy()), method), target)


def fastcluster(source, target, method, metric="euclidean"):
    from fastcluster import linkage

    save_tree(linkage(points(source), method, metric), target)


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
