"""Each option that commands share, declared once, in groups that also head the help."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import click

from hcluster_cli import choices

from .values import Counts, Delimiter, Heights, Number, Quote

Decorator = Callable[[Any], Any]
FILE = click.Path(allow_dash=True, readable=False)


class Option(click.Option):
    """An option that knows under which heading `--help` lists it."""

    def __init__(self, *arguments: Any, heading: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.heading = heading


class Command(click.Command):
    """A command whose help is grouped under headings."""

    def sections(self, context: click.Context) -> dict[str, list[tuple[str, str]]]:
        """Return each heading's options, with their help."""
        found: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(context):
            record = parameter.get_help_record(context)
            if isinstance(parameter, click.Option) and record:
                found.setdefault(getattr(parameter, "heading", "Running"), []).append(record)
        return found

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        """Write the options into the help, a section for each heading."""
        for heading, records in self.sections(context).items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=24)


def option(heading: str, usage: str, text: str, **settings: Any) -> Decorator:
    """Declare an option as the help shows it: under a heading, as in "-o --output FILE"."""
    names = [word for word in usage.split() if word.startswith("-")]
    metavar = " ".join(usage.split()[len(names) :]) or None
    settings |= {"show_default": settings.get("default") is not None, "metavar": metavar}
    return click.option(*names, cls=Option, heading=heading, help=text, **settings)


def choice(heading: str, name: str, values: Sequence[str], text: str) -> Decorator:
    """Declare an option that takes one of these names, of which the first is the default."""
    kind, text = click.Choice(values, case_sensitive=False), f"{text}: {', '.join(values)}."
    return option(heading, f"{name} NAME", text, type=kind, default=values[0])


def _group(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


flag = partial(option, is_flag=True)
count = partial(option, type=click.IntRange(min=1))
path = partial(option, type=FILE)

files = click.argument("files", nargs=-1, type=FILE, metavar="[FILE]...")


def metric(names: Sequence[str]) -> Decorator:
    """Declare `--metric`, with these to choose from."""
    return choice("Method", "--metric", names, "The distance between two rows")


_POWER = Number(min=0, min_open=True)
any_metric = _group(
    metric(choices.METRICS),
    option("Method", "--p P", "The power of --metric minkowski; 2 if not given.", type=_POWER),
)
distances = _group(
    flag(
        "Distances",
        "--distances",
        "FILE holds distances: a square, a triangle, PHYLIP, a condensed matrix, or "
        "'a b distance' pairs, whose three columns -c can name.",
    ),
    flag(
        "Distances",
        "--similarities",
        "FILE holds similarities s, in any of those forms. The distance is 1 - s, or 100 - s "
        "for percentages.",
    ),
    option(
        "Distances",
        "--absent D",
        "The distance of a pair that has none.",
        type=Number(min=0, max=1e300),
    ),
    option(
        "Distances",
        "--symmetrize NAME",
        "Join the distances of a pair's two directions by their mean, min or max.",
        type=click.Choice(["mean", "min", "max"], case_sensitive=False),
    ),
    flag(
        "Distances", "--force", "Take the values as given, even if they look like the other kind."
    ),
)
scheduler = option(
    "Running",
    "--scheduler local|ADDRESS",
    "Read and label the blocks on a Dask cluster. The output is the same.",
)

cutting = _group(
    option(
        "Cutting",
        "-k --clusters",
        "Exactly N clusters. A list (2,3,5) or a range (2..6) gives a column each; "
        "auto takes the best mean silhouette from 2 to 20.",
        type=Counts(),
    ),
    option(
        "Cutting",
        "--height",
        "Keep the subtrees whose merges are all at most H. Also a list (5,10) or a range "
        "(1..5, 0.5..2:0.5).",
        type=Heights(),
    ),
    count(
        "Cutting",
        "--min-size M",
        "Smaller groups are outliers, cluster 0, and do not count towards -k.",
    ),
    flag("Cutting", "--refine", "Run k-means from the cut until no row moves."),
)


bootstrap = count(
    "Trust",
    "--bootstrap N",
    "Resample the features as pvclust does, N times at each of ten sizes, and give each merge "
    "its support, au and bp.",
)
stability = count(
    "Trust",
    "--stability N",
    "Resample the rows N times, and add each cluster's mean best Jaccard index to -f clusters.",
)

output_file = path(
    "Output",
    "-o --output FILE",
    "Write here, whole or not at all, instead of to standard output. The extension can "
    "choose commas (.csv), tabs (.tsv), .parquet, .jsonl, .xlsx, Newick for a tree (.nwk) and "
    "compression (.gz, .xz, .bz2, .zst, .zip).",
)
append = flag("Output", "--append", "Write all the input's cells, not the id alone.")
keep = option(
    "Output",
    "--keep LIST",
    "Write just these columns beside the id, or the medoid's cells in them with -f clusters.",
    multiple=True,
)


_numbering = _group(
    path(
        "Keeping numbers",
        "--numbers-from FILE",
        "Earlier assignments, whose numbers the clusters keep. -o may replace that file.",
    ),
    path(
        "Keeping numbers",
        "--changes FILE",
        "Add to this log which clusters are new, grown, shrunk, merged, split or gone.",
    ),
)
_pictures = _group(
    path(
        "Pictures", "--plot FILE", "Draw the dendrogram beside a scatter plot (.png, .svg or .pdf)."
    ),
    path("Pictures", "--heatmap FILE", "Draw the table in leaf order beside its dendrogram."),
    option(
        "Pictures",
        "--annotate LIST",
        "Draw these riding columns or metadata as bars, along the side that their ids match.",
        multiple=True,
    ),
    option(
        "Pictures",
        "--heatmap-scale NAME",
        "Colour by z-scores of each row or column, or by the values (none). By default row under "
        "a correlation, and else column.",
        type=click.Choice(["row", "column", "none"], case_sensitive=False),
    ),
    count("Pictures", "--only CLUSTER", "Draw this cluster alone, with every leaf named."),
    option(
        "Pictures",
        "--title TEXT",
        "By default, the method and its settings. An empty one leaves out the caption too.",
    ),
    option("Pictures", "--size WxH", "The width and height in inches, such as 7x4.5."),
    option(
        "Pictures",
        "--colours NAME",
        "A matplotlib colour map for the heatmap's cells, or without one for the plot's clusters.",
    ),
)


def output(formats: Sequence[str] = choices.FORMATS) -> Decorator:
    """Declare the options for outputs, with these formats to choose from."""
    file = partial(path, "Output")
    return _group(
        output_file,
        option(
            "Output",
            "-f --format NAME",
            f"{', '.join(formats)}. By default assignments with a cut, and else merges.",
            type=click.Choice(formats, case_sensitive=False),
        ),
        append,
        keep,
        option(
            "Output",
            "--representative-by COLUMN",
            "With -f clusters, also name the member that is highest in this column.",
        ),
        option(
            "Output",
            "--compare COLUMN",
            "Compare the clusters with the known classes in this column, in -f scores and in the "
            "summary. It is then no feature.",
        ),
        flag(
            "Output", "--leaf-order", "Write the rows, or -f distances, in the dendrogram's order."
        ),
        flag(
            "Output",
            "--optimal-order",
            "Flip the tree's branches so that neighbouring leaves are as near as they can be.",
        ),
        file(
            "--tree FILE",
            "Also save the whole tree: Newick for .nwk, .newick or .tre, else merges.",
        ),
        file("--save-model FILE", "Also save what hcluster assign needs to label new rows."),
        _numbering,
        _pictures,
    )


id_column = option("Input", "--id COLUMN", "The column of ids, by name or position from 1.")
metadata = path(
    "Input", "--metadata FILE", "A table whose columns are joined by id, and ride along."
)
na = option("Input", "--na TEXT,...", "Further spellings of a missing cell.", multiple=True)
points = flag(
    "Input",
    "--points",
    "Take the rows as points, even if they look like distances or end in totals.",
)
_input = _group(
    id_column,
    option(
        "Input",
        "-c --columns LIST",
        "The features, by name or position (a,b,4..7). By default every numeric column but ids "
        "and answers such as 'label'. Dates that are named count as days.",
        multiple=True,
    ),
    option("Input", "--exclude LIST", "Columns that are not features.", multiple=True),
    option(
        "Input",
        "--categories LIST",
        "Columns that are features, and whose values are levels: any two are 1 apart.",
        multiple=True,
    ),
    option("Input", "--weights COLUMN", "How many rows each one counts as: any positive number."),
    metadata,
    na,
    points,
)
_preparing = _group(
    option(
        "Preparing",
        "--transform NAME",
        "log, sqrt or logcpm of each cell, or of some columns' (log:income,spend); proportion, "
        "hellinger or clr of each point. It may be repeated.",
        multiple=True,
    ),
    count("Preparing", "--top-rows N", "Keep the N rows of greatest variance."),
    flag("Preparing", "--transpose", "Cluster the columns instead of the rows."),
    choice("Preparing", "--missing", choices.MISSING_RULES, "What to do about missing cells"),
    option(
        "Preparing",
        "--min-called SHARE",
        "With --metric alleles, a row with less of its loci called is a missing row; 0.5 if not "
        "given.",
        type=Number(min=0, max=1),
    ),
    choice("Preparing", "--scale", choices.SCALINGS, "How to put the features on one scale"),
)
layout = _group(
    option("Layout", "--delimiter", "One character, or tab, or blanks.", type=Delimiter()),
    option("Layout", "--quote", "The mark that quotes a cell, or none.", type=Quote()),
    option("Layout", "--decimal", "The decimal mark.", type=click.Choice([".", ","])),
    flag(
        "Layout", "--header/--no-header", "Whether the first row names the columns.", default=None
    ),
    option("Layout", "--skip-rows N", "Ignore the first N lines.", type=click.IntRange(min=0)),
    option("Layout", "--encoding NAME", "Such as cp1252 or utf-16.", default="utf-8"),
    option(
        "Layout", "--sheet NAME", "A workbook's sheet, by name or position. By default the first."
    ),
)
table = _group(_preparing, _input, layout)

threads = option(
    "Running",
    "--threads N",
    "By default, the cores that the process may use. The output is the same.",
    type=click.IntRange(min=1, max=1024),
)
quiet = flag("Running", "-q --quiet", "Say nothing but errors.")
verbose = flag(
    "Running",
    "-v --verbose",
    "Say which algorithm runs and why, and give the summary even off a terminal.",
)
running = _group(
    option("Running", "--seed N", "For samples, including the silhouette's.", type=int, default=0),
    threads,
    quiet,
    verbose,
)
