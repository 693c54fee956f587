"""The combinations of options that cannot work. `check` refuses them before any input is read."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hcluster_cli import choices
from hcluster_cli.errors import UsageError
from hcluster_cli.formats.names import UNWRITTEN_SUFFIXES, suffixes_of
from hcluster_cli.pipeline.request import Agnes, Birch, Cure, Request, Stored

if TYPE_CHECKING:
    import numpy as np

_PAIRWISE_METRICS = (
    *("euclidean", "sqeuclidean", "manhattan", "cityblock", "minkowski", "chebyshev"),
    *("canberra", "hamming", "gower"),
)
_METRICS_WITH_MEANS = (
    *("euclidean", "sqeuclidean", "mahalanobis"),
    *choices.SPHERE_METRICS,
)

_GREATEST_DISTANCES: dict[str, tuple[float, str]] = {
    "hamming": (1, "a share of the columns, not a count"),
    "jaccard": (1, "a share of the columns, not a count"),
    "gower": (1, "a mean of shares"),
    "cosine": (2, "1 minus a cosine"),
    "correlation": (2, "1 minus a correlation"),
    "spearman": (2, "1 minus a correlation"),
    "haversine": (20_016, "in kilometres"),
}

Rules = Iterator[tuple[object, str]]
"""Each is a fault's condition, and its message."""


def check(request: Request) -> None:
    for rules in (_cutting, _output, _input, _method):
        for is_broken, message in rules(request):
            if is_broken:
                raise UsageError(message)
    if not isinstance(request.method, Stored):
        check_heights(request)


def check_heights(request: Request, points: np.ndarray | None = None, top: float = 0.0) -> None:
    """Refuse a height that no merge could exceed, which is most likely in the wrong unit.

    Two metrics have a range only once the `points` are known. A stored tree whose `top` is beyond
    the range was built with another metric, and BIRCH's heights are Ward's.
    """
    metric = request.input.metric
    greatest, meaning = _GREATEST_DISTANCES.get(metric, (math.inf, ""))
    if metric == "canberra" and points is not None:
        greatest, meaning = points.shape[1], "a sum of one share for each column"
    if metric == "braycurtis" and points is not None and points.min() >= 0:
        greatest, meaning = 1, "a share"
    if isinstance(request.method, Birch) or top > greatest * (1 + 1e-9):
        return
    if (height := max(request.cutting.heights, default=0)) > greatest:
        raise UsageError(
            f"--height {height:f} would merge everything: the {metric} distance is "
            f"{meaning}, at most {greatest:,g}. Give a lower height."
        )


def picture_kind(path: str) -> str:
    return Path(path).suffix.lower().removeprefix(".")


def _cutting(request: Request) -> Rules:
    cutting, output = request.cutting, request.output
    yield cutting.heights and (cutting.counts or cutting.auto), "give -k or --height, not both."
    is_cut = cutting.total or output.format == "scores"
    for option, is_given in {
        f"--format {output.format}": output.format
        in ("assignments", "forest", "clusters", "representatives"),
        "--append": output.append,
        "--leaf-order": output.leaf_order,
        "--min-size": cutting.min_size > 1,
        "--refine": cutting.refine,
        "birch": isinstance(request.method, Birch),
    }.items():
        yield is_given and not is_cut, f"{option} needs a cut: give -k N, -k auto or --height H."
    takes_many = output.format in ("assignments", "merges", "scores")
    yield (
        cutting.total > 1 and (output.has_picture or not takes_many),
        f"{'a picture' if takes_many else f'--format {output.format}'} shows one cut: "
        "give one value to -k or --height.",
    )
    yield (
        cutting.refine and output.format in ("newick", "forest"),
        "refined clusters are not subtrees, so Newick cannot hold them. Save it with --tree FILE.",
    )
    yield (
        cutting.refine and request.input.metric not in _METRICS_WITH_MEANS,
        f"--refine moves rows to the nearest mean, which --metric {request.input.metric} does not "
        f"define. Use one of {', '.join(_METRICS_WITH_MEANS)}.",
    )


def _output(request: Request) -> Rules:
    output = request.output
    for option, is_given in (("--append", output.append), ("--leaf-order", output.leaf_order)):
        yield (
            is_given and output.format != "assignments",
            f"{option} is for --format assignments, not {output.format}.",
        )
    for option, path in (("--plot", output.plot), ("--heatmap", output.heatmap)):
        yield (
            path is not None and picture_kind(path) not in choices.PICTURE_KINDS,
            f"{option} {path}: end the name in .png, .svg or .pdf.",
        )
    yield (
        output.path and picture_kind(output.path) in choices.PICTURE_KINDS,
        f"--output writes text. For a picture, give --plot {output.path}.",
    )
    for path in filter(None, (output.path, output.tree)):
        suffix = suffixes_of(path)[0]
        yield (
            suffix in UNWRITTEN_SUFFIXES,
            f"{path}: hcluster does not write {suffix} files. End the name in .csv, .tsv or .nwk, "
            "and then .gz, .xz, .bz2, .zst or .zip to compress it.",
        )


def _input(request: Request) -> Rules:
    options = request.input
    paths = [*request.files, *([request.method.path] if isinstance(request.method, Stored) else [])]
    yield paths.count("-") > 1, "standard input can be read only once."
    yield (
        options.metric == "haversine" and options.scale != "none",
        "--metric haversine needs degrees as they are: leave out --scale.",
    )
    yield (
        options.missing == "pairwise" and options.metric not in _PAIRWISE_METRICS,
        f"--missing pairwise is not defined for --metric {options.metric}. Use drop or mean.",
    )
    yield (
        options.missing == "pairwise" and request.cutting.refine,
        "--refine needs whole rows. Use --missing drop or mean.",
    )
    for_points = {
        "--points": options.points,
        "--columns": options.columns,
        "--exclude": options.exclude,
        "--id": options.id,
        "--transpose": options.transpose,
        "--missing": options.missing != "error",
        "--scale": options.scale != "none",
        "--metric": options.metric != "euclidean",
        "--append": request.output.append,
        "--refine": request.cutting.refine,
    }
    if request.distances:
        yield len(request.files) > 1, "--distances reads one file."
        for option, is_given in for_points.items():
            yield is_given, f"{option} is for a table of points, not for --distances."
    if not request.files:
        for option, is_given in {**for_points, "--heatmap": request.output.heatmap}.items():
            yield is_given, f"{option} needs the points: give them as --data FILE."


def _method(request: Request) -> Rules:
    method, options, output = request.method, request.input, request.output
    needs_means = isinstance(method, Cure | Birch)
    if isinstance(method, Agnes) and method.linkage in choices.EUCLIDEAN_LINKAGES:
        needs_means = True
        yield (
            options.metric != "euclidean" and (options.metric, request.p) != ("minkowski", 2),
            f"--linkage {method.linkage} is defined for the euclidean metric only. With "
            f"--metric {options.metric}, use --linkage average or complete.",
        )
    yield (
        needs_means and options.missing == "pairwise",
        "this method averages whole rows. Use --missing drop or mean, or agnes --linkage average.",
    )
    if isinstance(method, Birch):
        yield (
            output.format in ("merges", "newick", "forest") or output.tree or output.leaf_order,
            "birch's tree has micro-clusters for leaves, not rows. For a tree of rows, use "
            "agnes --linkage ward.",
        )
        yield (
            max(request.cutting.counts, default=0) > method.micro_clusters,
            f"-k must be from 1 to --micro-clusters, which is {method.micro_clusters:,}.",
        )
    if isinstance(method, Cure) and method.drop_outliers:
        yield "keep_outliers" in request.named, "give --drop-outliers or --keep-outliers, not both."
        yield len(request.cutting.counts) != 1, "--drop-outliers needs one -k N."
        yield (
            output.needs_tree,
            "--drop-outliers gives no tree. Leave it out, or ask for assignments, clusters, "
            "scores, representatives or --plot.",
        )
