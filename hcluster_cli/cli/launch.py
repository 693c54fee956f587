"""From the options' values to a request, and its run."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from hcluster_cli.choices import NEWICK_SUFFIXES
from hcluster_cli.clustering.settings import Cutting, Extras, Method, least_size
from hcluster_cli.display.options import FigureOptions
from hcluster_cli.display.terminal import Terminal
from hcluster_cli.io.distances.options import DistanceOptions
from hcluster_cli.io.names import suffixes_of
from hcluster_cli.io.table import TableOptions
from hcluster_cli.prepare.options import Preparation

from .checks import check
from .invocation import Invocation
from .request import Output, Request, TreeFile

if TYPE_CHECKING:
    from hcluster_cli.runtime.work import Work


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
    request = _request(method, files, given, click.get_current_context())
    check(request)
    with running(given) as (work, invocation):
        from .run import run  # This imports NumPy.

        run(request, work, invocation.terminal, invocation.temporary)


@contextmanager
def running(given: dict[str, Any]) -> Iterator[tuple["Work", Invocation]]:
    """Set up the terminal and the threads that the options of the current command ask for."""
    invocation: Invocation = click.get_current_context().obj
    with Terminal(given["quiet"], given.get("verbose", False)) as terminal:
        from .threads import start_work

        invocation.terminal = terminal
        with start_work(given["threads"], terminal) as work:
            yield work, invocation


def table_options(given: dict[str, Any]) -> TableOptions:
    """Gather the options that describe a table's file."""
    skip_rows = given["skip_rows"] or 0
    return from_options(TableOptions, given, skip_rows=skip_rows, na=_spellings(given["na"]))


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
    min_size = least_size(given["min_size"], given["weights"] is not None)
    cuts |= {"min_size": min_size, "is_for_scores": output.format == "scores"}
    has_distances = given.get("distances") or given.get("similarities")
    typed = ParameterSource.COMMANDLINE
    return Request(
        method=method,
        files=files,
        preparation=from_options(
            Preparation, given, table=table_options(given), answer=output.compare
        ),
        cutting=from_options(Cutting, given, **cuts),
        extras=from_options(Extras, given),
        output=output,
        figure=from_options(FigureOptions, given),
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
