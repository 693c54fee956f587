"""Opens files of any kind as tables. Each kind's library is imported only for its own files."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from hcluster_cli.errors import DataError, UsageError
from hcluster_cli.runtime.work import Work

from .. import kinds
from ..source import Source
from .cells import list_names
from .chunks import Chunk, Position
from .delimited import open_text
from .grid import Grid, Table
from .options import TableOptions

Value = TypeVar("Value")


def open_table(source: Source, options: TableOptions) -> Table:
    """Find the columns of one file."""
    if source.kind in (kinds.TEXT, kinds.WORKBOOK):
        return open_text(*as_delimited(source, options))
    if source.kind == kinds.MODEL:
        raise DataError(f"{source.name} is a model, not a table. Use: hcluster assign MODEL FILE")
    _refuse_sheet(source, options)
    if source.kind == kinds.NUMPY:
        from ..typed.arrays import open_array

        return open_array(source)
    if source.kind == kinds.JSON_LINES:
        from ..typed.json_lines import open_json_lines

        return open_json_lines([source], options)[0]
    from ..typed.columnar import open_columnar

    return open_columnar(source)


def as_delimited(source: Source, options: TableOptions) -> tuple[Source, TableOptions, list[int]]:
    """Return any file as delimited text, with the options to read that by.

    Last come the columns that a workbook stores as text.
    """
    if source.kind == kinds.TEXT:
        _refuse_sheet(source, options)
        return source, options, []
    as_csv = replace(options, delimiter=",", decimal=".", quote='"', encoding="utf-8")
    if source.kind == kinds.WORKBOOK:
        from ..typed.workbooks import read_sheet

        text, words = read_sheet(source, options.sheet)
        return replace(source, as_text=[text].copy), as_csv, words
    from ..typed.rendering import as_text

    table = open_table(source, options)
    as_csv = replace(as_csv, header=bool(table.header), skip_rows=0)
    return replace(source, as_text=lambda: as_text(table)), as_csv, []


def _refuse_sheet(source: Source, options: TableOptions) -> None:
    if options.sheet is not None:
        raise UsageError(f"--sheet is for a workbook, which {source.name} is not.")


def open_tables(
    sources: list[Source], options: TableOptions, in_any_order: bool = False
) -> list[Table]:
    """Open several files. Each has its own kind and dialect, but all have the first's columns."""
    if len(sources) > 1 and all(source.kind == kinds.JSON_LINES for source in sources):
        from ..typed.json_lines import open_json_lines

        return open_json_lines(sources, options)
    first, *others = [open_table(source, options) for source in sources]
    if in_any_order and others:
        from .reordering import in_order_of

        others = [in_order_of(first, table) for table in others]
    for table in others:
        is_alike = table.width == first.width and table.list_lengths == first.list_lengths
        if not is_alike or table.header not in (None, first.header):
            raise DataError(
                f"{table.source.name} has {_describe(table)}, but {first.source.name} has "
                f"{_describe(first)}. Files read together need the same columns"
                + ("." if in_any_order else ", in order.")
            )
    return [first, *others]


def chunks_of(
    tables: list[Table], first_file: int = 0, start: Position | None = None
) -> Iterator[tuple[int, Chunk]]:
    """Yield each chunk from `start` in the `first_file` on, in order, with its file's number."""
    for file in range(first_file, len(tables)):
        for chunk in tables[file].chunks(start if file == first_file else None):
            yield file, chunk


def map_grids(
    tables: list[Table], function: Callable[[int, Grid], Value], work: Work
) -> Iterator[Value]:
    """Yield `function` of each chunk's file number and rows, in order, computed on all threads."""
    return work.map(
        lambda task: function(task[0], tables[task[0]].grid(task[1])), chunks_of(tables)
    )


def _describe(table: Table) -> str:
    names = list_names(table.header) if table.header else "no header"
    lists = "".join(f" and lists of {length}" for length in table.list_lengths.values())
    return f"{table.width} columns ({names}){lists}"
