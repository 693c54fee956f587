"""The options for keeping numbers that cannot go together."""

from hcluster_cli.clustering.settings import Rules

from .request import Request


def numbering_rules(request: Request) -> Rules:
    """Refuse a log without earlier numbers, and earlier numbers without a cut."""
    output = request.output
    has_earlier = output.numbers_from is not None
    yield output.changes is not None and not has_earlier, "--changes needs --numbers-from FILE."
    yield (
        has_earlier and not request.cutting.total,
        "--numbers-from needs a cut: give -k N, -k auto or --height H.",
    )
