"""The command `hcluster agnes`."""

from typing import Any

import click

from hcluster_cli import choices
from hcluster_cli.clustering.settings import Agnes

from . import options
from .launch import launch, or_standard_input

EXAMPLES = """\b
Examples:
  hcluster agnes points.csv -k 3
  hcluster agnes iris.csv --linkage ward --scale zscore -k auto --plot iris.png
  hcluster agnes cards.csv --missing median --scale robust --linkage ward -k 4 -f profile
  hcluster agnes embeddings.npy --linkage ward --approximate -o topics.csv
  hcluster agnes snps.tsv --distances --height 5,10
"""


@click.command(cls=options.Command, epilog=EXAMPLES)
@options.files
@options.choice("Method", "--linkage", choices.LINKAGES, "The distance between two clusters")
@options.flag(
    "Method",
    "--approximate",
    "Compare likely neighbours only, for a whole tree of a million wide rows. For ward, single, "
    "and average with cosine or correlation.",
)
@options.any_metric
@options.cutting
@options.output()
@options.bootstrap
@options.stability
@options.table
@options.distances
@options.running
def agnes(files: tuple[str, ...], linkage: str, approximate: bool, **given: Any) -> None:
    """Keep merging the two closest clusters.

    Every row starts alone. Single linkage follows chains and finds any shape; Ward finds compact
    groups, and is the usual choice for measurements.

    Single, centroid and median linkage need memory only in step with the rows, as do Ward under
    most metrics, and complete and average linkage in few columns. The rest need 4 bytes times the
    rows squared.
    """
    launch(Agnes(linkage, approximate), or_standard_input(files), given)
