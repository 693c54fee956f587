from __future__ import annotations

from dataclasses import fields
from typing import Any

import click

from hcluster_cli import choices
from hcluster_cli.cli import options
from hcluster_cli.cli.launch import launch, or_standard_input
from hcluster_cli.cli.values import Number, Sample
from hcluster_cli.pipeline.request import Cure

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
    "--representatives",
    type=click.IntRange(min=1, max=10**9),
    default=10,
    metavar="N",
    help="How many scattered points stand for a cluster.",
)
@options.option(
    "Method",
    "--shrink",
    type=Number(min=0, max=1),
    default=0.3,
    metavar="SHARE",
    help="How far they move towards the cluster's mean. 1 is centroid linkage.",
)
@options.option(
    "Method",
    "--sample",
    type=Sample(),
    help="Cluster so many rows, then give every row the cluster of its nearest representative. "
    "By default up to 20,000 rows are clustered whole, and a larger file by 10,000.",
)
@options.choice("Method", "--sampling", choices.SAMPLINGS, "How the sample is picked")
@options.option(
    "Method",
    "--partitions",
    type=click.IntRange(min=1),
    default=1,
    metavar="P",
    help="Reduce P parts to a third each, in parallel, then finish together.",
)
@options.option(
    "Method",
    "--drop-outliers",
    is_flag=True,
    help="Set slow-growing and tiny clusters aside. Needs one -k N, and gives no tree.",
)
@options.option(
    "Method",
    "--keep-outliers",
    is_flag=True,
    help="Let outliers have clusters of their own, as by default, but without a warning.",
)
@options.streaming_metric
@options.cutting
@options.output((*choices.FORMATS, "representatives"))
@options.table
@options.scheduler
@options.running
def cure(files: tuple[str, ...], **given: Any) -> None:
    """Merge clusters by scattered representatives.

    CURE finds clusters of unequal size and long shapes, and resists outliers. Two clusters are as
    far apart as their closest representatives.

    A random sample is drawn and labelled in blocks, so the file may be larger than memory.
    """
    method = Cure(*(given[field.name] for field in fields(Cure)))
    launch(method, or_standard_input(files), given)
