"""The options for keeping numbers that cannot go together."""

from hcluster_cli.clustering.settings import Rules
from hcluster_cli.io.names import TYPED_SUFFIXES, UNWRITTEN_SUFFIXES, suffixes_of

from .request import Request


def numbering_rules(request: Request) -> Rules:
    """Refuse earlier numbers without a cut, and a log without those and the new assignments."""
    output = request.output
    has_earlier = output.numbers_from is not None
    yield output.changes is not None and not has_earlier, "--changes needs --numbers-from FILE."
    yield (
        has_earlier and not request.cutting.total,
        "--numbers-from needs a cut: give -k N, -k auto or --height H.",
    )
    yield output.numbers_from == "", "the name given to --numbers-from is empty."
    yield (
        output.numbers_from == "-" and "-" in request.all_inputs,
        "standard input can be read only once.",
    )
    if output.changes is not None:
        yield (
            output.format != "assignments",
            f"--changes is for --format assignments, not {output.format}: the log changes only "
            "together with them. Write those first, and then this with --numbers-from alone.",
        )
        yield (
            suffixes_of(output.changes)[0] in (*TYPED_SUFFIXES, *UNWRITTEN_SUFFIXES),
            f"{output.changes}: the log is text, so end its name in .csv or .tsv.",
        )
