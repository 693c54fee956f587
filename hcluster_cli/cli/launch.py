"""From the options' values to a request, and its run."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any

import click

from hcluster_cli.choices import NEWICK_SUFFIXES
from hcluster_cli.display.terminal import Terminal
from hcluster_cli.errors import UsageError
from hcluster_cli.formats.table import TableOptions
from hcluster_cli.pipeline.request import Cutting, Method, Output, Request
from hcluster_cli.prepare.options import InputOptions


def or_standard_input(files: tuple[str, ...]) -> tuple[str, ...]:
    if not files and sys.stdin is not None and sys.stdin.isatty():
        raise click.UsageError("name a FILE, or pipe one in.", click.get_current_context())
    return files or ("-",)


def launch(method: Method, files: tuple[str, ...], given: dict[str, Any]) -> None:
    request = _request(method, files, given)
    with Terminal(given["quiet"], given["verbose"]) as terminal:
        from hcluster_cli.pipeline.run import run

        run(request, given["threads"] or _usable_cores(), terminal)


def _request(method: Method, files: tuple[str, ...], given: dict[str, Any]) -> Request:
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
    return Request(
        method, files, options, p or 2.0, bool(distances), cutting, output, given["seed"]
    )


def _default_format(path: str | None, cutting: Cutting) -> str:
    if path and Path(path.lower().removesuffix(".gz")).suffix in NEWICK_SUFFIXES:
        return "newick"
    return "assignments" if cutting.total else "merges"


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
