"""The command `hcluster cut`."""

from typing import Any

import click

from . import options
from .launch import launch, or_standard_input
from .request import TreeFile

EXAMPLES = """\b
Examples:
  hcluster cut tree.csv --height 2.5
  hcluster cut tree.nwk -k 2..6
  hcluster cut tree.csv -k 3 --data iris.csv --format clusters
"""


@click.command(cls=options.Command, epilog=EXAMPLES)
@click.argument("stored", required=False, type=options.FILE, metavar="[TREE]")
@options.cutting
@options.output()
@options.path(
    "Input",
    "--data FILE",
    "The table, joined to the leaves by id. Repeat the --scale and --metric that built the tree. "
    "The options for input and layout describe this file.",
    multiple=True,
)
@options.flag(
    "Input",
    "--force",
    "Join --data without ids by row number, even if its values do not fit the tree.",
)
@options.table
@options.any_metric
@options.running
def cut(stored: str | None, data: tuple[str, ...], force: bool, **given: Any) -> None:
    """Cut a saved tree again, without clustering again.

    TREE is a merge table or Newick with branch lengths, from hcluster or from another program.
    Scores, medoids, means, --refine, --append, --heatmap and --save-model also need the rows, as
    --data.
    """
    (path,) = or_standard_input(() if stored is None else (stored,))
    launch(TreeFile(path, force), data, given)
