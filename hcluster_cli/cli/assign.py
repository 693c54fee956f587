"""The command `hcluster assign`."""

from dataclasses import dataclass
from typing import Any

import click

from hcluster_cli.choices import NEWICK_SUFFIXES, PICTURE_KINDS
from hcluster_cli.clustering.settings import enforce
from hcluster_cli.io.names import suffixes_of
from hcluster_cli.io.table import TableOptions

from . import options
from .checks import keeping_rules, table_name_rules
from .launch import or_standard_input, running, table_options
from .values import Reach

EXAMPLES = """\b
Examples:
  hcluster assign segments.model june.csv
  hcluster assign segments.model june.csv --append -o labelled.csv
  zcat month-*.csv.gz | hcluster assign segments.model --max-distance 2.5
"""


@dataclass(frozen=True)
class Assignment:
    """What an `assign` command line asks for."""

    model: str
    files: tuple[str, ...]
    table: TableOptions
    max_distance: float | None
    """None leaves it to the model. So do `missing` and `id`."""
    missing: str | None
    id: str | None
    points: bool
    output: str | None
    append: bool
    keep: tuple[str, ...]
    metadata: str | None
    scheduler: str | None

    @property
    def all_inputs(self) -> list[str]:
        """Return every file to be read."""
        return [self.model, *self.files, *filter(None, [self.metadata])]


@click.command(cls=options.Command, epilog=EXAMPLES)
@click.argument("model", type=options.FILE)
@options.files
@options.option(
    "Labelling",
    "--max-distance D",
    "A row that is farther from its nearest mean or stored row gets cluster 0. By default the "
    "model's --height under single, complete or average linkage, and else none.",
    type=Reach(),
)
@options.option(
    "Labelling",
    "--missing NAME",
    "In place of the model's rule for missing cells: drop the row, or stop with an error.",
    type=click.Choice(["drop", "error"], case_sensitive=False),
)
@options.output_file
@options.append
@options.keep
@options.id_column
@options.metadata
@options.na
@options.points
@options.layout
@options.scheduler
@options.threads
@options.quiet
@options.verbose
def assign(model: str, files: tuple[str, ...], **given: Any) -> None:
    """Give new rows the clusters of a saved model.

    MODEL comes from --save-model. The rows are prepared as the model's were, and each takes the
    cluster of its nearest mean, representative or stored row. The output is id,cluster,distance.

    Columns are found by name, in any order. Rows are read in blocks, so a file may be larger than
    memory.
    """
    named = {name: given[name] for name in Assignment.__annotations__ if name in given}
    request = Assignment(model, or_standard_input(files), table_options(given), **named)
    suffix = suffixes_of(request.output or "")[0]
    enforce(
        [(request.all_inputs.count("-") > 1, "standard input can be read only once.")],
        table_name_rules(request.output),
        [
            (
                suffix in NEWICK_SUFFIXES or suffix[1:] in PICTURE_KINDS,
                f"assign writes a table, not {suffix}.",
            )
        ],
        keeping_rules(request.append, request.keep),
    )
    with running(given) as (work, invocation):
        from .assigning import run_assignment  # This imports NumPy.

        run_assignment(request, work, invocation.terminal, invocation.temporary)
