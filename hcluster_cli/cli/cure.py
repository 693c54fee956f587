"""The command `hcluster cure`."""

from typing import Any

import click

from hcluster_cli import choices
from hcluster_cli.clustering.settings import Cure

from . import options
from .launch import from_options, launch, or_standard_input
from .values import Number, Sample

EXAMPLES = """\b
Examples:
  hcluster cure discs.csv -k 3 --drop-outliers
  zcat huge.csv.gz | hcluster cure -k 8 --sample 10000 --append
  hcluster cure rings.csv --sampling farthest --sample 10% --height 0.5
"""


@click.command(cls=options.Command, epilog=EXAMPLES)
@options.files
@options.option(
    "Method",
    "--representatives N",
    "How many scattered points stand for a cluster.",
    type=click.IntRange(min=1, max=10**9),
    default=Cure.representatives,
)
@options.option(
    "Method",
    "--shrink SHARE",
    "How far they move towards the cluster's mean. 1 is centroid linkage.",
    type=Number(min=0, max=1),
    default=Cure.shrink,
)
@options.option(
    "Method",
    "--sample",
    "Cluster so many rows, then give every row the cluster of its nearest representative. "
    "By default up to 20,000 rows are clustered whole, and a larger file by 10,000.",
    type=Sample(),
)
@options.choice("Method", "--sampling", choices.SAMPLINGS, "How the sample is picked")
@options.count(
    "Method",
    "--partitions P",
    "Reduce P parts to a third each, in parallel, then finish together.",
    default=Cure.partitions,
)
@options.flag(
    "Method",
    "--drop-outliers",
    "Set slow-growing and tiny clusters aside. Needs one -k N, and gives no tree.",
)
@options.flag(
    "Method",
    "--keep-outliers",
    "Let outliers have clusters of their own, as by default, but without a warning.",
)
@options.metric(choices.CURE_METRICS)
@options.cutting
@options.output((*choices.FORMATS, "representatives"))
@options.bootstrap
@options.stability
@options.table
@options.scheduler
@options.running
def cure(files: tuple[str, ...], **given: Any) -> None:
    """Merge clusters by scattered representatives.

    CURE finds clusters of unequal size and long shapes, and resists outliers. Two clusters are as
    far apart as their closest representatives.

    A random sample is drawn and labelled in blocks, so the file may be larger than memory.
    """
    launch(from_options(Cure, given), or_standard_input(files), given)
