"""The options of the command that cannot go together. The library has rules for its own."""

from hcluster_cli.choices import TREE_FORMATS
from hcluster_cli.clustering.settings import (
    Birch,
    Cure,
    Rules,
    check_settings,
    enforce,
    extras_rules,
)
from hcluster_cli.io.names import TYPED_SUFFIXES, UNWRITTEN_SUFFIXES, suffixes_of

from .numbering_checks import numbering_rules
from .picture_checks import picture_rules
from .request import Request, TreeFile


def check(request: Request) -> None:
    """Raise a UsageError, before any input is read, if the request cannot work."""
    enforce(_cutting(request), _output(request), _input(request))
    method = None if isinstance(request.method, TreeFile) else request.method
    check_settings(method, request.preparation, request.cutting)
    enforce(extras_rules(request.extras, method, request.preparation, request.cutting))
    enforce(_method(request), _extras(request), numbering_rules(request), picture_rules(request))


def _cutting(request: Request) -> Rules:
    cutting, output = request.cutting, request.output
    if not cutting.total and not cutting.is_for_scores:
        shows_clusters = output.format not in ("merges", "newick", "dendrogram", "distances")
        for option, is_given in {
            f"--format {output.format}": shows_clusters,
            "--append": output.append,
            "--leaf-order": output.leaf_order and output.format != "distances",
            "--min-size": cutting.min_size,
            "--compare": output.compare is not None,
            "--refine": cutting.refine,
            "birch": isinstance(request.method, Birch),
        }.items():
            yield is_given, f"{option} needs a cut: give -k N, -k auto or --height H."
    if max(len(cutting.counts), len(cutting.heights)) > 1:
        one_cut = "shows one cut: give one value to -k or --height."
        takes_many = output.format in ("assignments", "merges", "scores")
        yield not takes_many, f"--format {output.format} {one_cut}"
        yield output.has_picture, f"a picture {one_cut}"
    has_one_cut = cutting.total == 1
    yield (
        output.save_model and not has_one_cut,
        "--save-model needs one cut: give -k N, -k auto or --height H.",
    )
    yield (
        cutting.refine and output.format in ("newick", "forest"),
        "refined clusters are not subtrees, so Newick cannot hold them. Save it with --tree FILE.",
    )


def _output(request: Request) -> Rules:
    output = request.output
    if output.format != "assignments":
        yield output.append, f"--append is for --format assignments, not {output.format}."
    for option, is_given, formats in (
        ("--leaf-order", output.leaf_order, ("assignments", "distances")),
        ("--keep", output.keep, ("assignments", "clusters")),
        ("--representative-by", output.representative_by is not None, ("clusters",)),
    ):
        message = f"{option} is for --format {' and '.join(formats)}, not {output.format}."
        yield is_given and output.format not in formats, message
    yield from keeping_rules(output.append, output.keep)
    yield from table_name_rules(output.path, output.tree)
    is_typed = output.path and suffixes_of(output.path)[0] in TYPED_SUFFIXES
    yield (
        is_typed and output.format in ("newick", "forest", "dendrogram"),
        f"--format {output.format} is text, not a table, so {output.path} cannot hold it.",
    )


def table_name_rules(*paths: str | None) -> Rules:
    """Refuse the name of a format that is not written."""
    for path in filter(None, paths):
        suffix = suffixes_of(path)[0]
        yield (
            suffix in UNWRITTEN_SUFFIXES,
            f"{path}: hcluster does not write {suffix} files. End the name in .csv, .tsv, "
            ".parquet, .jsonl, .xlsx or .nwk, and then .gz, .xz, .bz2, .zst or .zip to compress.",
        )


def keeping_rules(append: bool, keep: tuple[str, ...]) -> Rules:
    """Refuse both ways of writing the input's cells at once."""
    yield append and keep, "give --append for all columns or --keep for some, not both."


def _input(request: Request) -> Rules:
    options = request.preparation
    yield request.all_inputs.count("-") > 1, "standard input can be read only once."
    for_points = {
        "--points": options.points,
        "--columns": options.columns,
        "--exclude": options.exclude,
        "--id": options.id,
        "--categories": options.categories,
        "--transform": options.transform,
        "--top-rows": options.top_rows,
        "--save-model": request.output.save_model,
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
    output = request.output
    if not request.files:
        for_points |= {
            "--heatmap": output.heatmap,
            "--optimal-order": request.extras.optimal_order,
            "--format distances": output.format == "distances",
        }
        for option, is_given in for_points.items():
            yield is_given, f"{option} needs the points: give them as --data FILE."
    yield (
        options.transpose and options.weights is not None and not request.metadata,
        "--weights with --transpose must name a column of --metadata FILE.",
    )
    if (request.distances or not request.files) and not request.metadata:
        tables = "--metadata FILE" if request.distances else "--data or --metadata FILE"
        for option, is_given in {
            "--format profile": output.format == "profile",
            "--weights": options.weights is not None,
            "--keep": output.keep,
            "--annotate": request.figure.annotate and output.has_picture,
            "--compare": output.compare is not None,
            "--representative-by": output.representative_by is not None,
        }.items():
            yield is_given, f"{option} needs columns: give them as {tables}."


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


def _extras(request: Request) -> Rules:
    extras, output = request.extras, request.output
    yield (
        extras.bootstrap and request.distances,
        "--bootstrap resamples the features, and a file of distances has none. To resample the "
        "rows, give --stability N.",
    )
    shows_support = output.format in (*TREE_FORMATS, "clusters") or output.tree
    yield (
        extras.bootstrap and not (shows_support or output.has_picture),
        f"--format {output.format} has no place for what --bootstrap or --stability find. Give "
        "-f clusters, or for --bootstrap also -f merges, -f newick, --tree FILE or a picture.",
    )
    yield (
        extras.stability and output.format != "clusters",
        f"--stability is for --format clusters, not {output.format}.",
    )
