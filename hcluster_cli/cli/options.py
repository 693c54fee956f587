"""Each option that commands share, declared once, in groups that also head the help."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import click

from hcluster_cli import choices
from hcluster_cli.cli.values import Counts, Delimiter, Heights, Number

Decorator = Callable[[Any], Any]
FILE = click.Path(allow_dash=True, readable=False)


class Option(click.Option):
    def __init__(self, *arguments: Any, heading: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.heading = heading


class Command(click.Command):
    def sections(self, context: click.Context) -> dict[str, list[tuple[str, str]]]:
        """Each heading's options, with their help."""
        found: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(context):
            if isinstance(parameter, click.Option) and (
                record := parameter.get_help_record(context)
            ):
                found.setdefault(getattr(parameter, "heading", "Running"), []).append(record)
        return found

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, records in self.sections(context).items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=24)


def option(heading: str, *names: str, **settings: Any) -> Decorator:
    has_default = settings.get("default") is not None
    return click.option(*names, cls=Option, heading=heading, show_default=has_default, **settings)


def choice(heading: str, name: str, values: Sequence[str], text: str) -> Decorator:
    """The first value is the default."""
    return option(
        heading,
        name,
        type=click.Choice(values, case_sensitive=False),
        default=values[0],
        metavar="NAME",
        help=f"{text}: {', '.join(values)}.",
    )


def _group(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


files = click.argument("files", nargs=-1, type=FILE, metavar="[FILE]...")

any_metric = _group(
    choice("Method", "--metric", choices.METRICS, "The distance between two rows"),
    option(
        "Method",
        "--p",
        type=Number(min=0, min_open=True),
        metavar="P",
        help="The power of --metric minkowski; 2 if not given.",
    ),
)
streaming_metric = choice(
    "Method", "--metric", choices.STREAMING_METRICS, "The distance between two rows"
)
distances = option(
    "Input",
    "--distances",
    is_flag=True,
    help="FILE holds distances: a square, a triangle, PHYLIP, or 'a b distance' pairs.",
)
scheduler = option(
    "Running",
    "--scheduler",
    metavar="local|ADDRESS",
    help="Read and label the blocks on a Dask cluster. The output is the same.",
)

cutting = _group(
    option(
        "Cutting",
        "-k",
        "--clusters",
        type=Counts(),
        help="Exactly N clusters. A list (2,3,5) or a range (2..6) gives a column each; "
        "auto takes the best mean silhouette from 2 to 20.",
    ),
    option(
        "Cutting",
        "--height",
        type=Heights(),
        help="Keep the subtrees whose merges are all at most H. Also a list (5,10) or a range "
        "(1..5, 0.5..2:0.5).",
    ),
    option(
        "Cutting",
        "--min-size",
        type=click.IntRange(min=1),
        metavar="M",
        help="Smaller groups are outliers, cluster 0, and do not count towards -k.",
    ),
    option(
        "Cutting",
        "--refine",
        is_flag=True,
        help="Run k-means from the cut until no row moves.",
    ),
)


def output(formats: Sequence[str] = choices.FORMATS) -> Decorator:
    def file(*names: str, text: str) -> Decorator:
        return option("Output", *names, type=FILE, metavar="FILE", help=text)

    return _group(
        file(
            "-o",
            "--output",
            text="Write here, whole or not at all, instead of to standard output. The extension "
            "can choose commas (.csv), tabs (.tsv), Newick (.nwk) and compression "
            "(.gz, .xz, .bz2, .zst, .zip).",
        ),
        option(
            "Output",
            "-f",
            "--format",
            type=click.Choice(formats, case_sensitive=False),
            metavar="NAME",
            help=f"{', '.join(formats)}. By default assignments with a cut, and else merges.",
        ),
        option(
            "Output",
            "--append",
            is_flag=True,
            help="Write all the input's cells, not the id alone.",
        ),
        option(
            "Output", "--leaf-order", is_flag=True, help="Write the rows in the dendrogram's order."
        ),
        file(
            "--tree",
            text="Also save the whole tree: Newick for .nwk, .newick or .tre, else merges.",
        ),
        file("--plot", text="Draw the dendrogram beside a scatter plot (.png, .svg or .pdf)."),
        file("--heatmap", text="Draw the table in leaf order beside its dendrogram."),
    )


table = _group(
    option(
        "Input", "--id", metavar="COLUMN", help="The column of ids, by name or position from 1."
    ),
    option(
        "Input",
        "-c",
        "--columns",
        multiple=True,
        metavar="LIST",
        help="The features, by name or position (a,b,4..7). By default every numeric column "
        "but ids and answers such as 'label'.",
    ),
    option(
        "Input", "--exclude", multiple=True, metavar="LIST", help="Columns that are not features."
    ),
    option("Input", "--transpose", is_flag=True, help="Cluster the columns instead of the rows."),
    choice("Input", "--missing", choices.MISSING_RULES, "What to do about missing cells"),
    choice("Input", "--scale", choices.SCALINGS, "How to put the features on one scale"),
    option(
        "Input",
        "--points",
        is_flag=True,
        help="Take the rows as points, even if they look like distances or end in totals.",
    ),
    option(
        "Layout",
        "--delimiter",
        type=Delimiter(),
        help="One character, or tab, or blanks.",
    ),
    option(
        "Layout",
        "--decimal",
        type=click.Choice([".", ","]),
        help="The decimal mark.",
    ),
    option(
        "Layout",
        "--header/--no-header",
        default=None,
        help="Whether the first row names the columns.",
    ),
    option(
        "Layout",
        "--skip-rows",
        type=click.IntRange(min=0),
        metavar="N",
        help="Ignore the first N lines.",
    ),
    option(
        "Layout",
        "--encoding",
        default="utf-8",
        metavar="NAME",
        help="Such as cp1252 or utf-16.",
    ),
)

running = _group(
    option(
        "Running",
        "--seed",
        type=int,
        default=0,
        metavar="N",
        help="For samples, including the silhouette's.",
    ),
    option(
        "Running",
        "--threads",
        type=click.IntRange(min=1, max=1024),
        metavar="N",
        help="By default, the cores that the process may use. The output is the same.",
    ),
    option("Running", "-q", "--quiet", is_flag=True, help="Say nothing but errors."),
    option(
        "Running",
        "-v",
        "--verbose",
        is_flag=True,
        help="Say which algorithm runs and why, and give the summary even off a terminal.",
    ),
)
