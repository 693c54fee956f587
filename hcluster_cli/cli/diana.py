"""The command `hcluster diana`."""

from typing import Any

import click

from hcluster_cli import choices
from hcluster_cli.clustering.settings import Diana

from . import options
from .launch import launch, or_standard_input

EXAMPLES = """\b
Examples:
  hcluster diana points.csv -k 3
  hcluster diana iris.csv --split splinter -o iris.nwk
"""


@click.command(cls=options.Command, epilog=EXAMPLES)
@options.files
@options.choice("Method", "--split", choices.SPLITS, "How a cluster is split")
@options.any_metric
@options.cutting
@options.output()
@options.bootstrap
@options.stability
@options.table
@options.distances
@options.running
def diana(files: tuple[str, ...], split: str, **given: Any) -> None:
    """Keep splitting the widest cluster.

    All rows start together, and a split's height is the diameter of the cluster that was split.
    With farthest-pair, each row joins the nearer of the two most distant ones. With splinter, rows
    leave one at a time for a splinter group, as in R's diana; its time grows with the rows squared.

    Neither needs a distance matrix.
    """
    launch(Diana(split), or_standard_input(files), given)
