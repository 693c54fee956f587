"""From the options' values to a request, and its run."""

from __future__ import annotations

import sys
from typing import Any

import click
from click.core import ParameterSource

from hcluster_cli.choices import NEWICK_SUFFIXES
from hcluster_cli.cli.invocation import Invocation
from hcluster_cli.display.terminal import Terminal
from hcluster_cli.errors import UsageError
from hcluster_cli.formats.names import suffixes_of
from hcluster_cli.formats.table import TableOptions
from hcluster_cli.pipeline.checks import check
from hcluster_cli.pipeline.request import Cutting, Method, Output, Request
from hcluster_cli.prepare.options import InputOptions


def or_standard_input(files: tuple[str, ...]) -> tuple[str, ...]:
    if not files and sys.stdin is not None and sys.stdin.isatty():
        raise click.UsageError("name a FILE, or pipe one in.", click.get_current_context())
    return files or ("-",)


def launch(method: Method, files: tuple[str, ...], given: dict[str, Any]) -> None:
    context = click.get_current_context()
    invocation: Invocation = context.obj
    request = _request(method, files, given, context)
    check(request)
    with Terminal(given["quiet"], given["verbose"]) as terminal:
        from hcluster_cli.cli.threads import reserve_for_threads, thread_count
        from hcluster_cli.geometry.work import Work

        invocation.terminal = terminal
        work = Work(
            thread_count(given["threads"]), terminal.progress, terminal.explain, terminal.warn
        )
        reserve_for_threads(work)
        from hcluster_cli.pipeline.run import run

        run(request, work, terminal, invocation.temporary)


def _request(
    method: Method, files: tuple[str, ...], given: dict[str, Any], context: click.Context
) -> Request:
    def named(*names: str) -> dict[str, Any]:
        return {name: given[name] for name in names}

    if given.get("p") is not None and given["metric"] != "minkowski":
        raise UsageError("--p is the power of --metric minkowski, and needs that metric.")
    is_auto = given["clusters"] == "auto"
    counts = () if is_auto else given["clusters"] or ()
    cutting = Cutting(
        counts, given["height"] or (), is_auto, given["min_size"] or 1, given["refine"]
    )
    table = TableOptions(
        skip_rows=given["skip_rows"] or 0, **named("delimiter", "decimal", "header", "encoding")
    )
    columns = named("id", "columns", "exclude", "transpose", "missing", "scale", "metric", "points")
    output = Output(
        given["output"],
        given["format"] or _default_format(given["output"], cutting),
        **named("append", "leaf_order", "tree", "plot", "heatmap"),
    )
    options, p, distances = InputOptions(table, **columns), given.get("p"), given.get("distances")
    typed = frozenset(
        name
        for name in context.params
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE
    )
    return Request(
        method=method,
        files=files,
        input=options,
        p=p or 2.0,
        distances=bool(distances),
        cutting=cutting,
        output=output,
        seed=given["seed"],
        arguments=tuple(context.obj.arguments),
        named=typed,
    )


def _default_format(path: str | None, cutting: Cutting) -> str:
    if path and suffixes_of(path)[0] in NEWICK_SUFFIXES:
        return "newick"
    return "assignments" if cutting.total else "merges"
