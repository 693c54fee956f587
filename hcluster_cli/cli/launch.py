"""From the options' values to a request, and its run."""

import sys
from dataclasses import fields
from typing import Any

import click
from click.core import ParameterSource

from hcluster_cli.choices import NEWICK_SUFFIXES
from hcluster_cli.clustering.settings import Cutting, Method
from hcluster_cli.display.terminal import Terminal
from hcluster_cli.io.distances.options import DistanceOptions
from hcluster_cli.io.names import suffixes_of
from hcluster_cli.io.table import TableOptions
from hcluster_cli.prepare.options import Preparation

from .checks import check
from .invocation import Invocation
from .request import Output, Request, TreeFile


def or_standard_input(files: tuple[str, ...]) -> tuple[str, ...]:
    """Return the files, or standard input if there are none and it is not a terminal."""
    if not files and sys.stdin is not None and sys.stdin.isatty():
        raise click.UsageError("name a FILE, or pipe one in.", click.get_current_context())
    return files or ("-",)


def from_options(kind: Any, given: dict[str, Any], **others: Any) -> Any:
    """Make a dataclass from `others`, and from the options that have its fields' names."""
    named = {field.name: given[field.name] for field in fields(kind) if field.name in given}
    return kind(**{**named, **others})


def launch(method: Method | TreeFile, files: tuple[str, ...], given: dict[str, Any]) -> None:
    """Check the options of the current command, and run its job."""
    context = click.get_current_context()
    invocation: Invocation = context.obj
    request = _request(method, files, given, context)
    check(request)
    with Terminal(given["quiet"], given["verbose"]) as terminal:
        from .threads import start_work

        invocation.terminal = terminal
        with start_work(given["threads"], terminal) as work:
            from .run import run  # This imports NumPy.

            run(request, work, terminal, invocation.temporary)


def _request(
    method: Method | TreeFile, files: tuple[str, ...], given: dict[str, Any], context: click.Context
) -> Request:
    path, clusters, heights = given["output"], given["clusters"] or (), given["height"] or ()
    default_format = "assignments" if clusters or heights else "merges"
    if path and suffixes_of(path)[0] in NEWICK_SUFFIXES:
        default_format = "newick"
    output = from_options(Output, given, path=path, format=given["format"] or default_format)
    is_auto = clusters == "auto"
    cuts = {"counts": () if is_auto else clusters, "heights": heights, "auto": is_auto}
    cuts |= {"min_size": given["min_size"] or 1, "is_for_scores": output.format == "scores"}
    table = from_options(
        TableOptions, given, skip_rows=given["skip_rows"] or 0, na=_spellings(given["na"])
    )
    has_distances = given.get("distances") or given.get("similarities")
    typed = ParameterSource.COMMANDLINE
    return Request(
        method=method,
        files=files,
        preparation=from_options(Preparation, given, table=table),
        cutting=from_options(Cutting, given, **cuts),
        output=output,
        distances=from_options(DistanceOptions, given) if has_distances else None,
        metadata=given["metadata"],
        scheduler=given.get("scheduler"),
        arguments=tuple(context.obj.arguments),
        named=frozenset(
            own for own in context.params if context.get_parameter_source(own) is typed
        ),
    )


def _spellings(lists: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(filter(None, (text.strip() for own in lists for text in own.split(","))))
