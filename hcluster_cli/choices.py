"""The names that users choose among, free of imports so that `--help` can list them."""

LINKAGES = ("single", "complete", "average", "weighted", "centroid", "median", "ward")
EUCLIDEAN_LINKAGES = ("centroid", "median", "ward")
SPLITS = ("farthest-pair", "splinter")
METRICS = (
    "euclidean",
    "sqeuclidean",
    "manhattan",
    "cityblock",
    "chebyshev",
    "minkowski",
    "cosine",
    "correlation",
    "spearman",
    "mahalanobis",
    "canberra",
    "braycurtis",
    "hamming",
    "jaccard",
    "haversine",
    "gower",
)
SPHERE_METRICS = ("cosine", "correlation", "spearman", "haversine")
STREAMING_METRICS = ("euclidean", "cosine", "haversine")
UNIT_FREE_METRICS = ("mahalanobis", "canberra", "hamming", "jaccard", "haversine", "gower")
SCALINGS = ("none", "zscore", "minmax", "mad")
MISSING_RULES = ("error", "drop", "mean", "pairwise")
SAMPLINGS = ("random", "farthest")
FORMATS = ("assignments", "merges", "newick", "forest", "dendrogram", "clusters", "scores")
TREE_FORMATS = ("merges", "newick", "forest", "dendrogram")
PICTURE_KINDS = ("png", "svg", "pdf")
NEWICK_SUFFIXES = (".nwk", ".newick", ".tre")
