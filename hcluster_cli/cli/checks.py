"""The options of the command that cannot go together. The library has rules for its own."""

from pathlib import Path

from hcluster_cli import choices
from hcluster_cli.clustering.settings import Birch, Cure, Rules, check_settings, enforce
from hcluster_cli.io.names import TYPED_SUFFIXES, UNWRITTEN_SUFFIXES, suffixes_of

from .request import Request, TreeFile


def check(request: Request) -> None:
    """Raise a UsageError, before any input is read, if the request cannot work."""
    enforce(_cutting(request), _output(request), _input(request))
    method = None if isinstance(request.method, TreeFile) else request.method
    check_settings(method, request.preparation, request.cutting)
    enforce(_method(request))


def picture_kind(path: str) -> str:
    """Return the kind of picture that a file's name asks for."""
    return Path(path).suffix.lower().removeprefix(".")


def _cutting(request: Request) -> Rules:
    cutting, output = request.cutting, request.output
    if not cutting.total and not cutting.is_for_scores:
        shows_clusters = output.format in ("assignments", "forest", "clusters", "representatives")
        for option, is_given in {
            f"--format {output.format}": shows_clusters,
            "--append": output.append,
            "--leaf-order": output.leaf_order,
            "--min-size": cutting.min_size > 1,
            "--refine": cutting.refine,
            "birch": isinstance(request.method, Birch),
        }.items():
            yield is_given, f"{option} needs a cut: give -k N, -k auto or --height H."
    if max(len(cutting.counts), len(cutting.heights)) > 1:
        one_cut = "shows one cut: give one value to -k or --height."
        takes_many = output.format in ("assignments", "merges", "scores")
        yield not takes_many, f"--format {output.format} {one_cut}"
        yield output.has_picture, f"a picture {one_cut}"
    yield (
        cutting.refine and output.format in ("newick", "forest"),
        "refined clusters are not subtrees, so Newick cannot hold them. Save it with --tree FILE.",
    )


def _output(request: Request) -> Rules:
    output = request.output
    if output.format != "assignments":
        yield output.append, f"--append is for --format assignments, not {output.format}."
        yield output.leaf_order, f"--leaf-order is for --format assignments, not {output.format}."
    for option, path in (("--plot", output.plot), ("--heatmap", output.heatmap)):
        is_unknown = path is not None and picture_kind(path) not in choices.PICTURE_KINDS
        yield is_unknown, f"{option} {path}: end the name in .png, .svg or .pdf."
    is_picture = output.path and picture_kind(output.path) in choices.PICTURE_KINDS
    yield is_picture, f"--output writes text. For a picture, give --plot {output.path}."
    for path in filter(None, (output.path, output.tree)):
        suffix = suffixes_of(path)[0]
        yield (
            suffix in UNWRITTEN_SUFFIXES,
            f"{path}: hcluster does not write {suffix} files. End the name in .csv, .tsv, "
            ".parquet, .jsonl, .xlsx or .nwk, and then .gz, .xz, .bz2, .zst or .zip to compress.",
        )
    is_typed = output.path and suffixes_of(output.path)[0] in TYPED_SUFFIXES
    yield (
        is_typed and output.format in ("newick", "forest", "dendrogram"),
        f"--format {output.format} is text, not a table, so {output.path} cannot hold it.",
    )


def _input(request: Request) -> Rules:
    options = request.preparation
    yield request.all_inputs.count("-") > 1, "standard input can be read only once."
    for_points = {
        "--points": options.points,
        "--columns": options.columns,
        "--exclude": options.exclude,
        "--id": options.id,
        "--transpose": options.transpose,
        "--missing": options.missing != "error",
        "--scale": options.scale != "none",
        "--metric": options.metric != "euclidean",
        "--append": request.output.append and not request.metadata,
        "--refine": request.cutting.refine,
        "--approximate": "approximate" in request.named,
    }
    if request.distances:
        yield (
            {"distances", "similarities"} <= request.named,
            "give --distances or --similarities, not both.",
        )
        name = "--similarities" if request.distances.similarities else "--distances"
        yield len(request.files) > 1, f"{name} reads one file."
        for option, is_given in for_points.items():
            yield (
                is_given and option != "--columns",
                f"{option} is for a table of points, not for {name}.",
            )
    elif not isinstance(request.method, TreeFile):
        for option in ("absent", "symmetrize", "force"):
            yield option in request.named, f"--{option} is for --distances and --similarities."
    if not request.files:
        for option, is_given in {**for_points, "--heatmap": request.output.heatmap}.items():
            yield is_given, f"{option} needs the points: give them as --data FILE."


def _method(request: Request) -> Rules:
    method, output = request.method, request.output
    is_saved = output.format in ("merges", "newick", "forest") or output.tree
    yield (
        isinstance(method, Birch) and (is_saved or output.leaf_order),
        "birch's tree has micro-clusters for leaves, not rows. For a tree of rows, use "
        "agnes --linkage ward.",
    )
    if isinstance(method, Cure) and method.drop_outliers:
        yield "keep_outliers" in request.named, "give --drop-outliers or --keep-outliers, not both."
        yield (
            output.needs_tree,
            "--drop-outliers gives no tree. Leave it out, or ask for assignments, clusters, "
            "scores, representatives or --plot.",
        )
