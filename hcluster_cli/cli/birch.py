"""The command `hcluster birch`."""

from typing import Any

import click

from hcluster_cli import choices
from hcluster_cli.clustering.settings import Birch

from . import options
from .launch import launch, or_standard_input

EXAMPLES = """\b
Examples:
  hcluster birch iris.csv -k 3
  hcluster birch part-*.csv.gz -k 25 --scale zscore --scheduler local -o out.csv
"""


@click.command(cls=options.Command, epilog=EXAMPLES)
@options.files
@options.count(
    "Method",
    "--micro-clusters N",
    "The most summaries that the rows are folded into.",
    default=Birch.micro_clusters,
)
@options.metric(choices.BIRCH_METRICS)
@options.cutting
@options.output()
@options.stability
@options.table
@options.scheduler
@options.running
def birch(files: tuple[str, ...], micro_clusters: int, **given: Any) -> None:
    """Find compact clusters in a file of any size.

    One pass folds the rows into micro-clusters. Ward's linkage clusters those, k-means corrects
    its early mistakes, and a second pass labels every row. It needs -k or --height, and has no
    tree of the rows to save.
    """
    launch(Birch(micro_clusters), or_standard_input(files), given)
